// Takes the terminal, and gives it back on every way out.
import {setImmediate as nextTurn} from 'node:timers/promises';
import {type Instance, render} from 'ink';
import {onExit} from 'signal-exit';
import {paletteFor} from '../../src/text/paint.ts';
import {Controller} from '../state/controller.ts';
import type {Host} from '../state/screen.ts';
import {App} from '../views/App.tsx';

/** The alternate screen and bracketed paste. */
const ENTER = '\x1b[?1049h\x1b[?2004h\x1b[2J\x1b[H';
const LEAVE = '\x1b[?2004l\x1b[?1049l\x1b[?25h';

export type Terminal = {lend?: <T>(task: () => Promise<T>) => Promise<T>};

/** Ink leaves the terminal being read, which would take the keys meant for a plugin. Only a `pause` event stops that. */
async function stopReading(): Promise<void> {
  await nextTurn();
  process.stdin.resume().pause();
  await nextTurn();
}

export async function startUi(host: Omit<Host, 'copy' | 'suspend' | 'quit'>, terminal: Terminal): Promise<void> {
  const {stdin, stdout, env} = process;
  let ink: Instance | undefined;
  let finish: (error?: unknown) => void = () => {};
  const finished = new Promise<unknown>(resolve => {
    finish = resolve;
  });
  const quit = (): void => finish();

  function take(): void {
    if (ink) return;
    stdout.write(ENTER);
    const size = {columns: stdout.columns || 80, rows: stdout.rows || 24};
    ink = render(<App ui={ui} size={size} palette={paletteFor(true, env)} />, {
      exitOnCtrlC: false,
      patchConsole: false,
      maxFps: 250,
    });
    ink.waitUntilExit().catch(finish);
  }

  function release(): void {
    if (!ink) return;
    ink.unmount();
    ink = undefined;
    // React gives raw mode back only later, which is too late before a signal.
    try {
      stdin.setRawMode(false);
    } catch {
      // The terminal has been closed.
    }
    stdout.write(LEAVE);
  }

  /** After a resize or a stop, what Ink believes to be on screen is not. */
  function redraw(): void {
    release();
    setImmediate(() => running && !lent && take());
  }

  function suspend(): void {
    release();
    process.kill(process.pid, 'SIGSTOP');
  }

  const ui = new Controller({
    ...host,
    quit,
    suspend,
    copy: text => void stdout.write(`\x1b]52;c;${Buffer.from(text).toString('base64')}\x07`),
  });
  let running = true;
  let lent = false;
  terminal.lend = async task => {
    lent = true;
    release();
    await stopReading();
    try {
      return await task();
    } finally {
      lent = false;
      if (running) take();
    }
  };
  const listeners: [NodeJS.EventEmitter, string, (error?: unknown) => void][] = [
    [stdout, 'resize', redraw],
    [stdin, 'end', quit],
    [stdin, 'error', quit],
    [process, 'SIGTSTP', suspend],
    [process, 'SIGCONT', redraw],
    [process, 'uncaughtException', finish],
  ];
  for (const [emitter, event, listener] of listeners) emitter.prependListener(event, listener);
  const forgetExit = onExit(release);
  take();
  const error = await finished;
  running = false;
  release();
  await ui.close();
  forgetExit();
  terminal.lend = undefined;
  for (const [emitter, event, listener] of listeners) emitter.off(event, listener);
  if (error) throw error;
}
