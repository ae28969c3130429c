// A plan as a confirmation: what it does, leaves, breaks and cannot close. Its commands are a key away.
import type {Prepared} from '../../src/app/write.ts';
import type {Step} from '../../src/core/plan.ts';
import type {Session} from '../../src/core/session.ts';
import {atMost, bullets, section} from '../../src/text/blocks.ts';
import {dim, type Line, restyle, spanOf} from '../../src/text/line.ts';
import type {Choice} from '../../src/text/plan.ts';
import {choicesOf, commandLines, consequenceLines, headLines, secondLookLines} from '../../src/text/plan.ts';
import {planSummary} from '../../src/text/plan-summary.ts';
import {wrapAll} from '../../src/text/wrap.ts';
import {groupBy, uniqueBy, when} from '../../src/util/collections.ts';
import type {ConfirmDialog} from './dialog.ts';

type PlanDialog = Pick<Prepared, 'plan' | 'missing'> & {
  session: Session;
  /** The id of the choice that the cursor starts at. */
  cursorAt?: string;
  decide(confirmed: boolean): void;
  /** Only where the plan's steps can be ticked. */
  choose?(id: string, ticked: boolean): void;
};

type View = {cursor: number; showsCommands: boolean};

/** A bulk action has more steps than fit, and they would push its consequences off the screen. */
const MOST_STEPS = 8;
const STEPS_OF_A_BULK = 2;
const EFFECTS_BEFORE_STEPS = 4;
const CURSOR_MOVES: Record<string, number> = {up: -1, k: -1, down: 1, j: 1};

/** A policy and the binding that puts it in force are one change to the reader. */
const isPolicyBinding = ({op, target}: Step): boolean =>
  op === 'create' && target.kind === 'ValidatingAdmissionPolicyBinding';

/** The rows of the steps that are ticked, and of those that are not. In a bulk, creations never hide the others. */
function stepRows({plan, choose}: PlanDialog, choices: Choice[], selectedId?: string): [Line[], Line[]] {
  const selected = choices.find(({id}) => id === selectedId);
  const lineOf = (choice: Choice): Line => (choice === selected ? restyle(choice.line, {inverse: true}) : choice.line);
  function rowsOf(ticked: boolean): Line[] {
    const own = choices.filter(choice => choice.ticked === ticked);
    if (choose || own.length <= MOST_STEPS) return own.map(lineOf);
    const sorts = [...groupBy(own, ({creates}) => creates).values()];
    return sorts.flatMap(sort => atMost(sort.map(lineOf), STEPS_OF_A_BULK));
  }
  return [[...rowsOf(true), ...secondLookLines(plan)], rowsOf(false)];
}

const headOf = ({plan, session, missing}: PlanDialog, effects = EFFECTS_BEFORE_STEPS): Line[] =>
  headLines({...plan, effects: plan.effects.slice(0, effects)}, session, missing);

function wholePlan(given: PlanDialog, selectedId?: string): Line[] {
  const {plan, session, choose} = given;
  const [doing, leaving] = stepRows(given, choicesOf(plan), selectedId);
  return [
    ...headOf(given),
    ...section('Will do', doing),
    ...section(choose ? 'Will leave (Space ticks one)' : 'Will leave', leaving),
    ...consequenceLines(plan, session),
    ...section('More effects', bullets(plan.effects.slice(EFFECTS_BEFORE_STEPS))),
  ];
}

function shortPlan(given: PlanDialog, selectedId: string | undefined, width: number, height: number): Line[] {
  const {plan} = given;
  const choices = choicesOf({...plan, steps: plan.steps.filter(step => !isPolicyBinding(step))});
  const steps = stepRows(given, choices, selectedId);
  function withEffects(shown: number): Line[] {
    const unshown = plan.effects.length - shown;
    const head = [...headOf(given, shown), ...when(unshown > 0, [dim(`… and ${unshown} more, which d shows`)])];
    return [...head, ...planSummary(plan, ...steps, {width, height: height - wrapAll(head, width).length})];
  }
  // The steps matter more than a long list of effects.
  let shown = EFFECTS_BEFORE_STEPS;
  while (shown > 1 && wrapAll(withEffects(shown), width).length > height) shown--;
  return withEffects(shown);
}

export function planDialog(given: PlanDialog): ConfirmDialog {
  const {plan, session, cursorAt, decide, choose} = given;
  // Steps that share an id share a tick, so the cursor stops at the first of them.
  const selectable = choose ? uniqueBy(choicesOf(plan), ({id}) => id).filter(({id}) => id) : [];
  // While a name is being typed out, its letters must not act as keys.
  const takesLetters = plan.typeToConfirm === undefined;

  function dialogFor(view: View, drawn: boolean): ConfirmDialog {
    const selected = selectable[view.cursor];
    const withCursor = (lines: Line[]): Pick<ConfirmDialog, 'lines' | 'keepInView'> => {
      const cursorLine = lines.findIndex(line => line.some(part => spanOf(part).inverse));
      return {lines, keepInView: cursorLine >= 0 && (drawn || cursorAt) ? cursorLine : undefined};
    };
    const lines = view.showsCommands
      ? [...commandLines(plan, session), [], ...wholePlan(given)]
      : wholePlan(given, selected?.id);
    // Without `d` there would be no way to what a short version leaves out.
    const mayBeShort = takesLetters && !view.showsCommands;
    function onKey(key: string): ConfirmDialog | undefined {
      if (!takesLetters && key.length === 1) return undefined;
      if (key === 'd') return dialogFor({...view, showsCommands: !view.showsCommands}, true);
      if (key === 'space' && selected && takesLetters) {
        choose?.(selected.id, !selected.ticked);
        return dialogFor(view, true);
      }
      const cursor = view.cursor + (CURSOR_MOVES[key] ?? 0);
      const moves = !view.showsCommands && cursor !== view.cursor && selectable[cursor] !== undefined;
      return moves ? dialogFor({...view, cursor}, true) : undefined;
    }
    return {
      is: 'confirm',
      title: `${plan.title}?`,
      ...withCursor(lines),
      shortened: mayBeShort ? (width, height) => withCursor(shortPlan(given, selected?.id, width, height)) : undefined,
      forCopying: view.showsCommands,
      hints: takesLetters
        ? [
            ...when(selected, {key: 'Space', word: 'tick'}),
            {key: 'd', word: view.showsCommands ? 'back to the plan' : 'commands and details'},
          ]
        : [],
      typeToConfirm: plan.typeToConfirm,
      text: '',
      scroll: 0,
      drawn,
      decide,
      onKey,
    };
  }

  const cursor = Math.max(
    0,
    selectable.findIndex(({id}) => id === cursorAt),
  );
  return dialogFor({cursor, showsCommands: false}, false);
}
