// The command line's side of every write: the plan, the outcomes as they come, and the verdict.

import {
  type FrontEnd,
  performWrite,
  prepareWrite,
  type WriteProgress,
  type WriteReport,
  wasSuccessful,
} from '../../src/app/write.ts';
import {advice} from '../../src/core/command.ts';
import {
  commandsOf,
  fullDetail,
  type Outcome,
  type Plan,
  type Step,
  type Verdict,
  verdictOf,
} from '../../src/core/plan.ts';
import type {Planning} from '../../src/core/planning.ts';
import {incompleteOf} from '../../src/core/query.ts';
import {undoSentence} from '../../src/core/reversible.ts';
import {type Session, whyNoWrites} from '../../src/core/session.ts';
import {refOf} from '../../src/kube/ref.ts';
import {adviceText, commandText} from '../../src/text/commands.ts';
import {dim, warn} from '../../src/text/line.ts';
import {
  endingLines,
  nothingToDoLines,
  outcomeLine,
  planLines,
  verdictLines,
  wayBackLines,
} from '../../src/text/plan.ts';
import {Failure} from '../../src/util/failure.ts';
import type {StepItem} from '../../src/writes/schema.ts';
import {confirm} from './confirm.ts';
import type {Invocation} from './invocation.ts';
import {emit, reportGaps, wantsData} from './output.ts';
import {ENDINGS, print, progress, say} from './terminal.ts';

export type WriteExit = {code: number; outcomes: Outcome[]};

const stepItem = (step: Step, {kubectlFlags}: Session): StepItem => ({
  action: step.op,
  object: refOf(step.target),
  description: step.says,
  kubectl: commandsOf(step).map(command => commandText(command, kubectlFlags)),
});

function besideItems(plan: Plan, {kubectlFlags}: Session, verdict: Verdict | undefined): object {
  const {title, effects, refusals, left, secondLook} = plan;
  const afterwards = plan.afterwards.map(said => adviceText(said, kubectlFlags));
  const open = verdict?.open.map(opening => ({...opening, next: adviceText(opening.next, kubectlFlags)}));
  return {
    plan: {
      title,
      effects,
      warnings: [...plan.warnings, ...plan.breaks],
      afterwards,
      refusals,
      left,
      secondLook,
      undo: undoSentence(plan.steps),
    },
    verdict: verdict && {contained: verdict.contained, open},
  };
}

/** Ending the process between the requests of these would leave an account deleted, or half a grant. */
const mustFinish = ({steps, allOrNothing}: Plan): boolean =>
  allOrNothing === true || steps.some(({op}) => op === 'recreate');

/** The first signal lets what was sent finish, so that its outcome is known. A second one ends the process. */
async function applyUntilSignal(
  invocation: Invocation,
  plan: Plan,
  apply: (progress: WriteProgress) => Promise<WriteReport>,
  show: typeof print,
): Promise<WriteReport> {
  const stop = new AbortController();
  const pending = new Set(plan.steps);
  function onSignal(): void {
    if (!stop.signal.aborted) stop.abort();
    else if (mustFinish(plan))
      say(invocation, [[warn('Finishing the step that is under way, which must not be left half done.')]]);
    else {
      say(
        invocation,
        [...pending].map(({says}) => [warn('? not done, or not known'), `: ${says}`]),
      );
      process.exit(1);
    }
  }
  function onOutcome(outcome: Outcome): void {
    pending.delete(outcome.step);
    show(invocation, [outcomeLine(outcome)]);
    const {length} = plan.steps;
    if (pending.size > 0) progress(invocation, `${length - pending.size} of ${length}; Ctrl-C stops between items`);
  }
  let wasTold = false;
  function onWait(secondsLeft: number): void {
    if (!wasTold && !invocation.stderr.isTTY) say(invocation, [[dim('Waiting for cached access to end…')]]);
    wasTold = true;
    progress(invocation, `Waiting for cached access to end: ${secondsLeft} s`);
  }
  for (const signal of ENDINGS) process.on(signal, onSignal);
  try {
    return await apply({stop: stop.signal, onOutcome, onWait});
  } finally {
    for (const signal of ENDINGS) process.off(signal, onSignal);
  }
}

const frontEnd = (invocation: Invocation, session: Session, show: typeof print): FrontEnd => ({
  async confirm({plan, missing}, planning) {
    say(invocation, [...planLines(plan, session, missing, planning.choose !== undefined), []]);
    return plan.steps.length === 0 || confirm(invocation, plan);
  },
  whileApplying: (plan, apply) => applyUntilSignal(invocation, plan, apply, show),
});

async function showPlan(invocation: Invocation, session: Session, planning: Planning): Promise<number> {
  const {plan, gaps, missing} = await prepareWrite(session, planning);
  return emit(invocation, {
    items: () => plan.steps.map(step => stepItem(step, session)),
    extra: besideItems(plan, session, plan.open && verdictOf(plan.open)),
    lines: () => planLines(plan, session, missing, planning.choose !== undefined),
    incomplete: incompleteOf(gaps),
    problem: plan.refusals.length > 0,
  });
}

/** With `quiet`, stdout is left to the caller, except for a dry run's plan. */
export async function runWrite(
  invocation: Invocation,
  session: Session,
  planning: Planning,
  {quiet = false} = {},
): Promise<WriteExit> {
  if (invocation.flags['dry-run']) return {code: await showPlan(invocation, session, planning), outcomes: []};
  const reason = whyNoWrites(session);
  if (reason) throw new Failure(reason, 1);
  const show = quiet || wantsData(invocation) ? say : print;
  const written = await performWrite(session, planning, frontEnd(invocation, session, show));
  if (!written) return {code: 1, outcomes: []};
  const {plan, gaps, missing, obstacle, report} = written;
  if (obstacle) {
    say(invocation, [...planLines(plan, session, missing), []]);
    throw new Failure(`nothing was written: ${obstacle}`, 1);
  }
  if (!report && plan.steps.length > 0) throw new Failure('cancelled; nothing was written', 1);
  say(
    invocation,
    report
      ? [...endingLines(quiet ? {...report, afterwards: []} : report, session), ...wayBackLines(report, session)]
      : nothingToDoLines(plan, gaps, session),
  );
  if (report?.verdict) show(invocation, [[], ...verdictLines(report, session)]);

  const outcomes = report?.outcomes ?? [];
  const incomplete = incompleteOf(gaps);
  const items = (): object[] =>
    outcomes.map(outcome => ({...stepItem(outcome.step, session), outcome: outcome.is, detail: fullDetail(outcome)}));
  const refused = plan.refusals.map(why => ({what: 'the plan', why, next: advice('Correct that, and run it again.')}));
  const verdict = report?.verdict ?? (planning.prove && refused.length > 0 ? verdictOf(refused) : undefined);
  const extra = besideItems({...plan, afterwards: report?.afterwards ?? plan.afterwards}, session, verdict);
  const code = quiet
    ? reportGaps(invocation, incomplete)
    : await emit(invocation, {items, extra, lines: () => [], incomplete});
  const hasFailed = plan.refusals.length > 0 || (report !== undefined && !wasSuccessful(report));
  return {code: hasFailed ? 1 : code, outcomes};
}

export const write = async (invocation: Invocation, planning: Planning): Promise<number> =>
  (await runWrite(invocation, await invocation.open(), planning)).code;
