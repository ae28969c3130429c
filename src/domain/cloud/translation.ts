// What the three translations share.

import {escapeRegExp} from 'es-toolkit';
import {type Slice, sliceOf} from '../../core/state.ts';
import {REQUEST_VERBS, type ResourceRequest} from '../../kube/access.ts';
import {BUILT_IN_TYPES} from '../../kube/baselines.ts';
import type {CloudAccess, CloudRole} from '../../kube/cloud.ts';
import type {PolicyRule} from '../../kube/objects.ts';
import type {ApiType} from '../../kube/probed.ts';
import {some} from '../../text/words.ts';
import {groupBy, unique, uniqueBy, when} from '../../util/collections.ts';

/** Each gap is something that the lists leave out, in a clause. */
export type Translation = {access: CloudAccess; gaps: string[]};

export const sliceOfTranslation = ({access, gaps}: Translation): Slice<CloudAccess> =>
  sliceOf([access], gaps.length > 0 ? {is: 'partial', why: gaps.join('; '), namespaces: []} : {is: 'loaded'});

export const EVERY_RULE: PolicyRule[] = [
  {verbs: ['*'], apiGroups: ['*'], resources: ['*']},
  {verbs: ['*'], nonResourceURLs: ['*']},
];

export const roleOf = (name: string, rules: PolicyRule[] | undefined): CloudRole =>
  rules ? {name, rules} : {name, rules: [], unknown: true};

export function unknownRolesGap(roles: readonly CloudRole[], remedy: string): string[] {
  const names = roles.filter(({unknown}) => unknown).map(({name}) => name);
  return when(names.length > 0, `the rules of ${some(names, 50)} are not known (${remedy})`);
}

/** A test for names that ignores letter case. In a pattern, `*` stands for anything. */
export function matchingAny(patterns: readonly string[]): (name: string) => boolean {
  const alternatives = patterns.map(pattern => pattern.split(/\*+/).map(escapeRegExp).join('.*'));
  const expression = new RegExp(`^(?:${alternatives.join('|')})$`, 'i');
  return name => expression.test(name);
}

type ServedType = Pick<ApiType, 'group' | 'plural' | 'subresources'>;

const SUBRESOURCE_VERBS = ['get', 'create', 'update', 'patch'];

/** The rights that only authorizers ask about. */
const SPECIAL_RIGHTS: ResourceRequest[] = [
  ...['roles', 'clusterroles'].flatMap(resource =>
    ['bind', 'escalate'].map(verb => ({verb, group: 'rbac.authorization.k8s.io', resource})),
  ),
  ...['users', 'groups', 'serviceaccounts'].map(resource => ({verb: 'impersonate', group: '', resource})),
  ...['uids', 'userextras'].map(resource => ({verb: 'impersonate', group: 'authentication.k8s.io', resource})),
  ...['approve', 'sign'].map(verb => ({verb, group: 'certificates.k8s.io', resource: 'signers'})),
];

const METRICS = ['nodes', 'pods'].map(plural => ({group: 'metrics.k8s.io', plural, subresources: []}));
const BUILT_IN_GROUPS = new Set([...BUILT_IN_TYPES, ...METRICS].map(({group}) => group));

export const isCustomResource = ({group}: ResourceRequest): boolean => !BUILT_IN_GROUPS.has(group);

function rightsOn({group, plural: resource, subresources}: ServedType): ResourceRequest[] {
  const onParts = subresources.flatMap(subresource =>
    SUBRESOURCE_VERBS.map(verb => ({verb, group, resource, subresource})),
  );
  return [...REQUEST_VERBS.map(verb => ({verb, group, resource})), ...onParts];
}

const resourceText = ({resource, subresource}: ResourceRequest): string =>
  subresource ? `${resource}/${subresource}` : resource;

/** GKE and Azure can say "all but this", and a rule cannot. So each right on each known type is put to `allows`. */
export function rulesWhere(served: readonly ServedType[], allows: (right: ResourceRequest) => boolean): PolicyRule[] {
  const types = uniqueBy([...served, ...BUILT_IN_TYPES, ...METRICS], ({group, plural}) => `${group}/${plural}`);
  const allowed = [...types.flatMap(rightsOn), ...SPECIAL_RIGHTS].filter(allows);
  const targets = [...groupBy(allowed, right => `${right.group} ${resourceText(right)}`).values()].map(rights => {
    const first = rights[0] as ResourceRequest;
    return {group: first.group, resource: resourceText(first), verbs: unique(rights.map(({verb}) => verb))};
  });
  return [...groupBy(targets, ({group, verbs}) => `${group} ${verbs}`).values()].map(alike => ({
    verbs: alike[0]?.verbs ?? [],
    apiGroups: [alike[0]?.group ?? ''],
    resources: alike.map(({resource}) => resource),
  }));
}
