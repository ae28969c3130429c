// What a contained identity has read or can still read. Nothing revokes that, so it is listed.

import {type Advice, advice} from '../../core/command.ts';
import {itemsOf, minorVersion, provesAbsence, type State} from '../../core/state.ts';
import {type Identity, READ_VERBS, right} from '../../kube/access.ts';
import type {PolicyRule} from '../../kube/objects.ts';
import {keyOf, type Named} from '../../kube/ref.ts';
import {some} from '../../text/words.ts';
import {unique, uniqueBy, when} from '../../util/collections.ts';
import {logOf} from '../activity/requests.ts';
import {boundToIdentity, type RbacKind} from '../rbac/grants.ts';
import {ruleApplies} from '../rbac/matcher.ts';
import {MASTERS, NODES, nodeNameOf} from '../rbac/subjects.ts';
import type {Suspect} from './identity.ts';
import type {ContainKind} from './kinds.ts';
import type {Link} from './link.ts';

/** As NAMESPACE/NAME: those of its pods, and of their persistent volumes. */
export function secretsOfNode(state: State<'pods' | 'persistentVolumes'>, node: string): string[] {
  const pods = itemsOf(state.pods).filter(pod => pod.node === node);
  const claims = new Set(pods.flatMap(({namespace, claims = []}) => claims.map(name => keyOf({namespace, name}))));
  return unique([
    ...pods.flatMap(({namespace, secrets}) => secrets.map(name => keyOf({namespace, name}))),
    ...itemsOf(state.persistentVolumes).flatMap(({claim = '', secrets}) => (claims.has(claim) ? secrets : [])),
  ]);
}

export function secretText({namespace, name}: Partial<Named>): string {
  if (name) return namespace ? keyOf({namespace, name}) : `every Secret named ${name}`;
  return namespace ? `every Secret in ${namespace}` : 'every Secret';
}

function secretsByRbac(state: State<RbacKind>, identity: Identity): Partial<Named>[] {
  if (identity.groups.includes(MASTERS)) return [{}];
  const readsSecrets = (rule: PolicyRule): boolean =>
    READ_VERBS.some(verb => ruleApplies(rule, right(verb, 'secrets')));
  return boundToIdentity(state, identity).flatMap(({binding, role}) =>
    (role?.rules ?? [])
      .filter(readsSecrets)
      .flatMap(rule => (rule.resourceNames ?? [undefined]).map(name => ({namespace: binding.namespace, name}))),
  );
}

function secretsRead(state: State<'log'>, users: readonly string[]): Partial<Named>[] {
  const reads = logOf(state)?.secretReads ?? [];
  return reads
    .filter(({user, realUser}) => users.includes(user) || users.includes(realUser ?? ''))
    .map(({namespace, name}) => ({namespace, name}));
}

export const removalAdvice = (node: string): Advice =>
  advice(`Remove the pods of ${node} and its Node`, [
    'gatehouse',
    'contain',
    `node/${node}`,
    '--include',
    `node/${node}`,
  ]);

function stillReads(state: State<'version'>, {user}: Suspect, links: readonly Link[]): string {
  const ends = links
    .flatMap(link => (link.user === user && link.expires) || [])
    .sort()
    .at(-1);
  const until = `until ${ends ?? 'its credential ends (a certificate usually lasts a year)'}`;
  if (!nodeNameOf(user)) return `${user} can still read whatever its bindings and its groups allow, ${until}.`;
  const readsEveryPod = (minorVersion(state) ?? Number.POSITIVE_INFINITY) <= 31;
  const pods = readsEveryPod ? 'every Node and every pod with its environment' : 'its Node and its pods';
  return `${user} can still read ${pods}, all Services and CSRs, and what RBAC gives to ${NODES}, ${until}.`;
}

export function secretsToRotate(state: State<ContainKind>, suspects: Suspect[], links: Link[]): Partial<Named>[] {
  const nodes = suspects.flatMap(({user}) => nodeNameOf(user) ?? []);
  const mounted = nodes.flatMap(node => secretsOfNode(state, node)).map(key => key.split('/'));
  const secrets = [
    ...mounted.map(([namespace, name]) => ({namespace, name})),
    ...suspects.flatMap(suspect => secretsByRbac(state, suspect)),
    ...secretsRead(state, unique(links.flatMap(link => (link.mintedByNode ? [] : (link.user ?? []))))),
  ];
  return uniqueBy(secrets, secretText);
}

type Contained = {suspects: Suspect[]; links: Link[]; nodesThatStay: string[]};

/** A node reads the new values too, so its pods and its Node must go before anything is rotated. */
export function survivingReads(
  state: State<ContainKind>,
  {suspects, links, nodesThatStay}: Contained,
): (string | Advice)[] {
  const nodes = suspects.flatMap(({user}) => nodeNameOf(user) ?? []);
  const inReach = unique(suspects.flatMap(suspect => secretsByRbac(state, suspect)).map(secretText));
  const secrets = secretsToRotate(state, suspects, links).map(secretText);
  const first = nodesThatStay
    .map(removalAdvice)
    .map(({text, commands}) => ({text: `${text} before you rotate Secrets, or it can read the new values`, commands}));
  const hasClaims = itemsOf(state.pods).some(({node = '', claims}) => claims && nodes.includes(node));
  return [
    ...suspects.map(suspect => stillReads(state, suspect, links)),
    ...(secrets.length > 0 ? first : []),
    ...when(inReach.length > 0, `RBAC lets it read ${some(inReach, 8)}. Take that right away before you rotate them.`),
    ...when(secrets.length > 0, `Rotate these Secrets: ${some(secrets, 30)}.`),
    ...when(
      nodes.length > 0 && !provesAbsence(state.pods),
      'Pods could not be read, so which Secrets to rotate is unknown.',
    ),
    ...when(
      hasClaims && !provesAbsence(state.persistentVolumes),
      'PersistentVolumes could not be read, so their Secrets are not listed.',
    ),
  ];
}
