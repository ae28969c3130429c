// The later steps: from reading the cluster's configuration to holding, and renewing, a certificate.

import {lacks} from '../../core/query.ts';
import {itemsOf, minorVersion, only, provesAbsence, type Slice, type State} from '../../core/state.ts';
import type {Csr} from '../../kube/objects.ts';
import {hasExpired, signs, tokenIdOfUser} from '../../kube/token-rules.ts';
import {kubectl} from '../../text/safe.ts';
import {count, some} from '../../text/words.ts';
import {sortBy, when} from '../../util/collections.ts';
import {askedName} from '../csr/decode.ts';
import {autoApprovable} from '../csr/signer-rules.ts';
import {BUILT_IN_SIGNERS, conditionOf, KUBELET_CLIENT, KUBELET_SERVING, stateOf} from '../csr/status.ts';
import {KUBEADM_GRANTS, type KubeadmGrant} from '../rbac/kubeadm.ts';
import {AUTHENTICATED, NODE_USER_PREFIX, NODES} from '../rbac/subjects.ts';
import {
  broken,
  combine,
  ENABLE_CONTROLLERS,
  flagsOf,
  isOverdue,
  type JoinContext,
  leavesOff,
  ok,
  START_CONTROLLERS,
  settling,
  signedIds,
  unknown,
  type Verdict,
} from './context.ts';
import {withReleases} from './releases.ts';
import {holds} from './rights.ts';
import {deadHooksOn, sameAsEarlier, webhooksLetThrough} from './webhooks.ts';

const ADD_SIGNING_CA =
  '# set --cluster-signing-cert-file and --cluster-signing-key-file in /etc/kubernetes/manifests/kube-controller-manager.yaml';
const TOKEN = "the token's groups";

const names = (csrs: Csr[]): string => some(csrs.map(({name}) => name));

function exists(slice: Slice<unknown>, what: string, phase: string): Verdict {
  if (slice.items.size > 0) return ok('');
  return provesAbsence(slice)
    ? broken(`${what} does not exist`, `# on a control-plane node: kubeadm init phase ${phase}`)
    : unknown(`${what} could not be read`);
}

export function configStep({state, identity, args}: JoinContext): Verdict {
  const versioned =
    state.kubeletConfig.items.size === 0 && (state.versionedKubeletConfig.items.size > 0 || minorVersion(state) === 23);
  const kubelet = versioned ? 'versionedKubeletConfig' : 'kubeletConfig';
  const may = (grant: KubeadmGrant): Verdict => holds(state, identity, grant, TOKEN);
  const verdict = combine([
    exists(state.kubeadmConfig, 'ConfigMap kubeadm-config', 'upload-config kubeadm --config THE_FILE_GIVEN_TO_INIT'),
    exists(state[kubelet], 'ConfigMap kubelet-config', 'upload-config kubelet --config THE_FILE_GIVEN_TO_INIT'),
    ...[KUBEADM_GRANTS.kubeadmConfig, KUBEADM_GRANTS[kubelet], KUBEADM_GRANTS.getNodes].map(may),
    ...(args.controlPlane
      ? [
          exists(state.kubeadmCerts, 'Secret kubeadm-certs', 'upload-certs --upload-certs'),
          may(KUBEADM_GRANTS.certificates),
          ...when(
            only(state.kubeadmConfig)?.endpoint === '',
            broken(
              "kubeadm's configuration has no controlPlaneEndpoint, so kubeadm refuses a second control-plane node",
              '# give the API servers one address, add it to their certificate, and set it: kubectl edit configmap kubeadm-config -n kube-system',
            ),
          ),
        ]
      : []),
  ]);
  return verdict.status === 'ok'
    ? ok(`${TOKEN} may read kubeadm-config, kubelet-config${args.controlPlane ? ', kubeadm-certs' : ''} and Nodes`)
    : verdict;
}

export const requestStep = ({state, now, identity}: JoinContext): Verdict =>
  combine([holds(state, identity, KUBEADM_GRANTS.request, TOKEN), webhooksLetThrough(state, now)]);

const holdsLease = (state: State<'controllerLease'>): boolean => only(state.controllerLease)?.lapsedSince === null;

