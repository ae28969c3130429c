// The rights that matter most, worst first. They order `rights`, rank `diff`, and each is an audit rule.

import type {Severity} from '../../core/finding.ts';
import {READ_VERBS, type ResourceRequest, right} from '../../kube/access.ts';
import type {PolicyRule, Role} from '../../kube/objects.ts';
import {ADMISSION_GROUP, CERTIFICATES_GROUP, RBAC_GROUP} from '../../kube/ref.ts';
import {EVERYTHING, ruleAllows, ruleApplies} from './matcher.ts';
import {perRules} from './shared-rules.ts';

export const rightsTo = (verbs: string[], types: string[]): ResourceRequest[] =>
  types.flatMap(type => verbs.map(verb => right(verb, type)));

export const WORKLOADS = [
  'deployments.apps',
  'daemonsets.apps',
  'statefulsets.apps',
  'replicasets.apps',
  'cronjobs.batch',
  'replicationcontrollers',
];
/** A Job's or a Pod's account and volumes cannot be changed once it exists. */
export const POD_CREATORS = rightsTo(['create'], ['pods', 'jobs.batch', ...WORKLOADS]);
export const WORKLOAD_EDITORS = rightsTo(['patch', 'update'], WORKLOADS);
export const POD_MAKERS = [...POD_CREATORS, ...WORKLOAD_EDITORS];
export const WRITE = ['create', 'patch', 'update'];

const ADMISSION_REMOVERS = [
  ...rightsTo(
    ['delete', 'deletecollection'],
    [
      'validatingwebhookconfigurations',
      'mutatingwebhookconfigurations',
      'validatingadmissionpolicies',
      'validatingadmissionpolicybindings',
    ].map(type => `${type}.${ADMISSION_GROUP}`),
  ),
  ...rightsTo(
    ['patch', 'update'],
    ['validatingadmissionpolicies', 'validatingadmissionpolicybindings'].map(type => `${type}.${ADMISSION_GROUP}`),
  ),
];
export const USE_SCC = right('use', 'securitycontextconstraints.security.openshift.io');
/** Every SCC but the stock ones that reach the host. What a custom SCC allows is not read. */
export const CONFINED_SCC = /^(?!(privileged|hostaccess|hostmount-anyuid(-v2)?|node-exporter)$)/;

/** These are also the ids of audit rules, so they never change. */
export type DangerId =
  | 'cluster-admin'
  | 'bind-escalate'
  | 'impersonate'
  | 'secret-readers'
  | 'token-minters'
  | 'node-proxy'
  | 'pod-creators'
  | 'pod-exec'
  | 'webhook-writers'
  | 'admission-removers'
  | 'api-redirectors'
  | 'privileged-scc'
  | 'csr-approvers'
  | 'volume-creators';

export type Danger = {
  id: DangerId;
  /** Completes "may …". */
  ability: string;
  /** The same within one namespace, where that is less. */
  inNamespace?: string;
  /** The few words of an overview's row. */
  phrase: string;
  phraseInNamespace?: string;
  cis?: string;
  /** It includes every other danger. */
  isEverything?: true;
  /** How its holder gets at the accounts in its scope: at any of them, or at those that have a token Secret. */
  reachesAccounts?: 'all' | 'with-token-secret';
  /** Cluster-wide, it gives control over objects of any type, those of other products included. */
  reachesEveryType?: true;
  /** Held cluster-wide, and held in one namespace; none where a RoleBinding cannot give it. */
  severity: readonly [Severity, Severity?];
  /** A rule limited to resourceNames still counts. */
  evenNamed?: true;
  /** Or it counts unless it is limited to such names. */
  harmlessNames?: RegExp;
  rights: ResourceRequest[];
  fix: string;
};

const roleTypes = [`roles.${RBAC_GROUP}`, `clusterroles.${RBAC_GROUP}`];

