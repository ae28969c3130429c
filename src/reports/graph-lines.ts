// The binding graph in three columns: subjects, bindings and roles, joined by lines. It needs no colour.

import type {Search} from '../domain/escalation/search.ts';
import type {GraphState} from '../domain/rbac/browse.ts';
import {type BindingRow, bindingsAt, type EndRow, isSubject} from '../domain/rbac/browse.ts';
import {dangersOf} from '../domain/rbac/dangers.ts';
import {accountIsMissing, findRole, roleIsMissing, roleRefOf, scopePhrase} from '../domain/rbac/grants.ts';
import {roleInWords} from '../domain/rbac/in-words.ts';
import {principalKey, shortText} from '../domain/rbac/subjects.ts';
import type {Binding, Subject} from '../kube/objects.ts';
import {keyOf, refText} from '../kube/ref.ts';
import {accent, bad, bold, dim, type Line, type Span, shorten, textWidth, warn} from '../text/line.ts';
import {count, some} from '../text/words.ts';
import {when} from '../util/collections.ts';

export type GraphNode = BindingRow | EndRow;
export type Scene = {state: GraphState; search?: Search};

/** `mark` is never shortened away. */
type Cell = Span & {mark?: string; selected?: boolean};
/** `joints` are the two between the cells. A dashed edge is inherited from a group. */
type Row = {cells: [Cell?, Cell?, Cell?]; joints: [string?, string?]; dashed?: boolean};

export const LEGEND = '! dangerous  ↑ path to admin  ? missing  ╌ through a group';

function subjectCell({state, search}: Scene, subject: Subject, others = 0): Cell {
  const text = `${shortText(subject)}${others > 0 ? ` +${others}` : ''}`;
  if (accountIsMissing(state, subject)) return {...warn(text), mark: '?'};
  return search?.reachesAdmin(subject) ? {...bad(text), mark: '↑'} : {text};
}

const holdersCell = (scene: Scene, {subjects}: Binding): Cell => {
  const shown = subjects.slice(0, 50).find(subject => scene.search?.reachesAdmin(subject)) ?? subjects[0];
  return shown ? subjectCell(scene, shown, subjects.length - 1) : dim('nobody');
};

const bindingCell = (binding: Binding): Cell => accent(keyOf(binding));

function roleCell({state}: Scene, binding: Binding): Cell {
  const {name} = binding.roleRef;
  if (roleIsMissing(state, binding)) return {...warn(name), mark: '?'};
  return dangersOf(findRole(state, roleRefOf(binding)), binding.namespace).length > 0
    ? {...bad(name), mark: '!'}
    : {text: name};
}

const wordsOf = ({state}: Scene, binding: Binding): string =>
  roleIsMissing(state, binding)
    ? 'nothing: the role is missing'
    : roleInWords(findRole(state, roleRefOf(binding)), binding.namespace);

/** One cell joined to many rows, on their left (column 0) or their right. What does not fit folds into a count. */
function fan<T>(
  hub: Cell,
  column: 0 | 1 | 2,
  members: readonly T[],
  most: number,
  rowOf: (member: T) => Row,
  noun: string,
): Row[] {
  const shown = members.length > most ? members.slice(0, most - 1) : members;
  const rows = shown.map(rowOf);
  const rest = members.length - shown.length;
  if (rest > 0 || rows.length === 0) {
    const cell = dim(rest > 0 ? `… ${rest} more` : `no ${noun}`);
    rows.push({cells: column === 1 ? [cell] : [undefined, cell], joints: []});
  }
  const [first, middle, last] = column === 0 ? '┬├└' : '┬┤┘';
  for (const [at, row] of rows.entries())
    row.joints[column === 2 ? 1 : 0] =
      rows.length === 1 ? '─' : at === 0 ? first : at === rows.length - 1 ? last : middle;
  (rows[0] as Row).cells[column] = hub;
  return rows;
}

const subjectRows = (scene: Scene, subject: Subject, bindings: Binding[], most: number, selected = false): Row[] =>
  fan(
    {...subjectCell(scene, subject), selected},
    0,
    bindings,
    most,
    binding => ({
      cells: [undefined, bindingCell(binding), roleCell(scene, binding)],
      joints: [undefined, '─'],
      dashed: !binding.subjects.some(named => principalKey(named) === principalKey(subject)),
    }),
    'binding',
  );

function rowsAround(scene: Scene, node: GraphNode, most: number): Row[] {
  if ('binding' in node) {
    const {binding} = node;
    const rows = fan(
      {...bindingCell(binding), selected: true},
      1,
      binding.subjects,
      most,
      subject => ({cells: [subjectCell(scene, subject)], joints: []}),
      'subject',
    );
    const [top] = rows as [Row];
    [top.cells[2], top.joints[1]] = [roleCell(scene, binding), '─'];
    return rows;
  }
  const {end, bindings} = node;
  if (isSubject(end)) return subjectRows(scene, end, bindingsAt(scene.state, end, true), most, true);
  const role = bindings[0] ? roleCell(scene, bindings[0]) : {text: end.name};
  return fan(
    {...role, selected: true},
    2,
    bindings,
    most,
    binding => ({cells: [holdersCell(scene, binding), bindingCell(binding)], joints: ['─']}),
    'binding',
  );
}

function neighbourRow(scene: Scene, node: GraphNode): Row {
  if ('binding' in node)
    return {
      cells: [holdersCell(scene, node.binding), bindingCell(node.binding), roleCell(scene, node.binding)],
      joints: ['─', '─'],
    };
  const {end, bindings} = node;
  const folded = dim(count(bindings.length, 'binding'));
  return isSubject(end)
    ? {cells: [subjectCell(scene, end), folded], joints: ['─']}
    : {cells: [undefined, folded, {text: end.name}], joints: [undefined, '─']};
}

