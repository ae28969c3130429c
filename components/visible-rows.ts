// Scope, sort and filter, each cached on its own, so that a cursor move redoes none of them.
import {compare, perObject} from '../src/model/collections.ts';
import {fuzzyFilter} from '../src/text/filter.ts';
import {textOf} from '../src/text/line.ts';
import {inScope, type RowFormat, type Rows} from '../src/text/listing.ts';
import type {Frame, Sorting} from './navigation.ts';

type Stage<R> = {key: string; input: R[]; rows: R[]};

const caches = perObject((_: Rows<unknown>) => ({
  all: undefined as unknown[] | undefined,
  stages: [] as Stage<unknown>[],
}));

function sorted<R>(rows: R[], format: RowFormat<R>, sorting: Sorting | undefined, now: number): R[] {
  const column = format.columns.find(({title}) => title === sorting?.title);
  if (!column) return rows;
  const keyed = rows.map(row => ({row, key: column.sortBy?.(row) ?? textOf(column.cell(row, now))}));
  return keyed.sort((a, b) => compare(a.key, b.key) * (sorting?.descending ? -1 : 1)).map(({row}) => row);
}

export function visibleRows<R>(
  value: Rows<R>,
  format: RowFormat<R>,
  {sorting, filter}: Frame,
  namespace: string | undefined,
  now: number,
): R[] {
  const cache = caches(value);
  cache.all ??= value.asides ? [...value.rows, ...value.asides.flatMap(({rows}) => rows)] : value.rows;
  const draft = value.draft ?? false;
  const steps: [string, (rows: R[]) => R[]][] = [
    [namespace ?? '', rows => inScope(format, rows, namespace)],
    // Sorting a draft would judge every row at once.
    [`${sorting?.title} ${sorting?.descending}`, rows => (draft ? rows : sorted(rows, format, sorting, now))],
    [filter, rows => (filter ? fuzzyFilter(rows, filter, row => format.search(row, draft)) : rows)],
  ];
  return steps.reduce((input, [key, apply], at) => {
    const known = cache.stages[at] as Stage<R> | undefined;
    const stage = known?.key === key && known.input === input ? known : {key, input, rows: apply(input)};
    cache.stages[at] = stage;
    return stage.rows;
  }, cache.all as R[]);
}

/** -1 when the selected row is not there. */
export function positionOf<R>(rows: R[], format: RowFormat<R>, {selected, position}: Frame): number {
  const hinted = rows[position];
  return hinted !== undefined && format.id(hinted) === selected
    ? position
    : selected === undefined
      ? -1
      : rows.findIndex(row => format.id(row) === selected);
}
