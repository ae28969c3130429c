// No flag stops kustomize from fetching a URL, so it is given a copy in which every path names a file of that copy.
// An entry that is remote, outside the repository or a plugin is cut, and becomes a gap.
import {writeFileSync} from 'node:fs';
import {basename, join} from 'node:path';
import {escapeRegExp, omit, pick} from 'es-toolkit';
import {type Unread, unread} from '../../kube/unread.ts';
import {Failure} from '../../util/failure.ts';
import {yamlDocuments} from '../files/documents.ts';
import {isChart, isFolder, kustomizationIn} from './checkout.ts';
import {type Fields, fieldsAt, isFields, listAt, textAt, textsAt, valueAt} from './fields.ts';
import {capabilitiesIn, chartOutput} from './helm.ts';
import {shownUrl} from './identity.ts';
import {
  BUILT_IN_PLUGINS,
  INNER_PATH_FIELDS,
  PLAIN_FIELDS,
  readKustomization,
  withUsualSpelling,
} from './kustomization-fields.ts';
import type {Workshop} from './workshop.ts';

const MOST_KUSTOMIZATIONS = 2000;

/** One kustomization: its real folder, the file that messages name, and the folder of its copy. */
export type Place = {folder: string; file: string; copy: string; parents: readonly string[]};

type CutEntry = {entry: string; why: string; place: Place; isBroken?: true; inputs?: unknown};

const isInline = (entry: string): boolean => entry.includes('\n') || entry.trimStart().startsWith('{');
const looksRemote = (entry: string): boolean => /:\/\/|^git@|^git::|^[\w-]+(\.[\w-]+)+\/.+\//.test(entry);

/** A chart's values in the order that its `valuesMerge` asks for. A later text wins. */
function mergedValues(valuesMerge: string | undefined, ofFile: string[], inline: string): string[] {
  if (valuesMerge === 'merge') return [inline, ...ofFile];
  return valuesMerge === 'replace' && inline !== '{}' ? [inline] : [...ofFile, inline];
}

export class PrunedCopy {
  /** The real path of each copied file, by the name of its copy. */
  readonly originals = new Map<string, string>();
  readonly sources: string[] = [];
  /** Everything that was written, which decides the build's result. */
  readonly texts: string[] = [];
  private readonly cuts: CutEntry[] = [];
  private readonly chartGaps: Unread[] = [];
  /** The patches and settings, which also decide what becomes of a base that was cut. */
  private readonly changes: unknown[] = [];
  private kustomizations = 0;

  /** `leavesOutDependents` also drops what fails the build when it names an object of a base that was cut. */
  constructor(
    private readonly workshop: Workshop,
    private readonly leavesOutDependents: boolean,
  ) {}

  gaps(): Unread[] {
    const cutGaps = this.cuts.map(({entry, why, place, isBroken, inputs}) => {
      const file = this.workshop.checkout.shown(place.file);
      const name = shownUrl(entry);
      const reason = `${name} in ${file} ${why}`;
      return unread({object: {kind: 'Base', name}, file, reason, isBroken, inputs: [entry, inputs, this.changes]});
    });
    return [...cutGaps, ...this.chartGaps];
  }

  /** Resolves to the folder of the copy. */
  async write(fields: Fields, at: Omit<Place, 'copy'>): Promise<string> {
    if (++this.kustomizations > MOST_KUSTOMIZATIONS)
      throw new Failure(`it takes in more than ${MOST_KUSTOMIZATIONS} kustomizations`);
    const place = {...at, copy: this.workshop.newFolder()};
    this.sources.push(place.folder);
    this.texts.push(JSON.stringify(fields));
    const listed = await this.parts([...listAt(fields, 'resources'), ...listAt(fields, 'bases')], place);
    const resources = [...listed, ...(await this.charts(fields, place))];
    const components = await this.parts(listAt(fields, 'components'), place);
    const settings = pick(fields, PLAIN_FIELDS);
    this.changes.push(omit(settings, ['images', 'imageTags', 'replicas']));
    const kustomization = {
      ...settings,
      ...this.fieldsWithFiles(fields, place),
      ...this.patches(fields, place),
      ...(this.leavesOutDependents && {vars: [], replacements: []}),
      resources,
      components,
      buildMetadata: ['originAnnotations'],
    };
    writeFileSync(join(place.copy, 'kustomization.yaml'), JSON.stringify(kustomization));
    return place.copy;
  }

  private save(content: string | Buffer, original: string, place: Place): string {
    const name = `file-${this.originals.size + 1}.yaml`;
    this.originals.set(name, original);
    this.texts.push(String(content));
    writeFileSync(join(place.copy, name), content);
    return name;
  }

