// Builds a kustomization, as it stands or as Flux or Argo CD edits it.
import {mapValues} from 'es-toolkit';
import type {Manifest} from '../../kube/ref.ts';
import {when} from '../../util/collections.ts';
import {Failure} from '../../util/failure.ts';
import {brokenFile, joined, readingOf, readManifests} from '../files/reading.ts';
import {kustomizationIn} from './checkout.ts';
import {type Fields, listAt} from './fields.ts';
import {readKustomization} from './kustomization-fields.ts';
import {MissingProgram} from './programs.ts';
import {PrunedCopy} from './pruned-copy.ts';
import {COPIED_FILE, originOf, readRendered} from './rendered.ts';
import {sourceIgnoreIn} from './source-ignore.ts';
import {contentsOf, type FolderFile} from './walk.ts';
import {type Build, failedBuild, type Workshop} from './workshop.ts';

/** The first three replace the kustomization's own, and the lists are appended to its own. */
export type Edits = {
  namespace?: string;
  namePrefix?: string;
  nameSuffix?: string;
  patches?: unknown[];
  components?: unknown[];
};

/** `namespace` places the objects that name none. `specIgnore` is that field of Flux's GitRepository. */
export type KustomizeRequest = {folder: string; namespace: string; edits?: Edits; specIgnore?: string};

const hasEdits = (edits: Edits): boolean => Object.values(edits).some(edit => edit?.length);

const edited = (fields: Fields, edits: Edits): Fields => ({
  ...fields,
  namespace: edits.namespace ?? fields.namespace,
  namePrefix: edits.namePrefix ?? fields.namePrefix,
  nameSuffix: edits.nameSuffix ?? fields.nameSuffix,
  patches: [...listAt(fields, 'patches'), ...(edits.patches ?? [])],
  components: [...listAt(fields, 'components'), ...(edits.components ?? [])],
});

/** `generated` is the kustomization of a folder that has none. */
async function build(workshop: Workshop, request: KustomizeRequest, generated?: Fields): Promise<Build> {
  const {checkout, programs} = workshop;
  const {folder, namespace, edits = {}} = request;
  const file = kustomizationIn(folder) ?? folder;
  const shown = checkout.shown(file);
  let copy = new PrunedCopy(workshop, false);

  /** Kustomize's message names the copies, which mean nothing to the user. */
  const inOwnNames = (message: string): string =>
    message
      .replace(/[^\s'"]*copy-\d+\/?/g, '')
      .replace(COPIED_FILE, name => checkout.shown(copy.originals.get(name) ?? file));

  async function output(): Promise<string> {
    const fields = edited(generated ?? readKustomization(checkout, file), edits);
    const written = await copy.write(fields, {folder, file, parents: []});
    return programs.kustomize(written).catch(error => {
      throw error instanceof MissingProgram ? error : new Failure(inOwnNames(error.message));
    });
  }

  let isPartial = false;
  try {
    const text = await output().catch(error => {
      if (error instanceof MissingProgram || copy.gaps().length === 0) throw error;
      copy = new PrunedCopy(workshop, true);
      isPartial = true;
      return output();
    });
    const sourceOf = (document: string): string =>
      copy.originals.get(originOf(document)) ?? kustomizationIn(folder) ?? copy.sources[1] ?? file;
    const why = `${shown} was built without its vars, replacements and merging generators, which need what was cut`;
    const gaps = [...copy.gaps(), ...when(isPartial, brokenFile(shown, why))];
    const reading = joined([readRendered(checkout, {text, namespace, sourceOf}), readingOf({unread: gaps})]);
    return {...reading, sources: copy.sources};
  } catch (error) {
    const object = {kind: 'Folder', name: checkout.shown(folder)};
    const failed = failedBuild(error, {object, file: shown, inputs: copy.texts});
    return {...failed, unread: [...failed.unread, ...copy.gaps()], sources: [folder, ...copy.sources]};
  }
}

export const buildKustomization = (workshop: Workshop, request: KustomizeRequest): Promise<Build> => {
  const {folder, namespace, edits = {}} = request;
  return workshop.once(['kustomize', folder, namespace, hasEdits(edits) && edits], () => build(workshop, request));
};

export const joinedBuilds = (builds: readonly Build[]): Build => ({
  ...joined(builds),
  sources: builds.flatMap(({sources}) => sources),
});

/** A label can make a ClusterRole part of another, or set a namespace's Pod Security. */
export function withLabels(build: Build, given: Fields): Build {
  if (Object.keys(given).length === 0) return build;
  const labels = mapValues(given, String);
  const labelled = ({metadata, ...rest}: Manifest): Manifest => ({
    ...rest,
    metadata: {...metadata, labels: {...metadata.labels, ...labels}},
  });
  return {...build, objects: build.objects.map(located => ({...located, manifest: labelled(located.manifest)}))};
}

export const readFiles = (files: readonly FolderFile[], namespace: string): Build =>
  joinedBuilds(files.map(input => ({...readManifests(input, namespace), sources: [input.path]})));

/**
 * A folder as Flux builds it. One without a kustomization stands for every YAML file at any depth that is not
 * ignored, where a subfolder that has a kustomization is taken whole.
 */
export async function buildFolder(workshop: Workshop, request: KustomizeRequest): Promise<Build> {
  const {folder, namespace, edits = {}} = request;
  if (kustomizationIn(folder)) return buildKustomization(workshop, request);
  const {files, unread, ...found} = contentsOf(workshop.checkout, folder, 'up to kustomizations');
  const isIgnored = sourceIgnoreIn(workshop.checkout, request.specIgnore);
  const yamlFiles = files.filter(({path}) => /\.ya?ml$/.test(path) && !isIgnored(path));
  const kustomizations = found.kustomizations.filter(each => !isIgnored(kustomizationIn(each) as string));
  const plain = yamlFiles.map(input => readFiles([input], namespace));
  const unreadFiles: Build = {...readingOf({unread}), sources: [folder]};
  if (!hasEdits(edits)) {
    const built = await Promise.all(
      kustomizations.map(each => buildKustomization(workshop, {folder: each, namespace})),
    );
    return joinedBuilds([unreadFiles, ...plain, ...built]);
  }
  const isSound = ({objects, unread}: Build): boolean => objects.length > 0 && unread.length === 0;
  const resources = [...plain.filter(isSound).flatMap(({sources}) => sources), ...kustomizations];
  const built = await workshop.once(['generated', request], () => build(workshop, request, {resources}));
  const others = plain.filter(each => !isSound(each)).map(each => ({...each, objects: []}));
  return joinedBuilds([unreadFiles, ...others, built]);
}
