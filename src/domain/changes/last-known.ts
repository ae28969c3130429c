// What cannot be read has not gone, and what can be read for the first time is not new.

import {provesAbsence, type Slice} from '../../core/state.ts';
import type {Named} from '../../kube/ref.ts';
import {SECOND} from '../../text/time.ts';
import {unique} from '../../util/collections.ts';

/** Whether the slice tells what exists in this namespace or, without one, everywhere. */
export const isReadable = (slice: Slice<unknown>, namespace?: string): boolean =>
  slice.coverage.is === 'absent' || provesAbsence(slice, namespace);

export const readableNamespaces = ({coverage}: Slice<unknown>): string[] =>
  coverage.is === 'partial' ? coverage.namespaces : [];

const isPartlyReadable = (slice: Slice<unknown>): boolean => isReadable(slice) || slice.coverage.is === 'partial';

/** Whether `slice` tells of some part of the cluster that `other` does not. */
function showsMoreThan(slice: Slice<unknown>, other: Slice<unknown>): boolean {
  if (isReadable(other)) return false;
  return isReadable(slice) || readableNamespaces(slice).some(namespace => !isReadable(other, namespace));
}

/** The current slice, with the objects that were last known wherever it cannot be read now. */
export function withLastKnown<T extends Named>(current: Slice<T>, known: Slice<T>): Slice<T> {
  if (!showsMoreThan(known, current)) return current;
  if (!isPartlyReadable(current)) return known;
  const outOfSight = [...known.items].filter(([, {namespace}]) => !isReadable(current, namespace));
  const items = new Map([...outOfSight, ...current.items]);
  if (known.coverage.is !== 'partial') return {items, coverage: known.coverage};
  const namespaces = unique([...known.coverage.namespaces, ...readableNamespaces(current)]);
  return {items, coverage: {...known.coverage, namespaces}};
}

/** Creation times are in whole seconds. An object that keeps none counts as older. */
export function isCreatedSince(item: Named & {created?: string | null}, time: number): boolean {
  return typeof item.created === 'string' && Date.parse(item.created) + SECOND > time;
}

/** An earlier slice, with the objects that were there at `time` but could not be read. */
export function withFirstSeen<T extends Named>(earlier: Slice<T>, current: Slice<T>, time: number): Slice<T> {
  if (!showsMoreThan(current, earlier)) return earlier;
  const firstSeen = [...current.items].filter(
    ([, item]) => !isReadable(earlier, item.namespace) && !isCreatedSince(item, time),
  );
  return {items: new Map([...earlier.items, ...firstSeen]), coverage: current.coverage};
}
