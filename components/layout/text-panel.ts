// A panel of wrapped text that scrolls, and says when there is more.
import {bold, clip, dim, type Line, widthOf} from '../../src/text/line.ts';
import {count} from '../../src/text/words.ts';
import {hasCommand, wrap, wrapAll} from '../../src/text/wrap.ts';
import type {Viewport} from '../state/dialog.ts';
import {PANEL_FRAME, type PanelProps} from '../views/Panel.tsx';

export type Area = {width: number; height: number};
/** Panels, and how far the keys can move in the focused one. */
export type Arrangement = {panels: PanelProps[]; viewport: Viewport};

/** A preview with this many rows keeps its blank lines even if the text does not fit. */
const ROOMY = 15;

export const titleLine = (title: string, focused: boolean): Line => [bold(title, focused ? 'accent' : undefined)];

export const textWidthIn = (width: number, openSides = false): number =>
  openSides ? width : width - PANEL_FRAME.columns;

export const rowsIn = (height: number): number => Math.max(0, height - PANEL_FRAME.rows);

/** A command that has to be wrapped can be copied only from a panel without side borders. */
export const wrapsCommand = (lines: readonly Line[], width: number): boolean =>
  lines.some(line => hasCommand(line) && widthOf(line) > textWidthIn(width));

function scrollNote(above: number, below: number): Line {
  if (below > 0) return [dim(`↓ ${count(below, 'more line')}`)];
  return above > 0 ? [dim(`↑ ${count(above, 'line')} above`)] : [];
}

type ScrollingText = Pick<PanelProps, 'title' | 'status' | 'openSides'> & {
  lines: readonly Line[];
  scroll: number;
  /** Rows that stay at the bottom while the rest scrolls. */
  fixed?: readonly Line[];
};

export function scrollingPanel({lines, scroll, fixed = [], ...panel}: ScrollingText, area: Area): Arrangement {
  const rows = wrapAll(lines, textWidthIn(area.width, panel.openSides));
  const room = Math.max(0, rowsIn(area.height) - fixed.length);
  const furthest = Math.max(0, rows.length - room);
  const top = Math.min(scroll, furthest);
  const shown = [...rows.slice(top, top + room), ...fixed].slice(-rowsIn(area.height));
  return {
    panels: [{...panel, ...area, lines: shown, footnote: scrollNote(top, furthest - top), focused: true}],
    viewport: {page: Math.max(1, room - 1), furthest, top},
  };
}

/**
 * The start of a text, in a panel that does not have the keys. In a small one, blank lines go before any text does.
 * Unless all of the text fits, a command gets one row.
 */
export function previewPanel(title: string, lines: readonly Line[], area: Area): PanelProps {
  const [room, width] = [rowsIn(area.height), textWidthIn(area.width)];
  const whole = wrapAll(lines.slice(0, room + 1), width);
  const panel = {...area, title: titleLine(title, false)};
  const hint = (text: string): Line => [bold('d', 'accent'), dim(` ${text}`)];
  if (whole.length <= room)
    return {...panel, lines: whole, footnote: wrapsCommand(lines, area.width) ? hint('shows it for copying') : []};
  const rowsOf = (some: readonly Line[]): Line[] =>
    some.slice(0, room + 1).flatMap(line => (hasCommand(line) ? withClippedCommand(line, width) : wrap(line, width)));
  const spaced = rowsOf(lines);
  const rows = spaced.length <= room || room >= ROOMY ? spaced : rowsOf(lines.filter(line => line.length > 0));
  const isCut = rows.length > room || wrapsCommand(lines, area.width);
  return {...panel, lines: rows.slice(0, room), footnote: isCut ? hint('shows the rest') : []};
}

/** The command follows the words before it where they leave it half a row, and otherwise starts a row. */
function withClippedCommand(line: Line, width: number): Line[] {
  const words = line.slice(0, -1);
  if (widthOf(line) <= width || widthOf(words) <= width / 2) return [clip(line, width)];
  return [...wrap(words, width), clip(['  ', ...line.slice(-1)], width)];
}
