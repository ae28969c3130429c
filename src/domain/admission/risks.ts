// What is risky in how a webhook is configured, even while it works.

import {advice} from '../../core/command.ts';
import type {State} from '../../core/state.ts';
import type {Selector, Webhook} from '../../kube/objects.ts';
import {keyOf} from '../../kube/ref.ts';
import {unique, when} from '../../util/collections.ts';
import type {WebhookEntry, WebhookKind} from './hooks.ts';
import type {Problem} from './problem.ts';
import {CSR_CREATION, intercepts, type PlannedRequest} from './reach.ts';
import {longestWait} from './waits.ts';

const SLOW_SECONDS = 30;
/** The seconds for which the controller manager and the scheduler wait for a Lease to be renewed. */
const LEADER_TIMEOUT = 5;
const LEADER_LEASE: PlannedRequest = {
  type: 'leases.coordination.k8s.io',
  operation: 'UPDATE',
  namespace: 'kube-system',
};
const NAME_LABEL = 'kubernetes.io/metadata.name';

type RiskState = State<WebhookKind | 'services' | 'namespaces'>;

const NODE_WRITES: PlannedRequest[] = [{type: 'nodes'}, {type: 'nodes/status', operation: 'UPDATE'}];
const NODE_LEASE: PlannedRequest = {...LEADER_LEASE, namespace: 'kube-node-lease'};

export const stallsLeaders = (hook: WebhookEntry, state: State<'namespaces'>): boolean =>
  hook.failurePolicy !== 'Fail' &&
  hook.webhook.timeoutSeconds >= LEADER_TIMEOUT &&
  intercepts(hook, state, LEADER_LEASE) === 'yes';

function blockedRecovery(hook: WebhookEntry, state: RiskState): Problem[] {
  if (hook.failurePolicy !== 'Fail') return [];
  const {service} = hook.webhook;
  const labels = (service && state.services.items.get(keyOf(service))?.selector) ?? {};
  const needed: {what: string; writes: PlannedRequest[]; forJoins?: true}[] = [
    {what: 'its own pods', writes: when(service, {type: 'pods', namespace: service?.namespace, labels})},
    {what: 'pods in kube-system', writes: [{type: 'pods', namespace: 'kube-system'}]},
    {what: 'Nodes', writes: NODE_WRITES, forJoins: true},
    {what: 'Leases', writes: [LEADER_LEASE, NODE_LEASE]},
    {what: 'CSRs', writes: [CSR_CREATION], forJoins: true},
  ];
  const blocked = needed.filter(({writes}) => writes.some(write => intercepts(hook, state, write) === 'yes'));
  const harm = blocked.some(({forJoins}) => forJoins) ? 'recovery and node joins' : 'recovery';
  return when(blocked.length > 0, {
    id: 'webhook-blocks-recovery',
    severity: 'medium',
    message: `fails closed on ${blocked.map(({what}) => what).join(', ')}, so an outage of it can block ${harm}`,
    fix: advice(`narrow its rules, and exempt kube-system and its own namespace by ${NAME_LABEL}`),
  });
}

function stalledLeaders(hook: WebhookEntry, state: RiskState): Problem[] {
  const timing = `leaders wait ${LEADER_TIMEOUT}s, and it may take ${hook.webhook.timeoutSeconds}s`;
  return when(stallsLeaders(hook, state), {
    id: 'webhook-blocks-recovery',
    severity: 'medium',
    message: `sees kube-system's Leases, so if it hangs, leader election breaks though it fails open: ${timing}`,
    fix: advice(`exempt kube-system by ${NAME_LABEL}, or take leases out of its rules`),
  });
}

const SECRET_WRITES: Record<string, PlannedRequest[]> = {
  Secrets: [
    {type: 'secrets', anyNamespace: true},
    {type: 'secrets', operation: 'UPDATE', anyNamespace: true},
  ],
  'the tokens in TokenReviews': [{type: 'tokenreviews.authentication.k8s.io'}],
};

function externalHost({url}: Webhook): string | undefined {
  const host = url && URL.canParse(url) ? new URL(url).hostname : undefined;
  return host && !/^(localhost|127\.[\d.]+|\[::1\])$|\.svc(\.cluster\.local)?$/.test(host) ? host : undefined;
}

function leaks(hook: WebhookEntry, state: RiskState): Problem[] {
  const host = externalHost(hook.webhook);
  const secrets = Object.keys(SECRET_WRITES).filter(what =>
    SECRET_WRITES[what]?.some(write => intercepts(hook, state, write) !== 'no'),
  );
  return [
    ...when<Problem>(host, {
      id: 'webhook-external',
      severity: secrets.length > 0 ? 'high' : 'low',
      message: `sends the objects it matches to ${host}, outside the cluster's Services`,
      fix: advice('check that you trust that host'),
    }),
    ...when<Problem>(secrets.length > 0, {
      id: 'webhook-sees-secrets',
      severity: 'low',
      message: `can read ${secrets.join(' and ')}, because its rules match them`,
      fix: advice('take those out of its rules unless it needs them'),
    }),
  ];
}

function wildcard({webhook}: WebhookEntry): Problem[] {
  const matchesAll = webhook.rules.some(
    ({apiGroups, resources}) => apiGroups.includes('*') && (resources.includes('*') || resources.includes('*/*')),
  );
  return when(matchesAll, {
    id: 'webhook-wildcard',
    severity: 'low',
    message: 'has a wildcard rule, so it sees and slows requests for every resource',
    fix: advice('list the resources that it acts on'),
  });
}

function slowness(hook: WebhookEntry, state: RiskState): Problem[] {
  const own = hook.webhook.timeoutSeconds;
  const {type, seconds = 0} = longestWait(hook, state) ?? {};
  return when(seconds >= SLOW_SECONDS && seconds > own, {
    id: 'webhook-slow',
    severity: 'low',
    message: `timeouts along one create of ${type} can add up to ${seconds}s, ${own}s of them its own`,
    fix: advice('lower timeoutSeconds'),
  });
}

const asksForLabel = ({matchLabels = {}, matchExpressions = []}: Selector): boolean =>
  [
    ...Object.keys(matchLabels),
    ...matchExpressions.filter(({operator}) => ['In', 'Exists'].includes(operator)).map(({key}) => key),
  ].some(key => key !== NAME_LABEL);

/** A hook that only acts where a label asks for it, such as a sidecar injector, has no opt-out to speak of. */
const optOutLabels = ({namespaceSelector, objectSelector}: Webhook): string[] =>
  unique(
    ([namespaceSelector, objectSelector].some(asksForLabel) ? [] : (namespaceSelector.matchExpressions ?? []))
      .filter(({key, operator}) => ['NotIn', 'DoesNotExist'].includes(operator) && key !== NAME_LABEL)
      .map(({key}) => key),
  );

function optOut({webhook}: WebhookEntry): Problem[] {
  const labels = optOutLabels(webhook);
  return when(labels.length > 0, {
    id: 'webhook-opt-out',
    severity: 'low',
    message: `skips namespaces by their label ${labels.join(' or ')}, so whoever may set that opts out`,
    fix: advice(`exempt namespaces by ${NAME_LABEL}, which cannot be set`),
  });
}

export const risksOf = (hook: WebhookEntry, state: RiskState): Problem[] =>
  [blockedRecovery, stalledLeaders, leaks, wildcard, slowness, optOut].flatMap(risk => risk(hook, state));
