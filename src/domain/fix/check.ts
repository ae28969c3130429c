// What-if for one candidate: the findings that it really closes, and who loses what.
import {reaches} from '../../core/finding.ts';
import type {Step} from '../../core/plan.ts';
import type {State} from '../../core/state.ts';
import type {Binding, Subject} from '../../kube/objects.ts';
import {type Ref, refText} from '../../kube/ref.ts';
import {count} from '../../text/words.ts';
import {groupBy, lazy, unique} from '../../util/collections.ts';
import type {Work} from '../../util/work.ts';
import {type Found, isGrant, objectsOf, type Ranked} from '../audit/fold.ts';
import type {Search} from '../escalation/search.ts';
import {DANGERS, dangersOf} from '../rbac/dangers.ts';
import {findRole, roleRefOf} from '../rbac/grants.ts';
import type {Candidate} from './candidates.ts';
import {type FindingIndex, isPath, type OpenFinding, ownSteps, stepKey, WORTH} from './findings.ts';
import type {FixKind} from './kinds.ts';
import {bindingsOfChangedRoles, type Loss, lossesBy, requestsRefusedAfter} from './losses.ts';
import {reachIn} from './reach.ts';
import {stateAfter, subjectsLeaving, withAccountMoved} from './state-after.ts';

export type CheckedChange = Pick<Candidate, 'note' | 'moves'> & {
  id: string;
  summary: string;
  steps: readonly Step[];
  closed: OpenFinding[];
  /** The audit's rows that it closes whole, and those of which it closes some bindings. */
  closes: Ranked[];
  shrinks: Ranked[];
  worth: number;
  loses: Loss[];
  /** The logged requests that would be refused. Undefined without a log. */
  refused: string[] | undefined;
};

/** The cluster as it is, with its search for paths and its findings. */
export type Scene = {state: State<FixKind>; search: Search; findings: FindingIndex};

export const needsSearch = ({aimsAt}: Candidate): boolean => [...aimsAt].some(({found}) => isPath(found));

function summaryOf({summary}: Candidate, steps: readonly Step[]): string {
  const [first, ...others] = steps;
  if (summary || !first) return summary ?? '';
  return others.length > 0 ? `${first.says}, and ${count(others.length, 'more step')}` : first.says;
}

/** Returns a function that tells whether a finding is gone after the candidate's change. */
function judgeFor({search}: Scene, {moves}: Candidate, steps: readonly Step[]): (found: Found) => Work<boolean> {
  const after = lazy(() => (moves ? withAccountMoved(search.state, moves) : stateAfter(search.state, steps)));
  const stepsByObject = new Map(steps.map(step => [refText(step.target), step]));
  const keys = new Set(steps.map(stepKey));
  let reachesAdmin: ((subject: Subject) => Work<boolean>) | undefined;

  function* haveNoPath(subjects: Subject[]): Work<boolean> {
    reachesAdmin ??= yield* reachIn(after());
    for (const subject of subjects) if (yield* reachesAdmin(subject)) return false;
    return true;
  }

  function areUnbound(binding: Binding, subjects: Subject[]): boolean {
    const step = stepsByObject.get(refText(binding));
    const leaving = step ? subjectsLeaving(binding, step) : [];
    return subjects.every(subject => leaving.includes(subject));
  }

  const isDeleted = (object: Ref): boolean => stepsByObject.get(refText(object))?.op === 'delete';

  function includesOwnFix(found: Found): boolean {
    const own = ownSteps(found);
    return own.length > 0 && own.every(step => keys.has(stepKey(step)));
  }

  function losesDanger({rule}: Found, binding: Binding): boolean {
    const danger = DANGERS.find(({id}) => id === rule.id);
    if (!danger || !stepsByObject.has(refText(roleRefOf(binding)))) return false;
    return !dangersOf(findRole(after(), roleRefOf(binding)), binding.namespace).includes(danger);
  }

  return function* (found) {
    if (!isGrant(found)) return objectsOf(found).every(isDeleted) || includesOwnFix(found);
    const {binding, subjects} = found.finding;
    // Someone who leaves the binding may have another path, and then nothing has been gained.
    if (isPath(found)) return yield* haveNoPath(subjects);
    return areUnbound(binding, subjects) || losesDanger(found, binding) || includesOwnFix(found);
  };
}

function findingsTouched({state, findings}: Scene, candidate: Candidate, steps: readonly Step[]): OpenFinding[] {
  const objects = [...steps.map(({target}) => target), ...bindingsOfChangedRoles(state, steps)];
  return unique([...candidate.aimsAt, ...objects.flatMap(findings.about)]);
}

export function* check(scene: Scene, candidate: Candidate): Work<CheckedChange> {
  const steps = candidate.steps();
  const isClosed = judgeFor(scene, candidate, steps);
  const closed: OpenFinding[] = [];
  let worth = 0;
  for (const open of findingsTouched(scene, candidate, steps)) {
    const {finding, also} = open.found;
    if (!(yield* isClosed(open.found))) continue;
    closed.push(open);
    // The audit reports only the worst about a binding. If something as bad would take its place, little is gained.
    let isReplaced = false;
    for (const other of also.filter(each => reaches(each.finding.severity, finding.severity)))
      isReplaced ||= !(yield* isClosed(other));
    worth += isReplaced ? WORTH.low : WORTH[finding.severity];
    if (closed.length % 100 === 0) yield;
  }
  const byRow = [...groupBy(closed, ({row}) => row)];
  const isWhole = ([row, parts]: [Ranked, OpenFinding[]]): boolean => parts.length === row.parts.length;
  const {note, moves} = candidate;
  return {
    id: candidate.id(),
    summary: summaryOf(candidate, steps),
    note,
    moves,
    steps,
    closed,
    closes: byRow.filter(isWhole).map(([row]) => row),
    shrinks: byRow.filter(entry => !isWhole(entry)).map(([row]) => row),
    worth,
    loses: worth > 0 ? yield* lossesBy(scene.state, steps) : [],
    refused: worth > 0 ? requestsRefusedAfter(scene.state, steps) : undefined,
  };
}
