import {lacks} from '../../core/query.ts';
import {only, type State} from '../../core/state.ts';
import type {AccessRequest} from '../../kube/access.ts';
import type {AwsAuth, Subject} from '../../kube/objects.ts';
import {refOf, refText} from '../../kube/ref.ts';
import {atMost, fields} from '../../text/blocks.ts';
import {dim, type Line, warn} from '../../text/line.ts';
import {type Listing, listing, type RowFormat, type Rows} from '../../text/listing.ts';
import {perObject, sortBy, unique, when} from '../../util/collections.ts';
import {each, type Work} from '../../util/work.ts';
import {ALLOWS_ALL, allowsAll, authorizerNotes} from './authorizer.ts';
import {detourFor} from './detours.ts';
import {
  type Grant,
  grantItem,
  grantsWhere,
  RBAC_KINDS,
  type RbacKind,
  reaches,
  scopePhrase,
  scopeText,
} from './grants.ts';
import {ruleAllows, ruleApplies, ruleText, spellingsOf, textOfRule} from './matcher.ts';
import {type Question, resolveQuestion, type Typed} from './question.ts';
import {type BoundRule, CLUSTER_WIDE, type RuleIndex, ruleIndex} from './rule-index.ts';
import type {HolderItem} from './schema.ts';
import {isEveryone, meaningOf, shortText, usernameOf} from './subjects.ts';

