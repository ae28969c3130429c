// biome-ignore-all lint/suspicious/noTemplateCurlyInString: these are Flux's variables
import {describe, test, vi} from 'vitest';
import {open} from '../../../src/index.ts';
import {gatehouse, type Json} from '../../support/cli.ts';
import {
  admins,
  application,
  binding,
  chartAt,
  fluxKustomization,
  gapsIn,
  helmRelease,
  OWN_URL,
  object,
  PATH,
  RBAC,
  remoteRelease,
  repositoryOf,
  subjectsIn,
} from './repository.ts';

const WHO = 'who-can get secrets -n web --from';

const OVERLAYS = {
  'base/kustomization.yaml': {resources: ['team.yaml']},
  'base/team.yaml': binding('nobody', {name: 'team'}),
  'base/unlisted.yaml': admins('unlisted'),
  'dev/kustomization.yaml': {namespace: 'web', namePrefix: 'dev-', resources: ['../base', 'more.yaml']},
  'dev/more.yaml': [binding('guests', {role: 'view'}), admins('testers')],
  'prod/kustomization.yml': {namespace: 'web', resources: ['../base'], patches: [{path: 'team.yaml'}]},
  'prod/team.yaml': object(RBAC, 'RoleBinding', {name: 'team'}, {subjects: [{kind: 'Group', name: 'sre'}]}),
};

describe.concurrent('kustomizations and charts', {timeout: 120_000}, () => {
  const overlays = repositoryOf(OVERLAYS);

  test('each overlay is a context of its own, and a base is none', async ({expect}) => {
    const result = await overlays.run(`${WHO} TOP`);
    expect(subjectsIn(result)).toEqual(['dev Group/nobody', 'dev Group/testers', 'prod Group/sre']);
    expect(result.code).toBe(0);
    expect(result.stderr).toMatch(/no root deploys 1 file with bindings.*unlisted\.yaml/);
    expect(overlays.git('status', '--porcelain')).toBe('');
  });

  test('--context picks one root, and a command for one cluster asks for it', async ({expect}) => {
    expect(subjectsIn(await overlays.run(`${WHO} TOP --context prod`))).toEqual(['Group/sre']);
    const {code, stderr} = await overlays.run('snapshot - --from TOP');
    expect([code, stderr]).toEqual([2, expect.stringContaining('pass --context with one of dev, prod')]);
  });

  test("the library's context picks one root", async ({expect}) => {
    vi.stubEnv('PATH', PATH);
    const prod = await open({from: [overlays.top], context: 'prod'});
    const {items} = await prod.whoCan({verb: 'get', resource: 'secrets', namespace: 'web'});
    const names = items.map(({subject}) => subject.name);
    expect([names.includes('sre'), names.includes('testers')]).toEqual([true, false]);
  });

  test('SARIF points at the line of an object that was renamed', async ({expect}) => {
    const [run] = JSON.parse((await overlays.run('audit --from TOP/dev -o sarif')).stdout).runs;
    const {artifactLocation, region} = run.results[0].locations[0].physicalLocation;
    expect([artifactLocation.uri, region.startLine]).toEqual(['more.yaml', 12]);
  });

  test('a missing program is named, and nothing is guessed', async ({expect}) => {
    const result = await overlays.run(`${WHO} TOP/dev`, {PATH: overlays.top});
    expect([result.code, subjectsIn(result)]).toEqual([3, []]);
    expect(gapsIn(result)).toEqual([expect.stringContaining('neither kustomize nor kubectl is on PATH')]);
  });

  test('a chart takes its release, its values files in order, and a local dependency', async ({expect}) => {
    const {run} = repositoryOf({
      ...chartAt('site', {dependencies: [{name: 'part', version: '1.0.0', repository: 'file://../part'}]}),
      ...chartAt('part', {name: 'part'}),
      'part/templates/binding.yaml': binding('from-part'),
      'one.yaml': {group: 'first'},
      'two.yaml': {group: 'second'},
    });
    const result = await run(`${WHO} TOP/site --release web/shop --values TOP/one.yaml --values TOP/two.yaml`);
    expect([result.code, subjectsIn(result)]).toEqual([0, ['Group/from-part', 'Group/second']]);
    expect(subjectsIn(await run(`${WHO} TOP/site`))).toEqual([]);
    expect((await run(`${WHO} TOP --values TOP/one.yaml`)).code).toBe(2);
  });

  test.for([
    [undefined, 'inline'],
    ['merge', 'of-file'],
    ['replace', 'inline'],
  ])("with valuesMerge %s, a kustomization's chart binds %s", async ([valuesMerge, group], {expect}) => {
    const chart = {
      name: 'site',
      namespace: 'web',
      valuesFile: 'own.yaml',
      valuesInline: {group: 'inline'},
      valuesMerge,
    };
    const {run} = repositoryOf({
      ...chartAt('charts/site'),
      'own.yaml': {group: 'of-file'},
      'kustomization.yaml': {namespace: 'web', helmCharts: [chart]},
    });
    expect(subjectsIn(await run(`${WHO} TOP`))).toEqual([`Group/${group}`]);
  });

  test('more roots than GitHub takes runs share one run', async ({expect}) => {
    const roots = Array.from({length: 21}, (_, at) => application(`a${at}`, {path: 'all'}, {name: `c${at}`}));
    const {run} = repositoryOf({'apps/all.yaml': roots, 'all/admins.yaml': admins('owners')});
    const {runs} = JSON.parse((await run('audit --from TOP -o sarif')).stdout);
    expect(runs.map(({results}: Json) => results.length)).toEqual([21]);
  });
});

