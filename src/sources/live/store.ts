import {isDeepStrictEqual as equal} from 'node:util';

import type {Update} from '../../core/state.ts';
import {type Coverage, emptyState, type Slice, type State} from '../../core/state.ts';
import type {Kind} from '../../kube/kinds.ts';
import {keyOf, type Named} from '../../kube/ref.ts';

export type Store = {
  state(): State;
  /** Swaps in a whole list. Unchanged items keep their identity, and with it whatever was cached about them. */
  replace(kind: Kind, slice: Slice<Named>): void;
  cover(kind: Kind, coverage: Coverage): void;
  /** Queued, so that a burst of events copies each kind's map once. */
  change(kind: Kind, item: Named, deleted: boolean): void;
  flush(): void;
  subscribe(listener: () => void): () => void;
  onUpdate(listener: (update: Update) => void): () => void;
};

/** In milliseconds. */
const BETWEEN_FLUSHES = 150;

function keepingIdentity(before: Slice<Named>['items'], items: Slice<Named>['items']): Slice<Named>['items'] {
  const merged = new Map<string, Named>();
  for (const [key, item] of items) {
    const old = before.get(key);
    merged.set(key, old && equal(old, item) ? old : item);
  }
  return merged;
}

/** A change without an item is a deletion. */
function withChanges(before: Slice<Named>['items'], changes: [string, Named | undefined][]): Slice<Named>['items'] {
  const items = new Map(before);
  for (const [key, item] of changes) {
    if (item) items.set(key, item);
    else items.delete(key);
  }
  return items;
}

export function createStore(initial: State = emptyState({is: 'loading'})): Store {
  let state = initial;
  let timer: NodeJS.Timeout | undefined;
  const queued = new Map<Kind, Map<string, Named | undefined>>();
  const listeners = new Set<() => void>();
  const updateListeners = new Set<(update: Update) => void>();
  const sliceOf = (kind: Kind): Slice<Named> => state[kind];

  function publish(slices: [Kind, Slice<Named>][]): void {
    if (slices.length === 0) return;
    state = {...state, ...Object.fromEntries(slices)};
    for (const listener of listeners) listener();
  }

  function flush(): void {
    clearTimeout(timer);
    timer = undefined;
    const changed = [...queued].flatMap(([kind, changes]): [Kind, Slice<Named>][] => {
      const before = sliceOf(kind);
      const real = [...changes].filter(([key, item]) => !equal(before.items.get(key), item));
      if (real.length === 0) return [];
      return [[kind, {items: withChanges(before.items, real), coverage: before.coverage}]];
    });
    queued.clear();
    publish(changed);
  }

  return {
    state: () => state,
    flush,
    replace(kind, {items, coverage}) {
      queued.delete(kind);
      const before = sliceOf(kind);
      const merged = before.items.size === 0 ? items : keepingIdentity(before.items, items);
      const same =
        merged.size === before.items.size &&
        equal(coverage, before.coverage) &&
        [...merged].every(([key, item]) => before.items.get(key) === item);
      if (!same) publish([[kind, {items: merged, coverage}]]);
      for (const listener of updateListeners) listener({kind, list: sliceOf(kind)});
    },
    cover(kind, coverage) {
      if (!equal(sliceOf(kind).coverage, coverage)) publish([[kind, {items: sliceOf(kind).items, coverage}]]);
    },
    change(kind, item, deleted) {
      const changes = queued.get(kind) ?? new Map();
      queued.set(kind, changes.set(keyOf(item), deleted ? undefined : item));
      timer ??= setTimeout(flush, BETWEEN_FLUSHES).unref();
      for (const listener of updateListeners) listener({kind, item, deleted});
    },
    onUpdate(listener) {
      updateListeners.add(listener);
      return () => updateListeners.delete(listener);
    },
    subscribe(listener) {
      listeners.add(listener);
      return () => listeners.delete(listener);
    },
  };
}
