import {statSync} from 'node:fs';
import {attempt} from 'es-toolkit';
import type {Session} from '../../core/session.ts';
import type {State} from '../../core/state.ts';
import type {Unread} from '../../kube/unread.ts';
import {some} from '../../text/words.ts';
import {sortBy} from '../../util/collections.ts';
import {Failure} from '../../util/failure.ts';
import type {OfflineState} from '../repository/clusters.ts';
import type {RenderOptions, Root} from '../repository/roots.ts';
import {type InputFile, readInputs} from './input-files.ts';
import {looksLikeSnapshot, parseSnapshot, type Snapshot, stateOf} from './snapshot.ts';

type About = Pick<Session, 'origin' | 'context' | 'address' | 'assumptions' | 'warnings' | 'now'> & {
  kubectlFlags?: string[];
};

export const fixedSession = (state: State, about: About): Session => ({
  kubectlFlags: [],
  ...about,
  readOnly: true,
  state: () => state,
  load: async () => state,
  reload: async () => state,
  watch() {},
  subscribe: () => () => {},
  close() {},
});

/** Its clock stands still, so that it answers as the cluster did then. */
export const snapshotSession = (snapshot: Snapshot, origin: Session['origin'] = 'snapshot'): Session =>
  fixedSession(stateOf(snapshot), {
    origin,
    context: String(snapshot.context),
    address: String(snapshot.server),
    assumptions: [],
    kubectlFlags: snapshot.context === 'in-cluster' ? [] : [`--context=${snapshot.context}`],
    now: () => Date.parse(snapshot.takenAt),
  });

/** One cluster that files describe. It is put together only when it is opened. */
export type OfflineCluster = {context: string; isRoot?: boolean; open(): Session};

export type OfflineOptions = Omit<RenderOptions, 'namespace'> & {namespace?: string};

const PLAIN_CONTEXT = 'manifests';

export const manifestSession = ({state, ...about}: OfflineState, context: string, address: string): Session =>
  fixedSession(state, {...about, origin: 'manifests', context, address, now: Date.now});

function snapshotIn(inputs: readonly InputFile[], isAlone: boolean): OfflineCluster | undefined {
  const input = inputs.find(({text}) => looksLikeSnapshot(text));
  if (!input) return undefined;
  if (!isAlone) {
    const advice = 'try "what-if -f FILE --from SNAPSHOT"';
    throw new Failure(`${input.file} is a snapshot, which cannot be mixed with other input; ${advice}`);
  }
  const snapshot = parseSnapshot(input.text, input.file);
  return {context: snapshot.context, open: () => snapshotSession(snapshot)};
}

const isFolder = (path: string): boolean => path !== '-' && attempt(() => statSync(path).isDirectory())[1] === true;

/** One snapshot, or a cluster for each root. Plain manifests make one cluster, or are added to every root. */
export async function offlineClusters(
  paths: readonly string[],
  stdin: AsyncIterable<Buffer | string>,
  {namespace = 'default', ...given}: OfflineOptions,
): Promise<OfflineCluster[]> {
  const options = {...given, namespace};
  const folders = paths.filter(isFolder);
  const inputs: InputFile[] = [];
  const roots: Root[] = [];
  const unread: Unread[] = [];
  const repositories = () => import('../repository/clusters.ts');
  if (given.values || given.release) (await repositories()).checkChartFlags(folders);
  for (const path of paths) {
    const rendered = folders.includes(path) ? await (await repositories()).renderFolder(path, options) : undefined;
    if (!rendered) inputs.push(...(await readInputs([path], stdin)));
    else if (rendered.roots) roots.push(...rendered.roots);
    else {
      if (rendered.plain.files.length + rendered.plain.unread.length === 0)
        throw new Failure(`${path} holds no .yaml, .yml or .json file; check the path`);
      inputs.push(...sortBy(rendered.plain.files, ({file}) => file));
      unread.push(...rendered.plain.unread);
    }
  }
  const snapshot = snapshotIn(inputs, inputs.length + roots.length === 1);
  if (snapshot) return [snapshot];
  const made = await (await repositories()).clustersOf({inputs, roots, unread}, namespace);
  return made.map(({context = PLAIN_CONTEXT, make}) => ({
    context,
    isRoot: roots.length > 0,
    open: () => manifestSession(make(), context, paths.join(', ')),
  }));
}

/** The only cluster, or the one of that name. */
export function oneCluster(clusters: readonly OfflineCluster[], wanted?: string): OfflineCluster {
  const isOnlyChoice = clusters.length === 1 && (wanted === undefined || !clusters[0]?.isRoot);
  const found = isOnlyChoice ? clusters[0] : clusters.find(({context}) => context === wanted);
  if (found) return found;
  const names = some(
    clusters.map(({context}) => context),
    10,
  );
  const problem = wanted === undefined ? 'this takes one root, and there are several' : `there is no root "${wanted}"`;
  throw new Failure(`${problem}; pass --context with one of ${names}`);
}

export async function offlineSession(
  paths: readonly string[],
  stdin: AsyncIterable<Buffer | string>,
  namespace?: string,
  context?: string,
): Promise<Session> {
  return oneCluster(await offlineClusters(paths, stdin, {namespace, env: process.env}), context).open();
}
