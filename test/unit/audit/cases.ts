// For each rule: its severity, a cluster where it fires once, and a near miss. A list stands beside the defaults.

import {Readable} from 'node:stream';
import {sliceOf} from '../../../src/core/state.ts';
import {kubeadmObjects} from '../../../src/demo/kubeadm-objects.ts';
import {translateEks} from '../../../src/domain/cloud/eks.ts';
import {sliceOfTranslation} from '../../../src/domain/cloud/translation.ts';
import {KUBEADM_GRANTS} from '../../../src/domain/rbac/kubeadm.ts';
import {createAuthority} from '../../../src/kube/pki.ts';
import {FAILED_OPEN_ANNOTATION} from '../../../src/kube/project-admission.ts';
import {DAY} from '../../../src/text/time.ts';
import {event, lines, REFUSED, readLog} from '../../support/audit-log.ts';
import {describedEntry, listedPolicies} from '../../support/clouds.ts';
import * as make from '../../support/objects.ts';
import {timedGrant} from '../people/cluster.ts';
import {atVersion, grant, may, NOW, stock} from '../rbac/cluster.ts';

const RBAC = 'rbac.authorization.k8s.io';
const inDays = days => new Date(NOW + days * DAY);

const ann = (...rules) => grant('given', 'User/ann', ...rules);
const danger = (severity, fires, quiet) => [severity, ann(fires), ann(quiet)];

const bundle = async days =>
  make.base64((await createAuthority('hooks', {notBefore: inDays(-99), notAfter: inDays(days)})).cert);
const local = {url: 'https://127.0.0.1/'};
const on = (resources, apiGroups = ['']) => [{operations: ['CREATE'], apiGroups, apiVersions: ['*'], resources}];
const hook = (...fields) => [
  make.webhookConfiguration(
    'mutating',
    'hook',
    ...fields.map((own, at) => ({name: `h${at}`, clientConfig: local, ...own})),
  ),
];
const hooks = (severity, fires, quiet) => [severity, hook(fires), hook(quiet)];
const except = key => ({namespaceSelector: {matchExpressions: [{key, operator: 'NotIn', values: ['kube-system']}]}});
const seen = failedCalls => ({
  ...stock(hook({})),
  hookMetrics: sliceOf([{name: 'mutating/h0', calls: 5, rejections: 1, failedCalls, failedOpen: 0, seconds: 1}]),
});
const withMetadata = (object, metadata) => ({...object, metadata: {...object.metadata, ...metadata}});
const policy = make.manifest('ValidatingAdmissionPolicy', 'policy', {spec: {}});

const token = (days, data = {}) => [
  make.tokenSecret('abcdef.0123456789abcdef', {expiration: days && inDays(days).toISOString(), ...data}),
];
const joiner = {spec: {username: 'system:bootstrap:abcdef', groups: ['system:bootstrappers']}};
const request = await make.csr('request', {node: 'worker', ...joiner});
const client = organizations =>
  make.csr('client', {signer: 'client', commonName: 'ann', organizations, spec: {username: 'ann'}});
const admins = make.clusterRoleBinding('admins', 'cluster-admin', 'Group/admins');

const lent = days => {
  const binding = make.clusterRoleBinding('gatehouse-grant-ann', 'view', 'Group/gatehouse:grant:ann:x');
  return [
    withMetadata(binding, {
      labels: {'gatehouse/grant': 'ann'},
      annotations: {'gatehouse/until': inDays(days).toISOString().replace('.000', '')},
    }),
  ];
};
function lentWithTimer(changes) {
  const [timer, binding] = timedGrant('ann', 'User/ann');
  return [{...timer, spec: {...timer.spec, ...changes}}, binding];
}
async function anonymously(object, fields = {}) {
  const stdin = Readable.from([lines([event('system:anonymous', 'list', object, fields)])]);
  return {...stock(), log: sliceOf([await readLog({paths: ['-'], filter: {}, stdin})])};
}

const kubelet = (severity, setting) => [
  severity,
  ...[setting, {}].map(own => ({
    ...stock(),
    kubeletConfigs: sliceOf([{name: 'worker', config: {...make.HARDENED_KUBELET, ...own}}]),
  })),
];

const shop = [make.namespace('shop'), make.account('shop/app')];
const boundTo = subject => [...shop, make.roleBinding('shop/b', 'view', subject)];
const root = [...shop, make.clusterRoleBinding('root', 'cluster-admin', 'ServiceAccount/shop/app')];
const running = automountServiceAccountToken => [
  ...shop,
  make.pod('shop/web', {serviceAccountName: 'app', automountServiceAccountToken}),
];

