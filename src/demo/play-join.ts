// A real node join: the calls that kubeadm and the kubelet make, each with the credentials they would have.
import {setTimeout as sleep} from 'node:timers/promises';
import type {V1ConfigMap} from '@kubernetes/client-node';
import type {DemoControls} from '../app/demo-controls.ts';
import {certificatesIn, certificatesInBase64} from '../kube/certificates.ts';
import type {Wire} from '../kube/objects.ts';
import {createRequest} from '../kube/pki.ts';
import {clusterInfo} from '../kube/project-config.ts';
import {pathOf} from '../kube/ref.ts';
import {randomText} from '../kube/token-rules.ts';
import {createClient} from '../sources/connection/client.ts';
import type {ClusterEntry} from '../sources/connection/entries.ts';
import {ignoring} from '../sources/connection/errors.ts';
import {CLUSTER_INFO, signatureVerifies} from '../sources/probes/join.ts';
import {Failure, messageOf} from '../util/failure.ts';
import {addressOfObject, create, waitFor} from './api.ts';
import type {ControlPlane} from './control-plane.ts';
import {createToken, inMinutes, type StoredCsr, tokenAccepted} from './joining.ts';
import {kubeletConfigGrant} from './kubeadm-objects.ts';
import {csr, node, nodeHolder} from './manifests.ts';

const TIMEOUT = 8000;

/** `pace` is the pause after each step, in milliseconds. */
export async function playJoin(
  plane: ControlPlane,
  pace: number,
  ...[onStart, say]: Parameters<DemoControls['playJoin']>
): Promise<void> {
  const tokenId = randomText(6);
  const name = `practice-${tokenId}`;

  /** A machine that knows the server's address, trusts as told, and has no credentials of its own. */
  const machine = (cluster: ClusterEntry) => createClient({...plane.client.connection, cluster, user: {}}, {env: {}});

  async function step<T>(id: string, line: string, act: () => Promise<T>): Promise<T> {
    say(line, id);
    const result = await act().catch(error => {
      throw new Failure(`the join stopped at ${id}: ${messageOf(error)}`, 1);
    });
    await sleep(pace);
    return result;
  }

  const token = await step('token', `An administrator creates token ${tokenId} for ${name}`, async () => {
    const made = await createToken(plane.client, tokenId, {
      description: `Practice join of ${name}`,
      expiration: inMinutes(30),
    });
    onStart({tokenId, node: name});
    await tokenAccepted(plane.client, made);
    return made;
  });

  const stranger = machine({'insecure-skip-tls-verify': true});
  const fetchInfo = (): Promise<Wire<V1ConfigMap>> => stranger.json({path: CLUSTER_INFO, as: {}});
  async function trustedAuthority(): Promise<string | undefined> {
    const signed = async () => {
      const info = await fetchInfo();
      return signatureVerifies(info, tokenId, token.slice(tokenId.length + 1)) && info;
    };
    const {ca} = clusterInfo(await waitFor('cluster-info has no valid signature for the token', signed, TIMEOUT));
    if (certificatesInBase64(ca)[0]?.pin() !== certificatesIn(plane.ca.cert)[0]?.pin())
      throw new Error('the CA in cluster-info does not match the pin');
    return ca;
  }
  const ca = await step('discovery', 'The machine fetches cluster-info anonymously, trusting nothing yet', fetchInfo)
    .then(() => step('signature', "It checks the token's signature and the CA pin", trustedAuthority))
    .finally(stranger.close);

  const client = machine({'certificate-authority-data': ca});
  const as = {token};
  try {
    await step('config', "Now trusting the server, it reads the cluster's configuration with the token", async () => {
      for (const config of ['kubeadm-config', kubeletConfigGrant(plane.minor).rights[0]?.name ?? ''])
        await client.json({path: pathOf({kind: 'ConfigMap', namespace: 'kube-system', name: config}), as});
      await client.json({path: pathOf({kind: 'Node', name}), as}).catch(ignoring(404));
    });
    const {request, key} = await createRequest(nodeHolder(name));
    const sent = await step('request', `It makes a key and requests a certificate for system:node:${name}`, async () =>
      create(client, await csr(`join-${name}`, {request}), as),
    );
    const status = async () => (await client.json<StoredCsr>({path: addressOfObject(sent), as})).status;
    await step('approval', 'It waits for the request to be approved', async () => {
      const conditions = await waitFor(
        `nothing approved request ${sent.metadata.name}`,
        async () => (await status())?.conditions,
        TIMEOUT,
      );
      if (conditions.some(({type}) => type === 'Denied')) throw new Error(`request ${sent.metadata.name} was denied`);
    });
    const certificate = await step('signing', 'It waits for the certificate to be signed', () =>
      waitFor(`nothing signed request ${sent.metadata.name}`, async () => (await status())?.certificate, TIMEOUT),
    );
    await step('node', 'It puts the token aside and registers its Node with the new certificate', () =>
      create(client, node(name, {version: plane.gitVersion}), {
        cert: Buffer.from(certificate, 'base64').toString(),
        key,
      }),
    );
    say(`${name} has joined`);
  } finally {
    client.close();
  }
}
