// The UI's side of every write: its dialogs, and the report afterwards.

import {performWrite, type WriteReport} from '../../src/app/write.ts';
import {type Outcome, type Plan, succeeded} from '../../src/core/plan.ts';
import type {Planning} from '../../src/core/planning.ts';
import {needsNoUndo, whyFinal} from '../../src/core/reversible.ts';
import type {Session} from '../../src/core/session.ts';
import {atMost, section} from '../../src/text/blocks.ts';
import {bad, bold, type Line} from '../../src/text/line.ts';
import {endingLines, nothingToDoLines, outcomeLine, verdictLines} from '../../src/text/plan.ts';
import {when} from '../../src/util/collections.ts';
import type {Dialog} from './dialog.ts';
import {planDialog} from './plan-dialog.ts';
import type {Ui} from './screen.ts';

const MOST_FAILURES = 20;
const MOST_SUCCESSES = 6;

/** It leads with the verdict, where there is one. */
function reportLines(plan: Plan, report: WriteReport, session: Session): Line[] {
  const done = report.outcomes.filter(succeeded);
  const failures = report.outcomes.filter(outcome => !succeeded(outcome));
  const canBeUndone = done.some(({step}) => !needsNoUndo(step) && !whyFinal(step));
  const tally = bold(
    `${plan.title}: ${done.length} of ${report.outcomes.length} done`,
    failures.length > 0 ? 'bad' : 'good',
  );
  return [
    ...verdictLines(report, session),
    ...when(report.verdict && report.outcomes.length > 0, []),
    ...when(report.outcomes.length > 1, [tally]),
    ...atMost(failures.map(outcomeLine), MOST_FAILURES),
    ...atMost(done.map(outcomeLine), MOST_SUCCESSES),
    ...endingLines(report, session),
    ...section('The way back', when(canBeUndone, ['Press H for the history, and u there to undo this.'])),
  ];
}

export async function runWrite(
  ui: Ui,
  planning: Planning,
  show: (dialog: Dialog | undefined) => void,
): Promise<Outcome[]> {
  const {session} = ui;
  let cursorAt: string | undefined;
  const written = await performWrite(session, planning, {
    whilePlanning: preparing => ui.wait('Planning', preparing),
    confirm: (prepared, current) =>
      new Promise(resolve => {
        const {steps, left} = prepared.plan;
        if (steps.length === 0 && left.length === 0) return resolve(true);
        function choose(id: string, ticked: boolean): void {
          cursorAt = id;
          resolve(current.choose?.(id, ticked) ?? false);
        }
        show(planDialog({...prepared, session, cursorAt, decide: resolve, choose: current.choose && choose}));
      }),
    whileApplying({title, steps}, apply) {
      const stop = new AbortController();
      const lines: Line[] = [];
      const showProgress = (label: string): void => show({is: 'wait', label, lines, giveUp: () => stop.abort()});
      const showCount = (): void =>
        showProgress(`${title}: ${lines.length} of ${Math.max(lines.length, steps.length)}`);
      function onOutcome(outcome: Outcome): void {
        lines.push(outcomeLine(outcome));
        showCount();
      }
      const onWait = (secondsLeft: number): void => showProgress(`Waiting for cached access to end: ${secondsLeft} s`);
      showCount();
      return apply({stop: stop.signal, onOutcome, onWait}).finally(() => show(undefined));
    },
  });
  if (!written) return [];
  const {plan, obstacle, report} = written;
  if (report) ui.report(reportLines(plan, report, session));
  else if (obstacle) ui.report([[bad(`${plan.title}: ${obstacle}`)]]);
  else if (plan.steps.length > 0 || plan.open) ui.tell(['Cancelled; nothing was written.']);
  else ui.report(nothingToDoLines(plan, written.gaps, session));
  return report?.outcomes ?? [];
}
