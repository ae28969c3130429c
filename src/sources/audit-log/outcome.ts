// How a request ended. Allowed is not done: admission, validation and a dry run all come after the authorizer.
import {type AccessRequest, WRITE_VERBS} from '../../kube/access.ts';
import type {RequestOutcome} from '../../kube/logged.ts';
import {type AuditEvent, dottedKey, queryOf, texts} from './audit-event.ts';

/** Admission sees these as CONNECT, whatever their verb, and they have no dry run. */
const CONNECTIONS = new Set(['exec', 'attach', 'portforward', 'proxy']);
const ADMISSION_REFUSAL = /admission webhook .* denied the request|AdmissionPolicy .* denied request/;
const REFUSAL_BY_RBAC =
  /attempting to grant RBAC permissions|must have cluster-admin privileges|cannot create resource/;

export const decisionIn = dottedKey('authorization.k8s.io/decision');

export const isConnection = (request: AccessRequest): boolean =>
  request.path === undefined && CONNECTIONS.has(request.subresource ?? '');

export const isWrite = (request: AccessRequest): boolean =>
  request.path === undefined && WRITE_VERBS.includes(request.verb) && !isConnection(request);

function isDryRun(event: AuditEvent, {verb}: AccessRequest): boolean {
  const sent = event.requestObject;
  // A delete that has a body takes its options from there alone.
  if (sent && verb.startsWith('delete')) return texts(sent.dryRun).length > 0;
  const isDryEviction = event.objectRef?.subresource === 'eviction' && texts(sent?.deleteOptions?.dryRun).length > 0;
  return isDryEviction || Boolean(queryOf(event, 'dryRun'));
}

/** Built-in plugins refuse with 403, a webhook by default with 400, and a policy by default with 422. */
function isRefusalByAdmission({responseStatus}: AuditEvent, code: number): boolean {
  const message = responseStatus?.message;
  if (typeof message !== 'string') return code === 400 || code === 403;
  return ADMISSION_REFUSAL.test(message) || (code === 403 && !REFUSAL_BY_RBAC.test(message));
}

export function outcomeOf(event: AuditEvent, request: AccessRequest, code: number): RequestOutcome {
  const decision = decisionIn(event.annotations);
  if (decision ? decision !== 'allow' : code === 403) return 'denied';
  if (!decision && (code === 429 || code >= 500)) return 'undecided';
  if (code > 0 && code < 400) return isWrite(request) && isDryRun(event, request) ? 'dryRun' : 'done';
  const passesAdmission = isWrite(request) || isConnection(request);
  return passesAdmission && isRefusalByAdmission(event, code) ? 'rejected' : 'failed';
}
