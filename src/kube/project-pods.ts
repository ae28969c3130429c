// The allow-lists for pods. Their environments and arguments can hold secrets, so only names and a few flags are kept.
import type * as k8s from '@kubernetes/client-node';
import type {Fields, POD, PROJECTED_SOURCE} from './fields.ts';
import type * as kept from './objects.ts';
import {named, type Wire} from './project.ts';

/** The API server refuses a token that was made for another audience. Its own are, by default, its issuer's address. */
const isForApiServer = ({serviceAccountToken: token}: Fields<typeof PROJECTED_SOURCE>): boolean =>
  token !== undefined && /^(api|(https:\/\/)?kubernetes(\.default(\.svc.*)?)?)?$/.test(token.audience ?? '');

type Container = NonNullable<NonNullable<Fields<typeof POD>['spec']>['containers']>[number];

function secretsOf({spec}: Fields<typeof POD>, containers: Container[]): string[] {
  const secrets: string[] = [];
  const note = (name?: string): unknown => name && !secrets.includes(name) && secrets.push(name);
  for (const volume of spec?.volumes ?? []) note(volume.secret?.secretName);
  for (const volume of spec?.volumes ?? []) for (const {secret} of volume.projected?.sources ?? []) note(secret?.name);
  for (const {name} of spec?.imagePullSecrets ?? []) note(name);
  for (const {env, envFrom} of containers) {
    for (const {valueFrom} of env ?? []) note(valueFrom?.secretKeyRef?.name);
    for (const {secretRef} of envFrom ?? []) note(secretRef?.name);
  }
  return secrets;
}

export function pod(raw: Fields<typeof POD>): kept.Pod {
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
    actsAsTenant:
      containers.some(({args}) => args?.some(arg => arg.startsWith('--default-service-account'))) || undefined,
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

export function controlPlanePod(raw: Wire<k8s.V1Pod>): kept.ControlPlanePod {
  const container = raw.spec?.containers[0];
  const flags = [...(container?.command ?? []), ...(container?.args ?? [])].flatMap(word => {
    const [, flag = '', value = 'true'] = /^--([a-z-]+)(?:=(.*))?$/.exec(word) ?? [];
    return KEPT_FLAGS.includes(flag) ? [[flag, value] as const] : [];
  });
  return {...named(raw), component: raw.metadata?.labels?.component ?? '', flags: Object.fromEntries(flags)};
}
