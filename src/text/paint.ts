import {Chalk, type ChalkInstance} from 'chalk';
import {type Line, type Span, spanOf, type Tone, textOf} from './line.ts';
import {safe} from './safe.ts';

const chalk = new Chalk({level: 2});

// Green, yellow and cyan vanish on a light background; these mid-tones read on both.
const TONES: Record<Tone, ChalkInstance> = {
  good: chalk.ansi256(28),
  warn: chalk.ansi256(166),
  bad: chalk.red,
  dim: chalk.dim,
  accent: chalk.ansi256(32),
};

/** `mono` is NO_COLOR on a terminal: bold and inverse, no colour. */
export type Palette = 'colour' | 'mono' | 'plain';

export const paletteFor = (isTerminal: boolean | undefined, env: NodeJS.ProcessEnv): Palette =>
  !isTerminal || env.TERM === 'dumb' ? 'plain' : env.NO_COLOR ? 'mono' : 'colour';

function paintSpan({text, tone, bold, inverse, underline}: Span, palette: Palette): string {
  let style = tone && palette === 'colour' ? TONES[tone] : chalk;
  if (bold) style = style.bold;
  if (inverse) style = style.inverse;
  if (underline) style = style.underline;
  return style(safe(text));
}

/** The only way from a Line to a terminal. */
export function paint(line: Line, palette: Palette): string {
  if (palette === 'plain') return safe(line.map(textOf).join(''));
  return line.map(part => paintSpan(spanOf(part), palette)).join('');
}
