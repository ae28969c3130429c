import {type Advice, advice} from '../../core/command.ts';
import {kubectlOn} from '../../core/plan.ts';
import {lacks} from '../../core/query.ts';
import type {State} from '../../core/state.ts';
import type {Csr} from '../../kube/objects.ts';
import {tokenIdOfUser} from '../../kube/token-rules.ts';
import {when} from '../../util/collections.ts';
import {RBAC_KINDS, type RbacKind} from '../rbac/grants.ts';
import {KUBEADM_GRANTS, type KubeadmGrant} from '../rbac/kubeadm.ts';
import {rightsInShort} from '../rbac/rights-in-short.ts';
import {decode, issuedCertificate} from './decode.ts';
import type {CsrJudgement} from './judge.ts';
import {identityIn} from './judge-client.ts';
import {signerFaults, wouldAutoApprove} from './signer-rules.ts';
import {BUILT_IN_SIGNERS, KUBELET_CLIENT, KUBELET_SERVING, stateOf} from './status.ts';

/** Judged when first looked at. While the evidence is still loading there is no judgement. */
export type CsrRow = {csr: Csr; state: State<RbacKind | 'version' | 'discovery'>; judge?(csr: Csr): CsrJudgement};
export const reasonsOf = ({csr, judge}: CsrRow): string[] => judge?.(csr).reasons.map(({text}) => text) ?? [];
export const certificateIsUnreadable = (csr: Csr): boolean =>
  csr.certificate !== undefined && issuedCertificate(csr) === null;

/** kubeadm's binding that would have a well-formed kubelet client request approved, had it been there. */
function lostGrant({csr, state}: CsrRow): KubeadmGrant | undefined {
  const request = decode(csr);
  if (!request || signerFaults(csr, request, state).length > 0) return undefined;
  const isRenewal = csr.username === request.commonName;
  if (!isRenewal && tokenIdOfUser(csr.username) === undefined) return undefined;
  const grant: KubeadmGrant = isRenewal ? KUBEADM_GRANTS.rotation : KUBEADM_GRANTS.approval;
  return grant.subjects.some(({name}) => csr.groups.includes(name)) ? grant : undefined;
}

function whyNotAutoApproved(row: CsrRow): string {
  const grant = lostGrant(row);
  if (!grant) return 'its requester or its form does not qualify for auto-approval';
  const fate = row.state.clusterRoleBindings.items.has(grant.binding) ? 'no longer does' : 'is missing';
  return (
    `nothing gives ${grant.subjects[0]?.name} the ClusterRole ${grant.clusterRole}, so it is not auto-approved; ` +
    `kubeadm's ClusterRoleBinding for that, ${grant.binding}, ${fate}`
  );
}

const SERVING_WAITS =
  'serving requests are never auto-approved; approve it if its verdict is safe, ' +
  'and run an approver such as kubelet-csr-approver for the renewals';

/** The command that moves a pending request on. None is offered for approving one that is not safe. */
export function nextStep(row: CsrRow): Advice | undefined {
  const {csr, state, judge} = row;
  if (stateOf(csr) !== 'pending') return undefined;
  if (csr.signer === KUBELET_SERVING && judge?.(csr).verdict === 'safe')
    return advice('To approve it', ['gatehouse', ...kubectlOn(['csr', 'approve'], {name: csr.name})]);
  if (csr.signer !== KUBELET_CLIENT || lacks(state, ['clusterRoles', 'clusterRoleBindings'])) return undefined;
  if (wouldAutoApprove(csr, state) || !lostGrant(row)) return undefined;
  return advice('To see how to restore the binding', ['gatehouse', 'join']);
}

export function whyWaiting(row: CsrRow): string | undefined {
  const {csr, state} = row;
  if (stateOf(csr) === 'approved')
    return BUILT_IN_SIGNERS.includes(csr.signer)
      ? "approved but not issued: the controller manager's signer is not running"
      : `approved but not issued: no signer for ${csr.signer} has acted`;
  if (stateOf(csr) !== 'pending') return undefined;
  if (csr.signer === KUBELET_SERVING) return SERVING_WAITS;
  if (csr.signer !== KUBELET_CLIENT) return 'Kubernetes never auto-approves requests to this signer';
  if (lacks(state, ['clusterRoles', 'clusterRoleBindings'])) return undefined;
  return wouldAutoApprove(csr, state)
    ? 'it qualifies for auto-approval, so the approver has not got to it or is not running'
    : whyNotAutoApproved(row);
}

export function wouldHold({csr, state}: CsrRow): string[] | undefined {
  const request = decode(csr);
  if (
    !request ||
    csr.signer === KUBELET_SERVING ||
    lacks(state, csr.signer === KUBELET_CLIENT ? ['clusterRoles', 'clusterRoleBindings'] : RBAC_KINDS)
  )
    return undefined;
  return [
    ...when(
      request.organizations.includes('system:nodes'),
      'act as that node: its Node, its pods, and their Secrets and tokens',
    ),
    ...rightsInShort(state, identityIn(request)),
  ];
}
