// Parses flags as kubectl does, for the command line and for the UI's prompts.
import {camelCase} from 'es-toolkit';
import meow, {type AnyFlag} from 'meow';
import {Failure} from '../util/failure.ts';
import {didYouMean} from './words.ts';

export type FlagShape = {
  about?: string;
  /** What help calls its value. A flag without one is a switch. */
  value?: string;
  short?: string;
  alias?: string;
  repeats?: true;
  choices?: readonly string[];
  /** For a switch: what may follow its `=` in place of true and false. */
  states?: Record<string, boolean>;
};

type FlagShapes = Record<string, FlagShape>;

type TextOf<Flag> = Flag extends {repeats: true} ? string[] : string;
type FlagValue<Flag> = Flag extends {value: string} ? TextOf<Flag> : boolean;
export type FlagValues<T extends FlagShapes> = {-readonly [Name in keyof T]?: FlagValue<T[Name]>};

/** What Go's strconv.ParseBool accepts. */
const ON = ['true', 't', 'T', 'True', 'TRUE', '1'];
const OFF = ['false', 'f', 'F', 'False', 'FALSE', '0'];

const notAChoice = (name: string, given: string, choices: readonly string[]): Failure =>
  new Failure(`--${name} takes ${choices.join(', ')}${didYouMean(given, choices)}`);

function switchState(name: string, {states = {true: true, false: false}}: FlagShape, given: string): boolean {
  if (ON.includes(given) || OFF.includes(given)) return ON.includes(given);
  if (!Object.hasOwn(states, given)) throw notAChoice(name, given, Object.keys(states));
  return states[given] === true;
}

function withValue(name: string, {value, choices}: FlagShape, given: string | undefined): string[] {
  if (given === undefined) throw new Failure(`--${name} needs a value: --${name} ${value}`);
  if (choices && !choices.includes(given)) throw notAChoice(name, given, choices);
  // meow takes a separate word that starts with a dash for a flag, and strips quotes from a value after `=`.
  return given.startsWith('-') ? [`--${name}=${given}`] : [`--${name}`, given];
}

function flagSpelled(spelling: string, table: FlagShapes, advice: string): [string, FlagShape] {
  const found = Object.entries(table).find(([name, {short, alias = name}]) =>
    [`--${name}`, `--${alias}`, short && `-${short}`].includes(spelling),
  );
  if (found) return found;
  const hint = didYouMean(spelling.replace(/^-+/, ''), Object.keys(table), '--');
  throw new Failure(`unknown flag ${spelling}${hint || `; ${advice}`}`);
}

/**
 * Rewrites the spellings that meow would read unlike kubectl: `-ojson`, `-Ay`, `--from -` and `--dry-run=none`.
 * It also refuses bad flags, because meow would end the process, which may be the UI.
 */
function respelled(argv: readonly string[], table: FlagShapes, advice: string): string[] {
  const result: string[] = [];
  const rest = [...argv];
  for (let word = rest.shift(); word !== undefined; word = rest.shift()) {
    if (word === '--') return [...result, word, ...rest];
    const [, spelling, attached = ''] = /^(--[^=]*|-.)(.*)$/s.exec(word) ?? [];
    if (!spelling) {
      result.push(word);
      continue;
    }
    const [name, flag] = flagSpelled(spelling, table, advice);
    if (flag.value) result.push(...withValue(name, flag, attached ? attached.replace(/^=/, '') : rest.shift()));
    else if (attached.startsWith('=')) result.push(`--${name}=${switchState(name, flag, attached.slice(1))}`);
    else {
      // A bare switch would take a following `true` or `false` for its value.
      result.push(`--${name}=true`);
      if (attached.startsWith('-')) throw new Failure(`unknown flag ${word}; ${advice}`);
      if (attached) rest.unshift(`-${attached}`);
    }
  }
  return result;
}

/** Of a flag that does not repeat, the last value wins. `advice` ends the message about an unknown flag. */
export function parseFlags<T extends FlagShapes>(
  argv: readonly string[],
  table: T,
  advice: string,
): {flags: FlagValues<T>; words: string[]} {
  const definitions = Object.entries(table).map(([name, {value}]): [string, AnyFlag] => [
    camelCase(name),
    {type: value ? 'string' : 'boolean', isMultiple: true},
  ]);
  const parsed = meow({
    importMeta: import.meta,
    pkg: {name: 'gatehouse'},
    argv: respelled(argv, table, advice),
    flags: Object.fromEntries(definitions),
    autoHelp: false,
    autoVersion: false,
    booleanDefault: undefined,
  });
  const given = Object.entries(table).flatMap(([name, {repeats}]) => {
    const values = parsed.flags[camelCase(name)] as unknown[];
    return values.length > 0 ? [[name, repeats ? values : values.at(-1)]] : [];
  });
  return {flags: Object.fromEntries(given), words: parsed.input};
}
