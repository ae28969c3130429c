// Applying the fixes of findings, and the changes that the search proposes.
import {upperFirst} from 'es-toolkit';
import {type Advice, advice, type Command} from '../../core/command.ts';
import {type Plan, plan, type Step} from '../../core/plan.ts';
import type {Planning} from '../../core/planning.ts';
import {allOf, lacks, mapQuery, type Query, query} from '../../core/query.ts';
import type {State} from '../../core/state.ts';
import {shortRefText} from '../../kube/ref.ts';
import {count} from '../../text/words.ts';
import {unique, when} from '../../util/collections.ts';
import {Failure} from '../../util/failure.ts';
import type {Work} from '../../util/work.ts';
import {refusedText} from '../activity/refused.ts';
import type {Found, Ranked} from '../audit/fold.ts';
import type {AuditOptions} from '../audit/listing.ts';
import {changesRbac} from '../guard/after-steps.ts';
import type {StepId} from '../join/context.ts';
import {fixPlan} from '../join/plans.ts';
import {RBAC_KINDS} from '../rbac/grants.ts';
import type {CheckedChange} from './check.ts';
import {hasPlan, plansOf} from './command-plans.ts';
import {FIX_SOURCES, type FixKind} from './kinds.ts';
import {lossesBy, lossText, requestsRefusedAfter} from './losses.ts';
import {patchOf, type RepositoryPatch, repositoryPatches, whyLeft} from './managed.ts';
import {mergePlans, oneStepPerObject} from './merge.ts';
import {allPassText, type LabelTrial, type LabelTrials, labelledIn, refusedPodsText} from './pod-security.ts';
import type {Chosen} from './search.ts';
import {stillHeld} from './still-held.ts';

export type FixOptions = {
  /** The managed objects that are to be changed all the same. */
  include?: readonly string[];
  /** The flags with which the ids were listed, and which a command that repeats them needs too. */
  scopeFlags?: readonly string[];
  trials?: LabelTrials;
};

/** What a finding's fix and a change have in common. */
type Remedy = {id: string; title: string; steps: readonly Step[]; closes: string[]; findings: Found[]; note?: string};

const MOST_LOSSES = 10;
const MOST_KEPT = 3;
export const FOR_A_PERSON = 'only a person can decide this';

export const applyTitle = (fixes: number): string => `Apply ${count(fixes, 'fix', 'fixes')}`;

export const scopeFlagsFor = ({namespace, all, kubelets}: AuditOptions): string[] => [
  ...(namespace ? ['-n', namespace] : []),
  ...when(all, '--all'),
  ...when(kubelets, '--kubelets'),
];

const sentence = (text = ''): string => `${upperFirst(text.replace(/\.$/, ''))}.`;

const mendsJoin = ({rule, fix}: Ranked): boolean => rule.id === 'join-broken' && fix.steps.length > 0;
const commandsToRun = ({fix}: Ranked): Command[] => fix.commands.filter(hasPlan);

/** A plan passes the guard as a whole, so the fixes that were not chosen do not count against it. */
const takenAlone = (row: Ranked): Ranked => ({...row, fix: row.fixAlone ?? row.fix});

/** Why gatehouse cannot apply this finding's fix, if it cannot. */
export function whyNoFix(listed: Ranked): string | undefined {
  const row = takenAlone(listed);
  if (row.fix.steps.length > 0 || commandsToRun(row).length > 0) return undefined;
  return row.owner ? `there is nothing to fix, since ${row.owner} ships it` : FOR_A_PERSON;
}

export const whyNoChange = ({steps}: CheckedChange): string | undefined =>
  steps.length === 0 ? FOR_A_PERSON : undefined;

const remedyOfFinding = ({id, message, name, phrase, fix, parts}: Ranked): Remedy => ({
  id,
  title: `Fix "${phrase}" for ${name}`,
  steps: fix.steps,
  closes: [`Fixes: ${message}.`],
  findings: parts,
  note: fix.text,
});

const remedyOfChange = ({id, summary, steps, note, closed, closes, shrinks}: CheckedChange): Remedy => ({
  id,
  title: upperFirst(summary),
  steps,
  closes: [
    ...closes.map(({message}) => `Closes: ${message}.`),
    ...shrinks.map(row => `Closes part of: ${row.message}.`),
  ],
  findings: closed.map(({found}) => found),
  note,
});

function* lossLines(state: State<FixKind>, steps: Step[]): Work<string[]> {
  const takesAccess = (step: Step): boolean => changesRbac(step) || step.target.kind === 'Namespace';
  const losses = yield* lossesBy(state, steps);
  if (losses.length === 0 && !steps.some(takesAccess)) return [];
  const nobody = lacks(state, RBAC_KINDS) ? 'Who loses what is unknown.' : 'Nobody loses any right.';
  return [
    ...losses.slice(0, MOST_LOSSES).map(lossText),
    ...when(losses.length > MOST_LOSSES, `${losses.length - MOST_LOSSES} more subjects lose rights.`),
    ...when(losses.length === 0, nobody),
    ...refusedText(requestsRefusedAfter(state, steps)),
  ];
}

const keptLines = (kept: string[]): string[] => [
  ...kept.slice(0, MOST_KEPT),
  ...when(kept.length > MOST_KEPT, `The same is true in ${count(kept.length - MOST_KEPT, 'more case')}.`),
];

const patchAdvice = (patch: RepositoryPatch): Advice =>
  advice(`${whyLeft(patch)}, with this patch: ${JSON.stringify(patch.patch)}`);

