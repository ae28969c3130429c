// A repository's files on disk. Every path that the repository itself gives is resolved here, and stays inside it.
import {existsSync, lstatSync, readdirSync, readFileSync, realpathSync, statSync} from 'node:fs';
import {dirname, isAbsolute, join, relative, resolve, sep} from 'node:path';
import {attempt} from 'es-toolkit';
import {lazy} from '../../util/collections.ts';
import {Failure} from '../../util/failure.ts';
import {decode, fileCause} from '../files/files.ts';
import {MAX_INPUT_BYTES, tooLarge} from '../files/input-files.ts';

export const KUSTOMIZATION_NAMES = ['kustomization.yaml', 'kustomization.yml', 'Kustomization'];
export const EMPTY_SUBMODULE = 'needs a submodule that is empty; run git submodule update --init --recursive';
const SUBMODULE_PATH = /^[ \t]*path[ \t]*=[ \t]*"?([^"\r\n]+)/gm;

export function isWithin(folder: string, path: string): boolean {
  const way = relative(folder, path);
  return way.split(sep)[0] !== '..' && !isAbsolute(way);
}

export const isFolder = (path: string): boolean => attempt(() => statSync(path).isDirectory())[1] === true;
export const isFile = (path: string): boolean => attempt(() => statSync(path).isFile())[1] === true;

export const kustomizationIn = (folder: string): string | undefined =>
  KUSTOMIZATION_NAMES.map(name => join(folder, name)).find(isFile);

/** A Chart.yaml with nothing to render beside it does not make a folder of manifests a chart. */
export function isChart(folder: string): boolean {
  const chartFile = join(folder, 'Chart.yaml');
  if (!isFile(chartFile)) return false;
  const hasParts = ['templates', 'charts', 'crds', 'requirements.yaml'].some(part => existsSync(join(folder, part)));
  return hasParts || /^dependencies:/m.test(attempt(() => readFileSync(chartFile, 'utf8'))[1] ?? '');
}

function gitTopOf(folder: string): string | undefined {
  if (existsSync(join(folder, '.git'))) return folder;
  return dirname(folder) === folder ? undefined : gitTopOf(dirname(folder));
}

export type ResolvedPath = {path: string; why?: undefined} | {path?: undefined; why: string};

export class Checkout {
  private readonly texts = new Map<string, string>();
  private bytesRead = 0;
  private readonly submodules = lazy((): string[] => {
    const list = join(this.top, '.gitmodules');
    const text = lstatSync(list, {throwIfNoEntry: false})?.isFile() ? this.text(list) : '';
    return [...text.matchAll(SUBMODULE_PATH)].map(([, path = '']) => join(this.top, path));
  });

  /**
   * `top` is a real path. `nameOf` gives the name by which the user knows a file, from its path below the top.
   * Outside git, the user's own links may lead anywhere.
   */
  constructor(
    readonly top: string,
    private readonly nameOf: (pathBelowTop: string) => string,
    readonly isInGit: boolean,
  ) {}

  shown(path: string): string {
    return this.nameOf(relative(this.top, path));
  }

  /** The name of a root, which is the same wherever the command is run. */
  pathBelowTop(path: string): string {
    return relative(this.top, path).split(sep).join('/') || '.';
  }

  /** The real path, or why there is none, as the end of a sentence. */
  find(from: string, given: string): ResolvedPath {
    const wanted = resolve(from, given);
    if (!isWithin(this.top, wanted)) return {why: 'is outside the repository'};
    if (this.isInEmptySubmodule(wanted)) return {why: EMPTY_SUBMODULE};
    const [, path] = attempt(() => realpathSync(wanted));
    if (!path) return {why: 'is not in the repository'};
    const isGitsOwn = relative(this.top, path).split(sep).includes('.git');
    return isWithin(this.top, path) && !isGitsOwn ? {path} : {why: 'leads outside the repository'};
  }

  /** Flux and Argo CD start every path at the top, even one with a leading slash. */
  fromTop(given: string): ResolvedPath {
    return this.find(this.top, join('.', given));
  }

  names(folder: string): string[] {
    const [error, names] = attempt(() => readdirSync(folder).sort());
    if (!names) throw new Failure(`cannot read ${this.shown(folder)}: ${fileCause(error)}`);
    return names;
  }

  /** Git leaves an empty folder for a submodule that it has not fetched, also for one inside another. */
  isInEmptySubmodule(path: string): boolean {
    if (!this.submodules().some(folder => isWithin(folder, path))) return false;
    return existsSync(path) ? isFolder(path) && this.names(path).length === 0 : this.isInEmptySubmodule(dirname(path));
  }

  bytes(path: string): Buffer {
    const stats = statSync(path, {throwIfNoEntry: false});
    if (!stats?.isFile()) throw new Failure(`${this.shown(path)} is not a file`);
    if (stats.size > MAX_INPUT_BYTES) throw tooLarge(this.shown(path));
    const [error, bytes] = attempt(() => readFileSync(path));
    if (!bytes) throw new Failure(`cannot read ${this.shown(path)}: ${fileCause(error)}`);
    return bytes;
  }

  text(path: string): string {
    const known = this.texts.get(path);
    if (known !== undefined) return known;
    const bytes = this.bytes(path);
    if (this.bytesRead + bytes.length > MAX_INPUT_BYTES) throw tooLarge(this.shown(path));
    this.bytesRead += bytes.length;
    const text = decode(bytes);
    this.texts.set(path, text);
    return text;
  }
}

/** Outside git, a kustomization or chart may reach as far as the working folder, and any other folder is the top. */
function topWithoutGit(folder: string): string {
  const working = realpathSync('.');
  const mayHaveBases = kustomizationIn(folder) !== undefined || isChart(folder);
  return mayHaveBases && isWithin(working, folder) ? working : folder;
}

/** The checkout that holds a path which the user gave. Its files are named as that path is: absolute or relative. */
export function checkoutAround(given: string): {checkout: Checkout; path: string; nameOf(below: string): string} {
  const [error, real] = attempt(() => realpathSync(given));
  if (!real) throw new Failure(`cannot read ${given}: ${fileCause(error)}; check the path`);
  const path = real;
  const folder = isFolder(path) ? path : dirname(path);
  const gitTop = gitTopOf(folder);
  const top = gitTop ?? topWithoutGit(folder);
  function nameOf(below: string): string {
    const file = join(top, below);
    if (isWithin(path, file)) return join(given, relative(path, file));
    return isAbsolute(given) ? file : relative('.', file) || '.';
  }
  return {checkout: new Checkout(top, nameOf, gitTop !== undefined), path, nameOf};
}
