// Plan, guard, check rights, confirm, apply, look again, prove: every write of both front ends.

import {setTimeout as sleep} from 'node:timers/promises';
import {advice} from '../core/command.ts';
import {
  type MissingRight,
  type Opening,
  type Outcome,
  type Plan,
  succeeded,
  type Verdict,
  verdictOf,
} from '../core/plan.ts';
import type {Planning} from '../core/planning.ts';
import {type Gap, kindsOf, type Query} from '../core/query.ts';
import type {Server} from '../core/session.ts';
import {answer, type Progress, type Session} from '../core/session.ts';
import type {State} from '../core/state.ts';
import {guarded} from '../domain/guard/guard.ts';
import {requestText} from '../kube/access.ts';
import {SECOND} from '../text/time.ts';
import {unique} from '../util/collections.ts';
import {messageOf} from '../util/failure.ts';
import {verdictOn} from './prove.ts';
import {beginRecording} from './recording.ts';

/** What slipped through may itself be a token, which then has to be waited out too. */
const MOST_LOOKS = 3;
/** The time that a watch is given to deliver the last write. */
const WATCH_DELAY = 300;

/** `obstacle` says why there is no point in asking for confirmation. */
export type Prepared = {
  plan: Plan;
  gaps: Gap[];
  missing: MissingRight[];
  obstacle?: string;
  before: State;
  plannedAt: number;
};

/** `notDone` holds what the plan promised beyond its steps, and did not get to. */
export type WriteReport = {outcomes: Outcome[]; afterwards: Plan['afterwards']; notDone: string[]; verdict?: Verdict};

export type WriteProgress = Progress & {onWait?(secondsLeft: number): void};

export type FrontEnd = {
  /** Shows that planning is under way. Undefined if the user gave up. */
  whilePlanning?(prepared: Promise<Prepared>): Promise<Prepared | undefined>;
  /** Resolves to another Planning if the user has changed what is ticked. */
  confirm(prepared: Prepared, planning: Planning): Promise<boolean | Planning>;
  /** Runs `apply`, with a way to follow and stop it. */
  whileApplying(plan: Plan, apply: (progress: WriteProgress) => Promise<WriteReport>): Promise<WriteReport>;
};

/** Without a `report`, nothing was written. */
export type FinishedWrite = Prepared & {report?: WriteReport};

/** Missing rights block a plan that has stages, since half of it is of no use, or one whose every step needs them. */
function blockingRights({steps}: Plan, missing: readonly MissingRight[]): string | undefined {
  const essential = steps.some(step => !step.optional) ? steps.filter(step => !step.optional) : steps;
  const refused = essential.filter(step => missing.some(lack => lack.step === step));
  const inStages = unique(essential.filter(step => !step.optional).map(({stage = 0}) => stage)).length > 1;
  return refused.length > 0 && (inStages || refused.length === essential.length)
    ? `forbidden: you may not ${unique(missing.map(({right}) => requestText(right))).join('; ')}`
    : undefined;
}

export async function prepareWrite(session: Session, planning: Planning): Promise<Prepared> {
  const {value: proposed, gaps} = await answer(session, planning);
  const basis = {gaps, before: session.state(), plannedAt: session.now()};
  const {value: plan} = await answer(session, guarded(proposed));
  if (gaps.some(({coverage}) => coverage.is === 'stale')) {
    const obstacle = 'what is shown is stale, so writes are refused until the server is back';
    return {...basis, plan, missing: [], obstacle};
  }
  const missing = plan.steps.length > 0 ? ((await session.server?.missingRights(plan)) ?? []) : [];
  return {...basis, plan, missing, obstacle: blockingRights(plan, missing)};
}

/** Reads again whatever the question needs and has been read before. */
async function refresh(session: Session, question: Query<unknown>): Promise<void> {
  const state = session.state();
  await sleep(WATCH_DELAY);
  await session.reload(kindsOf(question, state).filter(kind => state[kind].coverage.is !== 'loading'));
}

