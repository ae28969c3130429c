// Who made a request, or one that comes to the same.
import type {State} from '../../core/state.ts';
import type {AccessRequest, ResourceRequest} from '../../kube/access.ts';
import type {Actor, LogFilter, LogTarget, Tally} from '../../kube/logged.ts';
import {groupBy, sortBy, unique, when} from '../../util/collections.ts';
import {resolveQuestion, resolveType, splitTarget, subresourcesOf, type Typed} from '../rbac/question.ts';
import {countsItem, summed} from './counts.ts';
import {canBeImpersonated, impersonationsIn, impersonationTargets, withAccountResolved} from './impersonations.ts';
import {actorsIn, isStream, sourcesOf, talliesOf} from './requests.ts';
import type {DoerItem} from './schema.ts';

/** How a logged request bears on the question. */
export type WayOfDoing = 'direct' | DoerItem['through'][number];

export type WhoDid = {
  direct: DoerItem[];
  indirect: DoerItem[];
  /** Each indirect way, with a row for each of those who tried it. */
  ways: {way: WayOfDoing; doers: DoerItem[]}[];
  /** The name in the question, where it was taken for a subresource since no object of that name was asked for. */
  takenAsSubresource?: string;
  notes: string[];
};

const COLLECTION_VERBS: Record<string, string> = {list: 'get', watch: 'get', deletecollection: 'delete'};
/** Either one can change any field. */
const EDITS = ['update', 'patch'];

/** A request for one of these subresources does to its object what the verbs in `comesTo` do. */
type StandIn = {subresource: 'eviction' | 'scale'; verbs: string[]; comesTo: string[]};

const STAND_INS: StandIn[] = [
  {subresource: 'eviction', verbs: ['create'], comesTo: ['delete', '*']},
  {subresource: 'scale', verbs: ['update', 'patch'], comesTo: ['update', 'patch', '*']},
];

/** There are none where the question is about a subresource, or may be about that one. */
const standInsFor = ({verb, subresource, name}: ResourceRequest): StandIn[] =>
  STAND_INS.filter(standIn => !subresource && name !== standIn.subresource && standIn.comesTo.includes(verb));

const NOT_IMPERSONATED = 'only users, groups, serviceaccounts, uids and userextras are impersonated; * asks about all';

/** `pods/exec` means a pod named exec, but whoever types it nearly always means the subresource. */
function meaningOf(state: State<'discovery'>, typed: Typed) {
  const {request, notes} = resolveQuestion(state, typed);
  if (request.path !== undefined) return {request, notes};
  if (request.verb === 'impersonate') {
    const aboutType = when(!canBeImpersonated(request.resource), NOT_IMPERSONATED);
    return {request: withAccountResolved(request), notes: [...notes, ...aboutType]};
  }
  const {type} = resolveType(state, splitTarget(typed.target).typeText);
  const namesSubresource = type && !request.subresource && subresourcesOf(type).includes(request.name ?? '');
  const goesWithNamespace = type?.namespaced !== false && !request.subresource && request.resource !== '*';
  return {
    request,
    notes,
    isKnownType: type !== undefined,
    standIns: standInsFor(request).filter(({subresource}) => !type || subresourcesOf(type).includes(subresource)),
    likelySubresource: namesSubresource ? request.name : undefined,
    countsNamespaceDeletes: goesWithNamespace && ['delete', 'deletecollection', '*'].includes(request.verb),
  };
}

/** A type that Kubernetes itself does not have matches in whatever group the log shows it in. */
export function filterFor(state: State<'discovery'>, typed: Typed): LogFilter {
  const {request, isKnownType, likelySubresource, countsNamespaceDeletes, standIns = []} = meaningOf(state, typed);
  if (request.path !== undefined) return {about: [{path: request.path}]};
  if (request.verb === 'impersonate') return {about: impersonationTargets(request)};
  const {resource, subresource, name, namespace} = request;
  const group = isKnownType || request.group ? request.group : undefined;
  const verb = request.verb.startsWith('impersonate') ? request.verb : undefined;
  const about: LogTarget[] = [
    {verb, resource, group, subresource, name},
    ...when(likelySubresource, {resource, group, subresource: likelySubresource}),
    ...when(countsNamespaceDeletes, {verb: 'delete', resource: 'namespaces', group: '', name: namespace}),
    ...standIns.flatMap(({subresource, verbs}) => verbs.map(verb => ({verb, resource, group, subresource, name}))),
  ];
  return {about, creationsApart: true};
}

