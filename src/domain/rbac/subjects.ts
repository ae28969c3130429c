import type {Identity} from '../../kube/access.ts';
import type {Subject} from '../../kube/objects.ts';
import {type Named, refText} from '../../kube/ref.ts';
import {Failure} from '../../util/failure.ts';

export const MASTERS = 'system:masters';
export const AUTHENTICATED = 'system:authenticated';
const UNAUTHENTICATED = 'system:unauthenticated';
const OAUTH_USERS = 'system:authenticated:oauth';
export const ANONYMOUS = 'system:anonymous';
export const ALL_ACCOUNTS = 'system:serviceaccounts';
export const NODES = 'system:nodes';
export const NODE_USER_PREFIX = 'system:node:';
const ACCOUNT_USER_PREFIX = 'system:serviceaccount:';

export const user = (name: string): Subject => ({kind: 'User', name});
export const group = (name: string): Subject => ({kind: 'Group', name});
export const account = ({name, namespace}: Named): Subject => ({kind: 'ServiceAccount', name, namespace});

/** A User named `system:serviceaccount:NS:NAME` is that account. */
export function canonical(subject: Subject): Subject {
  if (subject.kind !== 'User' || !subject.name.startsWith(ACCOUNT_USER_PREFIX)) return subject;
  const [namespace, name, ...more] = subject.name.slice(ACCOUNT_USER_PREFIX.length).split(':');
  return namespace && name && more.length === 0 ? account({namespace, name}) : subject;
}

export const principalKey = (subject: Subject): string => refText(canonical(subject));

export function usernameOf({kind, name, namespace}: Subject): string | undefined {
  if (kind === 'Group') return undefined;
  return kind === 'User' ? name : `${ACCOUNT_USER_PREFIX}${namespace}:${name}`;
}

export const nodeNameOf = (username: string): string | undefined =>
  username.startsWith(NODE_USER_PREFIX) ? username.slice(NODE_USER_PREFIX.length) : undefined;

/** The groups that a subject is in whatever its credential says. */
export function impliedGroups(subject: Subject): string[] {
  const {kind, name, namespace} = canonical(subject);
  if (kind === 'ServiceAccount') return [`${ALL_ACCOUNTS}:${namespace}`, ALL_ACCOUNTS, AUTHENTICATED];
  if (kind === 'User') return [name === ANONYMOUS ? UNAUTHENTICATED : AUTHENTICATED];
  if (name === AUTHENTICATED || name === UNAUTHENTICATED) return [];
  const parent = /^(system:serviceaccounts|system:bootstrappers):/.exec(name)?.[1];
  return parent ? [parent, AUTHENTICATED] : [AUTHENTICATED];
}

export const identityOf = (subject: Subject): Identity => ({
  user: usernameOf(subject),
  groups: subject.kind === 'Group' ? [subject.name, ...impliedGroups(subject)] : impliedGroups(subject),
});

export const subjectsOf = (identity: Identity): Subject[] => [
  ...(identity.user ? [user(identity.user)] : []),
  ...[...new Set(identity.groups)].map(group),
];

export function isEveryone({kind, name}: Subject): boolean {
  if (kind === 'User') return name === ANONYMOUS;
  return kind === 'Group' && [AUTHENTICATED, OAUTH_USERS, UNAUTHENTICATED, ALL_ACCOUNTS].includes(name);
}

export const isAnonymous = ({kind, name}: Subject): boolean => name === (kind === 'User' ? ANONYMOUS : UNAUTHENTICATED);

const MEANINGS = new Map([
  [`Group/${AUTHENTICATED}`, 'everyone who can log in, every pod included'],
  [`Group/${OAUTH_USERS}`, 'on OpenShift, every person who can log in'],
  [`Group/${UNAUTHENTICATED}`, 'anyone who can reach the server, with no credential'],
  [`User/${ANONYMOUS}`, 'anyone who can reach the server, with no credential'],
  [`Group/${ALL_ACCOUNTS}`, 'every ServiceAccount, so every pod'],
  [`Group/${MASTERS}`, 'bypasses RBAC altogether'],
  [`Group/${NODES}`, 'every kubelet'],
  ['Group/system:bootstrappers', 'every bootstrap token'],
  ['Group/system:bootstrappers:kubeadm:default-node-token', "every token made with kubeadm's defaults"],
]);

/** The namespace, if this is the group of all the accounts in one. */
export const namespaceOfGroup = ({kind, name}: Subject): string | undefined =>
  kind === 'Group' && name.startsWith(`${ALL_ACCOUNTS}:`) ? name.slice(ALL_ACCOUNTS.length + 1) : undefined;

export function meaningOf(subject: Subject): string | undefined {
  if (!subject.name.startsWith('system:')) return undefined;
  const namespace = namespaceOfGroup(subject);
  if (namespace !== undefined) return `every ServiceAccount in ${namespace}`;
  return MEANINGS.get(refText(subject));
}

/** For columns, where `ServiceAccount/` would take a fifth of the screen. It is valid as a SUBJECT. */
export const shortText = (subject: Subject): string =>
  subject.kind === 'ServiceAccount' ? `sa/${subject.namespace}/${subject.name}` : refText(subject);

/** Whether the text gives a subject's kind, and is not just a bare name. */
export const isSubjectText = (text: string): boolean =>
  /^((user|group|serviceaccount|sa)\/|system:serviceaccount:)/i.test(text);

export function parseSubject(text: string): Subject {
  const [, kind = '', rest = ''] = /^(user|group|serviceaccount|sa)\/(.+)$/is.exec(text) ?? [];
  if (kind.toLowerCase() === 'user') return canonical(user(rest));
  if (kind.toLowerCase() === 'group') return group(rest);
  const [namespace, name, ...more] = rest.split('/');
  if (namespace && name && more.length === 0) return account({namespace, name});
  const byUsername = canonical(user(text));
  if (byUsername.kind === 'ServiceAccount') return byUsername;
  throw new Failure(
    `"${text}" is not a subject; write User/NAME, Group/NAME, ServiceAccount/NS/NAME or system:serviceaccount:NS:NAME`,
  );
}
