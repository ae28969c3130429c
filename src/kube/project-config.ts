// The allow-lists for ConfigMaps whose values are themselves YAML.

import type {V1ConfigMap} from '@kubernetes/client-node';
import {CORE_SCHEMA, load} from 'js-yaml';
import type {AwsAuth, ClusterInfo, Wire} from './objects.ts';
import {named, publicPem} from './project.ts';
import {managedBy} from './project-managed.ts';

export const JWS_PREFIX = 'jws-kubeconfig-';

/** Undefined for text that is not YAML: the callers report that as a state of the object. */
function embedded<T>(text: string): T | null | undefined {
  try {
    return (load(text, {schema: CORE_SCHEMA, json: true}) ?? null) as T | null;
  } catch {
    return undefined;
  }
}

const text = (value: unknown): string | undefined => (typeof value === 'string' ? value : undefined);

export function clusterInfo(raw: Wire<V1ConfigMap>): ClusterInfo {
  type Kubeconfig = {clusters?: {cluster?: Record<string, unknown>}[]};
  const cluster = embedded<Kubeconfig>(raw.data?.kubeconfig ?? '')?.clusters?.[0]?.cluster;
  return {
    ...named(raw),
    resourceVersion: raw.metadata?.resourceVersion,
    server: text(cluster?.server),
    ca: publicPem(text(cluster?.['certificate-authority-data'])),
    signed: Object.keys(raw.data ?? {}).flatMap(key =>
      key.startsWith(JWS_PREFIX) ? key.slice(JWS_PREFIX.length) : [],
    ),
  };
}

/** The authenticator reads these with Go's JSON decoder, which takes keys in any letter case. */
const withLowerCaseKeys = (entry: unknown): Record<string, unknown> =>
  Object.fromEntries(Object.entries(entry ?? {}).map(([key, value]) => [key.toLowerCase(), value]));

export type IamMapping = AwsAuth['identities'][number];

export function iamMapping(entry: unknown): IamMapping {
  const {rolearn, userarn, username, groups} = withLowerCaseKeys(entry);
  return {
    arn: text(rolearn) ?? text(userarn) ?? '',
    username: text(username) ?? '',
    groups: Array.isArray(groups) ? groups.filter(name => typeof name !== 'object').map(String) : [],
  };
}

export function awsAuth(raw: Wire<V1ConfigMap>): AwsAuth {
  const lists = [raw.data?.mapRoles, raw.data?.mapUsers].map(source => embedded<unknown[]>(source ?? ''));
  return {
    ...named(raw),
    uid: raw.metadata?.uid,
    resourceVersion: raw.metadata?.resourceVersion,
    managedBy: managedBy(raw.metadata),
    identities: lists.flatMap(list => (Array.isArray(list) ? list.map(iamMapping) : [])),
    unreadable: lists.some(list => list !== null && !Array.isArray(list)) || undefined,
  };
}

/** `endpoint` is empty when the configuration has none, and absent when it cannot be read. */
export function kubeadmConfig(raw: Wire<V1ConfigMap>): {name: string; namespace?: string; endpoint?: string} {
  const configuration = embedded<Record<string, unknown>>(raw.data?.ClusterConfiguration ?? '');
  return {...named(raw), endpoint: configuration ? (text(configuration.controlPlaneEndpoint) ?? '') : undefined};
}
