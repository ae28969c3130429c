import {spawn} from 'node:child_process';
import {once} from 'node:events';
import {readFileSync} from 'node:fs';
import {resolve} from 'node:path';
import {text} from 'node:stream/consumers';
import {setTimeout as sleep} from 'node:timers/promises';
import {beforeAll, describe, expect, onTestFinished, test} from 'vitest';
import which from 'which';
import {openTmux} from '../../scripts/tmux.ts';
import type {Manifest} from '../../src/kube/ref.ts';
import type {Json} from '../support/cli.ts';
import {eventually, useCluster} from '../support/cluster.ts';
import {gateway} from '../support/gateway.ts';
import * as make from '../support/objects.ts';

const cluster = useCluster();

const OWNER = 'kubernetes.io/service-account.name';
const LAST_USED = 'kubernetes.io/legacy-token-last-used';
const refs = (...names: string[]) => names.map(name => ({name}));
const statusWith = (token: string, path = '/api'): Promise<number> =>
  cluster.api(path, {as: {token}}).then(
    () => 200,
    error => error.status,
  );
const tokenIn = (secret: Manifest): Promise<string> =>
  eventually(async () => Buffer.from((await cluster.get(secret)).data.token, 'base64').toString());
const mint = async (key: string): Promise<string> => {
  const path = `/api/v1/namespaces/${key.replace('/', '/serviceaccounts/')}/token`;
  return (await cluster.api(path, {method: 'POST', body: {spec: {}}})).status.token;
};

async function listed(key: string): Promise<Json> {
  const [namespace, name] = key.split('/');
  const {items} = (await cluster.gatehouse(`accounts -n ${namespace} -o json`)).json;
  return items.find((item: Json) => item.name === name);
}

/** Before 1.24 the controller adds a token Secret, which changes the account. */
const settled = (key: string): Promise<Json> =>
  eventually(async () => {
    const account = await cluster.get(make.account(key));
    expect(
      cluster.minor >= 24 ? account : account.secrets.find(({name}: Json) => /-token-\w{5}$/.test(name)),
    ).toBeDefined();
    return account;
  });

beforeAll(async () => {
  await cluster.create(['kinds', 'shift', 'leak', 'stale', 'bare'].map(name => make.namespace(name)));
});

