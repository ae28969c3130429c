// The graph as lists to walk through: bindings, and the subjects and roles at their two ends.

import {derive} from '../../core/derive.ts';
import type {QuerySpec} from '../../core/query.ts';
import {itemsOf, type State} from '../../core/state.ts';
import type {Binding, Role, Subject} from '../../kube/objects.ts';
import {keyOf, type Ref, refOf, refText} from '../../kube/ref.ts';
import {atMost, MISSING, section} from '../../text/blocks.ts';
import {bad, dim, indent} from '../../text/line.ts';
import {type Listing, listing, type RowFormat, type Rows} from '../../text/listing.ts';
import {age} from '../../text/time.ts';
import {treeLines} from '../../text/tree.ts';
import {append, perObject, unique, uniqueBy, when} from '../../util/collections.ts';
import {each, mapEach, type Work} from '../../util/work.ts';
import {dangersOf} from './dangers.ts';
import {isDefaultBinding} from './defaults.ts';
import {
  accountIsMissing,
  allBindings,
  boundTo,
  findRole,
  principals,
  type RbacKind,
  roleIsMissing,
  roleRefOf,
  scopeText,
} from './grants.ts';
import {bindingTree, GRAPH_KINDS, holdersTree, roleTree, subjectLabel, subjectTree} from './graph.ts';
import {roleInWords} from './in-words.ts';
import {canonical, group, impliedGroups, shortText} from './subjects.ts';

export type GraphState = State<RbacKind | 'accounts' | 'version'>;
/** Rows hold only the object, and judge it when drawn, so that 20,000 of them cost little to list again. */
export type BindingRow = {binding: Binding; state: GraphState};
export type EndRow = {end: Subject | Ref<Role['kind']>; bindings: Binding[]; missing: boolean; state: GraphState};

export const isSubject = (end: EndRow['end']): end is Subject => end.kind !== 'Role' && end.kind !== 'ClusterRole';

const idOf = perObject((binding: Binding) => refText(binding));
const searchText = perObject((binding: Binding) =>
  [binding.name, ...binding.subjects.map(shortText), refText(binding.roleRef), scopeText(binding.namespace)].join(' '),
);

function subjectsCell({binding, state}: BindingRow) {
  const missing = binding.subjects.some(subject => accountIsMissing(state, subject));
  const text = binding.subjects.map(shortText).join(', ') || 'nobody';
  return missing ? bad(`[missing] ${text}`) : text;
}

const bindingFormat: RowFormat<BindingRow> = {
  id: ({binding}) => idOf(binding),
  columns: [
    {
      title: 'SUBJECTS',
      priority: 1,
      elastic: true,
      cell: subjectsCell,
      sortBy: ({binding}) => binding.subjects.map(shortText).join(),
    },
    {title: 'BINDING', priority: 1, cell: ({binding}) => binding.name},
    {
      title: 'ROLE',
      priority: 1,
      cell: ({binding, state}) =>
        roleIsMissing(state, binding) ? bad(`[missing] ${binding.roleRef.name}`) : binding.roleRef.name,
    },
    {title: 'SCOPE', priority: 1, cell: ({binding}) => scopeText(binding.namespace)},
    {
      title: 'MAY',
      priority: 2,
      elastic: true,
      cell: ({binding, state}) => roleInWords(findRole(state, roleRefOf(binding)), binding.namespace),
    },
    {
      title: 'AGE',
      priority: 2,
      cell: ({binding}, now) => dim(age(binding.created, now)),
      sortBy: ({binding}) => binding.created ?? '',
    },
  ],
  detail: ({binding, state}) => [
    ...atMost(
      binding.subjects.map(subject => subjectLabel(state, subject)),
      200,
    ),
    ...treeLines(bindingTree(state, binding), '└─ ', '   '),
  ],
  ref: ({binding}) => refOf(binding),
  namespace: ({binding}) => binding.namespace,
  search: ({binding}) => searchText(binding),
};

/** With `inherited`, a subject also has what its groups were given beyond Kubernetes' own. */
export const bindingsAt = (state: State<RbacKind | 'version'>, end: EndRow['end'], inherited = false): Binding[] =>
  isSubject(end)
    ? unique([
        ...boundTo(state, end).map(({binding}) => binding),
        ...(inherited ? impliedGroups(end) : []).flatMap(name =>
          boundTo(state, group(name)).flatMap(({binding}) => (isDefaultBinding(state, binding) ? [] : binding)),
        ),
      ])
    : allBindings(state).filter(
        binding =>
          binding.roleRef.name === end.name &&
          binding.roleRef.kind === end.kind &&
          (end.kind === 'ClusterRole' || binding.namespace === end.namespace),
      );

const sources = {needs: GRAPH_KINDS, wants: ['version']} as const;

/** What is dangerous cluster-wide comes first, then what names something missing, and Kubernetes' own last. */
const ranking = derive(['roles', 'clusterRoles', 'version'], function* (state) {
  yield;
  return perObject((binding: Binding): number => {
    if (isDefaultBinding(state, binding)) return 4;
    const role = findRole(state, roleRefOf(binding));
    const isDangerous = dangersOf(role, binding.namespace).length > 0;
    return isDangerous && !binding.namespace ? 0 : !role ? 1 : isDangerous ? 2 : 3;
  });
});

