// The next run of a job does not repeat the last one: its objects and namespaces may have new names.
// Rights are widened for that, but never beyond what the subject holds.
import {fromManifests, isMissing, type State} from '../../../core/state.ts';
import {type AccessRequest, REQUEST_VERBS, type ResourceRequest, requestText, typeText} from '../../../kube/access.ts';
import type {Period, Tally} from '../../../kube/logged.ts';
import {groupBy, sortBy, unique, when} from '../../../util/collections.ts';
import {targetText} from '../../rbac/atoms.ts';
import type {Bound} from '../../rbac/grants.ts';
import {summed} from '../counts.ts';
import {hasSpecialVerbs} from '../evidence.ts';
import {allowedBy, inAnyNamespace, nameOf, underAnyName} from './rights.ts';

/** Other objects come and go under new names, so a rule for those that were seen would soon fail. */
const HAS_LASTING_NAMES = /^(secrets|configmaps|serviceaccounts|(cluster)?roles)$/;
const MOST_NAMES = 10;
const MOST_NAMESPACES = 20;

export const collectionOf = (request: Omit<ResourceRequest, 'verb'>): string =>
  `${typeText({...request, subresource: undefined})} ${request.namespace ?? ''}`;

/** The names that it created in each collection, with '' for a generated one. */
function createdNames(tallies: readonly Tally[]): Map<string, string[]> {
  const created = new Map<string, string[]>();
  for (const {request, names, created: byWrite} of tallies) {
    if (request.path !== undefined || request.subresource || !(byWrite || request.verb === 'create')) continue;
    // A request for a Namespace counts as made in it.
    const key = collectionOf(request.resource === 'namespaces' ? {...request, namespace: undefined} : request);
    created.set(key, unique([...(created.get(key) ?? []), ...names.keys()]));
  }
  return created;
}

/** The collections in which it deleted some of what it had made, and kept the rest, as `kubectl apply --prune` does. */
function prunedCollections(tallies: readonly Tally[], created: Map<string, string[]>): string[] {
  return tallies.flatMap(({request, names}) => {
    if (request.path !== undefined || request.verb !== 'delete') return [];
    const own = created.get(collectionOf(request)) ?? [];
    const deleted = own.filter(name => names.has(name));
    return when(deleted.length > 0 && deleted.length < own.length, collectionOf(request));
  });
}

/** Those that share their stem with another. */
function inSeries(names: readonly string[], stemOf: (name: string) => string): string[] {
  return [...groupBy(unique(names), stemOf).values()].flatMap(series => (series.length > 1 ? series : []));
}

const withoutNumbers = (name: string): string => name.replace(/\d+/g, '0');
const withoutSuffix = (name: string): string => withoutNumbers(name.replace(/-[^-]+$/, ''));

/** A long number, a commit's hash, or the hash that kustomize adds, which has no vowels. */
const RUN_ID = /\d{3}|(^|[-.])((?=[a-f]*\d)[0-9a-f]{7,}|[2456789bcdfghkmt]{10})($|[-.])/;
/** A digit inside a word, as in `s3-credentials`, is no number. */
const NUMBER = /\d$|(^|[-._])v?\d+[-._]/;

const isNumbered = (name: string): boolean => NUMBER.test(name) || RUN_ID.test(name);

/** What the server adds to a `generateName`. A word such as `https` has that form too. */
const GENERATED_SUFFIX = /-[bcdfghjklmnpqrstvwxz2456789]{5}$/;

function areGenerated(names: readonly string[]): boolean {
  const suffixed = names.filter(name => GENERATED_SUFFIX.test(name));
  return suffixed.some(name => /\d[^-]*$/.test(name)) || inSeries(suffixed, withoutSuffix).length > 0;
}

function namesWillChange(names: readonly string[], created: readonly string[]): boolean {
  const own = names.filter(name => created.includes(name));
  return (
    created.includes('') ||
    names.some(isNumbered) ||
    areGenerated(names) ||
    own.some(name => /\d/.test(name)) ||
    inSeries(own, withoutSuffix).length > 0 ||
    inSeries(names, withoutNumbers).length > 0
  );
}

/** Whom it may impersonate, or which role it may bind, is never widened. */
const canWiden = (request: ResourceRequest): boolean =>
  REQUEST_VERBS.includes(request.verb) || (request.verb === '*' && !hasSpecialVerbs(request));

