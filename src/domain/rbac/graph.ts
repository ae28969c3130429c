// Subject → binding → role → rules, as trees that can be entered from either end.

import {aggregatedFrom} from '../../core/overlay.ts';
import {type Query, query} from '../../core/query.ts';
import type {State} from '../../core/state.ts';
import type {Binding, Role, Subject} from '../../kube/objects.ts';
import {refOf, refText} from '../../kube/ref.ts';
import {groupBy, perObject, sortBy, uniqueBy} from '../../util/collections.ts';
import {isDefaultGrant} from './defaults.ts';
import {accountIsMissing, allBindings, findRole, RBAC_KINDS, roleIsMissing, roleRefOf} from './grants.ts';
import {roleInWords} from './in-words.ts';
import type {GraphItem} from './schema.ts';
import {group, impliedGroups, principalKey} from './subjects.ts';

export const GRAPH_KINDS = [...RBAC_KINDS, 'accounts'] as const;

export type Focus = {subject?: Subject; role?: string; namespace?: string; defaults?: boolean};
export type Edge = {subject: Subject; binding: Binding};

const sourcesIn = perObject(({items}: State['clusterRoles']) => perObject((role: Role) => aggregatedFrom(role, items)));

/** The ClusterRoles that a role gathers its rules from. */
export const sourcesOf = (state: State<'clusterRoles'>, role: Role): Role[] =>
  role.aggregates ? sourcesIn(state.clusterRoles)(role) : [];

function namesRole(binding: Binding, typed: string): boolean {
  const role = roleRefOf(binding);
  const [kind = '', ...rest] = typed.split('/');
  return (
    typed === role.name ||
    (kind.toLowerCase() === role.kind.toLowerCase() &&
      [role.name, `${role.namespace}/${role.name}`].includes(rest.join('/')))
  );
}

const edgesBySubject = (edges: Edge[]): Map<string, Edge[]> => groupBy(edges, ({subject}) => refText(subject));

/** The edges in focus, and how many of Kubernetes' own were folded away. Asking for a subject or a role unfolds it. */
type Edges = {edges: Edge[]; folded: number};

export function edgesIn(state: State<(typeof GRAPH_KINDS)[number] | 'version'>, focus: Focus): Edges {
  const {subject: wanted, role, namespace, defaults} = focus;
  const own = wanted && principalKey(wanted);
  const keys = wanted && [own, ...impliedGroups(wanted).map(name => principalKey(group(name)))];
  const inFocus = allBindings(state)
    .filter(binding => !role || namesRole(binding, role))
    .flatMap(binding => uniqueBy(binding.subjects, refText).map(subject => ({subject, binding})))
    .filter(({subject}) => !keys || keys.includes(principalKey(subject)))
    .filter(({binding}) => !namespace || (binding.namespace ?? namespace) === namespace);
  const edges = inFocus.filter(
    ({subject, binding}) =>
      defaults || role || principalKey(subject) === own || !isDefaultGrant(state, binding, subject),
  );
  const ordered = sortBy(
    edgesBySubject(edges),
    ([, [first]]) => (first && principalKey(first.subject) === own ? 0 : 1),
    ([key]) => key,
  );
  return {edges: ordered.flatMap(([, ofSubject]) => ofSubject), folded: inFocus.length - edges.length};
}

export const graphEdges = (focus: Focus): Query<Edges> =>
  query({needs: GRAPH_KINDS, wants: ['version'], within: focus.namespace, run: state => edgesIn(state, focus)});

export const bySubject = (edges: Edge[]): {subject: Subject; bindings: Binding[]}[] =>
  [...edgesBySubject(edges).values()].flatMap(ofSubject =>
    ofSubject[0] ? {subject: ofSubject[0].subject, bindings: ofSubject.map(({binding}) => binding)} : [],
  );

export const graphItems = (state: State<'accounts' | 'roles' | 'clusterRoles'>, edges: Edge[]): GraphItem[] =>
  bySubject(edges).map(({subject, bindings}) => ({
    subject,
    missing: accountIsMissing(state, subject),
    bindings: bindings.map(binding => {
      const role = findRole(state, roleRefOf(binding));
      const sources = role ? sourcesOf(state, role).map(({name}) => name) : [];
      return {
        binding: refOf(binding),
        role: roleRefOf(binding),
        roleMissing: roleIsMissing(state, binding),
        rules: role && !role.unknown ? role.rules : null,
        aggregatedFrom: sources,
        inWords: roleInWords(role, binding.namespace),
        origin: binding.origin,
      };
    }),
  }));
