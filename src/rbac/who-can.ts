import type {AccessRequest} from '../model/access.ts';
import {append, compare, sortBy, unique, when} from '../model/collections.ts';
import {derive} from '../model/derive.ts';
import type {AwsAuth, Binding, PolicyRule, Role, Subject} from '../model/objects.ts';
import {lacks} from '../model/query.ts';
import {refOf, refText} from '../model/ref.ts';
import {only, type State} from '../model/state.ts';
import {each, mapEach, type Work} from '../model/work.ts';
import {atMost, fields} from '../text/blocks.ts';
import {dim, type Line, warn} from '../text/line.ts';
import type {Listing, RowFormat, Rows} from '../text/listing.ts';
import {detourFor} from './detours.ts';
import {
  allBindings,
  findRole,
  type Grant,
  grantItem,
  grantsWhere,
  RBAC_KINDS,
  reaches,
  roleRefOf,
  scopePhrase,
  scopeText,
} from './grants.ts';
import {mentionsAny, ruleAllows, ruleApplies, ruleText} from './matcher.ts';
import {type Question, resolveQuestion, type Typed} from './question.ts';
import {type SharedRules, sharedRules} from './shared-rules.ts';
import {SubjectMap} from './subject-map.ts';
import {isEveryone, meaningOf, shortText, usernameOf} from './subjects.ts';

export type WhoRow = {
  key: string;
  subject: Subject;
  grants: Grant[];
  /** Set on a row that is not part of the answer itself. */
  aside?: 'named only' | 'indirect';
  /** On EKS: the IAM identities that aws-auth maps to this subject. */
  iam?: string[];
};

function iamBehind(awsAuth: AwsAuth, subject: Subject): string[] | undefined {
  const arns = awsAuth.identities
    .filter(({username, groups}) =>
      subject.kind === 'Group' ? groups.includes(subject.name) : username === usernameOf(subject),
    )
    .map(({arn}) => arn);
  return arns.length > 0 ? arns : undefined;
}

type Ranked = {key: string; subject: Subject; rank: number};
type Naming = {binding: Binding; role: Role; namespace: string | undefined; subjects: Ranked[]};
type RuleSet = {rules: PolicyRule[]; resources: string[]; bindings: Naming[]};
type Found = {rule: PolicyRule; bindings: Naming[]};

/** The bindings of each set of rules, with their subjects numbered in the answer's order, so that a question sorts nothing. */
const rankedBindings = derive(RBAC_KINDS, function* (state) {
  const subjects = new SubjectMap<Ranked>();
  const ranked = (subject: Subject): Ranked =>
    subjects.get(subject) ?? subjects.add(subject, {key: refText(subject), subject, rank: 0});
  const byRules = new Map<SharedRules, Naming[]>();
  const add = (binding: Binding): void => {
    const role = findRole(state, roleRefOf(binding));
    if (role)
      append(byRules, sharedRules(role), {
        binding,
        role,
        namespace: binding.namespace,
        subjects: binding.subjects.map(ranked),
      });
  };
  yield* each(allBindings(state), add, 1000);
  yield;
  for (const [rank, entry] of subjects.values.sort((a, b) => (a.key < b.key ? -1 : 1)).entries()) entry.rank = rank;
  const ruleSets = yield* mapEach(
    byRules,
    ([{rules}, bindings]): RuleSet => ({rules, resources: rules.flatMap(({resources = []}) => resources), bindings}),
    1000,
  );
  return {ruleSets, subjects: subjects.values.length};
});

/** Cluster-wide grants first, then by namespace. */
const byScope = ({binding: one}: Grant, {binding: other}: Grant): number =>
  compare(one.namespace ?? '', other.namespace ?? '');

/** By rank, with holes. */
function rowsOf(state: State, found: Found[], aside?: WhoRow['aside']): (WhoRow | undefined)[] {
  const awsAuth = only(state.awsAuth);
  const rows = new Array<WhoRow | undefined>(rankedBindings(state).subjects).fill(undefined);
  for (const {rule, bindings} of found) {
    for (const {binding, role, subjects} of bindings) {
      const grant = {binding, role, rule};
      for (const {key, subject, rank} of subjects) {
        const row = rows[rank];
        if (!row) rows[rank] = {key, subject, grants: [grant], aside, iam: awsAuth && iamBehind(awsAuth, subject)};
        else if (row.grants.at(-1) !== grant) row.grants.push(grant);
      }
    }
  }
  for (const row of rows) if (row && row.grants.length > 1) row.grants.sort(byScope);
  return rows;
}

/** Whoever holds the right itself in a scope has no need of a detour there. */
function withoutDirect(row: WhoRow | undefined, direct: WhoRow | undefined): WhoRow | undefined {
  if (!row || !direct) return row;
  const scopes = new Set(direct.grants.map(({binding}) => binding.namespace));
  const grants = scopes.has(undefined) ? [] : row.grants.filter(({binding}) => !scopes.has(binding.namespace));
  return grants.length > 0 ? {...row, grants} : undefined;
}

const present = (rows: (WhoRow | undefined)[]): WhoRow[] => rows.filter(row => row !== undefined);

