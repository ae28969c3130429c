// Turns a Line into what a terminal is sent, within what that terminal can show.
import {Chalk, type ChalkInstance} from 'chalk';
import {type Line, type Span, safeWidth, spanOf, type Tone, textOf} from './line.ts';
import {safe} from './safe.ts';

const chalk = new Chalk({level: 2});

/** From the 256-colour palette. The terminal's own green, yellow and cyan vanish on a light background. */
export const COLOURS = {good: 28, warn: 136, accent: 32};

const TONES: Record<Tone, ChalkInstance> = {
  good: chalk.ansi256(COLOURS.good),
  warn: chalk.ansi256(COLOURS.warn),
  bad: chalk.red,
  dim: chalk.dim,
  accent: chalk.ansi256(COLOURS.accent),
};

/** `mono` is NO_COLOR on a terminal: bold and inverse, but no colour. `plain` has no styles at all. */
export type Palette = 'colour' | 'mono' | 'plain';
export type Charset = 'unicode' | 'ascii';

export function paletteFor(isTerminal: boolean | undefined, env: NodeJS.ProcessEnv): Palette {
  if (!isTerminal || env.TERM === 'dumb') return 'plain';
  return env.NO_COLOR ? 'mono' : 'colour';
}

/** A locale that names no encoding counts as UTF-8, except for C and POSIX. So does none at all, as in a container. */
export function charsetFor(env: NodeJS.ProcessEnv): Charset {
  const locale = env.LC_ALL || env.LC_CTYPE || env.LANG || '';
  const encoding = locale.split('.')[1];
  if (encoding !== undefined) return /^utf-?8/i.test(encoding) ? 'unicode' : 'ascii';
  return locale === 'C' || locale === 'POSIX' ? 'ascii' : 'unicode';
}

/** Each ASCII character, and the marks that it stands in for. All are one cell wide, so nothing moves. */
const STAND_INS: [string, string][] = [
  ['-', '─'],
  ['|', '│'],
  ['+', '├└┌┐┘┤┬┴┼╭╮╰╯✓'],
  ['.', '╌·'],
  ['~', '…'],
  ['>', '→›▶▌'],
  ['<', '←◀'],
  ['^', '↑'],
  ['v', '↓▼'],
  ['x', '✗'],
  ['*', '●'],
  ['o', '○'],
  ['=', '━▄▅'],
  ['_', '▁▂▃'],
  ['#', '▆▇█'],
  ...[...'¹²³⁴⁵⁶⁷⁸⁹'].map((digit, at): [string, string] => [String(at + 1), digit]),
];
const ASCII_FOR = new Map(STAND_INS.flatMap(([ascii, marks]) => [...marks].map(mark => [mark, ascii])));

const inAscii = (text: string): string =>
  text.replace(/[^ -~]/gu, character => ASCII_FOR.get(character) ?? '?'.repeat(safeWidth(character)));

function paintSpan({text, tone, bold, inverse, underline}: Span, palette: Palette): string {
  let style = tone && palette === 'colour' ? TONES[tone] : chalk;
  if (bold) style = style.bold;
  if (inverse) style = style.inverse;
  if (underline) style = style.underline;
  return style(text);
}

const looksTheSame = (a: Span, b: Span): boolean =>
  a.tone === b.tone && !a.bold === !b.bold && !a.inverse === !b.inverse && !a.underline === !b.underline;

/** Neighbours that look the same become one span, which needs only one pair of escape sequences. */
function joinedSpans(line: Line): Span[] {
  const joined: Span[] = [];
  for (const span of line.map(spanOf)) {
    const last = joined.at(-1);
    if (last && looksTheSame(last, span)) last.text += span.text;
    else if (span.text !== '') joined.push({...span});
  }
  return joined;
}

/** The only way from a Line to a terminal. */
export function paint(line: Line, palette: Palette, charset: Charset = 'unicode'): string {
  const shown = (text: string): string => (charset === 'ascii' ? inAscii(safe(text)) : safe(text));
  if (palette === 'plain') return shown(line.map(textOf).join(''));
  const spans = joinedSpans(line);
  return spans.map(span => paintSpan({...span, text: shown(span.text)}, palette)).join('');
}
