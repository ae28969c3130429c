// The changes that close the most findings for the least loss.
import type {Step} from '../../core/plan.ts';
import {type Query, query, running} from '../../core/query.ts';
import {whyFinal} from '../../core/reversible.ts';
import type {State} from '../../core/state.ts';
import type {Kind} from '../../kube/kinds.ts';
import {some} from '../../text/words.ts';
import {sortBy, unique, uniqueBy} from '../../util/collections.ts';
import {Failure} from '../../util/failure.ts';
import type {Work} from '../../util/work.ts';
import type {Ranked} from '../audit/fold.ts';
import {fixGuard} from '../audit/guard-fixes.ts';
import {type AuditOptions, auditQuery} from '../audit/listing.ts';
import type {NotChecked} from '../audit/run.ts';
import {searching} from '../escalation/search.ts';
import {type Candidate, candidatesFor} from './candidates.ts';
import {type CheckedChange, check, needsSearch, type Scene} from './check.ts';
import {indexFindings, type OpenFinding, stepKey, WORTH} from './findings.ts';
import {FIX_SOURCES} from './kinds.ts';
import {type RepositoryPatch, repositoryPatches} from './managed.ts';
import {type LabelTrial, type LabelTrials, labelledIn} from './pod-security.ts';

/** A change as it is listed. Its `trials` are empty until the server has been asked. */
export type FixProposal = CheckedChange & {patches: RepositoryPatch[]; trials: LabelTrial[]};

/** `untried` counts the candidates that looked less promising than all that were checked. */
export type Proposals = {changes: FixProposal[]; findings: Ranked[]; untried: number; notChecked: NotChecked[]};

const MOST_LISTED = 10;
const MOST_WAYS_PER_FINDING = 2;
const MOST_CHECKED = 200;
/** Each search for paths indexes every binding anew, so a large cluster gets few. This many are indexed in all. */
const BINDINGS_TO_SEARCH = 200_000;
const FEWEST_SEARCHES = 10;
const COST_OF_MOVING = 2;

const sum = (amounts: number[]): number => amounts.reduce((total, amount) => total + amount, 0);

/**
 * The cost is a point for each subject, pod and kind of logged request that is hit. A change that cannot be undone
 * costs one more, and work by hand several.
 */
function costOf({loses, refused = [], steps, moves}: CheckedChange, trials: LabelTrial[] = []): number {
  const pods = sum(loses.map(({pods}) => pods?.length ?? 1)) + sum(trials.map(({podCount}) => podCount));
  return loses.length + pods + refused.length + Number(steps.some(whyFinal)) + (moves ? COST_OF_MOVING : 0);
}

/** Of two changes that are equally good, the one that takes fewer rights comes first. */
const bestFirst = <C extends CheckedChange & {trials?: LabelTrial[]}>(changes: C[]): C[] =>
  sortBy(
    changes,
    change => -change.worth / (1 + costOf(change, change.trials)),
    ({loses}) => sum(loses.map(({rights}) => rights.length)),
  );

const promiseOf = ({aimsAt, losers}: Candidate): number =>
  sum([...aimsAt].map(({row}) => WORTH[row.severity])) / (1 + losers);

function mostPromising({state}: Scene, candidates: Candidate[]): Candidate[] {
  const bindings = state.roleBindings.items.size + state.clusterRoleBindings.items.size;
  let searchesLeft = Math.max(FEWEST_SEARCHES, BINDINGS_TO_SEARCH / (1 + bindings));
  const promises = candidates.map(candidate => ({candidate, promise: promiseOf(candidate)}));
  const ordered = sortBy(promises, ({promise}) => -promise).map(({candidate}) => candidate);
  return ordered.filter(candidate => !needsSearch(candidate) || searchesLeft-- >= 1).slice(0, MOST_CHECKED);
}