function* answerTo(state: State, {request, everyNamespace, notes}: Question): Work<Rows<WhoRow>> {
  const {ruleSets} = yield* rankedBindings.work(state);
  const found: Record<'direct' | 'limited' | 'indirect', Found[]> = {direct: [], limited: [], indirect: []};
  const nameless = request.path === undefined && !request.name;
  const detour = detourFor(request);
  const mayFit = request.path === undefined ? mentionsAny([request, ...(detour?.through ?? [])]) : () => true;
  const match = (ruleSet: RuleSet): void => {
    if (!mayFit(ruleSet)) return;
    const {rules, bindings: all} = ruleSet;
    const bindings = everyNamespace ? all : all.filter(naming => reaches(naming, request));
    if (bindings.length === 0) return;
    const before = found.direct.length;
    for (const rule of rules) {
      if (ruleAllows(rule, request)) found.direct.push({rule, bindings});
      else if (nameless && rule.resourceNames && ruleApplies(rule, request)) found.limited.push({rule, bindings});
    }
    if (detour && found.direct.length === before)
      for (const rule of rules) if (detour.fits(rule)) found.indirect.push({rule, bindings});
  };
  yield* each(ruleSets, match, 2000);
  const direct = rowsOf(state, found.direct);
  yield;
  const indirect = present(
    rowsOf(state, found.indirect, 'indirect').map((row, rank) => withoutDirect(row, direct[rank])),
  );
  const beside = [
    'Not listed, as they need no binding: Group/system:masters bypasses RBAC, each node reaches what its own pods use, and other authorizers may allow more.',
    ...when(only(state.awsAuth), 'IAM identities come from aws-auth; access entries kept in the cloud cannot be seen.'),
  ];
  return {
    rows: present(direct),
    asides: [
      {field: 'limited', title: 'Only for certain names', rows: present(rowsOf(state, found.limited, 'named only'))},
      ...(detour ? [{field: 'indirect', title: detour.title, rows: indirect}] : []),
    ],
    notes: [...notes.map(note => [warn(note)]), ...beside.map(note => [dim(note)])],
    extra: {request, notes: [...notes, ...beside]},
  };
}

const firstOf = (row: WhoRow, text: (grant: Grant) => string): string => (row.grants[0] ? text(row.grants[0]) : '');

const grantLines = ({binding, role, rule}: Grant): Line[] =>
  fields({
    binding: `${refText(binding)} (${scopePhrase(binding.namespace)})`,
    role: refText(role),
    rule: ruleText(rule),
  });

const ASIDES = {
  'named only': 'only for the names in its rule',
  indirect: 'does not hold this right, but the rule below comes to the same',
};

const whoFormat: RowFormat<WhoRow> = {
  id: row => `${row.aside} ${row.key}`,
  columns: [
    {
      title: 'SUBJECT',
      priority: 1,
      cell: ({subject}) => (isEveryone(subject) ? warn(shortText(subject)) : shortText(subject)),
    },
    {
      title: 'SCOPE',
      priority: 1,
      cell: row =>
        `${firstOf(row, ({binding}) => scopeText(binding.namespace))}${row.grants.length > 1 ? ` +${row.grants.length - 1}` : ''}`,
    },
    {title: 'HOW', priority: 1, cell: row => (row.aside ? warn(row.aside) : 'direct')},
    {title: 'BINDING', priority: 1, cell: row => firstOf(row, ({binding}) => binding.name)},
    {
      title: 'ROLE',
      priority: 2,
      elastic: true,
      keep: 20,
      cell: row => firstOf(row, ({role}) => `${role.kind}/${role.name}`),
    },
    {title: 'RULE', priority: 2, elastic: true, keep: 18, cell: row => firstOf(row, ({rule}) => ruleText(rule))},
    {
      title: 'WHO THAT IS',
      priority: 2,
      elastic: true,
      cell: row => dim([meaningOf(row.subject) ?? [], row.iam ?? []].flat().join('; ')),
    },
  ],
  detail: row => [
    ...fields({
      subject: row.key,
      'that is': meaningOf(row.subject),
      IAM: row.iam?.join(', '),
      how: row.aside && ASIDES[row.aside],
    }),
    ...atMost(
      row.grants.flatMap((grant, at) => (at > 0 ? [[], ...grantLines(grant)] : grantLines(grant))),
      400,
    ),
  ],
  item: ({subject, grants, iam}) => ({subject, meaning: meaningOf(subject), iam, grants: grants.map(grantItem)}),
  unfold: row => row.grants.map(grant => ({...row, grants: [grant]})),
  ref: row => row.grants[0] && refOf(row.grants[0].binding),
  search: row =>
    [
      row.key,
      row.aside,
      ...unique(row.grants.flatMap(({binding, role}) => [binding.name, binding.namespace, role.name])),
    ].join(' '),
};

export function whoCan(typed: Typed): Listing<WhoRow> {
  const question = (state: State): Question => resolveQuestion(state, typed);
  return {
    needs: ['clusterRoles', 'clusterRoleBindings'],
    wants: ['roles', 'roleBindings', 'discovery', 'awsAuth'],
    alsoNeeds(state) {
      const {request, everyNamespace} = question(state);
      // One failing API group is no gap, but with no discovery at all the type may have been misread.
      const blind = request.path === undefined && state.discovery.items.size === 0 && lacks(state, ['discovery']);
      return [...(everyNamespace || request.namespace ? RBAC_KINDS : []), ...when(blind, 'discovery' as const)];
    },
    within: /^(ns|namespaces?)\//i.test(typed.target) ? undefined : typed.namespace,
    format: whoFormat,
    empty: 'No binding allows this.',
    run: state => (state.discovery.coverage.is === 'loading' ? {rows: []} : answerTo(state, question(state))),
  };
}

/** The subjects that may make a request, for other subjects' evidence. */
export function holdersOf(state: State, request: AccessRequest): Subject[] {
  const grants = grantsWhere(
    state,
    rule => ruleAllows(rule, request),
    binding => reaches(binding, request),
  );
  const subjects = new Map(
    grants.flatMap(({binding}) => binding.subjects.map(subject => [refText(subject), subject] as const)),
  );
  return sortBy(subjects, ([key]) => key).map(([, subject]) => subject);
}
