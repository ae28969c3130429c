// Reads what kustomize or helm printed, and traces each object to the file that it came from.
import {maxBy, memoize} from 'es-toolkit';
import {kindsHolding} from '../../core/overlay.ts';
import type {Manifest} from '../../kube/ref.ts';
import type {Located} from '../files/manifest-overlaps.ts';
import {joined, kindIn, type Reading, readManifests, sectionsOf} from '../files/reading.ts';
import type {Checkout} from './checkout.ts';

const ORIGIN_ANNOTATION = 'config.kubernetes.io/origin';
/** How the files are named that kustomize is given. */
export const COPIED_FILE = /file-\d+\.yaml/g;
const ORIGIN = new RegExp(`${ORIGIN_ANNOTATION}:[\\s\\S]*?(${COPIED_FILE.source})`);

/** The name of the file from which kustomize took a document that it printed. */
export const originOf = (document: string): string => ORIGIN.exec(document)?.[1] ?? '';

/** One document of a source file. The source may be a template, so its kind and name are taken from the text. */
type SourceDocument = {kind: string | undefined; name: string; line: number};

const documentsWrittenIn = (source: string): SourceDocument[] =>
  sectionsOf(source).map(({text, line}) => {
    const name = /^metadata:[\s\S]*?\bname:\s*["']?([^\s"',}]+)/m.exec(text)?.[1] ?? '';
    const beforeFirstField = text.slice(0, Math.max(0, text.search(/^\w/m)));
    return {kind: kindIn(text), name, line: line + beforeFirstField.split('\n').length - 1};
  });

/** An overlay may have added to the object's name, so the document that has the most of that name counts. */
function lineAmong(documents: SourceDocument[], {kind, metadata: {name = ''}}: Manifest): number {
  const ofKind = documents.filter(written => written.kind === kind);
  return maxBy(ofKind, written => (name.includes(written.name) ? written.name.length : 0))?.line ?? 1;
}

export type RendererOutput = {
  text: string;
  namespace: string;
  /** The real path of the file that one document came from. */
  sourceOf(document: string): string;
};

export function readRendered(checkout: Checkout, {text, namespace, sourceOf}: RendererOutput): Reading {
  const documentsIn = memoize((source: string) => documentsWrittenIn(checkout.text(source)));

  function readDocument({text: document}: {text: string}): Reading {
    const source = sourceOf(document);
    const reading = readManifests({file: checkout.shown(source), text: document, inFolder: true}, namespace);
    function traced({manifest, file}: Located): Located {
      delete manifest.metadata.annotations?.[ORIGIN_ANNOTATION];
      const isShown = manifest.kind !== 'CustomResourceDefinition' && kindsHolding(manifest).length > 0;
      return {manifest, file, line: isShown ? lineAmong(documentsIn(source), manifest) : 1};
    }
    return {...reading, objects: reading.objects.map(traced)};
  }
  return joined(sectionsOf(text).map(readDocument));
}
