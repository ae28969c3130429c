/** Who makes a request, as the authorizer sees it. A question about a group alone has no user. */
export type Identity = {user?: string; groups: readonly string[]};

export type ResourceRequest = {
  verb: string;
  group: string;
  resource: string;
  subresource?: string;
  name?: string;
  namespace?: string;
  path?: undefined;
};
export type AccessRequest = ResourceRequest | {verb: string; path: string; namespace?: undefined};

export const READ_VERBS = ['get', 'list', 'watch'];
export const WRITE_VERBS = ['create', 'update', 'patch', 'delete', 'deletecollection'];
/** The verbs that a request for a resource can have. RBAC knows more, such as `bind`. */
export const REQUEST_VERBS = [...READ_VERBS, ...WRITE_VERBS];

/** What a pane or an action takes. Of those `rights` that are also in `anyOf`, one is enough. */
export type Ability = {id: string; is: 'pane' | 'action'; rights: ResourceRequest[]; anyOf?: ResourceRequest[]};

/** The API server's own answer to an access review. */
export type Review = {allowed: boolean; reason?: string};

/** From `resource[.group][/subresource]`, the notation of this code's own tables. */
export function right(verb: string, type: string, at: {name?: string; namespace?: string} = {}): ResourceRequest {
  const [qualified = '', subresource] = type.split('/');
  const [resource = '', ...group] = qualified.split('.');
  return {verb, group: group.join('.'), resource, subresource, ...at};
}

export function typeText({group, resource, subresource}: Omit<ResourceRequest, 'verb'>): string {
  return `${resource}${group ? `.${group}` : ''}${subresource ? `/${subresource}` : ''}`;
}

export function requestText(request: AccessRequest): string {
  if (request.path !== undefined) return `${request.verb} ${request.path}`;
  const name = request.name ? ` "${request.name}"` : '';
  return `${request.verb} ${typeText(request)}${name}${request.namespace ? ` in ${request.namespace}` : ''}`;
}
