// How a confirmation, a wait and a prompt look.
import {upperFirst} from 'es-toolkit';
import {maskCredentials} from '../../src/kube/credentials-in-text.ts';
import {bad, bold, dim, type Line, spanOf, textOf} from '../../src/text/line.ts';
import {wrapAll} from '../../src/text/wrap.ts';
import type {ConfirmDialog, PromptDialog, WaitDialog} from '../state/dialog.ts';
import {entryLine, type PromptBoxProps} from '../views/PromptBox.tsx';
import {type Area, type Arrangement, rowsIn, scrollingPanel, textWidthIn, titleLine} from './text-panel.ts';

const shownAs = (typed: string): string => maskCredentials(typed).replaceAll('\n', ' ');

function questionRows({typeToConfirm, text}: ConfirmDialog, width: number): Line[] {
  if (typeToConfirm === undefined) return [[bold('Go ahead? y/n')]];
  const request = [bad('This is dangerous.'), ' To go ahead, type this and press Enter: ', bold(typeToConfirm)];
  return [...wrapAll([request], width), entryLine('> ', shownAs(text), width)];
}

/** Scrolls no further than it takes to show the line that the dialog wants in view. */
function scrollOf({lines, scroll, keepInView}: ConfirmDialog, width: number, room: number): number {
  if (keepInView === undefined) return scroll;
  const first = wrapAll(lines.slice(0, keepInView), width).length;
  const end = wrapAll(lines.slice(0, keepInView + 1), width).length;
  return Math.min(first, Math.max(scroll, end - room));
}

/** A command that is only mentioned wraps like any text. Under `d` it is laid out to be copied. */
const withCommandsAsText = (line: Line): Line => line.map(part => (spanOf(part).command ? dim(textOf(part)) : part));

/** The question stays in view while the plan scrolls. */
export function confirmationPanel(dialog: ConfirmDialog, area: Area): Arrangement {
  const {title = 'Confirm', forCopying: openSides = false} = dialog;
  const width = textWidthIn(area.width, openSides);
  // The question appears only once an answer would be taken. Until then its rows are empty, so that nothing moves.
  const question = questionRows(dialog, width).map(row => (dialog.drawn ? row : []));
  const room = rowsIn(area.height) - question.length;
  const whole = openSides ? dialog.lines : dialog.lines.map(withCommandsAsText);
  const fits = wrapAll(whole, width).length <= room;
  const {lines, keepInView} = (!fits && dialog.shortened?.(width, room)) || {...dialog, lines: whole};
  const fixed = wrapAll(lines, width).length === room ? question : [[], ...question];
  // Scrolling by hand lets the cursor go out of view.
  const cursor = dialog.keepInView === undefined ? undefined : keepInView;
  const scroll = scrollOf({...dialog, lines, keepInView: cursor}, width, rowsIn(area.height) - fixed.length);
  return scrollingPanel({title: titleLine(title, true), lines, scroll, fixed, openSides}, area);
}

/** Shows the newest lines. */
export const progressPanel = ({label, lines = []}: WaitDialog, area: Area): Arrangement =>
  scrollingPanel(
    {title: titleLine(label, true), lines: lines.slice(-area.height), scroll: Number.POSITIVE_INFINITY},
    area,
  );

/** A prompt whose label is the key that opened it shows that key before the text. */
const TITLES_BY_KEY = new Map([
  ['/', 'Filter'],
  [':', 'Go to a pane, or run a command'],
]);

export function promptBox({prompt: {label, example}, text}: PromptDialog, width: number): PromptBoxProps {
  const title = TITLES_BY_KEY.get(label);
  return {title: title ?? upperFirst(label), sign: title ? label : '> ', text: shownAs(text), example, width};
}