/** What shows beyond doubt that nothing is signing. */
function stoppedSigns({state, now}: JoinContext): {signs: string[]; fresh: boolean} {
  const approved = itemsOf(state.csrs).filter(
    csr => stateOf(csr) === 'approved' && BUILT_IN_SIGNERS.includes(csr.signer),
  );
  const unissued = approved.filter(csr => isOverdue(conditionOf(csr, 'Approved')?.at ?? csr.created, now));
  const lapsed = only(state.controllerLease)?.lapsedSince;
  return {
    signs: [
      ...when(unissued.length > 0, `approved but not issued: ${names(unissued)}`),
      ...when(lapsed, `the controller manager last renewed its lease at ${lapsed}`),
    ],
    fresh: approved.length > 0,
  };
}

export function approvalStep(context: JoinContext): Verdict {
  const {state, now, identity} = context;
  const right = withReleases(holds(state, identity, KUBEADM_GRANTS.approval, TOKEN), state);
  if (right.status === 'broken') return {...right, detail: `nothing is auto-approved: ${right.detail}`};
  if (leavesOff(state, ['csrapproving', 'certificatesigningrequest-approving-controller']))
    return broken('--controllers leaves the approver off', ENABLE_CONTROLLERS);
  const hooks = deadHooksOn('approval', context);
  if (hooks) return sameAsEarlier(hooks, context);
  if (lacks(state, ['csrs'])) return combine([right, unknown('CSRs could not be read')]);
  if (right.status !== 'ok') return right;
  const eligible = autoApprovable(state);
  if (eligible.length === 0) return right;
  if (stoppedSigns(context).signs.length > 0)
    return unknown(`the right is held, but ${names(eligible)} waits, and the controller manager seems stopped`);
  if (!eligible.some(csr => isOverdue(csr.created, now)))
    return settling(`${names(eligible)} is new, and not approved yet`);
  return broken(
    `the right is held, yet ${names(eligible)} sits unapproved: the approver is not running`,
    holdsLease(state) ? ENABLE_CONTROLLERS : START_CONTROLLERS,
  );
}

export function signingStep(context: JoinContext): Verdict {
  const {state, now, verdicts} = context;
  const flags = flagsOf(state, 'kube-controller-manager');
  if (flags && !flags['cluster-signing-cert-file'] && !flags['cluster-signing-kubelet-client-cert-file'])
    return broken('the controller manager has no signing CA', ADD_SIGNING_CA);
  if (leavesOff(state, ['csrsigning', 'certificatesigningrequest-signing-controller']))
    return broken('--controllers leaves the certificate signer off', ENABLE_CONTROLLERS);
  const hooks = deadHooksOn('status', context);
  if (hooks) return sameAsEarlier(hooks, context);
  const stopped = stoppedSigns(context);
  const signed = signedIds(state);
  const tokens = itemsOf(state.bootstrapTokens);
  const unsigned = tokens.filter(token => signed && signs(token, now) && !signed.includes(token.id));
  const overdue = unsigned.filter(token => isOverdue(token.created, now));
  const leaseHeld = holdsLease(state);
  const approverRan = itemsOf(state.csrs).some(
    csr => stateOf(csr) === 'approved' && conditionOf(csr, 'Approved')?.reason === 'AutoApproved',
  );
  if (approverRan && !only(state.controllerLease) && overdue.length === 0 && stopped.signs.length > 0)
    return broken(
      `the controller manager approves, but its signer is off or has no CA: ${stopped.signs.join('; ')}`,
      `${ENABLE_CONTROLLERS}\n${ADD_SIGNING_CA}`,
    );
  if (leaseHeld && stopped.signs.length > 0)
    return broken(
      `the controller manager still holds its lease, but does not sign: ${stopped.signs.join('; ')}`,
      `${ENABLE_CONTROLLERS}\n${ADD_SIGNING_CA}`,
    );
  // The signer and the cleaner can be off on their own, so their backlog counts only where signing once worked.
  const lesser = [
    ...when(overdue.length > 0, `token ${some(overdue.map(({id}) => id))} is left unsigned`),
    ...when(overdue.length > 0 && tokens.some(token => hasExpired(token, now)), 'expired tokens are left in place'),
  ];
  const onlySigning = lesser.length === 0 && !only(state.controllerLease);
  if (stopped.signs.length > 0 || (!leaseHeld && lesser.length > 0 && verdicts.signature?.status === 'ok'))
    return broken(
      `the controller manager seems stopped: ${[...stopped.signs, ...lesser].join('; ')}${onlySigning ? '; or only its signer is off' : ''}`,
      onlySigning
        ? `${ENABLE_CONTROLLERS.replace('#', '# if it runs,')}\n${START_CONTROLLERS.replace('#', '# if not,')}`
        : START_CONTROLLERS,
    );
  if (lacks(state, ['csrs'])) return unknown('CSRs could not be read');
  if (stopped.fresh || unsigned.length > overdue.length) return settling('something new has not been signed yet');
  if (!leaseHeld && (lesser.length > 0 || verdicts.approval?.fix === START_CONTROLLERS))
    return unknown('no approved request waits, but the controller manager may have stopped');
  return ok(`no approved request waits; the controllers and signing flags are ${flags ? 'set' : 'assumed'}`);
}

