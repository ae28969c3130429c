// Turns a folder into one list of objects for each root that can be deployed.
import {mkdtempSync, rmSync} from 'node:fs';
import {tmpdir} from 'node:os';
import {join} from 'node:path';
import {onExit} from 'signal-exit';
import {kindsHolding} from '../../core/overlay.ts';
import type {Manifest} from '../../kube/ref.ts';
import {count, some} from '../../text/words.ts';
import {sortBy, when} from '../../util/collections.ts';
import {Failure} from '../../util/failure.ts';
import {readText} from '../files/files.ts';
import {isOfType, type Reading} from '../files/reading.ts';
import {OWN_CLUSTER} from './argo.ts';
import {type Checkout, isChart, isFolder, kustomizationIn} from './checkout.ts';
import {onlyGaps, type Repository} from './deployer.ts';
import {becomesRbac} from './expansions.ts';
import {textAt} from './fields.ts';
import {follow} from './follow.ts';
import {buildChart} from './helm.ts';
import type {RepositoryIdentity} from './identity.ts';
import {buildFolder, buildKustomization, joinedBuilds, readFiles} from './kustomize.ts';
import {type EntryFolder, type FolderLayout, layoutOf} from './layout.ts';
import {programsIn} from './programs.ts';
import {type Undeployed, undeployedFiles} from './undeployed.ts';
import {type Contents, contentsOf, type FolderFile, filesOfChart, mayDeploy, noContents} from './walk.ts';
import {type Build, Workshop} from './workshop.ts';

/** `path` is from the top of the repository. `context` adds the destination where the root has several. */
export type Root = Reading & {path: string; destination?: string; context: string};

export type RenderOptions = {
  env: NodeJS.ProcessEnv;
  /** Places the objects that name no namespace, outside a chart. */
  namespace: string;
  /** Files of the user's own, and NAMESPACE/NAME, for a folder that is a chart. */
  values?: string[];
  release?: string;
  /** Other URLs of the repository. */
  urls?: string[];
  onProgress?(done: number, begun: number): void;
};

/** A folder in which nothing is rendered or followed is plain, and is read as files are. */
export type Rendered = Roots | {roots?: undefined; undeployed?: undefined; plain: Contents};
type Roots = {roots: Root[]; undeployed: Undeployed; plain?: undefined};

type Followed = {folder: string; byDestination: Map<string | undefined, Build>; sources: Set<string>};

function releaseIn(text = 'default/release-name'): {namespace: string; name: string} {
  const [, namespace, name] = /^([^/]+)\/([^/]+)$/.exec(text) ?? [];
  if (!namespace || !name) throw new Failure('--release takes NAMESPACE/NAME, as in --release payments/ledger');
  return {namespace, name};
}

function firstObjects({workshop}: Repository, entry: EntryFolder, options: RenderOptions): Promise<Build> | Build {
  const {folder, isDeep, startFiles = []} = entry;
  const {namespace, values = [], release} = options;
  if (startFiles.length > 0) return readFiles(startFiles, namespace);
  if (kustomizationIn(folder)) return buildKustomization(workshop, {folder, namespace});
  if (isChart(folder)) {
    const texts = values.map(file => readText(file, 'the values file'));
    return buildChart(workshop, {folder, ...releaseIn(release), values: texts});
  }
  if (isDeep) return buildFolder(workshop, {folder, namespace});
  return readFiles(contentsOf(workshop.checkout, folder, 'none').files, namespace);
}

async function followFrom(repository: Repository, folder: string, first: Build): Promise<Followed> {
  const byDestination = await follow({first, repository, folder});
  const sources = [first, ...byDestination.values()].flatMap(build => build.sources);
  return {folder, byDestination, sources: new Set(sources)};
}

const bearsOnAccess = ({objects, unread}: Reading): boolean =>
  unread.length > 0 ||
  objects.some(({manifest}) => becomesRbac(manifest) || kindsHolding(manifest).some(kind => kind !== 'namespaces'));

/** A cluster that holds only the Applications for other clusters is no root. */
function rootsOf(checkout: Checkout, {folder, byDestination}: Followed): Root[] {
  const path = checkout.pathBelowTop(folder);
  const all = [...byDestination];
  const telling = all.filter(([destination, build]) => destination !== undefined || bearsOnAccess(build));
  const clusters = telling.length > 0 ? telling : all;
  return clusters.map(([destination, build]) => {
    const context = clusters.length > 1 ? `${path}@${destination ?? OWN_CLUSTER}` : path;
    return {...build, path, destination, context};
  });
}

/** These deploy folders of the repository that cannot be told from here. */
const deploysUnknownFolders = (manifest: Manifest): boolean =>
  isOfType(manifest, 'argoproj.io', 'ApplicationSet') ||
  isOfType(manifest, 'fluxcd.controlplane.io', 'ResourceSet') ||
  textAt(manifest, 'spec.sourceRef.kind') === 'ExternalArtifact';

/** Each as text. */
const unknownDeployersIn = ({byDestination}: Followed): string[] =>
  [...byDestination.values()]
    .flatMap(({objects}) => objects.map(({manifest}) => manifest))
    .filter(deploysUnknownFolders)
    .map(manifest => JSON.stringify(manifest));

const withoutNested = (all: Followed[]): Followed[] =>
  all.filter(
    one => !all.some(other => other !== one && other.sources.has(one.folder) && !one.sources.has(other.folder)),
  );

