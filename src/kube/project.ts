// Secrets stop here: every source passes through these allow-lists, and nothing else of an object reaches State.

import type * as k8s from '@kubernetes/client-node';
import type {ACCOUNT, BINDING, CSR, DecodedFields, Metadata, NODE, ROLE} from './fields.ts';
import {grantMark} from './marks.ts';
import type * as kept from './objects.ts';
import {editedAt, lastManager, managedBy, productOf} from './project-managed.ts';
import type {Named} from './ref.ts';
import {HIDDEN, maskTokens} from './token-format.ts';

type WithMetadata = {metadata?: Metadata};

export const BOOTSTRAP_TYPE = 'bootstrap.kubernetes.io/token';
export const ACCOUNT_TOKEN_TYPE = 'kubernetes.io/service-account-token';
export const TOKEN_PREFIX = 'bootstrap-token-';

export function named({metadata}: WithMetadata): Named {
  const name = metadata?.name ?? '';
  return metadata?.namespace ? {name, namespace: metadata.namespace} : {name};
}

export function stored(raw: WithMetadata): kept.Stored {
  const {name = '', namespace, uid = '', resourceVersion = '', creationTimestamp = null} = raw.metadata ?? {};
  return {
    name,
    namespace,
    uid,
    resourceVersion,
    created: creationTimestamp,
    manager: lastManager(raw.metadata),
    managedBy: managedBy(raw.metadata),
  };
}

// No literal here starts with a spread: V8 would give each of thousands of objects a shape of its own.
const inNamespace = (raw: WithMetadata): kept.Stored & {namespace: string} =>
  Object.assign(stored(raw), {namespace: raw.metadata?.namespace ?? ''});
const names = (refs?: {name?: string}[]): string[] => refs?.flatMap(ref => ref.name || []) ?? [];

export const selector = (raw?: kept.Wire<k8s.V1LabelSelector>): kept.Selector => ({
  matchLabels: raw?.matchLabels ?? undefined,
  matchExpressions: raw?.matchExpressions?.map(({key, operator, values}) => ({key, operator, values})),
});

export const role =
  (kind: kept.Role['kind']) =>
  (raw: DecodedFields<typeof ROLE> & Pick<kept.Wire<k8s.V1ClusterRole>, 'aggregationRule'>): kept.Role => ({
    kind,
    name: raw.metadata?.name ?? '',
    namespace: raw.metadata?.namespace,
    rules: (raw.rules ?? []).map(rule => ({
      verbs: rule.verbs ?? [],
      apiGroups: rule.apiGroups ?? undefined,
      resources: rule.resources ?? undefined,
      resourceNames: rule.resourceNames?.length ? rule.resourceNames : undefined,
      nonResourceURLs: rule.nonResourceURLs?.length ? rule.nonResourceURLs : undefined,
    })),
    labels: kind === 'ClusterRole' ? (raw.metadata?.labels ?? undefined) : undefined,
    aggregates: raw.aggregationRule?.clusterRoleSelectors?.map(selector),
    manager: lastManager(raw.metadata),
    managedBy: managedBy(raw.metadata),
    product: productOf(raw.metadata),
  });

export const binding =
  (kind: kept.Binding['kind']) =>
  (raw: DecodedFields<typeof BINDING>): kept.Binding => {
    const {name, namespace, uid, resourceVersion, created, manager, managedBy} = stored(raw);
    return {
      kind,
      name,
      namespace,
      uid,
      resourceVersion,
      created,
      edited: editedAt(raw.metadata),
      manager,
      managedBy,
      product: productOf(raw.metadata),
      roleRef: {kind: raw.roleRef?.kind as kept.Role['kind'], name: raw.roleRef?.name ?? ''},
      subjects: (raw.subjects ?? []).map(subject =>
        subject.kind === 'ServiceAccount'
          ? {kind: 'ServiceAccount', name: subject.name ?? '', namespace: subject.namespace || namespace}
          : {kind: subject.kind as 'User' | 'Group', name: subject.name ?? ''},
      ),
      grant: grantMark(raw.metadata),
      labelledDefault: raw.metadata?.labels?.['kubernetes.io/bootstrapping'] === 'rbac-defaults' || undefined,
    };
  };

