// What kubectl needs for a job's next run, which the runs so far may not have needed.
import {type ResourceRequest, right} from '../../../kube/access.ts';
import type {Tally} from '../../../kube/logged.ts';
import {when} from '../../../util/collections.ts';
import {collectionOf} from './next-run.ts';
import type {UnjudgedRight} from './unjudged.ts';

type OnResource = Tally & {request: ResourceRequest};

/** A job reads these to see how things stand, and does not apply them. */
const ONLY_LOOKED_AT = /^(pods|nodes)$/;
const WHY_PATCH = 'kubectl apply only reads an object that has not changed, so it may have applied this one';

const onResources = (tallies: readonly Tally[]): OnResource[] =>
  tallies.filter((tally): tally is OnResource => tally.request.path === undefined && tally.byKubectl === true);

const onEachName = (verb: string, {request, names}: OnResource): ResourceRequest[] =>
  [...names.keys()].flatMap(name => (name ? {...request, verb, name} : []));

const readsObjects = ({request, done}: OnResource): boolean =>
  request.verb === 'get' && !request.subresource && done > 0;

/** `kubectl delete` lists and watches an object that is slow to go, and `kubectl logs job/NAME` waits for a pod. */
function needsForWaiting(tallies: readonly OnResource[]): ResourceRequest[] {
  const deleted = new Set(tallies.flatMap(({request}) => when(request.verb === 'delete', collectionOf(request))));
  const logged = new Set(tallies.flatMap(({request}) => when(request.subresource === 'log', request.namespace)));
  return tallies.flatMap(tally => {
    const {verb, resource, subresource, namespace} = tally.request;
    if (verb === 'get' && !subresource && deleted.has(collectionOf(tally.request)))
      return [...onEachName('list', tally), ...onEachName('watch', tally)];
    return when(verb === 'list' && resource === 'pods' && logged.has(namespace), right('watch', 'pods', {namespace}));
  });
}

/** The next node has the pods of other namespaces. */
function needsOfDrain(tallies: readonly OnResource[]): ResourceRequest[] {
  const requests = tallies.map(({request}) => request);
  const cordons = requests.some(({verb, resource}) => verb === 'patch' && resource === 'nodes');
  const evicts = requests.some(({subresource}) => subresource === 'eviction');
  return cordons && evicts
    ? [right('create', 'pods/eviction'), right('get', 'pods'), right('get', 'daemonsets.apps')]
    : [];
}

export function kubectlNeeds(all: readonly Tally[]): ResourceRequest[] {
  const tallies = onResources(all);
  const applied = tallies.filter(({byApply}) => byApply).flatMap(tally => onEachName('patch', tally));
  return [...applied, ...needsForWaiting(tallies), ...needsOfDrain(tallies)];
}

/**
 * `patch` on each object that it may have applied without a change. That is kept in the namespaces where it was seen to
 * apply something. If it never was, and only fetched a schema as apply does, it is kept outside kube-system.
 */
export function possiblePatches(all: readonly Tally[]): UnjudgedRight[] {
  const tallies = onResources(all);
  const appliedIn = new Set(tallies.flatMap(({byApply, request}) => when(byApply, request.namespace)));
  const fetchesSchemas = all.some(({byKubectl, request}) => byKubectl && request.path?.startsWith('/openapi/'));
  if (appliedIn.size === 0 && !fetchesSchemas) return [];
  function isLikely({namespace, resource}: ResourceRequest): boolean {
    if (namespace === undefined || resource === 'namespaces') return false;
    return appliedIn.size > 0 ? appliedIn.has(namespace) : namespace !== 'kube-system';
  }
  return tallies
    .filter(tally => readsObjects(tally) && !ONLY_LOOKED_AT.test(tally.request.resource))
    .flatMap(tally => onEachName('patch', tally))
    .map(right => ({right, why: WHY_PATCH, kept: isLikely(right)}));
}
