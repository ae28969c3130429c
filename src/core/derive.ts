import type {Kind} from '../kube/kinds.ts';
import {finish, type Work} from '../util/work.ts';
import type {Slice, State} from './state.ts';

export type Derived<T, K extends Kind> = ((state: State<K>) => T) & {work: (state: State<K>) => Work<T>};

type CacheEntry<T> = {next?: WeakMap<object, CacheEntry<T>>; running?: Work<T>; result?: {value: T}};

/** The entries form a tree with a level for each kind, so an entry goes as soon as one of its slices does. */
function entryFor<T, K extends Kind>(root: CacheEntry<T>, needs: readonly K[], state: State<K>): CacheEntry<T> {
  let entry = root;
  for (const kind of needs) {
    entry.next ??= new WeakMap();
    const parent = entry.next;
    const known = parent.get(state[kind]);
    entry = known ?? {};
    if (!known) parent.set(state[kind], entry);
  }
  return entry;
}

/**
 * Caches an index on the slices it is built from, so a CSR event never rebuilds RBAC and a what-if fork shares
 * whatever it did not change. Callers that overlap share one build.
 */
export function derive<T, K extends Kind>(
  needs: readonly K[],
  build: (state: State<NoInfer<K>>) => Work<T>,
): Derived<T, K> {
  const root: CacheEntry<T> = {};

  function* work(state: State<K>): Work<T> {
    const entry = entryFor(root, needs, state);
    while (!entry.result) {
      const running = entry.running ?? build(narrow(state, needs));
      // Cleared around the step so that a build that throws starts afresh.
      entry.running = undefined;
      const step = running.next();
      if (step.done) entry.result = {value: step.value};
      else {
        entry.running = running;
        yield;
      }
    }
    return entry.result.value;
  }

  function atOnce(state: State<K>): T {
    const {result} = entryFor(root, needs, state);
    return result ? result.value : finish(work(state));
  }

  return Object.assign(atOnce, {work});
}

/** As `derive`, for a result that also depends on the time. For each State, the latest moment's result is kept. */
export function deriveAtMoment<T, K extends Kind>(
  needs: readonly K[],
  build: (state: State<NoInfer<K>>, now: number) => Work<T>,
): (state: State<K>, now: number) => Work<T> {
  const root: CacheEntry<{now: number; value: T}> = {};
  return function* (state, now) {
    const entry = entryFor(root, needs, state);
    if (entry.result?.value.now === now) return entry.result.value.value;
    const value = yield* build(narrow(state, needs), now);
    entry.result = {value: {now, value}};
    return value;
  };
}

/** An index, with the State that it was built from. */
export type Earlier<T, K extends Kind> = {state: State<K>; value: T};

/**
 * As `derive`, but `build` is also given the index that it built last, to take over what a change has not touched.
 * It must leave that index as it is, and return what it would have returned without it.
 */
export function deriveFromEarlier<T, K extends Kind>(
  needs: readonly K[],
  build: (state: State<NoInfer<K>>, earlier: Earlier<T, NoInfer<K>> | undefined) => Work<T>,
): Derived<T, K> {
  let latest: Earlier<T, K> | undefined;
  return derive(needs, function* (state) {
    const value = yield* build(state, latest);
    latest = {state, value};
    return value;
  });
}

/** The items that only one of the slices has. An item that was edited is there twice, as it was and as it is. */
export function changedItems<T>(before: Slice<T>, after: Slice<T>): T[] {
  const changed: T[] = [];
  if (before.items === after.items) return changed;
  for (const [key, item] of before.items) if (after.items.get(key) !== item) changed.push(item);
  for (const [key, item] of after.items) if (before.items.get(key) !== item) changed.push(item);
  return changed;
}

/** Only these kinds, so that a cached index or row keeps no other slice alive. */
export const narrow = <K extends Kind>(state: State<K>, kinds: readonly K[]): State<K> =>
  Object.fromEntries(kinds.map(kind => [kind, state[kind]])) as State<K>;
