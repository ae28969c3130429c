// Rights are judged by their effect; kubeadm's names appear only in the fix.

import {withObjects} from '../../core/overlay.ts';
import type {Step} from '../../core/plan.ts';
import {gapsIn} from '../../core/query.ts';
import type {State} from '../../core/state.ts';
import {type Identity, requestText} from '../../kube/access.ts';
import type {Subject} from '../../kube/objects.ts';
import {keyOf, refText} from '../../kube/ref.ts';
import {tokenIdOfUser} from '../../kube/token-rules.ts';
import {bindingCreation, freeName, roleCreation} from '../rbac/grant-manifests.ts';
import {allowingBinding, RBAC_KINDS, type RbacKind} from '../rbac/grants.ts';
import {JOIN_GROUP, type KubeadmGrant} from '../rbac/kubeadm.ts';
import {ruleAllows} from '../rbac/matcher.ts';
import {AUTHENTICATED, group} from '../rbac/subjects.ts';
import {commandsFor, NEW_TOKEN} from './advice.ts';
import type {JoinKind} from './context.ts';
import {broken, type JoinVerdict, ok, unknown} from './verdict.ts';

export const TOKEN_GROUPS = "the token's groups";

function grantSteps(state: State<RbacKind>, grant: KubeadmGrant, subjects: Subject[]): Step[] {
  const [first, ...others] = grant.rights;
  if (!first) return [];
  const {namespace} = first;
  const [roles, bindings] = namespace
    ? [state.roles, state.roleBindings]
    : [state.clusterRoles, state.clusterRoleBindings];
  const usual = roles.items.get(keyOf({name: grant.clusterRole ?? grant.binding, namespace}));
  // A role that has grown beyond its job is not handed out again.
  const fits =
    usual &&
    usual.rules.length === 1 &&
    grant.rights.every(right =>
      usual.rules.some(rule => ruleAllows(rule, right) && ![...rule.verbs, ...(rule.resources ?? [])].includes('*')),
    );
  const role = fits ? usual.name : freeName([roles], grant.binding, namespace);
  const binding = bindingCreation(
    {name: freeName([bindings], grant.binding, namespace), namespace},
    {kind: namespace ? 'Role' : 'ClusterRole', name: role},
    subjects,
  );
  return fits ? [binding] : [roleCreation(role, [first, ...others]), binding];
}

/** kubeadm's own subjects where they include this identity, else its narrowest group. */
function subjectsFor(grant: KubeadmGrant, identity: Identity): Subject[] {
  const included = grant.subjects.some(({kind, name}) =>
    kind === 'User' ? name === identity.user : identity.groups.includes(name),
  );
  return included
    ? grant.subjects
    : identity.groups
        .filter(name => name !== AUTHENTICATED)
        .slice(-1)
        .map(group);
}

export function holds(state: State<JoinKind>, identity: Identity, grant: KubeadmGrant, who: string): JoinVerdict {
  const missing = grant.rights.filter(right => !allowingBinding(state, identity, right));
  const [first] = grant.rights;
  const given = first && allowingBinding(state, identity, first);
  const describe = (rights: typeof missing): string =>
    rights[0] ? requestText({...rights[0], verb: rights.map(({verb}) => verb).join(', ')}) : '';
  if (missing.length === 0) return ok(`${who} may ${describe(grant.rights)}${given ? ` (${refText(given)})` : ''}`);
  const unread = gapsIn(
    state,
    first?.namespace ? RBAC_KINDS : ['clusterRoles', 'clusterRoleBindings'],
    first?.namespace,
  );
  if (unread.some(({coverage}) => coverage.is !== 'stale'))
    return unknown(`RBAC could not be read, so whether ${who} may ${describe(missing)} is unknown`);
  // Every token is in system:bootstrappers, so binding that group would give the right to all of them.
  const withGroup = {...identity, groups: [...identity.groups, JOIN_GROUP]};
  if (tokenIdOfUser(identity.user ?? '') && missing.every(right => allowingBinding(state, withGroup, right)))
    return broken(`the token is not in ${JOIN_GROUP}, so it may not ${describe(missing)}`, NEW_TOKEN);
  const steps = grantSteps(state, grant, subjectsFor(grant, identity));
  // A binding may have outlived its role.
  const withRole = afterFix(state, steps.slice(0, -1));
  const fixSteps = missing.every(right => allowingBinding(withRole, identity, right)) ? steps.slice(0, -1) : steps;
  return {...broken(`${who} may not ${describe(missing)}`, commandsFor(fixSteps)), fixSteps};
}

export const afterFix = (state: State<JoinKind>, steps: Step[] = []): State<JoinKind> =>
  withObjects(
    state,
    steps.flatMap(step => (step.op === 'create' ? step.body : [])),
  );
