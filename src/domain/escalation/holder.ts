// What an identity holds, asked in the terms that the techniques use.
import type {ResourceRequest} from '../../kube/access.ts';
import type {Binding, PolicyRule, Role} from '../../kube/objects.ts';
import {groupBy, perObject} from '../../util/collections.ts';
import type {Bound} from '../rbac/grants.ts';
import {EVERYTHING, mentionsAny, ruleApplies} from '../rbac/matcher.ts';
import {perRules} from '../rbac/shared-rules.ts';

/** Any one of these rights will do. */
export type Permission = {
  number: number;
  rights: ResourceRequest[];
  clusterScoped: boolean;
  mayBeIn(rule: PolicyRule): boolean;
};

type Match = {right: ResourceRequest; names?: string[]};
export type Held = Match & {binding: Binding; namespace?: string; inherited: boolean};

const permissions: Permission[] = [];

/** Declared once, at module level, so that each role is matched against all of them in one pass. */
export function permission(rights: ResourceRequest[], scope?: 'cluster'): Permission {
  const declared = {
    number: permissions.length,
    rights,
    clusterScoped: scope === 'cluster',
    mayBeIn: mentionsAny(rights),
  };
  permissions.push(declared);
  return declared;
}

/** The first, which `hasAllRights` relies on. */
export const ALL = permission([EVERYTHING], 'cluster');

/** Only a request that carries no name is allowed by the resourceName "". */
const isNameless = ({verb, subresource}: ResourceRequest): boolean =>
  !subresource && ['list', 'watch', 'create'].includes(verb);

function matchesIn(all: PolicyRule[], {rights, mayBeIn}: Permission): Match[] {
  const rules = all.filter(mayBeIn);
  const named: Match[] = [];
  if (rules.length === 0) return named;
  for (const right of rights) {
    for (const rule of rules) {
      if (!ruleApplies(rule, right)) continue;
      if (!rule.resourceNames || (isNameless(right) && rule.resourceNames.includes(''))) return [{right}];
      named.push({right, names: rule.resourceNames});
    }
  }
  return named;
}

const digestOf = perRules(rules =>
  permissions.map(wanted => ({wanted, matches: matchesIn(rules, wanted)})).filter(({matches}) => matches.length > 0),
);

export const isRelevant = (role: Role | undefined): boolean => role !== undefined && digestOf(role).length > 0;

export function hasAllRights(role: Role): boolean {
  const [first] = digestOf(role);
  return first?.wanted === ALL && first.matches.some(({names}) => !names);
}

const NONE: readonly Held[] = [];
const FEW = 8;

/** By the permission's number. */
type Holdings = readonly (readonly Held[] | undefined)[];

function holdingsOf(bound: readonly Bound[], inherited: boolean): Holdings {
  const holdings = new Array<Held[] | undefined>(permissions.length);
  for (const {binding, role} of bound) {
    if (!role) continue;
    const {namespace} = binding;
    // Whatever else such a binding allows is a longer way to where it leads already.
    const isAdmin = !namespace && hasAllRights(role);
    for (const {wanted, matches} of digestOf(role)) {
      if (isAdmin ? wanted !== ALL : wanted.clusterScoped && namespace) continue;
      for (const {right, names} of matches) {
        const held = {right, names, binding, namespace, inherited};
        if (!holdings[wanted.number]?.push(held)) holdings[wanted.number] = [held];
      }
    }
  }
  return holdings;
}

export type Together = {first: Held; second: Held; namespace?: string};

const inheritedHoldingsOf = perObject((bound: readonly Bound[]) => holdingsOf(bound, true));
const holdsAny = perObject((holdings: Holdings) => holdings.some(Boolean));

export class Holder {
  private readonly holdings: Holdings;
  private readonly inheritedHoldings: Holdings[];
  private byNamespace?: Map<string | undefined, Bound[]>;

  /** `inherited` comes through groups, which have moves of their own; it only serves to complete a split right. */
  constructor(
    private readonly own: readonly Bound[],
    private readonly inherited: readonly (readonly Bound[])[] = [],
  ) {
    this.holdings = holdingsOf(own, false);
    this.inheritedHoldings = inherited.map(inheritedHoldingsOf).filter(holdsAny);
  }

  /** Its RoleBindings in one namespace or, without one, all its bindings. */
  boundIn(namespace: string | undefined): readonly Bound[] {
    if (!namespace) return this.own.concat(...this.inherited);
    this.byNamespace ??= groupBy(this.boundIn(undefined), ({binding}) => binding.namespace);
    return this.byNamespace.get(namespace) ?? [];
  }

  hasAny(wanted: readonly Permission[]): boolean {
    for (const each of wanted) if (this.hasInAll(each).length > 0) return true;
    return false;
  }

  has(wanted: Permission): readonly Held[] {
    return this.holdings[wanted.number] ?? NONE;
  }

  hasInAll(wanted: Permission): readonly Held[] {
    let held = this.has(wanted);
    for (const holdings of this.inheritedHoldings) {
      const more = holdings[wanted.number];
      if (more) held = held.concat(more);
    }
    return held;
  }

  /** Both rights in one scope, from the same binding or from two. */
  hasBoth(one: Permission, other: Permission): Together[] {
    if (this.has(one).length === 0 && this.has(other).length === 0) return [];
    const firsts = this.hasInAll(one);
    const seconds = firsts.length === 0 ? NONE : this.hasInAll(other);
    const byScope = seconds.length > FEW ? groupBy(seconds, ({namespace}) => namespace) : undefined;
    const pairs: Together[] = [];
    for (const first of firsts) {
      const partners =
        byScope && first.namespace
          ? [...(byScope.get(first.namespace) ?? []), ...(byScope.get(undefined) ?? [])]
          : seconds;
      for (const second of partners) {
        const namespace = first.namespace ?? second.namespace;
        if ((second.namespace ?? namespace) === namespace && !(first.inherited && second.inherited))
          pairs.push({first, second, namespace});
      }
    }
    return pairs;
  }
}

export const coversName = ({names}: Held, name: string): boolean => !names || names.includes(name);
export const coversNamespace = (held: Held, namespace: string): boolean => (held.namespace ?? namespace) === namespace;

/** A POST carries no name, so resourceNames never allow one. */
export const usable = (held: Held): boolean => !(held.names && held.right.verb === 'create' && !held.right.subresource);

/** Server-side apply creates by name, which a POST cannot, and returns what it stored. */
export const appliedByName = (holder: Holder, create: Permission, patch: Permission): Together[] =>
  holder.hasInAll(create).some(({names}) => names)
    ? holder.hasBoth(create, patch).filter(({first, second}) => first.names?.some(name => coversName(second, name)))
    : [];
