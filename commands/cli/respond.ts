// How every command that only reads gets its answer: from one cluster, or from each of several.

import type {ContextReply} from '../../src/app/fleet.ts';
import {askFleet} from '../../src/app/fleet.ts';
import type {Incomplete} from '../../src/core/query.ts';
import {answer, type Session} from '../../src/core/session.ts';
import {loadKubeconfig} from '../../src/sources/connection/kubeconfig.ts';
import {bold, dim, type Line} from '../../src/text/line.ts';
import type {Column, Listing} from '../../src/text/listing.ts';
import {groupBy, unique} from '../../src/util/collections.ts';
import {Failure} from '../../src/util/failure.ts';
import type {Invocation} from './invocation.ts';
import {clustersIn} from './open-session.ts';
import {aimed, emit, type Result, resultOf, type Table, tableLines, wantsData} from './output.ts';
import {printEscaped, progress} from './terminal.ts';

const NO_CONTEXTS = '--from reads no cluster, so it does not go with several contexts';

/** The roots of a repository are answered as several clusters are. */
async function rootsIn(paths: string[], named: string[], invocation: Invocation): Promise<string[] | undefined> {
  const {flags} = invocation;
  const roots = (await clustersIn(paths, flags, invocation)).map(({context}) => context);
  if (roots.length === 1 && (flags['all-contexts'] || named.length > 1)) throw new Failure(NO_CONTEXTS);
  if (roots.length === 1 || named.length === 1) return undefined;
  if (flags.log) throw new Failure('an audit log is of one cluster, and there are several roots; pass one --context');
  return named.length > 0 ? named : roots;
}

/** Undefined for a single cluster. */
export async function contextsIn(invocation: Invocation): Promise<string[] | undefined> {
  const {flags, env} = invocation;
  const named = unique(flags.context ?? []);
  // Only a folder can have several roots, and stdin is left for the session to read.
  if (flags.from && !flags.from.includes('-')) return rootsIn(flags.from, named, invocation);
  if (!flags['all-contexts'] && named.length < 2) return undefined;
  if (flags.from) throw new Failure(NO_CONTEXTS);
  if (flags.log) throw new Failure('an audit log is of one cluster, so --log does not go with several contexts');
  if (!flags['all-contexts']) return named;
  const all = [...loadKubeconfig({kubeconfig: flags.kubeconfig, env}).context.keys()];
  if (all.length === 0) throw new Failure('the kubeconfig has no context; set KUBECONFIG or pass --kubeconfig');
  return all;
}

export const openContext = (invocation: Invocation, context: string): Promise<Session> =>
  invocation.open({context: [context], 'all-contexts': false});

function oneTable(tables: (Table & {context: string})[]): Table {
  type Row = {row: never; of: (typeof tables)[number]};
  const columns: Column<Row>[] = [
    {title: 'CONTEXT', priority: 1, cell: ({of}) => of.context},
    ...(tables[0]?.columns ?? []).map(column => ({
      ...column,
      sortBy: undefined,
      shownIf: column.shownIf && (({row}: Row) => column.shownIf?.(row) ?? true),
      // Columns can depend on the cluster, so each row is read by its own.
      cell: ({row, of}: Row) => of.columns.find(({title}) => title === column.title)?.cell(row, of.now) ?? '',
    })),
  ];
  return {columns, rows: tables.flatMap(of => of.rows.map(row => ({row, of}))), now: 0};
}

