import {attempt} from 'es-toolkit';
import {kindsHolding} from '../../core/overlay.ts';
import {specOf} from '../../kube/kinds.ts';
import {isObjectKind, type Manifest, resources} from '../../kube/ref.ts';
import {Failure} from '../../util/failure.ts';
import {MAX_DEPTH, type Path, RENDER_FIRST, type YamlDocument, yamlDocuments} from './documents.ts';
import type {InputFile} from './input-files.ts';
import {jsonValuesIn} from './json-values.ts';
import {type Located, resolveOverlaps} from './manifest-overlaps.ts';
import {shapeProblem} from './manifest-shapes.ts';
import {looksLikeObject, OPENSHIFT_RBAC_GROUP, typeSlip} from './manifest-slips.ts';
import {asKubernetesRbac} from './openshift-rbac.ts';

export type Manifests = {objects: Located[]; warnings: string[]};

const MEBIBYTE = 1024 * 1024;
const MAX_YAML = 32 * MEBIBYTE;
/** Only the YAML parser knows lines, and JSON's is several times faster. */
const JSON_WITH_LINES = 2 * MEBIBYTE;
/** Each gathers from all the others, so their cost is quadratic. */
const MAX_AGGREGATED_ROLES = 2000;

function jsonDocuments({file, text}: InputFile, firstLine: number): YamlDocument[] | undefined {
  const values = /^\s*(\{\s*["}]|\[\s*\{)/.test(text) ? jsonValuesIn(text) : undefined;
  const isLarge = text.length > JSON_WITH_LINES;
  if (!values && isLarge && /^\s*[{[]/.test(text)) throw new Failure(`${file} is not valid JSON; it may be cut off`);
  if (isLarge) return values?.map(({value}) => ({value, lineOf: () => 1}));
  let line = firstLine;
  return values?.flatMap(part => {
    const documents = yamlDocuments(part.text, file, line);
    line += part.text.split('\n').length - 1;
    return documents;
  });
}

/** `kubectl cluster-info dump` prints each container's log between the objects. Its lines are left blank. */
const withoutPodLogs = (text: string): string =>
  text.replace(/^==== START logs (for .*) ====\r?$[\s\S]*?==== END logs \1 ====/gm, log => log.replace(/[^\n]+/g, ''));

function documentsIn(input: InputFile, firstLine: number): YamlDocument[] {
  const {file, inFolder} = input;
  const text = withoutPodLogs(input.text);
  // A folder also holds settings in other dialects of YAML and JSON.
  if (inFolder && !/apiVersion|roleRef/i.test(text)) return [];
  const json = jsonDocuments({...input, text}, firstLine);
  if (!json && text.length > MAX_YAML)
    throw new Failure(
      `${file} is past the limit of ${MAX_YAML / MEBIBYTE} MiB for one YAML file; split it, or use kubectl get -o json`,
    );
  return json ?? yamlDocuments(text, file, firstLine);
}

/** As the server reads it: a null field is an absent one, and a null among strings is the empty string. */
function withoutNulls(value: unknown): unknown {
  if (typeof value !== 'object' || value === null) return value;
  if (Array.isArray(value)) return value.map(item => withoutNulls(item ?? ''));
  const fields: Record<string, unknown> = {};
  for (const [key, field] of Object.entries(value))
    if (field !== null && key !== '__proto__') fields[key] = withoutNulls(field);
  return fields;
}

const isKnown = ({kind, apiVersion}: Manifest): boolean =>
  isObjectKind(kind) && (apiVersion.startsWith(`${resources[kind].group}/`) || apiVersion === 'v1');

function failure({file, text}: InputFile, line: number, problem: string): Failure {
  // `name: {{ .Values.name }}` is valid YAML, for a mapping.
  return new Failure(`${file}:${line}: ${/^[^#"'\n]*[:-] \{\{/m.test(text) ? RENDER_FIRST : problem}`);
}

/** Whether this top-level field's value carries a YAML anchor. A key such as `y` or `on` was read as a boolean. */
function holdsAnchor(text: string, field: string): boolean {
  const key = /^(true|false)$/.test(field) ? '\\w+' : field.replace(/\W/g, '.');
  return new RegExp(`^${key}:\\s*(\\S+ )?&`, 'm').test(text);
}

function objectsIn(document: YamlDocument, input: InputFile, namespace: string, warnings: string[]): Located[] {
  const fail = (path: Path, problem: string): never => {
    throw failure(input, document.lineOf(path), problem);
  };
  function checked(raw: Manifest, path: Path): Manifest {
    let manifest = raw;
    try {
      manifest = withoutNulls({...raw, metadata: raw.metadata ?? {}}) as Manifest;
    } catch {
      fail(path, 'it is nested too deeply to be a Kubernetes object; check the input');
    }
    const slip = typeSlip(manifest);
    if (slip) fail(path, slip);
    if (manifest.kind === 'Template' && /"roleRef"|"rules"/.test(JSON.stringify(manifest.objects ?? '')))
      warnings.push(
        `${input.file}:${document.lineOf(path)}: the grants inside a Template are not read; run oc process first`,
      );
    if (manifest.apiVersion.startsWith(`${OPENSHIFT_RBAC_GROUP}/`)) manifest = asKubernetesRbac(manifest);
    if (!isKnown(manifest) || !isObjectKind(manifest.kind)) return manifest;
    const flaw = shapeProblem(manifest, field => holdsAnchor(input.text, field));
    if (flaw) fail([...path, ...flaw.path], `${manifest.kind}: ${flaw.problem}`);
    if (!manifest.metadata.name && !manifest.metadata.generateName)
      fail(path, `${manifest.kind}: metadata.name is missing`);
    manifest.metadata.namespace = resources[manifest.kind].namespaced
      ? manifest.metadata.namespace || namespace
      : undefined;
    return manifest;
  }
  function visit(value: unknown, path: Path, implied?: Partial<Manifest>): Located[] {
    if (path.length > MAX_DEPTH)
      fail([], `its Lists are nested past the limit of ${MAX_DEPTH} levels; check the input`);
    if (Array.isArray(value) && path.length === 0) return value.flatMap((item, at) => visit(item, [at]));
    const object = {...implied, ...(typeof value === 'object' ? value : {})} as Manifest;
    if (typeof object.kind !== 'string' || typeof object.apiVersion !== 'string')
      return input.inFolder && !path.includes('items') && !looksLikeObject(object)
        ? []
        : fail(path, 'not a Kubernetes object: it needs apiVersion and kind');
    if (object.kind === 'List' && !('items' in object)) fail(path, 'a List needs items');
    if (!object.kind.endsWith('List') || !('items' in object))
      return [{manifest: checked(object, path), file: input.file, line: document.lineOf(path)}];
    const items = object.items ?? [];
    if (!Array.isArray(items)) return fail([...path, 'items'], 'items must be a list');
    // The server's own lists leave the kind off their items.
    const itemType =
      object.kind === 'List' ? undefined : {apiVersion: object.apiVersion, kind: object.kind.slice(0, -'List'.length)};
    return items.flatMap((item, at) => visit(item, [...path, 'items', at], itemType));
  }
  return visit(document.value, []);
}

/** Every object in one file, with Lists unwrapped. `namespace` places those of known kinds that name none. */
export function objectsInFile(input: InputFile, namespace: string, firstLine = 1): Manifests {
  const warnings: string[] = [];
  const objects = documentsIn(input, firstLine).flatMap(document => objectsIn(document, input, namespace, warnings));
  return {objects, warnings};
}

/** Ask only once patches are merged, since a patch leaves most fields out. */
export function whyNotWhole({manifest, file, line}: Located): string | undefined {
  const said = (problem: string): string =>
    `${file}:${line}: ${manifest.kind}: ${problem}; check it with kubectl apply --dry-run=server`;
  const kinds = kindsHolding(manifest);
  if (kinds.length > 0 && manifest.kind.endsWith('RoleBinding') && !manifest.roleRef) return said('roleRef is missing');
  const [error] = attempt(() => kinds.map(kind => specOf(kind).project(manifest as never)));
  return error ? said('a field has the wrong form') : undefined;
}

export function checkAggregation(objects: readonly Located[]): void {
  if (objects.filter(({manifest}) => manifest.aggregationRule).length > MAX_AGGREGATED_ROLES)
    throw new Failure(`the input passes the limit of ${MAX_AGGREGATED_ROLES} aggregated ClusterRoles; pass fewer`);
}

export function holdsNoObject(inputs: readonly InputFile[]): Failure {
  const holds = inputs.length > 1 ? 'and the other files hold' : 'holds';
  return new Failure(`${inputs[0]?.file} ${holds} no Kubernetes object; check the input`);
}

/** Every object in the files. One that cannot be read refuses them all. */
export function manifestsIn(
  inputs: readonly InputFile[],
  namespace: string,
  overlaps: 'merged' | 'apart' = 'merged',
): Manifests {
  const read = inputs.map(input => objectsInFile(input, namespace));
  const all = read.flatMap(({objects}) => objects);
  const {objects, warnings} = overlaps === 'merged' ? resolveOverlaps(all) : {objects: all, warnings: []};
  if (objects.length === 0) throw holdsNoObject(inputs);
  const problem = objects.map(whyNotWhole).find(Boolean);
  if (problem) throw new Failure(problem);
  checkAggregation(objects);
  return {objects, warnings: [...read.flatMap(({warnings: skipped}) => skipped), ...warnings]};
}
