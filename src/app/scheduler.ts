// Runs the work that follows the cluster, in slices that are short enough for keys to be answered between them.
// All times are in milliseconds.

import {minBy} from 'es-toolkit';
import type {Work} from '../util/work.ts';

/**
 * Of the jobs that are ready, the one with the earliest priority in this table runs.
 * After a run, a job rests for `restFactor` times as long as it worked, so constant change cannot take a whole core.
 */
const PRIORITIES = {
  /** Telling of a change in access. */
  alert: {restFactor: 1, longestRest: 1000},
  /** An answer that the user is waiting for. */
  foreground: {restFactor: 3, longestRest: 250},
  /** Renewing an answer that is on screen. */
  refresh: {restFactor: 0.2, longestRest: 10_000},
  /** Whatever nobody is looking at. */
  background: {restFactor: 4, longestRest: 30_000},
};
export type Priority = keyof typeof PRIORITIES;

export const SLICE = 5;
/** After a key, nothing runs for this long, so that its frame is drawn first. */
export const WAY_FOR_A_KEY = 15;
/** Keys that follow each other within this time count as typing. */
export const TYPING_PAUSE = 500;
/** During typing, a job that nobody waits for rests this long, since collecting a run's garbage holds up keys. */
export const REST_WHILE_TYPING = 2000;

export type Clock = {
  now(): number;
  /** Calls back after the delay, and never before waiting input has been read. Returns a function that cancels it. */
  after(delay: number, callback: () => void): () => void;
};

const systemClock: Clock = {
  now: () => performance.now(),
  after(delay, callback) {
    if (delay > 0) {
      const timer = setTimeout(callback, delay);
      return () => clearTimeout(timer);
    }
    const immediate = setImmediate(callback);
    return () => clearImmediate(immediate);
  },
};

export type JobSpec = {
  priority(): Priority;
  run(): Work<void>;
  /** An error ends the run that threw it. The job can be asked for again. */
  onError(error: unknown): void;
  /** Ends the job for good, in the middle of a run too. */
  signal: AbortSignal;
};

export type Job = {
  /** Asks for a run. Any number of requests during a run or a rest give one more run. */
  request(): void;
  /** Drops the run in progress, and does the first slice of a new one before it returns. */
  runNow(): void;
};

type ScheduledJob = JobSpec & {
  requested: boolean;
  work: Work<void> | undefined;
  /** How long the run in progress has worked, or else the last run. */
  worked: number;
  finishedAt: number;
};

const rankOf = (entry: ScheduledJob): number => Object.keys(PRIORITIES).indexOf(entry.priority());

export class Scheduler {
  private readonly entries = new Set<ScheduledJob>();
  private lastKeyAt = Number.NEGATIVE_INFINITY;
  private cancelWakeUp: (() => void) | undefined;

  constructor(readonly clock: Clock = systemClock) {}

  add(spec: JobSpec): Job {
    const entry: ScheduledJob = {
      ...spec,
      requested: false,
      work: undefined,
      worked: 0,
      finishedAt: Number.NEGATIVE_INFINITY,
    };
    if (!spec.signal.aborted) this.entries.add(entry);
    spec.signal.addEventListener('abort', () => {
      this.entries.delete(entry);
      this.planWakeUp();
    });
    return {
      request: () => {
        entry.requested = true;
        this.planWakeUp();
      },
      runNow: () => {
        entry.work = undefined;
        this.runSlice(entry);
        this.planWakeUp();
      },
    };
  }

  /** Runs this work, and then lets go of it. */
  runOnce(work: Work<void>, spec: Omit<JobSpec, 'run'>): void {
    const runs = [work];
    this.add({...spec, run: () => runs.pop() as Work<void>}).request();
  }

  /** Call it for each key that is pressed. */
  giveWay(): void {
    this.lastKeyAt = this.clock.now();
  }

  private readyAt(entry: ScheduledJob): number {
    const heldUntil = this.lastKeyAt + WAY_FOR_A_KEY;
    if (entry.work) return heldUntil;
    if (!entry.requested) return Number.POSITIVE_INFINITY;
    const priority = entry.priority();
    const {restFactor, longestRest} = PRIORITIES[priority];
    const restedAt = Math.max(heldUntil, entry.finishedAt + Math.min(longestRest, restFactor * entry.worked));
    if (priority === 'foreground') return restedAt;
    return Math.max(restedAt, Math.min(this.lastKeyAt + TYPING_PAUSE, entry.finishedAt + REST_WHILE_TYPING));
  }

  private planWakeUp(): void {
    this.cancelWakeUp?.();
    const soonest = Math.min(...[...this.entries].map(entry => this.readyAt(entry)));
    if (soonest === Number.POSITIVE_INFINITY) return;
    this.cancelWakeUp = this.clock.after(Math.max(0, soonest - this.clock.now()), () => this.wakeUp());
  }

  private wakeUp(): void {
    const ready = [...this.entries].filter(entry => this.readyAt(entry) <= this.clock.now());
    const next = minBy(ready, rankOf);
    if (next) this.runSlice(next);
    this.planWakeUp();
  }

  private runSlice(entry: ScheduledJob): void {
    if (!entry.work) {
      entry.requested = false;
      entry.worked = 0;
    }
    const began = this.clock.now();
    try {
      entry.work ??= entry.run();
      while (entry.work && !entry.signal.aborted && this.clock.now() - began < SLICE)
        if (entry.work.next().done) entry.work = undefined;
    } catch (error) {
      entry.work = undefined;
      entry.onError(error);
    }
    entry.worked += this.clock.now() - began;
    if (!entry.work) entry.finishedAt = this.clock.now();
  }
}

/** A process has one event loop, so all its jobs take turns on one scheduler. */
export const processScheduler = new Scheduler();
