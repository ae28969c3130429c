// What a hook stands in the way of, for saying the consequence of its faults.

import {fromManifests, itemsOf, provesAbsence, type State} from '../../core/state.ts';
import {right} from '../../kube/access.ts';
import type {Labels} from '../../kube/objects.ts';
import {selects, selectsEverything} from '../../kube/selector.ts';
import {count, some} from '../../text/words.ts';
import {unique, when} from '../../util/collections.ts';
import type {Hook} from './hooks.ts';
import {type AdmissionRequest, type Fit, hookFit, type KnownLabels, UNKNOWN_LABELS} from './match.ts';

export function namespaceLabels(state: State<'namespaces'>, name: string): KnownLabels {
  const labels = state.namespaces.items.get(name)?.labels;
  return {labels: labels ?? {'kubernetes.io/metadata.name': name}, complete: labels !== undefined};
}

export type PlannedRequest = {
  type: string;
  operation?: AdmissionRequest['operation'];
  namespace?: string;
  anyNamespace?: true;
  labels?: Labels;
};

/** `type` is a built-in v1 type, as `resource[.group][/subresource]`. A hook with conditions is at most a maybe. */
export function intercepts(
  hook: Hook,
  state: State<'namespaces'>,
  {type, operation = 'CREATE', namespace, anyNamespace, labels}: PlannedRequest,
): Fit['is'] {
  const {group, resource, subresource} = right(operation, type);
  const namespaces = namespace ? [namespaceLabels(state, namespace)] : when(anyNamespace, UNKNOWN_LABELS);
  const objects = [{labels: labels ?? {}, complete: labels === undefined && !anyNamespace}];
  const {is} = hookFit(hook, {
    operation,
    group,
    version: 'v1',
    resource,
    subresource,
    namespaced: namespaces.length > 0,
    equivalents: [],
    namespaces,
    objects,
  });
  return is === 'yes' && hook.matchConditions.length > 0 ? 'maybe' : is;
}

export const CSR_CREATION: PlannedRequest = {type: 'certificatesigningrequests.certificates.k8s.io'};
export const CSR_DELETION: PlannedRequest = {...CSR_CREATION, operation: 'DELETE'};
export const csrUpdate = (subresource: 'approval' | 'status'): PlannedRequest => ({
  type: `${CSR_CREATION.type}/${subresource}`,
  operation: 'UPDATE',
});

const DOING: Record<string, string> = {
  CREATE: 'creating',
  UPDATE: 'updating',
  DELETE: 'deleting',
  CONNECT: 'connecting to',
  '*': 'writing',
};

function resourceText(resource: string, apiGroups: string[]): string {
  const [type, subresource = '*'] = resource.split('/');
  if (type !== '*') return resource;
  const part = subresource === '*' ? '' : `the ${subresource} of `;
  const groups = apiGroups.map(group => group || 'the core group').join(', ');
  return apiGroups.includes('*') ? `${part}anything` : `${part}anything in ${groups}`;
}

/** `creating pods in 41 namespaces` */
export function reachText(hook: Hook, state: State<'discovery' | 'origins' | 'namespaces'>): string {
  const {rules, namespaceSelector, objectSelector} = hook.match;
  if (rules.length === 0) return 'nothing';
  const operations = unique(rules.flatMap(rule => rule.operations));
  const doing = operations.includes('*')
    ? DOING['*']
    : operations.map(operation => DOING[operation] ?? operation).join(' or ');
  const named = rules.flatMap(({resources, apiGroups}) => resources.map(resource => resourceText(resource, apiGroups)));
  const narrowed = !selectsEverything(objectSelector) || hook.matchConditions.length > 0 ? 'some ' : '';
  const what = `${doing} ${narrowed}${some(unique(named), 2) || 'nothing'}`;
  const isClusterWide = (group: string, resource: string): boolean =>
    state.discovery.items.get(`${resource.split('/')[0]}${group && `.${group}`}`)?.namespaced === false;
  const inNamespaces = rules.some(
    ({scope, apiGroups, resources}) =>
      scope !== 'Cluster' && resources.some(resource => apiGroups.some(group => !isClusterWide(group, resource))),
  );
  if (!inNamespaces) return what;
  if (fromManifests(state) || !provesAbsence(state.namespaces))
    return `${what} in ${selectsEverything(namespaceSelector) ? 'every namespace' : 'the namespaces it selects'}`;
  const selected = itemsOf(state.namespaces).filter(({labels}) => selects(namespaceSelector, labels));
  return `${what} in ${count(selected.length, 'namespace')}`;
}
