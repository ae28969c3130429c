// Whether a log could have shown the use of a right. Where it could not, its silence proves nothing.
import type {State} from '../../core/state.ts';
import {type AccessRequest, READ_VERBS, REQUEST_VERBS, type ResourceRequest} from '../../kube/access.ts';
import {type LogSummary, loggedAs} from '../../kube/logged.ts';
import type {Binding, PolicyRule, Subject} from '../../kube/objects.ts';
import {RBAC_GROUP} from '../../kube/ref.ts';
import {DAY, span} from '../../text/time.ts';
import {perObject} from '../../util/collections.ts';
import {atomsOf} from '../rbac/atoms.ts';
import {servedType, subresourcesOf} from '../rbac/question.ts';
import {usernameOf} from '../rbac/subjects.ts';

/** A shorter log misses every weekly job. */
export const LONG_ENOUGH = 7 * DAY;

/** The writes that leave an object stored. */
export const STORING_VERBS = ['create', 'update', 'patch'];

const CHECKED_INSIDE = 'the server checks it inside other requests';
const DELEGATED = 'kubelets and other servers check it, and log that elsewhere';
const HAS_SPECIAL_VERBS = /^(\*|users|groups|serviceaccounts|signers|securitycontextconstraints)$/;

export const isUnserved = (state: State<'discovery'>, {group, resource}: ResourceRequest): boolean =>
  state.discovery.coverage.is === 'loaded' && group !== '*' && resource !== '*' && !servedType(state, group, resource);

/** Whether `*` on this type includes a verb such as bind or impersonate. */
export const hasSpecialVerbs = ({group, resource}: ResourceRequest): boolean =>
  HAS_SPECIAL_VERBS.test(resource) || (group === RBAC_GROUP && resource.endsWith('roles'));

/** Rights that make no request of their own to the API server, so that no audit policy logs them. */
function whyNoRequest(state: State<'discovery'>, atom: AccessRequest): string | undefined {
  if (atom.path !== undefined) return /^(\/metrics|\/debug|\/?\*)/.test(atom.path) ? DELEGATED : undefined;
  const {verb, group, resource, subresource = ''} = atom;
  if (![...REQUEST_VERBS, '*'].includes(verb) || /^(finalizers|(self)?nodeclient)$/.test(subresource))
    return CHECKED_INSIDE;
  if (verb === '*' && !subresource && hasSpecialVerbs(atom))
    return `it includes verbs such as bind or impersonate, and ${CHECKED_INSIDE}`;
  const isKubeletApi = resource === '*' || (resource === 'nodes' && !['', 'status'].includes(subresource));
  if (['', '*'].includes(group) && isKubeletApi) return DELEGATED;
  const type = servedType(state, group, resource);
  if (type && !['', '*', ...subresourcesOf(type)].includes(subresource))
    return 'the server does not serve that subresource, so something else may check it';
  return isUnserved(state, atom) ? 'the server does not serve that type, so something else may check it' : undefined;
}

/** The verbs that anyone's events show on a type, or on any of the types that a wildcard stands for. */
function verbsLoggedOn({loggedVerbs}: LogSummary, type: Omit<ResourceRequest, 'verb'>): string[] {
  if (type.group !== '*' && type.resource !== '*') return [...(loggedVerbs.get(loggedAs(type)) ?? [])];
  return [...loggedVerbs].flatMap(([logged, verbs]) => {
    const [, resource, group = ''] = /^([^./]+)(?:\.([^/]+))?/.exec(logged) ?? [];
    const fits = resource && [resource, '*'].includes(type.resource) && [group, '*'].includes(type.group);
    return fits ? [...verbs] : [];
  });
}

/** Policies often drop these alone, so only a request much like them shows that they are logged. */
function isOftenDropped({verb, resource, subresource}: ResourceRequest): boolean {
  if (subresource === 'status') return STORING_VERBS.includes(verb);
  if (subresource) return subresource === 'log';
  return (resource === 'events' || resource === 'leases') && !verb.startsWith('delete');
}

