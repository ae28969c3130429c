// What is known of a contained user: its groups, and whether it has any right to write.

import {lacks} from '../../core/query.ts';
import {itemsOf, type State} from '../../core/state.ts';
import {type Identity, READ_VERBS} from '../../kube/access.ts';
import type {PolicyRule} from '../../kube/objects.ts';
import type {Named} from '../../kube/ref.ts';
import {tokenKey} from '../../kube/token-rules.ts';
import {unique, when} from '../../util/collections.ts';
import {actorsOf} from '../activity/requests.ts';
import {accessEntries} from '../cloud/logins.ts';
import {openInCloud} from '../people/standing-access.ts';
import {groupsThrough, iamMappings, mapsTo} from '../rbac/aws-auth.ts';
import {boundTo, boundToIdentity, RBAC_KINDS, type RbacKind} from '../rbac/grants.ts';
import {account, group, identityOf, impliedGroups, MASTERS, NODES, nodeNameOf, user} from '../rbac/subjects.ts';
import type {ContainKind} from './kinds.ts';
import type {Link} from './link.ts';
import {quarantineMarks} from './quarantine.ts';

/** Anyone may create the reviews of these groups, and they change nothing. */
const REVIEW_GROUPS = ['authentication.k8s.io', 'authorization.k8s.io'];

const allowsWrites = ({verbs, apiGroups = [], nonResourceURLs}: PolicyRule): boolean =>
  !nonResourceURLs &&
  verbs.some(verb => !READ_VERBS.includes(verb)) &&
  apiGroups.some(group => !REVIEW_GROUPS.includes(group));

/** A role that could not be read may allow anything. */
function mayWrite(state: State<RbacKind>, identity: Identity): boolean {
  if (identity.groups.includes(MASTERS) || lacks(state, RBAC_KINDS)) return true;
  return boundToIdentity(state, identity).some(({role}) => role?.rules.some(allowsWrites));
}

export const accountMayWrite = (state: State<RbacKind>, at: Named): boolean => mayWrite(state, identityOf(account(at)));

/** Only a credential says which groups a user is in. `groupsKnown` is false where none of its credentials was seen. */
export type Suspect = {user: string; groups: string[]; groupsKnown: boolean};

export function suspectOf(state: State<ContainKind>, name: string, links: readonly Link[]): Suspect {
  const credentials = [
    ...links.flatMap(link => (link.user === name && link.works !== false && link.groups ? [link.groups] : [])),
    // Whoever impersonates a user picks its groups, so those requests show nothing.
    ...actorsOf(state, user(name))
      .filter(({impersonatedBy}) => !impersonatedBy)
      .map(({groups}) => groups),
    ...mappingsOf(state, name).map(({groups}) => groups),
    ...accessEntries(state)
      .filter(entry => mapsTo(entry, user(name)))
      .map(entry => groupsThrough(entry, name)),
    ...when(nodeNameOf(name), [NODES]),
  ];
  const memberships = itemsOf(state.openshiftGroups).filter(({users}) => users.includes(name));
  const listed = [
    ...memberships.map(group => group.name),
    ...itemsOf(state.members).flatMap(member => (member.user === name ? member.groups : [])),
  ];
  const groups = unique([...credentials.flat(), ...listed, ...impliedGroups(user(name))]);
  return {user: name, groups, groupsKnown: credentials.length > 0};
}

export const mappingsOf = (state: State<'awsAuth'>, name: string): {groups: string[]}[] =>
  iamMappings(state)
    .filter(mapping => mapsTo(mapping, user(name)))
    .map(mapping => ({groups: groupsThrough(mapping, name)}));

/** Whether anything in the cluster or the log has heard of the start. If not, its name may be mistyped. */
export function isKnown(state: State<ContainKind>, root: Link): boolean {
  if (root.children.length > 0 || root.works === true || root.request) return true;
  if (root.kind === 'Token')
    return root.works === null || state.bootstrapTokens.items.has(tokenKey(root.name)) || isLogged(state, root);
  if (root.kind === 'ServiceAccount' && root.works === null) return true;
  const subject = root.kind === 'Group' ? group(root.name) : user(root.user ?? '');
  return (
    isLogged(state, root) ||
    boundTo(state, subject).length > 0 ||
    mappingsOf(state, subject.name).length > 0 ||
    openInCloud(state, subject).length > 0 ||
    itemsOf(state.members).some(member => member.user === subject.name) ||
    itemsOf(state.openshiftGroups).some(({users}) => users.includes(subject.name)) ||
    quarantineMarks(state).some(mark => mark.user === subject.name)
  );
}

const isLogged = (state: State<'log'>, {kind, name, user: username = ''}: Link): boolean =>
  actorsOf(state, kind === 'Group' ? group(name) : user(username)).length > 0;
