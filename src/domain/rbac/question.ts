// The grammar of `kubectl auth can-i`, resolved through discovery.

import {itemsOf, type State} from '../../core/state.ts';
import {type AccessRequest, REQUEST_VERBS} from '../../kube/access.ts';
import type {ApiType} from '../../kube/probed.ts';
import {CERTIFICATES_GROUP, RBAC_GROUP} from '../../kube/ref.ts';
import {didYouMean} from '../../text/words.ts';
import {unique, when} from '../../util/collections.ts';
import {Failure} from '../../util/failure.ts';

export type Typed = {verb: string; target: string; subresource?: string; namespace?: string};

export type Question = {
  request: AccessRequest;
  /** No namespace was given for a namespaced type, so each namespace's grants count too. */
  everyNamespace: boolean;
  notes: string[];
  /** Those of the notes that point to a typing error. */
  doubts: string[];
};

export const VERBS = [
  ...REQUEST_VERBS,
  'bind',
  'escalate',
  'impersonate',
  'approve',
  'sign',
  'attest',
  'use',
  'proxy',
  '*',
];
const ON_COLLECTIONS = ['create', 'list', 'deletecollection'];
const URL_VERBS = ['get', 'post', 'put', 'patch', 'delete', 'head', 'options', '*'];

const authorizerOnly = (plural: string, group: string): ApiType => ({
  name: plural,
  group,
  versions: [],
  plural,
  singular: plural.slice(0, -1),
  kind: '',
  shortNames: [],
  namespaced: false,
  subresources: [],
});

const AUTHORIZER_TYPES = [
  authorizerOnly('users', ''),
  authorizerOnly('groups', ''),
  authorizerOnly('uids', 'authentication.k8s.io'),
  authorizerOnly('userextras', 'authentication.k8s.io'),
  authorizerOnly('signers', CERTIFICATES_GROUP),
];

/** Asked about by kubelets and the auto-approver, and so not in discovery. */
const UNLISTED_SUBRESOURCES: Record<string, string[]> = {
  nodes: ['log', 'stats', 'metrics', 'configz', 'healthz', 'pods', 'checkpoint', 'statusz'],
  certificatesigningrequests: ['nodeclient', 'selfnodeclient'],
};

export const knownTypes = (state: State<'discovery'>): ApiType[] => [...AUTHORIZER_TYPES, ...itemsOf(state.discovery)];

export const subresourcesOf = (type: ApiType): string[] => [
  ...type.subresources,
  ...(UNLISTED_SUBRESOURCES[type.plural] ?? []),
];

export function servedType(state: State<'discovery'>, group: string, plural: string): ApiType | undefined {
  return (
    state.discovery.items.get(group ? `${plural}.${group}` : plural) ??
    AUTHORIZER_TYPES.find(type => type.group === group && type.plural === plural)
  );
}

export type Resolved = {type?: ApiType; version?: string; notes: string[]};

/** Whole names come before short ones, and each in the server's order. */
function typesNamed(state: State<'discovery'>, word: string): ApiType[] {
  if (word === '') return [];
  const types = knownTypes(state);
  const byName = types.filter(type => [type.plural, type.singular, type.kind.toLowerCase()].includes(word));
  return [...byName, ...types.filter(type => type.shortNames.includes(word) && !byName.includes(type))];
}

function unknownTypeNote(state: State<'discovery'>, typed: string): string {
  const {coverage} = state.discovery;
  const why = 'why' in coverage ? ` (${coverage.why})` : '';
  const names = knownTypes(state).flatMap(({name, plural}) => [name, plural]);
  return `"${typed}" is not a type that the server lists${why}, so it is taken as typed${didYouMean(typed, names)}`;
}

