// The least roles and bindings with which a subject can go on doing what it was seen to do.

import {kubectlOn, type Step} from '../../core/plan.ts';
import {lacks, type Query, query} from '../../core/query.ts';
import type {State} from '../../core/state.ts';
import {type AccessRequest, type ResourceRequest, requestText, right} from '../../kube/access.ts';
import type {Actor, LogFilter} from '../../kube/logged.ts';
import type {Binding, Subject} from '../../kube/objects.ts';
import {CERTIFICATES_GROUP, type Manifest, RBAC_GROUP, refText} from '../../kube/ref.ts';
import {unique, uniqueBy} from '../../util/collections.ts';
import {Failure} from '../../util/failure.ts';
import {shortHash} from '../../util/hash.ts';
import {liveAtomsOf} from '../rbac/atoms.ts';
import {isDefaultGrant} from '../rbac/defaults.ts';
import {bindingCreation, freeName} from '../rbac/grant-manifests.ts';
import {allows, type Bound, boundTo, RBAC_KINDS} from '../rbac/grants.ts';
import {ruleAllows} from '../rbac/matcher.ts';
import {AUTHENTICATED, group, impliedGroups, MASTERS, principalKey} from '../rbac/subjects.ts';
import {unbinding} from '../rbac/unbind.ts';
import {STORING_VERBS, whyPartIsMissing, whyTooNew} from './evidence.ts';
import {actorsOf, askedIn, identityOfActor, logOf, talliesOf} from './requests.ts';
import {grantingNeeds} from './tighten/granting.ts';
import {helmNeeds} from './tighten/helm.ts';
import {kubectlNeeds, possiblePatches} from './tighten/kubectl.ts';
import {type Namespaces, namespacesOf, withLastingNames, withLastingNamespaces} from './tighten/next-run.ts';
import {POLICY_KINDS, type PolicyKind, paramNeeds} from './tighten/params.ts';
import {allowedBy, type ScopedRules, scopedRulesFor} from './tighten/rights.ts';
import {type UnjudgedRight, unjudgedRights} from './tighten/unjudged.ts';
import type {UseKind} from './unused.ts';

export type Tightened = {
  subject: Subject;
  /** How many of its logged requests were allowed. */
  requests: number;
  /** The users who made them, which for a group are the members that the log shows. */
  users: string[];
  ranHelm: boolean;
  /** The bindings of its groups, which stay and go on giving it their rights. */
  throughGroups: {group: string; binding: Binding}[];
  roles: (ScopedRules & {name: string})[];
  /** Some roles or bindings could not be read, so it may have more bindings, and need more roles. */
  lacksRbac: boolean;
  replaces: Binding[];
  /** Its bindings that the log cannot judge at all, which stay as they are. */
  staying: {binding: Binding; why: string}[];
  /** What the replaced bindings give, and the new roles do not give in full. */
  lost: ScopedRules[];
  /** The part of `lost` that the log shows no use of. The rest is in `unjudged`, and not kept. */
  unused: ScopedRules[];
  unjudged: UnjudgedRight[];
  /** Writes of roles and bindings whose content is unknown, for which it keeps the right to grant anything. */
  unknownGrants: ResourceRequest[];
  namespaces: Namespaces;
  /** What it asked for, was refused, and would still be refused. */
  refused: ScopedRules[];
};

type TightenKind = UseKind | PolicyKind | 'namespaces' | 'origins' | 'version';

const LONGEST_STEM = 40;

/** What `tighten` needs of the log, for the subject with this name. */
export const tightenFilter = (name: string): LogFilter => ({name, parseAll: true, keepWrites: true, keepDryRuns: true});

/** Different subjects can have the same readable part, or none, so a hash of the subject ends the name. */
function roleNameFor(subject: Subject): string {
  const words = `${subject.namespace ?? ''} ${subject.name}`.toLowerCase().match(/[a-z0-9]+/g) ?? [];
  const stem = words.join('-').slice(0, LONGEST_STEM).replace(/-$/, '') || subject.kind.toLowerCase();
  return `${stem}-tightened-${shortHash(principalKey(subject), 6)}`;
}