export type WhoRow = {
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

type Held = Grant & {scope: number};
/** Each subject's grants, by its rank. */
type Holders = (Held[] | undefined)[];

function holdersIn(index: RuleIndex, found: BoundRule[]): Holders {
  const holders: Holders = new Array(index.subjects.length).fill(undefined);
  for (const {rule, bindings} of found) {
    for (const alike of bindings) {
      for (const {binding, role, scope, ranks} of alike) {
        const grant = {binding, role, rule, scope};
        for (const rank of ranks) {
          const grants = holders[rank];
          if (grants) grants.push(grant);
          else holders[rank] = [grant];
        }
      }
    }
  }
  return holders;
}

/** Whoever holds the right itself in a scope has no need of a detour there. */
function withoutDirect(detours: Held[] | undefined, direct: Held[] | undefined): Held[] | undefined {
  if (!detours || !direct) return detours;
  const scopes = new Set(direct.map(({scope}) => scope));
  return scopes.has(CLUSTER_WIDE) ? undefined : detours.filter(({scope}) => !scopes.has(scope));
}

function rowsOf(state: State<'awsAuth'>, index: RuleIndex, holders: Holders, aside?: WhoRow['aside']): WhoRow[] {
  const awsAuth = only(state.awsAuth);
  const rows: WhoRow[] = [];
  holders.forEach((grants, rank) => {
    const subject = index.subjects[rank];
    if (!grants?.length || !subject) return;
    if (grants.length > 1) grants.sort((a, b) => a.scope - b.scope);
    rows.push({subject, grants, aside, iam: awsAuth && iamBehind(awsAuth, subject)});
  });
  return rows;
}

function* answerTo(
  state: State<RbacKind | 'awsAuth' | 'authorizer'>,
  {request, everyNamespace, notes}: Question,
): Work<Rows<WhoRow>> {
  const index = yield* ruleIndex.work(state);
  const {byResource} = index;
  const found: Record<'direct' | 'limited' | 'indirect', BoundRule[]> = {direct: [], limited: [], indirect: []};
  const nameless = request.path === undefined && !request.name;
  const detour = detourFor(request);
  const reaching = ({rule, bindings}: BoundRule): BoundRule => ({
    rule,
    bindings: everyNamespace ? bindings : bindings.map(all => all.filter(({binding}) => reaches(binding, request))),
  });
  const match = (candidate: BoundRule): void => {
    const {rule} = candidate;
    if (ruleAllows(rule, request)) return void found.direct.push(reaching(candidate));
    if (nameless && ruleApplies(rule, request)) found.limited.push(reaching(candidate));
    if (detour?.fits(rule)) found.indirect.push(reaching(candidate));
  };
  const spellings =
    request.path === undefined ? [...spellingsOf([request, ...(detour?.through ?? [])])] : [...byResource.keys()];
  yield* each(new Set(spellings.flatMap(spelling => byResource.get(spelling) ?? [])), match, 1000);
  const direct = holdersIn(index, found.direct);
  yield;
  const indirect = holdersIn(index, found.indirect).map((detours, rank) => withoutDirect(detours, direct[rank]));
  yield;
  const beside = [
    'Not listed, as they need no binding: Group/system:masters bypasses RBAC, each node reaches what its own pods use, and other authorizers may allow more.',
    ...when(only(state.awsAuth), 'IAM identities come from aws-auth; access entries kept in the cloud cannot be seen.'),
  ];
  return {
    rows: rowsOf(state, index, direct),
    asides: [
      {
        field: 'limited',
        title: 'Only for certain names',
        rows: rowsOf(state, index, holdersIn(index, found.limited), 'named only'),
      },
      ...(detour ? [{field: 'indirect', title: detour.title, rows: rowsOf(state, index, indirect, 'indirect')}] : []),
    ],
    notes: [...authorizerNotes(state), ...notes.map(note => [warn(note)]), ...beside.map(note => [dim(note)])],
    extra: {request, notes: [...when(allowsAll(state), ALLOWS_ALL), ...notes, ...beside]},
  };
}

const firstOf = (row: WhoRow, text: (grant: Grant) => string): string => (row.grants[0] ? text(row.grants[0]) : '');

// Thousands of rows share a few of these.
const roleText = perObject(({kind, name}: Grant['role']) => `${kind}/${name}`);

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
  id: row => `${row.aside} ${refText(row.subject)}`,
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
    {title: 'ROLE', priority: 2, elastic: true, keep: 20, cell: row => firstOf(row, ({role}) => roleText(role))},
    {title: 'RULE', priority: 2, elastic: true, keep: 18, cell: row => firstOf(row, ({rule}) => textOfRule(rule))},
    {
      title: 'WHO THAT IS',
      priority: 2,
      elastic: true,
      cell: ({subject, iam}) =>
        dim(iam ? [meaningOf(subject) ?? [], iam].flat().join('; ') : (meaningOf(subject) ?? '')),
    },
  ],
  detail: row => [
    ...fields({
      subject: refText(row.subject),
      'that is': meaningOf(row.subject),
      IAM: row.iam?.join(', '),
      how: row.aside && ASIDES[row.aside],
    }),
    ...atMost(
      row.grants.flatMap((grant, at) => (at > 0 ? [[], ...grantLines(grant)] : grantLines(grant))),
      400,
    ),
  ],
  item: ({subject, grants, iam}): HolderItem => ({
    subject,
    meaning: meaningOf(subject),
    iam,
    grants: grants.map(grantItem),
  }),
  unfold: ({subject, grants, aside, iam}) => grants.map(grant => ({subject, grants: [grant], aside, iam})),
  ref: row => row.grants[0] && refOf(row.grants[0].binding),
  search: row =>
    [
      refText(row.subject),
      row.aside,
      ...unique(row.grants.flatMap(({binding, role}) => [binding.name, binding.namespace, role.name])),
    ].join(' '),
};

export function whoCan(typed: Typed): Listing<WhoRow> {
  const question = (state: State<'discovery'>): Question => resolveQuestion(state, typed);
  return listing({
    needs: ['clusterRoles', 'clusterRoleBindings'],
    wants: ['roles', 'roleBindings', 'discovery', 'awsAuth', 'authorizer'],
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
  });
}

/** The subjects that may make a request, for other subjects' evidence. */
export function holdersOf(state: State<RbacKind>, request: AccessRequest): Subject[] {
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
