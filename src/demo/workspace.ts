// A temporary folder and the programs that run in it. None of them outlives this process, however it ends.
import {type ChildProcess, type SpawnOptions, spawn} from 'node:child_process';
import {mkdtempSync, rmSync} from 'node:fs';
import type {Socket} from 'node:net';
import {onExit} from 'signal-exit';

export type Program = {
  child: ChildProcess;
  /** Resolves, once the program is gone, to its exit code or to what else ended it. */
  ended: Promise<number | string>;
  running(): boolean;
  kill(): Promise<void>;
};

export type Workspace = {
  folder: string;
  run(command: string, args: string[], options: SpawnOptions): Program;
  onClose(release: () => void): void;
  close(): Promise<void>;
};

// No handler runs on SIGKILL, but pipes still close. Each line lists the process groups that are alive.
const WATCHDOG = `
while read -r line; do groups=$line; done
for group in $groups; do kill -s KILL -- "-$group"; done
[ -z "$groups" ] || sleep 1
rm -rf -- "$0"`;

function killGroup(pid: number): void {
  try {
    process.kill(-pid, 'SIGKILL');
  } catch {
    // It has ended already.
  }
}

export function createWorkspace(prefix: string): Workspace {
  const alive = new Map<number, Promise<unknown>>();
  const releases: (() => void)[] = [];
  let folder = '';
  let closing: Promise<void> | undefined;
  const remove = (): void => rmSync(folder, {recursive: true, force: true, maxRetries: 5});
  // Registered first, so that no signal finds the folder without its handler.
  const forget = onExit(() => {
    for (const pid of alive.keys()) killGroup(pid);
    if (folder) remove();
  });
  folder = mkdtempSync(prefix);

  const watchdog = spawn('/bin/sh', ['-c', WATCHDOG, folder], {detached: true, stdio: ['pipe', 'ignore', 'ignore']});
  const watchdogEnded = new Promise(resolve => watchdog.on('exit', resolve).on('error', resolve));
  watchdog.unref();
  (watchdog.stdin as Socket).on('error', () => {}).unref();
  const tellWatchdog = (): unknown => watchdog.stdin.write(`${[...alive.keys()].join(' ')}\n`);

  function run(command: string, args: string[], options: SpawnOptions): Program {
    if (closing) throw new Error(`cannot start ${command}: its folder is gone`);
    // A group of its own keeps the terminal's Ctrl-C away from it, and lets its children be ended with it.
    const child = spawn(command, args, {...options, detached: true});
    const {pid = 0} = child;
    const ended = new Promise<number | string>(resolve => {
      child.on('error', error => resolve(error.message));
      child.on('exit', (code, signal) => {
        alive.delete(pid);
        tellWatchdog();
        resolve(code ?? String(signal));
      });
    });
    if (pid) alive.set(pid, ended);
    tellWatchdog();
    return {
      child,
      ended,
      running: () => alive.has(pid),
      async kill() {
        if (alive.has(pid)) killGroup(pid);
        await ended;
      },
    };
  }

  async function close(): Promise<void> {
    for (const release of releases) release();
    for (const pid of alive.keys()) killGroup(pid);
    await Promise.all(alive.values());
    remove();
    forget();
    watchdog.ref();
    watchdog.stdin.end();
    await watchdogEnded;
  }

  return {folder, run, onClose: release => releases.push(release), close: () => (closing ??= close())};
}
