// The API server goes on accepting a token for about 10 s after it is revoked. These plans wait that out, and end what
// the token obtained meanwhile.

import {advice} from '../../core/command.ts';
import {type Outcome, type Plan, plan, type Step, succeeded, type Target} from '../../core/plan.ts';
import type {Applied, Planning} from '../../core/planning.ts';
import {lacks, mapQuery, type Query, query} from '../../core/query.ts';
import {only, type State} from '../../core/state.ts';
import {right} from '../../kube/access.ts';
import type {Kind} from '../../kube/kinds.ts';
import {TOKEN_PREFIX} from '../../kube/project.ts';
import {ADMISSION_GROUP, keyOf, type Named, refText, refTo} from '../../kube/ref.ts';
import {SECOND} from '../../text/time.ts';
import {unique, uniqueBy, when} from '../../util/collections.ts';
import {containAccountPlan, recreation} from '../accounts/plans.ts';
import {isHandMade} from '../accounts/secrets.ts';
import {logOf} from '../activity/requests.ts';
import {allows, RBAC_KINDS, type RbacKind} from '../rbac/grants.ts';
import {OPEN_WATCH} from '../rbac/open-watch.ts';
import {account, identityOf, user} from '../rbac/subjects.ts';
import {revokePlan} from '../tokens/revoke.ts';
import {type Choices, type Decision, decide, isTicked, suspectsIn} from './decisions.ts';
import {accountMayWrite} from './identity.ts';
import {CONTAIN_SOURCES, type ContainKind} from './kinds.ts';
import {flatten, irrevocableUser, type Link, linkKey} from './link.ts';
import {hasPolicies, holdingOldTokens, holdName, removingPolicies} from './quarantine.ts';
import {type Start, startAt, startText} from './start.ts';
import {STAGES} from './steps.ts';
import {traceOf} from './trace.ts';

const SECOND_LOOK = 'wait 10 s, then end what the old tokens got meanwhile';

const CACHE_NOT_AWAITED = 'A token that was just used works for about 10 s more, so run this again then.';
const endsCachedToken = ({op, target}: Step): boolean =>
  (op === 'delete' || op === 'recreate') && ['Secret', 'ServiceAccount', 'Pod'].includes(target.kind);

const mayIHold = (state: State<RbacKind | 'self' | 'validatingPolicies' | 'version'>): boolean => {
  const self = only(state.self);
  const request = right('create', `validatingadmissionpolicybindings.${ADMISSION_GROUP}`);
  return hasPolicies(state) && self !== undefined && allows(state, {user: self.username, groups: self.groups}, request);
};

/** Without a hold, an old token could mint one for the recreated account, and that one the next. */
function holdsFor(state: State<HoldKind>, steps: readonly Step[]): Step[] {
  if (!mayIHold(state)) return [];
  return steps.flatMap(({op, target, id}) => {
    const account = op === 'recreate' ? state.accounts.items.get(keyOf(target)) : undefined;
    if (!account || !accountMayWrite(state, account) || state.validatingPolicies.items.has(holdName(account.uid)))
      return [];
    return holdingOldTokens(account).map((step): Step => ({...step, id, stage: STAGES.shut, optional: true}));
  });
}

const HOLD_KINDS = [...RBAC_KINDS, 'self', 'version', 'accounts', 'validatingPolicies'] as const;
type HoldKind = (typeof HOLD_KINDS)[number];

export function withSecondLook(state: State<HoldKind>, base: Plan, wait: boolean): Plan {
  if (!base.steps.some(endsCachedToken)) return base;
  if (!wait) return {...base, afterwards: [...base.afterwards, CACHE_NOT_AWAITED]};
  return {...base, steps: [...holdsFor(state, base.steps), ...base.steps], secondLook: SECOND_LOOK};
}

const recreatedIn = (outcomes: readonly Outcome[]): Target[] =>
  outcomes.filter(succeeded).flatMap(({step}) => (step.op === 'recreate' ? step.target : []));

const wasHeld = (outcomes: readonly Outcome[], {uid}: Target): boolean =>
  outcomes.filter(
    outcome => outcome.step.op === 'create' && outcome.step.target.name === holdName(uid) && succeeded(outcome),
  ).length === 2;

const mayMintOwnToken = (state: State<RbacKind>, at: Named): boolean =>
  allows(
    state,
    identityOf(account(at)),
    right('create', 'serviceaccounts/token', {name: at.name, namespace: at.namespace}),
  );

/** The recreated accounts whose old tokens were free to mint a successor, which no object would show. */
export function mayHaveSuccessors(state: State<RbacKind>, outcomes: readonly Outcome[]): Target[] {
  const latest = uniqueBy(recreatedIn(outcomes).toReversed(), keyOf);
  return latest.filter(target => !wasHeld(outcomes, target) && mayMintOwnToken(state, target));
}

/** Whether the old credentials could have obtained this link, as against an honest holder of a new one. */
function couldHaveSlipped(
  state: State<ContainKind>,
  {outcomes, endedAt}: Applied,
  {link, ancestors}: Decision,
): boolean {
  const [root] = ancestors;
  const recreated = recreatedIn(outcomes).find(
    target => root?.kind === 'ServiceAccount' && keyOf(target) === keyOf(root),
  );
  if (!recreated) return true;
  if (link.kind === 'AccountToken' && keyOf(link) === keyOf(recreated)) return false;
  if (wasHeld(outcomes, recreated)) return (link.time ?? endedAt) < endedAt;
  const secret = link.kind === 'Secret' ? state.accountTokens.items.get(keyOf(link)) : undefined;
  return !secret || (isHandMade(state, secret) && accountMayWrite(state, recreated));
}

