// The same role is stamped into many namespaces, so what follows from its rules alone is worked out once.

import type {PolicyRule, Role} from '../../kube/objects.ts';
import {perObject} from '../../util/collections.ts';

/** Equal signatures mean equal rules. */
export type SharedRules = {rules: PolicyRule[]; signature: string};

const MOST_KEPT = 5000;
const known = new Map<string, SharedRules>();

const lastOfName = new Map<string, SharedRules>();

const sameTexts = (a?: string[], b?: string[]): boolean =>
  a === b || (a !== undefined && a.length === b?.length && a.every((text, at) => text === b[at]));

const sameRule = (a: PolicyRule, b: PolicyRule | undefined): boolean =>
  b !== undefined &&
  sameTexts(a.verbs, b.verbs) &&
  sameTexts(a.apiGroups, b.apiGroups) &&
  sameTexts(a.resources, b.resources) &&
  sameTexts(a.resourceNames, b.resourceNames) &&
  sameTexts(a.nonResourceURLs, b.nonResourceURLs);

export const sharedRules = perObject(({name, rules}: Role): SharedRules => {
  // Comparing with its namesake is quicker than making a signature.
  const last = lastOfName.get(name);
  if (last?.rules.length === rules.length && rules.every((rule, at) => sameRule(rule, last.rules[at]))) return last;
  if (known.size >= MOST_KEPT || lastOfName.size >= MOST_KEPT) for (const cache of [known, lastOfName]) cache.clear();
  const signature = JSON.stringify(rules);
  const shared = known.get(signature) ?? {rules, signature};
  known.set(signature, shared);
  lastOfName.set(name, shared);
  return shared;
});

export const rulesSignature = (role: Role): string => sharedRules(role).signature;

export function perRules<V>(compute: (rules: PolicyRule[]) => V): (role: Role) => V {
  const computed = perObject(({rules}: SharedRules) => compute(rules));
  return role => computed(sharedRules(role));
}
