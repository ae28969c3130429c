// The fields that are read of the kinds that come by the thousand, with their numbers in Kubernetes' generated.proto
// files. Projections take their types from here, so reading a field that protobuf would leave out does not compile.

type Scalars = {
  text: string;
  /** Text that many objects repeat, such as a verb or a namespace. They share one copy of it. */
  word: string;
  integer: number;
  flag: boolean;
  time: string;
  map: Record<string, string>;
  bytes: Buffer;
  /** Bytes, as JSON gives them. */
  base64: string;
};

/** A type in brackets is a list of that type. */
export type FieldType = keyof Scalars | Message | readonly [FieldType];
/** The fields of `inline` stand beside the others, as they do in JSON. */
export type Message = {readonly [name: string]: readonly [number: number, type: FieldType]};

type ListOrMessage<T> = T extends readonly [infer Item] ? ValueOf<Item>[] : DecodedFields<T>;
type ValueOf<T> = T extends keyof Scalars ? Scalars[T] : ListOrMessage<T>;
export type DecodedFields<M> = {
  -readonly [Name in Exclude<keyof M, 'inline'>]?: M[Name] extends readonly [number, infer T] ? ValueOf<T> : never;
} & (M extends {inline: readonly [number, infer Inner]} ? DecodedFields<Inner> : unknown);

const METADATA = {
  name: [1, 'text'],
  namespace: [3, 'word'],
  uid: [5, 'text'],
  resourceVersion: [6, 'text'],
  creationTimestamp: [8, 'time'],
  labels: [11, 'map'],
  annotations: [12, 'map'],
  ownerReferences: [13, [{kind: [1, 'text'], name: [3, 'text'], controller: [6, 'flag']}]],
  managedFields: [17, [{manager: [1, 'word'], time: [4, 'time'], subresource: [8, 'text']}]],
} as const;
export type Metadata = DecodedFields<typeof METADATA>;

export const OBJECT = {metadata: [1, METADATA]} as const;
const BY_NAME = {name: [1, 'text']} as const;
const SECRET_BY_NAME = {inline: [1, BY_NAME]} as const;

const RULE = {
  verbs: [1, ['word']],
  apiGroups: [2, ['word']],
  resources: [3, ['word']],
  resourceNames: [4, ['text']],
  nonResourceURLs: [5, ['text']],
} as const;

export const ROLE = {...OBJECT, rules: [2, [RULE]]} as const;

export const BINDING = {
  ...OBJECT,
  subjects: [2, [{kind: [1, 'word'], name: [3, 'word'], namespace: [4, 'word']}]],
  roleRef: [3, {kind: [2, 'word'], name: [3, 'word']}],
} as const;

export const ACCOUNT = {
  ...OBJECT,
  secrets: [2, [{name: [3, 'text']}]],
  imagePullSecrets: [3, [BY_NAME]],
  automountServiceAccountToken: [4, 'flag'],
} as const;

const CSR_CONDITION = {
  type: [1, 'word'],
  reason: [2, 'word'],
  message: [3, 'word'],
  lastUpdateTime: [4, 'time'],
  status: [6, 'word'],
} as const;

export const CSR = {
  ...OBJECT,
  spec: [
    2,
    {
      request: [1, 'base64'],
      username: [2, 'word'],
      groups: [4, ['word']],
      usages: [5, ['word']],
      signerName: [7, 'word'],
      expirationSeconds: [8, 'integer'],
    },
  ],
  status: [3, {conditions: [1, [CSR_CONDITION]], certificate: [2, 'base64']}],
} as const;

export const NODE = {
  ...OBJECT,
  spec: [2, {unschedulable: [4, 'flag'], taints: [5, [{key: [1, 'text'], value: [2, 'text']}]]}],
  status: [
    3,
    {
      conditions: [4, [{type: [1, 'text'], status: [2, 'text']}]],
      addresses: [5, [{address: [2, 'text']}]],
      nodeInfo: [7, {osImage: [5, 'text']}],
    },
  ],
} as const;

export const PROJECTED_SOURCE = {
  secret: [1, SECRET_BY_NAME],
  serviceAccountToken: [4, {audience: [1, 'text']}],
} as const;

const withSecretRef = (number: number) => ({secretRef: [number, BY_NAME]}) as const;

const VOLUME_SOURCE = {
  iscsi: [8, withSecretRef(10)],
  persistentVolumeClaim: [10, {claimName: [1, 'text']}],
  rbd: [11, withSecretRef(7)],
  flexVolume: [12, withSecretRef(3)],
  cinder: [13, withSecretRef(4)],
  cephfs: [14, withSecretRef(5)],
  azureFile: [18, {secretName: [1, 'text']}],
  scaleIO: [25, withSecretRef(3)],
  storageos: [27, withSecretRef(5)],
  csi: [28, {nodePublishSecretRef: [5, BY_NAME]}],
  ephemeral: [29, {}],
  hostPath: [1, {}],
  secret: [6, {secretName: [1, 'text']}],
  projected: [26, {sources: [1, [PROJECTED_SOURCE]]}],
} as const;

const CONTAINER = {
  args: [4, ['text']],
  env: [7, [{valueFrom: [3, {secretKeyRef: [4, SECRET_BY_NAME]}]}]],
  volumeMounts: [9, [BY_NAME]],
  securityContext: [15, {privileged: [2, 'flag']}],
  envFrom: [19, [{secretRef: [3, SECRET_BY_NAME]}]],
} as const;

export const POD = {
  metadata: [
    1,
    {
      name: METADATA.name,
      namespace: METADATA.namespace,
      uid: METADATA.uid,
      creationTimestamp: METADATA.creationTimestamp,
    },
  ],
  spec: [
    2,
    {
      volumes: [1, [{name: [1, 'text'], inline: [2, VOLUME_SOURCE]}]],
      containers: [2, [CONTAINER]],
      serviceAccountName: [8, 'word'],
      nodeName: [10, 'word'],
      imagePullSecrets: [15, [BY_NAME]],
      initContainers: [20, [CONTAINER]],
      automountServiceAccountToken: [21, 'flag'],
      ephemeralContainers: [34, [{inline: [1, CONTAINER]}]],
    },
  ],
  status: [3, {phase: [1, 'word']}],
} as const;
