import {only} from '../../core/state.ts';
import {bullets, fields, labelled, section} from '../../text/blocks.ts';
import {adviceLines, linesText, scriptLines} from '../../text/commands.ts';
import {accent, bad, bold, dim, good, type Line, marker, type Span, warn} from '../../text/line.ts';
import {type Listing, listing, type RowFormat} from '../../text/listing.ts';
import {SECOND} from '../../text/time.ts';
import {when} from '../../util/collections.ts';
import {checking, type JoinRow} from './check.ts';
import {JOIN_NEEDS, JOIN_WANTS, type JoinArgs} from './context.ts';
import type {JoinItem} from './schema.ts';
import type {Lesson} from './walkthrough.ts';

const STATUS_SPANS = {ok: good('✓ ok'), broken: bad('✗ broken'), unknown: warn('? unknown')};

export const waitingLines = ({stops = [], releases = []}: JoinRow): Line[] => [
  ...section('The fix stops these requests first', bullets(stops)),
  ...section('The fix approves these requests, so first deny any that you do not expect', bullets(releases)),
];

const lessonLines = ({who, calls, trust, byHand}: Lesson): Line[] =>
  fields({who, calls, trust, 'by hand': adviceLines(byHand)[0]});

const hintLines = ({hint}: JoinRow): Line[] => (hint ? adviceLines(hint) : []);

const under = (label: string, lines: Line[]): Line[] => labelled(dim(label.padEnd(10)), lines);

/** A small panel shows only the first lines, so a fault and its fix come before the lesson. */
function detail(row: JoinRow): Line[] {
  const {lesson, facts, fixSteps = [], status} = row;
  const normally = under('Normally', [[lesson.normally]]);
  const here = under('Here', [[row.detail], ...hintLines(row)]);
  const rest = [...waitingLines(row), [], ...lessonLines(lesson)];
  if (status !== 'broken') return [...normally, ...here, ...rest];
  if (fixSteps.length === 0) return [...here, ...under('Fix', scriptLines(row.fix)), ...normally, ...rest];
  const byKey = ['Press ', bold('f', 'accent'), ` to ${fixSteps.map(({says}) => says).join(', and ')}.`];
  return [
    ...under('Here', [[facts[0] ?? ''], ...hintLines(row)]),
    ...under('Fix', [byKey]),
    ...normally,
    ...under(
      'Also',
      facts.slice(1).map(fact => [fact]),
    ),
    ...section('The same fix by hand', scriptLines(row.fix)),
    ...rest,
  ];
}

export const joinItem = (row: JoinRow, aim: readonly string[]): JoinItem => {
  const {id, status, detail, fix, reached, releases, stops} = row;
  return {id, status, detail, fix: linesText(scriptLines(fix), aim), reached, releases, stops};
};

function stepCell({id, reached}: JoinRow): Span | string {
  if (reached === undefined) return id;
  return reached ? accent(`● ${id}`) : `○ ${id}`;
}

const format: RowFormat<JoinRow> = {
  id: ({id}) => id,
  columns: [
    {title: 'STEP', priority: 1, cell: stepCell},
    {title: 'STATUS', priority: 1, cell: ({status}) => STATUS_SPANS[status]},
    {title: 'DETAIL', priority: 1, elastic: true, cell: ({detail}) => detail},
  ],
  detail,
  item: joinItem,
  search: ({id, status, detail}) => `${id} ${status} ${detail}`,
};

/** The command's answer. A table would cut the evidence short. */
export function joinLines(rows: JoinRow[], withLessons: boolean): Line[] {
  const stepLine = ({id, status, detail}: JoinRow): Line => {
    const span = STATUS_SPANS[status];
    return [marker(`${id}:`.padEnd(12)), marker({...span, text: span.text.padEnd(11)}), detail];
  };
  const taught = ({id, lesson}: JoinRow): Line[] => section(id, [[lesson.normally], ...lessonLines(lesson)]);
  return [
    ...rows.map(stepLine),
    ...(withLessons ? rows.flatMap(taught) : []),
    ...rows.flatMap(row => [
      ...waitingLines(row),
      ...section(`To fix ${row.id}`, scriptLines(row.fix)),
      ...section('Also', hintLines(row)),
    ]),
  ];
}

export const joinListing = (args: JoinArgs): Listing<JoinRow> =>
  listing({
    needs: [...JOIN_NEEDS, ...when(args.controlPlane, 'kubeadmCerts' as const)],
    wants: [...JOIN_WANTS, 'joinEndpoint'],
    every: 2 * SECOND,
    format,
    empty: '',
    *run(state, now) {
      const loading = [...JOIN_NEEDS, ...JOIN_WANTS].some(kind => state[kind].coverage.is === 'loading');
      const following = [...when(args.tokenId, `token ${args.tokenId}`), ...when(args.node, `node ${args.node}`)];
      return {
        rows: loading ? [] : yield* checking(state, now, args, only(state.joinEndpoint)),
        notes: when(following.length > 0, [
          dim(`Following ${following.join(' and ')}. ● marks what it has done; ✓ and ✗, what works now.`),
        ]),
      };
    },
  });