export const namespace = (raw: WithMetadata): kept.Namespace => ({
  labels: {...raw.metadata?.labels, 'kubernetes.io/metadata.name': raw.metadata?.name ?? ''},
  uid: raw.metadata?.uid,
  managedBy: managedBy(raw.metadata),
  ...named(raw),
});

export const CLOUD_ROLE_ANNOTATIONS = [
  'eks.amazonaws.com/role-arn',
  'iam.gke.io/gcp-service-account',
  'azure.workload.identity/client-id',
];

export function account(raw: DecodedFields<typeof ACCOUNT>): kept.Account {
  const annotations = raw.metadata?.annotations;
  return Object.assign(inNamespace(raw), {
    secrets: names(raw.secrets),
    imagePullSecrets: names(raw.imagePullSecrets),
    automount: raw.automountServiceAccountToken ?? undefined,
    product: productOf(raw.metadata),
    grant: grantMark(raw.metadata),
    cloudRole: annotations ? CLOUD_ROLE_ANNOTATIONS.map(key => annotations[key]).find(Boolean) : undefined,
  });
}

export function accountSecret(raw: WithMetadata): kept.AccountSecret {
  const {annotations, labels} = raw.metadata ?? {};
  const madeForPulls = annotations?.['kubernetes.io/created-by'] === 'openshift.io/create-dockercfg-secrets';
  return {
    ...inNamespace(raw),
    account:
      annotations?.['kubernetes.io/service-account.name'] ??
      annotations?.['openshift.io/internal-registry-auth-token.service-account'],
    lastUsed: labels?.['kubernetes.io/legacy-token-last-used'],
    invalidSince: labels?.['kubernetes.io/legacy-token-invalid-since'],
    // The controller writes this annotation along with the token. A manifest has no uid, and has yet to be filled.
    empty:
      (raw.metadata?.uid &&
        annotations?.['kubernetes.io/service-account.name'] &&
        !annotations['kubernetes.io/service-account.uid'] &&
        true) ||
      undefined,
    backedBy: annotations?.['openshift.io/token-secret.name'],
    backs: madeForPulls
      ? (raw.metadata?.ownerReferences?.find(owner => owner.kind === 'Secret')?.name ?? '')
      : undefined,
  };
}

export const secretField = (raw: kept.Wire<k8s.V1Secret>, key: string): string =>
  String(raw.stringData?.[key] ?? Buffer.from(raw.data?.[key] ?? '', 'base64'));

function formOfSecretHalf(secret: string): kept.TokenSecret['secretHalf'] {
  if (secret === '') return 'missing';
  return /^[a-z0-9]{16}$/.test(secret) ? 'well-formed' : 'malformed';
}

export function tokenSecret(raw: kept.Wire<k8s.V1Secret>): kept.TokenSecret {
  const secret = secretField(raw, 'token-secret');
  // People paste the whole token into the name, the id or the description.
  const field = (key: string): string => {
    const value = maskTokens(secretField(raw, key));
    return secret.trim().length >= 8 ? value.replaceAll(secret.trim(), HIDDEN) : value;
  };
  return {
    ...inNamespace(raw),
    name: maskTokens(raw.metadata?.name ?? ''),
    type: raw.type ?? 'Opaque',
    id: field('token-id'),
    secretHalf: formOfSecretHalf(secret),
    description: field('description'),
    expiration: field('expiration'),
    usageAuthentication: field('usage-bootstrap-authentication'),
    usageSigning: field('usage-bootstrap-signing'),
    extraGroups: field('auth-extra-groups'),
    deleting: Boolean(raw.metadata?.deletionTimestamp),
  };
}

/** It stops at the next block: a request wrapped in a key's markers is still what the signer reads. */
const PRIVATE_KEY =
  /-----BEGIN [A-Z ]*PRIVATE KEY-----(?:(?!-----BEGIN)[\s\S])*?(-----END [A-Z ]*PRIVATE KEY-----|(?=-----BEGIN)|$)/g;