describe.concurrent('Flux', () => {
  const source = (name: string, url: string, branch: string) =>
    object(
      'source.toolkit.fluxcd.io/v1',
      'GitRepository',
      {name, namespace: 'flux-system'},
      {spec: {url, ref: {branch}}},
    );
  const from = (name: string) => ({path: './extra', sourceRef: {kind: 'GitRepository', name}});
  const team = (postBuild: object) => fluxKustomization('team', {path: './team', targetNamespace: 'web', postBuild});
  const fleet = repositoryOf({
    'clusters/a/sync.yaml': [
      fluxKustomization('flux-system', {path: './clusters/a'}),
      team({substitute: {TEAM: 'ants'}}),
    ],
    'clusters/b/sync.yaml': [
      team({substituteFrom: [{kind: 'ConfigMap', name: 'late'}]}),
      fluxKustomization('settings', {path: './settings'}),
    ],
    'clusters/c/sync.yaml': [
      team({substituteFrom: [{kind: 'Secret', name: 'elsewhere'}]}),
      source('branch', OWN_URL, 'next'),
      source('mirror', 'ssh://git@mirror.example.com:22/deploy', 'main'),
      fluxKustomization('branch', from('branch')),
      fluxKustomization('mirror', from('mirror')),
    ],
    'settings/late.yaml': object('v1', 'ConfigMap', {name: 'late', namespace: 'flux-system'}, {data: {TEAM: 'bees'}}),
    'team/deep/team.yaml': [binding('${TEAM}', {name: 'team'}), binding('${PAGER:=pager}', {name: 'pager'})],
    'extra/admins.yaml': admins('extra'),
  });

  test('each cluster gets its own namespaces and variables, and what is unknown is a gap', async ({expect}) => {
    const result = await fleet.run(`${WHO} TOP`);
    expect(subjectsIn(result)).toEqual([
      'clusters/a Group/ants',
      'clusters/a Group/pager',
      'clusters/b Group/bees',
      'clusters/b Group/pager',
    ]);
    expect(gapsIn(result).join('\n')).toMatch(/revision next.*another repository.*uses \$\{TEAM\}/s);
    expect(new Set(result.json.incomplete.map(({context}: Json) => context))).toEqual(new Set(['clusters/c']));
  });

  test('--repo-url makes another address this repository', async ({expect}) => {
    const result = await fleet.run(`${WHO} TOP/clusters/c --repo-url git@mirror.example.com:deploy.git`);
    expect(subjectsIn(result)).toEqual(['Group/extra']);
  });

  test('a HelmRelease of a local chart is rendered, with the patch of its parent', async ({expect}) => {
    const sourceRef = {kind: 'GitRepository', name: 'flux-system', namespace: 'flux-system'};
    const patch = JSON.stringify([{op: 'replace', path: '/spec/values/group', value: 'patched'}]);
    const {run} = repositoryOf({
      ...chartAt('charts/site'),
      'clusters/a/apps.yaml': fluxKustomization('apps', {path: 'apps', patches: [{patch, target: {name: 'site'}}]}),
      'apps/site.yaml': helmRelease('site', {chart: './charts/site', sourceRef}, {values: {group: 'written'}}),
    });
    const result = await run(`${WHO} TOP`);
    expect([result.code, subjectsIn(result)]).toEqual([0, ['Group/patched']]);
  });

  test("a HelmRelease's postRenderers patch what the chart gives", async ({expect}) => {
    const sourceRef = {kind: 'GitRepository', name: 'flux-system', namespace: 'flux-system'};
    const role = JSON.stringify([{op: 'replace', path: '/roleRef/name', value: 'cluster-admin'}]);
    const subjects = JSON.stringify(binding('patched', {name: 'site'}));
    const postRenderers = [
      {kustomize: {patches: [{patch: subjects}]}},
      {kustomize: {patches: [{patch: role, target: {kind: 'RoleBinding'}, path: 'http://127.0.0.1:1/patch'}]}},
    ];
    const {run} = repositoryOf({
      ...chartAt('charts/site'),
      'charts/site/templates/empty.yaml': '# Nothing is here.\n',
      'clusters/a/apps.yaml': fluxKustomization('apps', {path: 'apps'}),
      'apps/site.yaml': helmRelease('site', {chart: './charts/site', sourceRef}, {postRenderers}),
    });
    const result = await run('who-can escalate roles -n web --from TOP');
    expect([result.code, subjectsIn(result)]).toEqual([0, ['Group/patched']]);
    expect((await run('audit --from TOP -o sarif')).stdout).toMatch(/"uri": "[^"]*binding\.yaml"/);
  });

  test.for<[string, Record<string, string>, string | undefined, string[]]>([
    ['nothing', {}, undefined, ['built', 'draft', 'live']],
    ['a name, with CRLF', {'.sourceignore': '# drafts\r\n*.draft.yaml\r\nbuilt/\r\n'}, undefined, ['live']],
    ['all but one folder', {'.sourceignore': '/*\n!/clusters/\n!/apps/built/\n'}, undefined, ['built']],
    ['a path below its own folder', {'apps/.sourceignore': '/live.yaml'}, undefined, ['built', 'draft']],
    ['what spec.ignore does not take back', {'.sourceignore': 'apps'}, '!live.yaml', ['live']],
  ])('Flux leaves out %s', async ([, ignoring, ignore, groups], {expect}) => {
    const own = source('flux-system', OWN_URL, 'main');
    const {run} = repositoryOf({
      ...ignoring,
      'clusters/a/sync.yaml': [
        {...own, spec: {url: OWN_URL, ignore}},
        fluxKustomization('apps', {path: 'apps', targetNamespace: 'web'}),
      ],
      'apps/live.yaml': binding('live'),
      'apps/next.draft.yaml': binding('draft'),
      'apps/built/kustomization.yaml': {resources: ['all.yaml']},
      'apps/built/all.yaml': binding('built'),
    });
    expect(subjectsIn(await run(`${WHO} TOP`))).toEqual(groups.map(name => `Group/${name}`));
  });

  test('a pull request that stops ignoring a binding grants it', async ({expect}) => {
    const {run, write} = repositoryOf({
      '.sourceignore': 'admins.yaml\n',
      'clusters/a/sync.yaml': fluxKustomization('flux-system', {path: 'clusters/a'}),
      'clusters/a/admins.yaml': admins('hidden'),
    });
    write({'.sourceignore': null});
    const {code, json} = await run('diff --base HEAD TOP');
    expect([code, json.items.map(({change}: Json) => change)]).toEqual([1, ['gained', 'path-opened']]);
  });
});

