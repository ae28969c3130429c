// Takes the terminal, and gives it back on every way out.
import {constants} from 'node:os';
import {setImmediate as nextTurn} from 'node:timers/promises';
import {type Instance, type RenderOptions, render} from 'ink';
import {onExit} from 'signal-exit';
import {aimLines} from '../../src/text/commands.ts';
import type {Line} from '../../src/text/line.ts';
import {charsetFor, paletteFor} from '../../src/text/paint.ts';
import {Controller} from '../state/controller.ts';
import type {Host} from '../state/screen.ts';
import {App} from '../views/App.tsx';

export type Terminal = {lend?: <T>(task: () => Promise<T>) => Promise<T>};

/** `report` says what became of a write that was under way when the UI ended. */
export type UiEnding = {exitCode: number; report: Line[]};

const INK_OPTIONS: RenderOptions = {
  alternateScreen: true,
  // Where CI is set, Ink would draw only its last frame, even on a terminal.
  interactive: true,
  exitOnCtrlC: false,
  patchConsole: false,
  maxFps: 250,
};

/** These end the UI as `q` does, so that a write is never cut off between two steps that belong together. */
const ENDING_SIGNALS = ['SIGTERM', 'SIGHUP', 'SIGINT'] as const;

type Listener = [emitter: NodeJS.EventEmitter, event: string, listener: (error?: unknown) => void];

/** After Ink has gone, Node still reads the terminal and would take a plugin's keys. A `pause` event stops that. */
async function stopReading(): Promise<void> {
  await nextTurn();
  process.stdin.resume().pause();
  await nextTurn();
}

export async function startUi(host: Omit<Host, 'copy' | 'suspend' | 'quit'>, terminal: Terminal): Promise<UiEnding> {
  const {stdin, stdout, stderr, env} = process;
  const look = {palette: paletteFor(true, env), charset: charsetFor(env)};
  let ink: Instance | undefined;
  let running = true;
  let lent = false;
  let finish: (how: {exitCode?: number; error?: unknown}) => void = () => {};
  const finished = new Promise<Parameters<typeof finish>[0]>(resolve => {
    finish = resolve;
  });
  const quit = (): void => finish({});
  const fail = (error: unknown): void => finish({error});

  function take(): void {
    if (ink || !running || lent) return;
    ink = render(<App ui={ui} look={look} />, INK_OPTIONS);
    ink.waitUntilExit().catch(fail);
  }

  /** Ink's `suspendTerminal` is asynchronous, and before a stop or an exit the terminal must be given back at once. */
  function release(): void {
    if (!ink) return;
    // If the window has grown, tmux moves what is left on the alternate screen into the shell's.
    ink.rerender(null);
    ink.unmount();
    ink = undefined;
    // Ink gives raw mode back only later, which is too late before a signal.
    try {
      stdin.setRawMode(false);
    } catch {
      // The terminal has been closed.
    }
  }

  /** After a stop, what Ink believes to be on screen is not. */
  function redraw(): void {
    release();
    setImmediate(take);
  }

  function suspend(): void {
    release();
    process.kill(process.pid, 'SIGSTOP');
  }

  const copy = (text: string): void => void stdout.write(`\x1b]52;c;${Buffer.from(text).toString('base64')}\x07`);
  const ui = new Controller({...host, quit, suspend, copy});
  terminal.lend = async task => {
    lent = true;
    release();
    await stopReading();
    try {
      return await task();
    } finally {
      lent = false;
      take();
    }
  };
  const listeners: Listener[] = [
    [stdin, 'end', quit],
    [process, 'SIGTSTP', suspend],
    [process, 'SIGCONT', redraw],
    [process, 'uncaughtException', fail],
    ...ENDING_SIGNALS.map((name): Listener => [process, name, () => finish({exitCode: 128 + constants.signals[name]})]),
  ];
  for (const [emitter, event, listener] of listeners) emitter.prependListener(event, listener);
  // These stay, because a closed terminal also fails whatever is printed after the UI.
  for (const stream of [stdin, stdout, stderr]) stream.prependListener('error', quit);
  const forgetExit = onExit(release);
  take();
  const {exitCode = 0, error} = await finished;
  running = false;
  release();
  const report = await ui.close();
  forgetExit();
  terminal.lend = undefined;
  for (const [emitter, event, listener] of listeners) emitter.off(event, listener);
  if (error) throw error;
  return {exitCode, report: aimLines(report, ui.session.kubectlFlags)};
}