export const DANGERS: readonly Danger[] = [
  {
    id: 'cluster-admin',
    ability: 'do everything',
    phrase: 'Is cluster-admin',
    phraseInNamespace: 'Can do everything in a namespace',
    isEverything: true,
    reachesAccounts: 'all',
    reachesEveryType: true,
    cis: '5.1.1',
    severity: ['high', 'medium'],
    rights: [EVERYTHING],
    fix: 'bind a role that lists what is needed, in the namespaces where it is needed',
  },
  {
    id: 'bind-escalate',
    ability: 'bind or escalate roles',
    phrase: 'Can grant itself any role',
    reachesAccounts: 'all',
    cis: '5.1.8',
    severity: ['high', 'medium'],
    rights: rightsTo(['bind', 'escalate'], roleTypes),
    fix: 'drop escalate, and limit bind with resourceNames',
  },
  {
    id: 'impersonate',
    ability: 'impersonate',
    phrase: 'Can impersonate',
    phraseInNamespace: 'Can act as ServiceAccounts',
    reachesAccounts: 'all',
    reachesEveryType: true,
    inNamespace: 'act as its ServiceAccounts',
    cis: '5.1.8',
    severity: ['high', 'low'],
    rights: rightsTo(['impersonate'], ['serviceaccounts', 'users', 'groups']),
    fix: 'limit impersonate with resourceNames',
  },
  {
    id: 'secret-readers',
    ability: 'read Secrets',
    phrase: 'Can read Secrets',
    reachesAccounts: 'with-token-secret',
    cis: '5.1.2',
    severity: ['high', 'low'],
    rights: rightsTo(READ_VERBS, ['secrets']),
    fix: 'grant it per namespace or by resourceNames; list and watch return the values too',
  },
  {
    id: 'token-minters',
    ability: 'mint account tokens',
    phrase: 'Can create account tokens',
    reachesAccounts: 'all',
    cis: '5.1.13',
    severity: ['high', 'low'],
    rights: [right('create', 'serviceaccounts/token')],
    fix: 'limit serviceaccounts/token with resourceNames',
  },
  {
    id: 'node-proxy',
    ability: 'run commands through kubelets',
    phrase: 'Can run commands on nodes',
    reachesAccounts: 'all',
    cis: '5.1.10',
    severity: ['high'],
    evenNamed: true,
    rights: rightsTo(['get', 'create'], ['nodes/proxy']),
    fix: 'use nodes/metrics or nodes/stats; even get on nodes/proxy runs commands',
  },
  {
    id: 'pod-creators',
    ability: 'run pods',
    phrase: 'Can run pods',
    reachesAccounts: 'all',
    cis: '5.1.4',
    severity: ['high', 'low'],
    rights: POD_MAKERS,
    fix: 'grant it per namespace, and enforce Pod Security there',
  },
  {
    id: 'pod-exec',
    ability: 'exec into pods',
    phrase: 'Can exec into pods',
    reachesAccounts: 'all',
    severity: ['high', 'low'],
    rights: rightsTo(['create', 'get'], ['pods/exec', 'pods/attach']),
    fix: 'grant it per namespace',
  },
  {
    id: 'webhook-writers',
    ability: 'write admission webhooks',
    phrase: 'Can change webhooks',
    reachesEveryType: true,
    cis: '5.1.12',
    severity: ['high'],
    evenNamed: true,
    rights: rightsTo(WRITE, [
      `mutatingwebhookconfigurations.${ADMISSION_GROUP}`,
      `validatingwebhookconfigurations.${ADMISSION_GROUP}`,
    ]),
    fix: 'remove it unless this is the operator that owns the webhook; resourceNames do not limit what a hook sees',
  },
  {
    id: 'admission-removers',
    ability: 'turn admission checks off',
    phrase: 'Can turn admission checks off',
    severity: ['medium'],
    evenNamed: true,
    rights: ADMISSION_REMOVERS,
    fix: 'leave this to those who own the checks',
  },
  {
    id: 'api-redirectors',
    ability: 'redirect API groups',
    phrase: 'Can redirect API groups',
    severity: ['medium'],
    rights: rightsTo(WRITE, ['apiservices.apiregistration.k8s.io']),
    fix: 'limit apiservices with resourceNames to the one that is served',
  },
  {
    id: 'privileged-scc',
    ability: 'run privileged pods, through an SCC',
    phrase: 'Can run privileged pods',
    severity: ['high', 'medium'],
    harmlessNames: CONFINED_SCC,
    rights: [USE_SCC],
    fix: 'allow restricted-v2 or nonroot-v2, or a privileged SCC to one account only',
  },
  {
    id: 'csr-approvers',
    ability: 'approve certificate requests',
    phrase: 'Can approve certificates',
    cis: '5.1.11',
    severity: ['medium'],
    rights: rightsTo(['update', 'patch'], [`certificatesigningrequests.${CERTIFICATES_GROUP}/approval`]),
    fix: 'limit approve on signers to the one signer that is needed',
  },
  {
    id: 'volume-creators',
    ability: 'create PersistentVolumes',
    phrase: 'Can create PersistentVolumes',
    cis: '5.1.9',
    severity: ['medium'],
    rights: [right('create', 'persistentvolumes')],
    fix: 'leave this to storage provisioners; a hostPath volume reaches the node',
  },
];

const NEEDS_CLUSTER_SCOPE = ['users', 'groups'];

export function ruleHolds(rule: PolicyRule, danger: Danger, inNamespace: boolean): boolean {
  if (inNamespace && !danger.severity[1]) return false;
  return danger.rights.some(request => {
    if (
      inNamespace &&
      (NEEDS_CLUSTER_SCOPE.includes(request.resource) ||
        (request.resource === 'clusterroles' && request.verb === 'escalate'))
    )
      return false;
    const counts = danger.evenNamed || rule.resourceNames?.some(name => danger.harmlessNames?.test(name) === false);
    return (counts ? ruleApplies : ruleAllows)(rule, request);
  });
}

export const dangersIn = (rules: readonly PolicyRule[], inNamespace: boolean): Danger[] =>
  DANGERS.filter(danger => rules.some(rule => ruleHolds(rule, danger, inNamespace)));

const byScope = [false, true].map(inNamespace => perRules(rules => dangersIn(rules, inNamespace)));

export const dangersOf = (role: Role | undefined, namespace: string | undefined): Danger[] =>
  (role && byScope[namespace ? 1 : 0]?.(role)) ?? [];

export const hasDanger = (dangers: readonly Danger[], id: DangerId): boolean =>
  dangers.some(danger => danger.id === id);

export const allowsEverything = (dangers: readonly Danger[]): boolean => dangers.some(danger => danger.isEverything);

/** Whoever holds these may have taken an account's token, which outlives their own access. */
export const reachesAccountTokens = (dangers: readonly Danger[]): boolean =>
  dangers.some(danger => danger.reachesAccounts !== undefined);

/** Holding kube-system is as good as holding the cluster. */
export const severityOf = ({severity}: Danger, namespace: string | undefined): Severity =>
  namespace && namespace !== 'kube-system' ? (severity[1] ?? 'low') : severity[0];

export const abilityIn = ({ability, inNamespace = ability}: Danger, namespace: string | undefined): string =>
  namespace ? inNamespace : ability;
