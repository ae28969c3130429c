// Small builders of manifests. A namespaced object is named `NAMESPACE/NAME`.

import {JOIN_GROUP} from '../domain/rbac/kubeadm.ts';
import type {Subject} from '../kube/objects.ts';
import {createRequest, type Holder} from '../kube/pki.ts';
import {ACCOUNT_TOKEN_TYPE, BOOTSTRAP_TYPE, TOKEN_PREFIX} from '../kube/project.ts';
import {apiVersionOf, type Manifest, type Named, type ObjectKind, RBAC_GROUP, resources} from '../kube/ref.ts';

type ManifestParts = {metadata?: Manifest['metadata']; [field: string]: unknown};
type Labels = Record<string, string>;

export const base64 = (text: string): string => Buffer.from(text).toString('base64');

function named(key: string): Named {
  const [namespace = '', name] = key.split('/');
  return name === undefined ? {name: key} : {namespace, name};
}

export const manifest = (kind: ObjectKind, key: string, fields: ManifestParts = {}): Manifest => ({
  apiVersion: apiVersionOf(resources[kind].group),
  kind,
  ...fields,
  metadata: {...named(key), ...fields.metadata},
});

export const namespace = (name: string, labels?: Labels): Manifest =>
  manifest('Namespace', name, {metadata: labels && {labels}});

export const account = (key: string, fields?: ManifestParts): Manifest => manifest('ServiceAccount', key, fields);

export const configMap = (key: string, data: Labels): Manifest => manifest('ConfigMap', key, {data});

/** Lists are separated by commas, as in `rule('get,list', 'deployments', {apiGroups: ['apps']})`. */
export const rule = (verbs: string, types: string, fields: {apiGroups?: string[]; resourceNames?: string[]} = {}) => ({
  verbs: verbs.split(','),
  apiGroups: [''],
  resources: types.split(','),
  ...fields,
});

export const role = (key: string, ...rules: object[]): Manifest => manifest('Role', key, {rules});
export const clusterRole = (name: string, ...rules: object[]): Manifest => manifest('ClusterRole', name, {rules});

/** From `User/NAME`, `Group/NAME` or `ServiceAccount/NAMESPACE/NAME`. */
function subjectOf(subject: Subject | string): object {
  if (typeof subject !== 'string') return subject;
  const [kind, ...rest] = subject.split('/');
  return kind === 'ServiceAccount' ? {kind, ...named(rest.join('/'))} : {kind, name: rest.join('/')};
}

/** `to` is `Role/NAME`, `ClusterRole/NAME`, or the bare name of a ClusterRole. */
const binding =
  (kind: 'RoleBinding' | 'ClusterRoleBinding') =>
  (key: string, to: string, ...subjects: (Subject | string)[]): Manifest => {
    const {namespace: roleKind = 'ClusterRole', name} = named(to);
    return manifest(kind, key, {
      roleRef: {apiGroup: RBAC_GROUP, kind: roleKind, name},
      subjects: subjects.map(subjectOf),
    });
  };
export const roleBinding = binding('RoleBinding');
export const clusterRoleBinding = binding('ClusterRoleBinding');

/** `data` is in the clear; an undefined value leaves its key out. */
export function secret(key: string, data: Partial<Labels> = {}, fields: ManifestParts = {}): Manifest {
  const entries = Object.entries(data).flatMap(([name, value]) => (value === undefined ? [] : [[name, base64(value)]]));
  return manifest('Secret', key, {type: 'Opaque', data: Object.fromEntries(entries), ...fields});
}

/** The Secret of bootstrap token `ID.SECRET` as kubeadm makes it, but with no `expiration` unless `data` has one. */
export function tokenSecret(token: string, data: Partial<Labels> = {}, fields: ManifestParts = {}): Manifest {
  const [id, secretHalf] = token.split('.');
  const defaults = {
    'token-id': id,
    'token-secret': secretHalf,
    'usage-bootstrap-authentication': 'true',
    'usage-bootstrap-signing': 'true',
    'auth-extra-groups': JOIN_GROUP,
  };
  return secret(`kube-system/${TOKEN_PREFIX}${id}`, {...defaults, ...data}, {type: BOOTSTRAP_TYPE, ...fields});
}

/** A legacy token Secret, which the controller manager fills in. */
export const accountToken = (key: string, accountName: string, labels?: Labels): Manifest =>
  manifest('Secret', key, {
    type: ACCOUNT_TOKEN_TYPE,
    metadata: {annotations: {'kubernetes.io/service-account.name': accountName}, labels},
  });

export type NodeOptions = {address?: string; ready?: boolean; port?: number; labels?: Labels; version?: string};

export const node = (name: string, {address, ready = true, port, labels, version}: NodeOptions = {}): Manifest =>
  manifest('Node', name, {
    metadata: {labels: {'kubernetes.io/hostname': name, ...labels}},
    status: {
      addresses: [...(address ? [{type: 'InternalIP', address}] : []), {type: 'Hostname', address: name}],
      conditions: [{type: 'Ready', status: ready ? 'True' : 'False'}],
      daemonEndpoints: port && {kubeletEndpoint: {Port: port}},
      nodeInfo: version && {kubeletVersion: version},
    },
  });

export const pod = (key: string, spec: object = {}, labels?: Labels): Manifest =>
  manifest('Pod', key, {
    metadata: labels && {labels},
    spec: {containers: [{name: 'main', image: 'registry.example/app:1'}], ...spec},
  });

export const SIGNERS = {
  kubelet: 'kubernetes.io/kube-apiserver-client-kubelet',
  serving: 'kubernetes.io/kubelet-serving',
  client: 'kubernetes.io/kube-apiserver-client',
};

export type CsrOptions = Holder & {
  /** Sets the subject that this node's kubelet would ask for. */
  node?: string;
  /** A key of SIGNERS, or any signer's name. */
  signer?: string;
  /** PEM text, in place of a new request. */
  request?: string;
  usages?: string[];
  /** A server replaces `username` and `groups` with the caller's. */
  spec?: object;
  status?: object;
};

export const nodeHolder = (name: string): Holder => ({
  commonName: `system:node:${name}`,
  organizations: ['system:nodes'],
});

export async function csr(name: string, options: CsrOptions = {}): Promise<Manifest> {
  const {node, signer = 'kubelet', usages, spec, status} = options;
  const signerName = (SIGNERS as Labels)[signer] ?? signer;
  const request = options.request ?? (await createRequest({...(node && nodeHolder(node)), ...options})).request;
  const purpose = signerName === SIGNERS.serving ? 'server auth' : 'client auth';
  return manifest('CertificateSigningRequest', name, {
    spec: {
      signerName,
      request: base64(request),
      // Before 1.25 the kubelet signers insist on key encipherment.
      usages: usages ?? ['digital signature', 'key encipherment', purpose],
      ...spec,
    },
    status,
  });
}

/** Unless told otherwise, each hook is fail-closed, takes the creation of pods, and calls a Service `default/NAME`. */
export const webhookConfiguration = (type: 'mutating' | 'validating', name: string, ...hooks: object[]): Manifest =>
  manifest(type === 'mutating' ? 'MutatingWebhookConfiguration' : 'ValidatingWebhookConfiguration', name, {
    webhooks: hooks.map(hook => ({
      name: `${name}.example.com`,
      admissionReviewVersions: ['v1'],
      sideEffects: 'None',
      failurePolicy: 'Fail',
      clientConfig: {service: {namespace: 'default', name}},
      rules: [{operations: ['CREATE'], apiGroups: [''], apiVersions: ['v1'], resources: ['pods']}],
      ...hook,
    })),
  });
