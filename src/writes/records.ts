// What an action leaves in the user's state folder: the action log, the history and handovers.

import {appendFileSync, mkdirSync, writeFileSync} from 'node:fs';
import {homedir} from 'node:os';
import {join} from 'node:path';
import type {Outcome} from '../core/plan.ts';
import {fullDetail} from '../core/plan.ts';
import type {HistoryLine} from '../kube/history.ts';
import {refOf} from '../kube/ref.ts';
import {homeFolder} from '../sources/connection/home.ts';
import {fileCause} from '../sources/files/files.ts';
import {ACTION_LOG, HISTORY_FILE} from '../sources/files/history-file.ts';
import {Failure} from '../util/failure.ts';

export type ActingIdentity = {context: string; server: string; identity: string; plan?: string};

export const stateFolder = (env: NodeJS.ProcessEnv): string =>
  join(env.XDG_STATE_HOME || join(homeFolder(env) || homedir(), '.local', 'state'), 'gatehouse');

export function writeInto(folder: string, name: string, write: (path: string) => void): string {
  const path = join(folder, name);
  try {
    mkdirSync(folder, {recursive: true, mode: 0o700});
    write(path);
    return path;
  } catch (error) {
    throw new Failure(`cannot write ${path}: ${fileCause(error)}; set XDG_STATE_HOME to a folder you can write`, 1);
  }
}

export function logOutcome(folder: string, {context, server, identity, plan}: ActingIdentity, outcome: Outcome): void {
  const {step, is} = outcome;
  const line = {
    time: new Date().toISOString(),
    cluster: context,
    server,
    identity,
    action: step.op,
    object: refOf(step.target),
    outcome: is,
    detail: fullDetail(outcome),
    plan,
  };
  appendLine(folder, ACTION_LOG, line);
}

/** In plain ASCII, so that no name can act on the terminal of whoever reads the file. */
function appendLine(folder: string, name: string, line: object): void {
  const text = JSON.stringify(line).replace(
    /[^ -~]/g,
    unit => `\\u${unit.charCodeAt(0).toString(16).padStart(4, '0')}`,
  );
  writeInto(folder, name, path => appendFileSync(path, `${text}\n`, {mode: 0o600}));
}

export function addToHistory(folder: string, line: HistoryLine): void {
  try {
    appendLine(folder, HISTORY_FILE, line);
  } catch {
    // The action log is in the same folder, and each outcome says that it could not be written.
  }
}

export const saveHandover = (folder: string, page: string): string =>
  writeInto(join(folder, 'handovers'), `${new Date().toISOString().replace(/[:.]/g, '-')}.md`, path =>
    writeFileSync(path, page, {mode: 0o600}),
  );
