// What State keeps of each Kubernetes object. These shapes are also the snapshot format: see docs/formats.md.
import type {GrantOrigin} from './grant-origin.ts';
import type {GrantMark, QuarantineMark} from './marks.ts';
import type {Named, Ref} from './ref.ts';

/** The client's types as JSON carries them: times are strings. */
export type Wire<T> = T extends Date ? string : T extends object ? {[P in keyof T]: Wire<T[P]>} : T;

export type Labels = Readonly<Record<string, string>>;
export type Selector = {matchLabels?: Labels; matchExpressions?: {key: string; operator: string; values?: string[]}[]};

/** What will put an object back as it was, as in Helm, release, NAMESPACE/NAME. The name is empty when unknown. */
export type ManagedBy = {tool: string; kind: string; name: string};
/** `manager` is the field manager that wrote last. */
export type Managed = {manager?: string; managedBy?: ManagedBy};

/** An object that gatehouse can write to keeps what a precondition needs. */
export type Stored = Named & Managed & {uid: string; resourceVersion: string; created: string | null};

export type PolicyRule = {
  verbs: string[];
  apiGroups?: string[];
  resources?: string[];
  resourceNames?: string[];
  nonResourceURLs?: string[];
};
export type Role = Ref<'Role' | 'ClusterRole'> &
  Managed & {
    rules: PolicyRule[];
    labels?: Labels;
    aggregates?: Selector[];
    /** What its labels say that it is part of. */
    product?: string;
    /** Set on a cloud's role whose rules are not known. */
    unknown?: true;
  };
export type Subject = Ref<'User' | 'Group' | 'ServiceAccount'>;
export type Binding = Stored & {
  kind: 'RoleBinding' | 'ClusterRoleBinding';
  roleRef: {kind: Role['kind']; name: string};
  subjects: Subject[];
  edited?: string;
  /** Carries the label that the API server gives its own defaults. Anyone who can write the binding can add it. */
  labelledDefault?: true;
  /** Set where this is no object of the cluster, and stands for a cloud's grant. */
  origin?: GrantOrigin;
  grant?: GrantMark;
  product?: string;
};

export type Namespace = Named & Managed & {labels: Labels; uid?: string};

export type Account = Stored & {
  namespace: string;
  secrets: string[];
  imagePullSecrets: string[];
  automount?: boolean;
  cloudRole?: string;
  grant?: GrantMark;
  product?: string;
};

export type AccountSecret = Stored & {
  namespace: string;
  account?: string;
  lastUsed?: string;
  invalidSince?: string;
  /** No controller has put a token in it. */
  empty?: true;
  /** On an OpenShift dockercfg: the token Secret behind it. */
  backedBy?: string;
  /** On an OpenShift token: the dockercfg it backs. */
  backs?: string;
};

export type TokenSecret = Stored & {
  namespace: string;
  type: string;
  id: string;
  secretHalf: 'well-formed' | 'malformed' | 'missing';
  description: string;
  expiration: string;
  usageAuthentication: string;
  usageSigning: string;
  extraGroups: string;
  deleting: boolean;
};

export type Csr = Stored & {
  username: string;
  groups: string[];
  signer: string;
  usages: string[];
  expirationSeconds?: number;
  /** Base64 of the PEM, as the server stores it. Public. */
  request: string;
  certificate?: string;
  conditions: {type: string; reason: string; message: string; at: string | null}[];
};

export type Node = Named & {
  created: string | null;
  addresses: string[];
  ready: boolean;
  controlPlane: boolean;
  /** The managed service or distribution that its labels give away. */
  platform?: string;
  uid?: string;
  cordoned?: true;
  /** Each as KEY=VALUE. */
  taints?: string[];
};

export type Pod = Named & {
  namespace: string;
  account: string;
  node?: string;
  phase: string;
  automount?: boolean;
  mountsToken: boolean;
  reachesHost: boolean;
  /** It has Flux's flag that makes a controller act as an account of the tenant, and not as its own. */
  actsAsTenant?: true;
  secrets: string[];
  /** The names of its PersistentVolumeClaims. */
  claims?: string[];
  uid?: string;
  created?: string;
};

/** `claim` and each of `secrets` are NAMESPACE/NAME. */
export type PersistentVolume = Named & {claim?: string; secrets: string[]};

export type ControlPlanePod = Named & {component: string; flags: Labels};
export type Service = Named & {
  type: string;
  clusterIPs: string[];
  ports: {name: string; port: number}[];
  selector: Labels;
};
export type EndpointSlice = Named & {service: string; ready: number; ports: string[]};

/** `resourceVersion` shows a rewritten signature, which is not kept. */
export type ClusterInfo = Named & {resourceVersion?: string; server?: string; ca?: string; signed: string[]};
export type AwsAuth = Named &
  Partial<Stored> & {
    identities: {arn: string; username: string; groups: string[]; isAccessEntry?: true}[];
    unreadable?: true;
    /** Only beside EKS's access entries: there is no such ConfigMap, or EKS does not read it. */
    missing?: true;
    ignored?: true;
  };

export type AdmissionRule = {
  operations: string[];
  apiGroups: string[];
  apiVersions: string[];
  resources: string[];
  scope: string;
  resourceNames?: string[];
};
export type Match = {
  rules: AdmissionRule[];
  excludeRules?: AdmissionRule[];
  matchPolicy: string;
  namespaceSelector: Selector;
  objectSelector: Selector;
};
export type MatchCondition = {name: string; expression: string};
export type ClientConfig = {
  url?: string;
  service?: {namespace: string; name: string; port: number; path: string};
  caBundle?: string;
};
export type CaInjection = {annotation: string; value: string};
export type Webhook = Match &
  ClientConfig & {
    name: string;
    failurePolicy: string;
    timeoutSeconds: number;
    reinvoked?: true;
    matchConditions: MatchCondition[];
  };
export type WebhookConfiguration = Stored & {
  kind: 'MutatingWebhookConfiguration' | 'ValidatingWebhookConfiguration';
  webhooks: Webhook[];
  /** Hook name → the failurePolicy it had before `webhooks fail-open`. */
  failedOpen: Labels;
  hasAnnotations: boolean;
  caInjection?: CaInjection;
};
export type AdmissionPolicy = Named & {
  uid?: string;
  resourceVersion?: string;
  created?: string;
  quarantine?: QuarantineMark;
  match: Match;
  failurePolicy: string;
  matchConditions: MatchCondition[];
  /** The CEL of its variables, validations and mutations. */
  expressions?: string[];
  /** The names of its variables. */
  variables?: string[];
  paramKind?: string;
};
export type ParamRef = {name?: string; namespace?: string; selector?: Selector; parameterNotFoundAction?: string};
export type AdmissionPolicyBinding = Named & {
  uid?: string;
  resourceVersion?: string;
  created?: string;
  paramRef?: ParamRef;
  quarantine?: QuarantineMark;
  policy: string;
  match: Match;
  actions: string[];
};

export type Crd = Named & {
  group: string;
  kind: string;
  plural: string;
  namespaced: boolean;
  /** Those served. */
  versions: string[];
  storedAs?: string;
  conversion?: ClientConfig;
  caInjection?: CaInjection;
};
/** Without a `service`, the API server serves the group itself. */
export type ApiService = Named & {
  service?: Required<Named>;
  caBundle?: string;
  insecure?: true;
  unavailable?: string;
  caInjection?: CaInjection;
};
export type OpenshiftGroup = Stored & {users: string[]; syncedFromLdap?: true};
