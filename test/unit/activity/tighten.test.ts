// After tighten, the next run must work, and little else.
import {expect, test} from 'vitest';
import {withObjects, withoutObjects} from '../../../src/core/overlay.ts';
import {ask} from '../../../src/core/query.ts';
import {sliceOf} from '../../../src/core/state.ts';
import {loggedNameOf} from '../../../src/domain/activity/activity.ts';
import {creationsOf, tightenFilter, tightenQuery} from '../../../src/domain/activity/tighten.ts';
import {tightenedLines, tightenPlan} from '../../../src/domain/activity/view/tighten.ts';
import {allows} from '../../../src/domain/rbac/grants.ts';
import {identityOf, parseSubject} from '../../../src/domain/rbac/subjects.ts';
import {requestOf} from '../../../src/sources/audit-log/event.ts';
import {at, did, gkeEntry, logSlice, REFUSED} from '../../support/audit-log.ts';
import * as make from '../../support/objects.ts';
import {bare, grant, may, NOW} from '../rbac/cluster.ts';

const RBAC = 'rbac.authorization.k8s.io';
const ADMISSION = 'admissionregistration.k8s.io';
const JOB = parseSubject('User/job');
const EVERYTHING = may('*', '* *');
const job = (phrase, fields?) => did('job', phrase, fields);
const other = phrase => did('other', phrase);

async function stateWith(objects, events, subject = JOB, window = {}) {
  const log = await logSlice(events, {...tightenFilter(loggedNameOf(subject)), ...window});
  return {...bare(make.namespace('shop'), make.namespace('blog'), ...objects), log};
}

async function tightened(held, events, objects = []) {
  const before = await stateWith([grant('broad', 'User/job', ...held), ...objects], events);
  const {value} = ask(tightenQuery(JOB), before, NOW);
  const bodies = creationsOf(value).map(({body}) => body);
  const after = withObjects(withoutObjects(before, value.replaces), bodies);
  return {...value, may: phrase => allows(after, identityOf(JOB), requestOf(job(phrase)))};
}

const helmRun = revision => [
  job('list secrets shop/'),
  job(`create secrets shop/sh.helm.release.v1.web.v${revision}`),
  job(`update secrets shop/sh.helm.release.v1.web.v${revision}`),
];
const runIn = name => [job(`create namespaces ${name}`), job(`create configmaps ${name}/settings`)];
const READER = [make.rule('get', 'pods')];
const writesRole = (rules, name = 'reader') => job(`create roles.${RBAC} shop/${name}`, {requestObject: {rules}});
const binds = (kind, name) =>
  job(`create rolebindings.${RBAC} shop/b`, {requestObject: {roleRef: {kind, name}, subjects: []}});
const constrained = {
  impersonatedUser: {username: 'bob', groups: ['system:authenticated']},
  authenticationMetadata: {impersonationConstraint: 'impersonate:user-info'},
};
const admission = (kind, spec) => ({apiVersion: `${ADMISSION}/v1`, kind, metadata: {name: 'limits'}, spec});
const WITH_PARAMS = admission('ValidatingAdmissionPolicy', {paramKind: {apiVersion: 'v1', kind: 'ConfigMap'}});
const BY_HELM = {userAgent: 'Helm/3.19.0'};
const kubectl = (phrase, fields = {}) => job(phrase, {userAgent: 'kubectl/v1.34.3', ...fields});
const applies = key =>
  kubectl(`create configmaps ${key}`, {
    requestURI: '/api/v1/namespaces/shop/configmaps?fieldManager=kubectl-client-side-apply',
  });
const MANY_NAMES = Array.from({length: 120}, (_, at) => `s${at}`);

