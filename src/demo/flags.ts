// How each part of the control plane is started.
import {join} from 'node:path';
import type {PlanePart} from './binaries.ts';
import {SERVICE_RANGE} from './kubeadm-objects.ts';

/** No kubelet runs here, so the controllers that would give up on Nodes and their pods stay off. */
export const CONTROLLERS = '*,bootstrapsigner,tokencleaner,-nodelifecycle,-podgc';

export type Settings = {
  /** The value of kube-controller-manager's --controllers. */
  controllers?: string;
  /** Each as `--name=value`, in place of any default of that name. */
  apiServerFlags?: string[];
  /** With one, the API server keeps an audit log in its folder. */
  auditPolicy?: string;
};

export type PlaneLayout = {
  folder: string;
  apiPort: number;
  etcdPort: number;
  peerPort: number;
  controllersConfig: string;
  egressFlag?: string;
};

export const HOST = '127.0.0.1';

export function flagsOf(part: PlanePart, layout: PlaneLayout, settings: Settings): string[] {
  const file = (name: string): string => join(layout.folder, name);
  const etcd = `http://${HOST}:${layout.etcdPort}`;
  const flags = {
    etcd: {
      'data-dir': file('etcd'),
      'unsafe-no-fsync': true,
      'quota-backend-bytes': 4 * 2 ** 30,
      'listen-client-urls': etcd,
      'advertise-client-urls': etcd,
      'listen-peer-urls': `http://${HOST}:${layout.peerPort}`,
      // A single member has no one to wait for in an election.
      'heartbeat-interval': 20,
      'election-timeout': 200,
    },
    apiserver: {
      'etcd-servers': etcd,
      'bind-address': HOST,
      'advertise-address': HOST,
      'secure-port': layout.apiPort,
      'endpoint-reconciler-type': 'none',
      'service-cluster-ip-range': SERVICE_RANGE,
      'kubelet-preferred-address-types': 'InternalIP',
      'authorization-mode': 'Node,RBAC',
      'enable-bootstrap-token-auth': true,
      'enable-admission-plugins': 'NodeRestriction',
      'allow-privileged': true,
      'client-ca-file': file('ca.crt'),
      'tls-cert-file': file('apiserver.crt'),
      'tls-private-key-file': file('apiserver.key'),
      'service-account-key-file': file('sa.key'),
      'service-account-signing-key-file': file('sa.key'),
      'service-account-issuer': 'https://kubernetes.default.svc',
      ...(settings.auditPolicy && {
        'audit-policy-file': file('audit-policy.yaml'),
        'audit-log-path': file('audit.log'),
      }),
    },
    controllers: {
      kubeconfig: layout.controllersConfig,
      'secure-port': 0,
      'leader-elect': false,
      'use-service-account-credentials': true,
      'kube-api-qps': 200,
      'kube-api-burst': 400,
      controllers: settings.controllers ?? CONTROLLERS,
      'cluster-signing-cert-file': file('ca.crt'),
      'cluster-signing-key-file': file('ca.key'),
      'root-ca-file': file('ca.crt'),
      'service-account-private-key-file': file('sa.key'),
      // It creates this folder, by default under /usr/libexec.
      'flex-volume-plugin-dir': file('volume-plugins'),
    },
  }[part];
  const extra = part === 'apiserver' ? [layout.egressFlag ?? [], settings.apiServerFlags ?? []].flat() : [];
  const defaults = Object.entries(flags).filter(([name]) => !extra.some(flag => flag.startsWith(`--${name}=`)));
  return [...defaults.map(([name, value]) => `--${name}=${value}`), ...extra];
}

export function isEnabled(controller: string, {controllers = CONTROLLERS}: Settings): boolean {
  const names = controllers.split(',');
  return names.includes(controller) || (names.includes('*') && !names.some(name => name.startsWith(`-${controller}`)));
}
