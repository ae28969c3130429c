// Changed effective access, not changed YAML: a right still held through another binding is not lost.

import {type Severity, severityRank} from '../../core/finding.ts';
import type {State} from '../../core/state.ts';
import type {AccessRequest} from '../../kube/access.ts';
import type {Subject} from '../../kube/objects.ts';
import {refOf} from '../../kube/ref.ts';
import {some} from '../../text/words.ts';
import {groupBy, remembering, sortBy, unique} from '../../util/collections.ts';
import type {Work} from '../../util/work.ts';
import type {Chain} from '../escalation/moves.ts';
import {chainSummary, isDirect} from '../escalation/paths.ts';
import {type Search, searching} from '../escalation/search.ts';
import {liveAtomsOf, ruleCovers, ruleFor, targetText} from '../rbac/atoms.ts';
import {dangersIn, severityOf} from '../rbac/dangers.ts';
import {exposuresOf} from '../rbac/exposure.ts';
import {type Bound, boundTo, boundToIdentity, principals, type RbacKind, scopePhrase} from '../rbac/grants.ts';
import {rulesSignature} from '../rbac/shared-rules.ts';
import {identityOf, isAnonymous, isEveryone, MASTERS} from '../rbac/subjects.ts';
import type {DiffKind} from './kinds.ts';
import type {Change} from './schema.ts';

export type {Change};

export type StateAt = {state: State<DiffKind>; now: number};

const signature = ({binding, role}: Bound): string => `${binding.namespace} ${role && rulesSignature(role)}`;

/** What `from` gives the subject itself that nothing in `against` gives it, its implicit groups included. */
function onlyIn(
  from: State<DiffKind>,
  against: State<RbacKind>,
  subject: Subject,
): {atoms: AccessRequest[]; through: Bound[]} {
  const theirs = boundToIdentity(against, identityOf(subject));
  const unchanged = new Set(theirs.map(signature));
  const byScope = groupBy(theirs, ({binding}) => binding.namespace);
  const stillHeld = (atom: AccessRequest): boolean =>
    unique([undefined, atom.namespace]).some(scope =>
      byScope.get(scope)?.some(({role}) => role?.rules.some(rule => ruleCovers(rule, atom))),
    );
  const found = boundTo(from, subject)
    .filter(bound => !unchanged.has(signature(bound)))
    .map(bound => ({
      bound,
      atoms: (bound.role?.rules ?? [])
        .flatMap(rule => liveAtomsOf(from, rule, bound.binding.namespace))
        .filter(atom => !stillHeld(atom)),
    }));
  return {
    atoms: found.flatMap(({atoms}) => atoms),
    through: found.flatMap(({bound, atoms}) => (atoms.length > 0 ? bound : [])),
  };
}

/** The same few rules come up in change after change. */
const worstDangerIn = remembering((asked: string) => {
  const [rule, inNamespace] = JSON.parse(asked);
  return dangersIn([rule], inNamespace).slice(0, 1);
});

function rightsChange(
  change: 'gained' | 'lost',
  subject: Subject,
  {atoms, through}: ReturnType<typeof onlyIn>,
): Change[] {
  if (atoms.length === 0) return [];
  const merged = [...groupBy(atoms, atom => `${atom.namespace} ${targetText(atom)}`).values()].map(same => {
    const atom = same[0] as AccessRequest;
    const rule = ruleFor(atom, unique(same.map(({verb}) => verb)));
    const [danger] = worstDangerIn(JSON.stringify([rule, Boolean(atom.namespace)]));
    const severity: Severity = danger ? severityOf(danger, atom.namespace) : 'low';
    const what = targetText(atom);
    return {
      right: {...rule, namespace: atom.namespace ?? null},
      text: `${danger?.id === 'cluster-admin' ? 'everything' : `${rule.verbs.includes('*') ? 'anything on' : rule.verbs.join(',')} ${what}`} ${scopePhrase(atom.namespace)}`,
      danger,
      severity,
    };
  });
  const ranked = sortBy(
    merged,
    ({severity}) => severityRank(severity),
    ({danger}) => Number(!danger),
  );
  const {danger, severity = 'low'} = ranked[0] ?? {};
  const isAdmin = danger?.id === 'cluster-admin' && severity === 'high';
  const inItself = !danger ? 'low' : isAdmin ? 'critical' : severity === 'low' ? 'medium' : severity;
  const risk = isEveryone(subject) ? (exposuresOf(atoms, isAnonymous(subject))[0]?.severity ?? 'low') : inItself;
  const details = ranked.map(({text}) => text);
  return [
    {
      change,
      severity: change === 'gained' ? risk : 'low',
      object: subject,
      message: `${some(unique(through.map(({binding}) => binding.roleRef.name)), 2)}: ${some(details, 2)}`,
      details,
      rights: ranked.map(({right}) => right),
      bindings: through.map(({binding}) => refOf(binding)),
    },
  ];
}

const sameGrant = (a: Bound, b: Bound): boolean =>
  a.binding.namespace === b.binding.namespace &&
  (a.role && rulesSignature(a.role)) === (b.role && rulesSignature(b.role));

const sameGrants = (a: Bound[], b: Bound[]): boolean =>
  a.length === b.length && a.every((bound, at) => sameGrant(bound, b[at] as Bound));

export const rightsChanges = (before: State<DiffKind>, after: State<DiffKind>, subject: Subject): Change[] => [
  ...rightsChange('gained', subject, onlyIn(after, before, subject)),
  ...rightsChange('lost', subject, onlyIn(before, after, subject)),
];

function pathChange(subject: Subject, before: Search, after: Search): Change[] {
  const opened = after.reachesAdmin(subject);
  if (opened === before.reachesAdmin(subject)) return [];
  return chainChange(subject, (opened ? after : before).chainOf(subject), opened);
}

export function chainChange(subject: Subject, chain: Chain | undefined, opened: boolean): Change[] {
  // A chain that starts in a group is that group's change.
  if (!chain || chain.steps[0]?.memberOf?.startsWith('Group/')) return [];
  const message = isDirect(chain)
    ? `${opened ? 'is now' : 'is no longer'} cluster-admin`
    : `${opened ? 'can now' : 'can no longer'} become cluster-admin: ${chainSummary(chain)}`;
  return [
    {
      change: opened ? 'path-opened' : 'path-closed',
      severity: opened ? 'critical' : 'low',
      object: subject,
      message,
      details: [],
      bindings: chain.bindings.map(refOf),
    },
  ];
}

export function* accessChanges(before: StateAt, after: StateAt): Work<Change[]> {
  const [was, is] = [yield* principals.work(before.state), yield* principals.work(after.state)];
  const [searchBefore, searchAfter] = [
    yield* searching(before.state, before.now),
    yield* searching(after.state, after.now),
  ];
  const changes: Change[] = [];
  const everyone = is.values.concat(was.values.filter(({subject}) => !is.get(subject)));
  for (const [at, {subject}] of everyone.entries()) {
    if (at % 100 === 0) yield;
    if (subject.kind === 'Group' && subject.name === MASTERS) continue;
    if (!sameGrants(was.get(subject)?.bound ?? [], is.get(subject)?.bound ?? [])) {
      changes.push(...rightsChanges(before.state, after.state, subject));
      yield;
    }
    changes.push(...pathChange(subject, searchBefore, searchAfter));
  }
  return changes;
}
