// What `:` runs answers as the same command does in the shell.
import {expect, test} from 'vitest';
import * as make from '../support/objects.ts';
import {memorySession, openUi} from '../support/ui.ts';
import {smallCluster} from './small-cluster.ts';

const cluster = () =>
  smallCluster(
    make.account('blog/writer'),
    make.roleBinding('blog/editors', 'ClusterRole/everything', 'User/ann'),
    make.clusterRole('borrower', make.rule('impersonate', 'users', {resourceNames: ['nobody']})),
    make.clusterRoleBinding('borrowers', 'borrower', 'User/ivan'),
  );

async function after(lines, options = {}) {
  const driver = openUi(memorySession(cluster(), options));
  for (const line of lines) await driver.press(':', line, 'enter');
  return driver;
}

test.for([
  [['graph --role reader'], 'web-reads', 'admins'],
  [['graph --role everything User/ann'], 'editors', 'admins'],
  [['graph -n blog'], 'editors', 'web-reads'],
  [['accounts list -n blog'], 'writer', 'shop'],
  [['ns shop', 'accounts list -A'], 'writer', 'in shop ·'],
  [['ns shop', 'accounts list -n blog'], 'writer', 'in shop ·'],
  [['join --node new'], 'How new joins', 'Join --node'],
  [['people'], 'has special rights in', 'writes in'],
  [['tokens create --ttl 2h'], 'y/n', 'too many'],
  [['who-can get secrets --verify'], '--verify works only in the shell', 'SUBJECT'],
  [['what-if -f new.yaml'], '--filename works only in the shell', 'No change'],
  [['snapshot a.json'], 'the command snapshot works only in the shell', 'nothing is called'],
])('%j shows "%s" and not "%s"', async ([lines, shown, hidden]) => {
  const driver = await after(lines);
  await driver.see(shown);
  expect(driver.screen()).not.toContain(hidden);
});

test("a command's -n ends with its screen", async () => {
  const driver = await after(['accounts list -n blog']);
  await driver.see('in blog');
  await driver.press('escape');
  await driver.see('To do');
  expect(driver.screen()).not.toContain('in blog');
});

test('in read-only mode, fix lists the changes and applies none', async () => {
  const driver = await after(['fix'], {readOnly: true});
  await driver.see(/To do › /);
  await driver.press(':', 'fix 0123456789abcdef', 'enter');
  await driver.see('read-only mode sends no write');
});