const CASES = {
  'a Secret with a lasting name is pinned': {
    events: [job('get secrets shop/db')],
    kept: ['get secrets shop/db'],
    lost: ['get secrets shop/other', 'get secrets blog/db', 'list secrets shop/', 'get nodes/proxy worker'],
  },
  'a lock that it made itself stays pinned': {
    events: [job('create configmaps shop/lock'), job('update configmaps shop/lock')],
    kept: ['create configmaps shop/', 'update configmaps shop/lock'],
    lost: ['update configmaps shop/other'],
  },
  "a pod's name is not pinned": {events: [job('delete pods shop/web')], kept: ['delete pods shop/other']},
  'all of 120 names that it holds one by one are kept': {
    held: [may('get', 'secrets', ...MANY_NAMES, 'spare')],
    events: MANY_NAMES.map(name => job(`get secrets shop/${name}`)),
    kept: MANY_NAMES.map(name => `get secrets shop/${name}`),
    lost: ['get secrets shop/spare'],
  },
  "Helm's next revision, and its pruning of old ones": {
    events: helmRun(1),
    kept: ['update secrets shop/sh.helm.release.v1.web.v2', 'delete secrets shop/sh.helm.release.v1.web.v1'],
    lost: ['get secrets blog/db'],
  },
  "Helm's first change to an object of the release": {
    events: [...helmRun(1), job('create deployments.apps shop/web'), job('create configmaps shop/web')],
    kept: ['patch deployments.apps shop/web', 'patch configmaps shop/new', 'delete deployments.apps shop/web'],
    lost: ['patch configmaps blog/web', 'delete services shop/web'],
  },
  "Helm's change to a role that it has only read, and nothing that kubectl read": {
    events: [
      ...helmRun(2).map(event => ({...event, ...BY_HELM})),
      job(`get clusterroles.${RBAC} web`, BY_HELM),
      job('get services shop/web'),
    ],
    objects: [make.clusterRole('web', ...READER)],
    kept: [`patch clusterroles.${RBAC} web`, `delete clusterroles.${RBAC} web`, 'get pods blog/a'],
    lost: [`delete clusterroles.${RBAC} admin`, 'patch services shop/web'],
  },
  "Helm's Secret in another namespace opens no other Secret there": {
    events: [...helmRun(1), job('create secrets blog/web'), job('create namespaces blog')],
    kept: ['delete secrets blog/web'],
    lost: ['list secrets blog/', 'get secrets blog/db', 'delete namespaces blog/blog'],
  },
  'a numbered name is not pinned, even if the log has only one': {
    events: ['secrets shop/db-v1', 'configmaps shop/app-hkmtbcdfgh', 'secrets blog/s3-login'].map(at =>
      job(`get ${at}`),
    ),
    kept: ['get secrets shop/db-v2', 'get configmaps shop/app-5f7h8k9m2t'],
    lost: ['get secrets blog/db'],
  },
  'one numbered namespace that is gone': {events: [job('list pods pr-7/')], kept: ['list pods pr-8/']},
  'numbered namespaces that it used one after another': {
    events: [1, 2].map(run => job(`list pods ci-${run}/`, at(NOW + run))),
    objects: [make.namespace('ci-1'), make.namespace('ci-2')],
    kept: ['list pods ci-3/'],
  },
  'numbered namespaces that it goes back to': {
    events: [1, 2, 1].map((team, run) => job(`list pods team-${team}/`, at(NOW + run))),
    objects: [make.namespace('team-1'), make.namespace('team-2')],
    kept: ['list pods team-1/'],
    lost: ['list pods team-3/'],
  },
  'a wildcard on an API group that the log does not have stays': {
    held: [may('get', 'pods'), may('*', '* example.com'), may('*', '* apps')],
    events: [job('get pods shop/web'), other('list deployments.apps')],
    kept: ['update widgets.example.com shop/a'],
    lost: ['update deployments.apps shop/web'],
  },
  'impersonate stays where the log has no reads': {
    held: [may('create', 'pods'), may('*', 'users')],
    events: [job('create pods shop/web')],
    kept: ['impersonate users dana'],
  },
  "of a wildcard, one who watches nodes keeps the kubelets' metrics": {
    events: [job('list nodes'), job('watch nodes')],
    kept: ['get nodes/metrics worker'],
    lost: ['get nodes/proxy worker'],
  },
  "Helm's first change to an object outside the release's namespace": {
    events: [
      ...helmRun(1),
      job('create namespaces shop'),
      job(`create clusterroles.${RBAC} web`, {requestObject: {rules: READER}}),
      job('create configmaps blog/web'),
    ],
    kept: [`patch clusterroles.${RBAC} web`, 'patch configmaps blog/web'],
    lost: [`patch clusterroles.${RBAC} admin`, 'patch namespaces shop/shop'],
  },
  'without Helm, a create gives no patch': {
    events: [job('create configmaps shop/web')],
    lost: ['patch configmaps shop/web'],
  },
  'a role that names a new Secret in each run': {
    events: [
      ...[1, 2].map(run => writesRole([may('get', 'secrets', `cred-${run}`), may('*', 'pods', `p-${run}`)], `r${run}`)),
      other('list pods'),
    ],
    kept: ['get secrets shop/cred-3', '* pods shop/p-3'],
    lost: ['get secrets blog/cred-3'],
  },
  'a role that names the same object in each run': {
    events: [writesRole([may('get', 'secrets,pods', 'db')]), other('list pods')],
    kept: ['get secrets shop/db', 'get pods shop/db'],
    lost: ['get secrets shop/other', 'get pods shop/other'],
  },
  'the writer of an admission policy keeps get on the type of its params': {
    events: [job(`patch validatingadmissionpolicies.${ADMISSION} limits`), other('list configmaps')],
    objects: [WITH_PARAMS],
    kept: ['get configmaps blog/limits'],
    lost: ['list configmaps blog/', 'get secrets blog/db'],
  },
  "the writer of a policy's binding keeps get on the object that it names": {
    events: [job(`patch validatingadmissionpolicybindings.${ADMISSION} limits`), other('list configmaps')],
    objects: [
      WITH_PARAMS,
      admission('ValidatingAdmissionPolicyBinding', {policyName: 'limits', paramRef: {name: 'max', namespace: 'shop'}}),
    ],
    kept: ['get configmaps shop/max'],
    lost: ['get configmaps shop/other', 'get configmaps blog/max'],
  },
  'a policy without params takes no get': {
    events: [job(`patch validatingadmissionpolicies.${ADMISSION} limits`), other('list configmaps')],
    objects: [admission('ValidatingAdmissionPolicy', {})],
    lost: ['get configmaps blog/limits'],
  },
  'the writer of a policy that is gone keeps get on what may have been its params': {
    held: [may('patch', `validatingadmissionpolicies ${ADMISSION}`), may('get,list', 'configmaps')],
    events: [job(`patch validatingadmissionpolicies.${ADMISSION} limits`), other('list configmaps')],
    kept: ['get configmaps blog/limits'],
    lost: ['list configmaps blog/'],
  },
  'of a wildcard, it keeps get on each type, and on no subresource': {
    events: [job(`create mutatingadmissionpolicybindings.${ADMISSION} limits`), other('list configmaps')],
    kept: ['get configmaps blog/limits'],
    lost: ['list configmaps blog/', 'get nodes/proxy worker', 'get pods/exec shop/web'],
  },
  'a group that the server may have added stays': {
    events: [job('list pods', {impersonatedUser: {username: 'dana', groups: ['system:authenticated']}})],
    kept: ['impersonate users dana', 'impersonate groups system:authenticated'],
    lost: ['impersonate groups system:masters'],
  },
  'a group that the server may have added is not given to one who lacks it': {
    held: [may('impersonate', 'users')],
    events: [job('list pods', {impersonatedUser: {username: 'dana', groups: ['system:authenticated']}})],
    lost: ['impersonate groups system:authenticated'],
  },
  'objects with a name for each run': {
    events: ['qwx', 'zzk'].flatMap(run => ['create', 'delete'].map(verb => job(`${verb} secrets shop/job-${run}`))),
    kept: ['delete secrets shop/job-new'],
  },
  'a namespace for each run, which it leaves behind': {
    events: [...runIn('run-a'), ...runIn('run-b'), job('get secrets shop/db')],
    objects: [make.namespace('run-a'), make.namespace('run-b')],
    kept: ['create namespaces', 'create configmaps run-c/'],
    lost: ['get secrets run-c/db'],
  },
  'a namespace for each run, which it deletes': {
    events: [...runIn('scratch'), job('delete namespaces scratch/scratch')],
    kept: ['create configmaps next/', 'delete namespaces next/next'],
  },
  'a namespace for each run, which someone else makes': {
    events: [job('list pods ci-101/'), job('list pods ci-102/')],
    kept: ['list pods ci-103/'],
  },
  'its one namespace, which it made itself': {
    events: runIn('shop'),
    kept: ['create configmaps shop/'],
    lost: ['create configmaps blog/'],
  },
  'its one namespace, which someone deletes between two runs': {
    events: [...runIn('shop'), ...runIn('shop')],
    kept: ['create configmaps blog/'],
  },
  'names that were generated for someone else': {
    events: [job('get secrets shop/creds-bwrtp'), job('get secrets shop/creds-mxvhc')],
    kept: ['get secrets shop/creds-zzzzz'],
  },
  'a name that only looks generated, or like a token': {
    events: [job('get secrets shop/web-https'), job('get secrets shop/harbor.registrypassword')],
    kept: ['get secrets shop/harbor.registrypassword'],
    lost: ['get secrets shop/other'],
  },
  'kubectl apply patches what it has made, or may have found unchanged beside it': {
    events: [
      applies('shop/web'),
      ...['services shop/web', 'pods shop/web', 'secrets blog/db'].map(object => kubectl(`get ${object}`)),
      kubectl('get deployments.apps shop/other', {responseStatus: {code: 404}}),
    ],
    kept: ['patch configmaps shop/web', 'patch services shop/web'],
    lost: [
      'patch configmaps shop/other',
      'patch services shop/other',
      'patch pods shop/web',
      'patch secrets blog/db',
      'patch deployments.apps shop/other',
    ],
  },
  'kubectl apply that has changed nothing so far': {
    events: [
      kubectl('get', {requestURI: '/openapi/v3', objectRef: undefined}),
      kubectl('get configmaps shop/web'),
      kubectl('get configmaps kube-system/coredns'),
    ],
    kept: ['patch configmaps shop/web'],
    lost: ['patch configmaps kube-system/coredns'],
  },
  'kubectl apply --prune deletes another object next time': {
    events: [applies('shop/alpha'), applies('shop/beta'), kubectl('delete configmaps shop/alpha')],
    kept: ['delete configmaps shop/beta'],
    lost: ['delete configmaps blog/beta'],
  },
  'kubectl delete and logs may have to wait': {
    events: ['delete secrets shop/db', 'get secrets shop/db', 'list pods shop/', 'get pods/log shop/a'].map(phrase =>
      kubectl(phrase),
    ),
    kept: ['list secrets shop/db', 'watch secrets shop/db', 'watch pods shop/'],
    lost: ['list secrets shop/', 'watch pods blog/'],
  },
  'kubectl drain meets other namespaces on the next node': {
    events: [kubectl('patch nodes worker'), kubectl('create pods/eviction shop/web')],
    kept: ['create pods/eviction blog/web', 'get pods blog/web'],
    lost: ['delete pods blog/web'],
  },
  'a dry run of a binding shows what it binds': {
    events: [{...binds('ClusterRole', 'view'), requestURI: `/apis/${RBAC}/v1/namespaces/shop/rolebindings?dryRun=All`}],
    kept: [`bind clusterroles.${RBAC} shop/view`],
    lost: [`bind clusterroles.${RBAC} shop/cluster-admin`],
  },
  'a streaming list falls back to list': {
    events: [job('watch pods shop/', {requestURI: '/api/v1/namespaces/shop/pods?sendInitialEvents=true'})],
    kept: ['watch pods shop/', 'list pods shop/'],
  },
  'an exec over a WebSocket takes create too': {
    events: [job('get pods/exec shop/web')],
    kept: ['create pods/exec shop/a'],
  },
  'an installer holds what its roles grant, and needs neither escalate nor bind': {
    events: [writesRole(READER), binds('Role', 'reader'), other('list pods')],
    kept: ['get pods shop/web', `create roles.${RBAC} shop/`, `create rolebindings.${RBAC} shop/`],
    lost: [`escalate roles.${RBAC} shop/`, `bind roles.${RBAC} shop/reader`, 'get pods blog/web'],
  },
  'an installer that holds its rules one by one keeps them': {
    held: [may('create', `roles ${RBAC}`), may('get,delete', 'pods')],
    events: [writesRole(READER), other('list pods')],
    kept: ['get pods shop/web'],
    lost: ['delete pods shop/web'],
  },
  'without a body, the role in the cluster shows what was granted': {
    events: [job(`patch roles.${RBAC} shop/reader`)],
    objects: [make.role('shop/reader', ...READER)],
    kept: ['get pods shop/web'],
    lost: [`escalate roles.${RBAC} shop/reader`],
  },
  'binding a role of others takes bind on that name alone': {
    events: [binds('ClusterRole', 'view')],
    kept: [`bind clusterroles.${RBAC} shop/view`],
    lost: [`bind clusterroles.${RBAC} shop/cluster-admin`, `bind clusterroles.${RBAC} blog/view`],
  },
  'escalate stays where it granted more than it holds': {
    held: [may('create,escalate', `roles ${RBAC}`)],
    events: [writesRole(READER)],
    kept: [`escalate roles.${RBAC} shop/`],
    lost: [`escalate roles.${RBAC} blog/`],
  },
  'bind and escalate go where it wrote no role or binding': {
    held: [may('bind,escalate', `clusterroles ${RBAC}`), may('get', 'pods')],
    events: [job('get pods shop/web')],
    lost: [`bind clusterroles.${RBAC} view`, `escalate clusterroles.${RBAC} view`],
  },
  'impersonation is kept for those names alone': {
    events: ['dev1', 'dev2'].map(username => job('list pods', {impersonatedUser: {username, groups: ['dev']}})),
    kept: ['impersonate users dev1', 'impersonate groups dev'],
    lost: ['impersonate users dev3', 'list pods'],
  },
  'a constrained impersonation keeps both its verbs': {
    events: [job('list pods shop/', constrained)],
    kept: ['impersonate:user-info users.authentication.k8s.io bob', 'impersonate-on:user-info:list pods shop/'],
    lost: ['impersonate users bob', 'impersonate:user-info users.authentication.k8s.io eve'],
  },
  'rights that the log cannot judge stay as they were granted': {
    held: [may('get,delete', 'pods'), may('create', 'events'), may('get', 'nodes/metrics,pods/log,configmaps')],
    events: [job('get pods shop/web')],
    kept: ['create events blog/', 'get nodes/metrics worker', 'get pods/log blog/a', 'get configmaps blog/a'],
    lost: ['delete pods shop/web'],
  },
  'the same rights go once the log shows their like': {
    held: [may('get', 'pods,pods/log'), may('create', 'events')],
    events: [job('get pods shop/web'), other('create events shop/a'), other('get pods/log shop/a')],
    lost: ['create events shop/', 'get pods/log shop/web'],
  },
  'of a wildcard, a controller keeps what policies drop': {
    events: [job('list pods shop/'), job('watch deployments.apps shop/')],
    kept: ['create events shop/', 'update deployments.apps/status shop/web'],
    lost: ['create events blog/', 'update deployments.apps shop/web'],
  },
  'reads stay where the log has none': {
    events: [job('create pods shop/web')],
    kept: ['list secrets blog/'],
    lost: ['delete pods shop/web'],
  },
};

