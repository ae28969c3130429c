import {type AccessRequest, requestText, right} from '../model/access.ts';
import {sortBy, unique, when} from '../model/collections.ts';
import type {AwsAuth, Binding, PolicyRule, Subject} from '../model/objects.ts';
import {lacks} from '../model/query.ts';
import {refOf, refText} from '../model/ref.ts';
import {only, type State} from '../model/state.ts';
import {atMost, fields} from '../text/blocks.ts';
import {dim, type Line, warn} from '../text/line.ts';
import type {Listing, RowFormat, Rows} from '../text/listing.ts';
import {POD_MAKERS} from './dangers.ts';
import {type Grant, grantItem, grantsWhere, RBAC_KINDS, reaches, scopePhrase, scopeText} from './grants.ts';
import {ruleAllows, ruleApplies, ruleText} from './matcher.ts';
import {type Question, resolveQuestion, type Typed} from './question.ts';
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

function iamBehind(awsAuth: AwsAuth | undefined, subject: Subject): string[] | undefined {
  const arns = awsAuth?.identities
    .filter(({username, groups}) =>
      subject.kind === 'Group' ? groups.includes(subject.name) : username === usernameOf(subject),
    )
    .map(({arn}) => arn);
  return arns?.length ? arns : undefined;
}

function rowsOf(state: State, grants: Grant[], aside?: WhoRow['aside'], except: WhoRow[] = []): WhoRow[] {
  const awsAuth = only(state.awsAuth);
  const rows = new Map<string, WhoRow>();
  for (const grant of grants) {
    for (const subject of grant.binding.subjects) {
      const key = refText(subject);
      const row = rows.get(key);
      if (!row) rows.set(key, {key, subject, grants: [grant], aside, iam: iamBehind(awsAuth, subject)});
      else if (row.grants.at(-1) !== grant) row.grants.push(grant);
    }
  }
  // Whoever holds the right itself in a scope has no need of a detour there.
  for (const direct of except) {
    const row = rows.get(direct.key);
    if (!row) continue;
    const scopes = new Set(direct.grants.map(({binding}) => binding.namespace));
    row.grants = scopes.has(undefined) ? [] : row.grants.filter(({binding}) => !scopes.has(binding.namespace));
  }
  for (const row of rows.values())
    if (row.grants.length > 1) row.grants = sortBy(row.grants, ({binding}) => binding.namespace ?? '');
  return sortBy(
    [...rows.values()].filter(row => row.grants.length > 0),
    row => row.key,
  );
}

function answerTo(state: State, {request, everyNamespace, notes}: Question): Rows<WhoRow> {
  const inScope = (binding: Binding): boolean => everyNamespace || reaches(binding, request);
  const matching = (fits: (rule: PolicyRule) => boolean): Grant[] => grantsWhere(state, fits, inScope);
  const rows = rowsOf(
    state,
    matching(rule => ruleAllows(rule, request)),
  );
  const nameless = request.path === undefined && !request.name;
  const limited = nameless
    ? matching(rule => rule.resourceNames !== undefined && ruleApplies(rule, request) && !ruleAllows(rule, request))
    : [];
  const detours = otherWaysToRead(request);
  const indirect = detours.length > 0 ? matching(rule => detours.some(detour => ruleAllows(rule, detour))) : [];
  const beside = [
    'Not listed, as they need no binding: Group/system:masters bypasses RBAC, each node reaches what its own pods use, and other authorizers may allow more.',
    ...when(only(state.awsAuth), 'IAM identities come from aws-auth; access entries kept in the cloud cannot be seen.'),
  ];
  return {
    rows,
    asides: [
      {field: 'limited', title: 'Only for certain names', rows: rowsOf(state, limited, 'named only')},
      ...when(detours.length > 0, {
        field: 'indirect',
        title: 'Can read them another way: by list, by watch, or by running a pod there',
        rows: rowsOf(state, indirect, 'indirect', rows),
      }),
    ],
    notes: [...notes.map(note => [warn(note)]), ...beside.map(note => [dim(note)])],
    extra: {request, notes: [...notes, ...beside]},
  };
}

function otherWaysToRead(request: AccessRequest): AccessRequest[] {
  if (request.path !== undefined || requestText({...request, name: undefined, namespace: undefined}) !== 'get secrets')
    return [];
  return [...['list', 'watch'].map(verb => right(verb, 'secrets', {name: request.name})), ...POD_MAKERS];
}

const firstOf = (row: WhoRow, text: (grant: Grant) => string): string => (row.grants[0] ? text(row.grants[0]) : '');

export const grantLines = ({binding, role, rule}: Grant): Line[] =>
  fields({
    binding: `${refText(binding)} (${scopePhrase(binding.namespace)})`,
    role: refText(role),
    rule: ruleText(rule),
  });

const ASIDES = {
  'named only': 'only for the names in its rule',
  indirect: 'may not get them, but reads them by list, watch or a pod that mounts them',
};

export const whoFormat: RowFormat<WhoRow> = {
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
    {title: 'ROLE', priority: 2, cell: row => firstOf(row, ({role}) => `${role.kind}/${role.name}`)},
    {title: 'RULE', priority: 2, elastic: true, cell: row => firstOf(row, ({rule}) => ruleText(rule))},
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
