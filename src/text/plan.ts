// How a plan and its outcomes read, in the dialog and on the command line.

import {upperFirst} from 'es-toolkit';
import type {Advice, Command} from '../core/command.ts';
import {
  commandsOf,
  fullDetail,
  type MissingRight,
  type Opening,
  type Outcome,
  type Plan,
  succeeded,
  type Verdict,
} from '../core/plan.ts';
import type {Gap} from '../core/query.ts';
import {undoSentence} from '../core/reversible.ts';
import type {Session} from '../core/session.ts';
import {requestText} from '../kube/access.ts';
import {unique, when} from '../util/collections.ts';
import {bullets, labelled, paragraphs, section} from './blocks.ts';
import {adviceLines, aimLines, commandSpan} from './commands.ts';
import {bad, bold, dim, good, indent, type Line, marker, type Span, warn} from './line.ts';
import {shellWord} from './safe.ts';
import {count} from './words.ts';

/** What a finished write has to say. */
export type WriteEnding = {
  outcomes: readonly Outcome[];
  afterwards: Plan['afterwards'];
  notDone: readonly string[];
  verdict?: Verdict;
};

const adviceBullets = (entries: readonly (string | Advice)[]): Line[] =>
  entries.flatMap(entry => labelled('- ', adviceLines(entry)));

function openingLines({what, why, next}: Opening): Line[] {
  const steps = next.commands?.length ? adviceLines(next) : paragraphs(next.text);
  return [...labelled(bad('✗ '), [[bold(what), `: ${why}`]]), ...indent(labelled('Next: ', steps))];
}

/** A line of a plan that can be ticked or unticked. */
export type Choice = {id: string; ticked: boolean; creates?: boolean; line: Line};

/** Steps that share an id share a tick. */
export function choicesOf(plan: Plan): Choice[] {
  const ticked = plan.steps.map(({id = '', op, says}) => ({
    id,
    ticked: true,
    creates: op === 'create',
    line: [marker('[x] '), upperFirst(says)],
  }));
  const left = plan.left.map(({id, says, why}) => ({
    id,
    ticked: false,
    line: [marker('[ ] '), upperFirst(says), dim(` (${why})`)],
  }));
  return [...ticked, ...left];
}

export function headLines(plan: Plan, {context, address}: Session, missing: readonly MissingRight[]): Line[] {
  const rights = unique(missing.map(({right}) => requestText(right))).join('; ');
  const cannot = `You may not ${rights}, so ${missing.length === 1 ? 'that step' : 'those steps'} will be refused.`;
  return [
    ...bullets([...plan.warnings, ...when(missing.length > 0, cannot)].map(warn), warn('! ')),
    ...bullets(plan.refusals, bad('✗ ')),
    [dim('On '), bold(context), dim(` (${address}).`)],
    ...plan.effects.map(effect => [effect]),
  ];
}

export const secondLookLines = ({secondLook}: Plan): Line[] =>
  secondLook ? [[marker('[x] '), upperFirst(secondLook)]] : [];

export function consequenceLines(plan: Plan, {kubectlFlags}: Session): Line[] {
  const undoable = undoSentence(plan.steps);
  const lines = [
    ...section('This will break', bullets(plan.breaks)),
    ...section('This cannot be closed', (plan.open ?? []).flatMap(openingLines)),
    ...section('Afterwards', adviceBullets(plan.afterwards)),
    ...(undoable ? [[], [undoable]] : []),
  ];
  return aimLines(lines, kubectlFlags);
}

export function commandLines({steps}: Plan, {kubectlFlags}: Session): Line[] {
  const lines = steps.flatMap(commandsOf).map((command): Line => [{...commandSpan(command), tone: 'dim'}]);
  const without = steps.filter(({kubectl}) => kubectl.length === 0);
  const caveat: Line = [warn(`These are not the whole plan. They leave out ${count(without.length, 'step')}.`)];
  return [...aimLines(lines, kubectlFlags), ...when(lines.length > 0 && without.length > 0, caveat)];
}

/** The whole plan, for the command line. With `includes`, what is left can be added by its id. */
export function planLines(
  plan: Plan,
  session: Session,
  missing: readonly MissingRight[] = [],
  includes = false,
): Line[] {
  const choices = choicesOf(plan);
  const ticked = choices.filter(choice => choice.ticked).map(({line}) => line);
  const left = choices
    .filter(choice => !choice.ticked)
    .map(({id, line}) => [...line, ...when(includes, ` --include ${shellWord(id)}`)]);
  return [
    [bold(plan.title)],
    ...headLines(plan, session, missing),
    ...section('Will do', [...ticked, ...secondLookLines(plan)]),
    ...section('Will leave', left),
    ...consequenceLines(plan, session),
    ...section('With kubectl', commandLines(plan, session)),
  ];
}

const MARKS: Record<Outcome['is'], Span> = {
  verified: good('✓ done'),
  unverified: warn('? done'),
  unknown: warn('? unknown'),
  conflict: bad('✗ changed'),
  refused: bad('✗ refused'),
  failed: bad('✗ failed'),
  skipped: warn('- not done'),
};

function commandsBack({step, saved}: Outcome): Command[] {
  if (step.wayBack) return step.wayBack;
  return saved && step.op === 'delete' ? [['kubectl', 'create', '-f', saved]] : [];
}

/** Where the way back names the saved file, which is long, this line does not. */
export function outcomeLine(outcome: Outcome): Line {
  const detail = commandsBack(outcome).length > 0 ? outcome.detail : fullDetail(outcome);
  return [MARKS[outcome.is], `: ${outcome.step.says}: ${detail}`];
}

export function verdictLines({verdict}: Pick<WriteEnding, 'verdict'>, {kubectlFlags, log}: Session): Line[] {
  if (!verdict) return [];
  const unless = log ? '' : ', unless it left itself a way that only an audit log would show';
  if (verdict.contained) return [[bold('Contained.', 'good'), ` It can neither write nor get back in${unless}.`]];
  return [[bold('NOT contained.', 'bad')], ...aimLines(verdict.open.flatMap(openingLines), kubectlFlags)];
}

/** What was not done, and what is still true. */
export function endingLines({outcomes, afterwards, notDone}: WriteEnding, {kubectlFlags}: Session): Line[] {
  const done = outcomes.filter(succeeded);
  const lines = [
    ...notDone.map((what): Line => [MARKS.skipped, `: ${what}`]),
    ...section('Still true', done.length > 0 ? adviceBullets(afterwards) : []),
  ];
  return aimLines(lines, kubectlFlags);
}

export function wayBackLines({outcomes}: WriteEnding, {kubectlFlags}: Session): Line[] {
  const commands = outcomes.filter(succeeded).flatMap(commandsBack);
  return aimLines(
    section(
      'The way back',
      commands.map(command => [commandSpan(command)]),
    ),
    kubectlFlags,
  );
}

/** For a plan that has no step. */
export function nothingToDoLines(plan: Plan, gaps: readonly Gap[], {kubectlFlags}: Session): Line[] {
  const nothing = gaps.length > 0 ? 'nothing to do in what could be read' : 'nothing to do';
  const refused = plan.refusals.map((refusal): Line => [bad(`refused: ${refusal}`)]);
  const left = choicesOf(plan).map(({line}) => line);
  return [
    ...bullets(plan.warnings.map(warn), warn('! ')),
    ...(refused.length > 0 ? refused : [[`${plan.title}: ${nothing}.`]]),
    ...section('Left as it is', left),
    ...aimLines(adviceBullets(plan.afterwards), kubectlFlags),
  ];
}
