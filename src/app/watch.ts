// Keeps watch on a cluster, for the command and for the UI.

import {type Gap, gapsIn} from '../core/query.ts';
import type {Session} from '../core/session.ts';
import type {State, Update} from '../core/state.ts';
import {WATCH_NEEDS, WATCHED_KINDS} from '../domain/changes/kinds.ts';
import type {WatchEvent} from '../domain/changes/schema.ts';
import {Sight} from '../domain/changes/sight.ts';
import {Tracker} from '../domain/changes/tracker.ts';
import type {Search} from '../domain/escalation/search.ts';
import type {Work} from '../util/work.ts';
import {type Job, type Priority, processScheduler, type Scheduler} from './scheduler.ts';
import {watchGrants} from './watch-grants.ts';

export type Watcher = {
  onBegun?(gaps: Gap[]): void;
  onEvent(event: WatchEvent): void;
  /** After each search for paths to cluster-admin. */
  onSearch?(search: Search | undefined): void;
};

/** Resolves when `stop` is signalled. */
export async function watchAccess(
  session: Session,
  watcher: Watcher,
  stop: AbortSignal,
  scheduler: Scheduler = processScheduler,
): Promise<void> {
  if (stop.aborted) return;
  const stopped = new Promise<undefined>(resolve => stop.addEventListener('abort', () => resolve(undefined)));
  session.watch(WATCHED_KINDS);
  // Nothing here may hold on to an early State, since every index that was built from it would stay in memory.
  const loaded = session.load(WATCHED_KINDS).then(() => true);
  if (!(await Promise.race([loaded, stopped]))) return;

  const ending = new AbortController();
  const {signal} = ending;
  let onError: (error: unknown) => void = () => {};
  const failed = new Promise<never>((_, reject) => {
    onError = reject;
  });
  const addJob = (priority: Priority, run: () => Work<void>): Job =>
    scheduler.add({signal, onError, priority: () => priority, run});
  const tell = (events: WatchEvent[]): void => {
    for (const event of events) watcher.onEvent(event);
  };

  const queue: Update[] = [];
  const listen = (unsubscribe?: () => void): void => signal.addEventListener('abort', () => unsubscribe?.());
  listen(session.onUpdate?.(update => queue.push(update)));

  function* begin(first: State): Work<void> {
    const sight = new Sight(session.context, first);
    const tracker = new Tracker(session.now());
    yield* tracker.begin(first);
    watcher.onSearch?.(tracker.consequences.search);
    watcher.onBegun?.(gapsIn(first, WATCH_NEEDS));

    const consequences = addJob('background', function* () {
      tell(yield* tracker.consequences.since(sight.lastKnown, session.now()));
      watcher.onSearch?.(tracker.consequences.search);
    });
    const updates = addJob('alert', function* () {
      const latest = session.state();
      tell(sight.see(latest, session.now()));
      for (const update of queue.splice(0))
        tell(yield* tracker.eventsOf(update, sight.lastKnown, latest, session.now()));
      consequences.request();
    });
    listen(session.onUpdate?.(updates.request));
    listen(session.subscribe(updates.request));
    listen(watchGrants(session, first, scheduler.clock, run => addJob('alert', run), tell));
    updates.request();
  }

  try {
    // `load([])` puts the pending updates into State, so that none falls between this State and the queue.
    await session
      .load([])
      .then(first => scheduler.runOnce(begin(first), {signal, onError, priority: () => 'background'}));
    await Promise.race([stopped, failed]);
  } finally {
    ending.abort();
  }
}
