// Audit events, and the wrappers that platforms put around them.
import {mkdtempSync, rmSync, writeFileSync} from 'node:fs';
import {tmpdir} from 'node:os';
import {join} from 'node:path';
import {Readable} from 'node:stream';
import {gzipSync} from 'node:zlib';
import {onTestFinished} from 'vitest';
import {stringify} from 'yaml';
import {sliceOf} from '../../src/core/state.ts';
import {right} from '../../src/kube/access.ts';
import {partsIn} from '../../src/sources/audit-log/parts.ts';
import {type LogOptions, readAllParts} from '../../src/sources/audit-log/read.ts';

let made = 0;

const uriOf = ({apiGroup, namespace, resource, name, subresource}) =>
  [apiGroup ? `/apis/${apiGroup}/v1` : '/api/v1', namespace && `namespaces/${namespace}`, resource, name, subresource]
    .filter(Boolean)
    .join('/');

export const event = (username, verb, objectRef, fields = {}) => ({
  kind: 'Event',
  apiVersion: 'audit.k8s.io/v1',
  level: 'Metadata',
  auditID: `00000000-0000-4000-8000-${String(++made).padStart(12, '0')}`,
  stage: 'ResponseComplete',
  requestURI: uriOf(objectRef),
  verb,
  user: {username, groups: ['system:authenticated']},
  sourceIPs: ['203.0.113.5'],
  objectRef: {apiVersion: 'v1', ...objectRef},
  responseStatus: {code: 200},
  requestReceivedTimestamp: '2026-05-04T10:00:00.000000Z',
  stageTimestamp: '2026-05-04T10:00:00.000000Z',
  annotations: {'authorization.k8s.io/decision': 'allow'},
  ...fields,
});

export const REFUSED = {responseStatus: {code: 403}, annotations: {'authorization.k8s.io/decision': 'forbid'}};

/** An event from a phrase such as `get pods/log shop/web`, `list deployments.apps shop/` or `get nodes worker`. */
export function did(username: string, phrase: string, fields = {}) {
  const [verb = '', type = '', key = ''] = phrase.split(' ');
  const {group, resource, subresource} = right(verb, type);
  const [name, namespace] = key.split('/').reverse();
  const objectRef = {apiGroup: group || undefined, resource, subresource, namespace, name: name || undefined};
  return event(username, verb, objectRef, fields);
}

export const at = (time: number) => ({requestReceivedTimestamp: new Date(time).toISOString()});

export const lines = (values): string => values.map(value => `${JSON.stringify(value)}\n`).join('');

export const logSlice = async (events, filter = {}) =>
  sliceOf([await readLog({paths: ['-'], filter, stdin: Readable.from([lines(events)])})]);

export const gkeEntry = ({
  auditID,
  verb,
  user,
  sourceIPs,
  objectRef: {resource, namespace, name},
  responseStatus,
  requestReceivedTimestamp,
}) => {
  const [permission, path] = [
    `io.k8s.core.v1.${resource}.${verb}`,
    `core/v1/namespaces/${namespace}/${resource}/${name}`,
  ];
  const granted = responseStatus.code < 400;
  return {
    operation: {id: auditID, producer: 'k8s.io', first: true, last: true},
    labels: {'authorization.k8s.io/decision': granted ? 'allow' : 'forbid'},
    protoPayload: {
      authenticationInfo: {principalEmail: user.username},
      authorizationInfo: [{permission, resource: path, granted}],
      methodName: permission,
      requestMetadata: {callerIp: sourceIPs[0]},
      resourceName: path,
      serviceName: 'k8s.io',
      status: granted ? {} : {code: 7},
    },
    resource: {type: 'k8s_cluster'},
    timestamp: requestReceivedTimestamp,
  };
};
const aksRecord = each => ({category: 'kube-audit', properties: {log: JSON.stringify(each)}});

const AUTOSCALERS_ENTRY = {logName: 'cluster-autoscaler-visibility', resource: {type: 'k8s_cluster'}, jsonPayload: {}};

