// Every pane as it is stored in screens/, on the demo's recording, whose clock stands still.
// After a change that is meant, renew them with `npm run record:screens`, and read the difference.
import {describe, expect, it, vi} from 'vitest';
import {PANE_IDS} from '../../src/app/pane-ids.ts';
import recording from '../../src/demo/recording.json' with {type: 'json'};
import {snapshotSession} from '../../src/sources/files/offline.ts';
import {memorySession, openUi} from '../support/ui.ts';

const SCREENS = {
  ...Object.fromEntries(PANE_IDS.map((pane, at) => [pane, [String(at + 1)]])),
  details: ['3', 'd'],
  path: ['5', '/', 'dana-admin', 'enter', 'left'],
  'who-can': ['w', 'get secrets -n payments', 'enter'],
  plan: ['4', 'R'],
  'long-plan': ['2', '/', 'leaked', 'enter', 't', 'R'],
  prompt: [':', 'who'],
  help: ['?'],
};

/** As a live cluster, so that the keys which write are offered. */
function demoSession() {
  const recorded = snapshotSession(recording, 'cluster');
  return {
    ...recorded,
    address: 'https://127.0.0.1:6443',
    readOnly: false,
    server: memorySession(recorded.state()).server,
  };
}

async function screenAfter(keys, options) {
  const driver = openUi(demoSession(), options);
  await vi.waitFor(() => expect(driver.ui.timeline.search).toBeDefined(), {timeout: 25_000});
  await driver.press(...keys);
  return `${driver.screen()}\n`;
}

describe.each([
  [80, 24],
  [160, 45],
])('at %ix%i', (columns, rows) => {
  it.each(Object.keys(SCREENS))('%s', async name => {
    const screen = await screenAfter(SCREENS[name], {columns, rows});
    await expect(screen).toMatchFileSnapshot(`screens/${name}-${columns}x${rows}.txt`);
  });
});

it.each([
  ['approving the safe requests', ['3', 'A']],
  ['revoking a token', ['2', '/', 'leaked', 'enter', 'r']],
  ['containing a token', SCREENS['long-plan']],
  ['offboarding', ['9', '/', 'dana', 'enter', 'x']],
])('the plan for %s fits 80x24', async (_, keys) => {
  const screen = await screenAfter(keys, {columns: 80, rows: 24});
  expect(screen).toContain('Go ahead? y/n');
  expect(screen).not.toMatch(/more lines?/);
});

it('a plan names in full whom it hits, and cuts no command', async () => {
  const narrow = await screenAfter(SCREENS['long-plan'], {columns: 80, rows: 24});
  expect(narrow).toMatch(/every write by[ │\n]+system:node:worker-2/);
  expect(await screenAfter(SCREENS['long-plan'], {columns: 90, rows: 60})).not.toContain('…');
});

it.each(['bindings', 'join'])('%s in a locale that is not UTF-8', async name => {
  const screen = await screenAfter(SCREENS[name], {charset: 'ascii'});
  expect(screen).toMatch(/^[ -~\n]+$/);
  await expect(screen).toMatchFileSnapshot(`screens/${name}-ascii.txt`);
});
