import {setTimeout as sleep} from 'node:timers/promises';
import {stripVTControlCharacters} from 'node:util';
import {render} from 'ink-testing-library';
import {createElement} from 'react';
import {expect, onTestFinished, vi} from 'vitest';
import {UI_COMMANDS} from '../../commands/cli/ui-commands.ts';
import {Controller} from '../../components/state/controller.ts';
import {App} from '../../components/views/App.tsx';
import {withObjects, withoutObjects} from '../../src/core/overlay.ts';
import {sliceOf} from '../../src/core/state.ts';
import {fixedSession} from '../../src/sources/files/offline.ts';
import {createStore} from '../../src/sources/live/store.ts';

export const NOW = Date.parse('2026-06-01T12:00:00Z');

const SEQUENCES = {
  enter: '\r',
  escape: '\x1b',
  space: ' ',
  tab: '\t',
  'shift-tab': '\x1b[Z',
  up: '\x1b[A',
  down: '\x1b[B',
  right: '\x1b[C',
  left: '\x1b[D',
  pagedown: '\x1b[6~',
  backspace: '\x7f',
};

/** Ink waits for 20 ms to tell Esc from the start of a sequence. */
const WAIT_AFTER_ESCAPE = 25;

/** ink-testing-library's terminal is 100 columns wide and has no height, until it is given a size. */
export function renderAt({columns, rows}, element) {
  const ink = render(null);
  Object.defineProperties(ink.stdout, {columns: {value: columns}, rows: {value: rows}});
  // Ink learns that a frame has been sent from the callback of an empty write.
  const {write} = ink.stdout;
  ink.stdout.write = (frame, sent) => (frame ? write(frame) : sent?.());
  ink.rerender(element);
  return ink;
}

/** The screen's words without borders or line breaks. A panel that stands beside the list is read after it. */
export function inReadingOrder(screen) {
  const lines = screen.split('\n');
  const seam = lines.findLast(line => line.includes('╮╭'))?.indexOf('╮╭') ?? -1;
  const isSplit = line => seam > 70 && /^[╮│╯][╭│╰]/.test(line.slice(seam));
  const left = lines.map(line => (isSplit(line) ? line.slice(0, seam + 1) : line));
  const right = lines.filter(isSplit).map(line => line.slice(seam + 1));
  return left
    .toSpliced(lines.findLastIndex(isSplit) + 1, 0, ...right)
    .map(line => (/^[╭╰─]/.test(line) ? line.replace(/[╭╮╰╯─]/g, ' ') : line.replace(/^│|│$|││/g, ' ')))
    .join(' ')
    .replace(/\s+/g, ' ')
    .trim();
}

/** A cluster in memory, whose server only records the plans that it is given. */
export function memorySession(initial, overrides = {}) {
  const store = createStore({
    ...initial,
    origins: sliceOf([], {is: 'absent'}),
    version: sliceOf([{name: 'server', gitVersion: 'v1.34.3'}]),
    self: sliceOf([
      {
        name: 'me',
        username: 'oncall',
        groups: [],
        knownFrom: 'server',
        credential: {kind: 'bearer token'},
        exposedFiles: [],
      },
    ]),
  });
  const applied = [];
  const become = state => {
    for (const kind of Object.keys(state)) if (state[kind] !== store.state()[kind]) store.replace(kind, state[kind]);
  };
  return {
    ...fixedSession(initial, {
      origin: 'cluster',
      context: 'staging',
      address: 'https://127.0.0.1:6443',
      assumptions: [],
      now: () => NOW,
    }),
    readOnly: false,
    state: store.state,
    subscribe: store.subscribe,
    onUpdate: store.onUpdate,
    load: async () => store.state(),
    reload: async () => store.state(),
    server: {
      record() {},
      missingRights: async () => [],
      object: async () => undefined,
      review: async () => ({allowed: false}),
      tryToken: async () => ({authenticates: false}),
      async apply(plan) {
        applied.push(plan);
        return plan.steps.map(step => ({step, is: 'verified', detail: 'recorded'}));
      },
    },
    applied,
    cover: store.cover,
    add: (...manifests) => become(withObjects(store.state(), manifests)),
    remove: (...refs) => become(withoutObjects(store.state(), refs)),
    ...overrides,
  };
}

/** The real App, driven through Ink's stdin as a terminal would. */
export function openUi(session, {columns = 80, rows = 24, palette = 'plain', charset = 'unicode', ...host} = {}) {
  const copied = [];
  const ui = new Controller({
    session,
    commands: UI_COMMANDS,
    pathOf: typed => typed,
    contexts: () => [],
    lastSnapshot: () => undefined,
    copy: text => copied.push(text),
    suspend() {},
    quit: vi.fn(),
    ...host,
  });
  const ink = renderAt({columns, rows}, createElement(App, {ui, look: {palette, charset}}));
  const close = async () => {
    ink.unmount();
    await ui.close();
  };
  onTestFinished(close);
  const turn = () => new Promise(resolve => setImmediate(resolve));
  const until = check => vi.waitFor(check, {timeout: 25_000, interval: 5});
  const driver = {
    ui,
    copied,
    close,
    keys: 0,
    raw: () => ink.lastFrame() ?? '',
    screen: () => stripVTControlCharacters(driver.raw()),
    selected: () => /▌[^\n]*?(?= ││| │$)/m.exec(driver.screen())?.[0],
    see: expected => until(() => expect(inReadingOrder(driver.screen())).toMatch(expected)),
    seeSelected: expected => until(() => expect(driver.selected()).toMatch(expected)),
    /** In one write, as a fast typist's keys arrive. */
    async send(text) {
      await turn();
      ink.stdin.write(text);
      if (text.endsWith(SEQUENCES.escape)) await sleep(WAIT_AFTER_ESCAPE);
      await turn();
      await turn();
    },
    /** Waits for the screen to settle, as a person would, before each key. */
    async press(...keys) {
      for (const key of keys) {
        await driver.idle();
        driver.keys++;
        await driver.send(SEQUENCES[key] ?? key);
      }
      await driver.idle();
    },
    idle: () =>
      until(() =>
        expect(
          ui.dialog?.is !== 'wait' && ui.dialog?.drawn !== false && (ui.live?.settled || ui.live?.error),
        ).toBeTruthy(),
      ),
  };
  return driver;
}
