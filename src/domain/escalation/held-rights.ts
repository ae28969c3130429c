// What one identity holds, asked in the terms that the techniques use.
import type {Binding} from '../../kube/objects.ts';
import {groupBy, perObject} from '../../util/collections.ts';
import type {Bound} from '../rbac/grants.ts';
import {ALL_RIGHTS, type GivenRight, givesAllRights, type Permission, permissionsIn} from './permissions.ts';

/** A right with the binding that gives it. It is `inherited` if that binding names a group that the identity is in. */
export type HeldRight = GivenRight & {binding: Binding; namespace?: string; inherited: boolean};

/** Two rights that can be used together, in `namespace` or else cluster-wide. */
export type RightPair = {first: HeldRight; second: HeldRight; namespace?: string};

type BoundPermissions = {binding: Binding; permissions: ReadonlyMap<Permission, GivenRight[]>};

const NONE: readonly HeldRight[] = [];
/** Beyond this many rights, partners are looked up by namespace instead of trying every pair. */
const MOST_PAIRED_DIRECTLY = 8;

function grantsIn(bound: readonly Bound[]): BoundPermissions[] {
  const grants: BoundPermissions[] = [];
  for (const {binding, role} of bound) {
    if (!role) continue;
    const permissions = permissionsIn(role);
    // Whatever else a cluster admin may do is a longer way to where they are already.
    if (!binding.namespace && givesAllRights(role))
      grants.push({binding, permissions: new Map([[ALL_RIGHTS, permissions.get(ALL_RIGHTS) ?? []]])});
    else if (permissions.size > 0) grants.push({binding, permissions});
  }
  return grants;
}

function rightsIn(grants: readonly BoundPermissions[], wanted: Permission, inherited: boolean): readonly HeldRight[] {
  let held: HeldRight[] | undefined;
  for (const {binding, permissions} of grants) {
    const {namespace} = binding;
    const given = permissions.get(wanted);
    if (!given || (wanted.clusterScoped && namespace)) continue;
    held ??= [];
    for (const {right, names} of given) held.push({right, names, binding, namespace, inherited});
  }
  return held ?? NONE;
}

const grantsOfGroup = perObject(grantsIn);

export class HeldRights {
  private readonly ownGrants: BoundPermissions[];
  private readonly inheritedGrants: BoundPermissions[] = [];
  private byNamespace?: Map<string | undefined, Bound[]>;

  /** `ofGroups` only serves to complete a right that is split, since each group has moves of its own. */
  constructor(
    private readonly bound: readonly Bound[],
    private readonly ofGroups: readonly (readonly Bound[])[] = [],
  ) {
    this.ownGrants = grantsIn(bound);
    for (const ofGroup of ofGroups) for (const grant of grantsOfGroup(ofGroup)) this.inheritedGrants.push(grant);
  }

  /** Its RoleBindings in one namespace or, without one, all its bindings. Those of its groups are included. */
  boundIn(namespace: string | undefined): readonly Bound[] {
    if (!namespace) return this.bound.concat(...this.ofGroups);
    this.byNamespace ??= groupBy(this.boundIn(undefined), ({binding}) => binding.namespace);
    return this.byNamespace.get(namespace) ?? [];
  }

  own(wanted: Permission): readonly HeldRight[] {
    return rightsIn(this.ownGrants, wanted, false);
  }

  ownOrInherited(wanted: Permission): readonly HeldRight[] {
    const own = this.own(wanted);
    const inherited = rightsIn(this.inheritedGrants, wanted, true);
    return inherited.length === 0 ? own : own.concat(inherited);
  }

  includesAny(wanted: readonly Permission[]): boolean {
    return wanted.some(each => this.ownOrInherited(each).length > 0);
  }

  /** Both rights in one scope, from the same binding or from two. At least one of them is the identity's own. */
  pairs(one: Permission, other: Permission): RightPair[] {
    const firsts = this.ownOrInherited(one);
    if (firsts.length === 0) return [];
    const seconds = this.ownOrInherited(other);
    const byScope = seconds.length > MOST_PAIRED_DIRECTLY ? groupBy(seconds, ({namespace}) => namespace) : undefined;
    const pairs: RightPair[] = [];
    for (const first of firsts) {
      const partners =
        byScope && first.namespace
          ? [...(byScope.get(first.namespace) ?? []), ...(byScope.get(undefined) ?? [])]
          : seconds;
      for (const second of partners) {
        const namespace = first.namespace ?? second.namespace;
        const inOneScope = (second.namespace ?? namespace) === namespace;
        if (inOneScope && !(first.inherited && second.inherited)) pairs.push({first, second, namespace});
      }
    }
    return pairs;
  }
}

export const coversName = ({names}: HeldRight, name: string): boolean => !names || names.includes(name);
export const coversNamespace = (held: HeldRight, namespace: string): boolean =>
  (held.namespace ?? namespace) === namespace;

/** A POST carries no name, so resourceNames never allow one. */
export const usable = ({names, right}: HeldRight): boolean => !(names && right.verb === 'create' && !right.subresource);

/** Server-side apply creates by name, which a POST cannot, and returns what it stored. */
export function appliedByName(rights: HeldRights, create: Permission, patch: Permission): RightPair[] {
  if (!rights.ownOrInherited(create).some(({names}) => names)) return [];
  return rights.pairs(create, patch).filter(({first, second}) => first.names?.some(name => coversName(second, name)));
}
