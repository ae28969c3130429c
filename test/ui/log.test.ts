// A live audit log in the UI.
import {appendFileSync} from 'node:fs';
import {join} from 'node:path';
import {expect, it} from 'vitest';
import {readyForLog} from '../../src/app/with-log.ts';
import {sliceOf} from '../../src/core/state.ts';
import {BUILT_IN_TYPES} from '../../src/kube/baselines.ts';
import {HOUR} from '../../src/text/time.ts';
import {at, did, folderWith, lines} from '../support/audit-log.ts';
import {clusterRoleBinding, namespace} from '../support/objects.ts';
import {memorySession, NOW, openUi} from '../support/ui.ts';
import {smallCluster} from './small-cluster.ts';

const WEB = 'system:serviceaccount:shop:web';

async function withAttachedLog(overrides = {}) {
  const events = [
    did(WEB, 'get secrets shop/old', at(NOW - 3 * HOUR)),
    did(WEB, 'get secrets shop/db', at(NOW - HOUR)),
  ];
  const file = join(folderWith({'audit.log': lines(events)}), 'audit.log');
  const session = memorySession({...smallCluster(), discovery: sliceOf(BUILT_IN_TYPES)}, overrides);
  const driver = openUi(readyForLog(session), {pane: 'tokens'});
  await driver.press(':', `log ${file}`, 'enter');
  await driver.see('log 09:00 to 11:00Z');
  return {driver, file, session};
}

it('shows a new event in the header, in the activity and at the top of its time order', async () => {
  const {driver, file} = await withAttachedLog();
  await driver.press(':', 'activity sa/shop/web', 'enter');
  await driver.see(/get secrets shop 2/);
  appendFileSync(file, lines([did(WEB, 'delete pods shop/web', at(NOW))]));
  await driver.see(/log 09:00 to 12:00Z.*delete pods shop 1/);
  await driver.press('v');
  await driver.see(/12:00:00Z delete pods.*11:00:00Z ! get secrets "db".*09:00:00Z ! get secrets "old"/);
});

it('T sets the period, for the screen that is open too', async () => {
  const {driver} = await withAttachedLog();
  await driver.press(':', 'who-did get secrets', 'enter');
  await driver.see(/sa\/shop\/web 2/);
  await driver.press('T', '2026-06-01T10:00:00Z', 'enter');
  await driver.see(/log 11:00 to 11:00Z.*sa\/shop\/web 1/);
  await driver.press('T', 'all', 'enter');
  await driver.see(/sa\/shop\/web 2/);
});

it('keeps the log that it has when the next path is wrong', async () => {
  const {driver} = await withAttachedLog();
  await driver.press(':', 'log /no/such/file', 'enter');
  await driver.see(/log 09:00 to 11:00Z.*no such file/);
});

it('shows the activity of a subject that did nothing, and refuses to tighten it', async () => {
  const {driver, session} = await withAttachedLog();
  await driver.press(':', 'activity Group/admins', 'enter');
  await driver.see('The log has no request by Group/admins');
  await driver.press('z');
  await driver.see('nothing to make a role from');
  expect(session.applied).toEqual([]);
});

it('z shows what would be lost, and writes once that is confirmed', async () => {
  const {driver, session} = await withAttachedLog();
  await driver.press(':', 'activity sa/shop/web', 'enter', 'z');
  await driver.see(/Tighten sa\/shop\/web.*Loses get secrets in shop.*Keeps get secrets named "db","old".*y\/n/);
  expect(session.applied).toEqual([]);
  await driver.press('y');
  expect(session.applied[0].steps.map(({op, target}) => `${op} ${target.kind}`)).toEqual([
    'create Role',
    'create RoleBinding',
    'delete RoleBinding',
  ]);
});

it('who-did marks an indirect row, in the table and in its details', async () => {
  const {driver, file} = await withAttachedLog();
  appendFileSync(file, lines([did('lee', 'list secrets shop/', at(NOW))]));
  await driver.press(':', 'who-did get secrets/db -n shop', 'enter');
  await driver.see(/sa\/shop\/web 1.*lee indirect/);
  await driver.press('down', 'enter');
  await driver.see(/indirectly, by a request for the whole/);
});

it(':tighten refuses at once in read-only mode', async () => {
  const {driver} = await withAttachedLog({readOnly: true});
  await driver.press(':', 'tighten sa/shop/web', 'enter');
  await driver.see(/read-only mode sends no write.*gatehouse tighten prints the roles/);
  expect(driver.screen()).not.toContain('y/n');
});

it('T names no flag when the period cannot be read', async () => {
  const {driver} = await withAttachedLog();
  await driver.press('T', 'garbage', 'enter');
  await driver.see('"garbage" is not a duration or a time');
  expect(driver.screen()).not.toContain('--since');
});

it('the keys on an impersonated row of who-did act on the real user', async () => {
  const {driver, file} = await withAttachedLog();
  appendFileSync(file, lines([did('cy', 'delete pods shop/web', {...at(NOW), impersonatedUser: {username: 'ann'}})]));
  await driver.press(':', 'who-did delete pods -n shop', 'enter');
  await driver.see('ann (really cy)');
  await driver.press('l');
  await driver.see(/ctivity of User\/cy/);
});

it('a tighten plan of many steps shows what it removes without scrolling', async () => {
  const namespaces = ['a', 'b', 'c', 'd', 'e'];
  const state = smallCluster(
    ...namespaces.map(name => namespace(name)),
    clusterRoleBinding('dana', 'everything', 'User/dana'),
  );
  const driver = openUi(readyForLog(memorySession({...state, discovery: sliceOf(BUILT_IN_TYPES)})));
  const events = namespaces.map(name => did('dana', `get secrets ${name}/db`, at(NOW)));
  await driver.press(':', `log ${folderWith({log: lines(events)})}`, 'enter');
  await driver.see('The log is followed');
  await driver.press(':', 'tighten User/dana', 'enter');
  await driver.see(/It keeps.*Create Role.*Delete ClusterRoleBinding\/dana.*y\/n/);
  expect(driver.screen()).not.toContain('more lines');
});