export const FORMATS = {
  native: lines,
  'CRLF with a BOM': events => `\ufeff${lines(events).replaceAll('\n', '\r\n')}`,
  'UTF-16': events => Buffer.from(`\ufeff${lines(events)}`, 'utf16le'),
  'EventList batches': events =>
    lines([
      {
        kind: 'EventList',
        apiVersion: 'audit.k8s.io/v1',
        items: events.map(({kind: _, apiVersion: __, ...rest}) => rest),
      },
    ]),
  OpenShift: events => events.map(each => `master-0 ${JSON.stringify(each)}\n`).join(''),
  EKS: events =>
    JSON.stringify(
      {events: events.map(each => ({logStreamName: 'kube-apiserver-audit-1', message: JSON.stringify(each)}))},
      null,
      2,
    ),
  'EKS Insights': events =>
    JSON.stringify({results: events.map(each => [{field: '@message', value: JSON.stringify(each)}])}, null, 2),
  'AKS storage': events => lines(events.map(aksRecord)),
  'AKS Event Hub': events => lines([{records: events.map(aksRecord)}]),
  GKE: events => JSON.stringify(events.map(gkeEntry).reverse(), null, 2),
  'GKE sink': events => lines(events.map(gkeEntry)),
  "GKE with the autoscaler's entries": events => JSON.stringify([AUTOSCALERS_ENTRY, ...events.map(gkeEntry)]),
  "gcloud's YAML": events => events.map(each => `---\n${stringify(gkeEntry(each))}`).join(''),
  'kubectl logs --prefix': events =>
    ['I0504 10:00:00.000000 1 server.go:1] Serving {"a": 1}', ...events.map(each => JSON.stringify(each))]
      .map(line => `[pod/kube-apiserver-1/kube-apiserver] ${line}\n`)
      .join(''),
  "the AWS CLI's text": events =>
    `${events.map(each => `EVENTS\t1\t2\tkube-apiserver-audit-1\t${JSON.stringify(each)}\t3\n`).join('')}` +
    'SEARCHEDLOGSTREAMS\tkube-apiserver-audit-1\tTrue\n',
  "the AWS CLI's text of the messages alone": events => `${events.map(each => JSON.stringify(each)).join('\t')}\n`,
  Firehose: events =>
    Buffer.concat(
      [
        {messageType: 'CONTROL_MESSAGE', logEvents: [{message: 'CWL CONTROL MESSAGE'}]},
        {logStream: 'authenticator-1', logEvents: [{message: 'level=info msg="access granted"'}]},
        ...events.map(each => ({logGroup: '/aws/eks/prod/cluster', logEvents: [{message: JSON.stringify(each)}]})),
      ].map(member => gzipSync(JSON.stringify(member))),
    ),
  Loki: events => JSON.stringify({data: {result: [{values: events.map(each => ['1', JSON.stringify(each)])}]}}),
  Splunk: events => lines([...events.map(each => ({result: {_raw: JSON.stringify(each)}})), {lastrow: true}]),
  'Splunk with extracted fields': events =>
    lines(
      events.map(each => {
        const fields = {verb: each.verb, auditID: each.auditID, 'user.username': each.user.username};
        return {
          result: {...fields, requestReceivedTimestamp: each.requestReceivedTimestamp, _raw: JSON.stringify(each)},
        };
      }),
    ),
  Elasticsearch: events => {
    const hits = events.map(each => ({_source: {event: {original: JSON.stringify(each)}, kubernetes: {audit: each}}}));
    return `${JSON.stringify({hits: {total: {value: hits.length}, hits}}).replaceAll('.k8s.io/', '_k8s_io/')}\n`;
  },
  Datadog: events => JSON.stringify({data: events.map(each => ({attributes: {attributes: each}}))}, null, 1),
  'a shipper': events => lines(events.map(each => ({host: 'cp-1', message: JSON.stringify(each)}))),
  'events as jq prints them': events => events.map(each => `${JSON.stringify(each, null, 2)}\n`).join(''),
};

/** A folder that holds these files until the test ends. */
export function folderWith(files: Record<string, string | Buffer>): string {
  const folder = mkdtempSync(join(tmpdir(), 'gatehouse-log-'));
  onTestFinished(() => rmSync(folder, {recursive: true}));
  for (const [name, text] of Object.entries(files)) writeFileSync(join(folder, name), text);
  return folder;
}

export const readLog = async (options: LogOptions) => (await readAllParts(partsIn(options.paths), options)).summary();
