// A plan for a screen that cannot hold all of it: a row for each thing that it does, leaves and cannot close.
// Warnings, what it breaks and what stays open are never cut.
import {type Advice, asAdvice} from '../core/command.ts';
import type {Plan} from '../core/plan.ts';
import {undoSentence} from '../core/reversible.ts';
import {keyOf} from '../kube/ref.ts';
import {when} from '../util/collections.ts';
import {atMost, labelled} from './blocks.ts';
import {bold, clip, dim, type Line, spanOf} from './line.ts';
import {some} from './words.ts';
import {wrapAll} from './wrap.ts';

type Room = {width: number; height: number};

const LABEL_WIDTH = 12;
const MOST_ROWS = 3;

function rotationText({rotate}: Plan): string {
  const names = rotate.map(({name, namespace}) => {
    if (name) return keyOf({name, namespace});
    return namespace ? `every Secret in ${namespace}` : 'every Secret';
  });
  return some(names, 4);
}

function adviceRow(entry: string | Advice): Line {
  const {text, commands = []} = asAdvice(entry);
  return [text, ...when(commands.length > 0, dim(': d shows the command.'))];
}

/** `doing` and `leaving` are its steps. The one with the cursor is inverse, and stays whole so that it can be read. */
export function planSummary(plan: Plan, doing: Line[], leaving: Line[], {width, height}: Room): Line[] {
  const oneRow = (line: Line): Line =>
    line.some(part => spanOf(part).inverse) ? line : clip(line, width - LABEL_WIDTH);
  const under = (label: string, lines: Line[]): Line[] => labelled(bold(label.padEnd(LABEL_WIDTH)), lines);
  const open = (plan.open ?? []).map(({what, why}) => [`${what}: ${why}`]);
  // A plan that ends in a verdict says the rest in its result.
  const afterwards = plan.open ? [] : plan.afterwards.map(adviceRow);
  const undoable = undoSentence(plan.steps);
  const withAdvice = (shown: number, row = oneRow): Line[] => [
    ...under('Will do', doing.map(row)),
    ...under('Will leave', leaving.map(row)),
    ...under(
      'Will break',
      plan.breaks.map(text => [text]),
    ),
    ...under('Stays open', atMost(open, MOST_ROWS - 1)),
    ...under('Rotate', when(plan.rotate.length > 0, [rotationText(plan)])),
    ...under('Afterwards', [
      ...afterwards.slice(0, shown),
      ...when(afterwards.length > shown, [dim(`… and ${afterwards.length - shown} more, which d shows`)]),
    ]),
    ...when(undoable, [undoable ?? '']),
  ];
  // The first piece of advice is the most important one, so it stays even if the plan then has to scroll.
  let shown = Math.min(afterwards.length, MOST_ROWS + 1);
  const uncut = withAdvice(shown, line => line);
  if (wrapAll(uncut, width).length <= height) return uncut;
  while (shown > 1 && wrapAll(withAdvice(shown), width).length > height) shown--;
  return withAdvice(shown);
}
