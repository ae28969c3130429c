// What stays open after a containment. Contained means that the identity can neither write nor get back in.

import {type Advice, advice, type Command} from '../../core/command.ts';
import {kubectlOn, type Opening, type Step, verdictOf} from '../../core/plan.ts';
import type {Proof, WriteCheck} from '../../core/planning.ts';
import {gapsIn, incompleteOf} from '../../core/query.ts';
import {itemsOf, only, provesAbsence, type State} from '../../core/state.ts';
import type {Binding, Subject} from '../../kube/objects.ts';
import {keyOf} from '../../kube/ref.ts';
import {tokenIdOfUser} from '../../kube/token-rules.ts';
import {nearest, some} from '../../text/words.ts';
import {unique, uniqueBy, when} from '../../util/collections.ts';
import {actorsIn, actorsOf} from '../activity/requests.ts';
import {openInCloud, unreadCloud} from '../people/standing-access.ts';
import {isDefaultBinding} from '../rbac/defaults.ts';
import {principals} from '../rbac/grants.ts';
import {NEW_CA_STEPS, onlyANewCaHelps} from '../rbac/masters.ts';
import {
  account,
  canonical,
  group,
  isEveryone,
  MASTERS,
  nodeNameOf,
  shortText,
  user,
  usernameOf,
} from '../rbac/subjects.ts';
import {type Decision, type DecisionReason, isTicked} from './decisions.ts';
import {accountMayWrite, mappingsOf, type Suspect, suspectOf} from './identity.ts';
import {type ContainKind, TRACE_NEEDS} from './kinds.ts';
import {idOf, irrevocableUser, type Link} from './link.ts';
import {hasPolicies, quarantineHolds} from './quarantine.ts';
import {type Start, startAt, startText} from './start.ts';
import {storedObject} from './steps.ts';
import {groupsWithWayRound, waysRound, writeToTry} from './ways-round.ts';

const WORKLOAD_KINDS = [
  'Deployment',
  'DaemonSet',
  'StatefulSet',
  'ReplicaSet',
  'ReplicationController',
  'Job',
  'CronJob',
];
const GRANTING_KINDS = [
  'RoleBinding',
  'ClusterRoleBinding',
  'MutatingWebhookConfiguration',
  'ValidatingWebhookConfiguration',
];

/** `isDone` says whether a ticked step has been taken or, in a forecast, will be. */
export type Containment = {
  state: State<ContainKind>;
  now: number;
  start: Start;
  decisions: Decision[];
  /** The command that made this plan, to which a next step adds a flag. */
  again: Command;
  isDone(step: Step): boolean;
};

function withoutKeeping(again: Command, id: string): Command {
  const at = again.findIndex((word, place) => word === '--keep' && again[place + 1] === id);
  return at < 0 ? again : again.toSpliced(at, 2);
}

function decideOn({again, decisions}: Containment, {id, left}: Decision): Advice {
  if (left?.code === 'kept') return advice('Run this again without keeping it', withoutKeeping(again, id));
  const including = [...again, '--include', id];
  if (left?.code !== 'several-nodes')
    return advice('Choose whether to include it in the plan or to keep it', including, [...again, '--keep', id]);
  // To keep all of them but one would mark that one out.
  const undecided = unique(
    decisions.filter(each => each.left?.code === 'several-nodes' && irrevocableUser(each.link)).map(each => each.id),
  );
  const keepingAll = [...again, ...undecided.flatMap(each => ['--keep', each])];
  return advice(
    "Include it if it is the intruder's. If all these nodes are honest, keep them all",
    including,
    keepingAll,
  );
}

