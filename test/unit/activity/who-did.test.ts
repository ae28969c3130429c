// Tried is not done, and a request can come to the same as another.
import {expect, test} from 'vitest';
import {did, folderWith, gkeEntry, lines, REFUSED} from '../../support/audit-log.ts';
import {gatehouse} from '../../support/cli.ts';

const ask = (line, ...events) => gatehouse(`${line} --log ${folderWith({log: lines(events)})}`);
const ended = (code, message?) => ({responseStatus: {code, message}});
const PODS = '/api/v1/namespaces/shop/pods';
const NONE = {done: 0, dryRun: 0, rejected: 0, failed: 0};

test.for([
  ['create pods', ended(201), 'done'],
  ['create pods', {requestURI: `${PODS}?fieldManager=x&dryRun=All`}, 'dryRun'],
  ['delete pods', {requestObject: {dryRun: ['All']}}, 'dryRun'],
  ['delete pods', {requestURI: `${PODS}/web?dryRun=All`, requestObject: {kind: 'DeleteOptions'}}, 'done'],
  ['get pods', {requestURI: `${PODS}/web?dryRun=All`}, 'done'],
  ['create pods/exec', {requestURI: `${PODS}/web/exec?dryRun=All`, ...ended(101)}, 'done'],
  ['create pods', ended(403, 'pods "web" is forbidden: violates PodSecurity'), 'rejected'],
  ['create pods', ended(400, 'admission webhook "a.example" denied the request: no'), 'rejected'],
  ['create pods', ended(422, "ValidatingAdmissionPolicy 'p' with binding 'b' denied request: no"), 'rejected'],
  ['create pods', ended(400), 'rejected'],
  ['get pods/exec', ended(403), 'rejected'],
  ['create pods', ended(422, 'Pod "web" is invalid'), 'failed'],
  ['create pods', ended(409), 'failed'],
  ['get pods', ended(404), 'failed'],
  ['create pods/eviction', ended(429), 'failed'],
  ['create roles.rbac.authorization.k8s.io', ended(403, 'is attempting to grant RBAC permissions not held'), 'failed'],
])('%s with %j is %s', async ([request, fields, outcome]) => {
  const event = did('ann', `${request} shop/web`, fields);
  const expected = [{count: 1, denied: 0, outcomes: {...NONE, [outcome]: 1}}];
  expect((await ask('who-did * * -o json', event)).json.items).toMatchObject(expected);
  expect((await ask('activity User/ann -o json', event)).json.items).toMatchObject(expected);
});

test('a request that flow control turned away was neither allowed nor refused', async () => {
  const {json} = await ask(
    'who-did list secrets -o json',
    did('ann', 'list secrets', {...ended(429), annotations: {}}),
  );
  expect(json.items).toMatchObject([{count: 0, denied: 0, undecided: 1, outcomes: NONE}]);
});

test('the table leads with what took effect', async () => {
  const tried = () => did('busy', 'create pods shop/web', ended(403));
  const {stdout} = await ask('who-did create pods', tried(), tried(), did('quiet', 'create pods shop/web'));
  expect(stdout).toMatch(/^USER +DONE +REFUSED +NO EFFECT.*\nquiet +1 +0 +0 .*\nbusy +0 +0 +2 rejected/);
});

test.for([
  ['get secrets -n payments', 'list secrets', 'collection'],
  ['get secrets -n payments', 'watch secrets payments/', 'collection'],
  ['get secrets -n payments', 'list secrets shop/', undefined],
  ['get secrets', 'list secrets shop/', 'collection'],
  ['get secrets/db -n payments', 'list secrets payments/other', undefined],
  ['list secrets -n payments', 'list secrets', 'collection'],
  ['delete secrets/db -n payments', 'deletecollection secrets payments/', 'collection'],
  ['delete secrets/db -n payments', 'delete namespaces payments/payments', 'namespace'],
  ['delete secrets', 'delete namespaces payments/payments', 'namespace'],
  ['delete secrets -n shop', 'delete namespaces payments/payments', undefined],
  ['get secrets -n payments', 'delete namespaces payments/payments', undefined],
  ['delete nodes', 'delete namespaces payments/payments', undefined],
  ['create pods/exec', 'get pods/exec shop/web', 'direct'],
  ['create pods --subresource exec', 'create pods/exec shop/web', 'direct'],
  ['create pods', 'create pods/exec shop/web', undefined],
  ['delete pods/web -n shop', 'create pods/eviction shop/web', 'eviction'],
  ['delete pods/web -n shop', 'create pods/eviction shop/db', undefined],
  ['delete pods/web -n shop', 'create pods/eviction blog/web', undefined],
  ['* pods/web', 'create pods/eviction shop/web', 'eviction'],
  ['delete *', 'create pods/eviction shop/web', 'eviction'],
  ['* *', 'create pods/eviction shop/web', 'direct'],
  ['* pods/eviction', 'create pods/eviction shop/web', 'direct'],
  ['create pods', 'create pods/eviction shop/web', undefined],
  ['patch deploy/web', 'patch deployments.apps/scale shop/web', 'scale'],
  ['patch deploy/web', 'update deployments.apps/scale shop/web', 'scale'],
  ['update widgets/web', 'patch widgets.example.com/scale shop/web', 'scale'],
  ['patch deploy --subresource scale', 'patch deployments.apps/scale shop/web', 'direct'],
  ['* deploy/web', 'get deployments.apps/scale shop/web', undefined],
])('who-did %s: a logged "%s" counts as %s', async ([question, request, way]) => {
  const {items, indirect} = (await ask(`who-did ${question} -o json`, did('ann', request))).json;
  const ways = [...items.map(() => 'direct'), ...indirect.flatMap(({through}) => through)];
  expect(ways).toEqual(way ? [way] : []);
});

