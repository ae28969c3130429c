// Where the control plane's programs come from.
import {existsSync, mkdirSync, renameSync} from 'node:fs';
import {homedir} from 'node:os';
import {dirname, join, resolve} from 'node:path';
import which from 'which';
import {Failure, messageOf} from '../util/failure.ts';
import {createWorkspace} from './workspace.ts';

const DEFAULT_VERSION = '1.34';

const PROGRAMS = {etcd: 'etcd', apiserver: 'kube-apiserver', controllers: 'kube-controller-manager'};
const INSTALLERS = ['micromamba', 'mamba', 'conda'];
const REPORT_EVERY = 10_000;

export type PlanePart = keyof typeof PROGRAMS;
/** `bin` is kube-apiserver's folder. In conda-forge's build it also holds kubectl, kubeadm and kubelet. */
export type Binaries = Record<PlanePart, string> & {bin: string};
export type BinaryOptions = {env: NodeJS.ProcessEnv; version?: string; onProgress?(line: string): void};

export class NoBinaries extends Failure {}

const find = (program: string, path = ''): string | undefined =>
  (path && which.sync(program, {path, nothrow: true})) || undefined;

function binariesOn(path = ''): Binaries | undefined {
  const [etcd, apiserver, controllers] = Object.values(PROGRAMS).map(program => find(program, path));
  return etcd && apiserver && controllers ? {etcd, apiserver, controllers, bin: dirname(apiserver)} : undefined;
}

async function download(prefix: string, version: string, {env, onProgress}: BinaryOptions): Promise<void> {
  const installer = INSTALLERS.map(name => find(name, env.PATH)).find(Boolean);
  if (!installer) throw new Error(`none of ${INSTALLERS.join(', ')} is installed`);
  mkdirSync(dirname(prefix), {recursive: true});
  // The folder gets its real name only when it is complete.
  const workspace = createWorkspace(`${prefix}.partial-`);
  const staged = join(workspace.folder, 'environment');
  const began = Date.now();
  onProgress?.(`Downloading Kubernetes ${version} and etcd from conda-forge into ${prefix} (first run only)`);
  const ticker = setInterval(
    () => onProgress?.(`Still downloading, ${Math.round((Date.now() - began) / 1000)} s so far`),
    REPORT_EVERY,
  );
  try {
    const packages = [`kubernetes-server=${version}`, `kubernetes-client=${version}`, 'etcd'];
    const {child, ended} = workspace.run(
      installer,
      ['create', '--yes', '--quiet', '--prefix', staged, '--override-channels', '-c', 'conda-forge', ...packages],
      {env, stdio: ['ignore', 'ignore', 'pipe']},
    );
    const complaints = child.stderr?.toArray();
    const ending = await ended;
    if (ending !== 0) {
      const [, last] = /(.+)\s*$/.exec((await complaints)?.join('') ?? '') ?? [];
      throw new Error(`${installer} failed: ${last?.trim() ?? ending}`);
    }
    if (!binariesOn(join(staged, 'bin'))) throw new Error(`${installer} did not install them`);
    // Another run may have finished the same download meanwhile.
    if (existsSync(prefix) && !binariesOn(join(prefix, 'bin'))) renameSync(prefix, join(workspace.folder, 'damaged'));
    if (!existsSync(prefix)) renameSync(staged, prefix);
  } finally {
    clearInterval(ticker);
    await workspace.close();
  }
}

/** From GATEHOUSE_CONTROL_PLANE_BIN; else from PATH, unless a version was asked for; else from conda-forge. */
export async function findBinaries(options: BinaryOptions): Promise<Binaries> {
  const {env} = options;
  const names = Object.values(PROGRAMS).join(', ');
  const folder = env.GATEHOUSE_CONTROL_PLANE_BIN;
  if (folder) {
    const given = binariesOn(resolve(folder));
    if (given) return given;
    throw new NoBinaries(`GATEHOUSE_CONTROL_PLANE_BIN (${folder}) must hold ${names}; correct it or unset it`);
  }
  const asked = options.version || env.GATEHOUSE_KUBERNETES_VERSION;
  const installed = asked ? undefined : binariesOn(env.PATH);
  if (installed) return installed;

  const version = (asked || DEFAULT_VERSION).replace(/^v/, '');
  if (!/^1\.\d+(\.\d+)?$/.test(version))
    throw new Failure(`"${asked}" is no Kubernetes version; write it like ${DEFAULT_VERSION}`);
  const cache = env.XDG_CACHE_HOME || join(env.HOME || homedir(), '.cache');
  const prefix = resolve(cache, 'gatehouse', `kubernetes-${version}`);
  const cached = (): Binaries | undefined => binariesOn(join(prefix, 'bin'));
  try {
    if (!cached()) await download(prefix, version, options);
    return cached() as Binaries;
  } catch (error) {
    throw new NoBinaries(
      `cannot get ${names} (${messageOf(error)}); put them on PATH or name their folder in GATEHOUSE_CONTROL_PLANE_BIN`,
    );
  }
}