export const bindingsListing = (end?: EndRow['end']): Listing<BindingRow> =>
  listing({
    ...sources,
    format: bindingFormat,
    empty: end ? `No binding names ${refText(end)}.` : 'No bindings.',
    *run(state) {
      const ranks: BindingRow[][] = [[], [], [], [], []];
      if (end && isSubject(end)) yield* principals.work(state);
      const rank = ranking(state);
      yield* each(
        end ? bindingsAt(state, end, true) : allBindings(state),
        binding => ranks[rank(binding)]?.push({binding, state}),
        500,
      );
      return {rows: ([] as BindingRow[]).concat(...ranks)};
    },
  });

const endFormat: RowFormat<EndRow> = {
  id: ({end}) => refText(end),
  columns: [
    {title: 'KIND', priority: 1, cell: ({end}) => end.kind},
    {title: 'NAME', priority: 1, cell: ({end, missing}) => (missing ? bad(`${end.name}${MISSING.text}`) : end.name)},
    {title: 'NAMESPACE', priority: 1, cell: ({end}) => end.namespace ?? ''},
    {
      title: 'BINDINGS',
      priority: 1,
      cell: ({bindings}) => String(bindings.length),
      sortBy: ({bindings}) => bindings.length,
    },
  ],
  detail({end, bindings, missing}, _, state) {
    const shown = bindings.slice(0, 100);
    const more = when(bindings.length > shown.length, [
      dim(`… and ${bindings.length - shown.length} more; Enter lists them all`),
    ]);
    if (isSubject(end)) return [...treeLines(subjectTree(state, end, shown, bindings.length < 10)), ...more];
    const holders = shown.flatMap(binding => treeLines(holdersTree(state, binding)));
    return [...treeLines(roleTree(state, end, missing)), ...section('Bound by', holders), ...indent(more)];
  },
  ref: ({end}) => end,
  namespace: ({end}) => end.namespace,
  search: ({end}) => (isSubject(end) ? shortText(end) : refText(end)),
};

const ends = (empty: string, run: QuerySpec<Rows<EndRow>, RbacKind | 'accounts' | 'version'>['run']): Listing<EndRow> =>
  listing({...sources, format: endFormat, empty, run});

function* ownFirst(state: State<'roles' | 'clusterRoles' | 'version'>, rows: EndRow[]): Work<EndRow[]> {
  const isDefault = ({bindings, end}: EndRow): boolean =>
    bindings.length > 0 ? bindings.every(binding => isDefaultBinding(state, binding)) : end.name.startsWith('system:');
  const byKey = new Map<string, EndRow>();
  yield* each(
    rows,
    row => byKey.set(`${Number(isDefault(row))}${row.end.kind}\0${row.end.namespace ?? ''}\0${row.end.name}`, row),
    2000,
  );
  yield;
  return [...byKey.keys()].sort().map(key => byKey.get(key) as EndRow);
}

export const subjectsListing = ends('No subjects.', function* (state) {
  const rows = yield* mapEach(
    (yield* principals.work(state)).values,
    ({subject, bound}): EndRow => ({
      end: subject,
      bindings: bound.map(({binding}) => binding),
      missing: accountIsMissing(state, subject),
      state,
    }),
  );
  return {rows: yield* ownFirst(state, rows)};
});

export const rolesListing = ends('No roles.', function* (state) {
  const byRole = new Map<string, Binding[]>();
  yield* each(allBindings(state), binding => append(byRole, refText(roleRefOf(binding)), binding), 2000);
  const existing = [...itemsOf(state.clusterRoles), ...itemsOf(state.roles)].map(role => ({
    end: refOf(role),
    bindings: byRole.get(refText(role)) ?? [],
    missing: false,
    state,
  }));
  yield;
  const missing = [...byRole.values()].flatMap(bindings =>
    bindings[0] && roleIsMissing(state, bindings[0])
      ? {end: roleRefOf(bindings[0]), bindings, missing: true, state}
      : [],
  );
  return {rows: yield* ownFirst(state, [...missing, ...existing])};
});

/** Both ends of one binding, its subjects and then its role, or only one `side`. */
export const endsListing = (ref: Ref, side?: 'subjects' | 'role'): Listing<EndRow> =>
  ends('This binding no longer exists, or names nobody.', function* (state) {
    const binding = state[ref.kind === 'RoleBinding' ? 'roleBindings' : 'clusterRoleBindings'].items.get(keyOf(ref));
    if (!binding) return {rows: []};
    yield* principals.work(state);
    const row = (end: EndRow['end']): EndRow => ({
      end,
      bindings: bindingsAt(state, end),
      missing: isSubject(end) ? accountIsMissing(state, end) : roleIsMissing(state, binding),
      state,
    });
    const subjects = side === 'role' ? [] : uniqueBy(binding.subjects.map(canonical), refText);
    return {rows: [...subjects, ...when(side !== 'subjects', roleRefOf(binding))].map(row)};
  });
