import type {State} from '../../core/state.ts';
import {keyOf, type Ref, refOf, refText} from '../../kube/ref.ts';
import {fields} from '../../text/blocks.ts';
import {bad, bold, dim, good, type Line, plainText, warn} from '../../text/line.ts';
import {type Listing, listing, type RowFormat, type Rows} from '../../text/listing.ts';
import {type Tree, treeLines} from '../../text/tree.ts';
import {didYouMean} from '../../text/words.ts';
import {when} from '../../util/collections.ts';
import {Failure} from '../../util/failure.ts';
import {logOf} from '../activity/requests.ts';
import {TRACE_NEEDS, TRACE_WANTS, type TraceKind} from './kinds.ts';
import {type Link, walk} from './link.ts';
import type {TraceItem} from './schema.ts';
import {type Start, startText} from './start.ts';
import {Tracer} from './trace.ts';

/** `between` holds the links between the start and this one. */
export type TraceRow = {link: Link; from?: Link; between: Link[]; branch: string};

const SHORT_KINDS: Record<string, string> = {CertificateSigningRequest: 'csr', ServiceAccount: 'sa'};

/** As --keep takes it. */
export const linkText = (link: Ref): string => `${SHORT_KINDS[link.kind] ?? link.kind.toLowerCase()}/${keyOf(link)}`;

const isCredential = ({kind}: Link): boolean =>
  /^(Token|Certificate|AccountToken|Secret|User|Group|ServiceAccount)$/.test(kind);

function statusOf(link: Link) {
  if (link.works === null) return warn('unknown');
  if (link.request) return link.works ? bad('waiting') : dim(link.request.stored ? link.request.state : 'gone');
  return link.works ? bad(isCredential(link) ? 'works' : 'exists') : good(isCredential(link) ? 'ended' : 'gone');
}

const treeOf = (link: Link): Tree => ({
  line: [bold(linkText(link)), ...when(link.guess, warn(' (a guess)')), '  ', statusOf(link)],
  notes: [[dim(link.evidence)]],
  children: link.children.map(treeOf),
});

export const traceLines = ([root]: TraceRow[]): Line[] => (root ? treeLines(treeOf(root.link)) : []);

const bare = ({children}: Link): Tree => ({line: [], children: children.map(bare)});

export function traceOf(state: State<TraceKind>, now: number, start: Start): Link {
  const root = new Tracer(state, now).from(start);
  if (root) return root;
  const name = start.is === 'csr' ? start.name : '';
  throw new Failure(
    `nothing is known of ${startText(start)}${didYouMean(name, state.csrs.items.keys(), 'csr/') || '; Kubernetes deletes a request an hour after it is issued, so pass --log'}`,
  );
}

export function unknownTo(state: State<'log'>, links: Link[]): string[] {
  if (!logOf(state))
    return [
      'Without an audit log (--log), what these credentials did is unknown, and so are certificates issued over an hour ago.',
    ];
  return [
    ...when(
      links.some(({request}) => request && !request.stored && !request.askedFor()),
      'The log has no bodies of certificate requests, so what they were for is a guess or unknown; gatehouse help logs has a policy that keeps them.',
    ),
    'Only the period of the log is known, and only what went through the API server.',
  ];
}

const format: RowFormat<TraceRow> = {
  id: ({link, from}) =>
    `${from ? refText(from) : ''} ${refText(link)} ${link.expires ?? link.write?.first ?? link.request?.time ?? link.evidence}`,
  columns: [
    {
      title: 'WHAT CAME FROM IT',
      priority: 1,
      cell: ({link, branch}) => `${branch}${linkText(link)}${link.guess ? ' (a guess)' : ''}`,
    },
    {title: 'NOW', priority: 1, cell: ({link}) => statusOf(link)},
    {title: 'EVIDENCE', priority: 2, elastic: true, cell: ({link}) => link.evidence},
  ],
  detail: ({link, from}) => fields({found: linkText(link), from: from && linkText(from), evidence: link.evidence}),
  item: ({link, from}): TraceItem => ({
    ...refOf(link),
    from: from ? refOf(from) : null,
    evidence: link.evidence,
    works: link.works,
    guess: link.guess !== undefined,
    expires: link.expires,
  }),
  ref: ({link}) =>
    link.kind === 'Token'
      ? {kind: 'Secret', namespace: 'kube-system', name: `bootstrap-token-${link.name}`}
      : refOf(link),
  search: ({link}) => `${linkText(link)} ${link.evidence}`,
};

export const traceListing = (start: Start): Listing<TraceRow> =>
  listing({
    needs: TRACE_NEEDS,
    wants: TRACE_WANTS,
    format,
    empty: '',
    run(state, now): Rows<TraceRow> {
      if (TRACE_NEEDS.some(kind => state[kind].coverage.is === 'loading')) return {rows: []};
      const root = traceOf(state, now, start);
      const branches = treeLines(bare(root)).map(plainText);
      const trail = new Map<Link | undefined, Link[]>();
      const rows = [...walk(root)].map(({link, from}, at): TraceRow => {
        const between = trail.get(from) ?? [];
        trail.set(link, from ? [...between, link] : []);
        return {link, from, between, branch: branches[at] ?? ''};
      });
      const unknown = unknownTo(
        state,
        rows.map(({link}) => link),
      );
      return {rows, notes: unknown.map(note => [warn(note)]), extra: {unknown}};
    },
  });
