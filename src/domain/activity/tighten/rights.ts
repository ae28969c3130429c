// Single rights, and the rules that they add up to.
import {type AccessRequest, requestText} from '../../../kube/access.ts';
import type {PolicyRule} from '../../../kube/objects.ts';
import {groupBy, sortBy, unique, uniqueBy} from '../../../util/collections.ts';
import {ruleFor, targetText} from '../../rbac/atoms.ts';
import {type Bound, reaches} from '../../rbac/grants.ts';
import {ruleAllows} from '../../rbac/matcher.ts';

/** Rules for one namespace, or without one, for the whole cluster. */
export type ScopedRules = {namespace?: string; rules: PolicyRule[]};

export const allowedBy = (bounds: readonly Bound[], request: AccessRequest): boolean =>
  bounds.some(({binding, role}) => reaches(binding, request) && role?.rules.some(rule => ruleAllows(rule, request)));

export const nameOf = (request: AccessRequest): string | undefined =>
  request.path === undefined ? request.name : undefined;

export const underAnyName = (request: AccessRequest): AccessRequest =>
  request.path === undefined ? {...request, name: undefined} : request;

export const inAnyNamespace = (request: AccessRequest): AccessRequest => ({...request, namespace: undefined});

/** Without repeats, and without those that the same right for every name or every namespace includes. */
function withoutIncluded(rights: readonly AccessRequest[]): AccessRequest[] {
  const all = new Set(rights.map(requestText));
  return uniqueBy(rights, requestText).filter(right => {
    const wider = [underAnyName(right), inAnyNamespace(right), inAnyNamespace(underAnyName(right))].map(requestText);
    return !wider.some(text => text !== requestText(right) && all.has(text));
  });
}

/** Joins rules that differ in that field alone. */
function joined(rules: PolicyRule[], field: 'resourceNames' | 'resources'): PolicyRule[] {
  const alike = groupBy(rules, rule => JSON.stringify({...rule, [field]: rule[field] !== undefined}));
  return [...alike.values()].map(same => {
    const values = same.flatMap(rule => rule[field] ?? []).sort();
    return {...(same[0] as PolicyRule), [field]: values.length > 0 ? values : undefined};
  });
}

function rulesFor(rights: AccessRequest[]): PolicyRule[] {
  const byTarget = [...groupBy(sortBy(rights, targetText), targetText).values()];
  const rules = byTarget.map(same => ruleFor(same[0] as AccessRequest, unique(same.map(({verb}) => verb)).sort()));
  return joined(joined(rules, 'resourceNames'), 'resources');
}

export function scopedRulesFor(rights: readonly AccessRequest[]): ScopedRules[] {
  const byNamespace = groupBy(withoutIncluded(rights), ({namespace}) => namespace);
  const scopes = [...byNamespace].map(([namespace, own]) => ({namespace, rules: rulesFor(own)}));
  return sortBy(scopes, ({namespace}) => namespace ?? '');
}
