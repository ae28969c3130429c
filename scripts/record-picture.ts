// Draws docs/ui.svg, a moving picture, from the built UI, running in a real terminal on the demo cluster.
import {writeFileSync} from 'node:fs';
import {resolve} from 'node:path';
import {setTimeout as sleep} from 'node:timers/promises';
import {startDemo} from '../src/demo/demo.ts';
import {screenShapes, terminalSvg} from './screen-picture.ts';
import {openTmux} from './tmux.ts';

const SIZE = {columns: 100, rows: 28};
const SECONDS_A_SCREEN = 4;

/** The keys before each screen, and the words which show that it is complete. */
const SCRIPT = [
  {keys: [], shows: /▌critical/},
  {keys: ['5', '/', 'dana-admin', 'Enter', 'Escape'], shows: /can become cluster-admin/},
  {keys: ['7'], shows: /stuck at step/},
  {keys: ['2', '/', 'leaked', 'Enter', 't'], shows: /Trace of/},
  {keys: ['R'], shows: /Will do/},
];

/** The first screen is what shows where nothing may move. */
function animated(screens: string[]): string {
  const share = (100 / screens.length).toFixed(3);
  const style = [
    `g{visibility:hidden;animation:shown ${screens.length * SECONDS_A_SCREEN}s step-end infinite}`,
    `@keyframes shown{0%{visibility:visible}${share}%{visibility:hidden}}`,
    '@media(prefers-reduced-motion){g{animation:none}g:first-of-type{visibility:visible}}',
  ];
  const groups = screens.map(
    (screen, at) => `<g style="animation-delay:${at * SECONDS_A_SCREEN}s">${screenShapes(screen)}</g>`,
  );
  return terminalSvg(SIZE, [`<style>${style.join('')}</style>`, ...groups]);
}

const demo = await startDemo({env: process.env, onProgress: console.error});
const tmux = openTmux(SIZE.columns, SIZE.rows, {
  PATH: process.env.PATH,
  KUBECONFIG: demo.kubeconfig,
  XDG_STATE_HOME: demo.plane.folder,
});
try {
  tmux.press(`${process.execPath} ${resolve('dist/gatehouse.js')} --log ${demo.plane.auditLog}`, 'Enter');
  const screens: string[] = [];
  for (const {keys, shows} of SCRIPT) {
    for (const key of keys) await sleep(500).then(() => tmux.press(key));
    for (let waited = 0; !shows.test(tmux.screen()) || /loading|reading/i.test(tmux.screen()); waited++) {
      if (waited > 120) throw new Error(`${shows} did not appear:\n${tmux.screen()}`);
      await sleep(500);
    }
    screens.push(tmux.screen(true));
  }
  writeFileSync('docs/ui.svg', animated(screens));
} finally {
  tmux.close();
  await demo.close();
}
