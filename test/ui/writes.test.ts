import fc from 'fast-check';
import {describe, expect, it, vi} from 'vitest';
import {GLOBAL_KEYS} from '../../components/keys/global-keys.ts';
import {LIST_KEYS} from '../../components/keys/list-keys.ts';
import {press} from '../../components/keys/press.ts';
import {traceScreen} from '../../components/panes/incident.ts';
import {PANES} from '../../components/panes/index.ts';
import {grantsScreen} from '../../components/panes/people.ts';
import {MOVES} from '../../components/state/dialog.ts';
import {right} from '../../src/kube/access.ts';
import {namespace, roleBinding} from '../support/objects.ts';
import {memorySession, NOW, openUi} from '../support/ui.ts';
import {smallCluster} from './small-cluster.ts';

const written = session => session.applied.flatMap(plan => plan.steps.map(({op, target}) => `${op} ${target.name}`));

describe('a confirmation', () => {
  it('names the cluster, the object and the effect, and goes ahead on y', async () => {
    const session = memorySession(smallCluster());
    const driver = openUi(session, {pane: 'tokens'});
    await driver.press('r');
    await driver.see(/Revoke token aaaaaa\? On staging \(https:\/\/127.0.0.1:6443\).*No node can join.*y\/n/);
    expect(written(session)).toEqual([]);
    await driver.press('y');
    expect(written(session)).toEqual(['delete bootstrap-token-aaaaaa', 'deny join-new']);
  });

  it('is shortened to fit the screen, and has the rest under d', async () => {
    const session = memorySession(smallCluster());
    const driver = openUi(session, {pane: 'tokens', rows: 18});
    await driver.press('r');
    await driver.see(/Will do \[x\] Delete token aaaaaa/);
    expect(driver.screen()).toMatch(/^│ Will do {5}\[x\]/m);
    await driver.press('d');
    await driver.see('kubectl delete secret bootstrap-token-aaaaaa');
    await driver.press('G');
    await driver.see('This cannot be undone');
  });

  it('ignores Enter, and is cancelled by n', async () => {
    const session = memorySession(smallCluster());
    const driver = openUi(session, {pane: 'tokens'});
    await driver.press('r', 'enter', 'enter');
    await driver.see('y/n');
    await driver.press('n');
    await driver.see('nothing was written');
    expect(written(session)).toEqual([]);
  });

  it.each([['ryyy'], ['\x1b[200~ryyy\x1b[201~r']])('drops keys that came before it was drawn: %j', async burst => {
    const session = memorySession(smallCluster());
    const driver = openUi(session, {pane: 'tokens'});
    await driver.press(burst);
    await driver.see('y/n');
    expect(written(session)).toEqual([]);
  });

  it.each([
    ['tokens', 'r', 'y/n', ['y'], 'delete bootstrap-token-aaaaaa'],
    ['csrs', 'a', 'type this', [...'wants-admin', 'enter'], 'approve wants-admin'],
  ])('in %s takes an answer from the moment that it asks', async (pane, key, question, reply, write) => {
    const session = memorySession(smallCluster());
    const driver = openUi(session, {pane});
    await driver.idle();
    await driver.send(key);
    await vi.waitFor(() => expect(driver.screen()).toContain(question), {interval: 1, timeout: 25_000});
    for (const typed of reply) press(driver.ui, typed);
    await vi.waitFor(() => expect(written(session)).toContain(write), {timeout: 10_000});
  });

  it('takes the name of a dangerous request typed out, not y', async () => {
    const session = memorySession(smallCluster());
    const driver = openUi(session, {pane: 'csrs'});
    await driver.press('a', 'y', 'enter');
    expect(written(session)).toEqual([]);
    await driver.press('backspace', 'wants-admin', 'enter');
    expect(written(session)).toEqual(['approve wants-admin']);
  });

  it('leaves a dangerous request out of a bulk approval', async () => {
    const session = memorySession(smallCluster());
    const driver = openUi(session, {pane: 'csrs'});
    await driver.press('*', 'a');
    await driver.see('wants-admin is dangerous');
    await driver.press('y');
    expect(written(session).sort()).toEqual(['approve join-new', 'approve renew-worker']);
  });

  it('is cancelled by a context switch', async () => {
    const session = memorySession(smallCluster());
    const other = memorySession(smallCluster(), {context: 'production'});
    const driver = openUi(session, {pane: 'tokens', connect: async () => other});
    await driver.press('r');
    await driver.ui.switchTo('production');
    await driver.press('y');
    expect([...written(session), ...written(other)]).toEqual([]);
  });
});