export function nodeStep({state, args: {node: name, tokenId}}: JoinContext): Verdict {
  if (!name) return ok('no node was named; any name that no Node has will do');
  if (lacks(state, ['nodes', 'csrs'])) return unknown('Nodes or CSRs could not be read');
  const byToken = itemsOf(state.csrs).filter(
    csr =>
      csr.signer === KUBELET_CLIENT &&
      tokenIdOfUser(csr.username) !== undefined &&
      (tokenId ?? tokenIdOfUser(csr.username)) === tokenIdOfUser(csr.username),
  );
  const requests = sortBy(
    byToken.filter(csr => askedName(csr) === NODE_USER_PREFIX + name),
    csr => csr.created ?? '',
  );
  const latest = requests.at(-1);
  const node = state.nodes.items.get(name);
  if (node && requests.some(csr => csr.certificate && (csr.created ?? '') <= (node.created ?? '')))
    return ok(
      `${name} has joined: its certificate is issued, and its Node is registered and ${node.ready ? 'Ready' : 'not Ready yet'}`,
    );
  if (node) {
    const effect = node.ready ? 'it is Ready, so kubeadm will stop' : 'it is not Ready, so kubeadm would take it over';
    return broken(
      `the name ${name} is taken by a Node that no request on record made: ${effect}`,
      // A Ready Node is a running machine, so pasting the fix must not delete it.
      `# join with another --node-name or, if that machine is gone:\n${node.ready ? '# ' : ''}${kubectl(['delete', 'node', name])}`,
    );
  }
  if (!latest) return ok(`the name ${name} is free; it has made no request yet`);
  const progress = `its request ${latest.name} is ${stateOf(latest)}`;
  return ['denied', 'failed'].includes(stateOf(latest))
    ? broken(`the name ${name} is free, but ${progress}`, `# on ${name}: kubeadm reset, then join again`)
    : ok(`the name ${name} is free; ${progress}, and its Node is not registered yet`);
}

export function rotationStep({state, args}: JoinContext): Verdict {
  const node = {user: NODE_USER_PREFIX + (args.node ?? 'NAME'), groups: [NODES, AUTHENTICATED]};
  const asAnyNode = holds(state, node, KUBEADM_GRANTS.approval, 'nodes');
  const right =
    asAnyNode.status === 'ok' ? asAnyNode : withReleases(holds(state, node, KUBEADM_GRANTS.rotation, 'nodes'), state);
  const serving = itemsOf(state.csrs).filter(csr => csr.signer === KUBELET_SERVING && stateOf(csr) === 'pending');
  const lead = {ok: 'renewals are auto-approved: ', broken: 'renewals will wait: ', unknown: ''}[right.status];
  return {
    ...right,
    detail: `${lead}${right.detail}${serving.length > 0 ? `; ${count(serving.length, 'serving request')} pending, which nothing auto-approves: ${names(serving)}; an admin does, with gatehouse csr approve --safe, or an approver such as kubelet-csr-approver` : ''}`,
  };
}
