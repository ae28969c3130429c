// What a finding's fix prints, what it withholds, and where a new grant ranks.
import {describe, expect, test} from 'vitest';
import {ask} from '../../../src/core/query.ts';
import {sliceOf} from '../../../src/core/state.ts';
import {auditQuery} from '../../../src/domain/audit/listing.ts';
import {afterSteps, objectAfter} from '../../../src/domain/guard/after-steps.ts';
import {atomsOf, targetText} from '../../../src/domain/rbac/atoms.ts';
import {narrowing} from '../../../src/domain/rbac/unbind.ts';
import {HOUR} from '../../../src/text/time.ts';
import * as make from '../../support/objects.ts';
import {grant, may, NOW, stock} from '../rbac/cluster.ts';

const rowsIn = (state, options = {}) => ask(auditQuery(options), state, NOW).value.rows;
const as = (username, groups, state) => ({
  ...state,
  self: sliceOf([{name: 'self', username, groups: [...groups, 'system:authenticated'], credential: {}}]),
});
const fixOf = (rows, name) => rows.find(({object}) => object.name === name).fix;
const admin = (name, subject) => make.clusterRoleBinding(name, 'cluster-admin', subject);

describe('the guard withholds a command', () => {
  test('that would lock me out', () => {
    const rows = rowsIn(as('me', [], stock(admin('mine', 'User/me'), admin('theirs', 'User/them'))));
    expect(fixOf(rows, 'mine')).toEqual({text: expect.stringContaining('LOCK YOURSELF OUT'), steps: [], commands: []});
    expect(fixOf(rows, 'theirs').commands).toEqual([['kubectl', 'delete', 'clusterrolebinding', 'theirs']]);
  });

  test('that would lock me out of my namespace', () => {
    const rows = rowsIn(as('me', [], stock(make.roleBinding('shop/mine', 'admin', 'User/me'))));
    expect(fixOf(rows, 'mine').commands).toEqual([]);
  });

  test('that would lock me out together with another', () => {
    const rows = rowsIn(as('me', ['ops'], stock(admin('a', 'User/me'), admin('b', 'Group/ops'), admin('c', 'User/x'))));
    expect(['a', 'b', 'c'].map(name => fixOf(rows, name).commands.length)).toEqual([1, 0, 1]);
  });

  test('for the last of several admins', () => {
    const rows = rowsIn(stock(admin('a', 'User/a'), admin('b', 'User/b')));
    expect([fixOf(rows, 'a').commands.length, fixOf(rows, 'b').commands.length]).toEqual([1, 0]);
    expect(fixOf(rows, 'b').text).toContain('LAST');
  });
});

test("a product's grant has no command, and its widened role loses only what was added", () => {
  const exporter = (...rules) => [
    make.account('monitoring/node-exporter'),
    grant('node-exporter', 'ServiceAccount/monitoring/node-exporter', ...rules).map(object => ({
      ...object,
      metadata: {...object.metadata, labels: {'app.kubernetes.io/name': 'node-exporter'}},
    })),
  ];
  const shipped = rowsIn(stock(...exporter(may('get', '* example.com'))), {all: true});
  expect(fixOf(shipped, 'node-exporter').commands).toEqual([]);

  const widened = exporter(may('list', 'nodes,secrets'));
  const state = stock(...widened);
  const after = afterSteps(state, fixOf(rowsIn(state), 'node-exporter').steps);
  expect(after.clusterRoles.items.get('node-exporter').rules).toMatchObject([{resources: ['nodes']}]);

  const shared = stock(...widened, make.roleBinding('shop/other', 'node-exporter', 'User/ann'));
  expect(fixOf(rowsIn(shared), 'node-exporter').commands).toEqual([]);
});