export function merged(invocation: Invocation, replies: ContextReply<Result>[]): Result {
  const results = replies.flatMap(({context, value}) => (value ? {...value, context} : []));
  const tagged = (values: unknown[], context: string): object[] =>
    values.map(value => (typeof value === 'object' ? {...value, context} : {value, context}));
  const extras = results.flatMap(({extra = {}, context}) =>
    Object.entries(extra).flatMap(([field, value]) =>
      tagged([value ?? []].flat(), context).map(entry => ({field, entry})),
    ),
  );
  const fields = unique(results.flatMap(({extra = {}}) => Object.keys(extra)));
  const byField = groupBy(extras, ({field}) => field);
  const underItsName = ({context, summary = [], lines}: (typeof results)[number]): Line[] => {
    const own = [...summary.slice(0, -1), ...lines()];
    return own.length > 0 ? [[], [bold(context)], ...own] : [];
  };
  return {
    items: () => results.flatMap(({items, context}) => tagged(items(), context)),
    extra: Object.fromEntries(fields.map(field => [field, (byField.get(field) ?? []).map(({entry}) => entry)])),
    lines() {
      const table = tableLines(
        invocation,
        oneTable(results.flatMap(({table, context}) => (table ? {...table, context} : []))),
      );
      return [...table, ...results.flatMap(underItsName).slice(table.length > 0 ? 0 : 1)];
    },
    notes: results.flatMap(({notes = [], context}) => notes.map(note => [dim(`${context}: `), ...note])),
    incomplete: replies.flatMap(({context, value, failure = ''}) =>
      (value?.incomplete ?? [{resource: 'cluster', reason: failure}]).map(gap => ({
        ...gap,
        reason: `${context}: ${gap.reason}`,
        context,
      })),
    ),
    problem: results.some(({problem}) => problem),
  };
}

/** `document` prints one file for all the clusters, in place of lines. */
export async function respond<R extends Result>(
  invocation: Invocation,
  ask: (session: Session) => Promise<R>,
  document?: (replies: ContextReply<R>[]) => string,
): Promise<number> {
  const contexts = await contextsIn(invocation);
  const askAndAim = async (session: Session): Promise<R> => aimed(await ask(session), session.kubectlFlags);
  let replies: ContextReply<R>[];
  let result: Result;
  if (contexts) {
    const fleet = {
      contexts,
      open: (context: string) => openContext(invocation, context),
      onReply: (done: number) => progress(invocation, `${done} of ${contexts.length} clusters have answered`),
    };
    replies = await askFleet(fleet, askAndAim);
    result = merged(invocation, replies);
  } else {
    const session = await invocation.open();
    const value = await askAndAim(session);
    replies = [{context: session.context, value}];
    result = value;
  }
  return deliver(invocation, result, document?.(replies));
}

const GAPS_SHOWN = 3;

/** A cluster can have dozens of charts that were not read. The first few of each kind stand for the rest. */
function foldedGaps(incomplete: (Incomplete & {context?: string})[]): Incomplete[] {
  return [...groupBy(incomplete, ({resource, context}) => `${resource} ${context}`).values()].flatMap(gaps => {
    const [first] = gaps;
    if (!first || gaps.length <= GAPS_SHOWN + 1) return gaps;
    const rest = `${gaps.length - GAPS_SHOWN} more, which -o wide lists`;
    const reason = first.context ? `${first.context}: ${rest}` : rest;
    return [...gaps.slice(0, GAPS_SHOWN), {resource: first.resource, reason}];
  });
}

/** Prints the result, or the document in place of its lines. Resolves to the exit code. */
export function deliver(invocation: Invocation, whole: Result, document?: string): Promise<number> {
  const listsAll = wantsData(invocation) || invocation.flags.output === 'wide';
  const result = listsAll ? whole : {...whole, incomplete: foldedGaps(whole.incomplete)};
  if (document === undefined) return emit(invocation, result);
  printEscaped(invocation, document);
  return emit(
    {...invocation, flags: {...invocation.flags, output: undefined}},
    {...result, summary: undefined, table: undefined, lines: () => []},
  );
}

export async function listed<R>(invocation: Invocation, session: Session, listing: Listing<R>): Promise<Result> {
  return resultOf(invocation, listing, await answer(session, listing), session);
}

/** The same Listing as its pane shows. */
export const show = <R>(invocation: Invocation, listing: Listing<R>): Promise<number> =>
  respond(invocation, session => listed(invocation, session, listing));
