// The rows of the graph. Each is one edge: a subject, a binding that names it, and so that binding's role.
import type {Binding, Subject} from '../../../kube/objects.ts';
import {refText} from '../../../kube/ref.ts';
import {type Listing, listing, type RowFormat} from '../../../text/listing.ts';
import {append, sortBy} from '../../../util/collections.ts';
import {each, type Work} from '../../../util/work.ts';
import {type BindingRow, bindingsAt, type EndRow, type GraphState, isSubject, ranking, sources} from '../browse.ts';
import {isDefaultBinding, isDefaultGrant} from '../defaults.ts';
import {allBindings, principals, scopeText} from '../grants.ts';
import {edgesIn, type Focus} from '../graph.ts';
import {canonical, group, impliedGroups, principalKey, shortText} from '../subjects.ts';
import {bindingsListing} from './browse.ts';

/** A binding that names nobody has one edge, without a subject. */
export type EdgeRow = BindingRow & {subject?: Subject};

const whoOf = ({subject}: EdgeRow): string => (subject ? shortText(subject) : 'nobody');

const bindingFormat = bindingsListing().format;
const format: RowFormat<EdgeRow> = {
  ...bindingFormat,
  id: row => `${bindingFormat.id(row)} ${whoOf(row)}`,
  columns: [
    {title: 'WHO', priority: 1, cell: whoOf},
    {title: 'BINDING', priority: 1, cell: ({binding}) => `${binding.namespace ?? ''}/${binding.name}`},
    {title: 'ROLE', priority: 1, cell: ({binding}) => binding.roleRef.name},
  ],
  search(row) {
    const {name, roleRef, namespace} = row.binding;
    return `${name} ${whoOf(row)} ${refText(roleRef)} ${scopeText(namespace)}`;
  },
};

type SubjectBindings = {subject?: Subject; bindings: Binding[]};

/** A subject's edges stay together. The riskiest subjects come first, beside others who hold the same role. */
function* inGraphOrder(state: GraphState, subjects: Iterable<SubjectBindings>): Work<EdgeRow[]> {
  const rank = ranking(state);
  const byRankAndRole: Map<string, EdgeRow[]>[] = [];
  const add = ({subject, bindings}: SubjectBindings): void => {
    const ordered = sortBy(bindings, rank, ({roleRef}) => roleRef.name);
    const [riskiest] = ordered;
    if (!riskiest) return;
    const byRole = byRankAndRole[rank(riskiest)] ?? new Map<string, EdgeRow[]>();
    byRankAndRole[rank(riskiest)] = byRole;
    for (const binding of ordered) append(byRole, riskiest.roleRef.name, {subject, binding, state});
  };
  yield* each(subjects, add, 200);
  return byRankAndRole.flatMap(byRole => [...byRole.values()]).flat();
}

type EdgeTest = (binding: Binding, subject?: Subject) => boolean;

function* subjectsWith(state: GraphState, wanted: EdgeTest): Iterable<SubjectBindings> {
  for (const {subject, bound} of principals(state).values)
    yield {subject, bindings: bound.map(({binding}) => binding).filter(binding => wanted(binding, subject))};
  for (const binding of allBindings(state))
    if (binding.subjects.length === 0 && wanted(binding)) yield {bindings: [binding]};
}

/** Kubernetes' own grants would crowd out the cluster's. Those of cluster-admin are few, and matter. */
function isWorthDrawing(state: GraphState, binding: Binding, subject?: Subject): boolean {
  if (binding.roleRef.name === 'cluster-admin') return true;
  return subject ? !isDefaultGrant(state, binding, subject) : !isDefaultBinding(state, binding);
}

/** Its own edges, and then those of the groups that it is always in. */
function edgesOfSubject(state: GraphState, subject: Subject): EdgeRow[] {
  const bindings = sortBy(bindingsAt(state, subject, true), ranking(state), ({roleRef}) => roleRef.name);
  return [canonical(subject), ...impliedGroups(subject).map(group)].flatMap(named =>
    bindings
      .filter(binding => binding.subjects.some(each => principalKey(each) === principalKey(named)))
      .map(binding => ({subject: named, binding, state})),
  );
}

function* edgesOf(state: GraphState, end: EndRow['end'] | undefined): Work<EdgeRow[]> {
  yield* principals.work(state);
  if (end && isSubject(end)) return edgesOfSubject(state, end);
  const ofRole = end && new Set(bindingsAt(state, end));
  const wanted: EdgeTest = (binding, subject) => ofRole?.has(binding) ?? isWorthDrawing(state, binding, subject);
  return yield* inGraphOrder(state, subjectsWith(state, wanted));
}

/** All the edges of one subject or role, or else those that do not come with Kubernetes. */
export const edgesListing = (end?: EndRow['end']): Listing<EdgeRow> =>
  listing({
    ...sources,
    format,
    empty: end ? `No binding names ${refText(end)}.` : "There are no bindings but Kubernetes' own.",
    *run(state) {
      return {rows: yield* edgesOf(state, end)};
    },
  });

/** The edges that the command `graph` draws. */
export const focusedEdges = (focus: Focus): Listing<EdgeRow> =>
  listing({
    ...sources,
    within: focus.namespace,
    format,
    empty: 'No binding fits.',
    run: state => ({rows: edgesIn(state, focus).edges.map(edge => ({...edge, state}))}),
  });
