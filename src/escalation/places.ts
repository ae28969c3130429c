// The nodes of the escalation graph. A place with no label is a hub, such as "any account in this namespace": it
// stands for a choice among its members, and saves an edge from every subject to every one of them.
import type {Identity} from '../model/access.ts';
import {groupBy, lazy, when} from '../model/collections.ts';
import type {Binding, Pod, Role, Subject} from '../model/objects.ts';
import {keyOf, type Named, refText} from '../model/ref.ts';
import {itemsOf, minorVersion, type State} from '../model/state.ts';
import {readToken, TOKEN_USER_PREFIX} from '../model/token-rules.ts';
import {accountIsMissing, type Bound, boundTo, boundToIdentity, principals, scopePhrase} from '../rbac/grants.ts';
import {
  AUTHENTICATED,
  account,
  canonical,
  group,
  impliedGroups,
  MASTERS,
  NODE_USER_PREFIX,
  NODES,
  nodeNameOf,
  user,
} from '../rbac/subjects.ts';
import {type Held, Holder, isRelevant} from './holder.ts';

export type Technique = {id: string; title: string; moves(holder: Holder, places: Places): Move[]};

export type Move = {
  to: Place;
  /** Without one the move is free: a hub's choice, or being in a group. */
  technique?: Pick<Technique, 'id' | 'title'>;
  uses?: readonly Held[];
  /** For a step that uses no binding: what gives it. */
  given?: string;
  through?: string;
  caveat?: string;
};

export type Place = {label?: string; moves(): Move[]};

export const ADMIN: Place = {label: 'cluster-admin', moves: () => []};

export const BUILT_IN_STEPS = {
  masters: {id: 'system-masters', title: 'Being in system:masters, which bypasses RBAC'},
  nodePods: {id: 'node-pods', title: 'Taking the tokens of the pods on a node'},
  controlPlane: {id: 'control-plane-node', title: "Reading the cluster's keys on a control-plane node"},
};

const ALL_RIGHTS: Role = {
  kind: 'ClusterRole',
  name: 'cluster-admin',
  rules: [{verbs: ['*'], apiGroups: ['*'], resources: ['*']}],
};

/** The binding that a step would itself create. */
export const isImagined = (binding: Binding): boolean => binding.name === '';

const free = (to: Place, through?: string): Move => ({to, through});
const relevant = (bound: Bound[]): Bound[] => bound.filter(({role}) => isRelevant(role));

export class Places {
  private readonly made = new Map<string, Place>();
  private readonly subjects = lazy(() => [...principals(this.state).values()].map(({subject}) => subject));
  private readonly namedAccounts = lazy(() =>
    groupBy(
      this.subjects().filter(({kind}) => kind === 'ServiceAccount'),
      ({namespace}) => namespace,
    ),
  );
  private readonly existingAccounts = lazy(() => groupBy(itemsOf(this.state.accounts), ({namespace}) => namespace));
  private readonly tokenSecrets = lazy(() =>
    groupBy(
      itemsOf(this.state.accountTokens).filter(secret => !secret.invalidSince || (minorVersion(this.state) ?? 99) < 29),
      ({namespace}) => namespace,
    ),
  );
  private readonly livePods = lazy(() =>
    itemsOf(this.state.pods).filter(({phase}) => phase !== 'Succeeded' && phase !== 'Failed'),
  );
  private readonly podsByNamespace = lazy(() => groupBy(this.livePods(), ({namespace}) => namespace));
  private readonly podsByNode = lazy(() => groupBy(this.livePods(), ({node}) => node));
  private readonly nodeNames = lazy(() =>
    [...new Set([...this.state.nodes.items.keys(), ...this.podsByNode().keys()])].flatMap(name => name ?? []),
  );
  private readonly rolesByNamespace = lazy(() => groupBy(itemsOf(this.state.roles), ({namespace}) => namespace));

  /** `state.bootstrapTokens` holds only tokens that work now. */
  constructor(
    readonly state: State,
    private readonly techniques: readonly Technique[],
  ) {}

  private place(key: string, label: string | undefined, moves: () => Move[]): Place {
    let place = this.made.get(key);
    if (!place) {
      place = {label, moves: lazy(moves)};
      this.made.set(key, place);
    }
    return place;
  }

  private hub = (key: string, members: () => Move[]): Place => this.place(key, undefined, members);

