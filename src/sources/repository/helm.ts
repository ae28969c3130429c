// Renders a chart with `helm template`, from a copy that lacks whatever helm would fetch.
import {mkdirSync, writeFileSync} from 'node:fs';
import {dirname, join} from 'node:path';
import {BUILT_IN_TYPES} from '../../kube/baselines.ts';
import {apiVersionOf} from '../../kube/ref.ts';
import {type Unread, unread} from '../../kube/unread.ts';
import {when} from '../../util/collections.ts';
import {Failure} from '../../util/failure.ts';
import {yamlDocuments} from '../files/documents.ts';
import {brokenFile, joined, readingOf} from '../files/reading.ts';
import {isFile, isFolder} from './checkout.ts';
import {type Fields, isFields, listAt, textAt, textsAt, valueAt} from './fields.ts';
import {postRendered} from './post-render.ts';
import {readRendered} from './rendered.ts';
import {mentionsRbac} from './walk.ts';
import {type Build, failedBuild, type Workshop} from './workshop.ts';

export type Release = {
  folder: string;
  name?: string;
  namespace: string;
  /** The text of each values file. A later one wins. */
  values: string[];
  /** As helm's --set takes them, or its --set-string. */
  settings?: {setting: string; isText?: boolean}[];
  /** The chart's own values.yaml is left out. */
  replacesDefaults?: boolean;
  /** What the chart sees in `.Capabilities`, beyond Kubernetes' own types and helm's default version. */
  apiVersions?: string[];
  kubeVersion?: string;
  /** Kustomize applies these to what helm prints. */
  patches?: unknown[];
};

/** Kustomize and Argo CD name these fields alike. */
export const capabilitiesIn = (settings: unknown): Pick<Release, 'apiVersions' | 'kubeVersion'> => ({
  apiVersions: textsAt(settings, 'apiVersions'),
  kubeVersion: textAt(settings, 'kubeVersion'),
});

const MOST_FILES = 20_000;
const DEPENDENCY_FILES = ['Chart.yaml', 'requirements.yaml'];

/** A real install sees these in `.Capabilities`, and `helm template` alone sees only the groups. */
const API_VERSIONS = BUILT_IN_TYPES.flatMap(({group, versions, kind}) =>
  versions.map(version => `${apiVersionOf(group, version)}/${kind}`),
);

const chartInArchive = (name: string): string => name.replace(/-v?\d+\.\d+.*$/, '');

const localPathOf = (dependency: unknown): string | undefined =>
  /^file:\/\/(.+)/.exec(textAt(dependency, 'repository') ?? '')?.[1];

