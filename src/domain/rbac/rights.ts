import type {State} from '../../core/state.ts';
import type {AccessRequest} from '../../kube/access.ts';
import type {Binding, Subject} from '../../kube/objects.ts';
import {refOf, refText} from '../../kube/ref.ts';
import {atMost, fields} from '../../text/blocks.ts';
import {bad, bold, dim, type Line, warn} from '../../text/line.ts';
import {type Column, type Listing, listing, type RowFormat} from '../../text/listing.ts';
import {didYouMean, some} from '../../text/words.ts';
import {append, groupBy, sortBy, unique, when} from '../../util/collections.ts';
import {each, mapEach, type Work} from '../../util/work.ts';
import {liveAtomsOf, ruleFor, targetText} from './atoms.ts';
import {authorizerNotes} from './authorizer.ts';
import {DANGERS, type Danger, dangersIn} from './dangers.ts';
import {isDefaultBinding} from './defaults.ts';
import {boundTo, boundToIdentity, principals, RBAC_KINDS, type RbacKind, scopePhrase, scopeText} from './grants.ts';
import {roleInWords} from './in-words.ts';
import type {RightItem} from './schema.ts';
import {group, identityOf, impliedGroups, MASTERS, nodeNameOf, principalKey} from './subjects.ts';

export type RightsRow = {
  key: string;
  target: AccessRequest;
  namespace?: string;
  /** Verb → the implicit group it comes through, or undefined when the subject holds it itself. */
  verbs: Map<string, string | undefined>;
  bindings: Set<Binding>;
  dangers: Danger[];
  /** Folded into this row: other types with the same verbs in the same scope. */
  alike?: string[];
};

const MATRIX = ['get', 'list', 'watch', 'create', 'update', 'patch', 'delete'];

function* rowsFor(state: State<RbacKind | 'discovery'>, subject: Subject): Work<RightsRow[]> {
  const rows = new Map<string, RightsRow>();
  yield* principals.work(state);
  let seen = 0;
  for (const through of [undefined, ...impliedGroups(subject)]) {
    for (const {binding, role} of boundTo(state, through ? group(through) : subject)) {
      if (++seen % 5 === 0) yield;
      for (const target of (role?.rules ?? []).flatMap(rule => liveAtomsOf(state, rule, binding.namespace))) {
        const key = `${binding.namespace ?? ''} ${targetText(target)}`;
        const row = rows.get(key) ?? {
          key,
          target,
          namespace: binding.namespace,
          verbs: new Map(),
          bindings: new Set(),
          dangers: [],
        };
        rows.set(key, row);
        if (!row.verbs.has(target.verb)) row.verbs.set(target.verb, through);
        row.bindings.add(binding);
      }
    }
  }
  // The same few rows recur in every namespace where a role is bound.
  const judged = new Map<string, Danger[]>();
  const ranks = new Map<number, RightsRow[]>();
  yield* each(rows.values(), row => {
    const verbs = [...row.verbs.keys()];
    const alike = `${Boolean(row.namespace)} ${verbs} ${targetText(row.target)}`;
    row.dangers = judged.get(alike) ?? dangersIn([ruleFor(row.target, verbs)], row.namespace !== undefined);
    judged.set(alike, row.dangers);
    const worst = row.dangers[0] ? DANGERS.indexOf(row.dangers[0]) : DANGERS.length;
    append(ranks, 2 * worst + Number(![...row.verbs.values()].includes(undefined)), row);
  });
  return (yield* mapEach(
    sortBy(ranks, ([rank]) => rank),
    ([, ranked]) => sortBy(ranked, row => row.key),
    1,
  )).flat();
}

/** What is dangerous keeps a row of its own. */
function folded(rows: RightsRow[]): RightsRow[] {
  const kindOf = ({key, dangers, namespace, verbs, target}: RightsRow): string =>
    dangers.length > 0 ? key : `${namespace} ${target.path === undefined} ${[...verbs].sort()}`;
  return [...groupBy(rows, kindOf).values()].flatMap(same => {
    const [first, ...rest] = sortBy(same, ({target}) => Number(targetText(target).includes('/')));
    if (!first || rest.length < 2) return same;
    return {
      ...first,
      alike: rest.map(({target}) => typeInWords(target)),
      bindings: new Set(same.flatMap(({bindings}) => [...bindings])),
    };
  });
}

const typeInWords = (target: AccessRequest): string =>
  targetText(target)
    .replace(/^\*\.\*$/, 'every resource')
    .replace(/^\*\./, 'all of ')
    .replace(/^\*$/, 'all of the core API');

const groupsOf = (row: RightsRow): string[] => unique([...row.verbs.values()].flatMap(through => through ?? []));
const dangerText = ({dangers}: RightsRow): string =>
  (dangers[0]?.id === 'cluster-admin' ? dangers.slice(0, 1) : dangers).map(({ability}) => ability).join(', ');

const verbColumn = (verb: string): Column<RightsRow> => ({
  title: verb === 'watch' ? 'WCH' : verb === 'list' ? 'LST' : verb.slice(0, 3).toUpperCase(),
  priority: 1,
  cell({verbs}) {
    const held = [verb, '*'].filter(candidate => verbs.has(candidate));
    return held.length === 0 ? dim('·') : held.some(candidate => verbs.get(candidate) === undefined) ? '✓' : 'g';
  },
});

