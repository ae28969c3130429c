// The steps of a node's certificate: its request, approval, signing and renewal.

import {advice} from '../../core/command.ts';
import {lacks} from '../../core/query.ts';
import {itemsOf, only, type State} from '../../core/state.ts';
import type {Csr} from '../../kube/objects.ts';
import {hasExpired, signs} from '../../kube/token-rules.ts';
import {SECOND, since} from '../../text/time.ts';
import {count, some} from '../../text/words.ts';
import {when} from '../../util/collections.ts';
import {autoApprovable} from '../csr/signer-rules.ts';
import {BUILT_IN_SIGNERS, conditionOf, KUBELET_SERVING, stateOf} from '../csr/status.ts';
import {allowingBinding} from '../rbac/grants.ts';
import {KUBEADM_GRANTS} from '../rbac/kubeadm.ts';
import {AUTHENTICATED, NODE_USER_PREFIX, NODES} from '../rbac/subjects.ts';
import {ADD_SIGNING_CA, ENABLE_CONTROLLERS, START_CONTROLLERS} from './advice.ts';
import {flagsOf, isOverdue, type JoinContext, leavesOff, signedIds} from './context.ts';
import {guardApproval} from './releases.ts';
import {holds, TOKEN_GROUPS} from './rights.ts';
import {broken, combine, type JoinVerdict, ok, settling, unknown, withFacts, withMeaning} from './verdict.ts';
import {deadHooksOn, webhooksLetThrough} from './webhooks.ts';

const names = (csrs: Csr[]): string => some(csrs.map(({name}) => name));

export const requestStep = ({state, now, identity}: JoinContext): JoinVerdict =>
  combine([holds(state, identity, KUBEADM_GRANTS.request, TOKEN_GROUPS), webhooksLetThrough(state, now)]);

const holdsLease = (state: State<'controllerLease'>): boolean => only(state.controllerLease)?.lapsedSince === null;

const awaitingSigner = (state: State<'csrs'>): Csr[] =>
  itemsOf(state.csrs).filter(csr => stateOf(csr) === 'approved' && BUILT_IN_SIGNERS.includes(csr.signer));

/** What shows beyond doubt that nothing is signing. */
function proofOfNoSigning({state, now}: JoinContext): string[] {
  const unissued = awaitingSigner(state).filter(csr => isOverdue(conditionOf(csr, 'Approved')?.at ?? csr.created, now));
  const lapsed = only(state.controllerLease)?.lapsedSince;
  return [
    ...when(unissued.length > 0, `approved but not issued: ${names(unissued)}`),
    ...when(lapsed, `the controller manager last renewed its lease at ${lapsed}`),
  ];
}

const LONGEST_RETRY = 1000 * SECOND;

/** The approver does not watch RBAC. It tries a request that it could not approve less and less often. */
function awaitsRetry({state, now, identity}: JoinContext, waiting: Csr[]): boolean {
  const bindings = KUBEADM_GRANTS.approval.rights.map(right => allowingBinding(state, identity, right));
  const given = bindings[0]?.created;
  if (!given || since(given, now) > LONGEST_RETRY) return false;
  return waiting.every(({created}) => !isOverdue(created, now) || (created !== null && created <= given));
}

export function approvalStep(context: JoinContext): JoinVerdict {
  const {state, now, identity} = context;
  const right = holds(state, identity, KUBEADM_GRANTS.approval, TOKEN_GROUPS);
  if (right.status === 'broken') return withMeaning('nothing is auto-approved', guardApproval(right, context));
  if (leavesOff(state, ['csrapproving', 'certificatesigningrequest-approving-controller']))
    return broken('--controllers leaves the approver off', ENABLE_CONTROLLERS);
  const hooks = deadHooksOn('approval', context);
  if (hooks) return hooks;
  if (lacks(state, ['csrs'])) return combine([right, unknown('CSRs could not be read')]);
  const eligible = autoApprovable(state);
  if (right.status !== 'ok' || eligible.length === 0) return right;
  if (proofOfNoSigning(context).length > 0)
    return unknown(`RBAC allows auto-approval, but ${names(eligible)} waits, and the controller manager seems stopped`);
  if (!eligible.some(csr => isOverdue(csr.created, now)))
    return settling(`${names(eligible)} is new, and not approved yet`);
  if (awaitsRetry(context, eligible))
    return withFacts(
      right,
      `${names(eligible)} came before that right, and the approver tries again within 17 minutes`,
    );
  return broken(
    `RBAC allows auto-approval, yet ${names(eligible)} sits unapproved: the approver is not running`,
    holdsLease(state) ? ENABLE_CONTROLLERS : START_CONTROLLERS,
  );
}

