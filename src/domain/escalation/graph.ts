// The nodes of the escalation graph. A vertex with no label is a hub, such as "any account in this namespace": it
// stands for a choice among its members, and saves an edge from every subject to every one of them.

import {isMissing, itemsOf, type State} from '../../core/state.ts';
import type {Identity} from '../../kube/access.ts';
import type {Binding, Pod, Role, Subject} from '../../kube/objects.ts';
import {keyOf, type Named, refText} from '../../kube/ref.ts';
import {EXTRA_GROUP, readToken, TOKEN_USER_PREFIX} from '../../kube/token-rules.ts';
import {flatMap, lazy, when} from '../../util/collections.ts';
import type {Work} from '../../util/work.ts';
import {accountIsMissing, type Bound, boundTo, boundToIdentity, scopePhrase} from '../rbac/grants.ts';
import {SubjectMap} from '../rbac/subject-map.ts';
import {
  AUTHENTICATED,
  account,
  canonical,
  group,
  identityOf,
  impliedGroups,
  MASTERS,
  NODE_USER_PREFIX,
  NODES,
  nodeNameOf,
  user,
} from '../rbac/subjects.ts';
import {isRelevant} from './holder.ts';
import {movesOf, type TechniqueOn} from './holder-moves.ts';
import type {Index, Inventory} from './inventory.ts';
import type {PathKind} from './kinds.ts';
import {ADMIN, BUILT_IN_STEPS, free, type Move, NOWHERE, newVertex, type Vertex} from './moves.ts';

export type Technique = TechniqueOn<EscalationGraph>;

const ALL_RIGHTS: Role = {
  kind: 'ClusterRole',
  name: 'cluster-admin',
  rules: [{verbs: ['*'], apiGroups: ['*'], resources: ['*']}],
};

/** Stands for every user that no binding names. */
const UNNAMED_USER = 'any-other-name';

/** Impersonation and certificates need no account to exist; tokens and pods do; a missing one can be created. */
export type Existence = 'existing' | 'any' | 'missing';

export class EscalationGraph {
  private readonly made = new Map<string, Vertex>();
  private readonly subjects = new SubjectMap<Vertex>();
  private readonly missing = new SubjectMap<boolean>();
  /** By kind and namespace: there are too many for keys made of text. */
  private readonly hubs = new Map<string, Map<string | undefined, Vertex>>();

  /** `state.bootstrapTokens` holds only tokens that work now. */
  constructor(
    readonly state: State<PathKind>,
    readonly inventory: Inventory,
    readonly techniques: readonly Technique[],
  ) {}

  private vertex(key: string, label: string | undefined, expand: Vertex['expand']): Vertex {
    let vertex = this.made.get(key);
    if (!vertex) {
      vertex = newVertex(label, expand);
      this.made.set(key, vertex);
    }
    return vertex;
  }

  /** `about` is whatever decides the members. */
  hub = (about: unknown[], members: () => Move[]): Vertex => this.vertex(JSON.stringify(about), undefined, members);

  /** A hub of the objects that a right covers. Where that is all of them, it is the hub of each namespace's hub. */
  private among<T>(
    kind: string,
    index: Index<T>,
    namespace: string | undefined,
    names: string[] | undefined,
    into: (item: T) => Move[],
  ): Vertex {
    if (namespace && index.hasNoneIn?.(namespace)) return NOWHERE;
    const members = (): Move[] =>
      namespace || names
        ? flatMap(index.pick(namespace, names), into)
        : index.namespaces.map(each => free(this.among(kind, index, each, names, into)));
    if (names) return this.hub([kind, namespace, names], members);
    const hubs = this.hubs.get(kind) ?? new Map<string | undefined, Vertex>();
    const known = hubs.get(namespace);
    if (known) return known;
    const vertex = newVertex(undefined, members);
    this.hubs.set(kind, hubs.set(namespace, vertex));
    return vertex;
  }

  subject(named: Subject): Vertex {
    const subject = canonical(named);
    return (
      this.subjects.get(subject) ??
      this.subjects.add(
        subject,
        newVertex(refText(subject), () => this.movesOfSubject(subject)),
      )
    );
  }

