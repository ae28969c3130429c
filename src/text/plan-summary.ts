// A plan for a screen that cannot hold all of it: what it does, leaves, breaks and cannot close.
// Only what it leaves is cut to a row, since nobody should confirm a write without seeing whom it hits.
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
  const withAdvice = (shown: number, {cutsRows = true, showsRotation = true} = {}): Line[] => [
    ...under('Will do', doing),
    ...under('Will leave', cutsRows ? leaving.map(oneRow) : leaving),
    ...under(
      'Will break',
      plan.breaks.map(text => [text]),
    ),
    ...under('Stays open', atMost(open, MOST_ROWS - 1)),
    ...under('Rotate', when(showsRotation && plan.rotate.length > 0, [rotationText(plan)])),
    ...under('Afterwards', [
      ...afterwards.slice(0, shown),
      ...when(afterwards.length > shown, [dim(`… and ${afterwards.length - shown} more, which d shows`)]),
    ]),
    ...when(undoable, [undoable ?? '']),
  ];
  // The first piece of advice is the most important one, so it stays even if the plan then has to scroll.
  let shown = Math.min(afterwards.length, MOST_ROWS + 1);
  const fits = (lines: Line[]): boolean => wrapAll(lines, width).length <= height;
  const uncut = withAdvice(shown, {cutsRows: false});
  if (fits(uncut)) return uncut;
  while (shown > 1 && !fits(withAdvice(shown))) shown--;
  const cut = withAdvice(shown);
  if (fits(cut)) return cut;
  // What to rotate comes after the write, and the result says it again.
  const withoutRotation = withAdvice(shown, {showsRotation: false});
  return fits(withoutRotation) ? withoutRotation : cut;
}
