// The key under which a request is tallied. Building one for each event would take a tenth of its time.
import {type AccessRequest, type ResourceRequest, typeText} from '../../kube/access.ts';
import {append} from '../../util/collections.ts';

const MOST_KEPT = 30_000;
const MOST_KINDS_OF_A_RESOURCE = 50;

export class TallyKeys {
  /** By resource, then by a search, then by namespace. */
  readonly #kinds = new Map<string, {request: ResourceRequest; keys: Map<string, string>}[]>();
  #kept = 0;

  of(request: AccessRequest): string {
    if (request.path !== undefined) return `${request.verb} ${request.path}`;
    const {verb, group, resource, subresource, namespace = ''} = request;
    const kinds = this.#kinds.get(resource);
    const kind = kinds?.find(
      ({request: is}) => is.verb === verb && is.group === group && is.subresource === subresource,
    );
    const known = kind?.keys.get(namespace);
    if (known) return known;
    const key = `${verb} ${typeText(request)} ${namespace}`;
    if (this.#kept >= MOST_KEPT || (!kind && (kinds?.length ?? 0) >= MOST_KINDS_OF_A_RESOURCE)) return key;
    this.#kept++;
    if (kind) kind.keys.set(namespace, key);
    else append(this.#kinds, resource, {request, keys: new Map([[namespace, key]])});
    return key;
  }
}