function leftOutWarning(files: FolderFile[]): string[] {
  const names = files.filter(({text}) => /^kind:\s*["']?(Cluster)?RoleBinding/m.test(text)).map(({file}) => file);
  const warning = `no root deploys ${count(names.length, 'file')} with bindings, which the answer leaves out`;
  return when(names.length > 0, `${warning}: ${some(names)}`);
}

async function renderLayout(
  repository: Repository,
  {start, contents, layout}: {start: string; contents: Contents; layout: FolderLayout},
  options: RenderOptions,
): Promise<Roots> {
  const {checkout} = repository.workshop;
  const render = async (entry: EntryFolder): Promise<Followed> =>
    followFrom(repository, entry.folder, await firstObjects(repository, entry, options));
  const followed = await Promise.all(layout.entries.map(render));
  const isReached = (path: string): boolean => followed.some(({sources}) => sources.has(path));
  const unreached = (files: FolderFile[]): FolderFile[] => files.filter(({path}) => !isReached(path));

  // A chart of Applications that nothing deploys was installed by hand.
  const isAppOfApps = (folder: string): boolean => isChart(folder) && filesOfChart(checkout, folder).some(mayDeploy);
  const byHand = followed.length > 0 ? layout.unlisted.filter(folder => !isReached(folder) && isAppOfApps(folder)) : [];
  followed.push(...(await Promise.all(byHand.map(folder => render({folder, isDeep: false})))));

  const looseFiles = unreached(layout.loose);
  const unknownDeployers = [
    ...followed.flatMap(unknownDeployersIn),
    ...looseFiles.filter(namesApplicationSet).map(({text}) => text),
  ];
  if (followed.length === 0 || unknownDeployers.length > 0) {
    const others = layout.unlisted.filter(folder => !isReached(folder));
    followed.push(...(await Promise.all(others.map(folder => render({folder, isDeep: false})))));
  }
  const loose = joinedBuilds([readFiles(looseFiles, options.namespace), onlyGaps(...contents.unread)]);
  const rest = await followFrom(repository, start, loose);
  const roots = withoutNested(followed);
  const atStart = roots.find(({folder}) => folder === start);
  if (atStart) addTo(atStart, rest);
  else if (roots.length === 0 || [...rest.byDestination.values()].some(bearsOnAccess)) roots.push(rest);

  followed.push(rest);
  const warnings = leftOutWarning(unreached(contents.files));
  const found = roots.flatMap(each => rootsOf(checkout, each));
  const chartsByHand = roots.map(({folder}) => folder).filter(isChart);
  return {
    roots: sortBy(found, ({context}) => context).map(root => ({...root, warnings: [...root.warnings, ...warnings]})),
    undeployed: undeployedFiles(checkout, contents, {isReached, unknownDeployers, chartsByHand, loose: looseFiles}),
  };
}

/** The other files in its folder matter only if something that was not followed may deploy them. */
async function renderOneRoot(repository: Repository, folder: string, options: RenderOptions): Promise<Roots> {
  const {checkout} = repository.workshop;
  const first = await firstObjects(repository, {folder, isDeep: false}, options);
  const followed = await followFrom(repository, folder, first);
  const unknownDeployers = unknownDeployersIn(followed);
  const contents = unknownDeployers.length > 0 ? contentsOf(checkout, folder, 'all') : noContents();
  const chartsByHand = when(isChart(folder) && !options.values?.length, folder);
  const isReached = (path: string): boolean => followed.sources.has(path);
  return {
    roots: rootsOf(checkout, followed),
    undeployed: undeployedFiles(checkout, contents, {isReached, unknownDeployers, chartsByHand, loose: []}),
  };
}

const namesApplicationSet = ({text}: FolderFile): boolean => /^kind:\s*["']?ApplicationSet\b/m.test(text);

function addTo({byDestination}: Followed, more: Followed): void {
  for (const [destination, build] of more.byDestination)
    byDestination.set(destination, joinedBuilds([byDestination.get(destination) ?? onlyGaps(), build]));
}

/** Runs the task with a temporary folder, which is removed however the program ends. */
export async function withScratch<T>(task: (scratch: string) => Promise<T>): Promise<T> {
  const scratch = mkdtempSync(join(tmpdir(), 'gatehouse-'));
  const remove = (): void => rmSync(scratch, {recursive: true, force: true});
  const forget = onExit(remove);
  try {
    return await task(scratch);
  } finally {
    forget();
    remove();
  }
}

export type FolderToRender = {checkout: Checkout; path: string; identity(): Promise<RepositoryIdentity>};

export async function render({checkout, path, identity}: FolderToRender, options: RenderOptions): Promise<Rendered> {
  const isOneRoot = isFolder(path) && (kustomizationIn(path) !== undefined || isChart(path));
  const contents = isOneRoot ? undefined : contentsOf(checkout, path, 'all');
  const hasNothingToRender = contents?.kustomizations.length === 0 && contents.charts.length === 0;
  if (hasNothingToRender && !(isFolder(path) && contents.files.some(mayDeploy))) return {plain: contents};
  return withScratch(async scratch => {
    const known = await identity();
    const programs = programsIn(options.env, scratch);
    const workshop = new Workshop(checkout, programs, scratch, known.ignoredArchives, options.onProgress);
    const repository = {workshop, identity: known};
    if (!contents) return renderOneRoot(repository, path, options);
    const layout = layoutOf(repository, path, contents);
    return renderLayout(repository, {start: path, contents, layout}, options);
  });
}
