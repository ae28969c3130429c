// Whatever the reader loses is a gap, and what was asked about is never capped.
import {renameSync, rmSync, truncateSync, writeFileSync} from 'node:fs';
import {join} from 'node:path';
import {gzipSync} from 'node:zlib';
import {expect, test} from 'vitest';
import {partsIn} from '../../../src/sources/audit-log/parts.ts';
import {readAllParts} from '../../../src/sources/audit-log/read.ts';
import {did, FORMATS, folderWith, gkeEntry, lines} from '../../support/audit-log.ts';
import {gatehouse} from '../../support/cli.ts';

const times = (count, make) => Array.from({length: count}, (_, at) => make(at));
const EVENTS = times(200, () => did('ann', 'get secrets shop/db', {userAgent: crypto.randomUUID()}));
const half = whole => whole.slice(0, Math.floor(whole.length / 2));
const ask = (line, log) => gatehouse(`${line} -o json --log ${folderWith({log})}/log`);

const eks = (cluster, more = {}) => ({
  logGroup: `/aws/eks/${cluster}/cluster`,
  events: EVENTS.map(each => ({message: JSON.stringify(each)})),
  ...more,
});
const gke = cluster => ({...gkeEntry(did('ann', 'get secrets shop/db')), resource: {labels: {cluster_name: cluster}}});
const aks = resourceId => ({category: 'kube-audit', resourceId, properties: {log: lines(EVENTS.slice(0, 1))}});
const insights = (recordsMatched, status) => ({
  ...JSON.parse(FORMATS['EKS Insights'](EVENTS)),
  statistics: {recordsMatched},
  status,
});
const loki = {data: {result: [{values: [['1', lines([EVENTS[0]])]]}], stats: {summary: {totalEntriesReturned: 100}}}};

test.for([
  ['half a .gz', half(gzipSync(lines(EVENTS))), /cut short/],
  ['a .gz without its checksum', gzipSync(lines(EVENTS)).subarray(0, -8), /cut short/],
  ['half an EKS export', half(FORMATS.EKS(EVENTS)), /cut short/],
  ['half an EKS export on one line', half(JSON.stringify(eks('prod'))), /cut short/],
  ['half a GKE export', half(FORMATS.GKE(EVENTS)), /cut short/],
  ['a GKE export without its last bracket', FORMATS.GKE(EVENTS).slice(0, -2), /cut short/],
  ["half of gcloud's YAML", FORMATS["gcloud's YAML"](EVENTS).slice(0, -60), /cut short|could not be read/],
  ['a damaged export', FORMATS.EKS(EVENTS).replace(/\]\s*\}$/, 'Killed\n'), /could not be read/],
  ['an event that CloudWatch has cut', lines([eks('prod'), {message: half(lines([EVENTS[0]]))}]), /1 line could not/],
  ['a stray record in a list', JSON.stringify([...EVENTS, {other: 1}], null, 1), /1 line could not/],
  ['an error after the last line', `${lines(EVENTS)}error: connection reset`, /1 line could not/],
  ['an event with no time', lines([...EVENTS, {...EVENTS[0], requestReceivedTimestamp: undefined}]), /no time/],
  ['two EKS clusters', lines([eks('prod'), eks('test')]), /several clusters, prod.*test/],
  ['two GKE clusters', JSON.stringify([gke('prod'), gke('test')]), /several clusters/],
  ['two AKS clusters', lines([aks('/clusters/PROD'), aks('/clusters/TEST')]), /several clusters/],
  ['a page from CloudWatch', JSON.stringify(eks('prod', {nextToken: 'x'}), null, 2), /one page/],
  ['a page as text', `${FORMATS["the AWS CLI's text"](EVENTS)}NEXTTOKEN\tx\n`, /one page/],
  ['a page from Logs Insights', JSON.stringify(insights(201, 'Complete')), /one page/],
  ['a query that is still running', JSON.stringify(insights(200, 'Running')), /one page/],
  ['a page from Elasticsearch', JSON.stringify({hits: {total: {value: 201}, hits: EVENTS}}), /one page/],
  ['a page from Datadog', lines([{data: EVENTS, meta: {page: {after: 'x'}}}]), /one page/],
  ["a reply at Loki's limit", JSON.stringify(loki), /one page/],
])('%s is a gap beside what could be read', async ([, log, reason]) => {
  const {code, json} = await ask('who-did get secrets', log);
  expect([code, json.items[0].user]).toEqual([3, 'ann']);
  expect(json.incomplete).toEqual([{resource: 'auditlog', reason: expect.stringMatching(reason)}]);
});

