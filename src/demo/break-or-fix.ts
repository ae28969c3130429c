// Takes away, or gives back, one of the grants that a join depends on.
import pMap from 'p-map';
import {KUBEADM_GRANTS, type KubeadmGrant} from '../domain/rbac/kubeadm.ts';
import {rfc3339} from '../kube/certificates.ts';
import {apiPath, type Manifest, resources} from '../kube/ref.ts';
import type {Client} from '../sources/connection/client.ts';
import {ignoring} from '../sources/connection/errors.ts';
import {Failure} from '../util/failure.ts';
import {addressOfObject, create, patch, waitFor} from './api.ts';
import {holds, type StoredCsr} from './joining.ts';
import {grantObjects} from './kubeadm-objects.ts';

type BreakableGrant = {step: string; grant: KubeadmGrant};

const LINKS: BreakableGrant[] = [
  {step: 'request', grant: KUBEADM_GRANTS.request},
  {step: 'discovery', grant: KUBEADM_GRANTS.discovery},
  {step: 'config', grant: KUBEADM_GRANTS.kubeadmConfig},
  {step: 'approval', grant: KUBEADM_GRANTS.approval},
];
const TIMEOUT = 5000;

const remove = (client: Client, object: Manifest): Promise<unknown> =>
  client.json({method: 'DELETE', path: addressOfObject(object)}).catch(ignoring(404));

/** The approver would come back to them by itself, but after a pause that grows to many minutes. */
async function wakeWaitingRequests(client: Client): Promise<void> {
  const path = apiPath(resources.CertificateSigningRequest);
  const {items} = await client.json<{items: StoredCsr[]}>({path});
  const touched = {metadata: {annotations: {'gatehouse-demo/fixed': rfc3339(Date.now())}}};
  await pMap(
    items.filter(({status}) => !status?.conditions),
    ({metadata}) => patch(client, `${path}/${metadata.name}`, touched).catch(ignoring(404)),
    {concurrency: 8},
  );
}

async function restore(client: Client, {step, grant}: BreakableGrant): Promise<string> {
  for (const object of grantObjects(grant)) {
    await remove(client, object);
    await create(client, object);
  }
  await waitFor(`binding ${grant.binding} is back, but has no effect`, () => holds(client, grant), TIMEOUT);
  const fixed = `Fixed ${step}: binding ${grant.binding} is back`;
  if (step !== 'approval') return fixed;
  await wakeWaitingRequests(client);
  return `${fixed}, which releases every waiting join request`;
}

/** False, with nothing changed, if another binding grants the same. */
async function sever(client: Client, {grant}: BreakableGrant): Promise<boolean> {
  const binding = grantObjects(grant).at(-1) as Manifest;
  const existed = await remove(client, binding);
  const broke = await waitFor('', async () => !(await holds(client, grant)), TIMEOUT).catch(() => false);
  if (!broke && existed) await create(client, binding);
  return broke;
}

/** Successive breaks take the links in turn. */
export function breakerOf(client: Client): () => Promise<string> {
  const queue = [...LINKS];
  async function breakOrFix(): Promise<string> {
    const fixed: string[] = [];
    for (const link of LINKS) if (!(await holds(client, link.grant))) fixed.push(await restore(client, link));
    if (fixed.length > 0) return fixed.join('. ');
    for (const link of [...queue]) {
      queue.push(...queue.splice(0, 1));
      if (await sever(client, link)) return 'Broke one link of the join: find out which';
    }
    throw new Failure('every link is also held by another binding, so none can be broken', 1);
  }
  // A key can be pressed again before the last press has had its effect.
  let latest = Promise.resolve('');
  return () => (latest = latest.then(breakOrFix, breakOrFix));
}
