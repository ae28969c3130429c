// A cloud's grant in words, and how it is taken away.
import {type Advice, advice} from '../../core/command.ts';
import type {GrantOrigin, Provider} from '../../kube/cloud.ts';
import {when} from '../../util/collections.ts';

const AUTHORIZERS: Record<Provider, string> = {EKS: 'EKS', GKE: 'Google Cloud IAM', AKS: 'Azure'};

/** For example, "Google Cloud IAM gives ann@example.com roles/owner on project shop". */
export function originText(origin: GrantOrigin): string {
  const {provider, principal, displayName, role, madeOn, condition, byAdminCredential, fromLog} = origin;
  const who = displayName ? `${displayName} (${principal})` : principal;
  const gives = `${AUTHORIZERS[provider]} ${fromLog ? 'gave' : 'gives'} ${who} ${role}`;
  return [
    madeOn ? `${gives} on ${madeOn}` : gives,
    ...when(byAdminCredential, "which may fetch an admin's credential"),
    ...when(condition, `under the condition ${condition}`),
    ...when(fromLog, 'as the log shows'),
  ].join(', ');
}

export function removalAdvice({provider, removal, byAdminCredential}: GrantOrigin): Advice {
  const outlasts = "A credential that was fetched already works until the cluster's certificates are rotated. ";
  const text = `${byAdminCredential ? outlasts : ''}Take the grant away in ${AUTHORIZERS[provider]}`;
  return removal ? advice(text, removal) : advice(`${text}.`);
}
