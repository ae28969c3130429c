// The only writer. It executes a confirmed Plan exactly: nothing outside it is touched, and no write is repeated.

import pMap from 'p-map';
import {onExit} from 'signal-exit';
import type {Outcome, Plan, Step} from '../core/plan.ts';
import {deletion, succeeded} from '../core/plan.ts';
import type {Progress} from '../core/session.ts';
import {requestText} from '../kube/access.ts';
import {refText} from '../kube/ref.ts';
import {maskTokens} from '../kube/token-format.ts';
import type {Client} from '../sources/connection/client.ts';
import {ApiError, hasStatus, replyWasLost} from '../sources/connection/errors.ts';
import {CONCURRENCY} from '../sources/live/list.ts';
import {withoutValues} from '../sources/live/objects.ts';
import {withRealName} from '../sources/live/secret-names.ts';
import {groupBy, sortBy} from '../util/collections.ts';
import {messageOf} from '../util/failure.ts';
import {lookUp, type StepResult, Uncertain, type WriteContext} from './operation.ts';
import {operationFor} from './operations.ts';
import {type ActingIdentity, logOutcome} from './records.ts';
import {objectBefore, reversalOf} from './reversal.ts';
import {missingRights} from './rights.ts';

const SIGNER_TIMEOUT = 5000;

function rejection(error: unknown): StepResult {
  if (error instanceof Uncertain) return {is: 'unknown', detail: error.message};
  if (error instanceof ApiError && !error.fromApiServer) return {is: 'failed', detail: `not done: ${error.message}`};
  if (hasStatus(error, 409))
    return {
      is: 'conflict',
      detail: 'it was changed or replaced after it was shown, so nothing was written; look at it again',
    };
  if (hasStatus(error, 404)) return {is: 'conflict', detail: 'it no longer exists'};
  return {is: hasStatus(error, 400, 401, 403) ? 'refused' : 'failed', detail: messageOf(error)};
}

async function performReversibly(step: Step, context: WriteContext): Promise<StepResult> {
  const before = await objectBefore(context.client, step);
  const result = await perform(step, context);
  return succeeded({step, ...result}) ? {...result, reversal: await reversalOf(context.client, step, before)} : result;
}

async function perform(shown: Step, context: WriteContext): Promise<StepResult> {
  let step = shown;
  try {
    step = {...shown, target: await withRealName(context.client, shown.target)} as Step;
  } catch (error) {
    return {is: 'failed', detail: `not done: ${messageOf(error)}`};
  }
  const operation = operationFor(step);
  let saved: string | undefined;
  try {
    const [missing] = operation.indivisible ? await missingRights(context.client, {steps: [step]}) : [];
    if (missing) return {is: 'refused', detail: `not begun: you may not ${requestText(missing.right)}`};
    saved = await operation.send(step, context);
  } catch (error) {
    if (!replyWasLost(error)) return rejection(error);
    return operation.check(step, context).then(
      found =>
        found
          ? {...found, detail: `the reply was lost, but ${found.detail}`}
          : {is: 'failed', detail: `not done: ${messageOf(error)}`},
      () => ({
        is: 'unknown',
        detail: `the reply was lost and the object cannot be read, so check before a retry: ${messageOf(error)}`,
      }),
    );
  }
  const result = await operation.check(step, context).then(
    (found): StepResult =>
      found ?? {is: 'failed', detail: 'the server accepted it, but it is not so now: something changed it back'},
    (error): StepResult => ({
      is: 'unverified',
      detail: `the server accepted it, but it could not be checked: ${messageOf(error)}`,
    }),
  );
  return {...result, saved};
}

/** Deletes, last first, what these steps created. One that was refused because it existed already is someone else's. */
async function cleanUpSteps(client: Client, outcomes: readonly Outcome[]): Promise<Step[]> {
  const made = outcomes.filter(
    outcome =>
      outcome.step.op === 'issue' || (outcome.step.op === 'create' && (succeeded(outcome) || outcome.is === 'unknown')),
  );
  const steps = await pMap(made.toReversed(), async ({step: {target}}) => {
    const stored = await lookUp(client, target).catch(() => ({metadata: {uid: undefined}}));
    return stored
      ? deletion(
          target.kind,
          {...target, uid: stored.metadata.uid ?? '', resourceVersion: '', created: null},
          `take back ${refText(target)}`,
        )
      : [];
  });
  return steps.flat();
}

export async function applyPlan(
  client: Client,
  plan: Plan,
  log: {folder: string; actor: ActingIdentity},
  {onOutcome, stop}: Progress = {},
): Promise<Outcome[]> {
  // Once one approval has waited in vain, the rest of a bulk action does not.
  let signerIsSlow = false;
  const context: WriteContext = {
    client,
    folder: log.folder,
    signerDeadline: () => Date.now() + (signerIsSlow ? 300 : SIGNER_TIMEOUT),
  };

  const underWay = new Set<Step>();
  // Whatever ends the process, a write that may have been sent is on record.
  const forget = onExit(() => {
    for (const step of underWay)
      logOutcome(log.folder, log.actor, {step, is: 'unknown', detail: 'gatehouse was ended before the reply came'});
  });

  async function run(step: Step, failed?: Step, cleaningUp = false): Promise<Outcome> {
    const whyNot =
      stop?.aborted && !cleaningUp
        ? 'stopped before it was sent'
        : failed && !step.optional && `it follows "${failed.says}", which was not done`;
    if (!whyNot) underWay.add(step);
    const outcome: Outcome = {
      step,
      ...(whyNot ? {is: 'skipped', detail: whyNot} : await performReversibly(step, context)),
    };
    underWay.delete(step);
    if (step.op === 'create') outcome.detail = withoutValues(outcome.detail, step.body);
    outcome.detail = maskTokens(outcome.detail);
    signerIsSlow ||= outcome.is === 'unverified';
    try {
      if (outcome.is !== 'skipped') logOutcome(log.folder, log.actor, outcome);
    } catch (error) {
      outcome.detail += ` (not logged: ${messageOf(error)})`;
    }
    onOutcome?.(outcome);
    return outcome;
  }

  const outcomes: Outcome[] = [];
  try {
    for (const [, steps] of sortBy(
      groupBy(plan.steps, step => step.stage ?? 0),
      ([stage]) => stage,
    )) {
      const failed = outcomes.find(outcome => !outcome.step.optional && !succeeded(outcome))?.step;
      outcomes.push(...(await pMap(steps, step => run(step, failed), {concurrency: CONCURRENCY})));
    }
    if (plan.allOrNothing && !outcomes.every(succeeded))
      for (const step of await cleanUpSteps(client, outcomes)) outcomes.push(await run(step, undefined, true));
  } finally {
    forget();
  }
  return outcomes;
}
