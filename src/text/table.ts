import {bold, dim, fit, type Line, type Span, shorten, spanOf, textOf, textWidth} from './line.ts';
import type {Column} from './listing.ts';

const GAP = 2;
const ELASTIC_MINIMUM = 20;
/** On a screen, these do not repeat the name in the column before. */
const NAMES = /^(NAME|BINDING|ROLE)$/;
/** The first column says what a row is about, so the others give way first, down to this. */
const GIVES_WAY_TO = 14;
const SAME = dim('(same)');

export type TableOptions = {
  /** Without one nothing is cut, so that a pipe gets whole names. */
  width?: number;
  priority: 2 | 3;
  sorted?: {title: string; descending: boolean};
};

const runs: string[] = [];
function spaces(count: number): string {
  runs[count] ??= ' '.repeat(count);
  return runs[count];
}

const total = (widths: number[]): number => widths.reduce((sum, width) => sum + (width ? width + GAP : 0), -GAP);

/** Drops optional columns from the right, then cuts prose, then the widest. 0 hides a column. */
function fitted(columns: Column<never>[], natural: number[], room: number): number[] {
  const widths = [...natural];
  const floorOf = (at: number): number =>
    columns[at]?.elastic
      ? (columns[at].keep ?? Math.max(ELASTIC_MINIMUM, Math.floor(room / 3)))
      : Number.POSITIVE_INFINITY;
  const least = (): number[] => widths.map((width, at) => Math.min(width, floorOf(at)));
  for (const priority of [3, 2]) {
    for (let at = columns.length - 1; at >= 0; at--) {
      if (columns[at]?.priority === priority && total(least()) > room) widths[at] = 0;
    }
  }
  const trim = (floor: (at: number) => number): void => {
    while (total(widths) > room) {
      const spare = widths.map((width, at) => width - floor(at));
      const at = spare.indexOf(Math.max(...spare));
      if ((spare[at] ?? 0) <= 0) return;
      widths[at] = Math.min(room, (widths[at] ?? 0) - 1);
    }
  };
  trim(floorOf);
  trim(at => (at === 0 ? Math.floor(room / 3) : GIVES_WAY_TO));
  trim(() => 3);
  return widths;
}

/** A header line, then a line for each row. */
export function table<R>(all: Column<R>[], rows: readonly R[], now: number, options: TableOptions): Line[] {
  const columns = all.filter(
    column =>
      column.priority <= options.priority && (!column.shownIf || (rows[0] !== undefined && column.shownIf(rows[0]))),
  );
  const arrow = (title: string): string =>
    options.sorted?.title !== title ? '' : options.sorted.descending ? '↓' : '↑';
  const withoutRepeats = (cell: Span | string, at: number, row: (Span | string)[]): Span | string =>
    NAMES.test(columns[at]?.title ?? '') &&
    columns[at - 1]?.title !== 'NAMESPACE' &&
    textOf(cell).length > SAME.text.length &&
    textOf(cell) === textOf(row[at - 1] ?? '')
      ? SAME
      : cell;
  const cells: (Span | string)[][] = [
    columns.map(({title}) => bold(title + arrow(title))),
    ...rows
      .map(row => columns.map(column => column.cell(row, now)))
      .map(row => (options.width === undefined ? row : row.map(withoutRepeats))),
  ];
  const measured = cells.map(row => row.map(cell => textWidth(textOf(cell))));
  const natural = columns.map((_, at) => measured.reduce((widest, row) => Math.max(widest, row[at] ?? 0), 1));
  const widths = options.width === undefined ? natural : fitted(columns, natural, options.width);
  const last = widths.findLastIndex(Boolean);
  return cells.map((row, place) => {
    const line: (Span | string)[] = [];
    for (let at = 0; at <= last; at++) {
      const cell = row[at] ?? '';
      const width = widths[at];
      if (!width) continue;
      const spare = at === last && options.width === undefined ? 0 : width - (measured[place]?.[at] ?? 0);
      const gap = at < last ? GAP : 0;
      if (spare < 0)
        line.push(...fit([columns[at]?.elastic ? cell : {...spanOf(cell), text: shorten(textOf(cell), width)}], width));
      else line.push(cell);
      if (spare > 0 || gap > 0) line.push(spaces(Math.max(0, spare) + gap));
    }
    return line;
  });
}
