// Finds the manifests, kustomizations and charts in a folder.
import {lstatSync, readlinkSync, realpathSync} from 'node:fs';
import {basename, dirname, extname, join} from 'node:path';
import {attempt} from 'es-toolkit';
import type {Unread} from '../../kube/unread.ts';
import {Failure} from '../../util/failure.ts';
import type {InputFile} from '../files/input-files.ts';
import {brokenFile} from '../files/reading.ts';
import {
  type Checkout,
  EMPTY_SUBMODULE,
  isChart,
  isFile,
  isFolder,
  KUSTOMIZATION_NAMES,
  kustomizationIn,
} from './checkout.ts';

export type FolderFile = InputFile & {path: string};
export type Contents = {
  files: FolderFile[];
  jsonnet: string[];
  /** Helmfile's. */
  goTemplates: string[];
  kustomizations: string[];
  charts: string[];
  unread: Unread[];
};

export const noContents = (): Contents => ({
  files: [],
  jsonnet: [],
  goTemplates: [],
  kustomizations: [],
  charts: [],
  unread: [],
});

/** Which subfolders are entered. A chart never is. */
export type Depth = 'none' | 'up to kustomizations' | 'all';

const isManifestName = (name: string): boolean => /\.(ya?ml|json)$/i.test(name) && !KUSTOMIZATION_NAMES.includes(name);

export const mayDeploy = ({text}: {text: string}): boolean => /toolkit\.fluxcd\.io\/|argoproj\.io\/v1/.test(text);
export const mentionsRbac = ({text}: {text: string}): boolean => /\b(Cluster)?Role(Binding)?\b/.test(text);

export const fileAt = (checkout: Checkout, path: string): FolderFile => ({
  path,
  file: checkout.shown(path),
  text: checkout.text(path),
  inFolder: true,
});

/** Its templates and values, as far as they can be read. A link is not followed. */
export function filesOfChart(checkout: Checkout, folder: string): FolderFile[] {
  return (attempt(() => checkout.names(folder))[1] ?? []).flatMap(name => {
    const path = join(folder, name);
    const stats = lstatSync(path);
    if (stats.isDirectory()) return name === '.git' ? [] : filesOfChart(checkout, path);
    return (stats.isFile() && /\.(ya?ml|tpl)$/.test(name) && attempt(() => fileAt(checkout, path))[1]) || [];
  });
}

/** An Application may be kept at the top of the chart that it installs, where helm passes over it. */
const applicationsIn = (checkout: Checkout, chart: string): FolderFile[] =>
  filesOfChart(checkout, chart).filter(
    ({path, text}) => dirname(path) === chart && /^kind:\s*["']?Application["']?\s*$/m.test(text),
  );

/** Links are followed, and what two of them lead to is read once. */
export function contentsOf(checkout: Checkout, start: string, depth: Depth): Contents {
  const contents = noContents();
  const visited = new Set<string>();

  function targetOf(link: string): string {
    const [, target] = attempt(() => realpathSync(link));
    const name = checkout.shown(link);
    if (!target) throw new Failure(`${name} is a link to ${readlinkSync(link)}, which does not exist`);
    if (checkout.isInGit && !checkout.find(link, '.').path) throw new Failure(`${name} leads outside the repository`);
    return target;
  }

  function visitFolder(folder: string): void {
    if (checkout.isInEmptySubmodule(folder)) throw new Failure(`${checkout.shown(folder)} ${EMPTY_SUBMODULE}`);
    const hasKustomization = kustomizationIn(folder) !== undefined;
    if (hasKustomization) contents.kustomizations.push(folder);
    else if (isChart(folder)) {
      contents.charts.push(folder);
      contents.files.push(...applicationsIn(checkout, folder));
      return;
    }
    if (hasKustomization && depth === 'up to kustomizations') return;
    // Editors leave a link that starts with .# beside a file, as its lock.
    const names = checkout.names(folder).filter(name => !/^(\.git$|node_modules$|\.#)/.test(name));
    for (const name of names) visit(join(folder, name));
  }

  function visitEntry(entry: string): void {
    if (/\.(jsonnet|libsonnet)$/.test(entry)) contents.jsonnet.push(entry);
    if (entry.endsWith('.gotmpl') && lstatSync(entry).isFile()) contents.goTemplates.push(entry);
    const mayMatter = isManifestName(basename(entry));
    if (!mayMatter && !isFolder(entry) && (isFile(entry) || extname(entry))) return;
    const path = lstatSync(entry).isSymbolicLink() ? targetOf(entry) : entry;
    if (visited.has(path)) return;
    visited.add(path);
    if (isFile(path)) contents.files.push(fileAt(checkout, path));
    else if (isFolder(path) && (depth !== 'none' || entry === start)) visitFolder(path);
  }

  function visit(entry: string): void {
    try {
      visitEntry(entry);
    } catch (error) {
      if (!(error instanceof Failure)) throw error;
      contents.unread.push(brokenFile(checkout.shown(entry), error.message));
    }
  }

  visit(start);
  return contents;
}
