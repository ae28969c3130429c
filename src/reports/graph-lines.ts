// The binding graph in three columns: subjects, bindings and roles. Each row is one edge. A subject or a role is named
// once, and its edges meet there. It needs no colour.

import {sum} from 'es-toolkit';
import type {Chain} from '../domain/escalation/moves.ts';
import type {Search} from '../domain/escalation/search.ts';
import type {GraphState} from '../domain/rbac/browse.ts';
import {dangersOf} from '../domain/rbac/dangers.ts';
import {accountIsMissing, boundTo, boundToIdentity, findRole, roleIsMissing, roleRefOf} from '../domain/rbac/grants.ts';
import {roleInWords} from '../domain/rbac/in-words.ts';
import {identityOf, principalKey, shortText} from '../domain/rbac/subjects.ts';
import type {Binding, Subject} from '../kube/objects.ts';
import {keyOf, refText} from '../kube/ref.ts';
import {type LaneRow, laneRows} from '../text/lanes.ts';
import {accent, bad, bold, dim, fit, type Line, type Span, type Style, textWidth, warn, widthOf} from '../text/line.ts';
import {shortenerFor} from '../text/shorten-names.ts';
import {narrowed} from '../text/table.ts';

export type GraphEdge = {subject?: Subject; binding: Binding};
/** Without a `search`, paths to cluster-admin are not marked. */
export type GraphSource = {state: GraphState; search?: Search};

/** `mark` stands before the name, and is never shortened away. */
type Name = Span & {mark?: string};

const LIT: Style = {tone: 'accent', bold: true};
const MARK_WIDTH = 2;
const MOST_LANES = 4;
const NARROWEST_NAME = 6;
/** The role in words is shown only where this much room is left for it. */
const NARROWEST_WORDS = 14;
/** In a long printout, a name is repeated after this many rows, so that it is on the same screen as its edges. */
const SCREENFUL = 20;

export const GRAPH_LEGEND: Line = [
  bad('↑'),
  dim(' reaches admin   '),
  bad('!'),
  dim(' dangerous   '),
  warn('?'),
  dim(' missing'),
];

/** The search is over RBAC alone, so a subject that a cloud has given something is asked about with those grants. */
export function chainOf({state, search}: GraphSource, subject: Subject): Chain | undefined {
  const hasCloudGrants = boundTo(state, subject).some(({binding}) => binding.origin);
  const withCloud = hasCloudGrants ? search?.chainOfGrants(boundToIdentity(state, identityOf(subject))) : undefined;
  return withCloud ?? search?.chainOf(subject);
}

function subjectName(source: GraphSource, subject: Subject | undefined): Name {
  if (!subject) return dim('nobody');
  const text = shortText(subject);
  if (accountIsMissing(source.state, subject)) return {text, tone: 'warn', mark: '?'};
  return chainOf(source, subject) ? {text, tone: 'bad', mark: '↑'} : {text};
}

/** A cloud's grant has no name of its own, so it goes by its kind. */
const bindingName = ({kind, name, namespace, origin}: Binding): string =>
  keyOf({namespace, name: origin ? `(${kind})` : name});

function roleName({state}: GraphSource, binding: Binding): Name {
  const text = binding.roleRef.name;
  if (roleIsMissing(state, binding)) return {text, tone: 'warn', mark: '?'};
  const isDangerous = dangersOf(findRole(state, roleRefOf(binding)), binding.namespace).length > 0;
  return isDangerous ? {text, tone: 'bad', mark: '!'} : {text};
}

export const roleWords = ({state}: GraphSource, binding: Binding): string =>
  roleIsMissing(state, binding)
    ? 'nothing: the role is missing'
    : roleInWords(findRole(state, roleRefOf(binding)), binding.namespace);

const markWidth = (names: readonly Name[]): number => (names.some(({mark}) => mark) ? MARK_WIDTH : 0);

const naturalWidth = (names: readonly Name[], title: string): number =>
  markWidth(names) + names.reduce((widest, {text}) => Math.max(widest, textWidth(text)), title.length);

/** Returns the function that shortens one of the column's names to the width, and puts its mark before it. */
function labellerFor(names: readonly Name[], width: number): (name: Name, style?: Style) => Line {
  const margin = markWidth(names);
  const texts = names.map(({text}) => text);
  const shortened = shortenerFor(texts, width - margin);
  return ({text, tone, mark = ''}, style) => [
    {text: mark.padEnd(margin), tone},
    {text: shortened(text), ...style},
  ];
}

/** The name, and then a line up to the column's edge. */
function leadingOn(name: Line, width: number, isLit: boolean): Line {
  const rule = ` ${'─'.repeat(Math.max(0, width - widthOf(name)))}`;
  return [...name, isLit ? accent(rule) : dim(rule)];
}

type GraphLayout = {
  /** Without one, nothing is shortened. */
  width?: number;
  selected?: number;
  /** How far from its name an edge of a subject or a role may be. */
  longest: {subject: number; role: number};
  withWords: boolean;
};

/** One edge: its three names, and the lines from its binding to either end. */
type DrawnEdge = {subject: Name; binding: Name; role: Name; toSubject: LaneRow; toRole: LaneRow; words(): string};

