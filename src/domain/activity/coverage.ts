// What a log covers, and what of it was lost.
import {type Coverage, LOADED} from '../../core/state.ts';
import {rfc3339} from '../../kube/certificates.ts';
import {
  type FileLoss,
  type LogSummary,
  MOST_LISTED_REQUESTS,
  MOST_WORKLOAD_WRITES_OF_A_USER,
  type Overflow,
} from '../../kube/logged.ts';
import {count, some} from '../../text/words.ts';
import {when} from '../../util/collections.ts';

export const logItem = ({period, events, skipped}: LogSummary) => ({
  from: period ? rfc3339(period.first) : null,
  to: period ? rfc3339(period.last) : null,
  events,
  skipped,
});

const LOSSES: Record<FileLoss, string> = {
  'cut short': 'is cut short or damaged (copy or export it again)',
  rotated: 'has lost events to a rotation (ask again, of its folder)',
  'other format': 'is an archive or in another format that is not read (unpack it, or export it as JSON)',
  'one page': 'is one page of a search that has more results (export them all)',
};

const OVERFLOWS: Record<Overflow, string> = {
  'kinds of request': 'it has more kinds of request than are kept (narrow it with --since, or name a subject)',
  writes: `someone wrote more than ${count(MOST_WORKLOAD_WRITES_OF_A_USER, 'workload')} (narrow it with --since)`,
  requests: `only the newest ${count(MOST_LISTED_REQUESTS, 'request')} are listed (narrow it with --since)`,
  duplicates: 'it is too long for every repeated event to be noticed, so counts may be too high (read fewer files)',
};

/** Whatever the reader has lost is a gap. */
export function coverageOfLog({skipped, firstSkipped, losses, clusters, overflowed}: LogSummary): Coverage {
  const reasons = [
    ...[...losses].map(([loss, file]) => `${file} ${LOSSES[loss]}`),
    ...when(skipped > 0, `${count(skipped, 'line')} could not be read, the first in ${firstSkipped}`),
    ...when(clusters.size > 1, `it mixes the events of several clusters, ${some([...clusters].sort())} (export one)`),
    ...[...overflowed].map(part => OVERFLOWS[part]),
  ];
  return reasons.length > 0 ? {is: 'partial', namespaces: [], why: reasons.join('; ')} : LOADED;
}
