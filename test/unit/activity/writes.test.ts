import {expect, test} from 'vitest';
import {event, folderWith, lines, REFUSED, readLog} from '../../support/audit-log.ts';

const read = (events, filter = {}) =>
  readLog({paths: [folderWith({log: lines(events)})], filter: {keepWrites: true, ...filter}});
const written = ({writes}) => [...writes.values()].map(({request}) => `${request.verb} ${request.resource}`);

const BINDING = {apiGroup: 'rbac.authorization.k8s.io', resource: 'clusterrolebindings', name: 'door'};
const POD = {resource: 'pods', namespace: 'shop'};
const DB = {resource: 'secrets', namespace: 'shop', name: 'db'};
const STOCK = 'system:serviceaccount:kube-system:replicaset-controller';

test("only a stock controller's workloads are left out, and not when it is the one asked about", async () => {
  const events = user => [event(user, 'create', POD), event(user, 'create', BINDING)];
  const both = ['create pods', 'create clusterrolebindings'];
  expect(written(await read(events('system:serviceaccount:kube-system:made-up-controller')))).toEqual(both);
  expect(written(await read(events(STOCK), {keepWritesOf: 'replicaset-controller'}))).toEqual(both);
  const routine = await read(events(STOCK));
  expect([written(routine), [...routine.writesLeftOutOf]]).toEqual([['create clusterrolebindings'], [STOCK]]);
});

test('a binding that is made after more pods than are kept is kept, with all its subjects', async () => {
  const subjects = Array.from({length: 30}, (_, at) => ({kind: 'User', name: `u${at}`}));
  const events = [
    ...Array.from({length: 20_001}, () => event('ci', 'create', POD)),
    event('ci', 'create', BINDING, {requestObject: {roleRef: {kind: 'ClusterRole', name: 'admin'}, subjects}}),
  ];
  const capped = await read(events);
  expect([...capped.writes.values()].at(-1).binding.subjects).toHaveLength(30);
  expect([capped.writes.size, [...capped.overflowed]]).toEqual([20_001, ['writes']]);
  const asked = await read(events, {keepWritesOf: 'ci'});
  expect([asked.writes.size, [...asked.overflowed]]).toEqual([20_002, []]);
});

test('an object that is made, deleted and made anew is three writes, with the uids that the server gave', async () => {
  const {writes} = await read([
    event('ann', 'create', BINDING, {responseObject: {metadata: {uid: 'one'}}}),
    event('ann', 'delete', BINDING, {responseObject: {kind: 'Status', details: {uid: 'one'}}}),
    event('ann', 'create', {...BINDING, uid: 'chosen'}),
  ]);
  expect([...writes.values()].map(({isNew, uid}) => [isNew, uid])).toEqual([
    [true, 'one'],
    [false, 'one'],
    [true, undefined],
  ]);
});

test('of a Secret with a generated name, the type and the account are kept, and no data', async () => {
  const type = 'kubernetes.io/service-account-token';
  const metadata = {generateName: 'x-', annotations: {'kubernetes.io/service-account.name': 'root'}};
  const requestObject = {type, metadata, stringData: {key: 'planted'}};
  const [write] = (await read([event('ann', 'create', {...DB, name: undefined}, {requestObject})])).writes.values();
  expect(write.secret).toEqual({type, account: 'root', generateName: 'x-'});
  expect(JSON.stringify(write)).not.toContain('planted');
});

test('reads of Secrets are kept if they succeeded', async () => {
  const {secretReads} = await read([
    event('ann', 'get', DB),
    event('ann', 'get', DB, {requestReceivedTimestamp: '2026-05-04T10:00:01.000000Z'}),
    event('bob', 'get', DB, REFUSED),
    event('cy', 'list', {resource: 'secrets'}),
  ]);
  expect(secretReads.map(({user, namespace, name, first, last}) => [user, namespace, name, last - first])).toEqual([
    ['ann', 'shop', 'db', 1000],
    ['cy', undefined, undefined, 0],
  ]);
});
