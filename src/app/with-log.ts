// A session that also has an audit log, which is read when a question first asks for it.
import {LRUCache} from 'lru-cache';
import type {Query} from '../core/query.ts';
import type {AuditLog, Session} from '../core/session.ts';
import {emptyState, type Slice, type State, sliceOf} from '../core/state.ts';
import {BUILT_IN_TYPES} from '../kube/baselines.ts';
import type {Kind} from '../kube/kinds.ts';
import type {LogFilter, LogSummary} from '../kube/logged.ts';
import {noPast} from '../sources/audit-log/follow.ts';
import type {LogOptions} from '../sources/audit-log/read.ts';
import {fixedSession} from '../sources/files/offline.ts';
import {perObject} from '../util/collections.ts';
import {LiveLog} from './live-log.ts';

/** The readings for single questions that are kept current, so that going back a screen does not read anew. */
const MOST_NARROWED = 3;

const withoutLog = (kinds: readonly Kind[]): Kind[] => kinds.filter(kind => kind !== 'log');

/** With no `paths`, it has no log until `attachLog` gives it one. */
export function withLog(session: Session, given: LogOptions): Session {
  const listeners = new Set<() => void>();
  const narrowed = new LRUCache<string, LiveLog>({max: MOST_NARROWED, dispose: log => log.close()});
  let options: LogOptions = {past: noPast(), ...given};
  let whole = given.paths.length > 0 ? new LiveLog(options, onChange) : undefined;
  let opening: LiveLog | undefined;
  let lastNarrowed: LiveLog | undefined;
  let isWatched = false;
  let shown = whole?.slice;
  let shownParts: unknown[] = [shown];
  let stateWithLog = perObject(addLog);

  function addLog(state: State): State {
    return shown ? {...state, log: shown} : state;
  }

  /** A new slice makes every screen that needs the log ask again, and one that is still loading makes it wait. */
  function onChange(): void {
    const parts = [whole?.slice, lastNarrowed?.slice];
    if (whole && parts.some((part, at) => part !== shownParts[at])) {
      const ofNarrowed = lastNarrowed?.slice.coverage;
      const hasNoAnswer = ofNarrowed?.is === 'loading' || ofNarrowed?.is === 'failed';
      shown = {...whole.slice, coverage: hasNoAnswer ? ofNarrowed : whole.slice.coverage};
      shownParts = parts;
      stateWithLog = perObject(addLog);
    }
    for (const listener of listeners) listener();
  }

  const narrowedOptions = (filter: LogFilter): LogOptions => ({
    ...options,
    filter: {since: options.filter.since, until: options.filter.until, ...filter},
  });

  function replaceLog(next: LogOptions, log: LiveLog): void {
    whole?.close();
    narrowed.clear();
    options = next;
    whole = log;
    lastNarrowed = undefined;
    if (isWatched) void log.follow();
    onChange();
  }

  /** The log that was there stays until the new one has been read. */
  async function reopen(next: LogOptions): Promise<void> {
    const log = new LiveLog(next, onChange);
    opening?.close();
    opening = log;
    try {
      await log.load();
      if (opening === log) replaceLog(next, log);
    } catch (error) {
      log.close();
      throw error;
    } finally {
      if (opening === log) opening = undefined;
    }
  }

  function follow(filter: LogFilter): Slice<LogSummary> {
    const key = JSON.stringify(filter);
    const log = narrowed.get(key) ?? new LiveLog(narrowedOptions(filter), onChange);
    lastNarrowed = log;
    if (!narrowed.has(key)) {
      narrowed.set(key, log);
      void log.follow();
      queueMicrotask(onChange);
    }
    return log.slice;
  }

  const auditLog: AuditLog = {
    paths: () => options.paths,
    progress: () => opening?.progress ?? whole?.progress ?? lastNarrowed?.progress,
    setWindow: ({since, until}) => reopen({...options, filter: {...options.filter, since, until}}),
    about: filter => withLog(withoutCluster(session.address), narrowedOptions(filter)),
    follow,
  };
  const state = (): State => stateWithLog(session.state());

  return {
    ...session,
    state,
    get log() {
      return whole && auditLog;
    },
    attachLog: path => reopen({...options, past: noPast(), paths: [path]}),
    async load(kinds, namespace) {
      await Promise.all([
        session.load(whole ? withoutLog(kinds) : kinds, namespace),
        kinds.includes('log') && whole?.load(),
      ]);
      return state();
    },
    async reload(kinds) {
      await Promise.all([session.reload(withoutLog(kinds)), kinds.includes('log') && whole?.catchUp()]);
      return state();
    },
    watch(kinds) {
      session.watch(whole ? withoutLog(kinds) : kinds);
      isWatched ||= kinds.includes('log');
      if (isWatched) void whole?.follow();
    },
    subscribe(listener) {
      listeners.add(listener);
      const unsubscribe = session.subscribe(listener);
      return () => {
        listeners.delete(listener);
        unsubscribe();
      };
    },
    close() {
      opening?.close();
      whole?.close();
      narrowed.clear();
      session.close();
    },
  };
}

/** A session of the UI, to which a log can be attached later. */
export const readyForLog = (session: Session): Session =>
  session.attachLog ? session : withLog(session, {paths: [], inBackground: true, filter: {keepWrites: true}});

/** For questions that the log alone answers. */
export const withoutCluster = (address: string): Session =>
  fixedSession(
    {...emptyState({is: 'absent'}), discovery: sliceOf(BUILT_IN_TYPES)},
    {origin: 'snapshot', context: 'the log', address, assumptions: [], now: Date.now},
  );

/** The same question, put to another reading of the log than the State has. */
export const askedOfLog = <Q extends Query<unknown>>(query: Q, log: () => Slice<LogSummary>): Q => ({
  ...query,
  run: (state: State, now: number) => query.run({...state, log: log()}, now),
});