test('rights that the API server itself added to a built-in role have no command', () => {
  const state = stock(make.clusterRole('system:heapster', may('get', 'secrets')));
  expect(fixOf(rowsIn(state), 'system:heapster').commands).toHaveLength(1);
  const roles = [...state.clusterRoles.items.values()].map(role => ({...role, manager: 'kube-apiserver'}));
  expect(fixOf(rowsIn({...state, clusterRoles: sliceOf(roles)}), 'system:heapster').commands).toEqual([]);
});

test('a fix leaves alone the objects that are accepted or in another namespace', () => {
  const state = stock(['a', 'b'].map(namespace => make.roleBinding(`${namespace}/old`, 'Role/gone', 'User/ann')));
  const accepted = [{rule: 'binding-missing-role', object: 'RoleBinding/a/old', reason: 'ours'}];
  for (const options of [{accepted}, {namespace: 'b'}])
    expect(fixOf(rowsIn(state, options), 'old').commands).toEqual([
      ['kubectl', 'delete', 'rolebinding', 'old', '-n', 'b'],
    ]);
});

test('narrowing takes exactly the chosen rights, for every choice', () => {
  const role = {
    kind: 'ClusterRole',
    name: 'r',
    rules: [make.rule('get,list', 'pods,secrets'), may('get', 'nodes', 'a', 'b')],
  };
  const textOf = right => `${right.verb} ${targetText(right)}`;
  const rightsOf = ({rules}) => rules.flatMap(rule => atomsOf(rule)).map(textOf);
  const all = rightsOf(role);
  for (let choice = 1; choice < 2 ** all.length; choice++) {
    const staying = all.filter((_, at) => !(choice & (1 << at)));
    const step = narrowing(role, right => !staying.includes(textOf(right)));
    expect(rightsOf(objectAfter(role, step)).sort()).toEqual(staying.sort());
  }
});

test('a wildcard that replaced shipped rights gives way to them', () => {
  const role = {kind: 'ClusterRole', name: 'r', rules: [make.rule('*', 'pods')]};
  const step = narrowing(role, () => true, [make.rule('get', 'pods'), make.rule('get', 'nodes')]);
  expect(objectAfter(role, step).rules).toMatchObject([{verbs: ['get'], resources: ['pods']}]);
});

test('a new grant ranks above standing weaknesses, and is not folded into old ones', () => {
  const made = (hoursAgo, binding) => ({
    ...binding,
    metadata: {...binding.metadata, creationTimestamp: new Date(NOW - hoursAgo * HOUR).toISOString()},
  });
  const state = stock(
    make.tokenSecret('abcdef.0123456789abcdef'),
    make.account('ci/robot'),
    made(900, admin('team', 'Group/ops')),
    made(900, admin('old', 'ServiceAccount/ci/robot')),
    made(1, admin('backdoor', 'ServiceAccount/ci/robot')),
  );
  const high = rowsIn(state).filter(({severity}) => severity === 'high');
  expect(high.map(({object, phrase, name}) => [object.name, phrase, name])).toEqual([
    ['backdoor', 'Is cluster-admin', 'ci/robot'],
    ['bootstrap-token-abcdef', 'Token never expires', 'abcdef'],
    ['team', 'Is cluster-admin', 'ops'],
    ['old', 'Is cluster-admin', 'ci/robot'],
  ]);
});

test('an old binding that someone else has just changed ranks as a new grant', () => {
  const ago = hours => new Date(NOW - hours * HOUR).toISOString();
  const old = (binding, ...managedFields) => ({
    ...binding,
    metadata: {...binding.metadata, creationTimestamp: ago(900), managedFields},
  });
  const state = stock(
    make.tokenSecret('abcdef.0123456789abcdef'),
    old(admin('backup', 'User/eve'), {manager: 'helm', time: ago(900)}, {manager: 'kubectl-patch', time: ago(1)}),
    old(admin('team', 'Group/ops'), {manager: 'helm', time: ago(1)}),
  );
  const high = rowsIn(state).filter(({severity}) => severity === 'high');
  expect(high.map(({object}) => object.name)).toEqual(['backup', 'bootstrap-token-abcdef', 'team']);
});