/** Names that it has `written` into an object, such as a role, may last on any type and in any number. */
export function withLastingNames(
  rights: AccessRequest[],
  source: 'used' | 'written',
  tallies: readonly Tally[],
  own: readonly Bound[],
) {
  const created = createdNames(tallies);
  const pruned = prunedCollections(tallies, created);
  return [...groupBy(rights, request => requestText(underAnyName(request))).values()].flatMap(same => {
    const [first] = same;
    if (!first || first.path !== undefined || !canWiden(first)) return same;
    const names = unique(same.flatMap(request => nameOf(request) ?? []));
    const mayLast = source === 'written' || (HAS_LASTING_NAMES.test(first.resource) && names.length <= MOST_NAMES);
    const collection = collectionOf(first);
    const canPin = mayLast && !pruned.includes(collection) && !namesWillChange(names, created.get(collection) ?? []);
    return !canPin && allowedBy(own, underAnyName(first)) ? [underAnyName(first)] : same;
  });
}

/** `perRun` are namespaces of which each run has a new one. A role cannot be made in the other ones that are `gone`. */
export type Namespaces = {perRun: string[]; gone: string[]};

/** Numbered namespaces that it used one after another, and never went back to. */
function usedInTurn(names: readonly string[], tallies: readonly Tally[]): string[] {
  const byNamespace = groupBy(tallies, ({request}) => request.namespace);
  const periodOf = (name: string): Period => summed(byNamespace.get(name) ?? []);
  return [...groupBy(names.filter(isNumbered), withoutNumbers).values()].flatMap(series => {
    const periods = sortBy(series.map(periodOf), ({first}) => first);
    const areApart = periods.every(({first}, at) => first > (periods[at - 1]?.last ?? 0));
    return series.length > 1 && areApart ? series : [];
  });
}

/** It made more namespaces than they have names, so someone has deleted one in between. */
function madeAgain(tallies: readonly Tally[]): string[] {
  const creations = tallies.filter(
    ({request}) => request.path === undefined && request.resource === 'namespaces' && request.verb === 'create',
  );
  const names = unique(creations.flatMap(({names}) => [...names.keys()]));
  return summed(creations).done > names.length ? names : [];
}

export function namespacesOf(state: State<'namespaces' | 'origins'>, tallies: readonly Tally[]): Namespaces {
  const used = unique(tallies.flatMap(({request, count}) => (count > 0 && request.namespace) || []));
  const created = createdNames(tallies).get(collectionOf({group: '', resource: 'namespaces'})) ?? [];
  const knowsNamespaces = !fromManifests(state) && state.namespaces.items.size > 0;
  const gone = used.filter(name => knowsNamespaces && isMissing(state.namespaces, {name}));
  const deleted = tallies.flatMap(({request, done}) => {
    const deletesNamespace =
      request.path === undefined && request.resource === 'namespaces' && request.verb === 'delete';
    return (deletesNamespace && done > 0 && request.namespace) || [];
  });
  const temporary = new Set([...gone, ...deleted, ...madeAgain(tallies)]);
  const isTemporary = (name: string): boolean => temporary.has(name);
  const passingStems = new Set(inSeries(used, withoutSuffix).filter(isTemporary).map(withoutSuffix));
  const ofSeries = [...inSeries(created, withoutSuffix), ...usedInTurn(used, tallies)];
  const perRun = used.filter(name => {
    const mayBeItsOwn = created.includes(name) || created.includes('');
    const wasForOneRun = isTemporary(name) && (mayBeItsOwn || isNumbered(name));
    return ofSeries.includes(name) || passingStems.has(withoutSuffix(name)) || wasForOneRun;
  });
  return {perRun, gone: gone.filter(name => !perRun.includes(name))};
}

export function withLastingNamespaces(rights: AccessRequest[], {perRun, gone}: Namespaces, own: readonly Bound[]) {
  const spread = [...groupBy(rights, request => `${request.verb} ${targetText(request)}`).values()].flatMap(same => {
    const everywhere = inAnyNamespace(same[0] as AccessRequest);
    const isNeededAnywhere =
      same.length > MOST_NAMESPACES || same.some(({namespace = ''}) => perRun.includes(namespace));
    return isNeededAnywhere && allowedBy(own, everywhere) ? [everywhere] : same;
  });
  return spread.filter(({namespace = ''}) => !gone.includes(namespace));
}