/** Approving or signing a request also takes a right on its signer: by name where that is known and held. */
function signerNeeds(state: State<'log'>, seen: readonly AccessRequest[], own: readonly Bound[]): AccessRequest[] {
  const logged = [...(logOf(state)?.writes.values() ?? [])].flatMap(({csr}) => csr?.signer ?? []);
  const granted = own.flatMap(({role}) => role?.rules.flatMap(({resourceNames}) => resourceNames ?? []) ?? []);
  return seen.flatMap(request => {
    if (request.path !== undefined || request.group !== CERTIFICATES_GROUP) return [];
    if (!request.subresource || !STORING_VERBS.includes(request.verb)) return [];
    const verb = request.subresource === 'approval' ? 'approve' : 'sign';
    const onSigner = (name?: string): AccessRequest => right(verb, `signers.${CERTIFICATES_GROUP}`, {name});
    const byName = logged.map(onSigner);
    const isEnough = byName.length > 0 && byName.every(needed => allowedBy(own, needed));
    return isEnough ? byName : [undefined, ...granted].map(onSigner);
  });
}

function refusedRequests(state: State<TightenKind>, actors: readonly Actor[]): AccessRequest[] {
  return actors.flatMap(actor =>
    talliesOf([actor]).flatMap(({request, denied}) =>
      denied > 0 && !allows(state, identityOfActor(actor), request) ? request : [],
    ),
  );
}

/** What Kubernetes gives to everyone is left out. */
function grantsToItsGroups(state: State<TightenKind>, subject: Subject, actors: readonly Actor[]) {
  const groups =
    subject.kind === 'Group' ? impliedGroups(subject) : actors.flatMap(actor => identityOfActor(actor).groups);
  return unique(groups).flatMap(name =>
    boundTo(state, group(name))
      .filter(({binding}) => name === MASTERS || !isDefaultGrant(state, binding, group(name)))
      .map(({binding}) => ({group: name, binding})),
  );
}

const allowedIn = (scopes: readonly ScopedRules[], request: AccessRequest): boolean =>
  scopes.some(
    ({namespace, rules}) =>
      (!namespace || namespace === request.namespace) && rules.some(rule => ruleAllows(rule, request)),
  );