describe('list', () => {
  const kindsOf = ({secrets}: Json) =>
    Object.fromEntries(secrets.flatMap(({name, kind}: Json) => (/-token-\w{5}$/.test(name) ? [] : [[name, kind]])));

  test("each Secret is told apart, and no Secret's data is fetched", async () => {
    const token = make.accountToken('kinds/by-hand', 'app');
    await cluster.create(
      make.account('kinds/app', {
        metadata: {annotations: {'eks.amazonaws.com/role-arn': 'arn:aws:iam::1:role/app'}},
        automountServiceAccountToken: false,
        secrets: refs('settings', 'lost'),
        imagePullSecrets: refs('registry', 'lost-registry'),
      }),
      make.secret('kinds/settings', {password: 'swordfish-swordfish'}),
      make.secret('kinds/registry', {'.dockerconfigjson': '{}'}, {type: 'kubernetes.io/dockerconfigjson'}),
      token,
      make.pod('kinds/quiet', {serviceAccountName: 'app'}),
      make.pod('kinds/talks', {serviceAccountName: 'app', automountServiceAccountToken: true}),
      make.clusterRoleBinding('app-admin', 'cluster-admin', 'ServiceAccount/kinds/app'),
    );
    const jwt = await tokenIn(token);
    const item = await listed('kinds/app');
    expect(kindsOf(item)).toEqual({
      settings: 'mountable',
      lost: 'missing',
      registry: 'image-pull',
      'lost-registry': 'missing',
      'by-hand': 'token',
    });
    expect(item).toMatchObject({
      automount: false,
      cloudRole: 'arn:aws:iam::1:role/app',
      leadsToAdmin: true,
      bindings: [{name: 'app-admin'}],
      pods: [
        {name: 'quiet', mountsToken: false},
        {name: 'talks', mountsToken: true},
      ],
    });
    const {kubeconfig, calls} = await gateway(cluster);
    expect((await cluster.gatehouse(`accounts --kubeconfig ${kubeconfig}`)).stdout).toMatch(
      /kinds\/by-hand \(app\): \w+ old/,
    );
    const received = calls.map(call => call.received).join();
    for (const value of ['swordfish-swordfish', jwt]) expect(received).not.toContain(make.base64(value));
  });

  test("OpenShift's three, and that revoking one of the pair renews both", async () => {
    const annotations = {
      [OWNER]: 'builder',
      'openshift.io/token-secret.name': 'backing',
      'openshift.io/token-secret.value': 'the-pull-token',
    };
    await cluster.create(
      make.account('shift/builder', {secrets: refs('mounted', 'dockercfg'), imagePullSecrets: refs('dockercfg')}),
      make.accountToken('shift/mounted', 'builder'),
      make.accountToken('shift/backing', 'builder'),
      make.secret('shift/dockercfg', {'.dockercfg': '{}'}, {type: 'kubernetes.io/dockercfg', metadata: {annotations}}),
    );
    const item = await listed('shift/builder');
    expect(kindsOf(item)).toEqual({mounted: 'token', backing: 'pull-token', dockercfg: 'image-pull'});
    expect(JSON.stringify(item)).not.toContain('the-pull-token');
    for (const name of ['backing', 'dockercfg'])
      expect((await cluster.gatehouse(`accounts revoke shift/${name} --dry-run`)).stdout).toContain('replaces both');
  });

  test('use and invalidation are shown as the server records and enforces them', async () => {
    const used = make.accountToken('kinds/used', 'app');
    const invalid = make.accountToken('kinds/invalid', 'app', {
      'kubernetes.io/legacy-token-invalid-since': '2024-01-01',
    });
    await cluster.create(used, invalid);
    expect(await statusWith(await tokenIn(used))).toBe(200);
    const refused = (await statusWith(await tokenIn(invalid))) === 401;
    const {stdout} = await cluster.gatehouse('accounts -n kinds');
    expect(/kinds\/invalid.*invalid since 2024-01-01/.test(stdout)).toBe(refused);
    expect(stdout).toMatch(cluster.minor >= 27 ? /kinds\/used.*last used 20/ : /kinds\/used.*last use unknown/);
  });

  test('having no token Secret is normal from 1.24', async ({skip}) => {
    skip(cluster.minor < 24);
    await settled('bare/default');
    expect(await cluster.gatehouse('accounts -n bare')).toMatchObject({
      code: 0,
      stderr: '',
      stdout: expect.stringContaining('normal from Kubernetes 1.24'),
    });
  });

  test('before 1.24 a generated Secret is listed, and comes back as the plan says', async ({skip}) => {
    skip(cluster.minor >= 24);
    const [{name}] = (await settled('bare/default')).secrets;
    expect((await listed('bare/default')).secrets).toMatchObject([{name, kind: 'token'}]);
    const {code, stderr} = await cluster.gatehouse(`accounts revoke bare/${name} --yes`);
    expect([code, stderr]).toEqual([0, expect.stringContaining('comes back')]);
    await eventually(async () =>
      expect((await listed('bare/default')).secrets).toMatchObject([
        {name: expect.not.stringMatching(name), kind: 'token'},
      ]),
    );
  });
});

test.concurrent.for(['deployer', 'default'])(
  'contain ends every token of %s, and keeps the rest',
  async (name, {expect}) => {
    const key = `leak/${name}`;
    const legacy = make.accountToken(`${key}-legacy`, name);
    if (name !== 'default') await cluster.create(make.account(key));
    const settings = {
      metadata: {labels: {team: 'ci'}, annotations: {'iam.gke.io/gcp-service-account': 'ci@example.com'}},
      automountServiceAccountToken: false,
      imagePullSecrets: refs('registry'),
    };
    const before = await cluster.patch(await settled(key), settings);
    await cluster.create(
      legacy,
      make.roleBinding(key, 'view', `ServiceAccount/${key}`),
      make.pod(`${key}-job`, {serviceAccountName: name}),
    );
    const pods = '/api/v1/namespaces/leak/pods';
    const tokens = [await mint(key), await tokenIn(legacy)];
    for (const token of tokens) await eventually(async () => expect(await statusWith(token, pods)).toBe(200));

    const {code, stdout, stderr} = await cluster.gatehouse(`accounts contain ${key} --yes`);
    expect(code, stderr + stdout).toBe(0);
    expect(stderr).toMatch(new RegExp(`deletes these token Secrets.*${name}-legacy[^]*must restart.*${name}-job`));
    expect(readFileSync(/saved in (.*)\)/.exec(stdout)?.[1] ?? '', 'utf8')).toContain('ci@example.com');
    const after = await settled(key);
    expect(after).toMatchObject(settings);
    expect(after.metadata.uid).not.toBe(before.metadata.uid);
    for (const token of tokens) await eventually(async () => expect(await statusWith(token, pods)).toBe(401));
    expect(await statusWith(await mint(key), pods)).toBe(200);
    expect(await cluster.get(legacy)).toBeUndefined();
  },
);

