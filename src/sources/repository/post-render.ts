// Applies the patches of a HelmRelease's postRenderers to what helm printed.
import {writeFileSync} from 'node:fs';
import {join} from 'node:path';
import {sectionsOf} from '../files/reading.ts';
import {textAt, valueAt} from './fields.ts';
import {originOf, type RendererOutput} from './rendered.ts';
import type {Workshop} from './workshop.ts';

/** Each document gets a file of its own, so that kustomize tells which one an object came from. */
export async function postRendered(
  workshop: Workshop,
  output: RendererOutput,
  patches: readonly unknown[],
): Promise<RendererOutput> {
  const folder = workshop.newFolder();
  const documents = new Map(sectionsOf(output.text).map(({text}, at) => [`file-${at}.yaml`, text]));
  for (const [name, text] of documents) writeFileSync(join(folder, name), text);
  const kustomization = {
    resources: [...documents.keys()],
    // Flux knows no other field, and kustomize would fetch a `path` that is a URL.
    patches: patches.map(entry => ({patch: textAt(entry, 'patch'), target: valueAt(entry, 'target')})),
    buildMetadata: ['originAnnotations'],
  };
  writeFileSync(join(folder, 'kustomization.yaml'), JSON.stringify(kustomization));
  return {
    ...output,
    text: await workshop.programs.kustomize(folder),
    sourceOf: document => output.sourceOf(documents.get(originOf(document)) ?? ''),
  };
}
