// What a trace follows: the writes that can leave access behind, and the reads of Secrets.
import {READ_VERBS, type ResourceRequest, WRITE_VERBS} from '../../kube/access.ts';
import {
  type LogFilter,
  type LoggedRequest,
  type LoggedWrite,
  type LogSummary,
  MOST_WORKLOAD_WRITES_OF_A_USER,
  type SecretRead,
} from '../../kube/logged.ts';
import {hasName} from './filter.ts';
import {widened} from './period.ts';

/** No write of these is ever left out. */
const GRANTS_ACCESS = new Set([
  'certificatesigningrequests',
  'roles',
  'clusterroles',
  'rolebindings',
  'clusterrolebindings',
  'serviceaccounts',
  'secrets',
  'mutatingwebhookconfigurations',
  'validatingwebhookconfigurations',
  'mutatingadmissionpolicies',
  'mutatingadmissionpolicybindings',
  'validatingadmissionpolicies',
  'validatingadmissionpolicybindings',
  'apiservices',
  'nodes',
]);
const WORKLOADS = new Set([
  'pods',
  'deployments',
  'replicasets',
  'replicationcontrollers',
  'daemonsets',
  'statefulsets',
  'jobs',
  'cronjobs',
]);

/** These write workloads all day, on behalf of whoever wrote the object above. */
const WORKLOAD_CONTROLLERS = new Set([
  'system:kube-controller-manager',
  'system:kube-scheduler',
  ...[
    'cronjob-controller',
    'daemon-set-controller',
    'deployment-controller',
    'generic-garbage-collector',
    'job-controller',
    'namespace-controller',
    'node-controller',
    'pod-garbage-collector',
    'replicaset-controller',
    'replication-controller',
    'statefulset-controller',
    'ttl-after-finished-controller',
  ].map(name => `system:serviceaccount:kube-system:${name}`),
]);

const isNode = (user: string): boolean => user.startsWith('system:node:');

function canLeaveAccess(user: string, {verb, resource, subresource, namespace, name}: ResourceRequest): boolean {
  if (resource === 'configmaps')
    return WRITE_VERBS.includes(verb) && namespace === 'kube-system' && name === 'aws-auth';
  if (resource === 'certificatesigningrequests') {
    // A kubelet's request may have a generated name, which only its next read shows.
    const showsName = name !== undefined && user.startsWith('system:');
    return verb === 'create' || verb === 'delete' || subresource !== undefined || showsName;
  }
  if (!WRITE_VERBS.includes(verb) || !(GRANTS_ACCESS.has(resource) || WORKLOADS.has(resource))) return false;
  // A kubelet only completes a deletion that someone else asked for.
  if (verb === 'delete' && resource === 'pods' && isNode(user)) return false;
  return !subresource || subresource === 'token' || subresource === 'ephemeralcontainers';
}

/** Writes with the same key are kept as one, with the times of the first and the last. */
function keyOf({id, user, impersonatedBy, credential, made}: LoggedRequest, {request, isNew}: LoggedWrite): string {
  const isOfObject = request.path === undefined && !request.subresource;
  if (isOfObject && (isNew || request.verb === 'delete')) return id;
  // A kubelet asks for a token for each pod every hour, so its tokens for one account are kept as one.
  const minted = isNode(user) ? undefined : made?.issued;
  return JSON.stringify([
    user,
    impersonatedBy?.user,
    credential,
    request,
    minted,
    made?.uid,
    made?.binding,
    made?.role,
  ]);
}

/** Fills a summary's `writes`, `writesLeftOutOf` and `secretReads`. */
export class TraceCollector {
  readonly #workloadWritesBy = new Map<string, number>();
  readonly #secretReads = new Map<string, SecretRead>();

  constructor(
    private readonly summary: LogSummary,
    private readonly filter: LogFilter,
  ) {}

  add(logged: LoggedRequest): void {
    const {user, impersonatedBy, credential, source, request, time, made, code, outcome} = logged;
    const counts = outcome === 'done' || (outcome === 'dryRun' && this.filter.keepDryRuns);
    if (!counts || request.path !== undefined) return;
    const by = {user, realUser: impersonatedBy?.user, credential, source, first: time, last: time};
    if (request.resource === 'secrets' && request.group === '' && READ_VERBS.includes(request.verb))
      this.#addSecretRead({...by, namespace: request.namespace, name: request.name});
    if (!canLeaveAccess(user, request)) return;
    const write = {...by, request, isNew: request.verb === 'create' || code === 201, ...made};
    this.#addWrite(keyOf(logged, write), write);
  }

  merge(other: LogSummary): void {
    for (const [key, write] of other.writes) this.#addWrite(key, write);
    for (const read of other.secretReads) this.#addSecretRead(read);
    for (const user of other.writesLeftOutOf) this.summary.writesLeftOutOf.add(user);
  }

  #addSecretRead(read: SecretRead): void {
    const key = JSON.stringify([read.user, read.realUser, read.credential, read.namespace, read.name, read.source]);
    const known = this.#secretReads.get(key);
    if (known) {
      Object.assign(known, widened(known, read));
      return;
    }
    this.#secretReads.set(key, read);
    this.summary.secretReads.push(read);
  }

  #addWrite(key: string, write: LoggedWrite): void {
    const {writes, writesLeftOutOf} = this.summary;
    const known = writes.get(key);
    if (known) writes.set(key, {...(write.first < known.first ? write : known), ...widened(known, write)});
    else if (this.#makesRoomFor(write)) writes.set(key, write);
    else writesLeftOutOf.add(write.user);
  }

  #makesRoomFor({user, realUser, request}: LoggedWrite): boolean {
    const {keepWritesOf} = this.filter;
    if (request.path !== undefined || !WORKLOADS.has(request.resource)) return true;
    if (keepWritesOf && [user, realUser].some(name => name && hasName(name, keepWritesOf))) return true;
    if (WORKLOAD_CONTROLLERS.has(user) && !realUser) return false;
    const count = (this.#workloadWritesBy.get(user) ?? 0) + 1;
    this.#workloadWritesBy.set(user, count);
    if (count > MOST_WORKLOAD_WRITES_OF_A_USER) this.summary.overflowed.add('writes');
    return count <= MOST_WORKLOAD_WRITES_OF_A_USER;
  }
}
