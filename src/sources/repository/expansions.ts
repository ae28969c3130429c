// Objects that a controller turns into RBAC or into pods. Each is expanded as its controller would, or is a gap.
import {eksPolicy} from '../../domain/cloud/eks-policies.ts';
import type {Selector} from '../../kube/objects.ts';
import {isObjectKind, type Manifest, RBAC_GROUP} from '../../kube/ref.ts';
import {selects} from '../../kube/selector.ts';
import {unique, when} from '../../util/collections.ts';
import type {Located} from '../files/manifest-overlaps.ts';
import {isOfType, joined, type Reading, readingOf, readManifests, unreadObject} from '../files/reading.ts';
import {fieldsAt, isFields, listAt, textAt, textsAt, valueAt} from './fields.ts';
import {deployerOf} from './follow.ts';

/** Each of `unknown` ends a sentence that starts with the object. */
type Expanded = {objects?: object[]; unknown?: string[]; installsInto?: string};
type Neighbours = {namespaces: Manifest[]; operatorGroups: Manifest[]};
type Expansion = {expand(manifest: Manifest, neighbours: Neighbours): Expanded};
type KindExpansion = Expansion & {group: string; kind: string};

const RBAC = `${RBAC_GROUP}/v1`;

type BindingSpec = {name: string; namespace?: string; roleKind?: string; role?: string; subjects: unknown[]};

const binding = ({name, namespace, roleKind = 'ClusterRole', role, subjects}: BindingSpec): object => ({
  apiVersion: RBAC,
  kind: namespace ? 'RoleBinding' : 'ClusterRoleBinding',
  metadata: {name, namespace},
  roleRef: {apiGroup: RBAC_GROUP, kind: roleKind, name: role},
  subjects,
});

const account = (name?: string, namespace?: string): object => ({
  apiVersion: 'v1',
  kind: 'ServiceAccount',
  metadata: {name, namespace},
});

function selectedNamespaces(entry: unknown, namespaces: Manifest[]): string[] {
  const named = textAt(entry, 'namespace');
  if (!valueAt(entry, 'namespaceSelector')) return when(named, named as string);
  const selector = {
    matchLabels: fieldsAt(entry, 'namespaceSelector.matchLabels'),
    matchExpressions: listAt(entry, 'namespaceSelector.matchExpressions').map(expression => ({
      key: textAt(expression, 'key'),
      operator: textAt(expression, 'operator'),
      values: textsAt(expression, 'values'),
    })),
  } as Selector;
  const isSelected = ({metadata: {name = '', labels}}: Manifest): boolean =>
    selects(selector, {...labels, 'kubernetes.io/metadata.name': name});
  return namespaces.filter(isSelected).map(({metadata}) => metadata.name ?? '');
}

function rbacDefinition(manifest: Manifest, {namespaces}: Neighbours): Expanded {
  const objects: object[] = [];
  const unknown: string[] = [];
  for (const entry of listAt(manifest, 'rbacBindings')) {
    const prefix = `${manifest.metadata.name}-${textAt(entry, 'name')}`;
    const subjects = listAt(entry, 'subjects').map(subject => ({
      kind: textAt(subject, 'kind'),
      name: textAt(subject, 'name'),
      namespace: textAt(subject, 'namespace'),
    }));
    for (const {kind, name, namespace} of subjects)
      if (kind === 'ServiceAccount') objects.push(account(name, namespace));
    for (const role of listAt(entry, 'clusterRoleBindings').map(each => textAt(each, 'clusterRole')))
      objects.push(binding({name: `${prefix}-${role}`, role, subjects}));
    for (const wanted of listAt(entry, 'roleBindings')) {
      const clusterRole = textAt(wanted, 'clusterRole');
      const role = clusterRole ?? textAt(wanted, 'role');
      const selected = selectedNamespaces(wanted, namespaces);
      if (selected.length === 0) unknown.push(`gives ${role} in namespaces that are in no file`);
      const grant = {name: `${prefix}-${role}`, roleKind: clusterRole ? 'ClusterRole' : 'Role', role, subjects};
      objects.push(...selected.map(namespace => binding({...grant, namespace})));
    }
  }
  return {objects, unknown};
}

function podOf(name: string, namespace: string | undefined, spec: unknown): object[] {
  // The API server still takes the older field.
  const serviceAccountName = textAt(spec, 'serviceAccountName') ?? textAt(spec, 'serviceAccount');
  const pod = {apiVersion: 'v1', kind: 'Pod', metadata: {name, namespace}};
  return when(spec, {...pod, spec: {...(spec as object), serviceAccountName}});
}