function rowsOf(source: GraphSource, edges: readonly GraphEdge[], {selected, longest}: GraphLayout): DrawnEdge[] {
  const subjectKeys = edges.map(({subject}, at) => (subject ? principalKey(subject) : String(at)));
  const roleKeys = edges.map(({binding}) => refText(roleRefOf(binding)));
  const left = laneRows(subjectKeys, {side: 'left', mostLanes: MOST_LANES, longest: longest.subject, selected});
  const right = laneRows(roleKeys, {side: 'right', mostLanes: MOST_LANES, longest: longest.role, selected});
  // A role gives the most where it is bound cluster-wide, so such a binding decides how its one name is marked.
  const clusterWide = new Map(edges.flatMap(({binding}, at) => (binding.namespace ? [] : [[roleKeys[at], binding]])));
  return edges.map(({subject, binding}, at) => {
    const widest = (longest.role > 0 && clusterWide.get(roleKeys[at])) || binding;
    return {
      subject: subjectName(source, subject),
      binding: {text: bindingName(binding)},
      role: roleName(source, widest),
      toSubject: left[at] as LaneRow,
      toRole: right[at] as LaneRow,
      words: () => roleWords(source, widest),
    };
  });
}

function drawEdges(
  source: GraphSource,
  edges: readonly GraphEdge[],
  layout: GraphLayout,
): {header: Line; rows: Line[]} {
  const rows = rowsOf(source, edges, layout);
  const subjects = rows.map(({subject}) => subject);
  const bindings = rows.map(({binding}) => binding);
  const roles = rows.map(({role}) => role);
  // A space stands on either side of each set of lanes.
  const leftGap = widthOf(rows[0]?.toSubject.line ?? []) + 2;
  const rightGap = widthOf(rows[0]?.toRole.line ?? []) + 2;
  const natural = [naturalWidth(subjects, 'WHO'), naturalWidth(bindings, 'BINDING'), naturalWidth(roles, 'ROLE')];
  const spare = layout.width === undefined ? 0 : layout.width - sum(natural) - leftGap - rightGap;
  const least = natural.map(() => NARROWEST_NAME);
  const [subjectWidth = 0, bindingWidth = 0, roleWidth = 0] = narrowed(natural, least, -spare);
  const subjectLabel = labellerFor(subjects, subjectWidth);
  const bindingLabel = labellerFor(bindings, bindingWidth);
  const roleLabel = labellerFor(roles, roleWidth);

  function subjectPart({subject, toSubject: {isNamed, isLit, line}}: DrawnEdge): Line {
    if (!isNamed) return [' '.repeat(subjectWidth + 1), ...line];
    return [...leadingOn(subjectLabel(subject, isLit ? LIT : {}), subjectWidth, isLit), ...line];
  }
  function rolePart({role, toRole: {isNamed, isLit, line}, words}: DrawnEdge): Line {
    if (!isNamed) return line;
    const label = roleLabel(role, isLit ? LIT : {});
    const withWords = layout.withWords && spare >= NARROWEST_WORDS;
    return [...line, ' ', ...(withWords ? [...fit(label, roleWidth + 2), dim(words())] : label)];
  }
  const bindingPart = ({binding}: DrawnEdge, isSelected: boolean): Line =>
    leadingOn(bindingLabel(binding, isSelected ? {...LIT, inverse: true} : {}), bindingWidth, isSelected);

  const titles = [
    `${' '.repeat(markWidth(subjects))}WHO`.padEnd(subjectWidth + leftGap),
    'BINDING'.padEnd(bindingWidth + rightGap),
    `${' '.repeat(markWidth(roles))}ROLE`,
  ];
  return {
    header: [dim(titles.join(''))],
    rows: rows.map((row, at) => [
      ...subjectPart(row),
      ' ',
      ...bindingPart(row, at === layout.selected),
      ...rolePart(row),
    ]),
  };
}

/** For the UI: the edges that are in view, with the selected one highlighted from its subject to its role. */
export const graphInView = (source: GraphSource, edges: readonly GraphEdge[], selected: number, width: number) =>
  drawEdges(source, edges, {width, selected, longest: {subject: edges.length, role: edges.length}, withWords: true});

/** For the command: every edge, then each role in words. A pipe has no `width`, and gets the role on every row. */
export function wholeGraph(
  source: GraphSource,
  subjects: {subject: Subject; bindings: Binding[]}[],
  width?: number,
): Line[] {
  const edges = subjects.flatMap(({subject, bindings}) => bindings.map(binding => ({subject, binding})));
  if (edges.length === 0) return [];
  const longest = {subject: SCREENFUL, role: width === undefined ? 0 : SCREENFUL};
  const {header, rows} = drawEdges(source, edges, {width, longest, withWords: false});
  const glossary = new Map<string, Line>();
  for (const {binding} of edges) {
    const [role, words] = [binding.roleRef.name, roleWords(source, binding)];
    glossary.set(`${role} ${words}`, [bold(role), `: ${words}`]);
  }
  return [header, ...rows, [], ...glossary.values()];
}