/** False if it was interrupted. */
async function waitOutCache({tokenCacheSeconds}: Server, {stop, onWait}: WriteProgress): Promise<boolean> {
  for (let secondsLeft = tokenCacheSeconds; secondsLeft > 0 && !stop?.aborted; secondsLeft--) {
    onWait?.(secondsLeft);
    await sleep(SECOND);
  }
  return !stop?.aborted;
}

type Confirmed = {session: Session; server: Server; planning: Planning; prepared: Prepared};

async function applyAndLookAgain(
  {session, server, ...first}: Confirmed,
  progress: WriteProgress,
): Promise<WriteReport> {
  const report: WriteReport = {outcomes: [], afterwards: [], notDone: []};
  let {planning, prepared} = first;
  for (let look = 0; ; look++) {
    const {plan, before, plannedAt} = prepared;
    const outcomes = plan.steps.length > 0 ? await server.apply(plan, progress) : [];
    report.outcomes.push(...outcomes);
    report.afterwards.push(...plan.afterwards);
    if (look > 0) report.notDone.push(...plan.left.map(({says, why}) => `${says}: ${why}`));
    if (!plan.secondLook || !planning.lookAgain || !outcomes.some(succeeded)) return report;

    planning = planning.lookAgain({outcomes: [...report.outcomes], before, plannedAt, endedAt: session.now()});
    if (look === MOST_LOOKS || !(await waitOutCache(server, progress)))
      return {...report, notDone: [...report.notDone, plan.secondLook]};
    try {
      await refresh(session, planning);
      prepared = await prepareWrite(session, planning);
    } catch (error) {
      return {...report, notDone: [...report.notDone, `${plan.secondLook}: ${messageOf(error)}`]};
    }
  }
}

const unfinished = (why: string): Opening => ({what: 'the plan', why, next: advice('Run it again.')});

async function withVerdict({session, server, planning}: Confirmed, report: WriteReport): Promise<WriteReport> {
  const proving = planning.prove?.(report.outcomes);
  if (!proving) return report;
  const notDone = report.notDone.map(what => unfinished(`This was not done: ${what}.`));
  try {
    if (report.outcomes.length > 0) await refresh(session, proving);
    const {open} = await verdictOn(server, (await answer(session, proving)).value);
    return {...report, verdict: verdictOf([...open, ...notDone])};
  } catch (error) {
    return {
      ...report,
      verdict: verdictOf([unfinished(`Its effect could not be checked: ${messageOf(error)}.`), ...notDone]),
    };
  }
}

export async function performWrite(
  session: Session,
  planning: Planning,
  front: FrontEnd,
): Promise<FinishedWrite | undefined> {
  const preparing = prepareWrite(session, planning);
  const prepared = await (front.whilePlanning?.(preparing) ?? preparing);
  const {server} = session;
  if (!prepared || !server || prepared.obstacle) return prepared;
  const {plan} = prepared;
  const endsInVerdict = planning.prove !== undefined && plan.open !== undefined;
  if (plan.steps.length === 0 && !endsInVerdict) return prepared;

  const reply = await front.confirm(prepared, planning);
  if (reply === false) return prepared;
  if (reply !== true) return performWrite(session, reply, front);
  const confirmed = {session, server, planning, prepared};
  async function apply(progress: WriteProgress): Promise<WriteReport> {
    const recording = await beginRecording(session, confirmed.server, plan, confirmed.prepared.before);
    function onOutcome(outcome: Outcome): void {
      recording.step(outcome);
      progress.onOutcome?.(outcome);
    }
    const applied = await applyAndLookAgain(confirmed, {...progress, onOutcome, planId: recording.id});
    const report = await withVerdict(confirmed, applied);
    await recording.end(report.notDone, report.verdict);
    return report;
  }
  return {...prepared, report: await front.whileApplying(plan, apply)};
}

export const wasSuccessful = ({outcomes, notDone, verdict}: WriteReport): boolean =>
  outcomes.every(succeeded) && notDone.length === 0 && verdict?.contained !== false;
