// What a file in commands/definitions declares. The command line, the UI's `:`, help, completion and the docs read it.
import type {ZodType} from 'zod';
import type {KeyBinding, Ui} from '../../components/state/screen.ts';
import type {Planning} from '../../src/core/planning.ts';
import type {Session} from '../../src/core/session.ts';
import type {Listing, Rows} from '../../src/text/listing.ts';
import type {FlagTable} from './flags.ts';
import type {CommandLine, Invocation, LogUse} from './invocation.ts';
import type {Result} from './output.ts';

/** A command line, and the cluster that it is put to. */
export type CommandInSession<F extends FlagTable> = CommandLine<F> & {session: Session; inUi?: true};

export type CommandDefinition<F extends FlagTable = FlagTable, Row = unknown> = {
  name: string;
  /** `[X]` is optional and `X…` repeats. */
  args?: string;
  summary: string;
  /** Beyond the flags of every command. */
  flags?: F;
  /** Beyond table, wide, json and yaml. */
  outputs?: string[];
  examples: string[];
  /** The shape of its JSON, which `npm run docs` puts in docs/schemas. */
  schema?: ZodType;
  /** The words that the shell offers for its first argument. */
  firstArguments?: readonly string[];
  /** Its arguments may be bootstrap tokens. Those of any other command have every credential masked. */
  takesTokens?: true;
  /** After `:`, the rest of the line is its one argument, whatever quotes and dashes that holds. */
  takesPastedText?: true;
  /** Its arguments are a request, whose answer differs by namespace. So `:` asks it in the UI's namespace. */
  takesRequest?: true;
  /** It writes only when it is given arguments. */
  listsWithoutArguments?: true;
  /** It cannot answer without an audit log. */
  needsLog?: true;
  /** What it needs of the audit log, if one is given. */
  log?(line: CommandLine<F>): LogUse;
  /** Throws a Failure for bad usage, before anything is read. */
  check?(line: CommandLine<F>): void;

  /** The question and its view. The command line prints it, and `:` opens it. */
  listing?(question: CommandInSession<F>): Listing<Row> | Promise<Listing<Row>>;
  /** Changes what the command line prints of the listing, where that is more than its table. */
  present?(
    result: Result,
    answered: CommandInSession<F> & {listing: Listing<Row>; value: Rows<Row>},
  ): Result | Promise<Result>;
  /** The keys of the listing's screen, in place of those for subjects. */
  keys?(line: CommandLine<F>): KeyBinding<Row>[];
  /** The write. Both front ends guard it, confirm it and apply it. */
  plan?(question: CommandInSession<F>): Planning | Promise<Planning>;

  /** The command line's own way, in place of `listing` or `plan`. It resolves to the exit code. */
  run?(invocation: Invocation<F>): Promise<number>;
  /** The UI's own way, in place of `listing` or `plan`. */
  open?(ui: Ui, line: CommandLine<F>): unknown;
  /** Candidates for the last word after `:`. */
  complete?(ui: Ui, words: string[]): readonly string[];
};

/** Gives the definition's functions the types of its own flags and rows. */
export const command = <const F extends FlagTable, Row>(definition: CommandDefinition<F, Row>): CommandDefinition =>
  definition as unknown as CommandDefinition;
