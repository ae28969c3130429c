// A real, throw-away control plane on loopback: etcd, kube-apiserver and kube-controller-manager.
import {generateKeyPair} from 'node:crypto';
import {closeSync, openSync, readFileSync, writeFileSync} from 'node:fs';
import {tmpdir} from 'node:os';
import {basename, join} from 'node:path';
import {promisify} from 'node:util';
import getPort from 'get-port';
import {stringify} from 'yaml';
import {createAuthority, issueCertificate, type KeyPair} from '../kube/pki.ts';
import {pathOf} from '../kube/ref.ts';
import {type Client, createClient} from '../sources/connection/client.ts';
import type {Secrets} from '../sources/connection/exec-plugin.ts';
import {resolveConnection} from '../sources/connection/kubeconfig.ts';
import {Failure} from '../util/failure.ts';
import {create, waitFor} from './api.ts';
import {type Binaries, type BinaryOptions, findBinaries, type PlanePart} from './binaries.ts';
import {flagsOf, HOST, isEnabled, type Settings} from './flags.ts';
import {kubeadmObjects} from './kubeadm-objects.ts';
import {base64} from './manifests.ts';
import {type Network, startTunnel} from './tunnel.ts';
import {createWorkspace, type Program, type Workspace} from './workspace.ts';

export type ControlPlaneOptions = BinaryOptions &
  Settings & {
    context?: string;
    /** Takes every call to a Node or a Service. The API server refuses to proxy to a Node on loopback. */
    network?: Network;
  };

export type ControlPlane = {
  /** The path of an administrator's kubeconfig. */
  kubeconfig: string;
  folder: string;
  /** Written only with an `auditPolicy`. */
  auditLog: string;
  bin: string;
  server: string;
  gitVersion: string;
  minor: number;
  ca: KeyPair;
  /** An administrator's. */
  client: Client;
  /** Returns the path of a new kubeconfig for these credentials. */
  writeKubeconfig(secrets: Secrets, namespace?: string): string;
  stop(part: PlanePart): Promise<void>;
  /** Starts or restarts a part, with its data. The overrides hold for this start only. */
  start(part: PlanePart, overrides?: Settings): Promise<void>;
  close(): Promise<void>;
};

function kubeconfigText(context: string, server: string, ca: string, secrets: Secrets, namespace?: string): string {
  const {token, cert, key} = secrets;
  const user = {token, 'client-certificate-data': cert && base64(cert), 'client-key-data': key && base64(key)};
  const config = {
    apiVersion: 'v1',
    kind: 'Config',
    'current-context': context,
    contexts: [{name: context, context: {cluster: context, user: context, namespace}}],
    clusters: [{name: context, cluster: {server, 'certificate-authority-data': base64(ca)}}],
    users: [{name: context, user}],
  };
  return stringify(config, {lineWidth: 0});
}

async function writeKeys(folder: string): Promise<KeyPair> {
  const accounts = promisify(generateKeyPair)('rsa', {modulusLength: 2048});
  const ca = await createAuthority('kubernetes');
  const serving = await issueCertificate(ca, {commonName: 'kube-apiserver', sans: [HOST, 'localhost']});
  const files = {
    'ca.crt': ca.cert,
    'ca.key': ca.key,
    'apiserver.crt': serving.cert,
    'apiserver.key': serving.key,
    'sa.key': (await accounts).privateKey.export({type: 'pkcs1', format: 'pem'}),
  };
  for (const [name, text] of Object.entries(files)) writeFileSync(join(folder, name), text, {mode: 0o600});
  return ca;
}