test.for(Object.entries(CASES))('%s', async ([, {held = [EVERYTHING], events, objects, kept = [], lost = []}]) => {
  const {may} = await tightened(held, events, objects);
  expect({missing: kept.filter(phrase => !may(phrase)), excess: lost.filter(may)}).toEqual({missing: [], excess: []});
});

test('a write whose content is unknown is named, and what is sure to allow it is kept', async () => {
  const {unknownGrants, may} = await tightened(
    [EVERYTHING],
    [job(`create roles.${RBAC} shop/gone`), other('list pods')],
  );
  expect(unknownGrants).toMatchObject([{resource: 'roles', name: 'gone'}]);
  expect([may(`escalate roles.${RBAC} shop/`), may(`escalate roles.${RBAC} blog/`)]).toEqual([true, false]);
});

test('refused requests are listed apart, and are not granted', async () => {
  const result = await tightened([may('get', 'pods')], [job('get pods shop/web'), job('list secrets shop/', REFUSED)]);
  expect(result.refused).toEqual([{namespace: 'shop', rules: [make.rule('list', 'secrets')]}]);
  expect(result.may('list secrets shop/')).toBe(false);
});

test.for([
  ['no event at all', [job('list pods')], {since: Date.parse('2027-01-01')}, /no event in that period/],
  ['no event of the subject', [other('list pods')], {}, /no request by User\/job/],
])('with %s, it refuses', async ([, events, window, message]) => {
  const state = await stateWith([grant('broad', 'User/job', EVERYTHING)], events, JOB, window);
  expect(() => ask(tightenQuery(JOB), state, NOW)).toThrow(message);
});