test('where an object has the name of a subresource, both are shown, apart', async () => {
  const events = [did('ann', 'get services shop/proxy'), did('bob', 'get services/proxy shop/web')];
  expect((await ask('who-did get services/proxy -o json', ...events)).json).toMatchObject({
    items: [{user: 'ann'}],
    indirect: [{user: 'bob', through: ['subresource']}],
  });
});

test('who-did impersonate finds the real user', async () => {
  const event = did('ann', 'get pods shop/web', {impersonatedUser: {username: 'root', groups: ['system:masters']}});
  for (const target of ['users/root', 'groups/system:masters'])
    expect((await ask(`who-did impersonate ${target} -o json`, event)).json.items).toMatchObject([{user: 'ann'}]);
  expect((await ask('who-did * * -o json', event)).json.items).toMatchObject([{user: 'root', count: 1}]);
});

test('the activity of a subject that did nothing is empty', async () => {
  const result = await ask('activity User/idle', did('ann', 'get pods shop/web', REFUSED));
  expect(result).toMatchObject({code: 0, stdout: '', stderr: expect.stringContaining('no request by User/idle')});
});

test('a user and each of those who impersonated it have rows of their own', async () => {
  const asAnn = {impersonatedUser: {username: 'ann'}, ...ended(404)};
  const events = [did('ann', 'delete pods shop/web'), did('cy', 'delete pods shop/web', asAnn)];
  expect((await ask('who-did delete pods/web -o json', ...events)).json.items).toMatchObject([
    {user: 'ann', impersonatedBy: ['cy'], outcomes: {...NONE, done: 1, failed: 1}},
  ]);
  expect((await ask('who-did delete pods/web', ...events)).stdout).toMatch(/^ann +1 .*\nann \(really cy\) +0 /m);
});

test('an apply counts as a create only where it created the object', async () => {
  const events = [
    did('ann', 'patch pods shop/new', ended(201)),
    did('ann', 'patch pods shop/new', {sourceIPs: ['203.0.113.9']}),
    did('ann', 'patch pods shop/old'),
    did('ann', 'patch pods shop/tried', {requestURI: `${PODS}/tried?dryRun=All`, ...ended(201)}),
    did('bob', 'update pods shop/put', ended(201)),
  ];
  const items = async question => (await ask(`who-did ${question} -o json`, ...events)).json.items;
  expect(await items('create pods/new')).toMatchObject([{count: 1, verbs: ['patch'], sources: ['203.0.113.5']}]);
  expect(await items('create pods/old')).toEqual([]);
  expect(await items('create pods')).toMatchObject([
    {user: 'ann', outcomes: {...NONE, done: 1, dryRun: 1}},
    {user: 'bob', count: 1},
  ]);
  expect(await items('patch pods')).toMatchObject([{user: 'ann', count: 4}]);
});

test('the notes name only those whose indirect request took effect, each under its own way', async () => {
  const {stderr} = await ask(
    'who-did delete secrets/db -n shop',
    did('ann', 'delete namespaces shop/shop'),
    did('bob', 'delete namespaces shop/shop', REFUSED),
    did('bob', 'deletecollection secrets shop/'),
    did('cy', 'deletecollection secrets shop/', {requestObject: {dryRun: ['All']}}),
  );
  expect(stderr).toContain('These did it by deleting the namespace: ann.');
  expect(stderr).toContain('These may have done it by a request for the whole collection: bob.');
  const refused = await ask('who-did get secrets', did('ann', 'list secrets', REFUSED));
  expect(refused.stderr).not.toContain('These');
});

const onTheDay = clock => `2026-05-04T${clock}:00Z`;