async function launch(workspace: Workspace, binaries: Binaries, options: ControlPlaneOptions): Promise<ControlPlane> {
  const {folder, close} = workspace;
  const port = (): Promise<number> => getPort({host: HOST});
  const ports = {apiPort: await port(), etcdPort: await port(), peerPort: await port()};
  const server = `https://${HOST}:${ports.apiPort}`;
  const ca = await writeKeys(folder);
  if (options.auditPolicy) writeFileSync(join(folder, 'audit-policy.yaml'), options.auditPolicy);
  let written = 0;
  function writeKubeconfig(secrets: Secrets, namespace?: string): string {
    const path = join(folder, written++ ? `kubeconfig-${written}` : 'kubeconfig');
    const text = kubeconfigText(options.context ?? 'gatehouse-local', server, ca.cert, secrets, namespace);
    writeFileSync(path, text, {mode: 0o600});
    return path;
  }
  const admin = await issueCertificate(ca, {commonName: 'kubernetes-admin', organizations: ['system:masters']});
  const kubeconfig = writeKubeconfig(admin);
  const controllersConfig = writeKubeconfig(await issueCertificate(ca, {commonName: 'system:kube-controller-manager'}));
  // An empty environment, so that no proxy setting applies.
  const client = createClient(resolveConnection({kubeconfig, env: {}}), {env: {}});
  workspace.onClose(client.close);
  const tunnel = options.network && (await startTunnel(folder, options.network));
  if (tunnel) workspace.onClose(tunnel.close);
  const programs = new Map<PlanePart, Program>();
  const logOf = (part: PlanePart): string => join(folder, `${part}.log`);

  function until(what: string, path: string, accept = (_body: string) => true): Promise<unknown> {
    return waitFor(`gave up waiting for ${what}; is this machine overloaded?`, async () => {
      for (const [part, program] of programs) {
        if (program.running()) continue;
        const last = readFileSync(logOf(part), 'utf8').trim().split('\n').at(-1);
        throw new Failure(`${basename(binaries[part])} stopped (${await program.ended}): ${last}`);
      }
      return client.text({path, once: true, accept: '*/*'}).then(accept, () => false);
    });
  }

  async function stop(part: PlanePart): Promise<void> {
    const program = programs.get(part);
    programs.delete(part);
    await program?.kill();
  }

  async function start(part: PlanePart, overrides: Settings = {}): Promise<void> {
    await stop(part);
    const log = openSync(logOf(part), 'a');
    const flags = flagsOf(
      part,
      {folder, controllersConfig, egressFlag: tunnel?.flag, ...ports},
      {...options, ...overrides},
    );
    // etcd before 3.5 runs on Arm only when told to.
    const env = process.arch === 'arm64' ? {ETCD_UNSUPPORTED_ARCH: 'arm64'} : {};
    programs.set(part, workspace.run(binaries[part], flags, {cwd: folder, env, stdio: ['ignore', log, log]}));
    closeSync(log);
    if (part !== 'controllers' && programs.has('apiserver')) await until('the API server', '/readyz');
  }

  options.onProgress?.('Starting etcd and kube-apiserver');
  await start('etcd');
  await start('apiserver');
  options.onProgress?.('Starting kube-controller-manager');
  await start('controllers');
  const {gitVersion} = await client.json<{gitVersion: string}>({path: '/version'});
  const minor = Number(gitVersion.split('.')[1]);
  for (const name of ['kube-system', 'kube-public'])
    await until(`namespace ${name}`, pathOf({kind: 'Namespace', name}));
  await Promise.all(kubeadmObjects({server, ca: ca.cert, gitVersion, minor}).map(object => create(client, object)));
  if (isEnabled('serviceaccount', options))
    await until('the default account', pathOf({kind: 'ServiceAccount', namespace: 'default', name: 'default'}));
  // `admin` gathers `edit`, which gathers `view`, and only `view` names pod logs.
  if (isEnabled('clusterrole-aggregation', options))
    await until('role aggregation', pathOf({kind: 'ClusterRole', name: 'admin'}), body => body.includes('"pods/log"'));

  return {
    kubeconfig,
    folder,
    auditLog: join(folder, 'audit.log'),
    bin: binaries.bin,
    server,
    gitVersion,
    minor,
    ca,
    client,
    writeKubeconfig,
    stop,
    start,
    close,
  };
}

export async function startControlPlane(options: ControlPlaneOptions): Promise<ControlPlane> {
  const binaries = await findBinaries(options);
  const workspace = createWorkspace(join(options.env.TMPDIR || tmpdir(), 'gatehouse-'));
  try {
    return await launch(workspace, binaries, options);
  } catch (error) {
    await workspace.close();
    throw error;
  }
}
