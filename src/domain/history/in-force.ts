// What gatehouse has left in force. It is read from marks on the cluster's objects, so any machine can see and end it.

import {advice, type Command} from '../../core/command.ts';
import type {Opening, Plan} from '../../core/plan.ts';
import type {Query} from '../../core/query.ts';
import {itemsOf, type State} from '../../core/state.ts';
import {type Ref, refOf, refTo} from '../../kube/ref.ts';
import {uniqueBy} from '../../util/collections.ts';
import {shortHash} from '../../util/hash.ts';
import {hookId, hookPath, WEBHOOK_KINDS, webhooksOf} from '../admission/hooks.ts';
import {restorePlan} from '../admission/plans.ts';
import {restoreCommand} from '../admission/problems.ts';
import {quarantineTaintOf} from '../csr/quarantined.ts';
import {GRANT_KINDS, isInForce, type Lent, lentIn} from '../grants/listing.ts';
import {nameOfGrant, revokeCommand, revokeGrantsPlan} from '../grants/revoke.ts';
import {type TimerKind, timingOf} from '../grants/timers.ts';
import {liftPlan} from '../incident/lift.ts';
import {quarantineHolds} from '../incident/quarantine.ts';
import {startAt, startText} from '../incident/start.ts';
import {scopePhrase} from '../rbac/grants.ts';
import {NODE_USER_PREFIX, shortText, user} from '../rbac/subjects.ts';

export const IN_FORCE_KINDS = [
  'validatingPolicies',
  'validatingPolicyBindings',
  'nodes',
  ...WEBHOOK_KINDS,
  ...GRANT_KINDS,
] as const;
export type InForceKind = (typeof IN_FORCE_KINDS)[number] | TimerKind;

export type InForce = {
  /** The same on every machine. */
  id: string;
  title: string;
  time: string | null;
  identity: string | null;
  /** The marked object, by which the plan that made it is found. */
  object: Ref;
  opening: Opening;
  ending(): Query<Plan>;
};

const idFor = (title: string): string => shortHash(title, 8);

function entry(
  title: string,
  parts: Omit<InForce, 'id' | 'title' | 'opening'>,
  what: string,
  why: string,
  command: Command,
): InForce {
  return {id: idFor(title), title, ...parts, opening: {what, why, next: advice('To end that', command)}};
}

function quarantine(state: State<InForceKind>, name: string, object: Ref, time: string | null): InForce {
  const start = startAt(user(name));
  const why = quarantineHolds(state, name)
    ? 'It is in quarantine, so its writes are refused.'
    : 'It is marked as in quarantine, but no policy in force refuses its writes.';
  const parts = {time, identity: null, object, ending: () => liftPlan(start)};
  return entry(`Contain ${startText(start)}`, parts, name, why, ['gatehouse', 'contain', '--undo', startText(start)]);
}

function quarantines(state: State<InForceKind>): InForce[] {
  const policies = [
    ...itemsOf(state.validatingPolicyBindings).map(each => ({...each, kind: 'ValidatingAdmissionPolicyBinding'})),
    ...itemsOf(state.validatingPolicies).map(each => ({...each, kind: 'ValidatingAdmissionPolicy'})),
  ];
  const all = [
    ...policies.flatMap(each =>
      each.quarantine ? quarantine(state, each.quarantine.user, refOf(each), each.created ?? null) : [],
    ),
    ...itemsOf(state.nodes)
      .filter(quarantineTaintOf)
      .map(node => quarantine(state, NODE_USER_PREFIX + node.name, refTo('Node', node), null)),
  ];
  return uniqueBy(all, ({id}) => id);
}

function failedOpenHooks(state: State<InForceKind>): InForce[] {
  const opened = webhooksOf(state).filter(({configuration, name}) => configuration.failedOpen[name]);
  return opened.map(hook => {
    const parts = {
      time: null,
      identity: null,
      object: refOf(hook.configuration),
      ending: () => restorePlan(hookId(hook)),
    };
    const why =
      hook.failurePolicy === 'Fail'
        ? 'It is marked as failed open, but something has set it back.'
        : 'It fails open, so requests go unchecked while it is down.';
    return entry(`Fail open ${hookPath(hook)}`, parts, hookPath(hook), why, restoreCommand(hook, state));
  });
}

function endText(state: State<TimerKind>, lent: Lent, now: number): string {
  const {until, outlived} = lent;
  if (outlived) return `, though that should have ended at ${until}`;
  const timing = timingOf(state, lent, now);
  return timing.is === 'changed' && timing.extendsAccess
    ? `, and may keep it after ${until}, because ${timing.how}`
    : ` until ${until ?? 'an unknown time'}`;
}

function runningGrants(state: State<InForceKind>, now: number): InForce[] {
  const running = lentIn(state, now).filter(lent => isInForce(lent, now));
  const all = running.flatMap(lent => {
    const {name, role, binding, subject, credential, by, created, ownScope} = lent;
    if (!binding) return [];
    const grant = nameOfGrant(lent);
    const parts = {time: created, identity: by, object: refOf(binding), ending: () => revokeGrantsPlan([grant])};
    const holder = credential === 'none' && subject ? shortText(subject) : 'It';
    const why = `${holder} has ${role?.name} ${scopePhrase(binding.namespace)}${endText(state, lent, now)}.`;
    const title = ownScope ? `Grant ${name} in ${ownScope}` : `Grant ${name}`;
    return entry(title, parts, `grant ${name}`, why, revokeCommand(grant));
  });
  return uniqueBy(all, ({id}) => id);
}

export const inForceIn = (state: State<InForceKind>, now: number): InForce[] => [
  ...quarantines(state),
  ...failedOpenHooks(state),
  ...runningGrants(state, now),
];
