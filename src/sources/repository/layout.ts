// Where a folder's roots may be: where Flux or Argo CD start, and the kustomizations and charts that nothing lists.
import {dirname, join, relative, sep} from 'node:path';
import {attempt, memoize} from 'es-toolkit';
import type {Manifest} from '../../kube/ref.ts';
import {append, groupBy, unique} from '../../util/collections.ts';
import {readManifests} from '../files/reading.ts';
import {type Checkout, isChart, isWithin, kustomizationIn} from './checkout.ts';
import type {Repository, Surroundings} from './deployer.ts';
import {listAt, textAt, textsAt} from './fields.ts';
import {FLUX_KUSTOMIZATION} from './flux.ts';
import {deployerOf, localPathsOf} from './follow.ts';
import {readKustomization} from './kustomization-fields.ts';
import {type Contents, type FolderFile, mayDeploy} from './walk.ts';

/** A folder at which a cluster's objects start. Without `isDeep`, a plain folder stands for its own files alone. */
export type EntryFolder = {
  folder: string;
  isDeep: boolean;
  /** Files that deploy the folder's kustomization or chart, and are no part of what that builds. */
  startFiles?: FolderFile[];
};

export type FolderLayout = {
  entries: EntryFolder[];
  /** The kustomizations and charts that no kustomization lists. */
  unlisted: string[];
  /** The files that belong to no kustomization, and lie in no folder that Flux or Argo CD names. */
  loose: FolderFile[];
};

type Listings = {listers: Map<string, string[]>; components: Set<string>; patchFiles: Set<string>};

/** A kustomization that cannot be read lists nothing here. Its build says why. */
function listingsOf(checkout: Checkout, kustomizations: string[]): Listings {
  const listings: Listings = {listers: new Map(), components: new Set(), patchFiles: new Set()};
  for (const folder of kustomizations) {
    const [, fields] = attempt(() => readKustomization(checkout, kustomizationIn(folder) as string));
    const found = (entries: (string | undefined)[]): string[] =>
      entries.flatMap(entry => (entry && checkout.find(folder, entry).path) || []);
    const home = textAt(fields, 'helmGlobals.chartHome') ?? 'charts';
    const charts = listAt(fields, 'helmCharts').map(chart => join(home, textAt(chart, 'name') ?? ''));
    const parts = ['resources', 'bases', 'components', 'transformers', 'generators'].flatMap(at => textsAt(fields, at));
    const patches = listAt(fields, 'patches').map(patch => textAt(patch, 'path'));
    for (const path of found([...parts, ...charts])) append(listings.listers, path, folder);
    for (const path of found([...patches, ...textsAt(fields, 'patchesStrategicMerge')])) listings.patchFiles.add(path);
    if (textAt(fields, 'kind') === 'Component') listings.components.add(folder);
  }
  return listings;
}