/** Leaves out a change that would do harm, alone or after those above it, and a third way to close the same. */
function* worthListing(state: State, changes: CheckedChange[]): Work<CheckedChange[]> {
  const guardFix = fixGuard(state);
  const ways = new Map<OpenFinding, number>();
  const waysToClose = (open: OpenFinding): number => ways.get(open) ?? 0;
  function isHarmless({closed: [first], steps}: CheckedChange): boolean {
    const picked = steps.map((step): Step => ({...step, unasked: true}));
    return guardFix({...(first as OpenFinding).row, fix: {text: '', steps: picked}}).fix.steps.length === steps.length;
  }
  const listed: CheckedChange[] = [];
  for (const change of uniqueBy(changes, ({steps, id}) => steps.map(stepKey).sort().join() || id)) {
    if (listed.length === MOST_LISTED) break;
    if (change.closed.every(open => waysToClose(open) >= MOST_WAYS_PER_FINDING) || !isHarmless(change)) continue;
    listed.push(change);
    for (const open of change.closed) ways.set(open, waysToClose(open) + 1);
    yield;
  }
  return listed;
}

type Audited = Pick<Proposals, 'findings' | 'notChecked'> & {scene: Scene; candidates: Candidate[]};

/** A question that starts from the audit, and from all the changes that might close its findings. */
function afterAudit<T>(options: AuditOptions, then: (audited: Audited, state: State) => Work<T>): Query<T> {
  const audit = auditQuery(options);
  return query<T, Kind>({
    needs: audit.needs,
    wants: unique([...(audit.wants ?? []), ...FIX_SOURCES.needs, ...FIX_SOURCES.wants]),
    mayRead: audit.mayRead,
    *run(state, now): Work<T> {
      const {rows, notChecked} = yield* running(audit, state, now);
      const scene = {state, search: yield* searching(state, now), findings: yield* indexFindings(rows)};
      const candidates = yield* candidatesFor(state, scene.search, rows, scene.findings);
      return yield* then({findings: rows, notChecked, scene, candidates}, state);
    },
  });
}

export const proposalsQuery = (options: AuditOptions = {}): Query<Proposals> =>
  afterAudit(options, function* ({scene, candidates, findings, notChecked}, state) {
    const tried = mostPromising(scene, candidates);
    const checked: CheckedChange[] = [];
    for (const candidate of tried) checked.push(yield* check(scene, candidate));
    const listed = yield* worthListing(state, bestFirst(checked.filter(({worth}) => worth > 0)));
    const changes = listed.map(change => ({...change, patches: repositoryPatches(state, change.steps), trials: []}));
    return {changes, findings, notChecked, untried: candidates.length - tried.length};
  });

/** Ranks them again with what the server's dry runs said. A label that must not be set is no longer proposed. */
export function withTrials(changes: readonly FixProposal[], trials: LabelTrials): FixProposal[] {
  const tried = changes.map(change => ({
    ...change,
    trials: labelledIn(change.steps).flatMap(name => trials.get(name) ?? []),
  }));
  return bestFirst(tried.filter(change => !change.trials.some(({obstacle}) => obstacle)));
}

export type Chosen = {findings: Ranked[]; changes: CheckedChange[]};

function idStartingWith(prefix: string, ids: string[]): string {
  const [id, ...others] = ids.filter(each => prefix !== '' && each.startsWith(prefix));
  if (id && others.length === 0) return id;
  if (id) throw new Failure(`${prefix} is the start of several ids: ${some([id, ...others])}; give more of it`);
  const causes = 'It may be fixed already, or have been listed with other flags (--all, --accepted, --kubelets, -n)';
  throw new Failure(`no finding and no change has the id "${prefix}". ${causes}`);
}

/** The findings and the changes whose ids start so. A change is found even if it is no longer among the best. */
export const chosenBy = (prefixes: readonly string[], options: AuditOptions = {}): Query<Chosen> =>
  afterAudit(options, function* ({scene, candidates, findings}) {
    const findingsById = new Map(findings.map(row => [row.id, row]));
    const candidatesById = new Map(candidates.map(candidate => [candidate.id(), candidate]));
    const allIds = unique([...findingsById.keys(), ...candidatesById.keys()]);
    const ids = unique(prefixes.map(prefix => idStartingWith(prefix, allIds)));
    const changes: CheckedChange[] = [];
    for (const id of ids.filter(each => !findingsById.has(each)))
      changes.push(yield* check(scene, candidatesById.get(id) as Candidate));
    return {findings: ids.flatMap(id => findingsById.get(id) ?? []), changes};
  });
