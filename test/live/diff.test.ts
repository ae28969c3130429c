import {join} from 'node:path';
import {beforeAll, expect, test} from 'vitest';
import {eventually, useCluster} from '../support/cluster.ts';
import * as make from '../support/objects.ts';
import {grant, may} from '../unit/rbac/cluster.ts';

const cluster = useCluster();

async function snapshot(name, flags = '') {
  const file = join(cluster.plane.folder, `${name}.json`);
  await cluster.gatehouse(`snapshot ${file} ${flags}`);
  return file;
}
const summary = ({json}) => json.items.map(({change, object}) => `${change} ${object.name}`);

const readers = name => grant(`shop/${name}`, 'User/ann', may('get', 'pods'));
const hook = make.webhookConfiguration('validating', 'policy', {});

beforeAll(async () => {
  await cluster.create(make.namespace('shop'), readers('readers'), hook, make.tokenSecret('before.0123456789abcdef'));
  // The controllers are still making their own objects.
  await eventually(async () => {
    await cluster.api('/api/v1/namespaces/shop/serviceaccounts/default');
    expect((await cluster.gatehouse(`diff ${await snapshot('settled')}`)).code).toBe(0);
  });
});

test('renaming a role and its binding changes nothing', async () => {
  const old = await snapshot('rename');
  await cluster.create(readers('viewers'));
  await cluster.remove(readers('readers'));
  expect(await cluster.gatehouse(`diff ${old}`)).toMatchObject({code: 0, stdout: '', stderr: 'No change in access.\n'});
});

test('what one side could not read is neither removed nor added', async () => {
  const whole = await snapshot('whole');
  const blind = await snapshot('blind', '--as nobody');
  for (const sides of [`${whole} ${blind}`, `${blind} ${whole}`, `${whole} --as nobody`]) {
    const {code, json} = await cluster.gatehouse(`diff ${sides} -o json`);
    expect([code, json.items]).toEqual([3, []]);
    expect(json.incomplete.map(({resource}) => resource)).toContain('rolebindings');
  }
});

test('reports each kind of change, riskiest first, the same from a second snapshot', async () => {
  const old = await snapshot('old');
  await cluster.remove(readers('viewers'));
  await cluster.patch(hook, {webhooks: [{...hook.webhooks[0], failurePolicy: 'Ignore'}]});
  await cluster.create(
    make.clusterRoleBinding('mallory', 'cluster-admin', 'User/mallory'),
    grant('shop/more', 'User/bob', may('get', 'configmaps,services,endpoints,events')),
    make.tokenSecret('newone.0123456789abcdef'),
  );
  const request = await make.csr('joined', {node: 'worker-1'});
  await cluster.create(request);
  await eventually(async () => expect((await cluster.get(request)).status.certificate).toBeDefined());

  const live = await cluster.gatehouse(`diff ${old} -o json`);
  expect(live.code).toBe(1);
  expect(summary(live).slice(0, 2).sort()).toEqual(['gained mallory', 'path-opened mallory']);
  expect(summary(live).slice(2).sort()).toEqual([
    'certificate-issued joined',
    'gained bob',
    'lost ann',
    'token-added bootstrap-token-newone',
    'webhook-changed policy',
  ]);
  const ranks = live.json.items.map(({severity}) => ['critical', 'high', 'medium', 'low'].indexOf(severity));
  expect(ranks).toEqual(ranks.toSorted());
  expect((await cluster.gatehouse(`diff ${old} ${await snapshot('new')} -o json`)).json).toEqual(live.json);
  expect((await cluster.gatehouse(`diff ${old} -o wide`)).stdout).toMatch(
    /RoleBinding\/shop\/more .*get events in shop/,
  );
});

test('a missing file is bad usage', async () => {
  expect((await cluster.gatehouse(`diff ${join(cluster.plane.folder, 'none.json')}`)).code).toBe(2);
});