function lateSteps(
  state: State<ContainKind>,
  now: number,
  applied: Applied,
  start: Start,
  choices: Choices,
): Decision[] {
  const known = new Set(flatten(traceOf(applied.before, now, start)).map(({link}) => linkKey(link)));
  // A certificate bears the time of its request, which may have waited.
  const isRecent = ({kind, time}: Link): boolean =>
    kind === 'Certificate' || (time ?? now) >= applied.plannedAt - 2 * SECOND;
  const isLate = (link: Link): boolean => !known.has(linkKey(link)) && isRecent(link);
  const decisions = decide(state, now, start, choices, link => link.kind === 'Certificate' && isLate(link));
  // A node's pods are no links of the trace, and belong to the late ones only if their node does.
  const isNew = ({link, ancestors}: Decision): boolean =>
    isLate(link.kind === 'Pod' && !link.write ? (ancestors.at(-1) ?? link) : link);
  return decisions.filter(
    decision =>
      isTicked(decision) &&
      decision.ancestors.length > 0 &&
      decision.link.kind !== 'Node' &&
      isNew(decision) &&
      couldHaveSlipped(state, applied, decision),
  );
}

/** Nobody confirms this plan, so all its steps count as unasked, and the guard leaves out any that would do harm. */
export const secondLook = (starts: readonly Start[], choices: Choices, applied: Applied): Planning => ({
  ...query({
    needs: [],
    wants: [...CONTAIN_SOURCES.needs, ...CONTAIN_SOURCES.wants].filter(kind => kind !== 'log' || logOf(applied.before)),
    mayRead: ['log'],
    run(current, now): Plan {
      // A log that the first plan did not see would make all its past look new.
      const state = logOf(applied.before) ? current : {...current, log: applied.before.log};
      const {outcomes} = applied;
      const late = starts.flatMap(start => lateSteps(state, now, applied, start, choices));
      const isFirstLook = (target: Target): boolean =>
        recreatedIn(outcomes).filter(each => keyOf(each) === keyOf(target)).length === 1;
      const again = mayHaveSuccessors(state, outcomes)
        .filter(isFirstLook)
        .flatMap(target => state.accounts.items.get(keyOf(target)) ?? []);
      const holds = outcomes.flatMap(({step}) => (step.op === 'recreate' ? holdName(step.target.uid) : []));
      const steps = [
        ...stepsOf(late),
        ...again.map(each => recreation(state, each)),
        ...removingPolicies(state, ({name}) => holds.includes(name)),
      ];
      const lateUsers = unique(late.flatMap(({link}) => irrevocableUser(link) ?? []));
      const base = plan('Second look', {
        steps: steps.map(step => ({...step, unasked: true, optional: true})),
        suspects: [...suspectsIn(late), ...again.map(each => refTo('ServiceAccount', each))],
        afterwards: [
          ...when(lacks(state, ['csrs']), 'CSRs could not be read, so requests made meanwhile are unknown.'),
          ...lateUsers.map(name =>
            advice(`${name} got a certificate meanwhile. If that is yours, let it back in`, [
              'gatehouse',
              'contain',
              '--undo',
              startText(startAt(user(name))),
            ]),
          ),
        ],
      });
      return withSecondLook(state, base, true);
    },
  }),
  lookAgain: next => secondLook(starts, choices, next),
});

/** No step depends on another, and deleting an account makes recreating it needless. */
export function stepsOf(decisions: readonly Decision[]): Step[] {
  const steps = decisions.flatMap(({steps, id, named}) =>
    steps.map((step): Step => ({...step, id, optional: true, unasked: named ? undefined : true})),
  );
  const deleted = new Set(steps.filter(({op}) => op === 'delete').map(({target}) => refText(target)));
  const needed = steps.filter(({op, target}) => op !== 'recreate' || !deleted.has(refText(target)));
  return uniqueBy(needed, ({op, target}) => `${op} ${refText(target)}`);
}

function lookingAgain(
  base: Query<Plan>,
  wait: boolean,
  wants: readonly Kind[],
  starts: (outcomes: readonly Outcome[]) => Start[],
): Planning {
  const withLook = mapQuery(base, (made, _now, state) =>
    withSecondLook(
      state,
      {...made, afterwards: [...made.afterwards, ...when(made.steps.length > 0, OPEN_WATCH)]},
      wait,
    ),
  );
  return {
    ...withLook,
    wants: unique([...(base.wants ?? []), ...(wait ? wants : [])]),
    mayRead: unique([...(base.mayRead ?? []), ...HOLD_KINDS]),
    lookAgain: applied => secondLook(starts(applied.outcomes), {}, applied),
  };
}

function revokedTokens(outcomes: readonly Outcome[]): Start[] {
  const deleted = outcomes.filter(outcome => succeeded(outcome) && outcome.step.target.name.startsWith(TOKEN_PREFIX));
  return deleted.map(({step}) => ({is: 'token', name: step.target.name.slice(TOKEN_PREFIX.length)}));
}

export const revokingTokens = (wanted: readonly string[], wait = true): Planning =>
  lookingAgain(revokePlan(wanted), wait, [], revokedTokens);

export const containingAccount = (at: Required<Named>, wait = true): Planning =>
  lookingAgain(containAccountPlan(at), wait, [...HOLD_KINDS, 'csrs'], () => [{is: 'subject', subject: account(at)}]);