test('names are valid and distinct', async () => {
  const accounts = ['ci/deployer', 'prod/deployer', 'a-b/c', 'a/b-c'].map(key => `ServiceAccount/${key}`);
  const subjects = [...accounts, 'User/田中', 'User/佐藤', 'User/Ann', 'User/ann', `User/${'x-'.repeat(200)}`];
  const names = [];
  for (const text of subjects) {
    const subject = parseSubject(text);
    const events = [did(loggedNameOf(subject), 'list nodes')];
    const state = await stateWith([grant('broad', text, EVERYTHING)], events, subject);
    names.push(ask(tightenQuery(subject), state, NOW).value.roles[0].name);
  }
  expect(new Set(names).size).toBe(subjects.length);
  for (const name of names) expect(name).toMatch(/^[a-z0-9]([a-z0-9-]{0,61}[a-z0-9])$/);
});

test('the plan creates before it removes, leaves the others in a binding, and says what is lost', async () => {
  const shared = [
    make.clusterRole('broad', may('get,delete', 'pods')),
    make.clusterRoleBinding('broad', 'broad', 'User/job', 'User/bystander'),
  ];
  const plan = ask(tightenPlan(JOB), await stateWith(shared, [job('get pods shop/web')]), NOW).value;
  expect(plan.steps.map(({op, target, stage}) => [stage, op, target.kind])).toEqual([
    [0, 'create', 'Role'],
    [1, 'create', 'RoleBinding'],
    [2, 'patch', 'ClusterRoleBinding'],
  ]);
  expect(plan.effects).toEqual([
    'It keeps 1 rule. It loses 1 that it has not used.',
    'Loses delete,get pods cluster-wide',
    'Keeps get pods in shop',
  ]);
});