function unknownStart({state, start, again}: Containment, root: Link): Opening {
  const known = [
    ...principals(state).values.map(({subject}) => shortText(subject)),
    ...itemsOf(state.accounts).map(each => shortText(account(each))),
    ...actorsIn(state).map(actor => shortText(canonical(user(actor.user)))),
    ...itemsOf(state.nodes).map(({name}) => `node/${name}`),
    ...itemsOf(state.bootstrapTokens).map(({id}) => `token/${id}`),
  ];
  const similar = nearest(startText(start), known);
  const anyway = when(irrevocableUser(root), [...again, '--include', idOf(root)]);
  const why = 'No object, request or logged event has that name, so it may be mistyped.';
  if (similar)
    return {
      what: startText(start),
      why,
      next: advice(`Did you mean ${similar}? Then run`, ['gatehouse', 'contain', similar]),
    };
  const next =
    anyway.length > 0
      ? advice('Check the name. To quarantine it all the same', ...anyway)
      : advice('Check the name, or pass --log.');
  return {what: startText(start), why, next};
}

function groupStart({state}: Containment, name: string): Opening {
  const members = unique(actorsOf(state, group(name)).map(actor => actor.user));
  const commands = members.slice(0, 3).map(member => ['gatehouse', 'contain', `User/${member}`]);
  return {
    what: `Group/${name}`,
    why: 'A group has no credential to end, and Kubernetes does not know all its members.',
    next: advice(
      'Take the group out of its bindings, or contain each member',
      ['gatehouse', 'offboard', `Group/${name}`],
      ...commands,
    ),
  };
}

/** A binding that names only me, or that is one of Kubernetes' own, lets no intruder in. */
function isHarmlessBinding(state: State<ContainKind>, link: Link): boolean {
  const self = only(state.self);
  const binding = link.kind.endsWith('RoleBinding') ? (storedObject(state, link) as Binding | undefined) : undefined;
  if (binding && isDefaultBinding(state, binding)) return true;
  if (!self || !binding) return false;
  const isMine = (subject: Subject): boolean =>
    usernameOf(subject) === self.username ||
    (subject.kind === 'Group' && self.groups.includes(subject.name) && !isEveryone(subject));
  return binding.subjects.every(isMine);
}

/** Why this link still lets someone in, if it does. */
function wayIn(state: State<ContainKind>, {link, steps}: Decision): string | undefined {
  const {kind, namespace, write} = link;
  if (link.works === false && kind !== 'Node') return undefined;
  if (kind === 'Pod') {
    const pod = state.pods.items.get(keyOf(link));
    if (!pod) return 'It may hold a token, and pods could not be read.';
    const holdsUsefulToken = pod.mountsToken && accountMayWrite(state, {namespace, name: pod.account});
    return holdsUsefulToken ? `Whoever controls it can write as ${namespace}/${pod.account}.` : undefined;
  }
  if (irrevocableUser(link))
    return quarantineHolds(state, link.user ?? '') ? undefined : 'It can still write, and renew its certificate.';
  if (link.request) return link.works ? 'It could still be issued.' : undefined;
  if (link.isOrigin) return 'It was used to get in, and whoever has it can join again under another name.';
  if (link.user) return link.mintedByNode ? undefined : 'Its token still works.';
  if (WORKLOAD_KINDS.includes(kind)) {
    const accounts = itemsOf(state.accounts).filter(each => each.namespace === namespace);
    const canRunAsWriter =
      !provesAbsence(state.accounts, namespace) || accounts.some(each => accountMayWrite(state, each));
    return canRunAsWriter
      ? `It was written in the incident, and its pods get tokens of an account in ${namespace}.`
      : undefined;
  }
  if (GRANTING_KINDS.includes(kind) && !isHarmlessBinding(state, link))
    return write?.isNew
      ? 'It was made in the incident.'
      : 'It was changed in the incident, and the log does not say how it was before.';
  const isChangedRole = (kind === 'Role' || kind === 'ClusterRole') && !write?.isNew;
  const isAwsAuth = kind === 'ConfigMap' && keyOf(link) === 'kube-system/aws-auth';
  if (isChangedRole || isAwsAuth) return 'It was changed in the incident, and the log does not say how it was before.';
  return kind === 'ServiceAccount' && steps.length > 0 && link.works ? 'It was made in the incident.' : undefined;
}

const OUTSIDE_THE_INCIDENT: DecisionReason['code'][] = ['kept', 'earlier', 'member', 'harmless'];

