// What the check of one step ends in.

import type {Advice} from '../../core/command.ts';
import type {Step} from '../../core/plan.ts';
import {uniqueBy} from '../../util/collections.ts';

export type JoinVerdict = {
  status: 'ok' | 'broken' | 'unknown';
  /** What was found, the main fact first. */
  facts: string[];
  /** Printed as a script: only the commands that come with no text run when it is pasted. */
  fix: Advice[];
  /** The same fix as writes, where gatehouse can make it itself. */
  fixSteps?: Step[];
  /** The waiting requests that the fix stops first, because they must not be issued. */
  stops?: string[];
  /** The waiting requests that are issued as soon as the fix is made. */
  releases?: string[];
  /** Why it is unknown whether the fix would issue a request that must not be issued. */
  doubt?: string;
  /** Something else to do, which the join does not depend on. */
  hint?: Advice;
  /** The ids of the webhooks that block this step. */
  blockedBy?: string[];
  /** It is too early to tell, because a controller has not had its few seconds yet. */
  settling?: true;
};

export const ok = (...facts: string[]): JoinVerdict => ({status: 'ok', facts, fix: []});
export const unknown = (...facts: string[]): JoinVerdict => ({status: 'unknown', facts, fix: []});
export const broken = (fact: string, ...fix: Advice[]): JoinVerdict => ({status: 'broken', facts: [fact], fix});
export const settling = (fact: string): JoinVerdict => ({...unknown(fact), settling: true});

export const withFacts = (verdict: JoinVerdict, ...facts: string[]): JoinVerdict => ({
  ...verdict,
  facts: [...verdict.facts, ...facts],
});

/** Puts what the main fact means in front of it. */
export function withMeaning(meaning: string, verdict: JoinVerdict): JoinVerdict {
  const [main, ...others] = verdict.facts;
  return {...verdict, facts: [`${meaning}: ${main}`, ...others]};
}

/** Joins the verdicts that have the worst status, and drops the others. */
export function combine(verdicts: JoinVerdict[]): JoinVerdict {
  const status =
    (['broken', 'unknown'] as const).find(worst => verdicts.some(verdict => verdict.status === worst)) ?? 'ok';
  const worst = verdicts.filter(verdict => verdict.status === status);
  return {
    status,
    facts: worst.flatMap(({facts}) => facts),
    fix: uniqueBy(
      worst.flatMap(({fix}) => fix),
      advice => JSON.stringify(advice),
    ),
    fixSteps: worst.flatMap(({fixSteps = []}) => fixSteps),
    blockedBy: worst.flatMap(({blockedBy = []}) => blockedBy),
    settling: worst.some(verdict => verdict.settling) || undefined,
  };
}
