// `webhooks match` without a cluster, where less is known.
import {expect, test} from 'vitest';
import {gatehouse} from '../../support/cli.ts';
import * as make from '../../support/objects.ts';

const rules = [{operations: ['*'], apiGroups: [''], apiVersions: ['v1'], resources: ['pods', 'namespaces']}];
const stdin = JSON.stringify([
  make.namespace('shop', {mesh: 'on'}),
  make.namespace('plain'),
  make.webhookConfiguration('mutating', 'mesh', {rules, namespaceSelector: {matchLabels: {mesh: 'on'}}}),
  make.webhookConfiguration('validating', 'web', {rules, objectSelector: {matchLabels: {tier: 'web'}}}),
]);
const match = typed => gatehouse(`webhooks match ${typed} --from - -o json`, {stdin});

test.for([
  ['create pods -n shop', ['mesh', 'web?']],
  ['create pods -n plain --labels tier=web', ['web']],
  ['create pods --labels tier=db', ['mesh?']],
  ['delete pods/unseen -n plain', ['web?']],
  ['patch namespaces/shop', ['mesh']],
  ['delete ns/plain', []],
  ['create pods --subresource exec -n shop', []],
  ['get pods -n shop', []],
])('%s', async ([typed, expected]) => {
  const {json} = await match(typed);
  expect(json.items.map(({configuration, certain}) => `${configuration}${certain ? '' : '?'}`)).toEqual(expected);
});

test('a subresource typed as a name gets a hint', async () => {
  expect((await match('create pods/exec')).stderr).toContain('--subresource exec');
});

test.for([
  ['craete pods', 'did you mean create'],
  ['create pods --labels tier', '--labels takes pairs'],
])('%s is bad usage', async ([typed, message]) => {
  expect(await match(typed)).toMatchObject({code: 2, stderr: expect.stringContaining(message)});
});
