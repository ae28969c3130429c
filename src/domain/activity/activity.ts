// What one subject did.
import type {State} from '../../core/state.ts';
import {type AccessRequest, READ_VERBS, requestText, typeText} from '../../kube/access.ts';
import type {Actor, Histogram, LoggedRequest, Period, Tally} from '../../kube/logged.ts';
import type {Subject} from '../../kube/objects.ts';
import {groupBy, sortBy, unique} from '../../util/collections.ts';
import {isSubjectText, parseSubject, usernameOf} from '../rbac/subjects.ts';
import {countsItem, summed} from './counts.ts';
import {actorsIn, actorsOf, identityOfActor, isStream, logOf, sourcesOf, talliesOf} from './requests.ts';
import type {ActivityItem, CredentialItem} from './schema.ts';

export type Activity = {
  /** The sensitive first, then by how much took effect. */
  items: ActivityItem[];
  credentials: CredentialItem[];
  sources: string[];
  /** Undefined if it did nothing. */
  period?: Period;
  histograms: Histogram[];
  impersonators: string[];
  users: string[];
};

/** The name for a LogFilter, by which the log has this subject. */
export const loggedNameOf = (subject: Subject): string => usernameOf(subject) ?? subject.name;

/** The same for a subject as it was typed, which may be a bare name that has yet to be looked up. */
export const loggedNameIn = (typed: string): string =>
  isSubjectText(typed) ? loggedNameOf(parseSubject(typed)) : typed;

export function isSensitive(request: AccessRequest): boolean {
  if (request.path !== undefined) return false;
  const {verb, group, resource, subresource = ''} = request;
  const governsAccess = /^(rbac\.authorization|admissionregistration|certificates)\.k8s\.io$/.test(group);
  return (
    resource === 'secrets' ||
    isStream(request) ||
    /^(token|approval|ephemeralcontainers)$/.test(subresource) ||
    (resource === 'nodes' && subresource === 'proxy') ||
    (governsAccess && !READ_VERBS.includes(verb))
  );
}

function itemOf(tallies: Tally[], as: string | undefined): ActivityItem {
  const {request} = tallies[0] as Tally;
  const what =
    request.path === undefined
      ? {group: request.group, resource: typeText({...request, group: ''}), namespace: request.namespace}
      : {url: request.path};
  const names = unique(tallies.flatMap(tally => [...tally.names.keys()])).filter(Boolean);
  const counts = countsItem(summed(tallies));
  return {verb: request.verb, ...what, as, ...counts, sensitive: isSensitive(request), names: names.sort()};
}

export const whatOf = ({resource = '', group, url}: ActivityItem): string =>
  url ?? resource.replace(/^[^/]+/, type => (group ? `${type}.${group}` : type));

/** With those whom it impersonated. */
const actingAs = (state: State<'log'>, subject: Subject): Actor[] =>
  unique([
    ...actorsOf(state, subject),
    ...actorsIn(state).filter(({impersonatedBy}) => impersonatedBy && impersonatedBy === usernameOf(subject)),
  ]);

function credentialsOf(actors: readonly Actor[], subject: Subject): CredentialItem[] {
  const entries = actors.flatMap(({credentials, impersonatedBy: real}) =>
    [...credentials].map(([id, use]) => ({id, use, impersonatedBy: real === usernameOf(subject) ? undefined : real})),
  );
  return [...groupBy(entries, ({id, impersonatedBy}) => JSON.stringify([id, impersonatedBy])).values()].map(same => {
    const {id, impersonatedBy} = same[0] ?? {};
    const uses = same.map(({use}) => use);
    const sources = unique(uses.flatMap(use => use.sources)).sort();
    return {id: id || null, impersonatedBy, ...countsItem(summed(uses)), sources};
  });
}

export function findActivity(state: State<'log'>, subject: Subject): Activity {
  const actors = actingAs(state, subject);
  const asOther = ({user}: Actor): string | undefined =>
    subject.kind !== 'Group' && user !== usernameOf(subject) ? user : undefined;
  const entries = actors.flatMap(actor => talliesOf([actor]).map(tally => ({tally, as: asOther(actor)})));
  // An impersonation that was allowed shows in the rows of the requests that it was for.
  const requests = entries.filter(({tally}) => !tally.request.verb.startsWith('impersonate') || tally.denied > 0);
  const items = [...groupBy(requests, ({tally, as}) => `${requestText(tally.request)} ${as}`).values()].map(same =>
    itemOf(
      same.map(({tally}) => tally),
      same[0]?.as,
    ),
  );
  const tallies = talliesOf(actors);
  return {
    items: sortBy(
      items,
      ({sensitive}) => Number(!sensitive),
      ({outcomes}) => -outcomes.done,
      ({count, denied}) => -count - denied,
      item => `${item.verb} ${whatOf(item)} ${item.namespace}`,
    ),
    credentials: credentialsOf(actors, subject),
    sources: sourcesOf(tallies),
    period: tallies.length > 0 ? summed(tallies) : undefined,
    histograms: actors.flatMap(({histogram}) => histogram ?? []),
    impersonators: unique(actors.flatMap(actor => (asOther(actor) ? [] : (actor.impersonatedBy ?? [])))),
    users: unique(actors.map(({user}) => user)),
  };
}

/** In time order. The log must have been read with `listRequests`. */
export function requestsBy(state: State<'log'>, subject: Subject): LoggedRequest[] {
  const username = usernameOf(subject);
  return (logOf(state)?.requests ?? []).filter(logged =>
    subject.kind === 'Group'
      ? identityOfActor(logged).groups.includes(subject.name)
      : logged.user === username || logged.impersonatedBy?.user === username,
  );
}