/** Kubernetes' own components watch all the time, and use subresources, so only a policy keeps those out. */
function dropsAllOfItsSort({hasComponents, loggedVerbs}: LogSummary, {verb, subresource}: ResourceRequest): boolean {
  if (!hasComponents) return false;
  const lacksVerb = verb === 'watch' && ![...loggedVerbs.values()].some(verbs => verbs.has(verb));
  const lacksSubresources = subresource && ![...loggedVerbs.keys()].some(type => /^[^/]+\//.test(type));
  return Boolean(lacksVerb || lacksSubresources);
}

function showsItsLike(log: LogSummary, atom: ResourceRequest): boolean {
  if (dropsAllOfItsSort(log, atom)) return false;
  const isRead = READ_VERBS.includes(atom.verb);
  if (!isOftenDropped(atom)) {
    const verbs = verbsLoggedOn(log, {group: atom.group, resource: atom.resource});
    const onSubresource = atom.subresource ? verbsLoggedOn(log, atom) : [];
    return [...verbs, ...onSubresource].some(verb => !isRead || READ_VERBS.includes(verb));
  }
  const alike = [STORING_VERBS, ['list', 'watch']].find(verbs => verbs.includes(atom.verb)) ?? [atom.verb];
  return verbsLoggedOn(log, atom).some(verb => alike.includes(verb));
}

function showsUrl({loggedVerbs}: LogSummary, path: string): boolean {
  const start = loggedAs({path});
  if (!start.endsWith('*')) return loggedVerbs.has(start);
  return [...loggedVerbs.keys()].some(logged => logged.startsWith(start.slice(0, -1)));
}

/** The policies of Kubernetes' docs, EKS, GKE and AKS all drop some of the reads of these. */
const QUIET_READERS = new Set([
  'system:kube-proxy',
  'system:nodes',
  'system:kube-controller-manager',
  'system:kube-scheduler',
  'system:apiserver',
  'kubelet',
  'kube-proxy',
  'endpoint-controller',
  'aksService',
]);

/** All that the evidence depends on, of a subject. */
function traitsOf(subject: Subject) {
  const {kind, name} = subject;
  return {
    isAccount: (usernameOf(subject) ?? name).startsWith('system:serviceaccount'),
    isExplicitGroup: kind === 'Group' && !/^system:(authenticated|serviceaccounts)/.test(name),
    isQuietReader: QUIET_READERS.has(name) || name.startsWith('system:node:'),
  };
}

/** One lost event may be the only use of a right that is rarely needed. */
export const whyPartIsMissing = ({losses, skipped}: LogSummary): string | undefined =>
  losses.size > 0 || skipped > 0 ? 'part of the log is missing' : undefined;

export const WHY_CREATE = "GKE's log does not show whether a patch created its object, which takes create";

/** The right that a server-side apply takes for a new object, where the log does not show whether it was new. */
export function possibleCreation({platforms}: LogSummary, request: AccessRequest): ResourceRequest | undefined {
  if (!platforms.has('GKE') || request.path !== undefined) return undefined;
  return request.verb === 'patch' && !request.subresource ? {...request, verb: 'create'} : undefined;
}

/** Requests that the platform or the audit policy may leave out, judged by what anyone's events show. */
export function whyNotLogged(log: LogSummary, subject: Subject, atom: AccessRequest): string | undefined {
  if (atom.verb === '*' && atom.path === undefined)
    return REQUEST_VERBS.map(verb => whyNotLogged(log, subject, {...atom, verb})).find(Boolean);
  const {isAccount, isExplicitGroup, isQuietReader} = traitsOf(subject);
  const isRead = READ_VERBS.includes(atom.verb);
  if (!log.period) return 'the log has no event in that period';
  const whyMissing = whyPartIsMissing(log);
  if (whyMissing) return whyMissing;
  if (log.overflowed.has('kinds of request')) return 'the log was not summed up whole';
  if (log.platforms.has('GKE') && isExplicitGroup) return 'GKE logs no groups';
  if (isAccount && log.hasComponents && !log.hasAccounts) return 'the log has no request by any ServiceAccount';
  if (isRead && !log.hasReads) return 'the log has no reads';
  if (isRead && isQuietReader) return "audit policies drop some of this component's reads";
  if (atom.path === undefined && atom.resource === 'events' && log.platforms.has('AKS'))
    return 'AKS logs only some requests for events';
  const isShown = atom.path === undefined ? showsItsLike(log, atom) : showsUrl(log, atom.path);
  return isShown ? undefined : 'the log has no such request by anyone, so its policy may drop them';
}

export const whyInvisible = (
  state: State<'discovery'>,
  log: LogSummary,
  subject: Subject,
  atom: AccessRequest,
): string | undefined => whyNoRequest(state, atom) ?? whyNotLogged(log, subject, atom);

const traitsKey = perObject((subject: Subject) => Object.values(traitsOf(subject)).join());

const answersFor = perObject((_state: State<'discovery' | 'log'>) =>
  perObject((_rule: PolicyRule) => new Map<string, string | undefined>()),
);

/** About the first of the rule's rights that the log cannot show. Many subjects share a rule, so it is cached. */
export function whyRuleInvisible(
  state: State<'discovery' | 'log'>,
  log: LogSummary,
  subject: Subject,
  rule: PolicyRule,
): string | undefined {
  const answers = answersFor(state)(rule);
  const key = traitsKey(subject);
  if (!answers.has(key)) {
    const reasons = atomsOf(rule).map(atom => whyInvisible(state, log, subject, atom));
    answers.set(key, reasons.find(Boolean));
  }
  return answers.get(key);
}

/** For how long the log has seen the binding in force. It is negative for a binding that was made after its end. */
export function timeObserved({period}: LogSummary, {created}: Binding): number {
  if (!period) return 0;
  return period.last - Math.max(period.first, created ? Date.parse(created) : 0);
}

/** A month of log says nothing about a binding that was made in its last hour. */
export function whyTooNew(log: LogSummary, binding: Binding): string | undefined {
  const observed = timeObserved(log, binding);
  if (observed < 0) return 'the binding is newer than the log';
  const length = log.period ? log.period.last - log.period.first : 0;
  return observed < DAY && length > 2 * DAY
    ? `the binding is only ${span(observed)} older than the log's end`
    : undefined;
}
