// Writes the files of a git revision as git stores them. A checkout would run filters, and those can fetch.
import {existsSync, mkdirSync, symlinkSync, writeFileSync} from 'node:fs';
import {dirname, join} from 'node:path';
import {attempt} from 'es-toolkit';
import {Failure} from '../../util/failure.ts';
import {type Checkout, isWithin} from './checkout.ts';
import {git, MissingProgram} from './programs.ts';

const LINK_MODE = '120000';
const SUBMODULE_MODE = '160000';

/** A submodule's `id` is the commit that it is pinned to. */
type TreeEntry = {mode: string; id: string; name: string};

/** One revision of the repository, or of a submodule, that is checked out in `folder`. */
type Tree = {folder: string; revision: string; into: string; ifMissing: string};

export async function extract(
  checkout: Checkout,
  revision: string,
  into: string,
  env: NodeJS.ProcessEnv,
): Promise<void> {
  const links: {target: string; path: string}[] = [];

  async function entriesOf({folder, revision, into, ifMissing}: Tree): Promise<TreeEntry[]> {
    const listing = await git(folder, ['ls-tree', '-r', '-z', '--end-of-options', revision], env).catch(error => {
      if (!(error instanceof Failure) || error instanceof MissingProgram) throw error;
      throw new Failure(`${error.message}; ${ifMissing}`);
    });
    return [...String(listing).matchAll(/(\d+) \w+ (\w+)\t([^\0]+)\0/g)]
      .map(([, mode = '', id = '', name = '']) => ({mode, id, name}))
      .filter(({name}) => isWithin(into, join(into, name)));
  }

  async function writeFiles({folder, revision, into}: Tree, files: TreeEntry[]): Promise<void> {
    const blobs = await git(folder, ['cat-file', '--batch'], env, files.map(({id}) => `${id}\n`).join(''));
    let position = 0;
    for (const {mode, name} of files) {
      const start = blobs.indexOf('\n', position) + 1;
      const size = Number(blobs.toString('utf8', position, start).split(' ')[2]);
      if (Number.isNaN(size)) throw new Failure(`this clone lacks ${name} at ${revision}; fetch that revision in full`);
      const content = blobs.subarray(start, start + size);
      position = start + size + 1;
      const path = join(into, name);
      mkdirSync(dirname(path), {recursive: true});
      if (mode === LINK_MODE) links.push({target: String(content), path});
      else writeFileSync(path, content);
    }
  }

  async function writeSubmodule(parent: Tree, {id, name}: TreeEntry): Promise<void> {
    const into = join(parent.into, name);
    const {path: folder} = checkout.find(parent.folder, name);
    if (folder && existsSync(join(folder, '.git'))) {
      const ifMissing = `fetch the history of the submodule ${checkout.shown(folder)}`;
      return writeTree({folder, revision: id, into, ifMissing});
    }
    const staged = String(await git(parent.folder, ['ls-files', '--stage', '--', `:(literal)${name}`], env));
    const hasMoved = staged.startsWith(SUBMODULE_MODE) && !staged.includes(id);
    // An empty submodule is a gap. If it has moved, the base must not have the same gap, or that would not count.
    if (!hasMoved) mkdirSync(into, {recursive: true});
  }

  async function writeTree(tree: Tree): Promise<void> {
    const entries = await entriesOf(tree);
    const files = entries.filter(({mode}) => mode !== SUBMODULE_MODE);
    await writeFiles(tree, files);
    for (const entry of entries) if (entry.mode === SUBMODULE_MODE) await writeSubmodule(tree, entry);
  }

  const ifMissing = 'check the revision in --base, and fetch it if this clone is shallow';
  await writeTree({folder: checkout.top, revision, into, ifMissing});
  // Links come last, so that nothing is written through one.
  for (const {target, path} of links) attempt(() => symlinkSync(target, path));
}