  /** A hub for one namespace or, without one, the hub of those hubs. */
  private scoped(
    kind: string,
    namespace: string | undefined,
    everywhere: () => Iterable<string | undefined>,
    members: (namespace: string) => Move[],
  ): Place {
    return this.hub(`${kind}:${namespace ?? ''}`, () =>
      namespace
        ? members(namespace)
        : [...everywhere()].flatMap(each => (each ? free(this.scoped(kind, each, everywhere, members)) : [])),
    );
  }

  private movesOf(own: Bound[], inherited: () => Bound[] = () => []): Move[] {
    if (relevant(own).length === 0) return [];
    const holder = new Holder(own, inherited());
    return this.techniques.flatMap(technique =>
      technique.moves(holder, this).map(move => Object.assign(move, {technique})),
    );
  }

  subject(named: Subject): Place {
    const subject = canonical(named);
    const key = refText(subject);
    return this.place(key, key, () => {
      if (key === `Group/${MASTERS}`)
        return [{to: ADMIN, technique: BUILT_IN_STEPS.masters, given: `membership of ${MASTERS}`}];
      const groups = impliedGroups(subject)
        .map(group)
        .filter(implied => boundTo(this.state, implied).length > 0);
      const node = subject.kind === 'User' ? nodeNameOf(subject.name) : undefined;
      const own = this.movesOf(boundTo(this.state, subject), () =>
        groups.flatMap(implied => boundTo(this.state, implied)),
      );
      return [...own, ...groups.map(implied => free(this.subject(implied))), ...when(node, free(this.node(node)))];
    });
  }

  /** A user and groups held together, as a certificate or a token holds them. */
  identity(label: string, identity: Identity): Place {
    return this.place(`identity:${label}:${JSON.stringify(identity)}`, label, () =>
      identity.groups.includes(MASTERS)
        ? [free(this.subject(group(MASTERS)))]
        : this.movesOf(boundToIdentity(this.state, identity)),
    );
  }

  /** Someone who has bound a role to themselves; without a role, one with every right. */
  holderOf(role: Role | undefined, namespace: string | undefined): Place {
    if (!role && !namespace) return ADMIN;
    const label = role ? `a holder of ${refText(role)} ${scopePhrase(namespace)}` : `admin of namespace ${namespace}`;
    const held = role ?? ALL_RIGHTS;
    const binding: Binding = {
      kind: 'RoleBinding',
      name: '',
      namespace,
      uid: '',
      resourceVersion: '',
      created: null,
      roleRef: held,
      subjects: [],
    };
    return this.place(label, label, () => this.movesOf([{binding, role: held}]));
  }

  anyNamespaceAdmin = (namespace?: string): Place =>
    this.scoped(
      'admins',
      namespace,
      () => this.state.namespaces.items.keys(),
      at => [free(this.holderOf(undefined, at))],
    );

  anyRole = (namespace?: string, names?: string[]): Place =>
    this.scoped(
      `roles ${names}`,
      namespace,
      () => this.rolesByNamespace().keys(),
      at =>
        (this.rolesByNamespace().get(at) ?? [])
          .filter(role => isRelevant(role) && (names?.includes(role.name) ?? true))
          .map(role => free(this.holderOf(role, at))),
    );

  /** Impersonation and certificates need no account to exist; tokens and pods do. */
  accounts(
    namespace: string | undefined,
    {names, existing = true}: {names?: string[]; existing?: boolean} = {},
  ): Place {
    const everywhere = (): Set<string | undefined> =>
      new Set([...this.namedAccounts().keys(), ...this.existingAccounts().keys()]);
    return this.scoped(`accounts ${existing} ${names}`, namespace, everywhere, at => {
      // One account that no binding names stands for all such, which differ in nothing.
      const candidates = names?.map(name => account({namespace: at, name})) ?? [
        ...(this.namedAccounts().get(at) ?? []),
        account(this.existingAccounts().get(at)?.[0] ?? {namespace: at, name: 'default'}),
      ];
      return candidates
        .filter(candidate => !existing || !accountIsMissing(this.state, candidate))
        .map(candidate => free(this.subject(candidate)));
    });
  }

  private existingAccount(at: Named, through: string): Move[] {
    return when(!accountIsMissing(this.state, account(at)), free(this.subject(account(at)), through));
  }

