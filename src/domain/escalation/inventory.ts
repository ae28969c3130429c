// The objects that a step can pick from, indexed by what limits a right: its namespace and its resourceNames.

import {itemsOf, minorVersion, type State} from '../../core/state.ts';
import type {AccountSecret, Pod, Role, Subject} from '../../kube/objects.ts';
import type {Named} from '../../kube/ref.ts';
import {groupBy, lazy, unique} from '../../util/collections.ts';
import type {Work} from '../../util/work.ts';
import {type Principal, principals} from '../rbac/grants.ts';
import {account, namespaceOfGroup} from '../rbac/subjects.ts';
import type {PathKind} from './kinds.ts';
import {mayHelpEscalate} from './permissions.ts';

export type Index<T> = {
  namespaces: string[];
  pick(namespace?: string, names?: string[]): T[];
  hasNoneIn?(namespace: string): boolean;
};

/** Nothing in it depends on what people hold. */
export type Inventory = {
  accounts: Index<Subject>;
  /** Those that hold a cloud's grant through their IAM role. */
  accountsInCloud: Index<Subject>;
  roles: Index<Role>;
  tokenSecrets: Index<AccountSecret>;
  /** With OpenShift's pull Secrets, whose password is a token too. */
  readableTokens: Index<AccountSecret>;
  /** Those that have not finished. */
  pods: Index<Pod>;
  nodeNames: string[];
  podsByNode: ReadonlyMap<string | undefined, Pod[]>;
};

export function byNamespace<T extends Named>(items: T[]): Index<T> {
  const groups = groupBy(items, ({namespace = ''}) => namespace);
  const byName = lazy(() => groupBy(items, ({name}) => name));
  return {
    namespaces: [...groups.keys()].filter(Boolean),
    hasNoneIn: namespace => !groups.has(namespace),
    pick(namespace, names) {
      if (!namespace) return names ? names.flatMap(name => byName().get(name) ?? []) : items;
      const there = groups.get(namespace) ?? [];
      return names ? there.filter(({name}) => names.includes(name)) : there;
    },
  };
}

/** The namespaces whose accounts all hold something of use, through their group. */
const namespacesWithGroupRights = (everyone: Principal[]): string[] =>
  everyone.flatMap(({subject, bound}) => {
    const namespace = namespaceOfGroup(subject);
    return namespace && bound.some(({role}) => mayHelpEscalate(role)) ? namespace : [];
  });

/** Accounts that no binding names differ only in their namespace's group, so one stands for all that are alike. */
function accountIndex(bound: Index<Subject>, existing: Index<Named>, withGroupRights: string[]): Index<Subject> {
  return {
    namespaces: unique([...bound.namespaces, ...existing.namespaces, ...withGroupRights, 'default']),
    pick(namespace, names) {
      if (!names)
        return [...bound.pick(namespace), account(existing.pick(namespace)[0] ?? {namespace, name: 'default'})];
      if (namespace) return names.map(name => account({namespace, name}));
      return names.flatMap(name => [
        ...bound.pick(undefined, [name]),
        ...withGroupRights.map(at => account({namespace: at, name})),
        account(existing.pick(undefined, [name])[0] ?? {namespace: 'default', name}),
      ]);
    },
  };
}

const isAccountInCloud = ({subject, bound}: Principal): boolean =>
  subject.kind === 'ServiceAccount' && bound.some(({binding}) => binding.origin);

/** From this release on, the server refuses a token that is labelled as invalid. */
const INVALIDATES_TOKENS_FROM = 29;

export function* inventoryOf(state: State<PathKind>): Work<Inventory> {
  const everyone = (yield* principals.work(state)).values;
  const boundAccounts = everyone.map(({subject}) => subject).filter(({kind}) => kind === 'ServiceAccount');
  const existingAccounts = byNamespace(itemsOf(state.accounts));
  const accounts = accountIndex(byNamespace(boundAccounts), existingAccounts, namespacesWithGroupRights(everyone));
  yield;
  const pods = itemsOf(state.pods).filter(({phase}) => phase !== 'Succeeded' && phase !== 'Failed');
  const podsByNode = groupBy(pods, ({node}) => node);
  yield;
  const ignoresInvalidation = (minorVersion(state) ?? INVALIDATES_TOKENS_FROM) < INVALIDATES_TOKENS_FROM;
  const tokens = itemsOf(state.accountTokens).filter(secret => ignoresInvalidation || !secret.invalidSince);
  return {
    accounts,
    accountsInCloud: byNamespace(everyone.filter(isAccountInCloud).map(({subject}) => subject)),
    roles: byNamespace(itemsOf(state.roles)),
    tokenSecrets: byNamespace(tokens),
    readableTokens: byNamespace([...tokens, ...itemsOf(state.dockercfgSecrets).filter(secret => secret.account)]),
    pods: byNamespace(pods),
    nodeNames: unique([...state.nodes.items.keys(), ...podsByNode.keys()]).flatMap(name => name || []),
    podsByNode,
  };
}
