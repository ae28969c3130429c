// The rights whose use the log cannot show. Taking one away could break the subject, so they are kept.
import {itemsOf, type State} from '../../../core/state.ts';
import {
  type AccessRequest,
  READ_VERBS,
  REQUEST_VERBS,
  type ResourceRequest,
  requestText,
  right,
} from '../../../kube/access.ts';
import {type Actor, type LogSummary, loggedAs, type Tally} from '../../../kube/logged.ts';
import type {Subject} from '../../../kube/objects.ts';
import {unique, uniqueBy, when} from '../../../util/collections.ts';
import {liveAtomsOf, ruleFor} from '../../rbac/atoms.ts';
import type {Bound} from '../../rbac/grants.ts';
import {ruleAllows} from '../../rbac/matcher.ts';
import {servedType} from '../../rbac/question.ts';
import {isUnserved, possibleCreation, WHY_CREATE, whyInvisible, whyNotLogged} from '../evidence.ts';
import {mayBeForParams, WHY_PARAMS} from '../policy-params.ts';
import {allowedBy} from './rights.ts';

export type UnjudgedRight = {right: AccessRequest; why: string; kept: boolean};

type Case = {
  state: State<'discovery'>;
  log: LogSummary;
  subject: Subject;
  actors: readonly Actor[];
  own: readonly Bound[];
};

/** Each is needed only for a request that is logged, and it is kept for such a request in the narrowest form. */
const SHOWN_BY_OTHER_REQUESTS = /^(bind|escalate|approve|sign|impersonate.*)$/;
/** The controller manager does not watch these types, so a log that lacks them may well log them. */
const UNWATCHED_TYPE = /reviews$|^(bindings|componentstatuses|events)$/;

/** What `*` gives on these types, besides requests. */
const SPECIAL_VERBS = new Map([
  ['users', ['impersonate']],
  ['groups', ['impersonate']],
  ['serviceaccounts', ['impersonate']],
  ['roles', ['bind', 'escalate']],
  ['clusterroles', ['bind', 'escalate']],
  ['signers', ['approve', 'sign', 'attest']],
  ['securitycontextconstraints', ['use']],
]);

const isWildcard = (atom: AccessRequest): boolean =>
  atom.path === undefined ? atom.resource === '*' && !atom.subresource : /^\/?\*$/.test(atom.path);

function eachVerbOf(state: State<'discovery'>, atom: AccessRequest): AccessRequest[] {
  if (atom.verb !== '*' || atom.path !== undefined || isUnserved(state, atom)) return [atom];
  const verbs = [...REQUEST_VERBS, ...((!atom.subresource && SPECIAL_VERBS.get(atom.resource)) || [])];
  return verbs.map(verb => ({...atom, verb}));
}

function judgeNamedRight({state, log, subject}: Case, atom: AccessRequest): UnjudgedRight[] {
  return eachVerbOf(state, atom).flatMap(right => {
    const why = whyInvisible(state, log, subject, right);
    const isNarrow = right.path === undefined && right.name !== undefined && right.verb !== 'escalate';
    // The request that an impersonation was for may be a read, and GKE does not log the groups that went with it.
    const mayBeUnseen = right.verb.startsWith('impersonate') && (!log.hasReads || log.platforms.has('GKE'));
    return why ? {right, why, kept: isNarrow || mayBeUnseen || !SHOWN_BY_OTHER_REQUESTS.test(right.verb)} : [];
  });
}

/** To keep a wildcard whole would tighten nothing. Only the verbs stay that the log could show on none of its types. */
function judgeWildcard({state, log, subject}: Case, atom: AccessRequest): UnjudgedRight[] {
  const why = whyInvisible(state, log, subject, atom);
  const unseen = eachVerbOf(state, atom).flatMap(right => {
    const mayBeKept =
      right.path === undefined ? REQUEST_VERBS.includes(right.verb) : !log.hasReads && right.verb === 'get';
    const why = mayBeKept && whyNotLogged(log, subject, right);
    return why ? {right, why, kept: true} : [];
  });
  return [...unseen, ...(why ? [{right: atom, why, kept: false}] : [])];
}

/** The requests that policies often drop, and that usually go with what the subject was seen to do. */
function companionsOf(state: State<'discovery'>, subject: Subject, used: ResourceRequest[]): AccessRequest[] {
  const ofOneRequest = ({verb, group, resource, subresource, namespace}: ResourceRequest): AccessRequest[] => {
    if (subresource) return [];
    const readsPods = resource === 'pods' && group === '' && READ_VERBS.includes(verb);
    const isController = verb === 'watch';
    const hasStatus = servedType(state, group, resource)?.subresources.includes('status');
    const statusWrites = ['update', 'patch'].map(verb => ({verb, group, resource, subresource: 'status', namespace}));
    return [
      ...when(readsPods, right('get', 'pods/log', {namespace})),
      ...(isController && hasStatus ? statusWrites : []),
      ...(isController ? ['create', 'patch'].map(verb => right(verb, 'events', {namespace})) : []),
    ];
  };
  const electsLeader = subject.namespace !== undefined && used.some(({verb}) => verb === 'watch');
  const leases = ['get', 'create', 'update'].map(verb =>
    right(verb, 'leases.coordination.k8s.io', {namespace: subject.namespace}),
  );
  return [...used.flatMap(ofOneRequest), ...(electsLeader ? leases : [])];
}

