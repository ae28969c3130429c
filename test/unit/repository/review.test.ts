import {describe, test} from 'vitest';
import {gatehouse, type Json} from '../../support/cli.ts';
import {
  admins,
  application,
  binding,
  chartAt,
  type Files,
  fluxKustomization,
  gapsIn,
  object,
  RBAC,
  remoteRelease,
  repositoryOf,
  subjectsIn,
} from './repository.ts';

const DIFF = 'diff --base main TOP';
const REMOTE = 'http://127.0.0.1:1/base.yaml';

const ROOTS = {
  'dev/kustomization.yaml': {resources: ['all.yaml']},
  'dev/all.yaml': [binding('devs'), remoteRelease('site')],
  'prod/kustomization.yaml': {resources: ['all.yaml']},
  'prod/all.yaml': admins('sre'),
};

describe.concurrent('diff --base', {timeout: 120_000}, () => {
  test('reports a gain in its root, and not a gap that stayed the same', async ({expect}) => {
    const {run, write} = repositoryOf(ROOTS);
    write({'prod/all.yaml': [admins('sre'), admins('a|b')]});
    const {code, json} = await run(DIFF);
    expect([code, json.incomplete]).toEqual([1, []]);
    expect(json.items.map(({context, change}: Json) => `${context} ${change}`)).toEqual([
      'prod gained',
      'prod path-opened',
    ]);
    expect((await run(`${DIFF} -o markdown`)).stdout).toContain('| critical | prod | Group/a\\|b | gained a path:');
    const [result] = JSON.parse((await run(`${DIFF} -o sarif`)).stdout).runs[0].results;
    expect(result.locations[0].physicalLocation.region.startLine).toBe(12);
  });

  test('a root that stops building has lost nothing, and a changed gap counts', async ({expect}) => {
    const {run, write} = repositoryOf(ROOTS);
    write({'prod/all.yaml': 'kind: [', 'dev/all.yaml': [binding('devs'), remoteRelease('site', '2.0.0')]});
    const result = await run(DIFF);
    expect([result.code, result.json.items, gapsIn(result).length]).toEqual([3, [], 2]);
    const {code, stderr} = await run('diff --base no-such-branch TOP');
    expect([code, stderr]).toEqual([2, expect.stringContaining('fetch it if this clone is shallow')]);
  });
});

