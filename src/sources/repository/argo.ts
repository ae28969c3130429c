// Argo CD's Applications, as its repository server renders them.
import {join, relative} from 'node:path';
import picomatch from 'picomatch';
import type {Manifest} from '../../kube/ref.ts';
import type {Unread} from '../../kube/unread.ts';
import {when} from '../../util/collections.ts';
import type {Located} from '../files/manifest-overlaps.ts';
import {unreadObject} from '../files/reading.ts';
import {isChart, isFile, isFolder, kustomizationIn} from './checkout.ts';
import {type Deployed, type Deployer, NOT_FOLLOWED, onlyGaps, type Repository, type Surroundings} from './deployer.ts';
import {fieldsAt, listAt, textAt, textsAt, valueAt} from './fields.ts';
import {buildChart, capabilitiesIn} from './helm.ts';
import {otherSource} from './identity.ts';
import {buildKustomization, joinedBuilds, readFiles, withLabels} from './kustomize.ts';
import {contentsOf} from './walk.ts';
import type {Build} from './workshop.ts';

export const OWN_CLUSTER = 'in-cluster';

function sourcesOf(manifest: Manifest): unknown[] {
  const several = listAt(manifest, 'spec.sources');
  const single = valueAt(manifest, 'spec.source') ?? valueAt(manifest, 'spec.sourceHydrator.drySource');
  return several.length > 0 ? several : when(single, single);
}

/** A source with a `ref` and no path only lends its files to another. */
const deploysSomething = (source: unknown): boolean =>
  !textAt(source, 'ref') || textAt(source, 'path') !== undefined || textAt(source, 'chart') !== undefined;

function whyElsewhere(source: unknown, repository: Repository | undefined): string | undefined {
  const chart = textAt(source, 'chart');
  if (chart) return `installs the chart ${chart} from elsewhere, and nothing is fetched`;
  if (!repository) return NOT_FOLLOWED;
  const other = otherSource(repository.identity, textAt(source, 'repoURL') ?? '', textAt(source, 'targetRevision'));
  return other && `comes from ${other}`;
}

function destinationOf(manifest: Manifest): string | undefined {
  const cluster = textAt(manifest, 'spec.destination.name') ?? textAt(manifest, 'spec.destination.server');
  const isOwn = cluster === OWN_CLUSTER || /^https:\/\/kubernetes\.default\.svc\b/.test(cluster ?? '');
  return isOwn ? undefined : cluster;
}

/** One source of an Application, whose path is a folder of this repository. */
type Local = {
  manifest: Manifest;
  source: unknown;
  repository: Repository;
  folder: string;
  namespace: string;
  gap(why: string, isBroken?: true, texts?: string[]): Unread;
};

/** The text of a values file, which may be `$REF/PATH` in another of the Application's sources. */
function valuesIn(given: string, manifest: Manifest, repository: Repository, folder?: string): string | undefined {
  const {checkout} = repository.workshop;
  const [, ref, pathInRef = ''] = /^\$([^/]+)\/(.*)$/.exec(given) ?? [];
  let path: string | undefined;
  if (ref) {
    const lender = sourcesOf(manifest).find(source => textAt(source, 'ref') === ref);
    if (lender && !whyElsewhere(lender, repository)) path = checkout.fromTop(pathInRef).path;
  } else if (folder) path = (given.startsWith('/') ? checkout.fromTop(given) : checkout.find(folder, given)).path;
  return path && isFile(path) ? checkout.text(path) : undefined;
}

/** Of Argo CD's build environment, only these two variables are known without a commit. */
const withBuildVariables = (text: string, {metadata: {name = ''}}: Manifest, namespace: string): string =>
  text
    .replace(/\$ARGOCD_APP_NAME\b|\$\{ARGOCD_APP_NAME\}/g, () => name)
    .replace(/\$ARGOCD_APP_NAMESPACE\b|\$\{ARGOCD_APP_NAMESPACE\}/g, () => namespace);