const {cert: ca} = await createAuthority('cluster');
const kubeadm = kubeadmObjects({server: 'https://127.0.0.1:6443', ca, gitVersion: 'v1.34.0', minor: 34});

const watching = grant('operator', 'ServiceAccount/shop/app', may('watch', 'widgets example.com'));
const answering = allowsAll => ({...stock(), authorizer: sliceOf([{name: 'server', allowsAll}])});

const listsAsOthers = grant('as-others', 'User/ann', may('impersonate-on:user-info:list', 'secrets'));
const picking = (...names) => ann(may('impersonate:user-info', 'users authentication.k8s.io', ...names));

const onEks = policy => {
  const entry = {role: 'boss', policies: {[policy]: []}};
  const lists = {entries: [describedEntry(entry).accessEntry], policies: [listedPolicies(entry)]};
  return {...stock(), cloud: sliceOfTranslation(translateEks({clusterName: 'shop', listed: [], ...lists}))};
};

export const CASES = {
  'constrained-impersonation': [
    'high',
    ...[picking(), picking('bob')].map(identities => atVersion(stock(listsAsOthers, identities), 'v1.36.0')),
  ],
  'dns-writers': [
    'medium',
    ...['coredns', 'other'].map(name =>
      stock(
        grant('dns', 'User/ann', {apiGroups: [''], resources: ['configmaps'], verbs: ['patch'], resourceNames: [name]}),
      ),
    ),
  ],
  'cloud-grant': ['high', onEks('ClusterAdmin'), onEks('View')],
  'authorizer-allows-all': ['critical', answering(true), answering(false)],
  'custom-resource-not-judged': [
    'low',
    ...[root, shop].map(base => [...base, ...watching, ...ann(may('create', 'widgets example.com'))]),
  ],
  'admission-removers': danger(
    'medium',
    ...['delete', 'list'].map(verb => may(verb, 'validatingwebhookconfigurations admissionregistration.k8s.io')),
  ),
  'api-redirectors': danger(
    'medium',
    ...['patch', 'list'].map(verb => may(verb, 'apiservices apiregistration.k8s.io')),
  ),
  'privileged-scc': danger(
    'high',
    ...['privileged', 'restricted-v2'].map(name =>
      may('use', 'securitycontextconstraints security.openshift.io', name),
    ),
  ),
  'open-to-everyone': [
    'critical',
    grant('open', 'Group/system:authenticated', may('list', 'secrets')),
    [make.clusterRoleBinding('open', 'system:service-account-issuer-discovery', 'Group/system:authenticated')],
  ],
  'path-to-admin': [
    'high',
    [...root, ...grant('shop/run', 'User/ann', may('create', 'serviceaccounts/token'))],
    [...root, ...grant('other/run', 'User/ann', may('create', 'serviceaccounts/token'))],
  ],
  'cluster-admin': danger('high', may('*', '* *'), may('get', '* *')),
  'bind-escalate': danger('high', may('escalate', `clusterroles ${RBAC}`), may('update', `clusterroles ${RBAC}`)),
  impersonate: danger('high', may('impersonate', 'users'), may('impersonate', 'users', 'bob')),
  'secret-readers': danger('high', may('watch', 'secrets'), may('get', 'secrets', 'one')),
  'token-minters': danger('high', may('create', 'serviceaccounts/token'), may('create', 'serviceaccounts')),
  'node-proxy': danger('high', may('get', 'nodes/proxy'), may('get', 'nodes/metrics')),
  'pod-creators': danger('high', may('patch', 'deployments apps'), may('patch', 'deployments/scale apps')),
  'pod-exec': danger('high', may('create', 'pods/exec'), may('get', 'pods/log')),
  'webhook-writers': danger(
    'high',
    ...['patch', 'list'].map(verb => may(verb, 'mutatingwebhookconfigurations admissionregistration.k8s.io')),
  ),
  'csr-approvers': danger(
    'medium',
    ...['/approval', ''].map(part => may('update', `certificatesigningrequests${part} certificates.k8s.io`)),
  ),
  'volume-creators': danger('medium', may('create', 'persistentvolumes'), may('create', 'persistentvolumeclaims')),
  wildcards: danger('low', may('*', 'configmaps'), may('get', 'configmaps', '*')),
  'default-account-rights': ['medium', boundTo('ServiceAccount/shop/default'), boundTo('ServiceAccount/shop/app')],
  'system-masters': ['low', boundTo('Group/system:masters'), boundTo('User/system:masters')],
  'binding-missing-role': ['low', [make.roleBinding('shop/b', 'Role/view', 'User/ann')], boundTo('User/ann')],
  'binding-missing-account': ['low', boundTo('ServiceAccount/shop/gone'), boundTo('ServiceAccount/shop/app')],
  'rule-never-matches': danger('low', may('get', 'pods/*'), may('get', '*/scale')),
  'built-in-changed': [
    'high',
    [make.clusterRole('system:basic-user', may('get', 'secrets'))],
    [withMetadata(make.clusterRole('more', may('get', 'secrets')), {labels: {[`${RBAC}/aggregate-to-view`]: 'true'}})],
  ],

  'webhook-unreachable': hooks(
    'critical',
    {clientConfig: {...local, caBundle: await bundle(-1)}},
    {clientConfig: {...local, caBundle: await bundle(1)}},
  ),
  'webhook-ca-expiring': hooks(
    'medium',
    {clientConfig: {...local, caBundle: await bundle(29)}},
    {clientConfig: {...local, caBundle: await bundle(31)}},
  ),
  'webhook-failing': ['medium', seen(2), seen(0)],
  'webhook-failed-open': [
    'high',
    [withMetadata(hook({failurePolicy: 'Ignore'})[0], {annotations: {[FAILED_OPEN_ANNOTATION]: 'h0=Fail'}})],
    hook({failurePolicy: 'Ignore'}),
  ],
  'webhook-blocks-recovery': hooks('medium', {}, except('kubernetes.io/metadata.name')),
  'webhook-external': hooks('low', {clientConfig: {url: 'https://hooks.example.com/'}}, {}),
  'webhook-sees-secrets': hooks('low', {rules: on(['secrets'])}, {rules: on(['*'], ['apps'])}),
  'webhook-wildcard': hooks('low', {rules: on(['*'], ['*'])}, {rules: on(['*/scale'], ['*'])}),
  'webhook-slow': [
    'low',
    hook({timeoutSeconds: 20}, {timeoutSeconds: 20}),
    hook({timeoutSeconds: 20}, {timeoutSeconds: 20, rules: on(['services'])}),
  ],
  'webhook-opt-out': hooks('low', except('skip'), {...except('skip'), objectSelector: {matchLabels: {inject: 'yes'}}}),
  'policy-unbound': [
    'low',
    [policy],
    [policy, make.manifest('ValidatingAdmissionPolicyBinding', 'binding', {spec: {policyName: 'policy'}})],
  ],

  'csr-dangerous': ['high', [admins, await client(['admins'])], [admins, await client(['readers'])]],
  'csr-takeover': ['medium', [request, make.node('worker')], [request, make.node('another')]],
  'csr-waiting': [
    'low',
    ...[-1, 0].map(days => [withMetadata(request, {creationTimestamp: inDays(days).toISOString()})]),
  ],
  'token-never-expires': ['high', token(undefined), token(1)],
  'token-long-lived': ['medium', token(365), token(0.5)],
  'token-malformed': ['low', token(1, {'auth-extra-groups': 'system:masters'}), token(1)],
  'token-expired': ['low', token(-1), token(1)],
  'account-long-lived-token': ['high', [...root, make.accountToken('shop/forever', 'app')], root],
  'needless-automount': ['low', running(undefined), running(false)],
  'join-broken': ['high', kubeadm.filter(({metadata}) => metadata.name !== KUBEADM_GRANTS.rotation.binding), kubeadm],

  'ends-soon': [
    'medium',
    ...[20, 40].map(days => ({
      ...stock(),
      tls: sliceOf([{name: 'server-0', role: 'server', commonName: 'api', notAfter: inDays(days).toISOString()}]),
    })),
  ],
  'grant-outlived': ['high', timedGrant('ann', 'User/ann', '2026-03-01T11:30:00Z'), timedGrant('ann', 'User/ann')],
  'grant-timer-changed': ['high', lentWithTimer({suspend: true}), lentWithTimer({})],
  'grant-left-over': ['low', lent(-1), lent(1)],
  'anonymous-requests': [
    'critical',
    await anonymously({resource: 'secrets'}),
    await anonymously({resource: 'secrets'}, REFUSED),
  ],

  'kubelet-anonymous': kubelet('medium', {anonymous: true}),
  'kubelet-always-allow': kubelet('high', {authorizationMode: 'AlwaysAllow'}),
  'kubelet-no-client-ca': kubelet('medium', {clientCA: null}),
  'kubelet-read-only-port': kubelet('medium', {readOnlyPort: 10_255}),
  'kubelet-no-rotation': kubelet('low', {rotateCertificates: false}),
  'kubelet-no-token-auth': kubelet('low', {webhookAuthentication: false}),
  'kubelet-self-signed': kubelet('low', {serverTLSBootstrap: false}),
};
