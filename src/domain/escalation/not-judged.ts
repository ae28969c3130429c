// Custom resources that may be a way to cluster-admin: they have no row in the table, or its account was not found.
import {BUILT_IN_TYPES} from '../../kube/baselines.ts';
import type {PolicyRule, Subject} from '../../kube/objects.ts';
import {lazy, perObject, unique} from '../../util/collections.ts';
import {allowsEverything, dangersOf, WRITE} from '../rbac/dangers.ts';
import {isDefaultGrant} from '../rbac/defaults.ts';
import {type Bound, principals} from '../rbac/grants.ts';
import {perRules} from '../rbac/shared-rules.ts';
import {CONTROLLERS} from './controllers.ts';
import type {Search} from './search.ts';
import {judgedTypes} from './techniques-controllers.ts';

export type NotJudged = {type: string; controller: Subject};

const builtInGroups = lazy(() => new Set(BUILT_IN_TYPES.map(({group}) => group)));
const KNOWN_TYPES = CONTROLLERS.flatMap(({writes}) => writes.flat());

/** A wildcard says nothing about what a controller acts on, and OpenShift's own groups hold no custom resources. */
const isCustomGroup = (group: string): boolean =>
  group.includes('.') && !builtInGroups().has(group) && !/(?<!\.x-)(k8s|openshift)\.io$/.test(group);

const customTypes = (rules: PolicyRule[], verbs: string[]): string[] =>
  unique(
    rules
      .filter(rule => rule.verbs.some(verb => verb === '*' || verbs.includes(verb)))
      .flatMap(({apiGroups = [], resources = []}) =>
        apiGroups
          .filter(isCustomGroup)
          .flatMap(group => resources.flatMap(resource => (resource.includes('/') ? [] : `${resource}.${group}`))),
      ),
  );

const watchedBy = perRules(rules => customTypes(rules, ['watch']));
const writtenBy = perRules(rules => customTypes(rules, WRITE));
const anyOfGroup = (type: string): string => type.replace(/^[^.]+/, '*');

/** Crossplane makes a provider's role when it installs it, so manifests show only an account of that name. */
function providerTypes({name}: Subject): string[] {
  const provider = /(?:^|-)provider-([a-z]+)/.exec(name)?.[1];
  return provider ? [`*.${provider}.crossplane.io`, `*.${provider}.m.crossplane.io`] : [];
}

/** A chart such as Velero's binds cluster-admin, so under an unknown name nothing tells its account from others. */
const mayBeAnyController = (search: Search, subject: Subject, bound: readonly Bound[]): boolean =>
  bound.some(
    ({binding, role}) =>
      !binding.namespace &&
      allowsEverything(dangersOf(role, undefined)) &&
      !isDefaultGrant(search.state, binding, subject),
  );

/** By type. The key `in *.GROUP` has a controller that watches some type of that group. */
const powerfulWatchers = perObject((search: Search) => {
  const watchers = new Map<string, Subject>();
  for (const {subject, bound} of principals(search.state).values) {
    if (subject.kind !== 'ServiceAccount') continue;
    const named = bound.flatMap(({binding, role}) =>
      role && !binding.namespace && !role.aggregates ? watchedBy(role) : [],
    );
    const possible = mayBeAnyController(search, subject, bound) ? KNOWN_TYPES.filter(type => !watchers.has(type)) : [];
    for (const type of possible) watchers.set(type, subject).set(`in ${anyOfGroup(type)}`, subject);
    const watched = [...named, ...providerTypes(subject)];
    if (watched.length === 0 || !search.reachesAdmin(subject)) continue;
    for (const type of watched) watchers.set(type, subject).set(`in ${anyOfGroup(type)}`, subject);
  }
  return watchers;
});

/** What these bindings may write that a controller with a path to cluster-admin watches. */
export const notJudgedIn = (search: Search, bound: readonly Bound[]): NotJudged[] =>
  unique(bound.flatMap(({role}) => (role ? writtenBy(role) : []))).flatMap(type => {
    if (judgedTypes(search.graph).has(type)) return [];
    const watchers = powerfulWatchers(search);
    const controller = watchers.get(type) ?? watchers.get(anyOfGroup(type)) ?? watchers.get(`in ${type}`);
    return controller ? {type, controller} : [];
  });
