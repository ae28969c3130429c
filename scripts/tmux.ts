// A real terminal to run the built product in, for tests and for the README's picture.
import {execFileSync} from 'node:child_process';
import {randomUUID} from 'node:crypto';

export type Tmux = {
  run(...args: string[]): string;
  /** tmux's key names, or text. */
  press(...keys: string[]): void;
  screen(withColour?: boolean): string;
  close(): void;
};

export function openTmux(columns: number, rows: number, env: NodeJS.ProcessEnv): Tmux {
  const socket = `gatehouse-${randomUUID()}`;
  const options = {encoding: 'utf8', env: {LANG: 'C.UTF-8', PS1: '$ ', ...env}} as const;
  const run = (...args: string[]): string =>
    execFileSync('tmux', ['-u', '-L', socket, '-f', '/dev/null', ...args], options);
  run('new-session', '-d', '-x', String(columns), '-y', String(rows), 'bash', '--norc', '--noprofile');
  return {
    run,
    press: (...keys) => void run('send-keys', '--', ...keys),
    screen: withColour => run('capture-pane', '-p', ...(withColour ? ['-e', '-N'] : [])),
    close: () => void run('kill-server'),
  };
}
