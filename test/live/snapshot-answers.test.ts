import {readFileSync, statSync, writeFileSync} from 'node:fs';
import {join} from 'node:path';
import {beforeAll, expect, test} from 'vitest';
import type {Json} from '../support/cli.ts';
import {useCluster} from '../support/cluster.ts';
import * as make from '../support/objects.ts';

const cluster = useCluster({demo: true});
const PLANTED = 'plantedsecret123';
const path = (name: string): string => join(cluster.plane.folder, name);
let secrets: string[];

const lastApplied = {annotations: {'kubectl.kubernetes.io/last-applied-configuration': `{"password":"${PLANTED}"}`}};
const container = {
  name: 'main',
  image: 'registry.example/app:1',
  args: [PLANTED],
  env: [{name: 'KEY', value: PLANTED}],
};
const planted = [
  make.tokenSecret(`plant1.${PLANTED}`, {description: `join with plant1.${PLANTED}`}, {metadata: lastApplied}),
  make.tokenSecret(`plant2.${PLANTED}`, {'token-id': `plant2.${PLANTED}`}),
  make.tokenSecret(`plant3.${PLANTED}`, {}, {type: 'Opaque'}),
  make.secret('default/planted', {password: PLANTED}, {metadata: lastApplied}),
  make.account('default/planted', {secrets: [{name: 'planted'}], metadata: lastApplied}),
  // The demo's dead webhook refuses pods everywhere else.
  make.pod('sandbox/planted', {containers: [container]}),
];

beforeAll(async () => {
  await cluster.create(planted);
  await cluster.eventually(async () => {
    const {items} = await cluster.api('/api/v1/secrets');
    const values = items.flatMap(({data}: Json) => data?.['token-secret'] ?? data?.token ?? []);
    secrets = [...values, ...values.map(atob)].filter(value => value.length >= 16);
    // The signer and the token controller must have caught up, or the cluster changes between two answers.
    expect(items.filter(({type, data}: Json) => type.endsWith('account-token') && !data?.token)).toEqual([]);
    expect(
      (await cluster.get(make.configMap('kube-public/cluster-info', {}))).data['jws-kubeconfig-plant1'],
    ).toBeDefined();
  });
  // An older file that others can read must not pass its mode on.
  writeFileSync(path('now.json'), 'older', {mode: 0o644});
  expect(await cluster.gatehouse(['snapshot', path('now.json')])).toMatchObject({code: 0, stdout: ''});
});

const leaked = (text: string): string[] => secrets.filter(secret => text.includes(secret));

test('a snapshot is for its owner only and holds no secret', () => {
  const text = readFileSync(path('now.json'), 'utf8');
  expect(statSync(path('now.json')).mode & 0o777).toBe(0o600);
  expect(secrets).toContain(PLANTED);
  expect(text).toContain('bootstrap-token-plant1');
  expect(leaked(text)).toEqual([]);
  expect(text).not.toContain('PRIVATE KEY');
});

/** The two answers are given seconds apart, so lengths of time in their sentences differ. */
const timeless = (text: string): unknown => JSON.parse(text.replace(/\b(\d+[dhms]){1,2}\b/g, 'SPAN'));

test.each([
  'csr',
  'accounts',
  'tokens',
  'who-can get secrets',
  'who-can patch deploy -n default',
  'rights Group/system:authenticated',
  'graph',
  'paths',
  'webhooks',
  'webhooks match create pods -n default',
  'what-if --delete ClusterRoleBinding/system:basic-user',
  'join',
  'whoami',
  'audit',
])('%s answers the same from the snapshot, and shows no secret', async command => {
  const live = await cluster.gatehouse(`${command} -o json`);
  const recorded = await cluster.gatehouse(`${command} -o json --from ${path('now.json')}`);
  expect(live.json.items).not.toEqual([]);
  expect(timeless(recorded.stdout)).toEqual(timeless(live.stdout));
  expect(recorded.code).toBe(live.code);
  const wide = await cluster.gatehouse(`${command} -o wide`);
  expect(leaked([live, wide].map(({stdout, stderr}) => stdout + stderr).join())).toEqual([]);
});

test.each(['json', 'wide'])('tokens -o %s shows no secret half', async format => {
  const {stdout, stderr} = await cluster.gatehouse(`tokens -o ${format}`);
  expect(stdout).toContain('plant1');
  expect(leaked(stdout + stderr)).toEqual([]);
});

test.each(['tokens -o yaml', 'accounts -o wide', 'audit -o sarif', 'snapshot -'])(
  '%s shows no secret that is in manifests',
  async command => {
    const {stdout, stderr} = await cluster.gatehouse(`${command} --from -`, {stdin: JSON.stringify(planted)});
    expect(stdout).toContain('plant');
    expect(leaked(stdout + stderr)).toEqual([]);
  },
);

test('a snapshot records what could not be read', async () => {
  expect((await cluster.gatehouse(['snapshot', path('narrow.json'), '--as', 'nobody'])).code).toBe(3);
  const {code, json} = await cluster.gatehouse(['tokens', '-o', 'json', '--from', path('narrow.json')]);
  expect(code).toBe(3);
  expect(json.incomplete).toContainEqual({resource: 'secrets', reason: expect.stringContaining('forbidden')});
});
