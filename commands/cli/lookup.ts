// Finds a command in the index by its name.
import {unique} from '../../src/util/collections.ts';
import UI from '../definitions/ui.ts';
import {JOBS} from '../index.ts';
import type {CommandDefinition} from './command.ts';
import {type FlagTable, GLOBAL_FLAGS} from './flags.ts';

export {UI};

export const COMMANDS = JOBS.flatMap(job => job.commands);

const commandNamed = (name: string): CommandDefinition | undefined => COMMANDS.find(command => command.name === name);

export const flagsOf = (command: CommandDefinition): FlagTable => ({...command.flags, ...GLOBAL_FLAGS});

/** Flags may stand before the command's name, so a name has the same shape in every command that has it. */
export const EVERY_FLAG: FlagTable = Object.assign({}, ...[UI, ...COMMANDS].map(flagsOf));

export const outputsOf = ({outputs = []}: CommandDefinition): string[] => ['table', 'wide', 'json', 'yaml', ...outputs];

/** The words with which a command's name can go on after `prefix`. */
export function wordsAfter(prefix: string[]): string[] {
  const names = COMMANDS.map(({name}) => name.split(' '));
  const matching = names.filter(words => prefix.every((word, at) => words[at] === word));
  return unique(matching.flatMap(words => words[prefix.length] ?? []));
}

/** `nameLength` is how many of the words name the command. */
export type NamedCommand = {command: CommandDefinition; nameLength: number};

/** No word at all means the UI, and a group's name alone means its `list`. */
export function findCommand([first, second]: string[]): NamedCommand | undefined {
  if (first === undefined) return {command: UI, nameLength: 0};
  const nested = commandNamed(`${first} ${second}`);
  if (nested) return {command: nested, nameLength: 2};
  const command = commandNamed(first) ?? (second === undefined ? commandNamed(`${first} list`) : undefined);
  return command && {command, nameLength: 1};
}