/** OLM copies `permissions` to the namespaces of the OperatorGroup. If that names none, they hold everywhere. */
function scopesOfOperator(home: string | undefined, group: Manifest | undefined): (string | undefined)[] {
  if (!group || valueAt(group, 'spec.selector')) return [home];
  const targets = textsAt(group, 'spec.targetNamespaces');
  return targets.length > 0 ? unique([home, ...targets]) : [undefined];
}

function clusterServiceVersion(manifest: Manifest, {operatorGroups}: Neighbours): Expanded {
  const {name: operator, namespace: home} = manifest.metadata;
  const group = operatorGroups.find(({metadata}) => metadata.namespace === home);
  const grants = (field: string, namespace?: string): object[] =>
    listAt(manifest, `spec.install.spec.${field}`).flatMap((entry, at) => {
      const accountName = textAt(entry, 'serviceAccountName');
      const isPromoted = field === 'permissions' && !namespace;
      const name = `${operator}-${accountName}-${at + 1}${isPromoted ? '-everywhere' : ''}`;
      const roleKind = namespace ? 'Role' : 'ClusterRole';
      const subjects = [{kind: 'ServiceAccount', name: accountName, namespace: home}];
      return [
        account(accountName, home),
        {apiVersion: RBAC, kind: roleKind, metadata: {name, namespace}, rules: listAt(entry, 'rules')},
        binding({name, namespace, roleKind, role: name, subjects}),
      ];
    });
  const pods = listAt(manifest, 'spec.install.spec.deployments').flatMap(deployment =>
    podOf(`${textAt(deployment, 'name')}-deployment`, home, valueAt(deployment, 'spec.template.spec')),
  );
  const namespaced = scopesOfOperator(home, group).flatMap(namespace => grants('permissions', namespace));
  return {
    objects: [...grants('clusterPermissions'), ...namespaced, ...pods],
    unknown: when(
      valueAt(group, 'spec.selector'),
      'also gets its permissions in the namespaces that its group selects',
    ),
  };
}

function accessEntry(manifest: Manifest): Expanded {
  const principal = textAt(manifest, 'spec.principalARN');
  const subjects = [{kind: 'User', name: principal}];
  const objects: object[] = [];
  const unknown = textsAt(manifest, 'spec.kubernetesGroups').map(group => `puts ${principal} in the group ${group}`);
  for (const policy of listAt(manifest, 'spec.accessPolicies')) {
    const policyName = textAt(policy, 'policyARN')?.split('/').at(-1) ?? '';
    const {rules, unknown: hasUnknownRules} = eksPolicy(policyName);
    const role = `access-policy:${policyName}`;
    const isClusterWide = textAt(policy, 'accessScope.type') !== 'namespace';
    const scopes = isClusterWide ? [undefined] : textsAt(policy, 'accessScope.namespaces');
    const name = `access-entry:${manifest.metadata.name}:${policyName}`;
    if (hasUnknownRules || scopes.some(scope => scope?.includes('*'))) {
      unknown.push(`gives ${principal} ${policyName}`);
      continue;
    }
    objects.push({apiVersion: RBAC, kind: 'ClusterRole', metadata: {name: role}, rules});
    objects.push(...scopes.map(namespace => binding({name, namespace, role, subjects})));
  }
  return {objects, unknown: unknown.map(what => `${what}, which the answer leaves out`)};
}

const installer = (group: string, kind: string, why: string, namespaceField = ''): KindExpansion => ({
  group,
  kind,
  expand: manifest => ({unknown: [why], installsInto: textAt(manifest, namespaceField)}),
});

const INSTALLS_OPERATOR = 'installs an operator from a catalog, and nothing is fetched';
const INSTALLS_CHART = 'installs a chart from elsewhere, and nothing is fetched';

const RBAC_EXPANSIONS: KindExpansion[] = [
  {group: 'rbacmanager.reactiveops.io', kind: 'RBACDefinition', expand: rbacDefinition},
  {group: 'operators.coreos.com', kind: 'ClusterServiceVersion', expand: clusterServiceVersion},
  {group: 'eks.services.k8s.aws', kind: 'AccessEntry', expand: accessEntry},
  installer('argoproj.io', 'ApplicationSet', 'makes Applications, and its generators are not run'),
  installer('fluxcd.controlplane.io', 'ResourceSet', 'makes objects from templates, which are not rendered'),
  installer('fleet.cattle.io', 'GitRepo', 'deploys through Fleet, which is not followed'),
  installer('capsule.clastix.io', 'Tenant', 'binds its owners in the namespaces that they make'),
  installer('operators.coreos.com', 'Subscription', INSTALLS_OPERATOR, 'metadata.namespace'),
  installer('olm.operatorframework.io', 'ClusterExtension', INSTALLS_OPERATOR, 'spec.namespace'),
  installer('helm.cattle.io', 'HelmChart', INSTALLS_CHART, 'spec.targetNamespace'),
  installer('helm.crossplane.io', 'Release', INSTALLS_CHART, 'spec.forProvider.namespace'),
];