const widthOfCell = (cell?: Cell): number => (cell ? textWidth(cell.text) + (cell.mark ? 2 : 0) : 0);

/** Between two columns: a space, a line, the joint, a line and a space. */
const GAP = 5;

function drawn({cells, joints, dashed}: Row, widths: number[]): Line {
  return cells.flatMap((cell, at): Line => {
    const room = widths[at] ?? 0;
    const lead = cell?.mark ? `${cell.mark} ` : '';
    const text = cell ? lead + shorten(cell.text, room - lead.length) : '';
    const joint = joints[at];
    const next = cells[at + 1];
    const spare = room - textWidth(text);
    const before = cell && joint ? ` ${'─'.repeat(spare + 1)}` : ' '.repeat(spare + 2);
    const after = joint && next ? `${dashed && at === 0 ? '╌' : '─'}${next.selected ? '>' : ' '}` : '  ';
    return [
      ...when(at === 0, cell?.selected ? '>' : ' '),
      {text, tone: cell?.selected ? undefined : cell?.tone, inverse: cell?.selected},
      ...when(at < 2, dim(`${before}${joint ?? ' '}${after}`)),
    ];
  });
}

const withThreeCells = (row: Row): Row => ({...row, cells: [row.cells[0], row.cells[1], row.cells[2]]});

function fitted(natural: number[], room: number): number[] {
  const widths = [...natural];
  while (widths.reduce((sum, width) => sum + width) > Math.max(9, room - 1 - 2 * GAP))
    widths[widths.indexOf(Math.max(...widths))] = Math.max(...widths) - 1;
  return widths;
}

const naturalWidths = (rows: readonly Row[]): number[] =>
  [0, 1, 2].map(at => rows.reduce((widest, {cells}) => Math.max(widest, widthOfCell(cells[at])), 7));

// Columns should stay put while the selection moves. Where room is short they have fixed shares of it; elsewhere they
// grow in large steps, since a long line is hard to follow.
const WIDE = 120;
const SHARES = [0.34, 0.35, 0.2];
const STEP = 13;
const stepped = (rows: readonly Row[]): number[] =>
  naturalWidths(rows).map(width => STEP * Math.max(2, Math.ceil(width / STEP)));

/** The selected node with all its edges, in the middle of its neighbours. */
export function graphAround(
  scene: Scene,
  nodes: readonly GraphNode[],
  position: number,
  columns: number,
  height: number,
): Line[] {
  const node = nodes[position];
  if (!node) return [];
  const room = Math.max(1, height - 1);
  const own = rowsAround(scene, node, Math.max(2, room - Math.min(nodes.length - 1, Math.floor(room / 2))));
  const spare = Math.max(0, room - own.length);
  const above = Math.min(position, Math.max(Math.floor(spare / 2), spare - (nodes.length - position - 1)));
  const others = (from: number, to: number): Row[] => nodes.slice(from, to).map(each => neighbourRow(scene, each));
  const titles: Row = {cells: [bold('SUBJECT'), bold('BINDING'), bold('ROLE')], joints: []};
  const rows = [
    titles,
    ...others(position - above, position),
    ...own,
    ...others(position + 1, position + 1 + spare - above),
  ];
  const widths =
    columns < WIDE
      ? fitted(
          SHARES.map(share => Math.round(columns * share)),
          columns,
        )
      : fitted(stepped(rows), columns);
  return rows.map(row => drawn(withThreeCells(row), widths));
}

/** The selected node in full, and in words. */
export function nodeLines(scene: Scene, node: GraphNode): Line[] {
  if ('binding' in node) {
    const {binding} = node;
    return [
      [bold(wordsOf(scene, binding)), `, ${scopePhrase(binding.namespace)}`],
      [
        accent(refText(binding)),
        ` gives ${refText(binding.roleRef)} to ${some(binding.subjects.map(shortText), 6) || 'nobody'}`,
      ],
    ];
  }
  const {end, bindings} = node;
  if (!isSubject(end))
    return [
      [bold(refText(end)), `: ${node.missing ? 'missing' : roleInWords(findRole(scene.state, end), end.namespace)}`],
      [`given by ${count(bindings.length, 'binding')}`],
    ];
  return [
    [bold(refText(end)), ...when(scene.search?.reachesAdmin(end), bad(' has a path to cluster-admin; p shows it'))],
    ...bindings.slice(0, 3).map(binding => [`${wordsOf(scene, binding)}, ${scopePhrase(binding.namespace)}`]),
  ];
}

/** For the command: every subject with its bindings, and each role in words. Without `columns` nothing is shortened. */
export function wholeGraph(
  scene: Scene,
  subjects: {subject: Subject; bindings: Binding[]}[],
  columns?: number,
): Line[] {
  const rows = subjects.flatMap(({subject, bindings}) =>
    subjectRows(scene, subject, bindings, bindings.length).map((row, at) => ({row, binding: bindings[at] as Binding})),
  );
  const natural = naturalWidths(rows.map(({row}) => row));
  const widths = columns ? fitted(natural, columns) : natural;
  const words = new Map<string, Line>();
  for (const {binding} of rows)
    words.set(`${binding.roleRef.name} ${wordsOf(scene, binding)}`, [
      bold(binding.roleRef.name),
      `: ${wordsOf(scene, binding)}`,
    ]);
  const titles: Row = {cells: [bold('SUBJECT'), bold('BINDING'), bold('ROLE')], joints: []};
  return rows.length === 0
    ? []
    : [...[titles, ...rows.map(({row}) => row)].map(row => drawn(withThreeCells(row), widths)), [], ...words.values()];
}
