// What still lets someone in once no binding names them.
import {type Advice, advice} from '../../core/command.ts';
import {itemsOf, only, type State} from '../../core/state.ts';
import type {Actor} from '../../kube/logged.ts';
import type {Subject} from '../../kube/objects.ts';
import {keyOf, refText} from '../../kube/ref.ts';
import {since} from '../../text/time.ts';
import {count, some} from '../../text/words.ts';
import {unique, when} from '../../util/collections.ts';
import {actorsOf} from '../activity/requests.ts';
import {natureOf} from '../identity/credential.ts';
import {groupsThrough, iamMappings, mapsTo, sharedMappings} from '../rbac/aws-auth.ts';
import {dangersOf, reachesAccountTokens} from '../rbac/dangers.ts';
import {type Bound, boundTo, type RbacKind} from '../rbac/grants.ts';
import {group, MASTERS} from '../rbac/subjects.ts';
import {type DirectoryKind, directoryEntry} from './directory.ts';
import {openshiftGroupsOf} from './memberships.ts';
import type {PersonItem} from './schema.ts';

/** The user of kubeadm's super-admin.conf. */
const SUPER_ADMIN = 'kubernetes-super-admin';

const validCertificates = (state: State<DirectoryKind>, subject: Subject, now: number): PersonItem['certificates'] =>
  directoryEntry(state, subject).certificates.filter(({expires}) => since(expires, now) < 0);

/** What keeps a subject in system:masters, where no binding is needed. */
export type MastersSource = 'certificate' | 'elsewhere';

function mastersInLog(state: State<DirectoryKind>, subject: Subject): MastersSource | undefined {
  const isMaster = ({groups, impersonatedBy}: Actor): boolean => groups.includes(MASTERS) && !impersonatedBy;
  const ids = actorsOf(state, subject)
    .filter(isMaster)
    .flatMap(({credentials}) => [...credentials.keys()]);
  if (ids.some(id => id.startsWith('X509SHA256='))) return 'certificate';
  const isMapped = iamMappings(state).some(mapping => mapsTo(mapping, subject) && mapping.groups.includes(MASTERS));
  if (ids.length === 0 || isMapped) return undefined;
  // Before 1.32 the log gives a certificate no id, and hardly anything else is put in that group.
  return ids.includes('') ? 'certificate' : 'elsewhere';
}

export function mastersSource(
  state: State<DirectoryKind | 'self'>,
  subject: Subject,
  now: number,
): MastersSource | undefined {
  if (subject.kind === 'Group') return subject.name === MASTERS && !only(state.awsAuth) ? 'certificate' : undefined;
  const mine = only(state.self)?.credential;
  const isMine =
    mine && natureOf(mine).isCertificate && mine.subject === subject.name && mine.groups?.includes(MASTERS);
  const isOnRecord = validCertificates(state, subject, now).some(({groups}) => groups.includes(MASTERS));
  if (isMine || isOnRecord || subject.name === SUPER_ADMIN) return 'certificate';
  const isShared = sharedMappings(state, subject).some(({groups}) => groups.includes(MASTERS));
  return mastersInLog(state, subject) ?? (isShared ? 'elsewhere' : undefined);
}

function groupsText(state: State<RbacKind>, names: readonly string[]): string {
  const gives = (name: string): string =>
    name === MASTERS ? 'gives everything' : count(boundTo(state, group(name)).length, 'binding');
  return names.map(name => `${name} (${gives(name)})`).join(', ');
}

export const sharedMappingWarnings = (state: State<RbacKind | 'awsAuth'>, subject: Subject): string[] =>
  sharedMappings(state, subject).map(mapping => {
    const groups = subject.kind === 'Group' ? [] : groupsThrough(mapping, subject.name);
    const inGroups = groups.length > 0 ? `, in ${groupsText(state, groups)}` : '';
    const letsIn = `aws-auth still lets whoever can assume ${mapping.arn} in as ${subject.name}${inGroups}.`;
    return `${letsIn} Others share that entry, so it stays: take the role away from them in IAM.`;
  });

export function certificateNotes(state: State<RbacKind | DirectoryKind>, subject: Subject, now: number): string[] {
  return validCertificates(state, subject, now).map(({request, groups, expires}) => {
    const keeps = groups.length > 0 && subject.kind === 'User' ? ` It stays in ${groupsText(state, groups)}.` : '';
    return `The certificate from ${request} works until ${expires}, and cannot be revoked.${keeps}`;
  });
}

/** The groups with bindings that a user's logins carried, other than those that the cluster itself gave. */
export function loggedGroupNotes(state: State<RbacKind | DirectoryKind>, subject: Subject): string[] {
  if (subject.kind !== 'User') return [];
  const mappings = iamMappings(state).filter(mapping => mapsTo(mapping, subject));
  const givenHere = [
    ...mappings.flatMap(mapping => groupsThrough(mapping, subject.name)),
    ...openshiftGroupsOf(state, subject).map(({name}) => name),
  ];
  const logged = actorsOf(state, subject).flatMap(({groups, impersonatedBy}) => (impersonatedBy ? [] : groups));
  const kept = unique(logged)
    .filter(name => !name.startsWith('system:') && !givenHere.includes(name))
    .filter(name => boundTo(state, group(name)).length > 0);
  return when(kept.length > 0, `The log shows them in ${groupsText(state, kept)}, which still lets them in.`);
}

export const quarantineAdvice = (subject: Subject): Advice =>
  advice("To refuse that certificate's writes", ['gatehouse', 'contain', refText(subject)]);

export const UNSEEN_GROUPS =
  'They keep any access that their groups give them. Remove them from those groups in your identity provider. ' +
  'Kubernetes keeps no record of certificates issued over an hour ago.';

export function accountTokenAdvice(state: State<'accountTokens'>, held: readonly Bound[]): Advice[] {
  const reaching = held.filter(({binding, role}) => reachesAccountTokens(dangersOf(role, binding.namespace)));
  const scopes = unique(reaching.map(({binding}) => binding.namespace));
  const everywhere = scopes.includes(undefined);
  const lasting = itemsOf(state.accountTokens).filter(({namespace}) => everywhere || scopes.includes(namespace));
  const text = [
    `They could have taken the token of any account in ${everywhere ? 'any namespace' : some(scopes.map(String), 5)}.`,
    ...when(lasting.length > 0, `These never expire: ${some(lasting.map(keyOf), 8)}.`),
    'Recreating an account ends its tokens',
  ].join(' ');
  return when(scopes.length > 0, advice(text, ['gatehouse', 'accounts', 'contain', 'NAMESPACE/NAME']));
}
