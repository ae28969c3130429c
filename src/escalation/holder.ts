// What an identity holds, asked in the terms that the techniques use.
import type {ResourceRequest} from '../model/access.ts';
import {groupBy, perObject} from '../model/collections.ts';
import type {Binding, Role} from '../model/objects.ts';
import type {Bound} from '../rbac/grants.ts';
import {ruleAllows, ruleApplies} from '../rbac/matcher.ts';

/** Any one of these rights will do. */
export type Permission = {rights: ResourceRequest[]; clusterScoped: boolean};

type Match = {right: ResourceRequest; names?: string[]};
export type Held = Match & {binding: Binding; namespace?: string; inherited: boolean};

const permissions: Permission[] = [];

/** Declared once, at module level, so that each role is matched against all of them in one pass. */
export function permission(rights: ResourceRequest[], scope?: 'cluster'): Permission {
  const declared = {rights, clusterScoped: scope === 'cluster'};
  permissions.push(declared);
  return declared;
}

function matchesIn(role: Role, {rights}: Permission): Match[] {
  const named: Match[] = [];
  for (const right of rights) {
    for (const rule of role.rules) {
      if (!ruleApplies(rule, right)) continue;
      if (ruleAllows(rule, right)) return [{right}];
      named.push({right, names: rule.resourceNames});
    }
  }
  return named;
}

const digestOf = perObject((role: Role) => {
  const digest = new Map<Permission, Match[]>();
  for (const wanted of permissions) {
    const matches = matchesIn(role, wanted);
    if (matches.length > 0) digest.set(wanted, matches);
  }
  return digest;
});

export const isRelevant = (role: Role | undefined): boolean => role !== undefined && digestOf(role).size > 0;

const NONE: readonly Held[] = [];

function heldThrough(bound: readonly Bound[], wanted: Permission, inherited: boolean): readonly Held[] {
  let held: Held[] | undefined;
  for (const {binding, role} of bound) {
    const matches = role && !(wanted.clusterScoped && binding.namespace) ? digestOf(role).get(wanted) : undefined;
    for (const {right, names} of matches ?? NONE) {
      held ??= [];
      held.push({right, names, binding, namespace: binding.namespace, inherited});
    }
  }
  return held ?? NONE;
}

export type Together = {first: Held; second: Held; namespace?: string};

export class Holder {
  /** `inherited` comes through groups, which have moves of their own; it only serves to complete a split right. */
  constructor(
    private readonly own: readonly Bound[],
    private readonly inherited: readonly Bound[] = [],
  ) {}

  get bound(): Bound[] {
    return [...this.own, ...this.inherited];
  }

  has(wanted: Permission): readonly Held[] {
    return heldThrough(this.own, wanted, false);
  }

  hasInAll(wanted: Permission): readonly Held[] {
    const inherited = heldThrough(this.inherited, wanted, true);
    return inherited.length === 0 ? this.has(wanted) : [...this.has(wanted), ...inherited];
  }

  /** Both rights in one scope, from the same binding or from two. */
  hasBoth(one: Permission, other: Permission): Together[] {
    const firsts = this.hasInAll(one);
    const seconds = firsts.length === 0 ? NONE : this.hasInAll(other);
    if (seconds.length === 0) return [];
    const byScope = groupBy(seconds, ({namespace}) => namespace);
    return firsts.flatMap(first => {
      const partners = first.namespace
        ? [...(byScope.get(first.namespace) ?? []), ...(byScope.get(undefined) ?? [])]
        : seconds;
      return partners
        .filter(second => !(first.inherited && second.inherited))
        .map(second => ({first, second, namespace: first.namespace ?? second.namespace}));
    });
  }
}

export const coversName = ({names}: Held, name: string): boolean => !names || names.includes(name);
export const coversNamespace = (held: Held, namespace: string): boolean => (held.namespace ?? namespace) === namespace;
