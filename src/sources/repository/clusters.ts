// The clusters that some files and folders would make: one for each root, with the plain manifests in each.
import type {State} from '../../core/state.ts';
import type {Unread} from '../../kube/unread.ts';
import {unique, uniqueBy} from '../../util/collections.ts';
import {Failure} from '../../util/failure.ts';
import type {InputFile} from '../files/input-files.ts';
import {resolveOverlaps} from '../files/manifest-overlaps.ts';
import {stateFromManifests} from '../files/manifest-state.ts';
import {checkAggregation, holdsNoObject, whyNotWhole} from '../files/manifests.ts';
import {brokenFile, joined, type Reading, readingOf, readManifests} from '../files/reading.ts';
import {checkoutAround, isChart, kustomizationIn} from './checkout.ts';
import {expansionsOf, savedWith} from './expansions.ts';
import {follow} from './follow.ts';
import {identityOf} from './identity.ts';
import {type Rendered, type RenderOptions, type Root, render} from './roots.ts';

export type OfflineState = {state: State; assumptions: string[]; warnings: string[]};

/** Nothing is followed from plain manifests, so each of Flux's and Argo CD's objects among them is a gap. */
export async function readPlain(inputs: readonly InputFile[], namespace: string): Promise<Reading> {
  const first = {...joined(inputs.map(input => readManifests(input, namespace))), sources: []};
  const byDestination = await follow({first, isDeployed: savedWith(first.objects, 'ClusterRoleBinding')});
  return joined([...byDestination.values()]);
}

/** An object that is not whole is a gap, unless it stands in one of the `named` files, which the user gave. */
export function clusterFrom(reading: Reading, namespace: string, named: readonly string[] = []): OfflineState {
  const written = resolveOverlaps(reading.objects, named);
  const expanded = expansionsOf(written.objects);
  const whole = readingOf();
  for (const located of [...expanded.objects, ...written.objects]) {
    const problem = whyNotWhole(located);
    if (problem && named.includes(located.file)) throw new Failure(problem);
    if (problem) whole.unread.push(brokenFile(located.file, problem, located.manifest));
    else whole.objects.push(located);
  }
  checkAggregation(whole.objects);
  const unread = uniqueBy(
    [...reading.unread, ...written.unread, ...expanded.unread, ...whole.unread],
    ({name}) => name,
  );
  const warnings = unique([...reading.warnings, ...written.warnings]);
  return {...stateFromManifests(whole.objects, namespace, unread), warnings};
}

export type ManifestSources = {inputs: InputFile[]; roots: Root[]; unread: Unread[]};

/** Plain manifests alone make one cluster, which has no context. */
export async function clustersOf(
  {inputs, roots, unread}: ManifestSources,
  namespace: string,
): Promise<{context?: string; make(): OfflineState}[]> {
  const plain = joined([await readPlain(inputs, namespace), readingOf({unread})]);
  const named = inputs.filter(({inFolder}) => !inFolder).map(({file}) => file);
  if (roots.length + plain.objects.length + plain.unread.length === 0) throw holdsNoObject(inputs);
  if (roots.length === 0) return [{make: () => clusterFrom(plain, namespace, named)}];
  // Two folders outside git are each their own top, and so have the same name.
  const isShared = (name: string): boolean => roots.filter(({context}) => context === name).length > 1;
  return roots.map((root, at) => ({
    context: isShared(root.context) ? `${root.context}#${at + 1}` : root.context,
    make: () => clusterFrom(joined([root, plain]), namespace, named),
  }));
}

export function checkChartFlags(folders: readonly string[]): void {
  const areCharts = folders.length > 0 && folders.every(folder => isChart(folder) && !kustomizationIn(folder));
  if (!areCharts) throw new Failure("--values and --release go with a chart's own folder");
}

export function renderFolder(folder: string, options: RenderOptions): Promise<Rendered> {
  const {checkout, path} = checkoutAround(folder);
  return render({checkout, path, identity: () => identityOf(checkout, options.urls ?? [], options.env)}, options);
}
