// The two techniques that rewrite RBAC itself. Writing bindings or roles without `bind` or `escalate` is no path:
// the server refuses to grant what the writer does not already hold.
import {right} from '../model/access.ts';
import type {Role} from '../model/objects.ts';
import {RBAC_GROUP} from '../model/ref.ts';
import {itemsOf} from '../model/state.ts';
import {rightsTo} from '../rbac/dangers.ts';
import {findRole, roleIsMissing, roleRefOf} from '../rbac/grants.ts';
import {EVERYTHING, ruleAllows} from '../rbac/matcher.ts';
import {
  coversName,
  coversNamespace,
  type Held,
  type Holder,
  type Permission,
  permission,
  type Together,
} from './holder.ts';
import {ADMIN, isImagined, type Move, type Place, type Places} from './places.ts';

const type = (plural: string): string => `${plural}.${RBAC_GROUP}`;
const create = (plural: string, scope?: 'cluster'): Permission => permission([right('create', type(plural))], scope);
const edit = (plural: string, scope?: 'cluster'): Permission =>
  permission(rightsTo(['patch', 'update'], [type(plural)]), scope);

const BIND_CLUSTER_ROLES = permission([right('bind', type('clusterroles'))]);
const BIND_ROLES = permission([right('bind', type('roles'))]);
const CREATE_ROLE_BINDINGS = create('rolebindings');
const CREATE_BINDINGS = [create('clusterrolebindings', 'cluster'), CREATE_ROLE_BINDINGS];
const EDIT_BINDINGS = [edit('clusterrolebindings', 'cluster'), edit('rolebindings')];
const ROLE_WRITES = [
  {
    kind: 'ClusterRole',
    escalate: permission([right('escalate', type('clusterroles'))], 'cluster'),
    create: create('clusterroles', 'cluster'),
    edit: edit('clusterroles', 'cluster'),
  },
  {
    kind: 'Role',
    escalate: permission([right('escalate', type('roles'))]),
    create: create('roles'),
    edit: edit('roles'),
  },
];

const usesOf = ({first, second}: Together): Held[] => [first, second];

function holding(places: Places, role: Role, namespace: string | undefined): Place {
  const hasAllRights = role.rules.some(rule => ruleAllows(rule, EVERYTHING));
  return places.holderOf(hasAllRights ? undefined : role, namespace);
}

/** Where a new binding to a ClusterRole leads. */
function clusterRoleTargets(places: Places, {first: bind, second: write, namespace}: Together): Place[] {
  const clusterWide = write.right.resource === 'clusterrolebindings';
  if (!bind.names) return [clusterWide ? ADMIN : places.anyNamespaceAdmin(namespace)];
  const scopes = clusterWide || namespace ? [namespace] : [...places.state.namespaces.items.keys()];
  return bind.names
    .flatMap(name => places.state.clusterRoles.items.get(name) ?? [])
    .flatMap(role => scopes.map(scope => holding(places, role, scope)));
}

/** roleRef cannot be changed, so editing a binding means joining it. */
function joinedBindings(places: Places, together: Together): Move[] {
  const {first: bind, second: write, namespace} = together;
  const bindings = itemsOf(
    write.right.resource === 'clusterrolebindings' ? places.state.clusterRoleBindings : places.state.roleBindings,
  );
  return bindings.flatMap(binding => {
    const reachable =
      (!namespace || binding.namespace === namespace) &&
      coversName(write, binding.name) &&
      coversName(bind, binding.roleRef.name);
    const role =
      reachable && `${binding.roleRef.kind.toLowerCase()}s` === bind.right.resource
        ? findRole(places.state, roleRefOf(binding))
        : undefined;
    return role
      ? {
          to: holding(places, role, binding.namespace),
          uses: usesOf(together),
          through: `joining binding ${binding.name}`,
        }
      : [];
  });
}

export function bindMoves(holder: Holder, places: Places): Move[] {
  const inScope = ({first, second}: Together): boolean =>
    second.right.resource === 'rolebindings' || (first.right.resource === 'clusterroles' && !first.namespace);
  const pairs = (writes: Permission[]): Together[] =>
    [BIND_CLUSTER_ROLES, BIND_ROLES]
      .flatMap(bind => writes.flatMap(write => holder.hasBoth(bind, write)))
      .filter(inScope);
  const creating = pairs(CREATE_BINDINGS).filter(({second}) => !second.names);
  const created = creating.flatMap(together => {
    const targets =
      together.first.right.resource === 'roles'
        ? [places.anyRole(together.namespace, together.first.names)]
        : clusterRoleTargets(places, together);
    return targets.map(to => ({to, uses: usesOf(together)}));
  });
  // Joining adds nothing where the same two bindings already allow creating.
  const editing = pairs(EDIT_BINDINGS).filter(
    ({first, second}) =>
      !creating.some(
        other =>
          other.first.binding === first.binding &&
          other.second.binding === second.binding &&
          other.second.right.resource === second.right.resource,
      ),
  );
  return [...created, ...editing.flatMap(together => joinedBindings(places, together))];
}

/** The role that gets the new rights must reach the holder: bound already, aggregated into one that is, or bindable. */
export function escalateMoves(holder: Holder, places: Places): Move[] {
  return ROLE_WRITES.flatMap(({kind, escalate, create: creates, edit: edits}) => {
    const editing = holder.hasBoth(escalate, edits);
    const creating = holder.hasBoth(escalate, creates).filter(({first, second}) => !first.names && !second.names);
    return [...editing, ...creating].flatMap(together => {
      const {first, second} = together;
      const creatingOne = second.right.verb === 'create';
      const reaching = holder.bound.filter(({binding, role}) => {
        if (binding.roleRef.kind !== kind || isImagined(binding)) return false;
        if (
          binding.namespace &&
          !(coversNamespace(first, binding.namespace) && coversNamespace(second, binding.namespace))
        )
          return false;
        if (creatingOne) return roleIsMissing(places.state, binding) || role?.aggregates !== undefined;
        return role !== undefined && coversName(first, role.name) && coversName(second, role.name);
      });
      const widened = reaching.map(
        ({binding}): Move => ({
          to: places.holderOf(undefined, binding.namespace),
          uses: usesOf(together),
          through: `${kind} ${binding.roleRef.name}, which it holds`,
        }),
      );
      return kind === 'Role' ? [...widened, ...widenedThenBound(holder, places, together)] : widened;
    });
  });
}

function widenedThenBound(holder: Holder, places: Places, escalation: Together): Move[] {
  if (escalation.first.names || escalation.second.names) return [];
  return holder
    .hasBoth(BIND_ROLES, CREATE_ROLE_BINDINGS)
    .filter(
      binding =>
        !binding.first.names &&
        !binding.second.names &&
        (binding.namespace ?? escalation.namespace) === (escalation.namespace ?? binding.namespace),
    )
    .map(binding => ({
      to: places.anyNamespaceAdmin(binding.namespace ?? escalation.namespace),
      uses: [...usesOf(escalation), ...usesOf(binding)],
    }));
}
