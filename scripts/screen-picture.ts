// Draws a terminal's screen, with its colours, as SVG.
import {COLOURS} from '../src/text/paint.ts';

const CELL = {width: 8.4, height: 18};
const MARGIN = 14;

const THEME = {text: '#d8dee9', background: '#161a21', red: '#ff6b6b'};

type Pen = {colour?: string; bold?: boolean; dim?: boolean; inverse?: boolean; underline?: boolean};

/** xterm's colours 16 to 231 are a cube of six levels each of red, green and blue. */
function cubeColour(index: number): string {
  const levels = [36, 6, 1].map(step => Math.floor((index - 16) / step) % 6);
  return `rgb(${levels.map(level => (level === 0 ? 0 : 55 + 40 * level)).join(',')})`;
}

/** What each of the terminal's style codes changes. */
const PEN_CHANGES: Record<string, Pen> = {
  1: {bold: true},
  2: {dim: true},
  4: {underline: true},
  7: {inverse: true},
  22: {bold: false, dim: false},
  24: {underline: false},
  27: {inverse: false},
  31: {colour: THEME.red},
  39: {colour: undefined},
  ...Object.fromEntries(Object.values(COLOURS).map(index => [`38;5;${index}`, {colour: cubeColour(index)}])),
};

function penAfter(pen: Pen, codes: string): Pen {
  let next = pen;
  for (const code of codes.match(/38;5;\d+|\d+/g) ?? ['0']) next = code === '0' ? {} : {...next, ...PEN_CHANGES[code]};
  return next;
}

/** From the middle of a cell, the ways that each ruling character leads: up, down, left and right. */
const RULES: Record<string, string> = {
  '─': 'lr',
  '│': 'ud',
  '├': 'udr',
  '┤': 'udl',
  '┬': 'dlr',
  '└': 'ur',
  '┘': 'ul',
  '╭': 'dr',
  '╮': 'dl',
  '╰': 'ur',
  '╯': 'ul',
};
const RULE_OR_WORDS = /─+|[│├┤┬└┘╭╮╰╯]|[^\s─│├┤┬└┘╭╮╰╯]+( [^\s─│├┤┬└┘╭╮╰╯]+)*/g;

const rounded = (value: number): number => Number(value.toFixed(1));

/** Rules are drawn as lines, since a font's own would leave gaps between the rows. */
function rulePath(rule: string, x: number, y: number): string {
  const [halfWidth, halfHeight] = [CELL.width / 2, CELL.height / 2];
  const middle = `M${rounded(x + halfWidth)} ${y + halfHeight}`;
  const right = rounded(rule.length * CELL.width - halfWidth);
  const arms: Record<string, string> = {u: `v${-halfHeight}`, d: `v${halfHeight}`, l: `h${-halfWidth}`, r: `h${right}`};
  return [...(RULES[rule.charAt(0)] ?? '')].map(way => `${middle}${arms[way]}`).join('');
}

function runShapes(text: string, column: number, row: number, pen: Pen): string[] {
  const left = (offset: number): number => rounded(MARGIN + (column + offset) * CELL.width);
  const top = MARGIN + row * CELL.height;
  const colour = pen.colour ?? THEME.text;
  const ink = pen.inverse ? THEME.background : colour;
  const faint = pen.dim ? ' opacity=".6"' : '';
  const font = `${pen.bold ? ' font-weight="bold"' : ''}${pen.underline ? ' text-decoration="underline"' : ''}`;
  const size = `width="${rounded(text.length * CELL.width + 0.5)}" height="${CELL.height}"`;
  const backdrop = pen.inverse && text ? [`<rect x="${left(0)}" y="${top}" ${size} fill="${colour}"/>`] : [];
  const marks = [...text.matchAll(RULE_OR_WORDS)].map(({0: mark, index}) => {
    if (RULES[mark.charAt(0)]) return `<path d="${rulePath(mark, left(index), top)}" stroke="${ink}"${faint}/>`;
    const words = mark.replaceAll('&', '&amp;').replaceAll('<', '&lt;');
    return `<text x="${left(index)}" y="${top + 14}" fill="${ink}"${font}${faint}>${words}</text>`;
  });
  return [...backdrop, ...marks];
}

export function screenShapes(screen: string): string {
  const shapes: string[] = [];
  let pen: Pen = {};
  for (const [row, line] of screen.split('\n').entries()) {
    let column = 0;
    for (const [at, part] of line.split('\x1b[').entries()) {
      const text = at === 0 ? part : part.slice(part.indexOf('m') + 1);
      if (at > 0) pen = penAfter(pen, part.slice(0, part.indexOf('m')));
      shapes.push(...runShapes(text, column, row, pen));
      column += text.length;
    }
  }
  return shapes.join('');
}

export function terminalSvg({columns, rows}: {columns: number; rows: number}, content: string[]): string {
  const size = `width="${Math.ceil(columns * CELL.width) + 2 * MARGIN}" height="${rows * CELL.height + 2 * MARGIN}"`;
  const font = 'font-family="DejaVu Sans Mono, Menlo, Liberation Mono, monospace" font-size="13.95"';
  return [
    `<svg xmlns="http://www.w3.org/2000/svg" ${size} ${font}>`,
    `<rect ${size} rx="8" fill="${THEME.background}"/>`,
    ...content,
    '</svg>\n',
  ].join('\n');
}