/** The work that the bootstrap signer and the token cleaner have left undone. */
function tokenBacklog({state, now}: JoinContext): {overdue: string[]; hasNewToken: boolean} {
  const signed = signedIds(state);
  const tokens = itemsOf(state.bootstrapTokens);
  const unsigned = tokens.filter(token => signed && signs(token, now) && !signed.includes(token.id));
  const late = unsigned.filter(token => isOverdue(token.created, now));
  const undone = [
    `token ${some(late.map(({id}) => id))} is left unsigned`,
    ...when(
      tokens.some(token => hasExpired(token, now)),
      'expired tokens are left in place',
    ),
  ];
  return {overdue: late.length > 0 ? undone : [], hasNewToken: unsigned.length > late.length};
}

function brokenBy(cause: string, [first, ...others]: string[], ...fix: JoinVerdict['fix']): JoinVerdict {
  return withFacts(broken(`${cause}: ${first}`, ...fix), ...others);
}

/** Tells a signer that is off from a controller manager that has stopped. */
function whyNothingSigns(state: State<'controllerLease' | 'csrs'>, proof: string[], backlog: string[]): JoinVerdict {
  if (holdsLease(state))
    return brokenBy('the controller manager runs, but does not sign', proof, ENABLE_CONTROLLERS, ADD_SIGNING_CA);
  if (only(state.controllerLease) || backlog.length > 0)
    return brokenBy('the controller manager seems stopped', [...proof, ...backlog], START_CONTROLLERS);
  const approverRan = itemsOf(state.csrs).some(
    csr => stateOf(csr) === 'approved' && conditionOf(csr, 'Approved')?.reason === 'AutoApproved',
  );
  if (approverRan) {
    const cause = 'the controller manager approves, but its signer is off or has no CA';
    return brokenBy(cause, proof, ENABLE_CONTROLLERS, ADD_SIGNING_CA);
  }
  const facts = [...proof, 'or only its signer is off'];
  return brokenBy('the controller manager seems stopped', facts, ENABLE_CONTROLLERS, START_CONTROLLERS);
}

export function signingStep(context: JoinContext): JoinVerdict {
  const {state, verdicts} = context;
  const flags = flagsOf(state, 'kube-controller-manager');
  if (flags && !flags['cluster-signing-cert-file'] && !flags['cluster-signing-kubelet-client-cert-file'])
    return broken('the controller manager has no signing CA', ADD_SIGNING_CA);
  if (leavesOff(state, ['csrsigning', 'certificatesigningrequest-signing-controller']))
    return broken('--controllers leaves the certificate signer off', ENABLE_CONTROLLERS);
  const hooks = deadHooksOn('status', context);
  if (hooks) return hooks;
  const proof = proofOfNoSigning(context);
  const {overdue, hasNewToken} = tokenBacklog(context);
  if (proof.length > 0) return whyNothingSigns(state, proof, overdue);
  // The bootstrap signer can be off on its own, so its backlog counts only if it has signed another token.
  if (!holdsLease(state) && overdue.length > 0 && verdicts.signature?.status === 'ok')
    return brokenBy('the controller manager seems stopped', overdue, START_CONTROLLERS);
  if (lacks(state, ['csrs'])) return unknown('CSRs could not be read');
  if (awaitingSigner(state).length > 0 || hasNewToken) return settling('a new request or token is not signed yet');
  if (!holdsLease(state) && (overdue.length > 0 || verdicts.approval?.fix.includes(START_CONTROLLERS)))
    return unknown('no approved request waits, but the controller manager may have stopped');
  return ok(
    'no approved request waits',
    `the controller manager's flags are ${flags ? 'right' : 'assumed to be right'}`,
  );
}

const APPROVE_SERVING = advice('Have an approver such as kubelet-csr-approver approve serving requests, or run', [
  'gatehouse',
  'csr',
  'approve',
  '--safe',
]);

function renewalRight(context: JoinContext): JoinVerdict {
  const {state, args} = context;
  const node = {user: NODE_USER_PREFIX + (args.node ?? 'NAME'), groups: [NODES, AUTHENTICATED]};
  const forAnyName = holds(state, node, KUBEADM_GRANTS.approval, 'nodes');
  const right = forAnyName.status === 'ok' ? forAnyName : holds(state, node, KUBEADM_GRANTS.rotation, 'nodes');
  if (right.status === 'ok') return withMeaning('renewals are auto-approved', right);
  return right.status === 'broken' ? withMeaning('renewals will wait', guardApproval(right, context)) : right;
}

export function rotationStep(context: JoinContext): JoinVerdict {
  const right = renewalRight(context);
  const serving = itemsOf(context.state.csrs).filter(
    csr => csr.signer === KUBELET_SERVING && stateOf(csr) === 'pending',
  );
  if (serving.length === 0) return right;
  const pending = `${count(serving.length, 'serving request')} pending, which nothing auto-approves: ${names(serving)}`;
  return {...withFacts(right, pending), hint: APPROVE_SERVING};
}