/** Reads TYPE, TYPE.GROUP and TYPE.VERSION.GROUP as kubectl does, which also takes a group by its first letters. */
export function resolveType(state: State<'discovery'>, typed: string): Resolved {
  const [word = '', ...qualifiers] = typed.toLowerCase().split('.');
  const named = typesNamed(state, word);
  const [version = '', ...rest] = qualifiers;
  const versioned = named.find(type => type.group === rest.join('.') && type.versions.includes(version));
  if (versioned && rest.length > 0) return {type: versioned, version, notes: []};
  const group = qualifiers.join('.');
  const exact = named.filter(type => type.group === group && qualifiers.length > 0);
  const [type, ...others] = exact.length > 0 ? exact : named.filter(candidate => candidate.group.startsWith(group));
  if (!type) return {notes: word === '*' ? [] : [unknownTypeNote(state, typed)]};
  const otherNames = others.map(({name}) => name).join(', ');
  const ambiguity = `"${typed}" is taken as ${type.name}, as kubectl would; it could also mean ${otherNames}`;
  return {type, notes: when(others.length > 0, ambiguity)};
}

export function splitTarget(target: string): {typeText: string; name?: string} {
  const [typeText = '', ...nameParts] = target.split('/');
  if (typeText === '') throw new Failure('name a type, as in "get secrets" or "get /healthz"');
  return {typeText, name: nameParts.join('/') || undefined};
}

function verbNotes(verb: string, known: string[]): string[] {
  return known.includes(verb) || /^impersonate(-on)?:/.test(verb)
    ? []
    : [`"${verb}" is not a usual verb, and is taken as typed${didYouMean(verb, known)}`];
}

/** The namespace that a real request would be made in. `any` stands for none given where one could be. */
export function namespaceFor(
  request: {verb: string; group: string; resource: string; name?: string},
  type: ApiType | undefined,
  given: string | undefined,
): {namespace?: string; any: boolean} {
  if (request.group === '' && request.resource === 'namespaces')
    return {namespace: ON_COLLECTIONS.includes(request.verb) ? undefined : request.name, any: false};
  const bindsInNamespace =
    request.verb === 'bind' && request.group === RBAC_GROUP && request.resource === 'clusterroles';
  return type?.namespaced === false && !bindsInNamespace ? {any: false} : {namespace: given, any: given === undefined};
}

export function resolveQuestion(
  state: State<'discovery'>,
  {verb, target, subresource, namespace: given}: Typed,
): Question {
  if (target.startsWith('/')) {
    if (subresource) throw new Failure('--subresource does not go with a URL; drop one of them');
    const doubts = verbNotes(verb, URL_VERBS);
    return {request: {verb, path: target}, everyNamespace: false, notes: doubts, doubts};
  }
  const {typeText, name} = splitTarget(target);
  const {type, notes} = resolveType(state, typeText);
  const [typedResource = '', ...typedGroup] = typeText.split('.');
  const request = {
    verb,
    group: type?.group ?? typedGroup.join('.'),
    resource: type?.plural ?? typedResource,
    subresource,
    name,
  };
  const {namespace, any} = namespaceFor(request, type, given);
  // A type that is written with its group may be one that is installed later.
  const isMistyped = !type && typedGroup.length === 0 && state.discovery.coverage.is === 'loaded';
  const doubts = [...(isMistyped ? notes : []), ...verbNotes(verb, VERBS)];
  if (type && name && !subresource && subresourcesOf(type).includes(name)) {
    const other = `${verb} ${typeText} --subresource ${name}`;
    doubts.push(`"${target}" means the object named "${name}"; for the subresource, ask: ${other}`);
  }
  const isUnknownSubresource = type?.subresources.length && subresource && !subresourcesOf(type).includes(subresource);
  const nearest = isUnknownSubresource && subresource !== '*' && didYouMean(subresource, subresourcesOf(type));
  if (nearest) doubts.push(`${type.plural} have no subresource "${subresource}", so it is taken as typed${nearest}`);
  if (given && namespace !== given)
    notes.push(`${request.resource} are not namespaced, so namespace ${given} is ignored`);
  return {request: {...request, namespace}, everyNamespace: any, notes: unique([...notes, ...doubts]), doubts};
}
