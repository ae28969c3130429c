// What a repository deploys from elsewhere cannot be read, and an accepted-findings file can say that this is known.
import type {Gap} from '../../core/query.ts';
import {refText} from '../../kube/ref.ts';
import {uniqueBy} from '../../util/collections.ts';
import {type Acceptance, isCurrent, matches} from './accepted.ts';

/** The `rule` of an entry that accepts a gap. */
const NOT_READ = 'not-read';

export const acceptsGap = ({rule}: Acceptance): boolean => rule === NOT_READ;

export function openGaps(gaps: readonly Gap[], entries: readonly Acceptance[], now: number): Gap[] {
  const patterns = entries.filter(entry => acceptsGap(entry) && isCurrent(entry, now)).map(({object}) => object);
  return gaps.filter(({unread}) => !unread || !patterns.some(pattern => matches(pattern, refText(unread.object))));
}

/** The entries that would accept these gaps. What is broken is to be mended, and gets none. */
export const entriesFor = (gaps: readonly Gap[]): Acceptance[] =>
  uniqueBy(
    gaps.flatMap(({unread}) =>
      unread && !unread.isBroken
        ? {rule: NOT_READ, object: refText(unread.object), reason: 'not read when this file was made'}
        : [],
    ),
    ({object}) => object,
  );