describe.concurrent('a pull request that may grant access is never "no change"', {timeout: 120_000}, () => {
  const applicationSet = (spec: object) => object('argoproj.io/v1alpha1', 'ApplicationSet', {name: 'teams'}, {spec});
  const withValues = applicationSet({
    template: {spec: {source: {helm: {valueFiles: ['../envs/{{env}}/values.yaml']}}}},
  });
  const role = (verbs: string[]) =>
    object(RBAC, 'ClusterRole', {name: 'reader'}, {rules: [{apiGroups: [''], resources: ['pods'], verbs}]});
  const flux = (postBuild?: object) => fluxKustomization('apps', {path: 'apps', postBuild});
  const generate = {...admins('all'), roleRef: undefined, subjects: undefined, data: admins('all')};
  const newGroup = {group: 'new'};

  test.for<[string, Files, Files, RegExp]>([
    ['values that an ApplicationSet names', {'set.yaml': withValues}, {'envs/prod/values.yaml': newGroup}, /^envs/],
    [
      "a generator's input",
      {'set.yaml': applicationSet({generators: [{git: {files: [{path: 'teams/*.json'}]}}]})},
      {'teams/b.json': '{"role": "admin"}', 'renovate.json': '{}', '.github/ci.yaml': {on: 'push'}},
      /^teams\/b\.json [^;]*; review it by hand$/,
    ],
    [
      'values that a helmfile names',
      {...chartAt('chart'), 'helmfile.yaml': {releases: [{values: ['env/prod.yaml']}]}},
      {'env/prod.yaml': newGroup},
      /^env\/prod\.yaml/,
    ],
    [
      'values that are copied over others',
      {'set.yaml': withValues, 'envs/dev/values.yaml': newGroup, 'envs/prod/values.yaml': {group: 'old'}},
      {'envs/prod/values.yaml': newGroup},
      /^envs\/prod/,
    ],
    [
      'values that are deleted',
      {'set.yaml': withValues, 'envs/prod/values.yaml': newGroup},
      {'envs/prod/values.yaml': null},
      /^envs\/prod/,
    ],
    [
      "a binding that is copied to another of an ApplicationSet's folders",
      {'set.yaml': withValues, 'envs/dev/all.yaml': admins('devs'), 'envs/prod/all.yaml': binding('sre')},
      {'envs/prod/all.yaml': [binding('sre'), admins('devs')]},
      /^envs\/prod\/all\.yaml/,
    ],
    [
      "values that a helmfile's template names",
      {...chartAt('chart'), 'helmfile.yaml.gotmpl': 'releases: [{values: [env/{{ .Environment.Name }}.yaml]}]'},
      {'env/prod.yaml': newGroup},
      /^env\/prod\.yaml/,
    ],
    ["a chart's other values", chartAt('.'), {'values-prod.yaml': newGroup}, /^values-prod\.yaml/],
    [
      'a JSON patch in an overlay that nothing deploys',
      {'app.yaml': application('dev', {path: 'dev'}), 'dev/all.yaml': binding('dev'), 'prod/kustomization.yaml': {}},
      {'prod/patch.yaml': '[{"op": "replace", "path": "/roleRef/name", "value": "admin"}]'},
      /^prod\/patch\.yaml/,
    ],
    [
      "a folder beside the top kustomization's ApplicationSet",
      {'kustomization.yaml': {resources: ['set.yaml']}, 'set.yaml': withValues},
      {'prod/all.yaml': admins('new')},
      /^prod\/all\.yaml/,
    ],
    [
      'a second copy of a role',
      {'clusters/a/apps.yaml': flux(), 'apps/z.yaml': role(['get'])},
      {'apps/a.yaml': role(['*'])},
      /^ClusterRole\/reader differs between/,
    ],
    [
      'a policy that makes bindings',
      {'all.yaml': binding('devs')},
      {'policy.yaml': object('kyverno.io/v1', 'ClusterPolicy', {name: 'p'}, {spec: {rules: [{generate}]}})},
      /holds a role or a binding/,
    ],
    [
      'a binding that only an upgrade makes',
      chartAt('.'),
      {'templates/more.yaml': `{{ if .Release.IsUpgrade }}\n${JSON.stringify(admins('new'))}\n{{ end }}`},
      /uses \.Release\.IsUpgrade/,
    ],
    [
      'a variable for a remote base',
      {'clusters/a/apps.yaml': flux({substitute: {A: 'a'}}), 'apps/kustomization.yaml': {resources: [REMOTE]}},
      {'clusters/a/apps.yaml': flux({substitute: {A: 'b'}})},
      /is remote/,
    ],
    [
      'the base of an overlay that a plugin renders',
      {
        'app.yaml': application('prod', {path: 'prod', plugin: {name: 'vault'}}),
        'prod/kustomization.yaml': {resources: ['../base']},
        'base/kustomization.yaml': {resources: ['all.yaml']},
        'base/all.yaml': binding('devs'),
      },
      {'base/kustomization.yaml': {resources: ['all.yaml'], namespace: 'other'}},
      /is rendered by a plugin/,
    ],
  ])('%s is a gap', async ([, files, changed, reason], {expect}) => {
    const {run, write, top} = repositoryOf(files);
    write(changed);
    const result = await run(DIFF);
    expect([result.code, gapsIn(result).join('\n').replaceAll(`${top}/`, '')]).toEqual([
      3,
      expect.stringMatching(reason),
    ]);
  });

  test('a change to other YAML is none, even beside a template that fits any name', async ({expect}) => {
    const set = applicationSet({template: {spec: {source: {helm: {valueFiles: ['{{env}}.yaml']}}}}});
    const {run, write} = repositoryOf({'set.yaml': set, ...chartAt('chart')});
    write({
      '.github/workflows/ci.yaml': {on: 'push'},
      'monitoring/alerts.yaml': {groups: []},
      'ingress/patch.yaml': [[{op: 'remove', path: '/spec/rules/0'}]],
    });
    expect((await run(DIFF)).code).toBe(0);
  });

  test('a file that is given with --values is read from each side', async ({expect}) => {
    const {run, write} = repositoryOf({...chartAt('.'), 'prod.yaml': {group: 'old'}});
    write({'prod.yaml': newGroup});
    const {json} = await run(`${DIFF} --values TOP/prod.yaml`);
    expect(json.items.map(({change, object}: Json) => `${change} ${object.name}`)).toEqual(['gained new', 'lost old']);
  });

  test('a change that many roots share is one row of the comment', async ({expect}) => {
    const overlays = ['a', 'b', 'c', 'd', 'e'].map(name => [`${name}/kustomization.yaml`, {resources: ['../base']}]);
    const base = {'base/kustomization.yaml': {resources: ['all.yaml']}, 'base/all.yaml': binding('old')};
    const {run, write} = repositoryOf({...base, ...Object.fromEntries(overlays)});
    write({'base/all.yaml': [binding('old'), binding('new')]});
    const {stdout} = await run(`${DIFF} -o markdown`);
    expect(stdout).toMatch(/^### 1 change in access.*\| a, b, c and 2 more \| Group\/new \|/s);
  });

  test('a build that fails alike on both sides is no change', async ({expect}) => {
    const {run} = repositoryOf({'kustomization.yaml': {secretGenerator: [{name: 'db', behavior: 'merge'}]}});
    expect((await run(DIFF)).code).toBe(0);
  });
});

describe.concurrent('a submodule', {timeout: 120_000}, () => {
  function withSubmodule(files = {}) {
    const vendor = repositoryOf({'all.yaml': admins('vendor')});
    const own = repositoryOf({'own.yaml': binding('devs'), ...files});
    own.git('-c', 'protocol.file.allow=always', 'submodule', '--quiet', 'add', vendor.top, 'vendor');
    own.git('commit', '--quiet', '--message=second');
    function bump(): void {
      own.write({'vendor/all.yaml': [admins('vendor'), admins('newcomer')]});
      own.git('-C', 'vendor', 'commit', '--quiet', '--all', '--message=more');
      own.git('add', 'vendor');
    }
    return {...own, bump, empty: () => own.git('submodule', '--quiet', 'deinit', '--force', 'vendor')};
  }
  const LAYOUTS = [
    ['plain files', {}],
    ['a kustomization', {'kustomization.yaml': {resources: ['own.yaml', 'vendor/all.yaml']}}],
  ] as const;

  test.for(LAYOUTS)('is read at the base too, in %s', async ([, files], {expect}) => {
    const {run, bump} = withSubmodule(files);
    expect(await run(DIFF)).toMatchObject({code: 0, json: {items: [], incomplete: []}});
    bump();
    const {json} = await run(DIFF);
    expect([new Set(json.items.map(({subject}: Json) => subject.name)), json.incomplete]).toEqual([
      new Set(['newcomer']),
      [],
    ]);
  });

  test.for(LAYOUTS)('that is not checked out is a gap, in %s', async ([, files], {expect}) => {
    const {run, empty} = withSubmodule(files);
    empty();
    const answer = await run('who-can get secrets --from TOP');
    expect([answer.code, gapsIn(answer)]).toEqual([3, [expect.stringContaining('git submodule update --init')]]);
    expect((await run(DIFF)).code).toBe(0);
  });

  test.for(LAYOUTS)('that has moved and is not checked out counts as changed, in %s', async ([, files], {expect}) => {
    const {run, bump, empty} = withSubmodule(files);
    bump();
    empty();
    expect((await run(DIFF)).code).toBe(3);
  });
});

describe.concurrent('audit --rules', {timeout: 120_000}, () => {
  const {run, write} = repositoryOf({
    'deploy/all.yaml': ['sre', 'system:serviceaccounts:ci'].map(group => binding(group, {namespace: 'prod'})),
  });
  const audit = (name: string, rule: object, flags = '') => {
    write({[`${name}.yaml`]: {rules: [{name: 'own', 'who-can': 'get secrets -n prod', ...rule}]}});
    return run(`audit --from TOP/deploy --rules TOP/${name}.yaml ${flags}`.trim());
  };

  test.for<[string, object, string[]]>([
    ['only', {only: ['Group/s*e']}, ['system:serviceaccounts:ci']],
    ['never', {never: ['sa/ci/deploy', 'User/ann']}, ['system:serviceaccounts:ci']],
    ['must', {must: ['Group/sre', 'User/ann']}, ['ann']],
  ])('%s', async ([name, rule, objects], {expect}) => {
    const own = (await audit(name, rule)).json.items.filter((item: Json) => item.rule === 'own');
    expect(own.map(({object}: Json) => object.name)).toEqual(objects);
  });

  test.for<[string, number]>([
    ['get secrets -n "prod"', 1],
    ['get widgets.example.com -n prod', 0],
    ['create pods/exec -n prod', 2],
    ['get secrest -n prod', 2],
    ['GET secrets -n prod', 2],
    ['get,list secrets -n prod', 2],
    ['get secrets -n prod*', 2],
  ])('the question %s gives exit %i', async ([question, code], {expect}) => {
    const name = Buffer.from(question).toString('hex');
    const rule = {'who-can': question, never: ['Group/sre'], severity: 'critical'};
    expect((await audit(name, rule, '--fail-on critical')).code).toBe(code);
  });

  test('an unknown key and a subject with no kind are bad usage', async ({expect}) => {
    expect((await audit('key', {onyl: []})).code).toBe(2);
    expect((await audit('kind', {only: ['sre']})).code).toBe(2);
  });

  test.for([
    ['namespaces', 'get secrets -n prod -n dev', 'takes one namespace'],
    ['subresource', 'create pods --subresource exce', 'did you mean exec?'],
  ])('a question with a slip in its %s is bad usage', async ([name, question, message], {expect}) => {
    const {code, stderr} = await audit(name, {'who-can': question, only: []});
    expect([code, stderr]).toEqual([2, expect.stringContaining(message)]);
  });
});

test("an account with only a product's name is not excused as cluster-admin", async ({expect}) => {
  const subjects = [{kind: 'ServiceAccount', name: 'velero', namespace: 'velero'}];
  const {json} = await gatehouse('audit --from - -o json', {stdin: JSON.stringify({...admins('cleanup'), subjects})});
  expect(json.items[0]).toMatchObject({rule: 'cluster-admin', owner: null});
});

test('a broad group is named first among many subjects', async ({expect}) => {
  const subjects = [...'abcde', 'system:serviceaccounts:web'].map(name => ({kind: 'Group', name}));
  const {json} = await gatehouse('audit --from - -o json', {stdin: JSON.stringify({...admins('all'), subjects})});
  expect(json.items[0].message).toMatch(/^Group\/system:serviceaccounts:web, Group\/a and 4 more/);
});

test("the pods' logs in a cluster-info dump are passed over", async ({expect}) => {
  const about = 'logs for container c of pod kube-system/p ====';
  const dump = `${JSON.stringify(admins('first'))}\n==== START ${about}\nI1231 {started\n==== END ${about}\n`;
  const stdin = dump + JSON.stringify(admins('second'));
  expect(subjectsIn(await gatehouse('who-can get secrets --from - -o json', {stdin}))).toEqual([
    'Group/first',
    'Group/second',
  ]);
});

test.for<[object, string[]]>([
  [{targetNamespaces: ['shop']}, ['shop']],
  [{}, ['shop', 'blog']],
])('with the OperatorGroup %j, an operator reads Secrets in %j', async ([spec, wanted], {expect}) => {
  const metadata = {name: 'kiln', namespace: 'kiln'};
  const permissions = [
    {serviceAccountName: 'kiln', rules: [{apiGroups: [''], resources: ['secrets'], verbs: ['get']}]},
  ];
  const stdin = JSON.stringify([
    object('operators.coreos.com/v1alpha1', 'ClusterServiceVersion', metadata, {
      spec: {install: {spec: {permissions}}},
    }),
    object('operators.coreos.com/v1', 'OperatorGroup', metadata, {spec}),
  ]);
  for (const namespace of ['shop', 'blog']) {
    const subjects = subjectsIn(await gatehouse(`who-can get secrets -n ${namespace} --from - -o json`, {stdin}));
    expect(subjects.includes('ServiceAccount/kiln/kiln')).toBe(wanted.includes(namespace));
  }
});

describe('paths through controllers', () => {
  const robot = (name: string) => ({...admins(name), subjects: [{kind: 'ServiceAccount', name, namespace: 'tools'}]});
  const may = (name: string, group: string, resources: string[]) =>
    object(RBAC, 'ClusterRole', {name}, {rules: [{apiGroups: [group], resources, verbs: ['create', 'watch']}]});
  const paths = async (...objects: object[]) =>
    (await gatehouse('paths Group/team --from - -o json', {stdin: JSON.stringify(objects)})).json;
  const team = (namespace: string) => binding('team', {namespace, role: 'custom'});

  test("are found under a release's name, or are not judged", async ({expect}) => {
    const restores = may('custom', 'velero.io', ['restores', 'backupstoragelocations']);
    expect((await paths(robot('weekly-velero'), restores, team('tools'))).items).toHaveLength(1);
    const anyOfVelero = may('custom', 'velero.io', ['*']);
    expect((await paths(robot('backup-server'), anyOfVelero, team('tools'))).notJudged).toHaveLength(1);
    const releases = may('custom', 'helm.crossplane.io', ['releases']);
    expect((await paths(robot('provider-helm-1a2b'), releases, team('tools'))).notJudged).toHaveLength(1);
  });

  test('end at the namespace that a controller can see', async ({expect}) => {
    const controller = {...robot('argo'), ...binding('argo', {namespace: 'tools', role: 'custom'})};
    const workflows = [may('custom', 'argoproj.io', ['workflows']), {...controller, subjects: robot('argo').subjects}];
    const elsewhere = {...admins('far'), subjects: [{kind: 'ServiceAccount', name: 'far', namespace: 'far'}]};
    expect((await paths(...workflows, robot('near'), team('tools'))).items).toHaveLength(1);
    expect((await paths(...workflows, elsewhere, team('far'))).items).toEqual([]);
  });
});