function tighten(state: State<TightenKind>, subject: Subject): Tightened {
  const log = logOf(state);
  const actors = actorsOf(state, subject);
  const tallies = talliesOf(actors);
  if (!log?.period)
    throw new Failure('the log has no event in that period, so nothing can be judged; widen the period');
  if (tallies.length === 0)
    throw new Failure(
      `the log has no request by ${refText(subject)} in that period, so there is nothing to make a role from; ` +
        'check the name, or use a longer log',
    );

  const own = boundTo(state, subject);
  const whyStaying = ({binding, role}: Bound): string | undefined =>
    role ? (whyPartIsMissing(log) ?? whyTooNew(log, binding)) : 'its role is missing or could not be read';
  const replaced = own.filter(bound => !whyStaying(bound));
  const held = (rights: AccessRequest[]): AccessRequest[] =>
    uniqueBy(rights, requestText).filter(request => allowedBy(own, request));

  // Every client reads the discovery URLs, which everyone who can log in may do.
  const getsPublicUrls =
    subject.name !== AUTHENTICATED && actors.every(actor => identityOfActor(actor).groups.includes(AUTHENTICATED));
  const isPublicUrl = (request: AccessRequest): boolean =>
    request.path !== undefined && getsPublicUrls && allows(state, {groups: [AUTHENTICATED]}, request);
  const seen = tallies.flatMap(askedIn).flatMap(([request]) => (isPublicUrl(request) ? [] : request));
  const forHelm = helmNeeds(tallies);
  const granting = grantingNeeds(state, actors, own, forHelm);
  const params = paramNeeds(state, tallies);
  const used = withLastingNames(held(seen), 'used', tallies, own);
  const written = withLastingNames(held([...granting.rights, ...params.rights]), 'written', tallies, own);
  const implied = [...written, ...held(signerNeeds(state, seen, own))];
  const namespaces = namespacesOf(state, tallies);
  const shown = withLastingNamespaces([...used, ...implied], namespaces, own);
  const forKubectl = withLastingNames(held(kubectlNeeds(tallies)), 'used', tallies, own);
  const needed = [...shown, ...withLastingNamespaces([...held(forHelm), ...forKubectl], namespaces, own)];

  const neededRules = scopedRulesFor(needed);
  const unjudged = [
    ...possiblePatches(tallies).filter(({right}) => allowedBy(replaced, right)),
    ...unjudgedRights({state, log, subject, actors, own: replaced}, shown, params.unknown),
  ].filter(({right}) => !allowedIn(neededRules, right));
  const kept = scopedRulesFor([...needed, ...unjudged.flatMap(({right, kept}) => (kept ? right : []))]);
  const before = replaced.flatMap(({binding, role}) =>
    (role?.rules ?? []).flatMap(rule => liveAtomsOf(state, rule, binding.namespace)),
  );
  const lost = before.filter(atom => !allowedIn(kept, atom));
  const leftOut = new Set(unjudged.flatMap(({right, kept}) => (kept ? [] : requestText(right))));
  const taken = [state.roles, state.clusterRoles, state.roleBindings, state.clusterRoleBindings];
  return {
    subject,
    requests: tallies.reduce((sum, {count}) => sum + count, 0),
    users: unique(actors.map(({user}) => user)).sort(),
    ranHelm: forHelm.length > 0,
    throughGroups: grantsToItsGroups(state, subject, actors),
    roles: kept.map(scope => ({...scope, name: freeName(taken, roleNameFor(subject), scope.namespace)})),
    lacksRbac: lacks(state, RBAC_KINDS),
    replaces: replaced.map(({binding}) => binding),
    staying: own.flatMap(bound => {
      const why = whyStaying(bound);
      return why ? {binding: bound.binding, why} : [];
    }),
    lost: scopedRulesFor(lost),
    unused: scopedRulesFor(lost.filter(atom => !leftOut.has(requestText(atom)))),
    unjudged,
    unknownGrants: granting.unknown,
    namespaces,
    refused: scopedRulesFor(refusedRequests(state, actors)),
  };
}

/** The State's log must have been read with `tightenFilter`. */
export const tightenQuery = (subject: Subject): Query<Tightened> =>
  query({
    needs: [...RBAC_KINDS, 'log'],
    wants: ['discovery', 'namespaces', 'origins', 'version', ...POLICY_KINDS],
    run: state => tighten(state, subject),
  });

export type Creation = Step & {op: 'create'};

function roleCreation({name, namespace, rules}: Tightened['roles'][number]): Creation {
  const target = {kind: namespace ? 'Role' : 'ClusterRole', name, namespace} as const;
  const body: Manifest = {apiVersion: `${RBAC_GROUP}/v1`, kind: target.kind, metadata: {name, namespace}, rules};
  const type = target.kind.toLowerCase();
  // kubectl's flags cannot make a role of several rules, so it is made with a harmless one, which a patch replaces.
  const kubectl = [
    kubectlOn(['create', type], target, ['--verb=get', '--resource=configmaps', `--resource-name=${name}`]),
    kubectlOn(['patch', type], target, ['--type=merge', '-p', JSON.stringify({rules})]),
  ];
  return {op: 'create', target, body, stage: 0, says: `create ${refText(target)}`, kubectl};
}

export const creationsOf = ({subject, roles}: Tightened): Creation[] =>
  roles.flatMap(role => {
    const {name, namespace} = role;
    const kind = namespace ? 'Role' : 'ClusterRole';
    return [roleCreation(role), bindingCreation({name, namespace}, {kind, name}, [subject])];
  });

/** They come after the creations, so that the subject is never without its rights. */
export const removalsOf = ({subject, replaces}: Tightened): Step[] =>
  replaces.map(binding => ({
    ...unbinding(binding, named => principalKey(named) === principalKey(subject)),
    stage: 2,
    unasked: true,
  }));
