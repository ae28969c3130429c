import {SEVERITIES} from '../../core/finding.ts';
import {commandsOf, type Step} from '../../core/plan.ts';
import {type Query, query} from '../../core/query.ts';
import {undoSentence, whyFinal} from '../../core/reversible.ts';
import {atMost, bullets, section, severitySpan} from '../../text/blocks.ts';
import {aimCommand, commandSpan} from '../../text/commands.ts';
import {bold, dim, good, indent, type Line, type Span, warn} from '../../text/line.ts';
import type {Listing, RowFormat} from '../../text/listing.ts';
import {count} from '../../text/words.ts';
import {yamlLines} from '../../text/yaml.ts';
import {groupBy, unique, when} from '../../util/collections.ts';
import {refusedText} from '../activity/refused.ts';
import type {Ranked} from '../audit/fold.ts';
import {notCheckedLines, shortId} from '../audit/view/common.ts';
import {removesAccess} from './candidates.ts';
import {lossText} from './losses.ts';
import {patchOf, whyLeft} from './managed.ts';
import {whyNoFix} from './plans.ts';
import {allPassText, type LabelTrials, refusedPodsText} from './pod-security.ts';
import type {ProposalItem} from './schema.ts';
import {type FixProposal, type Proposals, withTrials} from './search.ts';

const MOST_LINES = 10;
const MOST_OTHERS = 10;

const stepsToApply = ({steps, patches}: FixProposal): Step[] => steps.filter(step => !patchOf(step, patches));

/** It counts as `audit --all` does, one for each binding. */
function closesCell({closed}: FixProposal): string {
  const bySeverity = groupBy(closed, ({row}) => row.severity);
  const present = SEVERITIES.filter(severity => bySeverity.has(severity));
  return present.map(severity => `${bySeverity.get(severity)?.length} ${severity}`).join(', ');
}

function costsCell(change: FixProposal): Span {
  const {loses, refused = [], trials, moves} = change;
  const pods = [...loses.map(loss => loss.pods?.length ?? 0), ...trials.map(({podCount}) => podCount)];
  const podCount = pods.reduce((total, amount) => total + amount, 0);
  const parts = [
    ...when(moves, 'a redeploy'),
    ...when(loses.length > 0, count(loses.length, 'subject')),
    ...when(podCount > 0, count(podCount, 'pod')),
    ...when(refused.length > 0, count(refused.length, 'logged request')),
    ...when(
      trials.some(({unknown}) => unknown.length > 0),
      'partly unknown',
    ),
  ];
  return parts.length > 0 ? warn(parts.join(', ')) : good('nothing');
}

function whereCell(change: FixProposal): string {
  if (change.moves) return 'by hand';
  const tools = unique(change.patches.map(({managedBy}) => managedBy.tool));
  return [...when(stepsToApply(change).length > 0, 'cluster'), ...tools].join(', ');
}

const findingLine = ({severity, message}: Ranked): Line => [severitySpan(severity), `: ${message}`];

function costLines({loses, refused, trials, steps}: FixProposal): Line[] {
  const unknown = trials.flatMap(trial => trial.unknown);
  return [
    ...atMost(bullets(loses.map(lossText)), MOST_LINES),
    ...bullets([
      ...when(loses.length === 0, 'Nobody loses any right.'),
      ...refusedText(refused),
      ...trials.flatMap(refusedPodsText),
      ...allPassText(trials),
      ...unknown.map(warn),
      ...when(steps.some(whyFinal), warn(undoSentence(steps) ?? '')),
    ]),
  ];
}

function detailOf(change: FixProposal): Line[] {
  const {summary, note, closes, shrinks, patches} = change;
  const closing = [...closes.map(findingLine), ...shrinks.map((row): Line => [...findingLine(row), dim(' (in part)')])];
  const commands = stepsToApply(change).flatMap(commandsOf);
  return [
    [bold(summary)],
    ...when(note, [warn(`${note}.`)]),
    ...section('Closes', atMost(bullets(closing), MOST_LINES)),
    ...section('Costs', costLines(change)),
    ...patches.flatMap(patch => section(`${whyLeft(patch)}, with this patch`, yamlLines(patch.patch))),
    ...section(
      'With kubectl',
      commands.map(command => [commandSpan(command)]),
    ),
  ];
}

function itemOf(change: FixProposal, aim: readonly string[]): ProposalItem {
  const {id, summary, closes, shrinks, loses, note, refused, trials, patches, steps} = change;
  const applied = stepsToApply(change);
  return {
    id,
    summary,
    closes: closes.map(row => row.id),
    closesPartly: shrinks.map(row => row.id),
    loses,
    commands: applied.flatMap(commandsOf).map(command => [...aimCommand(command, aim)]),
    applies: applied.length > 0,
    undoable: applied.length > 0 && !steps.some(whyFinal),
    note,
    refusedRequests: refused,
    podSecurity: trials.map(({obstacle: _obstacle, ...trial}) => trial),
    patches,
  };
}

const format: RowFormat<FixProposal> = {
  id: ({id}) => id,
  columns: [
    {title: 'ID', priority: 1, cell: ({id}) => shortId(id)},
    {title: 'CHANGE', priority: 1, elastic: true, keep: 44, cell: ({summary}) => summary},
    {title: 'CLOSES', priority: 1, cell: closesCell},
    {title: 'COSTS', priority: 1, elastic: true, keep: 14, cell: costsCell},
    {title: 'WHERE', priority: 2, cell: whereCell},
  ],
  detail: detailOf,
  item: itemOf,
  search: ({summary, id}) => `${summary} ${id}`,
};

/** For the command line, which has no panel for the details. */
export const detailsOf = (changes: readonly FixProposal[]): Line[] =>
  changes.flatMap(change => {
    const [title = [], ...rest] = detailOf(change);
    return [[], [bold(`${shortId(change.id)}  `), ...title], ...indent(rest.filter(line => line.length > 0))];
  });

/** The findings that gatehouse can fix by something other than taking access away, and that no listed change closes. */
function otherFixes(findings: Ranked[], changes: FixProposal[]): Ranked[] {
  const closed = new Set(changes.flatMap(({closes}) => closes));
  return findings.filter(row => !whyNoFix(row) && !removesAccess(row) && !closed.has(row));
}

function notesOn({untried, notChecked}: Proposals, trials: LabelTrials): Line[] {
  const obstacles = [...trials.values()].flatMap(({obstacle}) => obstacle ?? []);
  return [
    ...notCheckedLines(notChecked),
    ...obstacles.map(obstacle => [dim(`No label is proposed: ${obstacle}.`)]),
    ...when(untried > 0, [dim(`${count(untried, 'less promising change')} were not tried; -n narrows the search.`)]),
  ];
}

/** The search is costly and its dry runs are requests, so the listing shows one answer, with the gaps of `searched`. */
export function proposalsListing(
  searched: Query<unknown>,
  found: Proposals,
  trials: LabelTrials,
): Listing<FixProposal> {
  const rows = withTrials(found.changes, trials);
  const others = otherFixes(found.findings, rows);
  const otherLines = others.map((row): Line => [`${shortId(row.id)}  `, ...findingLine(row)]);
  const value = {
    rows,
    appendix: section('Other findings with a fix that gatehouse can apply', atMost(otherLines, MOST_OTHERS)),
    notes: notesOn(found, trials),
    extra: {otherFixes: others.map(({id, severity, message}) => ({id, severity, message})), untried: found.untried},
  };
  return {
    ...query({needs: searched.needs, run: () => value}),
    format,
    empty: 'No change to roles, bindings, tokens or labels was found that closes a finding.',
  };
}
