import type {Subject} from '../../kube/objects.ts';
import {refOf, refText} from '../../kube/ref.ts';
import {fields} from '../../text/blocks.ts';
import {bad, dim, good, type Span, warn} from '../../text/line.ts';
import {type Listing, listing, type RowFormat} from '../../text/listing.ts';
import {MINUTE, moment, since, span} from '../../text/time.ts';
import {scopePhrase, scopeText} from '../rbac/grants.ts';
import {shortText} from '../rbac/subjects.ts';
import {GRANT_KINDS, isInForce, type Lent, lentIn} from './listing.ts';
import type {LentItem} from './schema.ts';
import type {Loan} from './steps.ts';
import {hasTimer, TIMER_KINDS, type Timing, timingOf} from './timers.ts';

type LentRow = Lent & {timing: Timing};

function endsCell(row: LentRow, now: number): Span {
  const {state, until, outlived, timing} = row;
  if (outlived) return bad('overdue');
  if (timing.is === 'changed' && isInForce(row, now)) return bad('timer changed');
  if (state !== 'active') return warn(state);
  return until ? good(`in ${span(since(until, now))}`) : warn('unknown');
}

const holderCell = ({credential, subject}: LentRow): Span | string =>
  credential === 'none' && subject ? shortText(subject) : dim('kubeconfig');

const TIMER_WORDS = {set: 'set', none: 'none', unknown: 'it could not be read'};

const format: RowFormat<LentRow> = {
  id: ({name, binding, account}) => `${name} ${binding && refText(binding)} ${account?.name}`,
  columns: [
    {title: 'NAME', priority: 1, cell: ({name}) => name},
    {title: 'TO', priority: 1, cell: holderCell},
    {title: 'ROLE', priority: 1, cell: ({role}) => role?.name ?? dim('-')},
    {title: 'SCOPE', priority: 1, cell: ({namespace, role}) => (role ? scopeText(namespace ?? undefined) : dim('-'))},
    {title: 'ENDS', priority: 1, cell: endsCell},
    {title: 'BY', priority: 1, cell: ({by}) => by ?? ''},
    {title: 'REASON', priority: 1, elastic: true, cell: ({reason}) => reason ?? ''},
    {title: 'UNTIL', priority: 2, cell: ({until}) => until ?? ''},
    {title: 'CREDENTIAL', priority: 2, cell: ({credential}) => credential},
  ],
  detail: ({role, subject, by, reason, until, timing}, now) =>
    fields({
      until: until ? moment(until, now) : 'unknown: its marks were removed',
      timer: timing.is === 'changed' ? timing.how : TIMER_WORDS[timing.is],
      role: role && refText(role),
      by,
      reason,
      as: subject && refText(subject),
    }),
  item: ({binding: _binding, account: _account, ownScope: _ownScope, timing, ...item}): LentItem => ({
    ...item,
    timer: timing.is,
  }),
  ref: ({binding}) => binding && refOf(binding),
  namespace: ({namespace}) => namespace ?? undefined,
  search: ({name, subject, role, by, reason}) => `${name} ${subject?.name} ${role?.name} ${by} ${reason}`,
};

export const grantsListing = (namespace?: string): Listing<LentRow> =>
  listing({
    needs: GRANT_KINDS,
    wants: TIMER_KINDS,
    alsoNeeds: state => (lentIn(state, 0).some(hasTimer) ? ['grantTimers' as const] : []),
    within: namespace,
    every: MINUTE,
    format,
    empty: 'Nobody has temporary access.',
    run: (state, now) => ({rows: lentIn(state, now).map(lent => ({...lent, timing: timingOf(state, lent, now)}))}),
  });

export function lentUntilText(loan: Loan, {subject, until}: {subject: Subject; until: string}, now: number): string {
  return `${shortText(subject)} has ${loan.role.name} ${scopePhrase(loan.namespace)} until ${moment(until, now)}.`;
}