describe('a key that will not work says why', () => {
  it('in read-only mode, where the footer does not offer it', async () => {
    const driver = openUi(memorySession(smallCluster(), {readOnly: true}), {pane: 'tokens'});
    await driver.press('r');
    await driver.see('read-only mode sends no write');
    expect(driver.screen()).not.toMatch(/r revoke|y\/n/);
  });

  it('without the right', async () => {
    const session = memorySession(smallCluster());
    session.server.missingRights = async plan =>
      plan.steps.map(step => ({step, right: right('delete', 'secrets', {namespace: 'kube-system'})}));
    const driver = openUi(session, {pane: 'tokens'});
    await driver.press('r');
    await driver.see('you may not delete secrets in kube-system');
    expect(driver.screen()).not.toContain('y/n');
  });

  it('on stale data', async () => {
    const session = memorySession(smallCluster());
    session.cover('bootstrapTokens', {is: 'stale', since: NOW, why: 'connection refused'});
    const driver = openUi(session, {pane: 'tokens'});
    await driver.press('r');
    await driver.see('writes are refused');
  });
});

describe('the keys', () => {
  it.each(PANES)('of $id are each bound once, and neither d nor y writes', pane => {
    const bindings = [...(pane.open({}, {}).keys ?? []), ...LIST_KEYS, ...GLOBAL_KEYS];
    const keys = [...Object.keys(MOVES), ...bindings.flatMap(binding => binding.keys)];
    expect(keys.filter((key, at) => keys.indexOf(key) !== at)).toEqual([]);
    expect(bindings.filter(({writes, keys}) => writes && keys.some(key => ['d', 'y', 'enter'].includes(key)))).toEqual(
      [],
    );
  });

  /** A key may do different things in different panes, but they are one kind of thing. */
  const MEANINGS = {
    f: /fix|fail.*open|past/i,
    F: /^Try a file/,
    x: /^(Delete|Deny|Offboard)/,
    r: /^(Revoke|End this access)/,
    R: /^Contain/,
    u: /^(Undo|End its quarantine|Restore)/,
    '-': /^Prune/,
    '+': /^(Create|Grant)/,
    t: /^Trace/,
    l: /audit log/,
    p: /path to cluster-admin/,
    b: /bindings/,
    J: /join/,
    K: /kubelet/,
  };

  it('mean one thing each', () => {
    const screens = [...PANES.map(pane => pane.open({}, {})), traceScreen({is: 'token', name: 'a'}), grantsScreen];
    const own = screens.flatMap(screen => screen.keys ?? []);
    for (const {keys, label} of own) expect(label, keys[0]).toMatch(MEANINGS[keys[0]] ?? /./);
    const unlisted = own.filter(({keys}) => !(keys[0] in MEANINGS) && keys[0] !== 'v');
    for (const {keys, label} of unlisted)
      expect(unlisted.filter(other => other.keys[0] === keys[0] && other.label !== label)).toEqual([]);
  });

  it('never crash the UI or write unconfirmed, in any order', async () => {
    const everyKey = [
      ...'123456789jkgG/dsoc*wePCNI?hipvVlLJKmMbuARW+-fFtz',
      'enter',
      'space',
      'tab',
      'backspace',
      'down',
      'escape',
      ...'rrxxaayyyn',
    ];
    let confirmations = 0;
    const property = fc.asyncProperty(
      fc.array(fc.constantFrom(...everyKey), {minLength: 25, maxLength: 25}),
      fc.constantFrom('tokens', 'csrs', 'bindings'),
      async (keys, pane) => {
        const session = memorySession(smallCluster());
        const driver = openUi(session, {pane, readManifests: async () => []});
        for (const key of [pane === 'tokens' ? 'r' : 'x', ...keys]) {
          await driver.idle();
          const confirming = driver.screen().includes('Go ahead? y/n') && key === 'y';
          const before = session.applied.length;
          await driver.press(key);
          expect(session.applied.length - before).toBe(confirming ? 1 : 0);
          expect(driver.screen()).toMatch(/^ staging/);
          expect(driver.screen()).not.toMatch(/undefined|is not a function|Cannot read/);
          confirmations += Number(confirming);
        }
        await driver.close();
      },
    );
    await fc.assert(property, {seed: 7, numRuns: 20, endOnFailure: true});
    expect(confirmations).toBeGreaterThan(3);
  }, 120_000);
});

it.each(['everything shop 3h', 'everything -n shop --for 3h', '--for=3h everything shop'])(
  '+ lends to the selected person: %s',
  async line => {
    const session = memorySession(smallCluster());
    session.add(namespace('shop'), roleBinding('shop/noor', 'reader', 'User/noor'));
    const driver = openUi(session, {pane: 'people'});
    await driver.press('/', 'noor', 'enter', '+', line, 'enter');
    await driver.see(/Lend everything in shop to User\/noor for 3h/);
  },
);