  private movesOfSubject(subject: Subject): Move[] | Work<Move[]> {
    if (subject.kind === 'Group' && subject.name === MASTERS)
      return [{to: ADMIN, technique: BUILT_IN_STEPS.masters, given: `membership of ${MASTERS}`}];
    const others: Move[] = [];
    const inherited: Bound[][] = [];
    for (const implied of impliedGroups(subject).map(group)) {
      const bound = boundTo(this.state, implied);
      if (bound.length === 0) continue;
      others.push(free(this.subject(implied)));
      inherited.push(bound);
    }
    const node = subject.kind === 'User' ? nodeNameOf(subject.name) : undefined;
    if (node) others.push(free(this.node(node)));
    return movesOf<EscalationGraph>(this, boundTo(this.state, subject), others, inherited);
  }

  /** A user and groups held together, as a certificate or a token holds them. */
  identity(label: string, identity: Identity): Vertex {
    return this.vertex(`identity:${label}:${JSON.stringify(identity)}`, label, () =>
      identity.groups.includes(MASTERS)
        ? [free(this.subject(group(MASTERS)))]
        : movesOf<EscalationGraph>(this, boundToIdentity(this.state, identity)),
    );
  }

  /** Someone who has bound a role to themselves; without a role, one with every right. */
  holderOf(role: Role | undefined, namespace: string | undefined): Vertex {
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
    return this.vertex(label, label, () => movesOf<EscalationGraph>(this, [{binding, role: held}]));
  }

  anyNamespaceAdmin = (namespace?: string): Vertex =>
    namespace
      ? this.holderOf(undefined, namespace)
      : this.hub(['admins'], () =>
          [...this.state.namespaces.items.keys()].map(at => free(this.holderOf(undefined, at))),
        );

  anyRole = (namespace?: string, names?: string[]): Vertex =>
    this.among('roles', this.inventory.roles, namespace, names, role =>
      isRelevant(role) ? [free(this.holderOf(role, role.namespace))] : [],
    );

  accounts(namespace: string | undefined, names?: string[], existence: Existence = 'existing'): Vertex {
    return this.among(existence, this.inventory.accounts, namespace, names, candidate => {
      const missing = this.isMissing(candidate);
      const fits = {
        any: true,
        existing: !missing,
        missing: missing && !isMissing(this.state.namespaces, {name: candidate.namespace ?? ''}),
      };
      return fits[existence] ? [free(this.subject(candidate))] : [];
    });
  }

  private isMissing(subject: Subject): boolean {
    return this.missing.get(subject) ?? this.missing.add(subject, accountIsMissing(this.state, subject));
  }

  private existingAccount(at: Named, through: string): Move[] {
    const subject = account(at);
    return this.isMissing(subject) ? [] : [free(this.subject(subject), through)];
  }

  storedTokens = (namespace?: string, names?: string[]): Vertex =>
    this.among('tokens', this.inventory.readableTokens, namespace, names, secret =>
      secret.account
        ? this.existingAccount({namespace: secret.namespace, name: secret.account}, `Secret ${keyOf(secret)}`)
        : [],
    );

  besideTokens = (namespace?: string, names?: string[]): Vertex =>
    this.among('beside tokens', this.inventory.tokenSecrets, namespace, names, secret => [
      free(this.accounts(secret.namespace), `Secret ${keyOf(secret)}`),
    ]);

  private insidePod(pod: Pod): Move[] {
    const through = `pod ${keyOf(pod)}`;
    const moves = pod.mountsToken ? this.existingAccount({namespace: pod.namespace, name: pod.account}, through) : [];
    for (const {name, account} of pod.secrets.length > 0
      ? this.inventory.tokenSecrets.pick(pod.namespace, pod.secrets)
      : [])
      if (account)
        moves.push(...this.existingAccount({namespace: pod.namespace, name: account}, `Secret ${name} in ${through}`));
    if (pod.reachesHost && pod.node) moves.push(free(this.root(pod.node), through));
    if (pod.phase !== 'Running') for (const move of moves) move.caveat = `${through} is not running now`;
    return moves;
  }

