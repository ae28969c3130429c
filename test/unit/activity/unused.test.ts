// A right is unused only where the log could have shown its use.
import {expect, test} from 'vitest';
import {ask} from '../../../src/core/query.ts';
import {unusedListing} from '../../../src/domain/activity/view/unused.ts';
import {auditQuery} from '../../../src/domain/audit/listing.ts';
import {DAY, HOUR, MINUTE} from '../../../src/text/time.ts';
import {at, did, gkeEntry, logSlice, REFUSED} from '../../support/audit-log.ts';
import {bare, grant, may, NOW, stock} from '../rbac/cluster.ts';

const RBAC = 'rbac.authorization.k8s.io';
const LEASES = 'leases.coordination.k8s.io';
const POLICIES = 'validatingadmissionpolicies.admissionregistration.k8s.io';
const POLICY_BINDINGS = 'mutatingadmissionpolicybindings.admissionregistration.k8s.io';
const mine = (phrase, fields?) => did('ann', phrase, fields);
const theirs = (phrase, fields?) => did('bob', phrase, fields);
const scheduler = phrase => did('system:kube-scheduler', phrase);
const PODS_ARE_LOGGED = theirs('list pods');

async function statesOf(objects, events, filter = {}) {
  const state = {...bare(objects), log: await logSlice(events, filter)};
  return ask(unusedListing(), state, NOW).value.rows.map(use => use.state);
}

test.for([
  ['its own request', may('get', 'pods'), [mine('get pods shop/web')], 'used'],
  ['a request that failed', may('get', 'pods'), [mine('get pods shop/web', {responseStatus: {code: 404}})], 'used'],
  ['a request that was refused', may('get', 'pods'), [mine('get pods shop/web', REFUSED)], 'unused'],
  ["someone else's request", may('get', 'pods'), [theirs('get pods shop/web')], 'unused'],
  ['a request for another name', may('get', 'pods', 'db'), [mine('get pods shop/web')], 'unused'],
  ['a write of a type that is logged', may('delete', 'pods'), [], 'unused'],
  ['a type that nobody asked for', may('get', 'configmaps'), [], 'cannot-tell'],
  ['a type of which only writes are logged', may('get', 'secrets'), [theirs('create secrets shop/a')], 'cannot-tell'],
  ['a watch, if not even a component watches', may('watch', 'pods'), [scheduler('list pods')], 'cannot-tell'],
  ['a watch, if one does', may('watch', 'pods'), [scheduler('watch nodes')], 'unused'],
  ['a subresource, if none is logged', may('create', 'pods/exec'), [scheduler('list pods')], 'cannot-tell'],
  ['a subresource, if one is', may('create', 'pods/exec'), [scheduler('create pods/binding shop/a')], 'unused'],
  ['a log with a line that cannot be read', may('get', 'pods'), [{other: 1}], 'cannot-tell'],
  ['events, if nobody wrote one', may('create', 'events'), [theirs('list events')], 'cannot-tell'],
  ['events, if somebody did', may('create,patch', 'events'), [theirs('create events shop/a')], 'unused'],
  ['events on AKS', may('create', 'events'), [did('aksService', 'create events default/a')], 'cannot-tell'],
  ['a status, if nobody wrote one', may('update', 'pods/status'), [theirs('update pods shop/a')], 'cannot-tell'],
  ['a status, if somebody did', may('update', 'pods/status'), [theirs('patch pods/status shop/a')], 'unused'],
  ["a pod's log, if nobody read one", may('get', 'pods/log'), [], 'cannot-tell'],
  ["a pod's log, if somebody did", may('get', 'pods/log'), [theirs('get pods/log shop/a')], 'unused'],
  ['leases, if only watched', may('get', 'leases coordination.k8s.io'), [theirs(`watch ${LEASES}`)], 'cannot-tell'],
  ['a URL that nobody asked for', {verbs: ['get'], nonResourceURLs: ['/healthz']}, [], 'cannot-tell'],
  ["a kubelet's API", may('get', 'nodes/proxy'), [theirs('get nodes/proxy worker')], 'cannot-tell'],
  ['bind', may('bind', `clusterroles ${RBAC}`), [theirs(`list clusterroles.${RBAC}`)], 'cannot-tell'],
  ['a subresource that only a proxy checks', may('get', 'pods/metrics'), [], 'cannot-tell'],
  ['create, beside a patch on GKE', may('create', 'pods'), [gkeEntry(mine('patch pods shop/a'))], 'cannot-tell'],
  ['what it may have granted', may('delete', 'pods'), [mine(`create roles.${RBAC} shop/a`)], 'cannot-tell'],
  ["a policy's params", may('get', 'pods'), [mine(`patch ${POLICIES} a`)], 'cannot-tell'],
  ["a policy binding's params", may('get', 'pods', 'db'), [mine(`create ${POLICY_BINDINGS} a`)], 'cannot-tell'],
  ['one name, which is too little for a policy', may('get', 'pods', 'db'), [mine(`patch ${POLICIES} a`)], 'unused'],
  ['another verb of one who writes policies', may('list', 'pods'), [mine(`patch ${POLICIES} a`)], 'unused'],
  ['get, beside a refused write of a policy', may('get', 'pods'), [mine(`patch ${POLICIES} a`, REFUSED)], 'unused'],
  ['list, beside a plain watch', may('list', 'pods'), [mine('watch pods')], 'unused'],
  [
    'list, beside a watch that goes on from a list before the log',
    may('list', 'pods'),
    [mine('watch pods', {requestURI: '/api/v1/pods?resourceVersion=332&watch=true'})],
    'used',
  ],
  [
    'list, beside a streaming list',
    may('list', 'pods'),
    [mine('watch pods', {requestURI: '/api/v1/pods?sendInitialEvents=true&watch=true'})],
    'used',
  ],
  [
    'a request that flow control turned away',
    may('get', 'pods'),
    [mine('get pods shop/web', {responseStatus: {code: 429}, annotations: {}})],
    'unused',
  ],
])('%s', async ([, rule, events, expected]) => {
  expect(await statesOf(grant('given', 'User/ann', rule), [PODS_ARE_LOGGED, ...events])).toEqual([expected]);
});