  /** The real path. If there is none, the entry is cut. */
  private find(entry: unknown, place: Place): string | undefined {
    if (typeof entry !== 'string')
      throw new Failure(`a path in ${this.workshop.checkout.shown(place.file)} is no text`);
    const {path, why} = this.workshop.checkout.find(place.folder, entry);
    if (path) this.sources.push(path);
    else if (looksRemote(entry)) this.cuts.push({entry, place, why: 'is remote, and nothing is fetched'});
    else this.cuts.push({entry, place, why: why as string, isBroken: true});
    return path;
  }

  /** The name of the copy, in a list that is empty if the entry was cut. */
  private copyFile(entry: unknown, place: Place): string[] {
    const path = this.find(entry, place);
    return path ? [this.save(this.workshop.checkout.bytes(path), path, place)] : [];
  }

  private async parts(entries: unknown[], place: Place): Promise<string[]> {
    const {checkout} = this.workshop;
    const parts: string[] = [];
    for (const entry of entries.filter(each => each !== null)) {
      const path = this.find(entry, place);
      if (!path) continue;
      if (!isFolder(path)) {
        parts.push(this.save(checkout.text(path), path, place));
        continue;
      }
      const file = kustomizationIn(path);
      const parents = [...place.parents, place.folder];
      if (!file) throw new Failure(`${checkout.shown(path)} has no kustomization`);
      if (parents.includes(path)) throw new Failure(`${checkout.shown(path)} takes itself in`);
      const copy = await this.write(readKustomization(checkout, file), {folder: path, file, parents});
      parts.push(`../${basename(copy)}`);
    }
    return parts;
  }

  /** Kustomize would run helm with a repository's URL, so a chart that is here is rendered first, by gatehouse. */
  private async charts(fields: Fields, place: Place): Promise<string[]> {
    const {checkout} = this.workshop;
    const home = textAt(fields, 'helmGlobals.chartHome') ?? 'charts';
    const rendered: string[] = [];
    for (const chart of [...listAt(fields, 'helmCharts'), ...listAt(fields, 'helmChartInflationGenerator')]) {
      const name = textAt(chart, 'name') ?? textAt(chart, 'chartName') ?? '';
      const homes = [join(home, `${name}-${textAt(chart, 'version')}`), home];
      const folder = homes.map(at => checkout.find(place.folder, join(at, name)).path).find(at => at && isChart(at));
      const [mainFile, ...otherFiles] = [textAt(chart, 'valuesFile'), ...textsAt(chart, 'additionalValuesFiles')];
      const textsOf = (entries: (string | undefined)[]): string[] =>
        entries.flatMap(entry => (entry && this.find(entry, place)) || []).map(path => checkout.text(path));
      const inline = JSON.stringify(fieldsAt(chart, 'valuesInline'));
      const values = [
        ...mergedValues(textAt(chart, 'valuesMerge'), textsOf([mainFile]), inline),
        ...textsOf(otherFiles),
      ];
      if (!folder) {
        const why = 'is a chart from elsewhere, and nothing is fetched';
        this.cuts.push({entry: name, place, why, inputs: [chart, values]});
        continue;
      }
      const namespace = textAt(chart, 'namespace') ?? textAt(fields, 'namespace') ?? 'default';
      const release = {folder, name: textAt(chart, 'releaseName'), namespace, values, ...capabilitiesIn(chart)};
      const output = await chartOutput(this.workshop, release);
      this.chartGaps.push(...output.unread);
      this.sources.push(folder);
      rendered.push(this.save(output.text, place.file, place));
    }
    return rendered;
  }

  /** A patch, a replacement, a generator or a plugin's settings. One whose only file was cut is left out. */
  private withCopiedFiles(entry: unknown, place: Place): Fields[] {
    if (!isFields(entry)) return [];
    const fields = withUsualSpelling(entry, INNER_PATH_FIELDS);
    const {path, paths, files, envs, env, replacements, targetFilePath, ...rest} = fields;
    const copyAll = (entries: unknown[]): string[] => entries.flatMap(each => this.copyFile(each, place));
    const generatorFile = (source: string): string[] => {
      const [, key = basename(source), file = source] = /^([\w.-]+)=(.*)$/s.exec(source) ?? [];
      return this.copyFile(file, place).map(name => `${key}=${name}`);
    };
    const firstText = this.texts.length;
    const copied: Fields = rest;
    if (files) copied.files = textsAt(fields, 'files').flatMap(generatorFile);
    if (envs || env) copied.envs = copyAll([...listAt(fields, 'envs'), ...(env ? [env] : [])]);
    if (paths) copied.paths = listAt(fields, 'paths').flatMap(each => this.inlineOrCopied(each, place));
    if (replacements)
      copied.replacements = listAt(fields, 'replacements').flatMap(at => this.withCopiedFiles(at, place));
    if (path) [copied.path] = copyAll([path]);
    if (targetFilePath) [copied.targetFilePath] = copyAll([targetFilePath]);
    this.changes.push(entry, this.texts.slice(firstText));
    return (path && !copied.path) || (targetFilePath && !copied.targetFilePath) ? [] : [copied];
  }

