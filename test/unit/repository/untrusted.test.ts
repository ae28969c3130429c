import {existsSync, symlinkSync} from 'node:fs';
import {createServer} from 'node:http';
import type {AddressInfo} from 'node:net';
import {join} from 'node:path';
import {afterAll, describe, test} from 'vitest';
import {admins, binding, chartAt, fluxKustomization, gapsIn, object, repositoryOf, subjectsIn} from './repository.ts';

const requests: string[] = [];
const server = createServer((request, response) => {
  requests.push(request.url ?? '');
  response.writeHead(404).end();
});
await new Promise<void>(resolve => server.listen(0, '127.0.0.1', resolve));
afterAll(() => void server.close());
const REMOTE = `http://127.0.0.1:${(server.address() as AddressInfo).port}/remote.yaml`;

const WHO = 'who-can get secrets -n web --from TOP';
const builtIn = (kind: string, fields: object): string => JSON.stringify(object('builtin', kind, {name: 'a'}, fields));
const settings = JSON.stringify(object('v1', 'ConfigMap', {name: 'settings'}, {data: {a: 'b'}}));

describe.concurrent('a repository is untrusted', () => {
  test.for<[string, object]>([
    ['a base', {bases: [REMOTE]}],
    ['a base that a patch aims at', {bases: [REMOTE], patchesStrategicMerge: [settings], patches: [{patch: settings}]}],
    ['a base that a generator adds to', {bases: [REMOTE], configMapGenerator: [{name: 'a', behavior: 'merge'}]}],
    ['a component, in capitals', {COMPONENTS: [REMOTE]}],
    ['patches', {patches: [{Path: REMOTE}], patchesStrategicMerge: [REMOTE], patchesJson6902: [{path: REMOTE}]}],
    ['generators', {configMapGenerator: [{name: 'a', files: [`k=${REMOTE}`], envs: [REMOTE], env: REMOTE}]}],
    ['schemas', {crds: [REMOTE], openapi: {path: REMOTE}, configurations: [REMOTE]}],
    ['replacements', {replacements: [{path: REMOTE}]}],
    ['a transformer', {transformers: [REMOTE], generators: [REMOTE], validators: [REMOTE]}],
    ["a transformer's own file", {transformers: [builtIn('PatchTransformer', {PATH: REMOTE})]}],
    ['a chart', {helmCharts: [{name: 'remote', repo: REMOTE, valuesFile: REMOTE}]}],
  ])('a URL for %s is a gap, and is never fetched', async ([, fields], {expect}) => {
    const {run} = repositoryOf({
      'kustomization.yaml': {resources: ['own.yaml'], ...fields},
      'own.yaml': binding('own'),
    });
    const result = await run(WHO);
    expect([result.code, subjectsIn(result), requests]).toEqual([3, ['Group/own'], []]);
    expect(gapsIn(result)).toContainEqual(expect.stringContaining(REMOTE));
  });

  test("a build's error does not quote a Secret's values", async ({expect}) => {
    const {run} = repositoryOf({'kustomization.yaml': {secretGenerator: [{name: 'db', literals: ['a=hunter2', 'b']}]}});
    const {stdout, stderr} = await run(WHO);
    expect([stdout.includes('literal sources'), (stdout + stderr).includes('hunter2')]).toEqual([true, false]);
  });

  test("neither a chart's dependency nor its values schema is fetched", async ({expect}) => {
    const dependencies = [
      {name: 'wanted', version: '1.0.0', repository: REMOTE},
      {name: 'unwanted', version: '1.0.0', repository: REMOTE, condition: 'unwanted.enabled'},
    ];
    const {run} = repositoryOf({
      ...chartAt('.', {dependencies}),
      'values.yaml': {group: 'own', unwanted: {enabled: false}},
      'values.schema.json': JSON.stringify({$ref: REMOTE}),
    });
    const result = await run(`${WHO} --release web/site`);
    expect([subjectsIn(result), requests]).toEqual([['Group/own'], []]);
    expect(gapsIn(result)).toEqual([expect.stringContaining('dependency wanted')]);
  });

  test('a plugin is not run', async ({expect}) => {
    const annotations = {'config.kubernetes.io/function': 'exec: {path: ./mark.sh}'};
    const {run, top, write} = repositoryOf({
      'kustomization.yaml': {resources: ['own.yaml'], generators: ['plugin.yaml']},
      'own.yaml': binding('own'),
      'plugin.yaml': object('example.com/v1', 'Marker', {name: 'a', annotations}),
    });
    write({'mark.sh': `#!/bin/sh\ntouch ${top}/ran\n`});
    const result = await run(WHO);
    expect([subjectsIn(result), existsSync(join(top, 'ran'))]).toEqual([['Group/own'], false]);
    expect(gapsIn(result)).toEqual([expect.stringContaining('is a plugin')]);
  });

  test('nothing outside it is read, by a path or through a link', async ({expect}) => {
    const {run, top} = repositoryOf({
      '../outside/admins.yaml': admins('outsiders'),
      'clusters/a/all.yaml': ['../outside', 'built', 'plain'].map((path, at) => fluxKustomization(`k${at}`, {path})),
      'built/kustomization.yaml': {resources: ['../../outside/admins.yaml', 'link.yaml']},
      'plain/own.yaml': admins('own'),
    });
    for (const folder of ['built', 'plain']) symlinkSync('../../outside/admins.yaml', join(top, folder, 'link.yaml'));
    const result = await run(`${WHO}/clusters/a`);
    expect(subjectsIn(result)).toEqual(['Group/own']);
    expect(gapsIn(result)).toEqual(Array(4).fill(expect.stringContaining('outside the repository')));
  });

  test('a kustomization that takes itself in is a gap', async ({expect}) => {
    const {run} = repositoryOf({'kustomization.yaml': {resources: ['a']}, 'a/kustomization.yaml': {resources: ['..']}});
    expect(gapsIn(await run(WHO))).toEqual([expect.stringContaining('takes itself in')]);
  });
});
