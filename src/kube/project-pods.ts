// The allow-lists for pods. Their environments and arguments can hold secrets, so only names and a few flags are kept.

import type * as k8s from '@kubernetes/client-node';
import {flatMap, unique} from '../util/collections.ts';
import type {DecodedFields, POD, PROJECTED_SOURCE} from './fields.ts';
import type * as kept from './objects.ts';
import {named} from './project.ts';

/** The API server refuses a token that was made for another audience. Its own are, by default, its issuer's address. */
const isForApiServer = ({serviceAccountToken: token}: DecodedFields<typeof PROJECTED_SOURCE>): boolean =>
  token !== undefined && /^(api|(https:\/\/)?kubernetes(\.default(\.svc.*)?)?)?$/.test(token.audience ?? '');

type Container = NonNullable<NonNullable<DecodedFields<typeof POD>['spec']>['containers']>[number];

type Volume = NonNullable<NonNullable<DecodedFields<typeof POD>['spec']>['volumes']>[number];

function secretsOfVolume(volume: Volume): (string | undefined)[] {
  const {secret, projected, azureFile, csi, cephfs, cinder, flexVolume, iscsi, rbd, scaleIO, storageos} = volume;
  const withSecretRef = cephfs ?? cinder ?? flexVolume ?? iscsi ?? rbd ?? scaleIO ?? storageos;
  return [
    secret?.secretName ?? azureFile?.secretName ?? csi?.nodePublishSecretRef?.name ?? withSecretRef?.secretRef?.name,
    ...(projected?.sources ?? []).map(source => source.secret?.name),
  ];
}

const secretsOfContainer = ({env = [], envFrom = []}: Container): (string | undefined)[] => [
  ...env.map(({valueFrom}) => valueFrom?.secretKeyRef?.name),
  ...envFrom.map(({secretRef}) => secretRef?.name),
];

/** The Secrets that the pod's node may read for it, apart from those of persistent volumes. */
function secretsOf({spec}: DecodedFields<typeof POD>, containers: Container[]): string[] {
  const names = [
    ...flatMap(spec?.volumes ?? [], secretsOfVolume),
    ...(spec?.imagePullSecrets ?? []).map(({name}) => name),
    ...flatMap([...containers, ...(spec?.ephemeralContainers ?? [])], secretsOfContainer),
  ];
  return unique(names.filter(name => typeof name === 'string' && name !== '')) as string[];
}

/** Kubernetes names the claim of a generic ephemeral volume POD-VOLUME. */
function claimsOf({metadata, spec}: DecodedFields<typeof POD>): string[] | undefined {
  const claims = (spec?.volumes ?? []).flatMap(({name, ephemeral, persistentVolumeClaim}) =>
    ephemeral ? [`${metadata?.name}-${name}`] : (persistentVolumeClaim?.claimName ?? []),
  );
  return claims.length > 0 ? claims : undefined;
}

export function pod(raw: DecodedFields<typeof POD>): kept.Pod {
  const {spec} = raw;
  const containers = [...(spec?.containers ?? []), ...(spec?.initContainers ?? [])];
  const volumes = spec?.volumes ?? [];
  const isMounted = (volume?: string): boolean =>
    containers.some(({volumeMounts}) => volumeMounts?.some(({name}) => name === volume));
  return {
    name: raw.metadata?.name ?? '',
    namespace: raw.metadata?.namespace ?? '',
    account: spec?.serviceAccountName || 'default',
    node: spec?.nodeName,
    phase: raw.status?.phase ?? 'Pending',
    automount: spec?.automountServiceAccountToken,
    // Admission adds the volume, so a pod that was never stored is judged by its setting.
    mountsToken:
      volumes.some(({name, projected}) => isMounted(name) && projected?.sources?.some(isForApiServer)) ||
      (!raw.metadata?.uid && spec?.automountServiceAccountToken !== false),
    reachesHost:
      volumes.some(volume => volume.hostPath) || containers.some(container => container.securityContext?.privileged),
    secrets: secretsOf(raw, containers),
    claims: claimsOf(raw),
    uid: raw.metadata?.uid,
    created: raw.metadata?.creationTimestamp,
    actsAsTenant:
      containers.some(({args}) => args?.some(arg => arg.startsWith('--default-service-account'))) || undefined,
  };
}

type SecretRef = {name?: string; namespace?: string};

/** Of the Secrets that a volume names, a node may read all but those for the CSI controller. */
export function persistentVolume(raw: kept.Wire<k8s.V1PersistentVolume>): kept.PersistentVolume {
  const {claimRef, csi, azureFile, cephfs, cinder, flexVolume, iscsi, rbd, scaleIO, storageos} = raw.spec ?? {};
  const refs: (SecretRef | undefined)[] = [
    csi?.nodeStageSecretRef,
    csi?.nodePublishSecretRef,
    csi?.nodeExpandSecretRef,
    azureFile && {name: azureFile.secretName, namespace: azureFile.secretNamespace},
    (cephfs ?? cinder ?? flexVolume ?? iscsi ?? rbd ?? scaleIO ?? storageos)?.secretRef,
  ];
  return {
    ...named(raw),
    claim: claimRef && `${claimRef.namespace}/${claimRef.name}`,
    secrets: refs.flatMap(ref => (ref?.name ? [`${ref.namespace || claimRef?.namespace}/${ref.name}`] : [])),
  };
}

const KEPT_FLAGS = [
  'enable-bootstrap-token-auth',
  'anonymous-auth',
  'authorization-mode',
  'controllers',
  'cluster-signing-cert-file',
  'cluster-signing-kubelet-client-cert-file',
  'kubelet-client-certificate',
];

export function controlPlanePod(raw: kept.Wire<k8s.V1Pod>): kept.ControlPlanePod {
  const container = raw.spec?.containers[0];
  const flags = [...(container?.command ?? []), ...(container?.args ?? [])].flatMap(word => {
    const [, flag = '', value = 'true'] = /^--([a-z-]+)(?:=(.*))?$/.exec(word) ?? [];
    return KEPT_FLAGS.includes(flag) ? [[flag, value] as const] : [];
  });
  return {...named(raw), component: raw.metadata?.labels?.component ?? '', flags: Object.fromEntries(flags)};
}
