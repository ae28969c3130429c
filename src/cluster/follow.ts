// Keeps kinds current: list then watch, probes on a timer, and a small request that notices a dead server.
import {setMaxListeners} from 'node:events';
import {setTimeout as sleep} from 'node:timers/promises';
import {messageOf} from '../model/failure.ts';
import {isListed, type Kind, type ListedKind, type ProbedKind, specOf} from '../model/kinds.ts';
import type {Named} from '../model/ref.ts';
import type {Slice} from '../model/state.ts';
import {backoff, type Client} from './client.ts';
import {ApiError, hasStatus} from './errors.ts';
import {type Listed, type ListOptions, listKind} from './list.ts';
import {probes, runProbe} from './probes/index.ts';
import type {Store} from './store.ts';
import {watchScope} from './watch.ts';

export type Follower = {follow(kind: Kind): void; isFollowing(kind: Kind): boolean; stop(): void};

const HEARTBEAT = 3000;
const HEARTBEAT_PATIENCE = 5000;
const RELIST_WITHOUT_WATCH = 3000;
const RECHECK_RIGHTS = 10_000;
const RECHECK_ABSENT = 120_000;
const MOST_WATCHES_PER_KIND = 20;

function controller(): AbortController {
  const created = new AbortController();
  setMaxListeners(0, created.signal);
  return created;
}

export function createFollower(client: Client, store: Store, namespaces: ListOptions['namespaces']): Follower {
  const followed = new Set<Kind>();
  const stopped = controller();
  const {signal} = stopped;
  let connection = controller();
  let lastHeard = client.now();
  const pause = (milliseconds: number, until = signal): Promise<void> =>
    sleep(milliseconds, undefined, {signal: until}).catch(() => {});

  function markTrouble(kind: Kind, error: unknown): void {
    const {coverage, items} = store.state()[kind];
    const why = messageOf(error);
    if (signal.aborted || ['stale', 'absent', 'forbidden'].includes(coverage.is)) return;
    const neverRead = coverage.is === 'loading' || coverage.is === 'failed';
    // Stale data still proves what is absent, which a partial list never did.
    if (neverRead || coverage.is === 'partial') store.replace(kind, {items, coverage: {is: 'failed', why}});
    else store.cover(kind, {is: 'stale', since: lastHeard, why});
  }

  /** Resolves when it is time to list again. */
  async function keepCurrent(kind: ListedKind, {coverage, scopes}: Listed, listTook: number): Promise<void> {
    if (scopes.length === 0 || scopes.length > MOST_WATCHES_PER_KIND)
      return pause(Math.max(coverage.is === 'absent' ? RECHECK_ABSENT : RECHECK_RIGHTS, listTook * 20));
    const round = controller();
    signal.addEventListener('abort', () => round.abort(), {signal: round.signal});
    const troubled = new Set<unknown>();
    const watches = scopes.map(scope =>
      watchScope(client, scope, {
        signal: round.signal,
        connection: () => connection.signal,
        onEvent: ({type, object}) => store.change(kind, specOf(kind).project(object as never), type === 'DELETED'),
        onOpen() {
          troubled.delete(scope);
          if (troubled.size === 0) store.cover(kind, coverage);
        },
        onTrouble(error) {
          troubled.add(scope);
          markTrouble(kind, error);
        },
      }),
    );
    const rightsMayHaveGrown =
      coverage.is === 'partial' ? [pause(Math.max(RECHECK_RIGHTS, listTook * 20), round.signal)] : [];
    const ended = await Promise.race([...watches, ...rightsMayHaveGrown]);
    round.abort();
    if (ended === 'expired') markTrouble(kind, 'the watch fell behind; listing again');
    await pause(ended === 'refused' ? Math.max(RELIST_WITHOUT_WATCH, listTook * 10) : backoff(0));
  }

  async function followList(kind: ListedKind): Promise<void> {
    const onPage = (items: ReadonlyMap<string, Named>): void => {
      const {coverage} = store.state()[kind];
      if (coverage.is === 'loading') store.replace(kind, {items, coverage});
    };
    for (let failures = 0; !signal.aborted; ) {
      try {
        const began = Date.now();
        const listed = await listKind(client, kind, {namespaces, onPage, signal: connection.signal});
        store.replace(kind, listed);
        failures = 0;
        // The list's own map must not outlive this turn of the loop.
        listed.items = new Map();
        await keepCurrent(kind, listed, Date.now() - began);
      } catch (error) {
        markTrouble(kind, error);
        await pause(backoff(failures++));
      }
    }
  }

  async function followProbe(kind: ProbedKind): Promise<void> {
    const {needs = [], every} = probes[kind];
    const inputs = (): Slice<Named>[] => needs.map(need => store.state()[need]);
    const onProgress = (items: ReadonlyMap<string, Named>): void => {
      const {coverage} = store.state()[kind];
      if (coverage.is === 'loading') store.replace(kind, {items, coverage});
    };
    for (const need of needs) follow(need);
    let seen: Slice<Named>[] = [];
    let due = 0;
    for (let failures = 0; !signal.aborted; await pause(seen.length < needs.length ? 50 : 500)) {
      const now = inputs();
      const changed = !probes[kind].onlyWhenAsked && now.some((slice, at) => slice !== seen[at]);
      const wentStale = store.state()[kind].coverage.is === 'stale' && failures === 0;
      if (now.some(slice => slice.coverage.is === 'loading') || !(changed || wentStale || Date.now() >= due)) continue;
      seen = now;
      try {
        store.replace(kind, await runProbe(kind, {client, state: store.state(), onProgress}));
        failures = 0;
        due = Date.now() + (every ?? Number.POSITIVE_INFINITY);
      } catch (error) {
        markTrouble(kind, error);
        due = Date.now() + backoff(++failures + 1, 8000);
      }
    }
  }

  async function heartbeat(): Promise<void> {
    while (!signal.aborted) {
      await pause(HEARTBEAT);
      try {
        await client.text({path: '/version', patience: HEARTBEAT_PATIENCE, once: true, signal});
        lastHeard = client.now();
      } catch (error) {
        if (error instanceof ApiError && error.fromApiServer && !hasStatus(error, 401, 502, 503)) continue;
        for (const kind of followed) if (isListed(kind) || probes[kind].every) markTrouble(kind, error);
        connection.abort();
        connection = controller();
      }
    }
  }

  function follow(kind: Kind): void {
    if (followed.has(kind)) return;
    if (followed.size === 0) void heartbeat();
    followed.add(kind);
    void (isListed(kind) ? followList(kind) : followProbe(kind));
  }

  return {follow, isFollowing: kind => followed.has(kind), stop: () => stopped.abort()};
}