/** What a template about RBAC uses that only the cluster can tell, if anything. */
function clusterFactIn(text: string): string | undefined {
  const [, lookup, release] = /\{\{[^}]*(?:\b(lookup)\s+["$.(]|(\.Release\.Is(?:Upgrade|Install)))/.exec(text) ?? [];
  const fact = lookup ?? release;
  return fact && mentionsRbac({text}) ? fact : undefined;
}

class ChartCopy {
  readonly unread: Unread[] = [];
  readonly sources: string[] = [];
  readonly contents: string[] = [];

  constructor(
    private readonly workshop: Workshop,
    private readonly release: Release,
  ) {}

  /** `parents` holds the folders on the way here, since a link or a dependency can lead back to one. */
  copyFolder(folder: string, copy: string, parents: readonly string[] = []): void {
    const {checkout} = this.workshop;
    if (parents.includes(folder)) return;
    mkdirSync(copy, {recursive: true});
    this.sources.push(folder);
    const names = checkout.names(folder).filter(name => !this.isLeftOut(folder, name));
    for (const name of names) {
      const {path, why} = checkout.find(folder, name);
      const shown = checkout.shown(join(folder, name));
      if (!path) this.unread.push(brokenFile(shown, `${shown} ${why}`));
      else if (isFolder(path)) this.copyFolder(path, join(copy, name), [...parents, folder]);
      else if (isFile(path)) this.copyFile(path, join(copy, name));
    }
    if (!names.includes('Chart.yaml')) return;
    for (const name of DEPENDENCY_FILES.filter(each => names.includes(each)))
      this.settleDependencies(folder, name, copy, [...parents, folder]);
  }

  /** Helm fetches what a values schema refers to. */
  private isLeftOut(folder: string, name: string): boolean {
    if (name === 'values.yaml') return folder === this.release.folder && this.release.replacesDefaults === true;
    return ['.git', 'node_modules', 'values.schema.json'].includes(name) || this.isStaleCopy(folder, name);
  }

  /** An archive that git ignores, of a dependency whose source is in the repository. That source may be newer. */
  private isStaleCopy(charts: string, name: string): boolean {
    const {checkout, ignoredArchives} = this.workshop;
    if (!ignoredArchives.includes(checkout.pathBelowTop(join(charts, name)))) return false;
    return listAt(this.fieldsIn(dirname(charts), 'Chart.yaml'), 'dependencies').some(
      dependency => textAt(dependency, 'name') === chartInArchive(name) && localPathOf(dependency) !== undefined,
    );
  }

  private copyFile(path: string, copy: string): void {
    if (this.contents.length >= MOST_FILES) throw new Failure(`it has more than ${MOST_FILES} files`);
    const bytes = this.workshop.checkout.bytes(path);
    this.contents.push(String(bytes));
    this.noteClusterFact(path, String(bytes));
    writeFileSync(copy, bytes);
  }

  private fieldsIn(folder: string, name: string): Fields {
    const {checkout} = this.workshop;
    const {path} = checkout.find(folder, name);
    const value = path && yamlDocuments(checkout.text(path), checkout.shown(path))[0]?.value;
    return isFields(value) ? value : {};
  }

  private isVendored(folder: string, name: string): boolean {
    const {checkout} = this.workshop;
    const {path: charts} = checkout.find(folder, 'charts');
    const holdsIt = (entry: string): boolean =>
      entry.endsWith('.tgz')
        ? chartInArchive(entry) === name
        : textAt(this.fieldsIn(folder, join('charts', entry, 'Chart.yaml')), 'name') === name;
    return (
      charts !== undefined &&
      isFolder(charts) &&
      checkout.names(charts).some(entry => holdsIt(entry) && !this.isStaleCopy(charts, entry))
    );
  }

  /** Only the top chart's conditions are judged, and only from values files. */
  private isDisabled(folder: string, dependency: unknown): boolean {
    const {values, settings = [], replacesDefaults} = this.release;
    const condition = textAt(dependency, 'condition');
    if (!condition || folder !== this.release.folder) return false;
    if (settings.some(({setting}) => setting.startsWith(condition))) return false;
    const defaults = replacesDefaults ? {} : this.fieldsIn(folder, 'values.yaml');
    const layers = [defaults, ...values.map(text => yamlDocuments(text, 'the values')[0]?.value)];
    return layers.map(layer => valueAt(layer, condition)).findLast(value => value !== undefined) === false;
  }

  /** A dependency that charts/ lacks fails the whole chart. It is copied there if it is local, and cut if not. */
  private settleDependencies(folder: string, fileName: string, copy: string, parents: readonly string[]): void {
    const {checkout} = this.workshop;
    const fields = this.fieldsIn(folder, fileName);
    const all = listAt(fields, 'dependencies');
    const kept = all.filter((dependency, at) => {
      const name = textAt(dependency, 'name') ?? '';
      if (this.isVendored(folder, name)) return true;
      const localPath = localPathOf(dependency);
      const local = localPath && checkout.find(folder, localPath).path;
      if (local && isFolder(local)) {
        this.copyFolder(local, join(copy, 'charts', `local-${at}`), parents);
        return true;
      }
      if (!this.isDisabled(folder, dependency)) this.noteMissing(join(folder, fileName), name, dependency);
      return false;
    });
    if (kept.length === all.length) return;
    writeFileSync(join(copy, fileName), JSON.stringify({...fields, dependencies: kept}));
  }

  private noteClusterFact(path: string, text: string): void {
    const fact = clusterFactIn(text);
    if (!fact) return;
    const {namespace, values, settings} = this.release;
    const file = this.workshop.checkout.shown(path);
    const reason = `${file} uses ${fact}, so what it grants depends on the cluster`;
    this.unread.push(
      unread({object: {kind: 'File', name: file}, file, reason, inputs: [text, namespace, values, settings]}),
    );
  }

  private noteMissing(path: string, name: string, dependency: unknown): void {
    const {folder, namespace, values, settings} = this.release;
    const file = this.workshop.checkout.shown(path);
    const reason = `the dependency ${name} in ${file} is not in charts/; helm dependency build puts it there`;
    const inputs = [dependency, namespace, values, settings, this.fieldsIn(folder, 'values.yaml')];
    this.unread.push(unread({object: {kind: 'Chart', name}, file, reason, installsInto: namespace, inputs}));
  }
}

/** What helm prints. It rejects with a Failure. */
export async function chartOutput(
  workshop: Workshop,
  release: Release,
  copy = new ChartCopy(workshop, release),
): Promise<{text: string; unread: Unread[]}> {
  const {folder, name = 'release-name', namespace, values, settings = [], apiVersions = [], kubeVersion} = release;
  const scratch = workshop.newFolder();
  copy.copyFolder(folder, join(scratch, 'chart'));
  const valuesFlags = values.map((text, at) => {
    const file = join(scratch, `values-${at + 1}.yaml`);
    writeFileSync(file, text);
    return `--values=${file}`;
  });
  const text = await workshop.programs
    .helm([
      'template',
      // A packed dependency may hold a values schema too.
      '--skip-schema-validation',
      '--include-crds',
      `--api-versions=${[...API_VERSIONS, ...apiVersions].join()}`,
      ...when(kubeVersion, `--kube-version=${kubeVersion}`),
      `--namespace=${namespace}`,
      ...valuesFlags,
      ...settings.map(({setting, isText}) => `${isText ? '--set-string' : '--set'}=${setting}`),
      '--',
      name,
      join(scratch, 'chart'),
    ])
    .catch(error => {
      error.message = error.message.replace(/[^\s'"]*copy-\d+\//g, '');
      throw error;
    });
  return {text, unread: copy.unread};
}

async function build(workshop: Workshop, release: Release): Promise<Build> {
  const {checkout} = workshop;
  const {folder, namespace, patches = []} = release;
  const chartFile = join(folder, 'Chart.yaml');
  const copy = new ChartCopy(workshop, release);
  function sourceOf(document: string): string {
    const template = /^# Source: [^/\n]+\/(.+)$/m.exec(document)?.[1];
    const path = template && checkout.find(folder, template).path;
    return path && isFile(path) ? path : chartFile;
  }
  try {
    const {text, unread} = await chartOutput(workshop, release, copy);
    const printed = {text, namespace, sourceOf};
    const output = patches.length > 0 ? await postRendered(workshop, printed, patches) : printed;
    const reading = joined([readRendered(checkout, output), readingOf({unread})]);
    return {...reading, sources: copy.sources};
  } catch (error) {
    const object = {kind: 'Chart', name: checkout.shown(folder)};
    const inputs = [copy.contents, release.values, release.settings, patches];
    const failed = failedBuild(error, {object, file: checkout.shown(chartFile), inputs});
    return {...failed, unread: [...failed.unread, ...copy.unread], sources: [folder, ...copy.sources]};
  }
}

export const buildChart = (workshop: Workshop, release: Release): Promise<Build> =>
  workshop.once(['helm', release], () => build(workshop, release));
