// How a plan and its outcomes read, in the dialog and on the command line.

import type {MissingRight, Outcome, Plan} from '../core/plan.ts';
import type {Session} from '../core/session.ts';
import {requestText} from '../kube/access.ts';
import {unique} from '../util/collections.ts';
import {bullets, section} from './blocks.ts';
import {aimedAt} from './commands.ts';
import {bad, bold, dim, good, type Line, type Span, warn} from './line.ts';
import {kubectl} from './safe.ts';

const rightsText = (missing: readonly MissingRight[]): string =>
  unique(missing.map(({right}) => requestText(right))).join('; ');

export const afterwardsLines = ({afterwards}: Plan, {kubectlFlags}: Session): Line[] =>
  bullets(afterwards.map(text => aimedAt(kubectlFlags, text)));

export function planLines(plan: Plan, session: Session, missing: readonly MissingRight[] = []): Line[] {
  const cannot =
    missing.length > 0
      ? [
          `You may not ${rightsText(missing)}, so ${missing.length === 1 ? 'that step' : 'those steps'} will be refused.`,
        ]
      : [];
  const commands = plan.steps.flatMap(step =>
    step.kubectl.map(words => [dim(kubectl([...session.kubectlFlags, ...words]))]),
  );
  const steps = section('Steps', bullets(plan.steps.map(step => step.says)));
  const afterwards = section('Afterwards', afterwardsLines(plan, session));
  return [
    [bold(plan.title)],
    [dim('on '), bold(session.context), dim(` (${session.address})`)],
    ...bullets([...plan.warnings, ...cannot].map(warn), warn('! ')),
    ...bullets(plan.refusals, bad('✗ ')),
    ...section('Effect', bullets(plan.effects)),
    // A long list of steps would push what survives off the screen.
    ...(plan.steps.length > 8 ? [...afterwards, ...steps] : [...steps, ...afterwards]),
    ...section('With kubectl', commands),
  ];
}

const MARKS: Record<Outcome['is'], Span> = {
  verified: good('✓ done'),
  unverified: warn('? done'),
  unknown: warn('? unknown'),
  conflict: bad('✗ changed'),
  refused: bad('✗ refused'),
  failed: bad('✗ failed'),
  skipped: dim('- skipped'),
};

const hasWayBack = ({step, saved}: Outcome): boolean => saved !== undefined && step.op !== 'recreate';

/** The way back names the saved file, which is long. */
export const outcomeLine = (outcome: Outcome): Line => {
  const {step, is, detail, saved} = outcome;
  return [MARKS[is], `: ${step.says}: ${hasWayBack(outcome) ? detail.replace(` (saved in ${saved})`, '') : detail}`];
};

/** The commands that bring back what was saved. */
export const wayBack = (outcomes: readonly Outcome[], {kubectlFlags}: Session): Line[] =>
  outcomes
    .filter(hasWayBack)
    .map(({step, saved = ''}) => [
      kubectl([...kubectlFlags, step.op === 'delete' ? 'create' : 'replace', '-f', saved]),
    ]);
