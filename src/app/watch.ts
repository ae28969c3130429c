// Keeps watch on a cluster, for the command and for the UI.

import {setImmediate as nextTurn} from 'node:timers/promises';
import {type Gap, gapsIn} from '../core/query.ts';
import type {Session, Update} from '../core/session.ts';
import {HEALTH_KINDS} from '../domain/admission/problems.ts';
import {DIFF_KINDS, DIFF_SOURCES} from '../domain/changes/kinds.ts';
import type {WatchEvent} from '../domain/changes/schema.ts';
import {Tracker} from '../domain/changes/tracker.ts';
import type {Search} from '../domain/escalation/search.ts';
import {rfc3339} from '../kube/certificates.ts';
import {unique} from '../util/collections.ts';
import type {Work} from '../util/work.ts';
import {isCostly, restAfter, SLICE, WAITS} from './pace.ts';

const NEEDS = unique([...DIFF_KINDS, ...HEALTH_KINDS]);
const KINDS = unique([...NEEDS, ...DIFF_SOURCES.wants]);

/** In milliseconds. */
const SHORTEST_REST = 200;

export type Watcher = {
  onBegun?(gaps: Gap[]): void;
  onEvent(event: WatchEvent): void;
  /** After each search for paths to cluster-admin. */
  onSearch?(search: Search | undefined): void;
  /** Awaited between slices of work. */
  pause?(): Promise<unknown>;
  /** Milliseconds since the user's last key, which a costly search waits for. */
  sinceKey?(): number;
};

/** Resolves when `stop` is signalled. */
export async function watchAccess(
  session: Session,
  {onBegun, onEvent, onSearch, pause = nextTurn, sinceKey}: Watcher,
  stop: AbortSignal,
): Promise<void> {
  let wake = (): void => {};
  const stopped = new Promise<undefined>(resolve => stop.addEventListener('abort', () => resolve(undefined)));
  stop.addEventListener('abort', () => wake());

  let worked = 0;
  let pausedAt = 0;
  async function inSlices<T>(work: Work<T>): Promise<T | undefined> {
    while (!stop.aborted) {
      const began = performance.now();
      const step = work.next();
      worked += performance.now() - began;
      if (worked - pausedAt > SLICE) {
        pausedAt = worked;
        await pause();
      }
      if (step.done) return step.value;
    }
    return undefined;
  }

  let lost = false;
  function noteConnection(): void {
    const state = session.state();
    const [why] = NEEDS.flatMap(kind =>
      [state[kind].coverage].flatMap(coverage => (coverage.is === 'stale' ? coverage.why : [])),
    );
    if (lost === (why !== undefined)) return;
    lost = !lost;
    onEvent({
      time: rfc3339(session.now()),
      severity: lost ? 'medium' : 'low',
      change: 'changed',
      what: lost ? 'connection-lost' : 'connection-back',
      object: {kind: 'Cluster', name: session.context},
      message: lost
        ? `the connection is lost, and changes go unseen until it is back: ${why}`
        : 'the connection is back',
    });
  }

  session.watch(KINDS);
  if (stop.aborted || !(await Promise.race([session.load(KINDS), stopped]))) return;
  const queue: Update[] = [];
  const forget = [session.onUpdate?.(update => queue.push(update) && wake()), session.subscribe(noteConnection)];
  try {
    const tracker = new Tracker();
    // Loading nothing merges what has arrived, so that no update falls between this State and the queue.
    const state = await session.load([]);
    await inSlices(tracker.begin(state, session.now()));
    onSearch?.(tracker.consequences.search);
    onBegun?.(gapsIn(state, NEEDS));
    let [restUntil, cost, dueSince] = [0, worked, Date.now()];
    function untilSearch(): number {
      const rest = restUntil - Date.now();
      const {pause, longest} = WAITS.costly;
      return sinceKey && isCostly(cost)
        ? Math.max(rest, Math.min(pause - sinceKey(), dueSince + longest - Date.now()))
        : rest;
    }
    while (!stop.aborted) {
      if (!tracker.consequences.isDue) dueSince = Date.now();
      for (const update of queue.splice(0))
        (await inSlices(tracker.eventsOf(update, session.state(), session.now())))?.forEach(onEvent);
      const {consequences} = tracker;
      if (consequences.isDue && untilSearch() <= 0) {
        const began = worked;
        (await inSlices(consequences.since(await session.load([]), session.now())))?.forEach(onEvent);
        onSearch?.(consequences.search);
        cost = worked - began;
        dueSince = Date.now();
        restUntil = dueSince + Math.max(SHORTEST_REST, restAfter(cost));
      }
      if (queue.length > 0 || stop.aborted) continue;
      let timer: NodeJS.Timeout | undefined;
      await new Promise<void>(resolve => {
        wake = resolve;
        if (consequences.isDue) timer = setTimeout(resolve, untilSearch());
      });
      clearTimeout(timer);
    }
  } finally {
    for (const each of forget) each?.();
  }
}
