// Discovery and its signature: how a new node comes to trust the cluster.

import {advice} from '../../core/command.ts';
import {lacks} from '../../core/query.ts';
import {only, type State} from '../../core/state.ts';
import {certificatesInBase64} from '../../kube/certificates.ts';
import type {JoinEndpoint} from '../../kube/probed.ts';
import {since} from '../../text/time.ts';
import {when} from '../../util/collections.ts';
import {KUBEADM_GRANTS} from '../rbac/kubeadm.ts';
import {ANONYMOUS, identityOf, user} from '../rbac/subjects.ts';
import {
  EDIT_CLUSTER_INFO,
  ENABLE_CONTROLLERS,
  FILE_DISCOVERY,
  NEW_TOKEN,
  REMAKE_CLUSTER_INFO,
  START_CONTROLLERS,
} from './advice.ts';
import {isOverdue, type JoinContext, leavesOff, signedIds} from './context.ts';
import {holds} from './rights.ts';
import {broken, combine, type JoinVerdict, ok, settling, unknown} from './verdict.ts';

const ALLOW_ANONYMOUS = advice('If that was not meant, remove --anonymous-auth=false from kube-apiserver.');

export function caHashVerdict({args: {caHash}, endpoint}: JoinContext): JoinVerdict {
  if (!endpoint?.caHash) return unknown("the server's CA could not be read");
  if (caHash && caHash !== endpoint.caHash)
    return broken(`the token's CA hash is not this cluster's, which is ${endpoint.caHash}`, NEW_TOKEN);
  return ok(`the CA's hash is ${endpoint.caHash}${caHash ? ', as in the token' : ''}`);
}

/** A private address may answer nodes and not this machine, so silence proves nothing. */
function endpointVerdict({met, why}: Partial<JoinEndpoint> = {}, server: string): JoinVerdict {
  if (met === 'refused')
    return broken(`cluster-info sends nodes to ${server}, where nothing listens`, EDIT_CLUSTER_INFO);
  if (met === 'untrusted')
    return broken(`the CA in cluster-info does not verify the server at ${server}: ${why}`, EDIT_CLUSTER_INFO);
  return met === 'silence'
    ? unknown(`cluster-info sends nodes to ${server}, which does not answer from here; try it from a node`)
    : ok();
}

function forbiddenDiscovery({state}: JoinContext): JoinVerdict {
  const {fix, fixSteps} = holds(state, identityOf(user(ANONYMOUS)), KUBEADM_GRANTS.discovery, ANONYMOUS);
  const reopen = fix.length > 0 ? fix : [REMAKE_CLUSTER_INFO];
  const unlessMeant = advice('If it was not closed on purpose, open it again.');
  return {...broken(`cluster-info is forbidden to ${ANONYMOUS}`, FILE_DISCOVERY, unlessMeant, ...reopen), fixSteps};
}

export function discoveryStep(context: JoinContext): JoinVerdict {
  const {state, now, endpoint} = context;
  const {pins = [], caHash} = context.args;
  const remake = [...when(state.kubeadmConfig.items.size > 0, REMAKE_CLUSTER_INFO), FILE_DISCOVERY];
  const fetched = only(state.anonymousDiscovery);
  if (!fetched) return unknown('cluster-info could not be fetched');
  if (fetched.status === 401)
    return broken('the API server refuses requests with no credentials', FILE_DISCOVERY, ALLOW_ANONYMOUS);
  if (fetched.status === 403) return forbiddenDiscovery(context);
  if (!fetched.info) return broken('ConfigMap kube-public/cluster-info does not exist', ...remake);
  const {server = '', ca} = fetched.info;
  const authorities = certificatesInBase64(ca);
  const actual = authorities.map(authority => authority.pin());
  if (!server.startsWith('https://') || !URL.canParse(server))
    return broken('cluster-info holds no usable server address', ...remake);
  if (authorities.length === 0) return broken('cluster-info holds no readable CA', ...remake);
  if (authorities.every(({notAfter}) => since(notAfter, now) > 0))
    return broken('the CA in cluster-info has expired', REMAKE_CLUSTER_INFO);
  if (pins.length > 0 && !pins.some(pin => actual.includes(pin.toLowerCase())))
    return broken(
      `the given pin is not this cluster's, which is ${actual.join(' or ')}`,
      advice(`Join with --discovery-token-ca-cert-hash ${actual[0]}`),
    );
  const pinText = `CA pin ${actual.join(', ')}${pins.length > 0 ? ', as given' : ''}`;
  const anonymousRead = fetched.takenFor
    ? unknown(
        `the server took a request with no credentials for ${fetched.takenFor}`,
        'it is unknown whether a new node may read cluster-info',
      )
    : ok(`fetched with no credentials: server ${server}, ${pinText}`);
  return combine([anonymousRead, endpointVerdict(endpoint, server), ...when(caHash, caHashVerdict(context))]);
}

/** A controller manager that is known to have stopped is the signing step's fault, and not this one's. */
function unsigned(state: State<'controllerLease' | 'controlPlanePods'>, finding: string): JoinVerdict {
  const lapsed = only(state.controllerLease)?.lapsedSince;
  if (leavesOff(state, ['bootstrapsigner', 'bootstrap-signer-controller'], true))
    return broken(`${finding}: --controllers leaves the bootstrap signer off`, ENABLE_CONTROLLERS);
  if (lapsed) return unknown(`${finding}, and nothing is signed while the controller manager is stopped`);
  if (lapsed === null)
    return broken(`${finding}: the controller manager runs, so its bootstrap signer is off`, ENABLE_CONTROLLERS);
  const causes = 'the bootstrap signer is off, or the controller manager has stopped';
  return broken(`${finding}: ${causes}`, ENABLE_CONTROLLERS, START_CONTROLLERS);
}

export function signatureStep({state, now, token, args, verdicts}: JoinContext): JoinVerdict {
  if (args.trial?.signatureVerifies) return ok(`the JWS signature for token ${args.tokenId} verifies`);
  if (!token || verdicts.token?.status !== 'ok')
    return unknown('there is no working token whose signature could be checked');
  const signature = `the JWS signature for token ${token.id}`;
  const signed = signedIds(state);
  if (!signed) return unknown('there is no cluster-info to hold a signature');
  if (!signed.includes(token.id)) {
    if (!isOverdue(token.created, now)) return settling(`token ${token.id} is new, and not signed yet`);
    return unsigned(state, `${signature} is missing`);
  }
  const verifies = state.signatures.items.get(token.id)?.verifies;
  if (verifies === undefined)
    return lacks(state, ['signatures'])
      ? unknown(`${signature} is there, but the token could not be read to verify it`)
      : settling(`${signature} is there, and not verified yet`);
  if (verifies) return ok(`${signature} verifies`);
  return unsigned(state, `${signature} is stale, since cluster-info or the token changed after it was made`);
}
