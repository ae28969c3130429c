// Every credential and certificate with an end, in one list.

import {type Advice, advice} from '../../core/command.ts';
import {type Finding, rule} from '../../core/finding.ts';
import {itemsOf, only, type State} from '../../core/state.ts';
import {certificatesInBase64, rfc3339} from '../../kube/certificates.ts';
import type {Csr, TokenSecret} from '../../kube/objects.ts';
import type {Self} from '../../kube/probed.ts';
import {type Ref, refOf, refTo} from '../../kube/ref.ts';
import {authenticates, readToken} from '../../kube/token-rules.ts';
import {DAY, SECOND, since, span} from '../../text/time.ts';
import {sortBy, uniqueBy, when} from '../../util/collections.ts';
import {mapEach, type Work} from '../../util/work.ts';
import {WEBHOOK_KINDS} from '../admission/hooks.ts';
import {issuedCertificate} from '../csr/decode.ts';
import {keptCertificates} from '../csr/kept.ts';
import {GRANT_KINDS, type Lent, lentIn} from '../grants/listing.ts';
import {natureOf} from '../identity/credential.ts';
import type {ExpiryItem} from './schema.ts';

const INFRASTRUCTURE_KINDS = ['tls', 'clusterInfo', 'apiServices', 'self'] as const;
export const EXPIRY_SOURCES = {
  needs: ['bootstrapTokens', 'csrs', ...WEBHOOK_KINDS, ...GRANT_KINDS, 'apiServices'],
  wants: [...INFRASTRUCTURE_KINDS, 'crds', 'accountTokens', 'history', 'clientCertificates'],
} as const;
export type ExpiryKind = (typeof EXPIRY_SOURCES.needs | typeof EXPIRY_SOURCES.wants)[number];

/** What breaks at a certificate's end, and how to prevent that. Something without an outage is meant to end. */
type Outage = {outage: string; renew: Advice};
export type ExpiryRow = ExpiryItem & Partial<Outage>;

export const SOON = 30 * DAY;

const UNREACHABLE = 'nothing can reach the cluster';
const CLUSTER_CA: Outage = {outage: UNREACHABLE, renew: advice("Rotate the cluster's CA")};
const API_SERVER: Outage = {
  outage: UNREACHABLE,
  renew: advice('Renew it; with kubeadm, on each control-plane node', ['kubeadm', 'certs', 'renew', 'all']),
};
const OWN_CERTIFICATE: Outage = {outage: 'you are locked out', renew: advice('Get a new kubeconfig')};

const SOME_CLIENT: Outage = {
  outage: 'that client is locked out, unless it has renewed its certificate since',
  renew: advice(
    "The metrics do not say which client. Check kubelets and kubeconfigs, and on kubeadm's control-plane nodes",
    ['kubeadm', 'certs', 'check-expiration'],
  ),
};

const ending = (ref: Ref, what: string, expires: string | null, outage?: Outage): ExpiryRow => ({
  ...refOf(ref),
  what,
  expires,
  ...outage,
});

/** A bundle works until its last certificate ends. */
function bundle(ref: Ref, caBundle: string | undefined, what: string, outage: string): ExpiryRow[] {
  const ends = certificatesInBase64(caBundle).map(({notAfter}) => notAfter);
  const last = ends.sort().at(-1);
  return last ? [ending(ref, what, last, {outage, renew: advice('Renew its CA and certificate')})] : [];
}

function ofOwnCredential({username: name, credential}: Self): ExpiryRow[] {
  if (!credential.expires) return [];
  const {isCertificate, renewed} = natureOf(credential);
  const outage = isCertificate && !renewed ? OWN_CERTIFICATE : undefined;
  const own = ending({kind: 'Credential', name}, `my own ${credential.kind}`, credential.expires, outage);
  return [renewed ? {...own, renewed} : own];
}

/** The metrics give only a range, so the end is the latest that it can be. */
function ofClients(state: State<'clientCertificates' | 'self'>, now: number): ExpiryRow[] {
  const own = only(state.self)?.credential;
  // My own requests are counted too, and a plugin's certificates are short on purpose.
  const ownTimeLeft = own && natureOf(own).isCertificate && natureOf(own).renewed ? -since(own.expires, now) : 0;
  const soonest = itemsOf(state.clientCertificates).find(({moreThan}) => moreThan * SECOND >= ownTimeLeft);
  if (!soonest || soonest.atMost * SECOND > SOON) return [];
  const left = soonest.atMost * SECOND;
  const what = `a client logged in with a certificate that had at most ${span(left)} left`;
  return [ending({kind: 'ClientCertificate', name: 'unknown client'}, what, rfc3339(now + left), SOME_CLIENT)];
}