async function buildHelmSource({manifest, source, repository, folder, namespace, gap}: Local): Promise<Build> {
  const files = textsAt(source, 'helm.valueFiles').map(name => ({
    name,
    text: valuesIn(name, manifest, repository, folder),
  }));
  const valuesObject = valueAt(source, 'helm.valuesObject');
  const inline = valuesObject ? JSON.stringify(valuesObject) : textAt(source, 'helm.values');
  const built = await buildChart(repository.workshop, {
    folder,
    name: textAt(source, 'helm.releaseName') ?? manifest.metadata.name,
    namespace: textAt(source, 'helm.namespace') ?? namespace,
    values: [...files.map(({text}) => text), inline].filter(text => text !== undefined),
    ...capabilitiesIn(valueAt(source, 'helm')),
    settings: listAt(source, 'helm.parameters').map(parameter => {
      const value = withBuildVariables(textAt(parameter, 'value') ?? '', manifest, namespace);
      // Argo CD keeps commas as text, except in a list.
      const escaped = /^\{.*\}$/s.test(value) ? value : value.replace(/(?<!\\),/g, '\\,');
      return {setting: `${textAt(parameter, 'name')}=${escaped}`, isText: valueAt(parameter, 'forceString') === true};
    }),
  });
  const mayLackFiles = valueAt(source, 'helm.ignoreMissingValueFiles') === true;
  const missing = files.filter(({name, text}) => text === undefined && (!mayLackFiles || /^\$|:\/\//.test(name)));
  const gaps = onlyGaps(
    ...missing.map(({name}) => gap(`was rendered without ${name}, which is not in the repository`, true)),
    ...when(listAt(source, 'helm.fileParameters').length > 0, gap('was rendered without its fileParameters')),
  );
  return joinedBuilds([built, gaps]);
}

function readDirectory({source, repository, folder, namespace, gap}: Local): Build {
  const {checkout} = repository.workshop;
  const {files, jsonnet, unread} = contentsOf(
    checkout,
    folder,
    valueAt(source, 'directory.recurse') === true ? 'all' : 'none',
  );
  const [include, exclude] = [textAt(source, 'directory.include'), textAt(source, 'directory.exclude')];
  // In Argo CD's patterns, a star also matches a slash.
  const matches = (pattern: string, path: string): boolean =>
    picomatch.isMatch(relative(folder, path), pattern, {bash: true, dot: true});
  const chosen = files.filter(({path}) => (!include || matches(include, path)) && !(exclude && matches(exclude, path)));
  const scripts = jsonnet.flatMap(entry => checkout.find(entry, '.').path ?? []).map(path => checkout.text(path));
  const gaps = onlyGaps(
    ...unread,
    ...when(jsonnet.length > 0, gap('has Jsonnet files, which are not run', undefined, scripts)),
  );
  return joinedBuilds([readFiles(chosen, namespace), {...gaps, sources: [folder]}]);
}

/** Argo CD drops a `directory` whose fields are all false or empty. */
const isSet = (value: unknown): boolean =>
  typeof value === 'object' && value !== null ? Object.values(value).some(isSet) : Boolean(value);

async function buildLocal(local: Local): Promise<Build> {
  const {source, repository, folder, namespace} = local;
  if (isSet(valueAt(source, 'directory'))) return readDirectory(local);
  if (isChart(folder) && !valueAt(source, 'kustomize')) return buildHelmSource(local);
  if (!kustomizationIn(folder)) return readDirectory(local);
  const edits = {
    namespace: textAt(source, 'kustomize.namespace'),
    namePrefix: textAt(source, 'kustomize.namePrefix'),
    nameSuffix: textAt(source, 'kustomize.nameSuffix'),
    patches: listAt(source, 'kustomize.patches'),
    components: listAt(source, 'kustomize.components'),
  };
  const built = await buildKustomization(repository.workshop, {folder, namespace, edits});
  return withLabels(built, fieldsAt(source, 'kustomize.commonLabels'));
}

/** The files of the folder, and what its kustomization takes in from elsewhere. */
async function pluginInputs({workshop}: Repository, folder: string): Promise<string[]> {
  const texts = contentsOf(workshop.checkout, folder, 'all').files.map(({text}) => text);
  if (!kustomizationIn(folder)) return texts;
  const {sources} = await buildKustomization(workshop, {folder, namespace: 'default'});
  const files = sources.map(path => kustomizationIn(path) ?? path).filter(isFile);
  return [...texts, ...files.map(path => workshop.checkout.text(path))];
}

async function deploySource(located: Located, source: unknown, {repository}: Surroundings): Promise<Build> {
  const {manifest} = located;
  const installsInto = textAt(manifest, 'spec.destination.namespace');
  const inputs = repository && textsAt(source, 'helm.valueFiles').map(name => valuesIn(name, manifest, repository));
  const gap = (why: string, isBroken?: true, texts?: string[]): Unread =>
    unreadObject(located, why, {installsInto, inputs: [inputs, texts], isBroken});
  const elsewhere = whyElsewhere(source, repository);
  if (elsewhere || !repository) return onlyGaps(gap(elsewhere ?? NOT_FOLLOWED));
  const {checkout} = repository.workshop;
  const given = textAt(source, 'path') ?? '.';
  const {path: folder, why = 'is no folder'} = checkout.fromTop(given);
  if (!folder || !isFolder(folder)) return onlyGaps(gap(`names ${given}, which ${why}`, true));
  if (valueAt(source, 'plugin'))
    return onlyGaps(gap('is rendered by a plugin, and none is run', undefined, await pluginInputs(repository, folder)));
  const built = await buildLocal({manifest, source, repository, folder, namespace: installsInto ?? 'default', gap});
  const overrides = ['.argocd-source.yaml', `.argocd-source-${manifest.metadata.name}.yaml`];
  const present = overrides.filter(name => isFile(join(folder, name)));
  return joinedBuilds([built, onlyGaps(...present.map(name => gap(`was rendered without the settings in ${name}`)))]);
}

export const ARGO_APPLICATION: Deployer = {
  group: 'argoproj.io',
  kind: 'Application',
  paths: (manifest, {repository}) =>
    sourcesOf(manifest)
      .filter(source => deploysSomething(source) && !textAt(source, 'chart'))
      .map(source => ({path: textAt(source, 'path') ?? '.', isHere: !whyElsewhere(source, repository)})),
  waits: () => false,
  async deploy(located, surroundings): Promise<Deployed> {
    const sources = sourcesOf(located.manifest).filter(deploysSomething);
    const builds = await Promise.all(sources.map(source => deploySource(located, source, surroundings)));
    return {...joinedBuilds(builds), destination: destinationOf(located.manifest)};
  },
};