test('reads cannot be told from a log that has only watches and writes', async () => {
  const given = grant('given', 'User/ann', may('get', 'pods'));
  expect(await statesOf(given, [theirs('watch pods'), theirs('create pods shop/a')])).toEqual(['cannot-tell']);
});

test("an account's rights cannot be told from a log whose policy drops every account", async () => {
  const given = grant('given', 'ServiceAccount/shop/app', may('get', 'pods'));
  const kubelet = did('system:node:worker', 'list pods');
  expect(await statesOf(given, [kubelet])).toEqual(['cannot-tell']);
  expect(await statesOf(given, [kubelet, did('system:serviceaccount:a:b', 'list pods')])).toEqual(['unused']);
});

function madeAt(time, [role, binding]) {
  return [role, {...binding, metadata: {...binding.metadata, creationTimestamp: new Date(time).toISOString()}}];
}
const logOfThePast = length => [theirs('list secrets', at(NOW - length)), theirs('list secrets', at(NOW))];
const READS_SECRETS = grant('given', 'User/ann', may('list', 'secrets'));

test.for([
  ['after the log', NOW + HOUR, 'cannot-tell'],
  ["in the last hour of a month's log", NOW - HOUR, 'cannot-tell'],
  ['ten days before its end', NOW - 10 * DAY, 'unused'],
])('a binding that was made %s', async ([, created, expected]) => {
  expect(await statesOf(madeAt(created, READS_SECRETS), logOfThePast(30 * DAY))).toEqual([expected]);
});

async function auditText(objects, events) {
  const state = {...stock(...objects), log: await logSlice(events)};
  return JSON.stringify(ask(auditQuery(), state, NOW).value);
}

test('a finding states the period, and calls a grant unused only by a week of log', async () => {
  const short = await auditText(READS_SECRETS, logOfThePast(5 * MINUTE));
  expect(short).toContain('no use in only 5m of log; judging takes at least a week');
  expect(short).not.toMatch(/never used|not used in/);
  expect(await auditText(READS_SECRETS, logOfThePast(8 * DAY))).toContain('no use in 8d of log');
  expect(await auditText(madeAt(NOW + HOUR, READS_SECRETS), logOfThePast(8 * DAY))).not.toContain('no use in');
});

test('an anonymous request that flow control turned away is no finding', async () => {
  const anonymous = fields => auditText([], [did('system:anonymous', 'list secrets', fields)]);
  expect(await anonymous({})).toContain('with no credential allowed');
  expect(await anonymous({responseStatus: {code: 429}, annotations: {}})).not.toContain('with no credential allowed');
});

test.for([
  ['in the period', NOW, 'used'],
  ['before the period', NOW - 20 * MINUTE, 'unused'],
])('a watch that began before the period and ended %s', async ([, end, expected]) => {
  const start = mine('watch pods', {...at(NOW - 30 * MINUTE), stage: 'ResponseStarted', stageTimestamp: undefined});
  const watch = [start, {...start, stage: 'ResponseComplete', stageTimestamp: new Date(end).toISOString()}];
  const given = grant('given', 'User/ann', may('watch', 'pods'));
  const filter = {since: NOW - 10 * MINUTE, lastUseOnly: true};
  for (const events of [watch, watch.toReversed()])
    expect(await statesOf(given, [...events, theirs('list pods', at(NOW))], filter)).toEqual([expected]);
});

test.for([
  ['get pods/portforward shop/web', '', 'used'],
  ['watch pods', '&timeoutSeconds=86400', 'used'],
  ['watch pods', '&timeoutSeconds=300', 'unused'],
])('"%s%s" that began five hours before the period, and has no logged end', async ([phrase, query, expected]) => {
  const fields = {
    ...at(NOW - 6 * HOUR),
    stage: 'ResponseStarted',
    stageTimestamp: undefined,
    requestURI: `/api/v1/pods?a=b${query}`,
  };
  const given = grant('given', 'User/ann', may('get,watch', 'pods,pods/portforward'));
  const events = [mine(phrase, fields), theirs('list pods', at(NOW))];
  expect(await statesOf(given, events, {since: NOW - HOUR})).toEqual([expected]);
});

test('nothing is unused by one page of a search', async () => {
  const page = {events: [{message: JSON.stringify(PODS_ARE_LOGGED)}], nextToken: 'more'};
  expect(await statesOf(grant('given', 'User/ann', may('get', 'pods')), [page])).toEqual(['cannot-tell']);
});

test('a long request that began before the log does not make the log longer', async () => {
  const longAgo = {...at(Date.parse('2026-04-20T10:00:00Z')), responseStatus: {code: 101}};
  const [log] = (await logSlice([PODS_ARE_LOGGED, theirs('get pods/portforward shop/web', longAgo)])).items.values();
  expect(log.period.last - log.period.first).toBe(0);
});
