// Runs a probe again when what it rests on changes, or when its time is up.

import type {Slice} from '../../core/state.ts';
import type {Kind, ProbedKind} from '../../kube/kinds.ts';
import type {Named} from '../../kube/ref.ts';
import {backoff} from '../connection/client.ts';
import {probes} from '../probes/index.ts';
import type {RunProbe} from '../probes/probe.ts';
import {SecretChanges, type WatchContext} from './secret-changes.ts';
import type {Store} from './store.ts';

type RefreshContext = WatchContext & {
  probe: RunProbe;
  store: Store;
  markTrouble(kind: Kind, error: unknown): void;
  start(kind: Kind): void;
};

/** In milliseconds: how often a probe looks whether it is due, before its first run and after it. */
const BETWEEN_LOOKS = {atFirst: 50, later: 500};

export function probeRefresher(context: RefreshContext): (kind: ProbedKind) => Promise<void> {
  const {probe, store, signal, timings, pause, markTrouble, start} = context;
  const secretChanges = new SecretChanges(context);

  return async kind => {
    const {needs = [], every = Number.POSITIVE_INFINITY, concerns, onlyWhenAsked} = probes[kind];
    const onProgress = (items: ReadonlyMap<string, Named>): void => {
      const {coverage} = store.state()[kind];
      if (coverage.is === 'loading') store.replace(kind, {items, coverage});
    };
    for (const need of needs) start(need);
    if (concerns) await secretChanges.start();
    let seen: Slice<Named>[] = [];
    let due = 0;
    const untilNextLook = () => pause(seen.length < needs.length ? BETWEEN_LOOKS.atFirst : BETWEEN_LOOKS.later);
    for (let failures = 0; !signal.aborted; await untilNextLook()) {
      const state = store.state();
      const inputs: Slice<Named>[] = needs.map(need => state[need]);
      if (inputs.some(slice => slice.coverage.is === 'loading')) continue;
      const secrets = secretChanges.take(kind)?.filter(({name, type}) => concerns?.(name, type, state));
      const names = secrets && new Set(secrets.map(({name}) => name));
      const changed = !onlyWhenAsked && inputs.some((slice, at) => slice !== seen[at]);
      const wentStale = state[kind].coverage.is === 'stale' && failures === 0;
      const isDue = names ? names.size > 0 : Date.now() >= due;
      if (!(changed || wentStale || isDue)) continue;
      seen = inputs;
      if (concerns) secretChanges.beginFor(kind);
      try {
        store.replace(kind, await probe(kind, {state, onProgress, changedSecrets: names}));
        failures = 0;
        due = Date.now() + every;
      } catch (error) {
        markTrouble(kind, error);
        secretChanges.forget(kind);
        due = Date.now() + backoff(++failures + 1, 2 * timings.longestBackoff);
      }
    }
  };
}