function wayOf(asked: ResourceRequest, request: ResourceRequest, created = false): WayOfDoing | undefined {
  const isAnyType = asked.resource === '*';
  if (!isAnyType && request.resource !== asked.resource) return 'namespace';
  // An impersonation shows in the row of the request that it was for.
  const isImplied = request.verb.startsWith('impersonate') && asked.verb === '*';
  if (isImplied && (isAnyType || request.verb.startsWith('impersonate-on:'))) return undefined;
  // kubectl opens a WebSocket with a get, and older clients use create.
  const isSameStream = isStream(request) && ['get', 'create'].includes(asked.verb);
  const isSameVerb =
    asked.verb === '*' || asked.verb === request.verb || isSameStream || (created && asked.verb === 'create');
  const singleVerb = COLLECTION_VERBS[request.verb];
  const isLikeAList = asked.verb === 'list' && request.verb === 'watch';
  const comesToIt = singleVerb !== undefined && (isSameVerb || singleVerb === asked.verb || isLikeAList);
  if ((asked.namespace ?? request.namespace) !== request.namespace)
    return comesToIt && !request.namespace ? 'collection' : undefined;
  const standIn = standInsFor(asked).find(
    ({subresource, verbs}) => subresource === request.subresource && verbs.includes(request.verb),
  );
  if (standIn && !(isAnyType && isSameVerb)) return standIn.subresource;
  if (isSameVerb && !isAnyType && request.subresource !== asked.subresource) return 'subresource';
  if (isSameVerb && !(singleVerb && asked.name)) return 'direct';
  const areBothEdits = EDITS.includes(asked.verb) && EDITS.includes(request.verb);
  if (areBothEdits && request.subresource === asked.subresource) return 'edit';
  return comesToIt ? 'collection' : undefined;
}

type Match = {actor: Actor; tally: Tally; way: WayOfDoing};

/** A table keeps an impersonator's requests apart, so that nobody else is blamed. JSON has one item for each user. */
export type Grouping = 'by user' | 'by user and impersonator';

function doersIn(matches: readonly Match[], grouping: Grouping): DoerItem[] {
  const keyOf = ({actor: {user, impersonatedBy}}: Match): string =>
    grouping === 'by user' ? user : JSON.stringify([user, impersonatedBy]);
  const byDoer = groupBy(matches, keyOf);
  const doers = [...byDoer.values()].map(own => {
    const {user} = (own[0] as Match).actor;
    const tallies = own.map(({tally}) => tally);
    return {
      user,
      impersonatedBy: unique(own.flatMap(({actor}) => actor.impersonatedBy ?? [])).sort(),
      ...countsItem(summed(tallies)),
      sources: sourcesOf(tallies),
      credentials: unique(tallies.flatMap(({credentials}) => credentials)).sort(),
      verbs: unique(tallies.map(({request}) => request.verb)).sort(),
      through: unique(own.flatMap(({way}) => (way === 'direct' ? [] : way))),
    };
  });
  return sortBy(
    doers,
    ({outcomes}) => -outcomes.done,
    ({count}) => -count,
    ({user}) => user,
    ({impersonatedBy}) => impersonatedBy.join(),
  );
}

function matchOf(asked: AccessRequest, actor: Actor, tally: Tally): Match | undefined {
  const {request, created} = tally;
  if (asked.path !== undefined || request.path !== undefined)
    return asked.verb === '*' || asked.verb === request.verb ? {actor, tally, way: 'direct'} : undefined;
  if (asked.verb === 'impersonate') {
    const part = impersonationsIn(asked, tally);
    const isAccount = asked.resource === 'users' && request.resource === 'serviceaccounts';
    return part && {actor, tally: part, way: isAccount ? 'account' : 'direct'};
  }
  const way = wayOf(asked, request, created);
  return way && {actor, tally, way};
}

/** The State's log must have been read with `filterFor`. */
export function findDoers(state: State<'log' | 'discovery'>, typed: Typed, grouping: Grouping): WhoDid {
  const doersOf = (matches: readonly Match[]): DoerItem[] => doersIn(matches, grouping);
  const {request: asked, likelySubresource, notes} = meaningOf(state, typed);
  const matches = actorsIn(state).flatMap(actor =>
    talliesOf([actor]).flatMap(tally => matchOf(asked, actor, tally) ?? []),
  );
  const byWay = groupBy(matches, ({way}) => way);
  const onSubresource = byWay.get('subresource');
  if (onSubresource && !byWay.has('direct')) {
    const direct = doersOf(onSubresource.map(match => ({...match, way: 'direct'})));
    return {direct, indirect: [], ways: [], takenAsSubresource: likelySubresource, notes: []};
  }
  return {
    direct: doersOf(byWay.get('direct') ?? []),
    indirect: doersOf(matches.filter(({way}) => way !== 'direct')),
    ways: [...byWay].flatMap(([way, own]) =>
      way === 'direct' ? [] : {way, doers: doersIn(own, 'by user and impersonator')},
    ),
    notes,
  };
}
