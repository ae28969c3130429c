import {mapQuery} from '../../core/query.ts';
import {rfc3339} from '../../kube/certificates.ts';
import type {RecordedStep} from '../../kube/history.ts';
import {fields, labelled, section} from '../../text/blocks.ts';
import {adviceLines, adviceText} from '../../text/commands.ts';
import {bad, bold, dim, good, type Line, type Span, warn} from '../../text/line.ts';
import type {Listing, RowFormat} from '../../text/listing.ts';
import {age, moment} from '../../text/time.ts';
import {type HistoryEntry, historyQuery} from './entries.ts';
import {type PlanOutcome, type UndoState, wasDone} from './records.ts';
import type {HistoryItem} from './schema.ts';

const OUTCOME_SPANS: Record<PlanOutcome, Span> = {
  done: good('done'),
  'not contained': bad('not contained'),
  'partly done': warn('partly done'),
  failed: bad('failed'),
  interrupted: warn('interrupted'),
};

export const UNDO_TEXTS: Record<UndoState, string> = {
  possible: 'it can be undone',
  partly: 'only some of its steps can be undone',
  impossible: 'it cannot be undone',
  done: 'it has been undone',
};

/** A narrow table has no column for undo, and a plan that was taken back must not read as being in force. */
const outcomeSpan = ({outcome, undo}: HistoryEntry): Span => (undo === 'done' ? dim('undone') : OUTCOME_SPANS[outcome]);

const openLines = ({open}: HistoryEntry): Line[] =>
  open.flatMap(({what, why, next}) => labelled('- ', [[bold(what), `: ${why}`], ...adviceLines(next)]));

const stepLines = (step: RecordedStep): Line[] =>
  wasDone(step) ? labelled(good('✓ '), [[step.says]]) : labelled(bad('✗ '), [[bad(`${step.outcome}: `), step.says]]);

const format: RowFormat<HistoryEntry> = {
  id: ({id}) => id,
  columns: [
    {title: 'ID', priority: 1, cell: ({id}) => id},
    {title: 'AGE', priority: 1, cell: ({time}, now) => (time ? age(time, now) : '-')},
    {title: 'PLAN', priority: 1, elastic: true, keep: 44, cell: ({title}) => title},
    {title: 'BY', priority: 2, cell: ({identity}) => identity ?? '-'},
    {title: 'OUTCOME', priority: 1, cell: outcomeSpan},
    {title: 'UNDO', priority: 2, cell: ({undo}) => undo},
    {title: 'OPEN', priority: 1, cell: ({open}) => (open.length > 0 ? warn(String(open.length)) : dim('-'))},
  ],
  detail: (entry, now) => [
    [bold(entry.title)],
    ...fields({
      by: entry.identity,
      at: entry.time && moment(rfc3339(Date.parse(entry.time)), now),
      undo: UNDO_TEXTS[entry.undo],
    }),
    ...section('Still open', openLines(entry)),
    ...section('Steps', entry.record?.steps.flatMap(stepLines) ?? [[dim('It was not run from this machine.')]]),
  ],
  item: ({id, time, title, identity, outcome, undo, open, record}, aim): HistoryItem => ({
    id,
    time,
    title,
    identity,
    outcome,
    undo,
    open: open.map(({what, why, next}) => ({what, why, next: adviceText(next, aim)})),
    steps: (record?.steps ?? []).map(({action, object, says, outcome}) => ({
      action,
      object,
      description: says,
      outcome,
    })),
  }),
  search: ({id, title, identity}) => `${title} ${identity ?? ''} ${id}`,
};

export const historyListing = (onlyOpen = false): Listing<HistoryEntry> => ({
  ...mapQuery(historyQuery(onlyOpen), rows => ({
    rows,
    appendix: onlyOpen ? rows.flatMap(entry => section(`${entry.title} (${entry.id})`, openLines(entry))) : [],
  })),
  format,
  empty: onlyOpen
    ? 'Nothing is in force, and nothing is left to do.'
    : 'No plan has been run on this cluster from this machine.',
});