test('a binding that is newer than the log stays', async () => {
  const [role, binding] = grant('new', 'User/job', may('delete', 'pods'));
  const newer = {...binding, metadata: {...binding.metadata, creationTimestamp: '2027-01-01T00:00:00Z'}};
  const {replaces, staying} = await tightened([may('get', 'pods')], [job('get pods shop/web')], [role, newer]);
  expect([replaces.map(({name}) => name), staying.map(({binding}) => binding.name)]).toEqual([['broad'], ['new']]);
});

test('a URL that everyone may read needs no rule', async () => {
  const urls = (...nonResourceURLs) => ({verbs: ['get'], nonResourceURLs});
  const events = ['/api', '/logs'].map(requestURI => job('get none', {requestURI, objectRef: undefined}));
  const discovery = grant('discovery', 'Group/system:authenticated', urls('/api'));
  const {roles} = await tightened([urls('*')], [...events, other('list pods')], discovery);
  expect(roles.flatMap(({rules}) => rules)).toEqual([urls('/logs')]);
});

test('where the bindings cannot be read, what it needs is unknown', async () => {
  const forbidden = sliceOf([], {is: 'forbidden', why: 'no'});
  const state = {...(await stateWith([], [job('list pods')])), clusterRoleBindings: forbidden};
  const [opening] = tightenedLines(ask(tightenQuery(JOB), state, NOW).value, state);
  expect(JSON.stringify(opening)).toContain('it is unknown which roles User/job needs');
  expect(ask(tightenPlan(JOB), state, NOW).value.refusals).toEqual([expect.stringContaining('it is unknown')]);
});