function openLink(containment: Containment, decision: Decision): Opening[] {
  const {state, again, isDone} = containment;
  const {id, link, left, steps, ancestors} = decision;
  const isKeptStart = left?.code === 'kept' && ancestors.length === 0;
  if (left && OUTSIDE_THE_INCIDENT.includes(left.code) && !isKeptStart) return [];
  // A ticked identity is judged by its quarantine, in `openIdentity`.
  if (!left && (irrevocableUser(link) || (steps.length > 0 && steps.every(isDone)))) return [];
  const why = wayIn(state, decision);
  if (!why) return [];
  if (left) return [{what: id, why, next: decideOn(containment, decision)}];
  if (steps.length > 0)
    return [{what: id, why: `${why} Its step was not done.`, next: advice('Run this again', again)}];
  const looking = ['kubectl', ...kubectlOn(['get', link.kind.toLowerCase()], link, ['-o', 'yaml'])];
  return [
    {
      what: id,
      why,
      next: advice('Look at it and mend it by hand. Then run this again with --keep for it', looking, [
        ...again,
        '--keep',
        id,
      ]),
    },
  ];
}

export const holdsMastersCertificate = (state: State<'awsAuth'>, {user, groups}: Suspect): boolean =>
  groups.includes(MASTERS) && !mappingsOf(state, user).some(mapping => mapping.groups.includes(MASTERS));

function openIdentity({state, again, decisions, isDone}: Containment, suspect: Suspect): Opening[] {
  const {user: what, groups, groupsKnown} = suspect;
  if (holdsMastersCertificate(state, suspect))
    return [{what, why: onlyANewCaHelps(what), next: advice(NEW_CA_STEPS.join('\n'))}];
  if (groups.includes(MASTERS)) {
    const next = advice('Take it out of aws-auth', ['gatehouse', 'offboard', `User/${what}`]);
    return [{what, why: `aws-auth puts it in ${MASTERS}, so it can delete any quarantine.`, next}];
  }
  if (!hasPolicies(state)) {
    const why = 'Before Kubernetes 1.30 no policy can refuse its writes, so it can still renew its certificate.';
    const next = nodeNameOf(what)
      ? advice(
          'Cut the machine off from the API servers, turn off the automatic approval of renewals, or replace the CA.',
        )
      : advice('Take it out of its bindings and its groups', ['gatehouse', 'offboard', `User/${what}`]);
    return [{what, why, next}];
  }
  const steps = decisions.filter(({link}) => irrevocableUser(link) === what).flatMap(decision => decision.steps);
  if (!steps.filter(({target}) => target.kind !== 'Node').every(isDone))
    return [{what, why: 'Its quarantine is not in force.', next: advice('Run this again', again)}];
  const risky = groupsKnown ? [] : groupsWithWayRound(state, what);
  const why = `Its groups are unknown, and a member of ${some(risky)} could get round a quarantine.`;
  return when(risky.length > 0, {what, why, next: advice('Run this again with --log, which shows its groups.')});
}

export function quarantinedSuspects(state: State<ContainKind>, decisions: readonly Decision[]): Suspect[] {
  const links = decisions.map(({link}) => link);
  const users = decisions.filter(isTicked).flatMap(({link}) => irrevocableUser(link) ?? []);
  return unique(users).map(name => suspectOf(state, name, links));
}

function writeCheckFor({state, again}: Containment, {user, groups}: Suspect): WriteCheck[] {
  const write = writeToTry(state, {user, groups});
  const why = 'The API server accepted a dry run of a write by it, so the quarantine is not in force.';
  const next = advice(
    'Check that the API server has the ValidatingAdmissionPolicy admission plugin on, and run this again',
    again,
  );
  return write ? [{identity: {user, groups}, ...write, opening: {what: user, why, next}}] : [];
}