  pods = (namespace?: string, names?: string[]): Vertex =>
    this.among('pods', this.inventory.pods, namespace, names, pod => this.insidePod(pod));

  podsOn = (node?: string): Vertex =>
    this.hub(['pods on', node], () =>
      node === undefined
        ? this.inventory.nodeNames.map(each => free(this.podsOn(each)))
        : flatMap(this.inventory.podsOn(node), pod => this.insidePod(pod)),
    );

  /** A kubelet may ask for a token for any pod bound to it, mounted or not. */
  private accountsOn(node: string, given: string): Move {
    const accounts = (): Move[] =>
      flatMap(this.inventory.podsOn(node), pod =>
        this.existingAccount({namespace: pod.namespace, name: pod.account}, `pod ${keyOf(pod)}`),
      );
    return {to: this.hub(['accounts on', node], accounts), technique: BUILT_IN_STEPS.nodePods, given};
  }

  node(name?: string): Vertex {
    if (!name)
      return this.hub(['nodes'], () =>
        [
          ...this.inventory.nodeNames,
          ...this.inventory.users.flatMap(subject => nodeNameOf(subject.name) ?? []),
          'new-node',
        ].map(each => free(this.node(each))),
      );
    const identity = {user: NODE_USER_PREFIX + name, groups: [NODES, AUTHENTICATED]};
    return this.vertex(`node:${name}`, `node ${name}`, () =>
      movesOf<EscalationGraph>(this, boundToIdentity(this.state, identity), [
        this.accountsOn(name, "the Node authorizer's tokens for its pods"),
      ]),
    );
  }

  private readonly anyRoot: Vertex = newVertex(undefined, () =>
    this.inventory.nodeNames.map(name => free(this.root(name))),
  );

  root(name?: string): Vertex {
    if (!name) return this.anyRoot;
    const keys = {to: ADMIN, technique: BUILT_IN_STEPS.controlPlane, given: "the cluster's CA key on that node's disk"};
    return this.vertex(`root:${name}`, `root on node ${name}`, () => [
      ...when(this.state.nodes.items.get(name)?.controlPlane, keys),
      this.accountsOn(name, 'the tokens of the pods on that node'),
      free(this.node(name)),
    ]);
  }

  /** Impersonation never adds system:nodes, so a node's name alone does not make a node. */
  impersonated = (name: string): Vertex =>
    nodeNameOf(name) ? this.identity(refText(user(name)), identityOf(user(name))) : this.subject(user(name));

  anyUser = (): Vertex =>
    this.hub(['users'], () =>
      [...this.inventory.users, user(UNNAMED_USER)].map(({name}) => free(this.impersonated(name))),
    );

  /** One of these users, or any, impersonated along with all of these groups. */
  inGroups = (users: string[] | undefined, groups: string[]): Vertex =>
    this.hub(['in groups', users, groups], () =>
      (users ?? [...this.inventory.users.map(({name}) => name), UNNAMED_USER]).map(name =>
        free(this.identity(`User/${name} in ${groups.join(', ')}`, {user: name, groups: [...groups, AUTHENTICATED]})),
      ),
    );

  /** Never system:masters, which the client signer refuses. */
  anyCertificate = (): Vertex =>
    this.hub(['certificates'], () => [
      ...this.inventory.groups.filter(({name}) => name !== MASTERS).map(subject => free(this.subject(subject))),
      free(this.anyUser()),
      free(this.accounts(undefined, undefined, 'any')),
      free(this.node()),
    ]);

  bootstrapTokens = (names?: string[]): Vertex =>
    this.hub(['bootstrap tokens', names], () =>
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
  newBootstrapToken = lazy((): Vertex => {
    const groups = this.inventory.groups.map(({name}) => name).filter(name => EXTRA_GROUP.test(name));
    return this.identity('a new bootstrap token', {groups: ['system:bootstrappers', ...groups, AUTHENTICATED]});
  });
}
