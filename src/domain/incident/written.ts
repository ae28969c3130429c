// The objects that a logged write made or changed, and whether those very objects are still there.

import {itemsOf, provesAbsence, type Slice, type State} from '../../core/state.ts';
import type {ResourceRequest} from '../../kube/access.ts';
import {BUILT_IN_TYPES} from '../../kube/baselines.ts';
import {rfc3339} from '../../kube/certificates.ts';
import type {LoggedWrite, LogSummary} from '../../kube/logged.ts';
import type {Binding} from '../../kube/objects.ts';
import {keyOf, type Named} from '../../kube/ref.ts';
import {MINUTE, SECOND} from '../../text/time.ts';
import {some} from '../../text/words.ts';
import {groupBy, perObject, sortBy} from '../../util/collections.ts';
import {logOf} from '../activity/requests.ts';
import {shortText} from '../rbac/subjects.ts';
import type {TraceKind} from './kinds.ts';
import type {Link} from './link.ts';

export type ObjectWrite = LoggedWrite & {request: ResourceRequest};
type Dated = Named & {uid?: string; created?: string | null};

const SLICES: Partial<Record<string, TraceKind>> = {
  Role: 'roles',
  ClusterRole: 'clusterRoles',
  RoleBinding: 'roleBindings',
  ClusterRoleBinding: 'clusterRoleBindings',
  ServiceAccount: 'accounts',
  Pod: 'pods',
  Node: 'nodes',
  MutatingWebhookConfiguration: 'mutatingWebhooks',
  ValidatingWebhookConfiguration: 'validatingWebhooks',
  ValidatingAdmissionPolicy: 'validatingPolicies',
  ValidatingAdmissionPolicyBinding: 'validatingPolicyBindings',
};

const NAME_NOT_LOGGED = '(name not logged)';
/** An object's creation time is in whole seconds, and is set a moment after the request arrived. */
const ROUNDING = 2 * SECOND;
/** Mutating webhooks run before that time is set, and can be slow. */
const SLOWEST_CREATION = MINUTE;

const objectKey = ({resource, namespace, name}: Pick<ResourceRequest, 'resource' | 'namespace' | 'name'>): string =>
  JSON.stringify([resource, namespace, name]);

export const isDeletion = ({request}: ObjectWrite): boolean => request.verb.startsWith('delete');

const loggedWrites = perObject((log: LogSummary) => {
  const writes = [...log.writes.values()].filter((write): write is ObjectWrite => write.request.path === undefined);
  const all = sortBy(writes, ({first}) => first);
  const ofWholeObjects = all.filter(write => !write.request.subresource && (write.isNew || isDeletion(write)));
  return {all, createdOrDeleted: groupBy(ofWholeObjects, ({request}) => objectKey(request))};
});

/** Oldest first. */
export function writesIn(state: State<'log'>): ObjectWrite[] {
  const log = logOf(state);
  return log ? loggedWrites(log).all : [];
}

function creationsAndDeletions(state: State<'log'>, {request}: ObjectWrite, name: string | undefined): ObjectWrite[] {
  const log = logOf(state);
  return (log && loggedWrites(log).createdOrDeleted.get(objectKey({...request, name}))) ?? [];
}

const wasReplacedSince = (state: State<'log'>, write: ObjectWrite, name: string): boolean =>
  creationsAndDeletions(state, write, name).some(({first}) => first > write.last);

/** A name is not an object: what has been deleted and made anew under the same name is someone else's. */
export function isSameObject(state: State<'log'>, write: ObjectWrite, stored: Dated): boolean {
  if (write.uid && stored.uid && !write.request.subresource) return write.uid === stored.uid;
  if (wasReplacedSince(state, write, stored.name)) return false;
  const created = Date.parse(stored.created ?? '');
  if (Number.isNaN(created)) return true;
  if (!write.isNew || write.request.subresource) return created <= write.last;
  const logWouldShowAnother = created <= (logOf(state)?.period?.last ?? 0);
  return created <= write.last + (logWouldShowAnother ? SLOWEST_CREATION : ROUNDING);
}

export type StoredMatch<T> = {stored: T; guess?: Link['guess']};

/** Without the reply, the log has no generated name. Few objects are made in one second, so the time tells. */
function madeWithoutName<T extends Dated>(state: State<'log'>, slice: Slice<T>, write: ObjectWrite): StoredMatch<T>[] {
  const isClose = (time: number): boolean => Math.abs(time - write.first) < ROUNDING;
  const candidates = itemsOf(slice).filter(
    ({name, namespace, created}) =>
      namespace === write.request.namespace &&
      isClose(Date.parse(created ?? '')) &&
      !creationsAndDeletions(state, write, name).some(({isNew}) => isNew),
  );
  const rivals = creationsAndDeletions(state, write, undefined).filter(
    ({isNew, user, first}) => isNew && user !== write.user && isClose(first),
  );
  return candidates.map(stored => ({stored, guess: rivals.length === 0 ? 'close' : 'loose'}));
}

/** The objects of this slice that the write was to, and that are still there. */
export function storedFor<T extends Dated>(state: State<'log'>, slice: Slice<T>, write: ObjectWrite): StoredMatch<T>[] {
  const {name, namespace} = write.request;
  if (name === undefined) return madeWithoutName(state, slice, write);
  const stored = slice.items.get(keyOf({name, namespace}));
  return stored && isSameObject(state, write, stored) ? [{stored}] : [];
}

function evidenceOf(write: ObjectWrite, granted: Pick<Binding, 'roleRef' | 'subjects'> | undefined): string {
  const from = write.source ? ` from ${write.source}` : '';
  const gives = granted ? `; gives ${granted.roleRef.name} to ${some(granted.subjects.map(shortText))}` : '';
  return `${write.isNew ? 'created' : 'changed'} ${rfc3339(write.first)}${from}${gives}`;
}

export function writtenLinks(state: State<TraceKind>, write: ObjectWrite): Link[] {
  const {resource, group, name, namespace} = write.request;
  const kind = BUILT_IN_TYPES.find(type => type.plural === resource && type.group === group)?.kind ?? resource;
  const sliceName = SLICES[kind];
  const slice = sliceName && (state[sliceName] as Slice<Dated>);
  const common = {kind, namespace, time: write.last, write, children: []};
  const found = slice ? storedFor(state, slice, write) : [];
  if (found.length > 0) {
    return found.map(({stored, guess}) => {
      const binding = 'roleRef' in stored ? (stored as Binding) : undefined;
      return {...common, name: stored.name, evidence: evidenceOf(write, write.binding ?? binding), works: true, guess};
    });
  }
  const isGone = slice ? provesAbsence(slice, namespace) : name !== undefined && wasReplacedSince(state, write, name);
  const successor = name !== undefined && slice?.items.has(keyOf({name, namespace}));
  const evidence = evidenceOf(write, write.binding) + (successor ? '; what has that name now was made later' : '');
  return [{...common, name: name ?? NAME_NOT_LOGGED, evidence, works: isGone ? false : null}];
}
