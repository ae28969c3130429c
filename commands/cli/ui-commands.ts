// The commands as the UI's `:` runs them: the same parsing, the same listing and the same plan as in the shell.

import {split} from 'shlex';
import {SUBJECT_KEYS} from '../../components/panes/access-screens.ts';
import type {KeyBinding, Ui, UiCommand} from '../../components/state/screen.ts';
import {maskCredentials} from '../../src/kube/credentials-in-text.ts';
import {Failure} from '../../src/util/failure.ts';
import type {CommandDefinition} from './command.ts';
import {GLOBAL_FLAGS, LOG_FLAGS, WRITE_FLAGS} from './flags.ts';
import type {CommandLine} from './invocation.ts';
import {COMMANDS} from './lookup.ts';
import {parseFor} from './parse.ts';

/** The UI has its own cluster, log, output and confirmation, so the flags for those mean nothing there. */
const SHELL_FLAGS = Object.keys({...GLOBAL_FLAGS, ...LOG_FLAGS, ...WRITE_FLAGS}).filter(
  name => !['namespace', 'all-namespaces'].includes(name),
);

function lineFor(ui: Ui, command: CommandDefinition, text: string): CommandLine {
  const typed = command.takesPastedText ? ['--', text] : split(text);
  const {args, flags} = parseFor(command, typed);
  const stray = Object.keys(flags).find(name => SHELL_FLAGS.includes(name) || command.flags?.[name]?.shellOnly);
  if (stray) throw new Failure(`--${stray} works only in the shell; run it there, or leave it out`);
  const inheritsScope = command.takesRequest && !flags['all-namespaces'];
  return {args, flags: {...flags, namespace: flags.namespace ?? (inheritsScope ? ui.namespace : undefined)}};
}

const lookingUp = <T>(ui: Ui, task: T | Promise<T>): Promise<T | undefined> =>
  ui.wait('Looking it up', Promise.resolve(task));

async function openOrWrite(ui: Ui, command: CommandDefinition, line: CommandLine, text: string): Promise<unknown> {
  if (command.open) return command.open(ui, line);
  const question = {...line, session: ui.session, inUi: true as const};
  if (command.plan) {
    const planning = await lookingUp(ui, command.plan(question));
    return planning && ui.write(planning, 'on a screen');
  }
  const found = command.listing?.(question);
  const listing = found instanceof Promise ? await lookingUp(ui, found) : found;
  const keys = command.keys?.(line) ?? (SUBJECT_KEYS as KeyBinding[]);
  const title = `${command.name} ${maskCredentials(text)}`.trim();
  return listing && ui.open({title, listing, keys});
}

async function runInUi(ui: Ui, command: CommandDefinition, text: string): Promise<void> {
  const line = lineFor(ui, command, text);
  command.check?.(line);
  const before = ui.frame.screen;
  await openOrWrite(ui, command, line, text);
  const {namespace, 'all-namespaces': isEverywhere} = line.flags;
  if (ui.frame.screen !== before && (namespace || isEverywhere)) ui.go({to: 'change', frame: {scope: {namespace}}});
}

function exampleOf({name, args, examples: [example = '']}: CommandDefinition): string | undefined {
  if (args === undefined || args.startsWith('[')) return undefined;
  return example
    .slice(name.length)
    .replace(/ (--dry-run|--log PATH|-o wide)/g, '')
    .trim();
}

export const UI_COMMANDS: UiCommand[] = COMMANDS.filter(({name}) => name).map(command => ({
  name: command.name,
  example: exampleOf(command),
  takesPastedText: command.takesPastedText,
  needsLog: command.needsLog,
  isShellOnly: !(command.listing ?? command.plan ?? command.open),
  writes: command.flags?.yes !== undefined && !command.listsWithoutArguments,
  complete: command.complete,
  run: (ui, text) => runInUi(ui, command, text),
}));
