// A folder's roots in the working tree and at a git revision.
import {constants, copyFileSync, existsSync, mkdirSync, realpathSync} from 'node:fs';
import {basename, dirname, join, relative} from 'node:path';
import {attempt, isEqual} from 'es-toolkit';
import type {Unread} from '../../kube/unread.ts';
import {Failure} from '../../util/failure.ts';
import {yamlDocuments} from '../files/documents.ts';
import {joined, readingOf} from '../files/reading.ts';
import {Checkout, checkoutAround, isWithin} from './checkout.ts';
import {readPlain} from './clusters.ts';
import {extract} from './extract.ts';
import {valueAt} from './fields.ts';
import {identityOf} from './identity.ts';
import {type RenderOptions, type Root, render, withScratch} from './roots.ts';
import {gapsForChanged, NOTHING_UNDEPLOYED, type Undeployed} from './undeployed.ts';

/** `gaps` are the changed files of which it is not known whether they are deployed. */
export type Sides = {before: Root[]; after: Root[]; gaps: Unread[]};

function dependenciesOf(side: Checkout, chart: string): unknown {
  const {path} = side.fromTop(join(chart, 'Chart.yaml'));
  return path && attempt(() => valueAt(yamlDocuments(side.text(path), path)[0]?.value, 'dependencies'))[1];
}

/** git has no copy of an archive that it ignores. The base gets it too, if it asks for the same dependencies. */
function lendArchives(checkout: Checkout, base: Checkout, archives: readonly string[]): void {
  for (const archive of archives) {
    const chart = dirname(dirname(archive));
    const [from, folder] = [checkout.fromTop(archive).path, base.fromTop(chart).path];
    if (!from || !folder || !isEqual(dependenciesOf(base, chart), dependenciesOf(checkout, chart))) continue;
    attempt(() => mkdirSync(join(folder, 'charts')));
    const {path: charts} = base.find(folder, 'charts');
    if (charts) attempt(() => copyFileSync(from, join(charts, basename(archive)), constants.COPYFILE_EXCL));
  }
}

/** A values file that is in the repository is read from each side's own copy. The base may have none. */
function valuesFileAt(side: Checkout, checkout: Checkout, given: string): string[] {
  const [, real] = attempt(() => realpathSync(given));
  if (side === checkout || !real || !isWithin(checkout.top, real)) return [given];
  const {path} = side.fromTop(relative(checkout.top, real));
  return path ? [path] : [];
}

export async function bothSides(given: string, revision: string, options: RenderOptions): Promise<Sides> {
  const {checkout, path, nameOf} = checkoutAround(given);
  if (!checkout.isInGit) throw new Failure(`${given} is not in a git repository, which --base needs`);
  const identity = await identityOf(checkout, options.urls ?? [], options.env);
  identity.branches.push(revision.replace(/^origin\//, ''));
  async function rendered(side: Checkout): Promise<{roots: Root[]; undeployed: Undeployed}> {
    const folder = join(side.top, relative(checkout.top, path));
    if (!existsSync(folder)) return {roots: [], undeployed: NOTHING_UNDEPLOYED};
    const {roots, undeployed, plain} = await render(
      {checkout: side, path: folder, identity: async () => identity},
      {...options, values: options.values?.flatMap(file => valuesFileAt(side, checkout, file))},
    );
    if (roots) return {roots, undeployed};
    const reading = joined([await readPlain(plain.files, options.namespace), readingOf({unread: plain.unread})]);
    const name = side.pathBelowTop(folder);
    return {roots: [{...reading, path: name, context: name}], undeployed: NOTHING_UNDEPLOYED};
  }
  const before = await withScratch(async scratch => {
    const top = realpathSync(scratch);
    await extract(checkout, revision, top, options.env);
    const base = new Checkout(top, nameOf, true);
    lendArchives(checkout, base, identity.ignoredArchives);
    return rendered(base);
  });
  const after = await rendered(checkout);
  return {before: before.roots, after: after.roots, gaps: gapsForChanged(before.undeployed, after.undeployed)};
}
