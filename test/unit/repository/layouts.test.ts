// Layouts in which a grant could pass unseen, and pull requests that must not fail for nothing.
import {execFileSync} from 'node:child_process';
import {join} from 'node:path';
import {describe, test} from 'vitest';
import {
  admins,
  application,
  binding,
  chartAt,
  type Files,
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

const DIFF = 'diff --base main TOP';
const SOURCE = {kind: 'GitRepository', name: 'flux-system'};

const source = (ref: object) =>
  object(
    'source.toolkit.fluxcd.io/v1',
    SOURCE.kind,
    {name: SOURCE.name, namespace: 'flux-system'},
    {spec: {url: OWN_URL, ref}},
  );
const role = (resource: string, labels = {}) =>
  object(
    RBAC,
    'ClusterRole',
    {name: 'support', labels},
    {rules: [{apiGroups: [''], resources: [resource], verbs: ['get']}]},
  );
const clusterWide = (name: string) => binding('devs', {kind: 'ClusterRoleBinding', role: name});
const template = (text: string): Files => ({...chartAt('site'), 'site/templates/binding.yaml': text});
const OTHER_APP = {'argocd/other.yaml': application('other', {path: 'other'}), 'other/all.yaml': binding('others')};
const SET = object('argoproj.io/v1alpha1', 'ApplicationSet', {name: 'all', namespace: 'argocd'}, {spec: {}});

describe.concurrent('what is deployed', {timeout: 120_000}, () => {
  test.for<[string, Files, RegExp]>([
    [
      'an overlay whose Application has a directory that says nothing',
      {
        'argocd/app.yaml': application('app', {path: 'overlay', directory: {recurse: false}}),
        'overlay/kustomization.yaml': {resources: ['../base']},
        'base/kustomization.yaml': {resources: ['all.yaml']},
        'base/all.yaml': binding('devs'),
      },
      /Group\/devs/,
    ],
    [
      'a kustomization with its Application beside it',
      {
        'shop/application.yaml': application('shop', {path: 'shop'}),
        'shop/kustomization.yaml': {resources: ['all.yaml']},
        'shop/all.yaml': binding('devs'),
      },
      /Group\/devs/,
    ],
    [
      'a chart with its Application in it',
      {
        ...OTHER_APP,
        ...chartAt('site'),
        'site/application.yaml': application('site', {path: 'site', helm: {valuesObject: {group: 'devs'}}}),
      },
      /site Group\/devs/,
    ],
    [
      'a chart of Applications that was installed by hand',
      {
        ...OTHER_APP,
        ...template(JSON.stringify(application('rbac', {path: 'rbac'}))),
        'rbac/all.yaml': binding('devs'),
      },
      /site Group\/devs/,
    ],
    [
      'a template that asks for the kind in .Capabilities',
      template(
        `{{ if .Capabilities.APIVersions.Has "${RBAC}/ClusterRole" }}\n${JSON.stringify(admins('devs'))}\n{{ end }}`,
      ),
      /Group\/devs/,
    ],
    [
      "a role that Flux's commonMetadata aggregates",
      {
        'clusters/a/rbac.yaml': fluxKustomization('rbac', {
          path: 'rbac',
          commonMetadata: {labels: {'rbac.authorization.k8s.io/aggregate-to-view': 'true'}},
        }),
        'rbac/all.yaml': [role('secrets'), clusterWide('view')],
      },
      /Group\/devs/,
    ],
  ])('%s', async ([, files, holder], {expect}) => {
    const answer = await repositoryOf(files).run('who-can get secrets -n web --from TOP');
    expect([subjectsIn(answer), gapsIn(answer)]).toEqual([expect.arrayContaining([expect.stringMatching(holder)]), []]);
  });

  test.for<[string, Files, RegExp]>([
    [
      'a cluster that is pinned to a tag, beside one on this branch',
      {
        'clusters/dev/all.yaml': [source({branch: 'main'}), fluxKustomization('rbac', {path: 'rbac'})],
        'clusters/prod/all.yaml': [source({tag: 'v1'}), fluxKustomization('rbac', {path: 'rbac'})],
        'rbac/all.yaml': binding('devs'),
      },
      /comes from revision v1/,
    ],
    [
      'the second of two Kustomizations with one name',
      {
        'clusters/prod/eu/rbac.yaml': fluxKustomization('rbac', {path: 'eu'}),
        'clusters/prod/us/rbac.yaml': fluxKustomization('rbac', {path: 'us'}),
        'eu/all.yaml': binding('eu'),
        'us/all.yaml': binding('us'),
      },
      /us\/rbac.yaml was not followed, since .*eu\/rbac.yaml has one of that name/,
    ],
    [
      'a binding that is made with lookup',
      template(`{{ range (lookup "v1" "Namespace" "" "").items }}\n${JSON.stringify(binding('devs'))}\n{{ end }}`),
      /uses lookup/,
    ],
    [
      'Jsonnet in a subfolder',
      {'argocd/app.yaml': application('app', {path: 'app', directory: {recurse: true}}), 'app/rbac/all.jsonnet': '{}'},
      /Jsonnet/,
    ],
    [
      "an unknown variable that reaches a binding through a chart's values",
      {
        'clusters/a/apps.yaml': fluxKustomization('apps', {
          path: 'apps',
          postBuild: {substituteFrom: [{kind: 'Secret', name: 'elsewhere'}]},
        }),
        'apps/site.yaml': helmRelease('site', {chart: 'site', sourceRef: SOURCE}, {values: {group: `$\{TEAM}`}}),
        ...chartAt('site'),
      },
      /uses \$\{TEAM\}/,
    ],
  ])('is a gap: %s', async ([, files, reason], {expect}) => {
    const answer = await repositoryOf(files).run('who-can get secrets -n web --from TOP');
    expect([answer.code, gapsIn(answer)]).toEqual([3, [expect.stringMatching(reason)]]);
  });

  test('--context must name the root, also where there is only one', async ({expect}) => {
    const {run} = repositoryOf({'dev/kustomization.yaml': {resources: ['all.yaml']}, 'dev/all.yaml': binding('devs')});
    expect((await run('audit --from TOP --context dev')).code).toBe(0);
    expect((await run('audit --from TOP --context prod')).stderr).toContain('there is no root "prod"');
  });
});

describe.concurrent('a pull request', {timeout: 120_000}, () => {
  const group = (...users: string[]) => object('user.openshift.io/v1', 'Group', {name: 'sre'}, {users});
  const toCluster = (name: string) => application('rbac', {path: 'rbac'}, {name});
  const withImage = (newTag: string) => ({resources: ['https://example.com/base'], images: [{name: 'app', newTag}]});

  test.for<[string, Files, Files, number]>([
    [
      'edits the values that an ApplicationSet may give a chart',
      {'argocd/set.yaml': SET, ...chartAt('site'), 'site/values-prod.yaml': {group: 'a'}},
      {'site/values-prod.yaml': {group: 'b'}},
      3,
    ],
    [
      "edits the base of a plugin's overlay",
      {
        'argocd/app.yaml': application('app', {path: 'overlay', plugin: {name: 'vault'}}),
        'overlay/kustomization.yaml': {resources: ['../base']},
        'base/kustomization.yaml': {resources: ['all.yaml']},
        'base/all.yaml': binding('devs'),
      },
      {'base/all.yaml': admins('devs')},
      3,
    ],
    [
      'widens a role that another root binds',
      {
        'a/kustomization.yaml': {resources: ['all.yaml']},
        'a/all.yaml': role('pods'),
        'b/kustomization.yaml': {resources: ['all.yaml']},
        'b/all.yaml': clusterWide('support'),
      },
      {'a/all.yaml': role('secrets')},
      3,
    ],
    [
      'binds a role that is in no file',
      {'all.yaml': binding('others')},
      {'new.yaml': clusterWide('crossplane-admin')},
      1,
    ],
    [
      "adds a member to OpenShift's group of admins",
      {'a.yaml': admins('sre'), 'b.yaml': group('ann')},
      {'b.yaml': group('ann', 'eve')},
      1,
    ],
    [
      'sends the same grants to another cluster',
      {'argocd/app.yaml': toCluster('dev'), 'rbac/all.yaml': admins('devs')},
      {'argocd/app.yaml': toCluster('prod')},
      1,
    ],
    [
      "moves a remote chart's release to another file",
      {'a.yaml': remoteRelease('site')},
      {'a.yaml': null, 'b.yaml': remoteRelease('site')},
      0,
    ],
    [
      'changes an image beside a remote base',
      {'kustomization.yaml': withImage('1')},
      {'kustomization.yaml': withImage('2')},
      0,
    ],
  ])('that %s', async ([, files, changes, code], {expect}) => {
    const {run, write} = repositoryOf(files);
    expect((await run(DIFF)).code).toBe(0);
    write(changes);
    expect((await run(DIFF)).code).toBe(code);
  });

  function withPackedDependency(repository: string) {
    const own = repositoryOf({
      '.gitignore': '*.tgz\n',
      'shop/Chart.yaml': {
        apiVersion: 'v2',
        name: 'shop',
        version: '1.0.0',
        dependencies: [{name: 'site', version: '1.0.0', repository}],
      },
      ...chartAt('site'),
    });
    execFileSync('helm', ['package', 'site', '--destination', join('shop', 'charts')], {cwd: own.top, env: {PATH}});
    return own;
  }

  test('has the dependencies that git ignores on both sides', async ({expect}) => {
    const {code, json} = await withPackedDependency('https://charts.example.com').run('diff --base main TOP/shop');
    expect([code, json.items]).toEqual([0, []]);
  });

  test('is judged by the source of a local dependency, and not by a stale archive of it', async ({expect}) => {
    const {run, write} = withPackedDependency('file://../site');
    write({'site/templates/binding.yaml': admins('devs')});
    expect((await run('diff --base main TOP/shop')).code).toBe(1);
  });
});