  storedTokens = (namespace?: string, names?: string[]): Place =>
    this.scoped(
      `tokens ${names}`,
      namespace,
      () => this.tokenSecrets().keys(),
      at =>
        (this.tokenSecrets().get(at) ?? []).flatMap(secret =>
          secret.account && (names?.includes(secret.name) ?? true)
            ? this.existingAccount({namespace: at, name: secret.account}, `Secret ${keyOf(secret)}`)
            : [],
        ),
    );

  private insidePod(pod: Pod): Move[] {
    const through = `pod ${keyOf(pod)}`;
    const moves = [
      ...(pod.mountsToken ? this.existingAccount({namespace: pod.namespace, name: pod.account}, through) : []),
      ...(pod.reachesHost && pod.node ? [free(this.root(pod.node), through)] : []),
    ];
    return pod.phase === 'Running' ? moves : moves.map(move => ({...move, caveat: `${through} is not running now`}));
  }

  pods = (namespace?: string, names?: string[]): Place =>
    this.scoped(
      `pods ${names}`,
      namespace,
      () => this.podsByNamespace().keys(),
      at =>
        (this.podsByNamespace().get(at) ?? [])
          .filter(pod => names?.includes(pod.name) ?? true)
          .flatMap(pod => this.insidePod(pod)),
    );

  podsOn = (node?: string): Place =>
    this.scoped('pods on', node, this.nodeNames, at =>
      (this.podsByNode().get(at) ?? []).flatMap(pod => this.insidePod(pod)),
    );

  /** A kubelet may ask for a token for any pod bound to it, mounted or not. */
  private accountsOn(node: string, given: string): Move {
    const accounts = (): Move[] =>
      (this.podsByNode().get(node) ?? []).flatMap(pod =>
        this.existingAccount({namespace: pod.namespace, name: pod.account}, `pod ${keyOf(pod)}`),
      );
    return {to: this.hub(`accounts on:${node}`, accounts), technique: BUILT_IN_STEPS.nodePods, given};
  }

  node(name?: string): Place {
    if (!name)
      return this.hub('node:', () =>
        [...this.nodeNames(), ...this.subjects().flatMap(subject => nodeNameOf(subject.name) ?? []), 'new-node'].map(
          each => free(this.node(each)),
        ),
      );
    const identity = {user: NODE_USER_PREFIX + name, groups: [NODES, AUTHENTICATED]};
    return this.place(`node:${name}`, `node ${name}`, () => [
      this.accountsOn(name, "the Node authorizer's tokens for its pods"),
      ...this.movesOf(boundToIdentity(this.state, identity)),
    ]);
  }

  root(name?: string): Place {
    if (!name) return this.hub('root:', () => this.nodeNames().map(each => free(this.root(each))));
    const keys = {to: ADMIN, technique: BUILT_IN_STEPS.controlPlane, given: "the cluster's CA key on that node's disk"};
    return this.place(`root:${name}`, `root on node ${name}`, () => [
      ...when(this.state.nodes.items.get(name)?.controlPlane, keys),
      this.accountsOn(name, 'the tokens of the pods on that node'),
      free(this.node(name)),
    ]);
  }

  anyUser = (): Place =>
    this.hub('users', () =>
      [...this.subjects().filter(({kind}) => kind === 'User'), user('any-other-name')].map(subject =>
        free(this.subject(subject)),
      ),
    );

  /** Never system:masters, which the client signer refuses. */
  anyCertificate = (): Place =>
    this.hub('certificates', () => [
      ...this.subjects()
        .filter(({kind, name}) => kind === 'Group' && name !== MASTERS)
        .map(subject => free(this.subject(subject))),
      free(this.anyUser()),
      free(this.accounts(undefined, {existing: false})),
      free(this.node()),
    ]);

  bootstrapTokens = (names?: string[]): Place =>
    this.hub(`bootstrap ${names}`, () =>
      itemsOf(this.state.bootstrapTokens)
        .filter(token => names?.includes(token.name) ?? true)
        .map(token =>
          free(
            this.identity(`bootstrap token ${token.id}`, {
              user: TOKEN_USER_PREFIX + token.id,
              groups: [...readToken(token).groups, AUTHENTICATED],
            }),
          ),
        ),
    );

  /** Its maker chooses its groups, among those that start with system:bootstrappers. */
  newBootstrapToken = lazy((): Place => {
    const groups = this.subjects().filter(
      ({kind, name}) => kind === 'Group' && /^system:bootstrappers(:|$)/.test(name),
    );
    return this.identity('a new bootstrap token', {groups: [...groups.map(({name}) => name), AUTHENTICATED]});
  });
}
