import {mapQuery} from '../../../core/query.ts';
import type {Listing} from '../../../text/listing.ts';
import {whoCan} from '../../escalation/view/who-can.ts';
import {ruleFor} from '../../rbac/atoms.ts';
import {ruleAllows} from '../../rbac/matcher.ts';
import {resolveQuestion, type Typed} from '../../rbac/question.ts';
import {canonical} from '../../rbac/subjects.ts';
import type {WhoRow} from '../../rbac/who-can.ts';
import {lastUse, logOf} from '../requests.ts';
import {lastUsedColumn} from './common.ts';

type UsedRow = WhoRow & {lastUsed?: string | null};

/** who-can, and where there is a log, when each subject last made such a request. */
export function whoCanAndDid(typed: Typed): Listing<UsedRow> {
  const plain = whoCan(typed);
  const {columns, item} = plain.format;
  return {
    ...plain,
    ...mapQuery({...plain, wants: [...(plain.wants ?? []), 'log']}, (value, _, state) => {
      if (!logOf(state)) return value;
      const {request: asked} = resolveQuestion(state, typed);
      const like = ruleFor(asked);
      const dated = (row: WhoRow): UsedRow => ({
        ...row,
        lastUsed: lastUse(
          state,
          canonical(row.subject),
          request => ruleAllows(like, request) && (asked.namespace ?? request.namespace) === request.namespace,
        ),
      });
      // Those who get there indirectly make other requests than this one, so they have no last use.
      const asides = value.asides?.map(aside =>
        aside.field === 'limited' ? {...aside, rows: aside.rows.map(dated)} : aside,
      );
      return {...value, rows: value.rows.map(dated), asides};
    }),
    format: {
      ...plain.format,
      columns: columns.toSpliced(
        2,
        0,
        lastUsedColumn<UsedRow>(({lastUsed}) => lastUsed),
      ),
      item: (row: UsedRow) => ({...(item?.(row, []) as object), lastUsed: row.lastUsed}),
    },
  };
}