test('a group keeps the impersonation that one of its members made', async () => {
  const team = parseSubject('Group/team');
  const user = {username: 'job', groups: ['team']};
  const events = [job('list pods', {user}), job('list pods', {user, impersonatedUser: {username: 'dana'}})];
  const state = await stateWith([grant('broad', 'Group/team', EVERYTHING)], events, team);
  const rules = ask(tightenQuery(team), state, NOW).value.roles.flatMap(({rules}) => rules);
  expect(rules).toContainEqual(may('impersonate', 'users', 'dana'));
});

test('a group of callers with no credential keeps the URLs that it reads', async () => {
  const outsiders = parseSubject('Group/system:unauthenticated');
  const health = {verbs: ['get'], nonResourceURLs: ['/healthz']};
  const objects = [grant('in', 'Group/system:authenticated', health), grant('out', `Group/${outsiders.name}`, health)];
  const user = {username: 'system:anonymous', groups: [outsiders.name]};
  const events = [job('get none', {requestURI: '/healthz', objectRef: undefined, user}), other('list pods')];
  const {roles} = ask(tightenQuery(outsiders), await stateWith(objects, events, outsiders), NOW).value;
  expect(roles.flatMap(({rules}) => rules)).toEqual([health]);
});

test('the rights that come through a group are named', async () => {
  const events = [job('list pods', {user: {username: 'job', groups: ['team']}})];
  const state = await stateWith([grant('shared', 'Group/team', EVERYTHING)], events);
  const text = JSON.stringify(tightenedLines(ask(tightenQuery(JOB), state, NOW).value, state));
  expect(text).toContain('through its groups: Group/team by ClusterRoleBinding/shared');
  expect(text).not.toContain('no role is needed');
});

