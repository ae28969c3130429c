// What Helm needs for the next upgrade or rollback of a release, which the runs so far may not have needed.
import {type ResourceRequest, right} from '../../../kube/access.ts';
import type {Tally} from '../../../kube/logged.ts';
import {STORING_VERBS} from '../evidence.ts';

const ON_RECORDS = ['get', 'list', 'create', 'update', 'delete'];
const ON_OBJECTS = ['get', 'create', 'patch', 'delete'];
const FOR_WAITING = ['list', 'watch'];
const HAS_PODS = /^(deployments|statefulsets|daemonsets|replicasets|replicationcontrollers|jobs)$/;
/** To delete one of these deletes all that is in it. */
const HOLDS_OTHERS = /^(namespaces|customresourcedefinitions)$/;

const isRecord = (name: string): boolean => name.startsWith('sh.helm.release.v1.');

const writesRecord = ({request, names}: Tally): boolean =>
  STORING_VERBS.includes(request.verb) && [...names.keys()].some(isRecord);

/** Helm 3 only reads an object that has not changed, so a read by name counts too. */
function objectsIn({request, names, byHelm}: Tally, releaseNamespaces: ReadonlySet<string>): ResourceRequest[] {
  if (request.path !== undefined || request.subresource) return [];
  const {verb, resource, namespace = ''} = request;
  const mayBeOfChart = (byHelm || releaseNamespaces.has(namespace)) && !/^(namespaces|nodes)$/.test(resource);
  if (!(verb === 'get' ? mayBeOfChart : [...STORING_VERBS, 'delete'].includes(verb))) return [];
  // The namespace that --create-namespace makes is no part of the release.
  const holdsRelease = (name: string): boolean => resource === 'namespaces' && releaseNamespaces.has(name);
  return [...names.keys()].flatMap(name => (name && !isRecord(name) && !holdsRelease(name) ? {...request, name} : []));
}

/** Beside the release, a chart may add objects of the same type. Elsewhere, only this one object is covered. */
function needsOfObject(object: ResourceRequest, isBesideRelease: boolean): ResourceRequest[] {
  const {resource, namespace} = object;
  if (HOLDS_OTHERS.test(resource)) return ['get', 'patch'].map(verb => ({...object, verb}));
  const onType = [
    ...(isBesideRelease ? ON_OBJECTS : []),
    ...(resource === 'secrets' && !isBesideRelease ? [] : FOR_WAITING),
  ];
  const onPods = [right('list', 'pods', {namespace}), right('list', 'replicasets.apps', {namespace})];
  return [
    ...ON_OBJECTS.map(verb => ({...object, verb})),
    ...onType.map(verb => ({...object, verb, name: undefined})),
    ...(HAS_PODS.test(resource) ? onPods : []),
  ];
}

/** Helm writes a new record for each revision, and deletes the oldest once there are ten. */
export function helmNeeds(tallies: readonly Tally[]): ResourceRequest[] {
  const recordTallies = tallies.filter(writesRecord);
  const records = recordTallies.flatMap(({request}) => (request.path === undefined ? request : []));
  if (records.length === 0) return [];
  const namespaces = new Set(records.flatMap(({namespace}) => namespace ?? []));
  // A program with Helm built in has a user agent of its own, so any of its requests may be for a release.
  const ofReleases = recordTallies.every(({byHelm}) => byHelm) ? tallies.filter(({byHelm}) => byHelm) : tallies;
  const objects = ofReleases.flatMap(tally => objectsIn(tally, namespaces));
  return [
    ...records.flatMap(({resource, namespace}) => ON_RECORDS.map(verb => right(verb, resource, {namespace}))),
    ...objects.flatMap(object => needsOfObject(object, namespaces.has(object.namespace ?? ''))),
  ];
}
