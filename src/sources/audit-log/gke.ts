// GKE logs no Events, but entries of Cloud Audit Logs. They have no groups and no credential.
import {type AuditEvent, text} from './audit-event.ts';

type GkeEntry = {
  insertId?: string;
  timestamp?: string;
  labels?: Record<string, string>;
  operation?: {id?: string; first?: boolean; last?: boolean};
  protoPayload: {
    methodName?: string;
    resourceName?: string;
    authenticationInfo?: {principalEmail?: string; authoritySelector?: string};
    authorizationInfo?: {granted?: boolean}[];
    requestMetadata?: {callerIp?: string; callerSuppliedUserAgent?: string};
    status?: {code?: number; message?: string};
    request?: AuditEvent['requestObject'];
    response?: AuditEvent['responseObject'];
  };
};

/** By gRPC's codes. */
const HTTP_CODES: Record<number, number> = {0: 200, 3: 400, 5: 404, 6: 409, 7: 403, 8: 429, 10: 409, 16: 401};
const UNKNOWN = 2;

/** gRPC has no code for the 101 of an exec that was allowed. */
function httpCodeOf(code: number, method: string): number {
  const isUpgrade = code === UNKNOWN && /\.(exec|attach|portforward|proxy)\.\w+$/.test(method);
  return isUpgrade ? 101 : (HTTP_CODES[code] ?? 500);
}

function decisionOf({labels, protoPayload: {authorizationInfo}}: GkeEntry): string | undefined {
  const labelled = labels?.['authorization.k8s.io/decision'];
  if (labelled || !Array.isArray(authorizationInfo) || authorizationInfo.length === 0) return labelled;
  return authorizationInfo.every(check => check?.granted) ? 'allow' : 'forbid';
}

/** From GROUP/VERSION[/namespaces/NS]/RESOURCE[/NAME[/SUBRESOURCE]]. */
function objectRefOf(resourceName: string, method: string): Record<string, unknown> {
  const [group, , ...path] = resourceName.split('/');
  const ofNamespace = path[0] === 'namespaces' && /\.namespaces(\.status|\.finalize)?\.\w+$/.test(method);
  const [resource, name, subresource] = path[0] === 'namespaces' && !ofNamespace ? path.slice(2) : path;
  const namespace = path[0] === 'namespaces' && !(ofNamespace && method.endsWith('.create')) ? path[1] : undefined;
  return {apiGroup: group === 'core' ? '' : group, resource, name, subresource, namespace};
}

/** Undefined for an entry of another service. */
export function fromGke(entry: GkeEntry): AuditEvent | undefined {
  const {protoPayload: payload, operation, labels, timestamp, insertId} = entry;
  const {authenticationInfo: who, status} = payload;
  const methodName = text(payload.methodName) ?? '';
  const resourceName = text(payload.resourceName) ?? '';
  if (!/^[a-z][\w.-]*$/.test(methodName) || methodName.startsWith('google.')) return undefined;
  const isUrl = /^io\.k8s\.\w+$/.test(methodName);
  return {
    auditID: operation?.id ?? insertId,
    stage: operation?.first && !operation.last ? 'ResponseStarted' : 'ResponseComplete',
    gkeEntry: operation?.last && !operation.first ? 'end' : 'start',
    verb: methodName.split('.').at(-1),
    requestURI: isUrl ? `/${resourceName}` : undefined,
    objectRef: isUrl ? undefined : objectRefOf(resourceName, methodName),
    user: {username: who?.principalEmail},
    impersonatedUser: who?.authoritySelector ? {username: who.authoritySelector} : undefined,
    userAgent: payload.requestMetadata?.callerSuppliedUserAgent,
    sourceIPs: [payload.requestMetadata?.callerIp],
    responseStatus: {code: httpCodeOf(status?.code ?? 0, methodName), message: status?.message},
    timestamp,
    annotations: {...labels, 'authorization.k8s.io/decision': decisionOf(entry)},
    requestObject: payload.request,
    responseObject: payload.response,
  };
}