function infrastructure(state: State<(typeof INFRASTRUCTURE_KINDS)[number]>): ExpiryRow[] {
  const presented = (wanted: string) => itemsOf(state.tls).filter(({role}) => role === wanted);
  const published = itemsOf(state.clusterInfo).flatMap(({ca}) => certificatesInBase64(ca));
  const latestFirst = sortBy([...presented('authority'), ...published], ({notAfter}) => notAfter).reverse();
  return [
    ...uniqueBy(latestFirst, ({commonName}) => commonName).map(({commonName: name, notAfter}) =>
      ending({kind: 'ClusterCA', name}, "the cluster's CA", notAfter, CLUSTER_CA),
    ),
    ...presented('server').map(({commonName: name, notAfter}) =>
      ending({kind: 'APIServer', name: name || 'kube-apiserver'}, "the API server's certificate", notAfter, API_SERVER),
    ),
    ...itemsOf(state.apiServices).flatMap(service =>
      bundle(refTo('APIService', service), service.caBundle, 'its CA bundle', 'its API group stops answering'),
    ),
    ...itemsOf(state.self).flatMap(ofOwnCredential),
  ];
}

function ofRequest(csr: Csr): ExpiryRow[] {
  const issued = csr.certificate && issuedCertificate(csr);
  return issued
    ? [ending({kind: 'Certificate', name: csr.name}, `issued to ${issued.commonName}`, issued.notAfter)]
    : [];
}

function ofBootstrapToken(token: TokenSecret, now: number): ExpiryRow[] {
  const {expiresAt} = readToken(token);
  const expires = expiresAt === undefined ? null : rfc3339(expiresAt);
  return when(
    expires || authenticates(token, now),
    ending({kind: 'Token', name: token.id}, 'bootstrap token', expires),
  );
}

function ofWebhooks(state: State<ExpiryKind>): ExpiryRow[] {
  const admission = [...itemsOf(state.mutatingWebhooks), ...itemsOf(state.validatingWebhooks)].flatMap(configuration =>
    uniqueBy(configuration.webhooks, ({caBundle}) => caBundle).flatMap(({name, caBundle}) =>
      bundle(configuration, caBundle, `CA bundle of ${name}`, 'calls to it fail'),
    ),
  );
  const conversion = itemsOf(state.crds).flatMap(({name, conversion}) => {
    const ref = {kind: 'CustomResourceDefinition', name};
    return bundle(ref, conversion?.caBundle, 'CA bundle of its conversion webhook', 'its objects cannot be converted');
  });
  return [...admission, ...conversion];
}

const ofGrant = ({name, namespace, role, until}: Lent): ExpiryRow[] =>
  when(until && role, ending({kind: 'Grant', name, namespace: namespace ?? undefined}, `lent ${role?.name}`, until));

/** A key that sorts the soonest first, and what never ends last. */
export const bySoonest = ({expires}: ExpiryRow): number => (expires ? Date.parse(expires) : Number.MAX_SAFE_INTEGER);

export function* endingsIn(state: State<ExpiryKind>, now: number): Work<ExpiryRow[]> {
  const certificates = yield* mapEach(itemsOf(state.csrs), ofRequest, 20);
  const all = [
    ...infrastructure(state),
    ...ofClients(state, now),
    ...itemsOf(state.bootstrapTokens).flatMap(token => ofBootstrapToken(token, now)),
    ...itemsOf(state.accountTokens).map(token =>
      ending(refTo('Secret', token), `token of account ${token.account}`, null),
    ),
    ...certificates.flat(),
    ...keptCertificates(state).map(({request, commonName, expires}) =>
      ending({kind: 'Certificate', name: request}, `issued to ${commonName}`, expires),
    ),
    ...ofWebhooks(state),
    ...lentIn(state, now).flatMap(ofGrant),
  ];
  return sortBy(all, bySoonest);
}

/** What has ended counts only where that breaks something, and what is renewed never counts. */
export const endsWithin = ({expires, outage, renewed}: ExpiryRow, time: number, now: number): boolean =>
  expires !== null && !renewed && -since(expires, now) <= time && (since(expires, now) < 0 || outage !== undefined);

function endsSoonFinding(
  {kind, name, what, expires, outage, renew = advice('Renew it')}: ExpiryRow,
  now: number,
): Finding {
  const left = -since(expires, now);
  const urgency = left < 7 * DAY ? 'high' : 'medium';
  return {
    severity: kind === 'Credential' ? 'low' : urgency,
    object: {kind, name},
    message: `${name}: ${what} ${left > 0 ? 'ends' : 'ended'} at ${expires}, and then ${outage}`,
    evidence: [],
    fix: renew,
  };
}

/** Webhooks have rules of their own. */
export const endsSoon = rule({
  id: 'ends-soon',
  title:
    "The cluster's CA, the API server's certificate, an APIService's CA or your own certificate ends within 30 days",
  phrase: 'Certificate expires soon',
  needs: [],
  wants: INFRASTRUCTURE_KINDS,
  run: (state, now) =>
    infrastructure(state)
      .filter(each => each.outage && endsWithin(each, SOON, now))
      .map(each => endsSoonFinding(each, now)),
});
