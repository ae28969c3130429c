// How a user in quarantine could still write: by lifting it, by acting as someone else, or by a door without admission.

import {type Advice, advice} from '../../core/command.ts';
import type {AccessCheck, WriteCheck} from '../../core/planning.ts';
import {itemsOf, type State} from '../../core/state.ts';
import {type Identity, READ_VERBS, type ResourceRequest, requestText, right} from '../../kube/access.ts';
import type {PolicyRule} from '../../kube/objects.ts';
import {ADMISSION_GROUP, apiPath, keyOf, refText, resources} from '../../kube/ref.ts';
import {authenticates} from '../../kube/token-rules.ts';
import {some} from '../../text/words.ts';
import {unique, uniqueBy} from '../../util/collections.ts';
import {isPersonIn} from '../distributions/is-person.ts';
import {isDefaultGrant} from '../rbac/defaults.ts';
import {allowingBinding, allows, boundToIdentity, principals, type RbacKind} from '../rbac/grants.ts';
import {ruleAllows, ruleApplies} from '../rbac/matcher.ts';
import {nodeNameOf, usernameOf} from '../rbac/subjects.ts';
import {accountMayWrite, type Suspect} from './identity.ts';
import type {ContainKind} from './kinds.ts';
import {quarantineName} from './quarantine.ts';
import {removalAdvice, secretsOfNode} from './reads.ts';

type WayRound = {request: ResourceRequest; why: string};

const POLICY_TYPES = ['validatingadmissionpolicies', 'validatingadmissionpolicybindings'];

/** No admission policy sees a write to a policy or to its binding. */
const liftingWays = (user: string): WayRound[] =>
  POLICY_TYPES.flatMap(type =>
    ['delete', 'patch', 'update', 'deletecollection'].map(verb => ({
      request: right(
        verb,
        `${type}.${ADMISSION_GROUP}`,
        verb === 'deletecollection' ? {} : {name: quarantineName(user)},
      ),
      why: 'It may delete or change its own quarantine.',
    })),
  );

/** The policy sees only the user that is impersonated. A rule may be limited to a namespace or to names. */
function impersonatingWays(state: State<RbacKind>, identity: Identity): WayRound[] {
  const anyone = ['users', 'serviceaccounts'].map(type => right('impersonate', type));
  const asBound = boundToIdentity(state, identity).flatMap(({binding, role}) =>
    (role?.rules ?? []).flatMap(rule => impersonationsIn(rule, binding.namespace)),
  );
  return [...anyone, ...asBound].map(request => ({
    request,
    why: `It may write as someone else with --as, since it may ${requestText(request)}.`,
  }));
}

function impersonationsIn(rule: PolicyRule, namespace: string | undefined): ResourceRequest[] {
  const types = namespace ? ['serviceaccounts'] : ['serviceaccounts', 'users'];
  const constrained = rule.verbs.filter(verb => verb.startsWith('impersonate:'));
  const requests = types.flatMap(type => [
    right('impersonate', type),
    ...constrained.map(verb => right(verb, `${type}.authentication.k8s.io`)),
  ]);
  return requests
    .flatMap(request => (rule.resourceNames ?? [undefined]).map(name => ({...request, name, namespace})))
    .filter(request => ruleAllows(rule, request));
}

/** A token in a Secret is another identity, and reading it is no write. */
function tokenReadingWays(state: State<ContainKind>, now: number, identity: Identity): WayRound[] {
  const tokens = [
    ...itemsOf(state.accountTokens).filter(({namespace, account = ''}) =>
      accountMayWrite(state, {namespace, name: account}),
    ),
    ...itemsOf(state.bootstrapTokens).filter(token => authenticates(token, now)),
  ];
  const node = nodeNameOf(identity.user ?? '');
  const mounted = node ? secretsOfNode(state, node) : [];
  return tokens.flatMap(token => {
    const requests = READ_VERBS.map(verb => right(verb, 'secrets', {name: token.name, namespace: token.namespace}));
    const request = mounted.includes(keyOf(token)) ? requests[0] : requests.find(each => allows(state, identity, each));
    return request ? [{request, why: 'It may read Secrets that hold tokens, and write with those.'}] : [];
  });
}

