// The changes of a pull request as a comment for its reviewer, and as SARIF.
import type {RootChanges} from '../app/pull-request.ts';
import {severityRank} from '../core/finding.ts';
import {incompleteOf} from '../core/query.ts';
import type {Change} from '../domain/changes/schema.ts';
import {changeText} from '../domain/changes/view/diff.ts';
import {type Ref, refText} from '../kube/ref.ts';
import {markdownText} from '../text/safe.ts';
import {count, some} from '../text/words.ts';
import {groupBy, sortBy, unique, when} from '../util/collections.ts';
import {LEVELS, locationOf, sarifInvocations, sarifLog, sarifText} from './findings.ts';

const MOST_LISTED = 20;

type RootChange = {root: RootChanges; change: Change};

const riskiestFirst = (roots: RootChanges[]): RootChange[] =>
  sortBy(
    roots.flatMap(root => root.changes.map(change => ({root, change}))),
    ({change}) => severityRank(change.severity),
  );

function gapsOf(roots: RootChanges[]): string[] {
  const all = roots.flatMap(({session: {context}, gaps}) => incompleteOf(gaps).map(({reason}) => ({context, reason})));
  return [...groupBy(all, ({reason}) => reason)].map(
    ([reason, alike]) => `${some(unique(alike.map(({context}) => context)))}: ${reason}`,
  );
}

const row = (cells: string[]): string => `| ${cells.join(' | ')} |`;

const shortened = (lines: string[]): string[] => [
  ...lines.slice(0, MOST_LISTED),
  ...when(lines.length > MOST_LISTED, `\nThere are ${lines.length - MOST_LISTED} more, which \`-o wide\` lists.`),
];

/** One row for a change, however many roots it comes about in. */
function foldedRows(changes: RootChange[]): string[] {
  const words = ({change}: RootChange): string => `${changeText(change)}: ${change.message}`;
  const alike = groupBy(changes, each =>
    JSON.stringify([each.change.severity, refText(each.change.object), words(each)]),
  );
  return [...alike.values()].map(all => {
    const first = all[0] as RootChange;
    const contexts = some(unique(all.map(({root}) => root.session.context)));
    return row([first.change.severity, contexts, refText(first.change.object), words(first)].map(markdownText));
  });
}

export function changesMarkdown(roots: RootChanges[]): string {
  const gaps = gapsOf(roots).map(gap => `- ${markdownText(gap)}`);
  const changes = riskiestFirst(roots);
  const rows = foldedRows(changes);
  const worst = changes[0]?.change.severity;
  const none = gaps.length > 0 ? 'Access may have changed' : 'No change in access';
  const title = worst ? `${count(rows.length, 'change')} in access, the worst ${worst}` : none;
  const table = [row(['Risk', 'Root', 'Who or what', 'Change']), row(Array(4).fill('---')), ...shortened(rows)];
  const sections = [
    `### ${title}`,
    ...when(rows.length > 0, table.join('\n')),
    ...when(gaps.length > 0, ['**Changed, and could not be read:**', '', ...shortened(gaps)].join('\n')),
  ];
  return `${sections.join('\n\n')}\n`;
}

/** The binding that a change comes through, a new one first. */
function placeOf({session, before}: RootChanges, {bindings = [], object}: Change): object {
  const after = session.state();
  const isIn = ({origins}: typeof after, ref: Ref): boolean => origins.items.has(refText(ref));
  const candidates = [...bindings.filter(ref => !isIn(before, ref)), ...bindings, object];
  const present = candidates.find(ref => isIn(after, ref));
  return locationOf(present ?? bindings[0] ?? object, present ? after : before, session.context);
}

/** One run for all roots, which keeps within GitHub's limit. */
export function changesSarif(roots: RootChanges[], version: string): object {
  const changes = riskiestFirst(roots);
  const gaps = gapsOf(roots);
  const kinds = unique(changes.map(({change}) => change.change));
  const rules = kinds.map(id => ({id, shortDescription: {text: `A change in access: ${id}`}}));
  const results = changes.map(({root, change}) => ({
    ruleId: change.change,
    level: LEVELS[change.severity],
    message: {text: sarifText(`${root.session.context}: ${refText(change.object)}: ${change.message}`)},
    locations: [placeOf(root, change)],
    properties: {severity: change.severity, context: root.session.context},
  }));
  const tool = {driver: {name: 'gatehouse', version, rules}};
  const invocations = sarifInvocations(gaps.length === 0, gaps);
  return sarifLog([{tool, automationDetails: {id: 'gatehouse-diff/'}, invocations, results}]);
}
