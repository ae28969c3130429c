// Rights whose use a log cannot show, so that its silence proves nothing about them.

import type {State} from '../../core/state.ts';
import type {AccessRequest, ResourceRequest} from '../../kube/access.ts';
import type {LogSummary} from '../../kube/logged.ts';
import type {PolicyRule, Subject} from '../../kube/objects.ts';
import {RBAC_GROUP} from '../../kube/ref.ts';
import {perObject} from '../../util/collections.ts';
import {atomsOf} from '../rbac/atoms.ts';
import {READS} from '../rbac/exposure.ts';
import {servedType} from '../rbac/question.ts';

const LOGGED_VERBS = [...READS, 'create', 'update', 'patch', 'delete', 'deletecollection', '*'];
const INSIDE = 'the server checks it inside other requests';
const DELEGATED = 'kubelets and other servers check it, and log that elsewhere';

function byItsNature(
  state: State<'discovery'>,
  {verb, group, resource, subresource}: ResourceRequest,
): string | undefined {
  if (!LOGGED_VERBS.includes(verb) || /^(finalizers|(self)?nodeclient)$/.test(subresource ?? '')) return INSIDE;
  if (
    verb === '*' &&
    !subresource &&
    (/^(\*|users|groups|serviceaccounts|signers|securitycontextconstraints)$/.test(resource) ||
      (group === RBAC_GROUP && resource.endsWith('roles')))
  )
    return `it includes verbs such as bind or impersonate, and ${INSIDE}`;
  if (
    ['', '*'].includes(group) &&
    (resource === '*' || (resource === 'nodes' && subresource && subresource !== 'status'))
  )
    return DELEGATED;
  const unserved =
    state.discovery.coverage.is === 'loaded' &&
    group !== '*' &&
    resource !== '*' &&
    !servedType(state, group, resource);
  return unserved ? 'the server does not serve that type, so something else may check it' : undefined;
}

const DROPPED_BY_EKS =
  /^(system:(kube-proxy|nodes|node:.*|kube-controller-manager|kube-scheduler|apiserver)|kubelet|kube-proxy|endpoint-controller)$/;

const isOwnGroup = ({kind, name}: Subject): boolean =>
  kind === 'Group' && !/^system:(authenticated|serviceaccounts)/.test(name);

export function whyInvisible(
  state: State<'discovery'>,
  log: LogSummary,
  subject: Subject,
  atom: AccessRequest,
): string | undefined {
  const reads = atom.verb === '*' || READS.includes(atom.verb);
  if (log.overflowed.has('kinds of request') || !log.period) return 'the log was not summed up whole';
  if (log.platforms.has('GKE') && isOwnGroup(subject)) return 'GKE logs no groups';
  if (reads && !log.hasReads) return 'the log has no reads';
  const isDropped =
    atom.path !== undefined
      ? /^\/(healthz|version|swagger)/.test(atom.path)
      : atom.resource === 'events' || (reads && DROPPED_BY_EKS.test(subject.name));
  if (isDropped && (log.platforms.has('EKS') || log.platforms.has('GKE'))) return 'this platform does not log it';
  if (atom.path === undefined) return byItsNature(state, atom);
  return /^(\/metrics|\/debug|\/?\*)/.test(atom.path) ? DELEGATED : undefined;
}

const known = perObject((_: State<'discovery'>) =>
  perObject((_rule: PolicyRule) => new Map<string, string | undefined>()),
);

/** About the first of its rights that is. `state` holds the log. */
export function whyRuleInvisible(
  state: State<'discovery' | 'log'>,
  log: LogSummary,
  subject: Subject,
  rule: PolicyRule,
): string | undefined {
  const answers = known(state)(rule);
  // All that `whyInvisible` asks of a subject.
  const sort = `${isOwnGroup(subject)} ${DROPPED_BY_EKS.test(subject.name)}`;
  if (!answers.has(sort))
    answers.set(
      sort,
      atomsOf(rule)
        .map(atom => whyInvisible(state, log, subject, atom))
        .find(Boolean),
    );
  return answers.get(sort);
}