function kubeletWays(state: State<RbacKind>, identity: Identity): WayRound[] {
  const names = boundToIdentity(state, identity).flatMap(({role}) =>
    (role?.rules ?? [])
      .filter(rule => ruleApplies(rule, right('get', 'nodes/proxy')))
      .flatMap(rule => rule.resourceNames ?? []),
  );
  return [undefined, ...names].flatMap(name =>
    ['get', 'create'].map(verb => ({
      request: right(verb, 'nodes/proxy', {name}),
      why: "It may run commands through a kubelet's own port, where there is no admission.",
    })),
  );
}

function nextStep(state: State<ContainKind>, identity: Identity, request: ResourceRequest): Advice {
  const binding = allowingBinding(state, identity, request);
  const name = identity.user ?? '';
  if (!binding && nodeNameOf(name)) return removalAdvice(nodeNameOf(name) ?? '');
  if (!binding) return advice('Take that right away in the authorizer that gives it, since no binding does.');
  if (binding.subjects.some(subject => usernameOf(subject) === name))
    return advice('Take it out of its bindings', ['gatehouse', 'offboard', `User/${name}`]);
  const groups = binding.subjects.filter(subject => subject.kind === 'Group' && identity.groups.includes(subject.name));
  const sentences = [
    `It has that through ${some(groups.map(refText))} in ${refText(binding)}.`,
    'Remove it from the group in your identity provider.',
    'A certificate keeps its groups, so for one, give the honest members another group and end the old one',
  ];
  return advice(sentences.join(' '), ...groups.slice(0, 1).map(subject => ['gatehouse', 'offboard', refText(subject)]));
}

const MOST_OF_A_KIND = 5;

export function waysRound(state: State<ContainKind>, now: number, {user, groups}: Suspect): AccessCheck[] {
  const identity = {user, groups};
  const ways = [
    ...liftingWays(user),
    ...uniqueBy(impersonatingWays(state, identity), ({request}) => requestText(request)),
    ...tokenReadingWays(state, now, identity).slice(0, MOST_OF_A_KIND),
    ...kubeletWays(state, identity),
  ];
  return ways.map(({request, why}) => ({
    identity,
    request,
    // RBAC does not show what the Node authorizer gives, but only a Secret that is in reach is asked about.
    allowedByRbac: request.resource === 'secrets' || allows(state, identity, request),
    opening: {what: user, why, next: nextStep(state, identity, request)},
  }));
}

/** The groups that someone may be in, and that would let them lift a quarantine or act as someone else. */
export function groupsWithWayRound(state: State<ContainKind>, user: string): string[] {
  const groups = principals(state).values.filter(
    ({subject, bound}) =>
      subject.kind === 'Group' &&
      isPersonIn(state, subject) &&
      bound.some(({binding}) => !isDefaultGrant(state, binding, subject)),
  );
  return groups
    .map(({subject}) => subject.name)
    .filter(name => {
      const identity = {groups: [name]};
      return [...liftingWays(user), ...impersonatingWays(state, identity)].some(({request}) =>
        allows(state, identity, request),
      );
    });
}

const PROBE = {generateName: 'gatehouse-dry-run-'};

/** A write that the user's rights allow, so that only the quarantine can refuse it. */
export function writeToTry(
  state: State<RbacKind>,
  identity: Identity,
): Pick<WriteCheck, 'path' | 'object'> | undefined {
  const node = nodeNameOf(identity.user ?? '');
  if (node) {
    const object = {apiVersion: 'coordination.k8s.io/v1', kind: 'Lease', metadata: {name: node}};
    return {path: apiPath(resources.Lease, {namespace: 'kube-node-lease'}), object};
  }
  const namespaces = unique([
    'default',
    ...boundToIdentity(state, identity).flatMap(({binding}) => binding.namespace ?? []),
  ]);
  for (const namespace of namespaces) {
    for (const kind of ['ConfigMap', 'Secret', 'ServiceAccount'] as const) {
      if (allows(state, identity, right('create', resources[kind].plural, {namespace})))
        return {path: apiPath(resources[kind], {namespace}), object: {apiVersion: 'v1', kind, metadata: PROBE}};
    }
  }
  return undefined;
}