describe('contain leaves an account as it is if it could not come back', () => {
  const refusal = async (key: string) => {
    const {metadata} = await settled(key);
    const {code, stdout} = await cluster.gatehouse(`accounts contain ${key} --yes --wait=false`);
    expect((await cluster.get(make.account(key))).metadata).toEqual(metadata);
    return [code, stdout];
  };

  test('because of a finalizer', async () => {
    await cluster.create(make.account('leak/held', {metadata: {finalizers: ['example.com/hold']}}));
    expect(await refusal('leak/held')).toEqual([1, expect.stringContaining('the finalizer example.com/hold')]);
  });

  test('because a webhook is down', async () => {
    const rules = [{operations: ['CREATE'], apiGroups: [''], apiVersions: ['v1'], resources: ['serviceaccounts']}];
    const objectSelector = {matchLabels: {guarded: 'yes'}};
    const guarded = name => make.account(`leak/${name}`, {metadata: {labels: objectSelector.matchLabels}});
    await cluster.create(guarded('guarded'), make.webhookConfiguration('validating', 'down', {rules, objectSelector}));
    const dryRun = {method: 'POST', body: guarded('other')} as const;
    await eventually(() =>
      expect(cluster.api('/api/v1/namespaces/leak/serviceaccounts?dryRun=All', dryRun)).rejects.toThrow('webhook'),
    );
    expect(await refusal('leak/guarded')).toEqual([1, expect.stringContaining('could not be created again')]);
  });
});

test('contain keeps what the account owns', async () => {
  const [account] = await cluster.create(make.account('leak/owner'));
  const owned = make.roleBinding('leak/owned', 'view', 'User/bystander');
  owned.metadata.ownerReferences = [
    {apiVersion: 'v1', kind: 'ServiceAccount', name: 'owner', uid: account.metadata.uid},
  ];
  await cluster.create(owned);
  expect((await cluster.gatehouse('accounts contain leak/owner --yes --wait=false')).code).toBe(0);
  expect((await cluster.get(account)).metadata.uid).not.toBe(account.metadata.uid);
  expect((await cluster.get(owned)).metadata).not.toHaveProperty('ownerReferences');
});

test('revoke ends one token, names the pods that use it, and touches no other kind of Secret', async () => {
  const [doomed, spared] = [make.accountToken('kinds/doomed', 'app'), make.accountToken('kinds/spared', 'app')];
  await cluster.create(
    doomed,
    spared,
    make.pod('kinds/mounts-it', {volumes: [{name: 'token', secret: {secretName: 'doomed'}}]}),
  );
  const tokens = [await tokenIn(doomed), await tokenIn(spared)];
  const {code, stderr} = await cluster.gatehouse('accounts revoke kinds/doomed --yes');
  expect([code, stderr]).toEqual([0, expect.stringContaining('mounts-it')]);
  expect(stderr).not.toContain('comes back');
  await eventually(async () => expect(await Promise.all(tokens.map(token => statusWith(token)))).toEqual([401, 200]));
  expect((await cluster.gatehouse('accounts revoke kinds/settings --yes')).code).toBe(1);
  expect(await cluster.get(make.secret('kinds/settings'))).toBeDefined();
  expect(await cluster.gatehouse('accounts contain kinds/ap --yes')).toMatchObject({
    code: 1,
    stderr: expect.stringContaining('kinds/app'),
  });
  for (const line of [
    'accounts revoke doomed',
    'accounts contain a/b/c',
    'accounts prune',
    'accounts prune --unused-for long',
  ])
    expect((await cluster.gatehouse(`${line} --yes`)).code, line).toBe(2);
});

test('prune takes only a token with evidence of disuse that no pod mounts', async () => {
  await settled('stale/default');
  const secrets = [
    make.accountToken('stale/old', 'default', {[LAST_USED]: '2020-01-01'}),
    make.accountToken('stale/mounted', 'default', {[LAST_USED]: '2020-01-01'}),
    make.accountToken('stale/recent', 'default', {[LAST_USED]: new Date().toISOString().slice(0, 10)}),
    make.accountToken('stale/unlabelled', 'default'),
    make.accountToken('kinds/elsewhere', 'app', {[LAST_USED]: '2020-01-01'}),
  ];
  await cluster.create(secrets, make.pod('stale/user', {volumes: [{name: 'token', secret: {secretName: 'mounted'}}]}));
  for (const secret of secrets) await tokenIn(secret);
  const {code, json} = await cluster.gatehouse('accounts prune --unused-for 90d -n stale --yes -o json');
  const tracked = cluster.minor >= 27;
  expect([code, json.items.map(({object}: Json) => object.name)]).toEqual([0, tracked ? ['old'] : []]);
  expect(json.plan.afterwards.join()).toContain(tracked ? 'stale/mounted' : 'not tracked');
  expect((await Promise.all(secrets.map(cluster.get))).map(Boolean)).toEqual([!tracked, true, true, true, true]);
});

