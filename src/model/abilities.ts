import {type ResourceRequest, right} from './access.ts';
import {type ListedKind, specOf} from './kinds.ts';
import {resources} from './ref.ts';

export type Ability = {id: string; is: 'pane' | 'action'; rights: ResourceRequest[]};

export function rightToList(kind: ListedKind, verb = 'list'): ResourceRequest {
  const {object, namespace, name} = specOf(kind);
  return {verb, group: resources[object].group, resource: resources[object].plural, namespace, name};
}

const pane = (id: string, kinds: ListedKind[], ...others: ResourceRequest[]): Ability => ({
  id,
  is: 'pane',
  rights: [...kinds.map(kind => rightToList(kind)), ...others],
});
const action = (id: string, ...rights: ResourceRequest[]): Ability => ({id, is: 'action', rights});

const SYSTEM = {namespace: 'kube-system'};
const CSRS = 'certificatesigningrequests.certificates.k8s.io';
const BINDINGS = ['rolebindings', 'clusterrolebindings'].map(type => `${type}.rbac.authorization.k8s.io`);
const WEBHOOKS = ['mutating', 'validating'].map(type => `${type}webhookconfigurations.admissionregistration.k8s.io`);

/** The rights without which a pane or an action is of no use. `whoami` reports them and `rbac` grants them. */
export const ABILITIES: Ability[] = [
  pane('tokens', ['bootstrapTokens']),
  pane('csrs', ['csrs']),
  pane('accounts', ['accounts', 'accountTokens']),
  pane('bindings', ['roles', 'clusterRoles', 'roleBindings', 'clusterRoleBindings']),
  pane('webhooks', ['mutatingWebhooks', 'validatingWebhooks']),
  pane('join', ['bootstrapTokens', 'csrs', 'clusterRoles', 'clusterRoleBindings']),
  pane('kubelets', ['nodes'], right('get', 'nodes/proxy')),
  action('approve or deny a CSR', right('update', `${CSRS}/approval`)),
  action('prune CSRs', right('delete', CSRS)),
  action('create a token', right('create', 'secrets', SYSTEM)),
  action('revoke a token', right('delete', 'secrets', SYSTEM)),
  action("revoke an account's token", right('delete', 'secrets')),
  action('contain an account', ...['get', 'delete', 'create', 'update'].map(verb => right(verb, 'serviceaccounts'))),
  action('fail a webhook open', ...WEBHOOKS.map(type => right('patch', type))),
  action('delete a binding', ...BINDINGS.map(type => right('delete', type))),
  action('verify who-can', right('create', 'subjectaccessreviews.authorization.k8s.io')),
];