/** The server accepts text after the first PEM block, and people do append their private key. */
function withoutPrivateKeys(base64: string): string {
  const pem = Buffer.from(base64, 'base64');
  if (!pem.includes('PRIVATE KEY')) return base64;
  const rest = pem.toString('latin1').replace(PRIVATE_KEY, '');
  return Buffer.from(rest, 'latin1').toString('base64');
}

export const publicPem = (base64?: string): string | undefined => (base64 ? withoutPrivateKeys(base64) : undefined);

export const csr = (raw: DecodedFields<typeof CSR>): kept.Csr => ({
  username: raw.spec?.username ?? '',
  ...stored(raw),
  groups: raw.spec?.groups ?? [],
  signer: raw.spec?.signerName ?? '',
  usages: raw.spec?.usages ?? [],
  expirationSeconds: raw.spec?.expirationSeconds,
  request: publicPem(raw.spec?.request) ?? '',
  certificate: publicPem(raw.status?.certificate),
  conditions: (raw.status?.conditions ?? [])
    .filter(condition => condition.status !== 'False')
    .map(({type = '', reason = '', message = '', lastUpdateTime = null}) => ({
      type,
      reason,
      message,
      at: lastUpdateTime,
    })),
});

const PLATFORM_LABELS = {
  'eks.amazonaws.com/': 'EKS',
  'cloud.google.com/gke-': 'GKE',
  'kubernetes.azure.com/': 'AKS',
  'node.openshift.io/': 'OpenShift',
};
const PLATFORM_IMAGES = {Talos: 'Talos', 'Red Hat Enterprise Linux CoreOS': 'OpenShift'};

export function node(raw: DecodedFields<typeof NODE>): kept.Node {
  const labels = Object.keys(raw.metadata?.labels ?? {});
  return {
    created: raw.metadata?.creationTimestamp ?? null,
    ...named(raw),
    addresses: (raw.status?.addresses ?? []).map(({address = ''}) => address),
    ready: raw.status?.conditions?.some(({type, status}) => type === 'Ready' && status === 'True') ?? false,
    controlPlane: labels.some(key => /^node-role\.kubernetes\.io\/(control-plane|master)$/.test(key)),
    platform: (Object.entries(PLATFORM_LABELS).find(([prefix]) => labels.some(key => key.startsWith(prefix))) ??
      Object.entries(PLATFORM_IMAGES).find(([prefix]) => raw.status?.nodeInfo?.osImage?.startsWith(prefix)))?.[1],
    uid: raw.metadata?.uid,
    cordoned: raw.spec?.unschedulable || undefined,
    taints: raw.spec?.taints?.map(({key, value = ''}) => `${key}=${value}`),
  };
}

export const service = (raw: kept.Wire<k8s.V1Service>): kept.Service => ({
  type: raw.spec?.type ?? 'ClusterIP',
  ...named(raw),
  clusterIPs: raw.spec?.clusterIPs ?? (raw.spec?.clusterIP ? [raw.spec.clusterIP] : []),
  ports: (raw.spec?.ports ?? []).map(({name = '', port}) => ({name, port})),
  selector: raw.spec?.selector ?? {},
});

export const endpointSlice = (raw: kept.Wire<k8s.V1EndpointSlice>): kept.EndpointSlice => ({
  service: raw.metadata?.labels?.['kubernetes.io/service-name'] ?? '',
  ...named(raw),
  ready: (raw.endpoints ?? []).filter(endpoint => endpoint.conditions?.ready !== false).length,
  ports: (raw.ports ?? []).map(port => port.name ?? ''),
});

/** The addresses behind the `kubernetes` Service, which are the API servers' own. */
export const apiServerEndpoints = (raw: kept.Wire<k8s.V1EndpointSlice>): Named & {addresses: string[]} => ({
  addresses: (raw.endpoints ?? []).flatMap(endpoint => endpoint.addresses),
  ...named(raw),
});

export const tokenTracking = (raw: kept.Wire<k8s.V1ConfigMap>): Named & {since?: string} => ({
  since: raw.data?.since,
  ...named(raw),
});