test.for([
  ['renamed', file => renameSync(file, `${file}.1`), 200, []],
  ['compressed and deleted', file => rmSync(file), 0, ['rotated']],
  ['copied and emptied', file => truncateSync(file), 0, ['rotated']],
])('a file that is %s during the read is read whole, or is a gap', async ([, rotate, events, losses]) => {
  const folder = folderWith({'a.log': lines([did('bob', 'get pods shop/web')]), 'audit.log': lines(EVENTS)});
  const parts = partsIn([folder]);
  rotate(join(folder, 'audit.log'));
  writeFileSync(join(folder, 'audit.log'), '');
  const summary = (await readAllParts(parts, {paths: [folder], filter: {}})).summary();
  expect([summary.events - 1, [...summary.losses.keys()]]).toEqual([events, losses]);
});

test('120 addresses, names and credentials are all kept', async () => {
  const log = lines(
    times(120, at => ({
      ...did('system:serviceaccount:ci:job', `get secrets shop/s${at}`),
      sourceIPs: [`192.0.2.${at}`],
      user: {
        username: 'system:serviceaccount:ci:job',
        extra: {'authentication.kubernetes.io/credential-id': [`JTI=${at}`]},
      },
    })),
  );
  const [doer] = (await ask('who-did get secrets', log)).json.items;
  const {items, sources, credentials} = (await ask('activity sa/ci/job', log)).json;
  const lists = [doer.sources, doer.credentials, items[0].names, sources, credentials];
  expect(lists.map(list => list.length)).toEqual([120, 120, 120, 120, 120]);
});

test('3,000 watches that are open at once count as 3,000', async () => {
  const watches = times(3000, () => did('ann', 'watch pods shop/'));
  const log = lines([...watches.map(each => ({...each, stage: 'ResponseStarted'})), ...watches]);
  expect(await ask('who-did watch pods', log)).toMatchObject({code: 0, json: {items: [{count: 3000}]}});
});

test('an event with a decision and no username is somebody, and a 401 is nobody', async () => {
  const arn = 'arn:aws:sts::111122223333:assumed-role/dev/kim';
  const log = lines([
    did('', 'get secrets shop/db', {user: {groups: ['dev'], extra: {arn: [arn]}}}),
    did('', 'get secrets shop/db', {user: {}, annotations: undefined, responseStatus: {code: 401}}),
  ]);
  expect((await ask('who-did get secrets', log)).json.items).toMatchObject([{user: `(no username: ${arn})`, count: 1}]);
  expect((await ask('activity Group/dev', log)).json.items).toMatchObject([{verb: 'get', count: 1}]);
});

test("the cluster's replies are taken while a log is read, so that their requests do not time out", async () => {
  const paths = [folderWith({'audit-1.log': lines(EVENTS), 'audit-2.log': lines(EVENTS)})];
  const order = [];
  setImmediate(() => order.push('a reply'));
  await readAllParts(partsIn(paths), {paths, filter: {}});
  order.push('the end of the log');
  expect(order).toEqual(['a reply', 'the end of the log']);
});

test('a file of the folder that is in another format is named for what it is', async () => {
  const folder = folderWith({'audit.log': lines(EVENTS), 'audit.log.1.xz': Buffer.from('\xfd7zXZ\0\n\0\n', 'latin1')});
  const {code, json} = await gatehouse(`who-did get secrets -o json --log ${folder}`);
  expect([code, json.incomplete[0].reason]).toEqual([3, expect.stringContaining('audit.log.1.xz is an archive')]);
});

test('the audit policy beside the log is no lost part of it', async () => {
  const folder = folderWith({'audit.log': lines(EVENTS), 'audit-policy.yaml': 'kind: Policy\nrules: []\n'});
  expect((await gatehouse(`who-did get secrets --log ${folder}`)).code).toBe(0);
});
