import {keyOf, refOf} from '../../kube/ref.ts';
import {fields} from '../../text/blocks.ts';
import {adviceLines} from '../../text/commands.ts';
import {bad, dim, type Span, warn} from '../../text/line.ts';
import {type Listing, listing, type RowFormat} from '../../text/listing.ts';
import {MINUTE, moment, since, span} from '../../text/time.ts';
import {bySoonest, EXPIRY_SOURCES, type ExpiryRow, endingsIn, SOON} from './listing.ts';
import type {ExpiryItem} from './schema.ts';

function endsCell({expires, outage}: ExpiryRow, now: number): Span | string {
  if (expires === null) return warn('never');
  const passed = since(expires, now);
  if (passed >= 0) return outage ? bad(`${span(passed)} ago`) : dim(`${span(passed)} ago`);
  return outage && -passed < SOON ? warn(`in ${span(passed)}`) : `in ${span(passed)}`;
}

const format: RowFormat<ExpiryRow> = {
  id: ending => `${ending.kind} ${keyOf(ending)} ${ending.what}`,
  columns: [
    {title: 'ENDS', priority: 1, cell: endsCell, sortBy: bySoonest},
    {title: 'NAME', priority: 1, cell: keyOf},
    {title: 'WHAT', priority: 1, elastic: true, keep: 34, cell: ({what}) => what},
    {title: 'AT', priority: 2, cell: ({expires}) => expires ?? ''},
    {title: 'KIND', priority: 2, cell: ({kind}) => kind},
  ],
  detail: ({what, expires, outage, renew, renewed}, now) => [
    ...fields({
      what,
      ends: expires ? moment(expires, now) : 'never',
      after: renewed ? 'it is renewed by itself' : outage,
    }),
    ...(renew ? adviceLines(renew) : []),
  ],
  item: ({outage: _, renew: __, ...item}): ExpiryItem => item,
  ref: refOf,
  namespace: ({namespace}) => namespace,
  search: ending => `${keyOf(ending)} ${ending.kind} ${ending.what}`,
};

export const expiryListing: Listing<ExpiryRow> = listing({
  ...EXPIRY_SOURCES,
  every: MINUTE,
  format,
  empty: 'Nothing with an end was found.',
  *run(state, now) {
    return {
      rows: yield* endingsIn(state, now),
      notes: [
        [dim('Certificates issued over an hour ago are missing here, because Kubernetes has deleted their requests.')],
      ],
    };
  },
});