/** A StatefulSet's first pod has a known name. The others stand under the workload's name and kind. */
const workload = (group: string, kind: string, template = 'spec.template'): KindExpansion => ({
  group,
  kind,
  expand(manifest) {
    const {name, generateName, namespace} = manifest.metadata;
    const suffix = kind === 'StatefulSet' ? '0' : kind.toLowerCase();
    return {objects: podOf(`${name ?? generateName}-${suffix}`, namespace, valueAt(manifest, `${template}.spec`))};
  },
});

const WORKLOADS: KindExpansion[] = [
  ...['Deployment', 'StatefulSet', 'DaemonSet', 'ReplicaSet'].map(kind => workload('apps', kind)),
  workload('', 'ReplicationController'),
  workload('batch', 'Job'),
  workload('batch', 'CronJob', 'spec.jobTemplate.spec.template'),
  workload('apps.openshift.io', 'DeploymentConfig'),
  workload('argoproj.io', 'Rollout'),
];

const expansionIn = (table: KindExpansion[], manifest: Manifest): Expansion | undefined =>
  table.find(({group, kind}) => isOfType(manifest, group, kind));

/** A mere reference to a role or a binding has none of these. Kyverno's rules have `data` or `clone`. */
const CONTENT_FIELDS = ['roleRef', 'rules', 'aggregationRule', 'data', 'clone'];

function holdsRbac(value: unknown): boolean {
  if (Array.isArray(value)) return value.some(holdsRbac);
  if (!isFields(value)) return false;
  const isRbac = textAt(value, 'apiVersion')?.startsWith(`${RBAC_GROUP}/`) && CONTENT_FIELDS.some(at => at in value);
  return isRbac || Object.values(value).some(holdsRbac);
}

const MAKES_WHAT_IT_HOLDS: Expansion = {
  expand: () => ({unknown: ['holds a role or a binding, which its controller may make']}),
};

/** What Flux and Argo CD hold, such as a chart's values, is rendered or is a gap already. */
function rbacExpansionOf(manifest: Manifest): Expansion | undefined {
  const ofKind = expansionIn(RBAC_EXPANSIONS, manifest);
  if (ofKind) return ofKind;
  const isOtherKind = !isObjectKind(manifest.kind) && !deployerOf(manifest);
  return isOtherKind && Object.values(manifest).some(holdsRbac) ? MAKES_WHAT_IT_HOLDS : undefined;
}

export const becomesRbac = (manifest: Manifest): boolean => rbacExpansionOf(manifest) !== undefined;

/** Whether an object was saved from a cluster, along with the objects of that kind which the cluster made of it. */
export function savedWith(objects: readonly Located[], kind: string): (manifest: Manifest) => boolean {
  const holdsSaved = objects.some(({manifest}) => manifest.kind === kind && manifest.metadata.uid);
  return ({metadata}) => holdsSaved && metadata.uid !== undefined;
}

/** What controllers would make of these objects. Each stands at the place of the object that it came from. */
export function expansionsOf(objects: readonly Located[]): Reading {
  const ofKind = (wanted: string): Manifest[] =>
    objects.map(({manifest}) => manifest).filter(({kind}) => kind === wanted);
  const neighbours = {namespaces: ofKind('Namespace'), operatorGroups: ofKind('OperatorGroup')};
  const hasItsRbac = savedWith(objects, 'ClusterRoleBinding');
  const hasItsPods = savedWith(objects, 'Pod');
  function expand(located: Located, expansion: Expansion | undefined): Reading[] {
    const {manifest, file, line} = located;
    if (!expansion) return [];
    const {objects: made = [], unknown = [], installsInto} = expansion.expand(manifest, neighbours);
    const readings = made
      .map(object => readManifests({file, text: JSON.stringify(object), inFolder: true}, 'default', line))
      .map(reading => ({...reading, objects: reading.objects.map(object => ({...object, line}))}));
    return [...readings, readingOf({unread: unknown.map(why => unreadObject(located, why, {installsInto}))})];
  }
  return joined([
    ...objects
      .filter(({manifest}) => !hasItsRbac(manifest))
      .flatMap(each => expand(each, rbacExpansionOf(each.manifest))),
    ...objects
      .filter(({manifest}) => !hasItsPods(manifest))
      .flatMap(each => expand(each, expansionIn(WORKLOADS, each.manifest))),
  ]);
}
