// The steps that are about the machine: the settings that it reads, and the Node that it registers.

import {advice} from '../../core/command.ts';
import {kubectlOn} from '../../core/plan.ts';
import {lacks} from '../../core/query.ts';
import {itemsOf, minorVersion, only, provesAbsence, type Slice} from '../../core/state.ts';
import {sortBy, when} from '../../util/collections.ts';
import {askedName} from '../csr/decode.ts';
import {KUBELET_CLIENT, stateOf} from '../csr/status.ts';
import {KUBEADM_GRANTS, type KubeadmGrant} from '../rbac/kubeadm.ts';
import {NODE_USER_PREFIX} from '../rbac/subjects.ts';
import {SET_ENDPOINT} from './advice.ts';
import {followedRequests, isOverdue, type JoinContext} from './context.ts';
import {holds, TOKEN_GROUPS} from './rights.ts';
import {broken, combine, type JoinVerdict, ok, settling, unknown} from './verdict.ts';

const INIT_CONFIG = ['--config', 'THE_FILE_GIVEN_TO_INIT'];
const NO_ENDPOINT = broken(
  "kubeadm's configuration has no controlPlaneEndpoint, so kubeadm refuses a second control-plane node",
  SET_ENDPOINT,
);

/** `phase` is the phase of kubeadm's init that writes it. */
function exists(slice: Slice<unknown>, what: string, phase: string[]): JoinVerdict {
  if (slice.items.size > 0) return ok();
  if (!provesAbsence(slice)) return unknown(`${what} could not be read`);
  return broken(
    `${what} does not exist`,
    advice('Run on a control-plane node', ['kubeadm', 'init', 'phase', ...phase]),
  );
}

export function configStep({state, identity, args}: JoinContext): JoinVerdict {
  const versioned =
    state.kubeletConfig.items.size === 0 && (state.versionedKubeletConfig.items.size > 0 || minorVersion(state) === 23);
  const kubelet = versioned ? 'versionedKubeletConfig' : 'kubeletConfig';
  const may = (grant: KubeadmGrant): JoinVerdict => holds(state, identity, grant, TOKEN_GROUPS);
  const verdicts = [
    exists(state.kubeadmConfig, 'ConfigMap kubeadm-config', ['upload-config', 'kubeadm', ...INIT_CONFIG]),
    exists(state[kubelet], 'ConfigMap kubelet-config', ['upload-config', 'kubelet', ...INIT_CONFIG]),
    ...[KUBEADM_GRANTS.kubeadmConfig, KUBEADM_GRANTS[kubelet], KUBEADM_GRANTS.getNodes].map(may),
  ];
  if (args.controlPlane)
    verdicts.push(
      exists(state.kubeadmCerts, 'Secret kubeadm-certs', ['upload-certs', '--upload-certs']),
      may(KUBEADM_GRANTS.certificates),
      ...when(only(state.kubeadmConfig)?.endpoint === '', NO_ENDPOINT),
    );
  const verdict = combine(verdicts);
  const readable = ['kubeadm-config', 'kubelet-config', ...when(args.controlPlane, 'kubeadm-certs')];
  return verdict.status === 'ok' ? ok(`${TOKEN_GROUPS} may read ${readable.join(', ')} and Nodes`) : verdict;
}

/** A Node that is not Ready may only be restarting, and a later paste would delete the machine that joined since. */
function takenName(name: string, ready: boolean): JoinVerdict {
  const effect = ready ? 'it is Ready, so kubeadm will stop' : 'it is not Ready, so kubeadm would take it over';
  const deletion = ['kubectl', ...kubectlOn(['delete', 'node'], {name})];
  return broken(
    `the name ${name} is taken by a Node that no request on record made: ${effect}`,
    advice('Join with another --node-name. Only if that machine is gone, delete its Node', deletion),
  );
}

export function nodeStep(context: JoinContext): JoinVerdict {
  const {state} = context;
  const name = context.args.node;
  if (!name) return ok('no node was named; any name that no Node has will do');
  if (lacks(state, ['nodes', 'csrs'])) return unknown('Nodes or CSRs could not be read');
  const requests = followedRequests(context).filter(({signer}) => signer === KUBELET_CLIENT);
  const latest = requests.at(-1);
  const node = state.nodes.items.get(name);
  if (node && requests.some(csr => csr.certificate && (csr.created ?? '') <= (node.created ?? ''))) {
    const readiness = node.ready ? 'Ready' : 'not Ready yet';
    return ok(`${name} has joined: its certificate is issued, and its Node is registered and ${readiness}`);
  }
  if (node) return takenName(name, node.ready);
  if (!latest) return ok(`the name ${name} is free; it has made no request yet`);
  const progress = `its request ${latest.name} is ${stateOf(latest)}`;
  if (stateOf(latest) !== 'denied' && stateOf(latest) !== 'failed')
    return ok(`the name ${name} is free; ${progress}, and its Node is not registered yet`);
  const reset = advice(`Run this on ${name}, and then join again`, ['kubeadm', 'reset']);
  return broken(`the name ${name} is free, but ${progress}`, reset);
}

/** Where kubeadm does not join nodes, a node's requests are all that can be followed. Undefined if it has made none. */
export function requestsOfNode({state, now, args: {node}}: JoinContext): JoinVerdict | undefined {
  if (!node) return undefined;
  if (lacks(state, ['csrs'])) return unknown('CSRs could not be read');
  const own = itemsOf(state.csrs).filter(csr => askedName(csr) === NODE_USER_PREFIX + node);
  const latest = sortBy(own, ({created}) => created ?? '').at(-1);
  if (!latest) return undefined;
  const earlier = own.length > 1 ? `, the latest of ${own.length},` : '';
  const progress = `${node}'s request ${latest.name}${earlier} by ${latest.username} is ${stateOf(latest)}`;
  if (stateOf(latest) === 'issued') return ok(progress);
  if (!isOverdue(latest.created, now)) return settling(progress);
  const show = ['gatehouse', ...kubectlOn(['csr', 'show'], {name: latest.name})];
  return broken(progress, advice('See what it asks for, and approve it only if you expect this machine', show));
}