describe.concurrent('Argo CD', () => {
  test('an app of apps, with a chart and a folder that is not read in depth', async ({expect}) => {
    const helm = {valueFiles: ['prod.yaml'], parameters: [{name: 'group', value: 'a,b'}]};
    const {run} = repositoryOf({
      'root.yaml': application('root', {path: 'apps', repoURL: OWN_URL.replace('.git', '')}),
      'apps/all.yaml': [
        application('site', {path: 'site', helm}),
        application('people', {path: 'people', directory: {exclude: '{old,older}*'}}),
      ],
      ...chartAt('site'),
      'site/prod.yaml': {group: 'overruled'},
      'people/now.yaml': [binding('here'), binding('there', {namespace: 'other'})],
      'people/old.yaml': admins('old'),
      'people/drafts/draft.yaml': admins('draft'),
    });
    const result = await run(`${WHO} TOP`);
    expect([result.code, subjectsIn(result)]).toEqual([0, ['Group/a,b', 'Group/here']]);
  });

  test("a chart sees the Application's API versions and build variables", async ({expect}) => {
    const parameters = [{name: 'group', value: '$ARGOCD_APP_NAME-${ARGOCD_APP_NAMESPACE}'}];
    const routes = JSON.stringify(binding('routes'));
    const {run} = repositoryOf({
      ...chartAt('site'),
      'site/templates/routes.yaml': `{{ if .Capabilities.APIVersions.Has "example.com/v1" }}\n${routes}\n{{ end }}`,
      'apps/shop.yaml': application('shop', {path: 'site', helm: {apiVersions: ['example.com/v1'], parameters}}),
    });
    expect(subjectsIn(await run(`${WHO} TOP`))).toEqual(['Group/routes', 'Group/shop-web']);
  });

  test('one root that feeds two clusters is two contexts', async ({expect}) => {
    const {run} = repositoryOf({
      'apps/all.yaml': [application('a', {path: 'a'}, {name: 'east'}), application('b', {path: 'b'}, {name: 'west'})],
      'a/team.yaml': binding('ants', {name: 'team'}),
      'b/team.yaml': binding('bees', {name: 'team'}),
    });
    expect(subjectsIn(await run(`${WHO} TOP`))).toEqual(['apps@east Group/ants', 'apps@west Group/bees']);
  });

  test('beside an ApplicationSet, what nothing else deploys is still answered', async ({expect}) => {
    const set = object('argoproj.io/v1alpha1', 'ApplicationSet', {name: 'all'});
    const {run} = repositoryOf({
      ...OVERLAYS,
      'boot/root.yaml': application('root', {path: 'sets'}),
      'sets/all.yaml': set,
    });
    const result = await run(`${WHO} TOP`);
    expect(subjectsIn(result)).toContain('prod Group/sre');
    expect(gapsIn(result)).toEqual([expect.stringContaining('ApplicationSet/web/all')]);
  });
});

