import {createHmac} from 'node:crypto';
import type {V1ConfigMap, V1Lease, V1Secret} from '@kubernetes/client-node';
import {rfc3339} from '../../kube/certificates.ts';
import type {Wire} from '../../kube/objects.ts';
import type {TokenTrial} from '../../kube/probed.ts';
import {BOOTSTRAP_TYPE, secretField, TOKEN_PREFIX} from '../../kube/project.ts';
import {clusterInfo, JWS_PREFIX} from '../../kube/project-config.ts';
import {apiPath, pathOf, resources} from '../../kube/ref.ts';
import {TOKEN_USER_PREFIX} from '../../kube/token-rules.ts';
import type {Client} from '../connection/client.ts';
import {hasStatus, ignoring} from '../connection/errors.ts';
import {readPages} from '../live/list.ts';
import {takenFor} from './identity.ts';
import type {Probe} from './probe.ts';

export const CLUSTER_INFO = pathOf({kind: 'ConfigMap', namespace: 'kube-public', name: 'cluster-info'});

/** Undefined when there is no signature. The key is the secret half alone. */
export function signatureVerifies(
  info: Wire<V1ConfigMap> | undefined,
  id: string,
  secret: string,
): boolean | undefined {
  const [header, , signature] = info?.data?.[JWS_PREFIX + id]?.split('.') ?? [];
  if (header === undefined) return undefined;
  const payload = Buffer.from(info?.data?.kubeconfig ?? '').toString('base64url');
  return createHmac('sha256', secret).update(`${header}.${payload}`).digest('base64url') === signature;
}

const readClusterInfo = (client: Client): Promise<Wire<V1ConfigMap> | undefined> =>
  client
    .json<Wire<V1ConfigMap>>({path: CLUSTER_INFO, as: {}})
    .catch(() => client.json<Wire<V1ConfigMap>>({path: CLUSTER_INFO}))
    .catch(ignoring(404));

export const anonymousDiscovery: Probe<'anonymousDiscovery'> = {
  needs: ['clusterInfo'],
  every: 3000,
  async run({client}) {
    try {
      const info = clusterInfo(await client.json({path: CLUSTER_INFO, as: {}}));
      // Only where I bring no credential can a front, such as kubectl proxy, be adding one.
      const user = (await client.credentials.describe()).kind === 'none' ? await takenFor(client, {}) : undefined;
      return [{name: 'cluster-info', status: 200, info, takenFor: user === 'system:anonymous' ? undefined : user}];
    } catch (error) {
      if (!hasStatus(error, 401, 403, 404)) throw error;
      return [{name: 'cluster-info', status: error.status}];
    }
  },
};

/** Needs the secret halves, so it is done here and only the verdicts leave. */
export const signatures: Probe<'signatures'> = {
  needs: ['clusterInfo', 'anonymousDiscovery', 'bootstrapTokens'],
  every: Number.POSITIVE_INFINITY,
  async run({client}) {
    const info = await readClusterInfo(client);
    let verdicts: {name: string; verifies: boolean}[] = [];
    const request = {
      path: apiPath(resources.Secret, {namespace: 'kube-system'}),
      query: {fieldSelector: `type=${BOOTSTRAP_TYPE}`},
    };
    await readPages<{items: Wire<V1Secret>[]}>(client, request, () => {
      verdicts = [];
      return ({items}) => {
        for (const secret of items) {
          const name = secret.metadata?.name?.slice(TOKEN_PREFIX.length) ?? '';
          const verifies = signatureVerifies(info, name, secretField(secret, 'token-secret'));
          if (verifies !== undefined) verdicts.push({name, verifies});
        }
      };
    });
    return verdicts;
  },
};

export const controllerLease: Probe<'controllerLease'> = {
  every: 10_000,
  async run({client}) {
    const name = 'kube-controller-manager';
    const lease = await client
      .json<Wire<V1Lease>>({path: pathOf({kind: 'Lease', namespace: 'kube-system', name})})
      .catch(ignoring(404));
    if (!lease?.spec?.renewTime) return [];
    const renewed = Date.parse(lease.spec.renewTime);
    // Twice its length leaves room for a change of leader.
    const lapsed = client.now() - renewed > 2000 * (lease.spec.leaseDurationSeconds ?? 15);
    return [{name, lapsedSince: lapsed ? rfc3339(renewed) : null}];
  },
};

export async function tryToken(client: Client, token: string): Promise<TokenTrial> {
  const [id = '', secret = ''] = token.split('.');
  const user = await takenFor(client, {token});
  const authenticates = user === TOKEN_USER_PREFIX + id;
  return {
    authenticates,
    takenFor: authenticates ? undefined : user,
    signatureVerifies: signatureVerifies(await readClusterInfo(client).catch(ignoring(403)), id, secret),
  };
}
