// What `kubectl apply` needs for its next run. It only reads an object that has not changed, and patches one that has.
import type {ResourceRequest} from '../../../kube/access.ts';
import type {Tally} from '../../../kube/logged.ts';

/** A job reads these to see how things stand, and does not apply them. */
const ONLY_LOOKED_AT = /^(pods|nodes|namespaces)$/;

function patchesOn({request, names}: Tally): ResourceRequest[] {
  if (request.path !== undefined || request.subresource) return [];
  return [...names.keys()].flatMap(name => (name ? {...request, verb: 'patch', name} : []));
}

/** `written` is for the objects that it was seen to apply, and `read` for those that it may have found unchanged. */
export function applyNeeds(tallies: readonly Tally[]): {written: ResourceRequest[]; read: ResourceRequest[]} {
  const written = tallies.filter(({byApply}) => byApply).flatMap(patchesOn);
  const gets = written.length > 0 ? tallies.filter(({request}) => request.verb === 'get') : [];
  return {written, read: gets.flatMap(patchesOn).filter(({resource}) => !ONLY_LOOKED_AT.test(resource))};
}