test('the plan tells a loss whose use is unknown from one that is unused', async () => {
  const held = [may('list,delete', 'pods'), may('*', 'serviceaccounts')];
  const state = await stateWith(
    [grant('broad', 'User/job', ...held)],
    [job('list pods'), other('list serviceaccounts')],
  );
  const {effects} = ask(tightenPlan(JOB), state, NOW).value;
  expect(effects[1]).toMatch(/^Loses this, which it may be using: impersonate serviceaccounts/);
  expect(effects).toContain('Loses delete pods cluster-wide');
});

test.each([
  ['a file is cut short', log => log.losses.set('cut short', 'audit.log.gz')],
  ['one line in a million is damaged', log => Object.assign(log, {events: 1_000_000, skipped: 1})],
])('no binding is replaced when %s', async (_, damage) => {
  const state = await stateWith([grant('broad', 'User/job', EVERYTHING)], [job('list pods')]);
  damage(state.log.items.get('log'));
  expect(ask(tightenQuery(JOB), state, NOW).value).toMatchObject({
    replaces: [],
    lost: [],
    staying: [{why: 'part of the log is missing'}],
  });
});

test('on GKE, create stays beside a patch', async () => {
  const events = [job('patch configmaps shop/web'), other('get configmaps shop/web')].map(gkeEntry);
  const result = await tightened([may('patch,create,delete', 'configmaps')], events);
  expect(['create', 'delete'].map(verb => result.may(`${verb} configmaps shop/web`))).toEqual([true, false]);
});
