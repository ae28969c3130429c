// What has the keys to itself for a moment: a prompt, a confirmation, or a wait.
import {fuzzyFilter} from '../../src/text/filter.ts';
import type {Line} from '../../src/text/line.ts';
import type {Prompt} from './screen.ts';

export type PromptDialog = {is: 'prompt'; prompt: Prompt; text: string; history: string[]; recalled: number};
export type ConfirmDialog = {
  is: 'confirm';
  lines: Line[];
  typeToConfirm?: string;
  text: string;
  scroll: number;
  /** Set once it is on screen: keys typed before then are dropped. */
  drawn: boolean;
  decide(confirmed: boolean): void;
};
export type WaitDialog = {is: 'wait'; label: string; lines?: Line[]; giveUp(): void};
export type Dialog = PromptDialog | ConfirmDialog | WaitDialog;

export type Viewport = {page: number; furthest: number};

const isCharacter = (key: string): boolean => [...key].length === 1;

function edited(text: string, key: string): string {
  if (key === 'backspace') return [...text].slice(0, -1).join('');
  if (key === 'ctrl-u') return '';
  if (key === 'ctrl-w') return text.replace(/\S*\s*$/, '');
  return key === 'space' ? `${text} ` : isCharacter(key) ? text + key : text;
}

export const MOVES: Record<string, (page: number) => number> = {
  up: () => -1,
  k: () => -1,
  down: () => 1,
  j: () => 1,
  pageup: page => -page,
  pagedown: page => page,
  g: () => Number.NEGATIVE_INFINITY,
  home: () => Number.NEGATIVE_INFINITY,
  G: () => Number.POSITIVE_INFINITY,
  end: () => Number.POSITIVE_INFINITY,
};

export const moved = (from: number, key: string, {page, furthest}: Viewport): number =>
  Math.max(0, Math.min(furthest, Math.min(from, furthest) + (MOVES[key]?.(page) ?? 0)));

/** Those that start with it, or else the closest by their letters. */
export function likeliest(typed: string, candidates: readonly string[]): string[] {
  const starting = candidates.filter(candidate => candidate.startsWith(typed));
  return starting.length > 0 || typed.length > 100
    ? starting
    : fuzzyFilter({rows: candidates, texts: candidates}, typed);
}

export function completionsOf({prompt, text}: PromptDialog): string[] {
  const words = text.trimStart().split(/\s+/);
  return likeliest(words.at(-1) ?? '', [...new Set(prompt.complete?.(words) ?? [])]);
}

/** As far as all the candidates agree. */
function completed(dialog: PromptDialog): string {
  const [first, ...others] = completionsOf(dialog);
  if (first === undefined) return dialog.text;
  if (!first.startsWith(/\S*$/.exec(dialog.text)?.[0] ?? '')) return dialog.text.replace(/\S*$/, () => `${first} `);
  let length = 0;
  while (length < first.length && others.every(other => other[length] === first[length])) length++;
  return dialog.text.replace(/\S*$/, () => first.slice(0, length) + (others.length === 0 ? ' ' : ''));
}

export function promptAfter(dialog: PromptDialog, key: string): PromptDialog {
  if (key === 'tab') return {...dialog, text: completed(dialog)};
  if (key !== 'up' && key !== 'down') return {...dialog, text: edited(dialog.text, key)};
  const recalled = Math.max(0, Math.min(dialog.history.length, dialog.recalled + (key === 'up' ? 1 : -1)));
  return recalled === dialog.recalled
    ? dialog
    : {...dialog, recalled, text: recalled === 0 ? '' : (dialog.history.at(-recalled) ?? '')};
}

/** True or false once decided. Enter alone never confirms: it only hands in a name that was typed out. */
export function confirmAfter(dialog: ConfirmDialog, key: string, viewport: Viewport): ConfirmDialog | boolean {
  if (key === 'escape') return false;
  if (!dialog.drawn) return dialog;
  if (dialog.typeToConfirm === undefined)
    return key === 'y'
      ? true
      : key === 'n' || key === 'q'
        ? false
        : {...dialog, scroll: moved(dialog.scroll, key, viewport)};
  if (key === 'enter') return dialog.text === dialog.typeToConfirm || (dialog.text === 'n' ? false : dialog);
  return {
    ...dialog,
    text: edited(dialog.text, key),
    scroll: isCharacter(key) ? dialog.scroll : moved(dialog.scroll, key, viewport),
  };
}