  private inlineOrCopied(entry: unknown, place: Place): string[] {
    if (typeof entry === 'string' && isInline(entry)) return [this.save(entry, place.file, place)];
    return this.copyFile(entry, place);
  }

  private fieldsWithFiles(fields: Fields, place: Place): Fields {
    const entries = (name: string): Fields[] => listAt(fields, name).flatMap(at => this.withCopiedFiles(at, place));
    const files = (name: string): string[] => listAt(fields, name).flatMap(entry => this.copyFile(entry, place));
    const plugins = (name: string): string[] => listAt(fields, name).flatMap(entry => this.plugins(entry, place));
    const standsAlone = ({behavior}: Fields): boolean =>
      !this.leavesOutDependents || (behavior ?? 'create') === 'create';
    return {
      crds: files('crds'),
      configurations: files('configurations'),
      openapi: this.withCopiedFiles(fields.openapi, place)[0],
      replacements: entries('replacements'),
      patchesJson6902: entries('patchesJson6902'),
      configMapGenerator: entries('configMapGenerator').filter(standsAlone),
      secretGenerator: entries('secretGenerator').filter(standsAlone),
      generators: plugins('generators'),
      transformers: plugins('transformers'),
    };
  }

  private patches(fields: Fields, place: Place): Fields {
    const asPatch = (entry: string): Fields => (isInline(entry) ? {patch: entry} : {path: entry});
    const older = textsAt(fields, 'patchesStrategicMerge');
    const patches = listAt(fields, 'patches').flatMap(entry => this.withCopiedFiles(entry, place));
    if (this.gaps().length === 0) {
      this.changes.push(older);
      return {patches, patchesStrategicMerge: older.flatMap(entry => this.inlineOrCopied(entry, place))};
    }
    const all = [...older.flatMap(entry => this.withCopiedFiles(asPatch(entry), place)), ...patches];
    return {patches: all.flatMap(patch => this.withTargets(patch, place))};
  }

  /** A patch that finds no object fails the build, unless it has a target. Its object may be in a base that was cut. */
  private withTargets(patch: Fields, place: Place): Fields[] {
    if (patch.target) return [patch];
    const {checkout} = this.workshop;
    const original = this.originals.get(String(patch.path));
    const text = original ? checkout.text(original) : String(patch.patch ?? '');
    return yamlDocuments(text, checkout.shown(original ?? place.file)).map(({value}) => {
      const exactly = (field: string): string | undefined => escapeRegExp(textAt(value, field) ?? '') || undefined;
      const target = {kind: exactly('kind'), name: exactly('metadata.name'), namespace: exactly('metadata.namespace')};
      return {patch: JSON.stringify(value), target, options: patch.options};
    });
  }

  private plugins(entry: unknown, place: Place): string[] {
    const {checkout} = this.workshop;
    const inline = typeof entry === 'string' && isInline(entry) ? entry : undefined;
    const path = inline ? place.file : this.find(entry, place);
    if (!path) return [];
    const text = inline ?? (isFolder(path) ? undefined : checkout.text(path));
    const configs =
      text === undefined ? [undefined] : yamlDocuments(text, checkout.shown(path)).map(({value}) => value);
    return configs.flatMap(config => {
      if (textAt(config, 'apiVersion') === 'builtin' && BUILT_IN_PLUGINS.includes(textAt(config, 'kind') ?? '')) {
        const metadata = {name: valueAt(config, 'metadata.name'), namespace: valueAt(config, 'metadata.namespace')};
        const copies = this.withCopiedFiles({...(config as Fields), metadata}, place);
        return copies.map(copy => this.save(JSON.stringify(copy), path, place));
      }
      const name = inline ? (textAt(config, 'kind') ?? 'an entry') : String(entry);
      this.cuts.push({entry: name, place, why: 'is a plugin, and none is run', inputs: config});
      return [];
    });
  }
}