/** A request that has not become a client certificate is no identity, so to stop it shuts nobody out. */
function openRequester({state, decisions}: Containment): Opening[] {
  const request = decisions[0]?.link.request;
  if (!request || decisions.some(({link}) => irrevocableUser(link))) return [];
  const {name, user: requester, serving} = request;
  const certificate = serving ? request.certificate() : undefined;
  const why = `Its serving certificate cannot be revoked, and works until ${certificate?.notAfter}.`;
  const ofCertificate = when<Opening>(
    certificate && decisions.some(({link}) => link.kind === 'Certificate' && link.works),
    {
      what: `csr/${name}`,
      why,
      next: advice('Only a new CA ends it. See which names it has', ['gatehouse', 'csr', 'show', name]),
    },
  );
  // A token that still works is a link of the trace.
  const isStopped =
    tokenIdOfUser(requester) || quarantineHolds(state, requester) || requester === only(state.self)?.username;
  const start = startText(startAt(canonical(user(requester))));
  const ofRequester = when<Opening>(!isStopped, {
    what: start,
    why: 'It made the request, and can make another.',
    next: advice('Contain it too', ['gatehouse', 'contain', start]),
  });
  return [...ofCertificate, ...ofRequester];
}

/** What could not be read may hide a way in. */
function unread({state}: Containment): Opening[] {
  const gaps = gapsIn(state, TRACE_NEEDS).filter(({coverage}) => coverage.is !== 'stale');
  return incompleteOf(gaps).map(({resource, reason}) => ({
    what: resource,
    why: `They could not be read in full (${reason}), so something may have been missed.`,
    next: advice('Run this again when they can be read.'),
  }));
}

/** A quarantine refuses a name. Whoever holds a cloud's grant may be able to delete it, or to log in under another. */
function openInClouds({state, decisions}: Containment): Opening[] {
  const users = decisions.flatMap(decision => {
    const {link, ancestors} = decision;
    return link.user && (ancestors.length === 0 || isTicked(decision)) ? link.user : [];
  });
  const subjects = unique(users).map(name => canonical(user(name)));
  // Of accounts, only those with a role in the cloud can hold a grant there.
  const mayHoldGrants = (subject: Subject): boolean =>
    subject.kind === 'User' || state.accounts.items.get(keyOf(subject))?.cloudRole !== undefined;
  const next = advice('Run this again when the cloud can be read, or with its lists in --with.');
  const unknown = subjects.some(mayHoldGrants) && !only(state.cloud) ? unreadCloud(state) : [];
  return [
    ...subjects.flatMap(subject => openInCloud(state, subject)),
    ...unknown.map(why => ({what: 'cloud', why, next})),
  ];
}

export function proofOf(containment: Containment): Proof {
  const {state, now, decisions} = containment;
  const [root] = decisions;
  const alone = (opening: Opening): Proof => ({open: [opening], accessChecks: [], writeChecks: []});
  if (root?.left?.code === 'unknown-name') return alone(unknownStart(containment, root.link));
  if (root?.link.kind === 'Group') return alone(groupStart(containment, root.link.name));

  const suspects = quarantinedSuspects(state, decisions);
  const ofIdentities = suspects.flatMap(suspect => openIdentity(containment, suspect));
  const ofLinks = decisions.flatMap(decision => openLink(containment, decision));
  const toCheck = suspects.filter(({groups}) => !groups.includes(MASTERS) && hasPolicies(state));
  return {
    open: uniqueBy(
      [
        ...ofIdentities,
        ...openInClouds(containment),
        ...ofLinks,
        ...openRequester(containment),
        ...unread(containment),
      ],
      ({what}) => what,
    ),
    accessChecks: toCheck.flatMap(suspect => waysRound(state, now, suspect)),
    writeChecks: toCheck
      .filter(({user}) => quarantineHolds(state, user))
      .flatMap(suspect => writeCheckFor(containment, suspect)),
  };
}

/** What the server is expected to say, by RBAC. */
export function forecastOf(containment: Containment): Opening[] {
  const {open, accessChecks} = proofOf(containment);
  const expected = accessChecks.filter(check => check.allowedByRbac).map(check => check.opening);
  return verdictOf([...open, ...expected]).open;
}