test("prune goes on in other namespaces while a policy guards one namespace's Secrets", async ({skip}) => {
  skip(cluster.minor < 30, 'no ValidatingAdmissionPolicy');
  const resourceRules = [{operations: ['UPDATE'], apiGroups: [''], apiVersions: ['v1'], resources: ['secrets']}];
  const matchResources = {namespaceSelector: {matchLabels: {'kubernetes.io/metadata.name': 'kinds'}}};
  const guarding = await cluster.create(
    make.manifest('ValidatingAdmissionPolicy', 'freeze', {
      spec: {matchConstraints: {resourceRules}, validations: [{expression: 'false'}]},
    }),
    make.manifest('ValidatingAdmissionPolicyBinding', 'freeze', {
      spec: {policyName: 'freeze', validationActions: ['Deny'], matchResources},
    }),
  );
  await cluster.create(make.accountToken('stale/older', 'default', {[LAST_USED]: '2020-01-01'}));
  const {json} = await cluster.gatehouse('accounts prune --unused-for 90d --dry-run -o json');
  await cluster.remove(guarding);
  expect(json.items.map(({object}: Json) => object.name)).toEqual(['older']);
  expect(json.plan.afterwards.join()).toMatch(/freeze checks updates.*kinds\/elsewhere/);
});

describe('an account is there again, however gatehouse is ended between its deletion and its creation', () => {
  const GATEHOUSE = [process.execPath, resolve('dist/gatehouse.js')];

  /** Holds the creation back until `interrupt` has had time to end the process. */
  async function interrupted(name: string, interrupt: () => unknown) {
    const [before] = await cluster.create(make.account(`kinds/${name}`));
    const proxy = await gateway(cluster);
    proxy.fail(
      ({method, path}) => method === 'POST' && path.endsWith('/serviceaccounts'),
      async call => {
        await interrupt();
        await sleep(500);
        call.forward();
      },
    );
    const isBack = () =>
      eventually(async () => expect((await cluster.get(before)).metadata.uid).not.toBe(before.metadata.uid));
    return {env: {...cluster.env, KUBECONFIG: proxy.kubeconfig}, isBack};
  }

  test.for(['SIGINT', 'SIGTERM', 'SIGHUP'] as const)('a command that gets %s twice', async signal => {
    const name = signal.toLowerCase();
    const {env, isBack} = await interrupted(name, async () => {
      child.kill(signal);
      await sleep(200);
      child.kill(signal);
    });
    const [program, ...args] = [...GATEHOUSE, 'accounts', 'contain', `kinds/${name}`, '--yes'];
    const child = spawn(program, args, {env, stdio: ['ignore', 'ignore', 'pipe']});
    const [stderr, [code]] = await Promise.all([text(child.stderr), once(child, 'exit')]);
    await isBack();
    expect([code, stderr]).toEqual([1, expect.stringContaining('not done: wait 10 s')]);
  });

  test.for(['terminated', 'closed'])('the UI that is %s', async (name, {skip}) => {
    skip(!which.sync('tmux', {nothrow: true}) && !process.env.GATEHOUSE_REQUIRE_LIVE);
    const {env, isBack} = await interrupted(name, () =>
      name === 'closed'
        ? tmux.run('respawn-pane', '-k')
        : process.kill(Number(tmux.run('display-message', '-p', '#{pane_pid}'))),
    );
    const tmux = openTmux(80, 24, env);
    onTestFinished(tmux.close);
    tmux.run('set-option', 'remain-on-exit', 'on');
    const see = (expected: string) => eventually(() => expect(tmux.screen()).toContain(expected));
    tmux.press(`exec ${GATEHOUSE.join(' ')} --pane accounts`, 'Enter');
    await see('default');
    tmux.press(`:accounts contain kinds/${name}`, 'Enter');
    await see('y/n');
    tmux.press('y');
    await isBack();
    if (name === 'terminated') await see('not done');
  });
});
