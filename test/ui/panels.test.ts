import {describe, expect, it, onTestFinished, vi} from 'vitest';
import {commandSpan} from '../../src/text/commands.ts';
import {account, clusterRoleBinding, manifest, tokenSecret} from '../support/objects.ts';
import {memorySession, openUi} from '../support/ui.ts';
import {SECRET_HALF, smallCluster} from './small-cluster.ts';

describe('the details', () => {
  it('stand beside the list in a wide terminal, and under it in a narrow one', async () => {
    const [wide, narrow] = [160, 80].map(columns => openUi(memorySession(smallCluster()), {pane: 'tokens', columns}));
    await wide.see('Token aaaaaa');
    await narrow.see('Token aaaaaa');
    expect(wide.screen()).toMatch(/^╭ Bootstrap tokens .*╮╭ Token aaaaaa /m);
    expect(narrow.screen()).toMatch(/^╭ Token aaaaaa /m);
  });

  it.each([
    [80, /^╭ Service accounts .*╮╭ /m],
    [110, /^╭ Service accounts .*╮\n/m],
  ])('give way to a name of %i characters in a wide terminal', async (length, topBorder) => {
    const name = 'n'.repeat(length - 30);
    const session = memorySession(smallCluster());
    session.add(account(`${'s'.repeat(30)}/${name}`));
    const driver = openUi(session, {pane: 'accounts', columns: 180, rows: 45});
    await driver.see(`${'s'.repeat(30)} ${name}`);
    expect(driver.screen()).toMatch(topBorder);
  });

  it('take the keys after d, and scroll while the selection stays', async () => {
    const driver = openUi(memorySession(smallCluster()), {pane: 'csrs', rows: 16});
    await driver.press('d');
    await driver.see(/↓ \d+ more lines?/);
    await driver.press('G');
    await driver.see(/↑ \d+ lines? above/);
    expect(driver.selected()).toMatch('wants-admin');
  });
});

describe('a report', () => {
  it('has nothing beside a wrapped command, so that it can be copied', async () => {
    const driver = openUi(memorySession(smallCluster()), {pane: 'tokens'});
    const command = ['kubeadm', 'join', ...Array(12).fill('--some-flag=value')];
    driver.ui.report([[commandSpan(command)]]);
    await driver.see('kubeadm join');
    expect(driver.screen().replaceAll('\\\n', '').split('\n')).toContain(command.join(' '));
  });

  it('scrolls when it does not fit, and closes on Esc', async () => {
    const driver = openUi(memorySession(smallCluster()), {pane: 'tokens'});
    driver.ui.report(Array.from({length: 60}, (_, at) => [`outcome ${at}`]));
    await driver.see('outcome 0');
    await driver.press('G');
    await driver.see('outcome 59');
    await driver.press('escape');
    expect(driver.screen()).not.toContain('outcome');
  });
});

describe('an alert', () => {
  async function alerted() {
    const session = memorySession(smallCluster());
    const driver = openUi(session, {pane: 'tokens'});
    await vi.waitFor(() => expect(driver.ui.timeline.search).toBeDefined(), {timeout: 25_000});
    session.add(clusterRoleBinding('backdoor', 'everything', 'User/eve'));
    await driver.see(/New: critical User\/eve gained/);
    return driver;
  }

  it('clears when the changes are opened', async () => {
    const driver = await alerted();
    await driver.press('C', 'escape');
    expect(driver.screen()).not.toContain('New:');
  });

  it.each([
    ['clears after a write that it is about', ['mine'], false],
    ["outlasts a write if it is also about somebody else's change", ['mine', 'theirs'], true],
  ])('%s', async (_, names, stays) => {
    const session = memorySession(smallCluster());
    const {timeline} = openUi(session, {pane: 'tokens'}).ui;
    await vi.waitFor(() => expect(timeline.search).toBeDefined(), {timeout: 25_000});
    session.add(...names.map(name => manifest('ValidatingAdmissionPolicy', name, {spec: {}})));
    await vi.waitFor(() => expect(timeline.unseen?.count).toBe(names.length), {timeout: 25_000});
    timeline.clearAlertAbout([{kind: 'ValidatingAdmissionPolicy', name: 'mine'}]);
    expect(timeline.unseen !== undefined).toBe(stays);
  });

  it("outlasts the user's own write if it is serious", async () => {
    const {timeline} = (await alerted()).ui;
    timeline.clearAlertAbout(timeline.events.map(({object}) => object));
    expect(timeline.unseen.worst.severity).toBe('critical');
  });

  it('outlasts a key that comes at once, and clears at one that comes after time to read it', async () => {
    vi.useFakeTimers({toFake: ['Date'], shouldAdvanceTime: false});
    onTestFinished(() => vi.useRealTimers());
    const driver = await alerted();
    await driver.send('j');
    expect(driver.screen()).toContain('New:');
    vi.setSystemTime(Date.now() + 6000);
    await driver.send('j');
    expect(driver.screen()).not.toContain('New:');
    expect(driver.screen()).toMatch(/C \d changes?/);
  });
});

describe("the overview's figures", () => {
  it('count what is there, and show a question mark for what could not be read', async () => {
    const session = memorySession(smallCluster(tokenSecret(`cccccc.${SECRET_HALF}`, {expiration: ''})));
    const driver = openUi(session);
    await driver.see(/3 valid 3 pending 1 is admin 0 installed 1 never expires 1 dangerous/);
    session.cover('csrs', {is: 'forbidden', why: 'you may not list certificatesigningrequests'});
    await driver.see(/3 valid \? pending .* \? dangerous/);
  });
});

it("draws each token's remaining life on the scale of a day", async () => {
  const driver = openUi(memorySession(smallCluster()), {pane: 'tokens'});
  await driver.see(/aaaaaa valid 5h59m ━━······ .*bbbbbb valid \w+ ━━━━━━━━ /);
});

describe('in the demo', () => {
  const demo = () => ({breakOrFix: vi.fn(async () => 'Broke one step'), playJoin: vi.fn(async () => {})});

  it.each([
    ['!', 'breakOrFix'],
    ['>', 'playJoin'],
  ])('%s changes nothing until it is confirmed', async (key, control) => {
    const controls = demo();
    const driver = openUi(memorySession(smallCluster()), {pane: 'join', demo: controls});
    await driver.press(key, 'enter', 'n', `${key}y`);
    expect(controls[control]).not.toHaveBeenCalled();
    await driver.press('y');
    expect(controls[control]).toHaveBeenCalledOnce();
  });

  it('a played join moves down the diagram', async () => {
    const controls = demo();
    const driver = openUi(memorySession(smallCluster()), {pane: 'join', demo: controls});
    await driver.press('>', 'y');
    const [, say] = controls.playJoin.mock.lastCall;
    say('It asks for a certificate', 'request');
    await driver.seeSelected('5 Request');
    say('It registers', 'node');
    await driver.seeSelected('8 Registration');
  });
});