describe.concurrent('plain manifests', () => {
  test('what is no manifest is passed over, and a broken or encrypted one is a gap', async ({expect}) => {
    const sealed = 'ENC[AES256_GCM,data:eA==,type:str]';
    const {run} = repositoryOf({
      'mixed.yaml': [binding('sound'), {...binding('slip'), subject: []}],
      'patch.yaml': object(RBAC, 'RoleBinding', {name: 'patch'}),
      'values.yaml': 'extra:\n- apiVersion: v1\n  kind: {{ .Values.kind }\n',
      'secret.yaml': object('v1', 'Secret', {name: 'mail'}, {data: sealed, sops: {}}),
      'sealed.yaml': {...admins(sealed), sops: {}},
      'dump.json': [binding('one'), binding('two')].map(each => JSON.stringify(each, null, 2)).join('\n'),
    });
    const result = await run(`${WHO} TOP`);
    expect([result.code, subjectsIn(result)]).toEqual([3, ['Group/one', 'Group/sound', 'Group/two']]);
    expect(gapsIn(result).map(reason => /\w+\.yaml/.exec(reason)?.[0])).toEqual([
      'mixed.yaml',
      'sealed.yaml',
      'patch.yaml',
    ]);
    expect((await run('audit --from TOP/mixed.yaml')).code).toBe(2);
  });

  test('what a controller turns into RBAC is expanded', async ({expect}) => {
    const roleBindings = [{clusterRole: 'edit', namespaceSelector: {matchLabels: {open: 'y'}}}];
    const rbacBindings = [{name: 'staff', subjects: [{kind: 'Group', name: 'staff'}], roleBindings}];
    const rules = [{apiGroups: [''], resources: ['secrets'], verbs: ['get']}];
    const install = {spec: {permissions: [{serviceAccountName: 'operator', rules}]}};
    const accessPolicies = [
      {policyARN: 'x/AmazonEKSEditPolicy', accessScope: {type: 'namespace', namespaces: ['web']}},
    ];
    const stdin = JSON.stringify([
      object('v1', 'Namespace', {name: 'web', labels: {open: 'y'}}),
      object('rbacmanager.reactiveops.io/v1beta1', 'RBACDefinition', {name: 'all'}, {rbacBindings}),
      object('operators.coreos.com/v1alpha1', 'ClusterServiceVersion', {name: 'op'}, {spec: {install}}),
      object(
        'eks.services.k8s.aws/v1alpha1',
        'AccessEntry',
        {name: 'e'},
        {spec: {principalARN: 'arn', accessPolicies}},
      ),
    ]).replaceAll('"y"', '"open"');
    const result = await gatehouse(`${WHO} - -o json`, {stdin});
    expect(subjectsIn(result).sort()).toEqual(['Group/staff', 'ServiceAccount/web/operator', 'User/arn']);
    expect(result.code).toBe(0);
  });

  test("an AccessEntry's policy has EKS's rules, and not those of RBAC's role of that name", async ({expect}) => {
    const accessPolicies = [{policyARN: 'cluster-access-policy/AmazonEKSEditPolicy', accessScope: {type: 'cluster'}}];
    const spec = {principalARN: 'arn', accessPolicies};
    const stdin = JSON.stringify(object('eks.services.k8s.aws/v1alpha1', 'AccessEntry', {name: 'e'}, {spec}));
    const who = async request => subjectsIn(await gatehouse(`who-can ${request} --from - -o json`, {stdin}));
    expect(await who('create serviceaccounts')).toEqual(['User/arn']);
    expect(await who('create serviceaccounts --subresource token')).toEqual([]);
  });

  test('a pod template counts as a pod', async ({expect}) => {
    const rules = [{apiGroups: [''], resources: ['pods/exec'], verbs: ['create', 'get']}];
    const common = [
      {...admins('x'), subjects: [{kind: 'ServiceAccount', name: 'robot', namespace: 'web'}]},
      object(RBAC, 'ClusterRole', {name: 'shell'}, {rules}),
      binding('support', {namespace: 'web', role: 'shell'}),
    ];
    const template = {spec: {serviceAccountName: 'robot', containers: [{name: 'main'}]}};
    const job = object('batch/v1', 'CronJob', {name: 'a', namespace: 'web'}, {spec: {jobTemplate: {spec: {template}}}});
    const paths = async (objects: object[]) =>
      subjectsIn(await gatehouse('paths --from - -o json', {stdin: JSON.stringify(objects)}));
    expect(await paths([...common, job])).toContain('Group/support');
    expect(await paths(common)).not.toContain('Group/support');
  });

  test('many remote charts are folded, and an accepted-findings file accepts them', async ({expect}) => {
    const releases = Array.from({length: 30}, (_, at) => remoteRelease(`chart-${at}`));
    const {run, write} = repositoryOf({'deploy/releases.yaml': releases});
    expect(gapsIn(await run('audit --from TOP/deploy'))).toHaveLength(30);
    const table = await run('audit --from TOP/deploy -o table');
    expect([table.code, table.stderr.match(/^incomplete/gm)?.length]).toEqual([3, 4]);
    write({'accepted.yaml': (await run('audit --from TOP/deploy -o accepted')).stdout});
    const accepted = await run('audit --from TOP/deploy --accepted TOP/accepted.yaml');
    expect([accepted.code, accepted.json.stale]).toEqual([0, []]);
    write({'deploy/new.yaml': remoteRelease('new')});
    expect(gapsIn(await run('audit --from TOP/deploy --accepted TOP/accepted.yaml'))).toHaveLength(1);
  });

  test('an account is missing only where nothing unread may make it', async ({expect}) => {
    const names = (namespace: string) => ({
      ...binding(namespace, {namespace: 'web'}),
      subjects: [{kind: 'ServiceAccount', name: 'typo', namespace}],
    });
    const known = [object('v1', 'ServiceAccount', {name: 'real', namespace: 'web'}), names('web'), names('elsewhere')];
    async function missing(objects: object[]): Promise<string[]> {
      const {json} = await gatehouse('audit --from - -o json', {stdin: JSON.stringify(objects)});
      return json.items
        .filter(({rule}: Json) => rule === 'binding-missing-account')
        .map((item: Json) => item.object.name);
    }
    expect(await missing(known)).toEqual(['web']);
    expect(await missing([...known, remoteRelease('site')])).toEqual([]);
  });
});