function isLibraryChart(checkout: Checkout, folder: string): boolean {
  const {path} = checkout.find(folder, 'Chart.yaml');
  return path !== undefined && /^type:\s*["']?library/m.test(attempt(() => checkout.text(path))[1] ?? '');
}

/** One object that names paths of this repository. Its `targets` are those that it takes from this very revision. */
type Pointer = {file: string; targets: string[]; named: string[]; isFlux: boolean};

function pointersIn(files: FolderFile[], repository: Repository): Pointer[] {
  const objects = files
    .filter(mayDeploy)
    .flatMap(input => readManifests(input, 'default').objects.map(({manifest}) => ({manifest, file: input.path})));
  // Namespaces are often set only by the build, so a source goes by its name, and the nearest file wins.
  const byName = groupBy(objects, ({manifest}) => `${manifest.kind} ${manifest.metadata.name}`);
  const surroundingsOf = (file: string): Surroundings => ({
    repository,
    find(kind, _namespace, name): Manifest | undefined {
      const distance = (other: {file: string}): number => relative(file, other.file).split(sep).length;
      return byName.get(`${kind} ${name}`)?.toSorted((a, b) => distance(a) - distance(b))[0]?.manifest;
    },
  });
  const {checkout} = repository.workshop;
  return objects.map(({manifest, file}) => ({
    file,
    targets: localPathsOf(manifest, surroundingsOf(file)),
    named: (deployerOf(manifest)?.paths(manifest, surroundingsOf(file)) ?? []).flatMap(({path, isHere}) =>
      isHere || path !== '.' ? (checkout.fromTop(path).path ?? []) : [],
    ),
    isFlux: deployerOf(manifest) === FLUX_KUSTOMIZATION,
  }));
}

/** By Flux's convention, all that is in clusters/NAME is one cluster's. */
function clusterFolderOf(file: string, start: string): string | undefined {
  const parts = dirname(file).split(sep);
  const at = parts.lastIndexOf('clusters');
  const folder = parts.slice(0, at + 2).join(sep);
  return at >= 0 && at + 1 < parts.length && isWithin(start, folder) ? folder : undefined;
}

export function layoutOf(
  repository: Repository,
  start: string,
  {files, kustomizations, charts}: Contents,
): FolderLayout {
  const {checkout} = repository.workshop;
  const {listers, components, patchFiles} = listingsOf(checkout, kustomizations);
  const all = pointersIn(files, repository);
  const named = all.flatMap(pointer => pointer.named);
  // Beside clusters that follow this branch, one that is pinned to a tag is a root too, and what it gets is a gap.
  const pointers = all.some(({targets}) => targets.length > 0) ? all.filter(pointer => pointer.named.length > 0) : [];
  const isInKustomization = memoize((folder: string) => kustomizations.some(each => isWithin(each, folder)));

  function topListersOf(path: string, way: string[] = []): string[] {
    const above = (listers.get(path) ?? []).filter(folder => !way.includes(folder));
    return above.flatMap(folder => (listers.has(folder) ? topListersOf(folder, [...way, folder]) : [folder]));
  }

  const ownFoldersOf = ({file, targets}: Pointer): string[] =>
    targets.filter(
      target => isWithin(start, target) && (isWithin(target, file) || topListersOf(file).includes(target)),
    );
  const selfDeploying = unique(pointers.flatMap(ownFoldersOf));

  function foldersOf(pointer: Pointer): string[] {
    const {file, isFlux} = pointer;
    if (ownFoldersOf(pointer).length > 0) return ownFoldersOf(pointer);
    const cluster = isFlux ? clusterFolderOf(file, start) : undefined;
    if (cluster) return [cluster];
    if (listers.has(file)) return topListersOf(file).filter(folder => !components.has(folder));
    return kustomizationIn(dirname(file)) || patchFiles.has(file) ? [] : [dirname(file)];
  }

  const candidates = groupBy(
    pointers.flatMap(pointer => foldersOf(pointer).map(folder => ({folder, pointer}))),
    ({folder}) => folder,
  );
  const isDeployedFromAbove = (folder: string): boolean =>
    [...candidates].some(
      ([other, members]) =>
        other !== folder &&
        !isWithin(folder, other) &&
        members.some(({pointer}) => pointer.targets.some(at => isWithin(start, at) && isWithin(at, folder))),
    );
  // Where clusters deploy their own folders, a Flux Kustomization that none of them reaches is switched off.
  const isSwitchedOff = (folder: string, own: Pointer[]): boolean =>
    selfDeploying.length > 0 &&
    own.every(({isFlux}) => isFlux) &&
    !selfDeploying.some(cluster => dirname(cluster) === dirname(folder));
  const entries = [...candidates].flatMap(([folder, members]): EntryFolder[] => {
    const own = members.map(({pointer}) => pointer);
    if (isDeployedFromAbove(folder) || isSwitchedOff(folder, own)) return [];
    const pointsInward = own.some(({targets}) => targets.some(target => target !== folder && isWithin(folder, target)));
    const isNested = own.every(({file}) => dirname(file) !== folder);
    const isDeep = isNested || (own.some(({isFlux}) => isFlux) && !pointsInward);
    const isBuilt = kustomizationIn(folder) !== undefined || isChart(folder);
    const starters = own.filter(({file, targets}) => isBuilt && targets.includes(folder) && !listers.has(file));
    return [{folder, isDeep, startFiles: files.filter(({path}) => starters.some(({file}) => file === path))}];
  });

  const renderable = [...kustomizations, ...charts.filter(folder => !isLibraryChart(checkout, folder))];
  const isLoose = ({path}: FolderFile): boolean =>
    !listers.has(path) &&
    !patchFiles.has(path) &&
    !isInKustomization(dirname(path)) &&
    (entries.length === 0 || !named.some(folder => isWithin(folder, path)));
  return {
    entries,
    unlisted: renderable.filter(folder => !listers.has(folder) && !components.has(folder)),
    loose: files.filter(isLoose),
  };
}