const format: RowFormat<RightsRow> = {
  id: row => row.key,
  columns: [
    {title: 'SCOPE', priority: 1, cell: row => scopeText(row.namespace)},
    {
      title: 'RESOURCE',
      priority: 1,
      elastic: true,
      cell: ({dangers, target, alike}) =>
        dangers.length > 0
          ? bad(`! ${typeInWords(target)}`)
          : alike
            ? `${alike.length + 1} ${target.path === undefined ? 'types' : 'URLs'}: ${some([typeInWords(target), ...alike], 1).replace(/ and \d+ more$/, ', …')}`
            : typeInWords(target),
    },
    ...MATRIX.map(verbColumn),
    {
      title: 'OTHER',
      priority: 1,
      cell: row =>
        [...row.verbs.keys()]
          .filter(verb => !MATRIX.includes(verb))
          .join(',')
          .replace('*', 'all'),
    },
    {title: 'DANGER', priority: 2, cell: row => bad(dangerText(row))},
    {title: 'THROUGH GROUP', priority: 2, cell: row => dim(groupsOf(row).join(', '))},
    {title: 'BINDINGS', priority: 3, elastic: true, cell: row => [...row.bindings].map(({name}) => name).join(', ')},
  ],
  detail: row =>
    fields({
      on: `${[typeInWords(row.target), ...(row.alike ?? [])].join(', ')} ${scopePhrase(row.namespace)}`,
      verbs: [...row.verbs]
        .map(([verb, through]) => `${verb === '*' ? 'every verb' : verb}${through ? ` (as ${through})` : ''}`)
        .join(', '),
      danger: row.dangers.length > 0 ? bad(`may ${dangerText(row)}`) : undefined,
      bindings: [...row.bindings].map(refText).join(', '),
    }),
  item: ({target: {verb: _, namespace: __, ...target}, namespace, verbs, bindings, dangers}): RightItem => ({
    namespace: namespace ?? null,
    ...target,
    verbs: [...verbs.keys()],
    implicit: Object.fromEntries([...verbs].flatMap(([verb, through]) => (through ? [[verb, through]] : []))),
    dangers: dangers.map(({id}) => id),
    bindings: [...bindings].map(refOf),
  }),
  ref: row => [...row.bindings].map(refOf)[0],
  namespace: row => row.namespace,
  search: row =>
    `${[targetText(row.target), ...(row.alike ?? [])].join(' ')} ${scopeText(row.namespace)} ${[...row.verbs.keys()].join(' ')}`,
};

export function unboundNote(state: State<RbacKind>, subject: Subject): string[] {
  if (boundTo(state, subject).length > 0) return [];
  const known = principals(state).values.map(principal => refText(principal.subject));
  return [`No binding names ${refText(subject)}${didYouMean(principalKey(subject), known) || '.'}`];
}

function summaryOf(state: State<RbacKind | 'version'>, subject: Subject, namespace?: string): Line[] {
  const own = new Set(boundTo(state, subject));
  const held = boundToIdentity(state, identityOf(subject)).filter(
    bound =>
      bound.role &&
      (bound.binding.namespace ?? namespace) === (namespace ?? bound.binding.namespace) &&
      (own.has(bound) || !isDefaultBinding(state, bound.binding)),
  );
  const byWords = groupBy(held, ({binding, role}) => roleInWords(role, binding.namespace));
  const lines = [...byWords].map(([words, same]): Line => {
    const scopes = unique(same.map(({binding}) => binding.namespace));
    return [
      bold(scopes.includes(undefined) ? 'Cluster-wide' : `In ${some(scopes.map(String))}`),
      `: ${words}`,
      dim(` (${some(unique(same.map(({binding}) => binding.roleRef.name)), 2)})`),
    ];
  });
  return atMost(lines, 5);
}

/** `brief` folds the rows that are alike, for a person to read. */
export const rightsOf = (subject: Subject, namespace?: string, brief = false): Listing<RightsRow> =>
  listing({
    needs: RBAC_KINDS,
    wants: ['discovery', 'authorizer', 'version'],
    within: namespace,
    format,
    empty: 'No rights.',
    *run(state) {
      const rows = yield* rowsFor(state, subject);
      return {
        rows: brief ? folded(rows) : rows,
        summary: summaryOf(state, subject, namespace),
        notes: [
          ...authorizerNotes(state),
          ...[
            ...unboundNote(state, subject),
            ...when(
              refText(subject) === refText(group(MASTERS)),
              `${MASTERS} bypasses RBAC: it may do everything, whatever is listed.`,
            ),
            ...when(
              nodeNameOf(subject.name),
              'A kubelet also holds the rights of Group/system:nodes, and what the Node authorizer gives.',
            ),
          ].map(note => [warn(note)]),
          [
            dim(
              `✓ its own · g through a group it is always in · ! dangerous${subject.kind === 'User' ? " · a user's other groups cannot be seen" : ''}`,
            ),
          ],
        ],
      };
    },
  });