/** The controller manager watches every type. So where a log has most types, its policy drops the others. */
function rightsOnDroppedTypes({state, log}: Case, used: ResourceRequest[]): AccessRequest[] {
  const types = itemsOf(state.discovery).filter(({plural}) => !UNWATCHED_TYPE.test(plural));
  const dropped = types.filter(({group, plural}) => !log.loggedVerbs.has(loggedAs({group, resource: plural})));
  if (dropped.length > types.length / 4) return [];
  const namespaces = unique(used.flatMap(({namespace}) => namespace ?? []));
  return dropped
    .filter(({namespaced}) => namespaced)
    .flatMap(({group, plural: resource}) =>
      namespaces.flatMap(namespace => REQUEST_VERBS.map(verb => ({verb, group, resource, namespace}))),
    );
}

/** A wildcard would also give subresources such as nodes/proxy, so it is spelled out where the types are known. */
function onEachType(state: State<'discovery'>, atom: ResourceRequest): ResourceRequest[] {
  if (atom.resource !== '*' || state.discovery.coverage.is !== 'loaded') return [atom];
  return itemsOf(state.discovery)
    .filter(({plural, namespaced}) => !/reviews$/.test(plural) && (namespaced || !atom.namespace))
    .map(({group, plural}) => ({...atom, group, resource: plural}))
    .filter(onType => ruleAllows(ruleFor(atom), onType));
}

function rightsOnParams({state}: Case, atoms: readonly AccessRequest[], writes: readonly Tally[]): UnjudgedRight[] {
  return atoms
    .filter((atom): atom is ResourceRequest => writes.some(write => mayBeForParams(write, atom)))
    .flatMap(atom => onEachType(state, {...atom, verb: 'get'}))
    .map(right => ({right, why: WHY_PARAMS, kept: true}));
}

/** A group such as system:authenticated is logged alike whether the client asked for it or the server added it. */
function rightsOnAddedGroups({log, actors, own}: Case, used: readonly ResourceRequest[]): UnjudgedRight[] {
  const realUsers = new Set(actors.map(({user}) => user));
  const impersonated = [...log.actors.values()].filter(({impersonatedBy = ''}) => realUsers.has(impersonatedBy));
  const names = unique(impersonated.flatMap(({groups}) => groups));
  const impersonations = used.filter(({verb}) => /^impersonate(:user-info)?$/.test(verb));
  const why = 'the log does not show whether it asked for that group, or the server added it';
  return uniqueBy(impersonations, ({verb}) => verb)
    .map(({verb}) => right(verb, verb === 'impersonate' ? 'groups' : 'groups.authentication.k8s.io'))
    .flatMap(onGroups => names.map(name => ({...onGroups, name})))
    .flatMap(right => (allowedBy(own, right) ? {right, why, kept: true} : []));
}

/** Whoever watches nodes may scrape the kubelets and the control plane, which check that and log it elsewhere. */
function rightsOnMetrics({state, log, subject, own}: Case, used: readonly ResourceRequest[]): UnjudgedRight[] {
  if (!used.some(({verb, group, resource}) => verb === 'watch' && group === '' && resource === 'nodes')) return [];
  const rights: AccessRequest[] = [
    right('get', 'nodes/metrics'),
    right('get', 'nodes/stats'),
    {verb: 'get', path: '/metrics'},
  ];
  return rights.flatMap(right => {
    const why = whyInvisible(state, log, subject, right);
    return why && allowedBy(own, right) ? {right, why, kept: true} : [];
  });
}

const rightsToCreate = ({log, own}: Case, used: readonly ResourceRequest[]): UnjudgedRight[] =>
  used
    .flatMap(request => possibleCreation(log, request) ?? [])
    .flatMap(right => (allowedBy(own, right) ? {right, why: WHY_CREATE, kept: true} : []));

export function unjudgedRights(
  judged: Case,
  used: readonly AccessRequest[],
  writesWithUnknownParams: readonly Tally[],
): UnjudgedRight[] {
  const {state, log, subject, own} = judged;
  const atoms = own.flatMap(({binding, role}) =>
    (role?.rules ?? []).flatMap(rule => liveAtomsOf(state, rule, binding.namespace)),
  );
  const granted = atoms.flatMap(atom =>
    isWildcard(atom) ? judgeWildcard(judged, atom) : judgeNamedRight(judged, atom),
  );
  const requests = used.filter(request => request.path === undefined);
  const likely = [...companionsOf(state, subject, requests), ...rightsOnDroppedTypes(judged, requests)];
  const fromWildcards = likely.flatMap(right => {
    const why = whyNotLogged(log, subject, right);
    return why && allowedBy(own, right) ? {right, why, kept: true} : [];
  });
  const checkedInside = [
    ...rightsOnParams(judged, atoms, writesWithUnknownParams),
    ...rightsOnAddedGroups(judged, requests),
    ...rightsOnMetrics(judged, requests),
    ...rightsToCreate(judged, requests),
  ];
  return uniqueBy([...checkedInside, ...granted, ...fromWildcards], ({right}) => requestText(right));
}
