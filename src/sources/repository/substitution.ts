// Flux's postBuild: variables are put into the objects after the build.
import yaml from 'js-yaml';
import {kindsHolding} from '../../core/overlay.ts';
import type {Manifest} from '../../kube/ref.ts';
import {some} from '../../text/words.ts';
import {unique} from '../../util/collections.ts';
import type {Located} from '../files/manifest-overlaps.ts';
import {joined, type Reading, readingOf, readManifests, unreadObject} from '../files/reading.ts';
import type {Surroundings} from './deployer.ts';
import {fieldsAt, listAt, textAt, valueAt} from './fields.ts';

const OPT_OUT = 'kustomize.toolkit.fluxcd.io/substitute';
const VARIABLE = /\$(\$?)\{([^{}]*)\}/g;

/** The entries of a ConfigMap or a Secret. One that is encrypted has no value. */
export function entriesOf(source: Manifest): Map<string, string | undefined> {
  const entries = new Map<string, string | undefined>();
  for (const field of ['data', 'stringData']) {
    for (const [key, value] of Object.entries(fieldsAt(source, field))) {
      const text = String(value);
      const plain = source.kind === 'Secret' && field === 'data' ? Buffer.from(text, 'base64').toString() : text;
      entries.set(key, text.startsWith('ENC[') ? undefined : plain);
    }
  }
  return entries;
}

type Variables = {
  values: Map<string, string | undefined>;
  /** Whether a source of variables is not in the repository, so that any other variable may be set there. */
  lacks?: 'an optional source' | 'a source';
};

function variablesOf(kustomization: Manifest, {find}: Surroundings): Variables {
  const variables: Variables = {values: new Map()};
  for (const reference of listAt(kustomization, 'spec.postBuild.substituteFrom')) {
    const source = find(textAt(reference, 'kind') ?? '', kustomization.metadata.namespace, textAt(reference, 'name'));
    if (source) for (const [name, value] of entriesOf(source)) variables.values.set(name, value);
    else if (valueAt(reference, 'optional') === true) variables.lacks ??= 'an optional source';
    else variables.lacks = 'a source';
  }
  for (const [name, value] of Object.entries(fieldsAt(kustomization, 'spec.postBuild.substitute')))
    variables.values.set(name, String(value));
  return variables;
}

/** Undefined when the value cannot be known. */
function expansionOf(expression: string, {values, lacks}: Variables): string | undefined {
  const [, name, fallback] = /^(\w+)(?::?[=-](.*))?$/s.exec(expression) ?? [];
  if (name === undefined) return undefined;
  if (values.has(name)) {
    const value = values.get(name)?.replaceAll('\n', '');
    return value === '' ? (fallback ?? '') : value;
  }
  if (lacks === 'a source') return undefined;
  return lacks ? fallback : (fallback ?? '');
}

const unknownVariablesIn = (value: unknown): string[] => unique(JSON.stringify(value).match(VARIABLE) ?? []);

/** A subject whose name is not known is left out, so that it is not taken for a real one. */
export function withGapForUnknown(located: Located): Reading {
  const {manifest} = located;
  const {subjects, roleRef, rules, metadata} = manifest;
  const unknown = unknownVariablesIn([subjects, roleRef, rules, metadata.namespace]);
  const isRbac = kindsHolding(manifest).length > 0 && /Role(Binding)?$/.test(manifest.kind);
  if (!isRbac || unknown.length === 0) return readingOf({objects: [located]});
  const known = listAt(manifest, 'subjects').filter(subject => unknownVariablesIn(subject).length === 0);
  return readingOf({
    objects: [{...located, manifest: subjects ? {...manifest, subjects: known} : manifest}],
    unread: [unreadObject(located, `uses ${some(unknown)}, whose value is not in the repository`)],
  });
}

/** A variable whose value cannot be known stays as it is written. */
export function substituted(objects: Located[], kustomization: Manifest, surroundings: Surroundings): Reading {
  const variables = variablesOf(kustomization, surroundings);
  if (variables.values.size === 0 && !variables.lacks) return readingOf({objects});
  function substitute(located: Located): Reading {
    const {manifest, file, line} = located;
    const {labels, annotations, namespace = 'default'} = manifest.metadata;
    const optsOut = labels?.[OPT_OUT] === 'disabled' || annotations?.[OPT_OUT] === 'disabled';
    if (optsOut || !JSON.stringify(manifest).includes('${')) return readingOf({objects: [located]});
    // Flux replaces text in YAML, so a value can become a number or a list.
    const text = yaml
      .dump(manifest, {lineWidth: -1, noRefs: true, skipInvalid: true})
      .replace(VARIABLE, (written, escaped, expression) =>
        escaped ? written.slice(1) : (expansionOf(expression, variables) ?? written),
      );
    const reading = readManifests({file, text, inFolder: true}, namespace, line);
    return joined([{...reading, objects: []}, ...reading.objects.map(withGapForUnknown)]);
  }
  return joined(objects.map(substitute));
}
