// What-if for a plan: the roles, bindings and accounts as its steps would leave them.

import {withObjects, withoutObjects} from '../../core/overlay.ts';
import type {Step} from '../../core/plan.ts';
import {withPatch} from '../../core/plan.ts';
import type {State} from '../../core/state.ts';
import type {Binding, Role} from '../../kube/objects.ts';
import {keyOf, type ObjectKind, type Ref} from '../../kube/ref.ts';
import type {RbacKind} from '../rbac/grants.ts';

const RBAC_SLICES: Partial<Record<ObjectKind, RbacKind>> = {
  Role: 'roles',
  ClusterRole: 'clusterRoles',
  RoleBinding: 'roleBindings',
  ClusterRoleBinding: 'clusterRoleBindings',
};

export const changesRbac = ({target}: Step): boolean => target.kind in RBAC_SLICES;

export function rbacObjectAt(state: State<RbacKind>, target: Ref<ObjectKind>): Role | Binding | undefined {
  const kind = RBAC_SLICES[target.kind];
  return kind && state[kind].items.get(keyOf(target));
}

/** Undefined if the step deletes it. State keeps `rules` and `subjects` where the API has them, so a patch applies. */
export function objectAfter<T extends Role | Binding>(object: T, step: Step): T | undefined {
  if (step.op === 'delete') return undefined;
  return step.op === 'patch' ? withPatch(object, step.patch) : object;
}

function afterStep<S extends State<RbacKind | 'accounts'>>(state: S, step: Step): S {
  if (step.op === 'create') return withObjects(state, [step.body]);
  if (step.op === 'delete') return withoutObjects(state, [step.target]);
  const kind = RBAC_SLICES[step.target.kind];
  const object = rbacObjectAt(state, step.target);
  if (!kind || !object) return state;
  const items = new Map<string, unknown>(state[kind].items).set(keyOf(object), objectAfter(object, step));
  return {...state, [kind]: {...state[kind], items}};
}

export const afterSteps = <S extends State<RbacKind | 'accounts'>>(state: S, steps: readonly Step[]): S =>
  steps.reduce(afterStep, state);