function watchOf(from, to) {
  const watch = did('ann', 'watch secrets shop/db', {requestReceivedTimestamp: onTheDay(from)});
  const start = {...watch, stage: 'ResponseStarted', stageTimestamp: onTheDay(from)};
  return to ? [start, {...watch, stageTimestamp: onTheDay(to)}] : [start];
}

function onGke(event) {
  const first = event.stage === 'ResponseStarted';
  return {...gkeEntry(event), timestamp: event.stageTimestamp, operation: {id: event.auditID, first, last: !first}};
}

test.for([
  ['09:20', '09:40', 0],
  ['09:20', '10:10', 1],
  ['07:00', '10:10', 1],
  ['09:20', '10:40', 1],
  ['10:10', '10:40', 1],
  ['10:35', '10:40', 0],
  ['09:20', undefined, 1],
  ['07:00', undefined, 0],
])('from 09:50 to 10:30, a watch from %s to %s counts %i times', async ([from, to, times]) => {
  const question = `who-did watch secrets -o json --since ${onTheDay('09:50')} --until ${onTheDay('10:30')}`;
  const watch = watchOf(from, to);
  for (const events of [watch, watch.map(onGke)].flatMap(events => [events, events.toReversed()])) {
    const {items} = (await ask(question, did('bob', 'list pods'), ...events)).json;
    expect(items.map(({count}) => count)).toEqual(times ? [times] : []);
  }
});

const actingAs = (username, fields = {}) => ({impersonatedUser: {username, groups: ['dev']}, ...fields});
const AS_ACCOUNT = actingAs('system:serviceaccount:shop:web');
const constrained = mode => ({authenticationMetadata: {impersonationConstraint: `impersonate:${mode}`}});

test.for([
  ['users/system:serviceaccount:shop:web', AS_ACCOUNT, 'direct'],
  ['sa/shop/web', AS_ACCOUNT, 'direct'],
  ['sa/blog/web', AS_ACCOUNT, undefined],
  ['users', AS_ACCOUNT, 'account'],
  ['users/bob', AS_ACCOUNT, undefined],
  ['users/bob', actingAs('bob', constrained('user-info')), 'direct'],
  ['users/system:node:a', actingAs('system:node:a', constrained('arbitrary-node')), 'direct'],
  ['userextras', {impersonatedUser: {username: 'bob', extra: {scopes: ['view']}}}, 'direct'],
  ['*', actingAs('bob'), 'direct'],
  ['* -n shop', actingAs('bob'), 'direct'],
])('who-did impersonate %s: a request with %j counts once, as %s', async ([target, fields, way]) => {
  const {items, indirect} = (await ask(`who-did impersonate ${target} -o json`, did('ann', 'list pods shop/', fields)))
    .json;
  const found = [...items, ...indirect].map(({user, count, through}) => [user, count, through[0] ?? 'direct']);
  expect(found).toEqual(way ? [['ann', 1, way]] : []);
});

test('who-did impersonate says which types it takes', async () => {
  const {stderr} = await ask('who-did impersonate pods', did('ann', 'list pods', actingAs('bob')));
  expect(stderr).toContain('only users, groups, serviceaccounts');
});

test("activity does not take an impersonator's credential for the subject's", async () => {
  const events = [did('bob', 'list pods'), did('ann', 'list pods', actingAs('bob'))];
  const {credentials} = (await ask('activity User/bob -o json', ...events)).json;
  expect(credentials.map(({impersonatedBy, count}) => [impersonatedBy, count])).toEqual([
    [undefined, 1],
    ['ann', 1],
  ]);
});

test('the title of the indirect table does not say that a refused request did it', async () => {
  const {stdout} = await ask('who-did get secrets -n shop', did('ann', 'list secrets shop/', REFUSED));
  expect(stdout).toContain('Only tried it indirectly');
});

test.for([
  ['list secrets -n shop', 'watch secrets shop/', 'collection'],
  ['update configmaps/web -n shop', 'patch configmaps shop/web', 'edit'],
  ['patch configmaps', 'update configmaps shop/web', 'edit'],
])('who-did %s also shows a %s', async ([question, request, way]) => {
  const {json} = await ask(`who-did ${question} -o json`, did('ann', request));
  expect([json.items, json.indirect]).toMatchObject([[], [{user: 'ann', through: [way]}]]);
});

test.for(['list', 'watch'])("a %s that asks for a whole token by name does not show the token's secret", async verb => {
  const {stdout} = await ask('activity User/ann -o json', did('ann', `${verb} secrets shop/abcdef.0123456789abcdef`));
  expect([stdout.includes('abcdef.'), stdout.includes('0123456789abcdef')]).toEqual([true, false]);
});