const includedId = ({object}: RepositoryPatch): string => shortRefText(object);

function checkIncluded(include: readonly string[], patches: RepositoryPatch[]): void {
  const stray = include.find(id => !patches.map(includedId).includes(id));
  if (stray) throw new Failure(`--include ${stray} names nothing that this fix would leave; --dry-run lists those`);
}

function anywayAdvice(remedies: Remedy[], patches: RepositoryPatch[], scopeFlags: readonly string[]): Advice {
  const including = patches.flatMap(patch => ['--include', includedId(patch)]);
  return advice('To change it here all the same', [
    'gatehouse',
    'fix',
    ...remedies.map(({id}) => id),
    ...including,
    ...scopeFlags,
  ]);
}

function titleOf(remedies: Remedy[]): string {
  const [only, ...others] = remedies;
  return only && others.length === 0 ? only.title : applyTitle(remedies.length);
}

/** For the fixes that are steps. Those that are commands have plans of their own. */
const remedyPlan = (remedies: Remedy[], {include = [], scopeFlags = [], trials = new Map()}: FixOptions): Query<Plan> =>
  query({
    ...FIX_SOURCES,
    *run(state, now): Work<Plan> {
      const all = remedies.flatMap(({steps}) => steps);
      const wanted = oneStepPerObject(state, all);
      const patches = repositoryPatches(state, wanted.steps);
      checkIncluded(include, patches);
      const leftPatches = patches.filter(patch => !include.includes(includedId(patch)));
      const trialOf = (step: Step): LabelTrial[] => labelledIn([step]).flatMap(name => trials.get(name) ?? []);
      const obstaclesTo = (step: Step): string[] => trialOf(step).flatMap(({obstacle}) => obstacle ?? []);
      const steps = wanted.steps.filter(step => obstaclesTo(step).length === 0 && !patchOf(step, leftPatches));
      const managed = wanted.steps.flatMap(step => {
        const patch = patchOf(step, leftPatches);
        return patch ? {id: includedId(patch), says: step.says, why: whyLeft(patch)} : [];
      });
      const tried = steps.flatMap(trialOf);
      const kept = yield* stillHeld(
        state,
        now,
        remedies.flatMap(({findings}) => findings),
        steps,
      );
      const isWhole = steps.length === wanted.steps.length && wanted.left.length === 0 && kept.length === 0;
      const notes = unique(remedies.flatMap(({note}) => when(note, sentence(note))));
      return plan(titleOf(remedies), {
        steps,
        left: [...managed, ...wanted.left],
        refusals: [
          ...wanted.steps.flatMap(obstaclesTo),
          ...when(managed.length > 0, `${count(managed.length, 'change')} would come back, unless made at the source`),
        ],
        warnings: [...keptLines(kept), ...notes, ...tried.flatMap(({unknown}) => unknown)],
        effects: [
          ...(isWhole ? unique(remedies.flatMap(({closes}) => closes)) : []),
          ...(yield* lossLines(state, steps)),
          ...allPassText(tried),
        ],
        breaks: tried.flatMap(refusedPodsText),
        afterwards: [
          ...patches.map(patchAdvice),
          ...when(managed.length > 0, anywayAdvice(remedies, patches, scopeFlags)),
        ],
      });
    },
  });

/** A plan that writes nothing, and says why. */
const refusing = (what: string, why: string, next: Advice): Query<Plan> =>
  query({needs: [], run: () => plan('Fix', {refusals: [`${what}: ${why}`], afterwards: [next]})});

/** These plans as one. Only `tokens revoke` has a second look, and all its tokens are in one of the plans. */
export const together = (title: string, plannings: readonly Planning[]): Planning => ({
  ...mapQuery(allOf(plannings), plans => mergePlans(title, plans)),
  lookAgain: plannings.find(({lookAgain}) => lookAgain)?.lookAgain,
});

/** What a command's plan does not say by itself: why it is run, and what the finding advises before that. */
function commandPlans(findings: Ranked[]): Planning[] {
  const effects = findings.map(({message}) => `Fixes: ${message}.`);
  const warnings = unique(findings.flatMap(({fix}) => when(fix.text, sentence(fix.text))));
  return plansOf(findings.flatMap(commandsToRun)).map(planning => ({
    ...mapQuery(planning, made => ({
      ...made,
      effects: [...effects, ...made.effects],
      warnings: [...warnings, ...made.warnings],
    })),
    lookAgain: planning.lookAgain,
  }));
}

export function fixing(chosen: Chosen, options: FixOptions = {}): Planning {
  const {changes} = chosen;
  const findings = chosen.findings.map(takenAlone);
  const remedies = [
    ...findings.filter(row => row.fix.steps.length > 0 && !mendsJoin(row)).map(remedyOfFinding),
    ...changes.filter(change => !whyNoChange(change)).map(remedyOfChange),
  ];
  const refusals = [
    ...findings.flatMap(row => when(whyNoFix(row), refusing(row.message, whyNoFix(row) ?? '', row.fix))),
    ...changes.flatMap(each => when(whyNoChange(each), refusing(each.summary, FOR_A_PERSON, advice(each.note ?? '')))),
  ];
  return together(applyTitle(findings.length + changes.length), [
    ...when(remedies.length > 0, remedyPlan(remedies, options)),
    ...findings.filter(mendsJoin).map(({joinStep}) => fixPlan({}, joinStep as StepId)),
    ...commandPlans(findings.filter(({fix}) => fix.steps.length === 0 && fix.commands.some(hasPlan))),
    ...refusals,
  ]);
}
