// Columns and lines that the answers from a log share.
import type {RequestOutcome} from '../../../kube/logged.ts';
import {bad, dim, warn} from '../../../text/line.ts';
import type {Column} from '../../../text/listing.ts';
import {age} from '../../../text/time.ts';
import type {CountsItem} from '../counts.ts';

export const OUTCOME_WORDS: Record<RequestOutcome, string> = {
  done: 'done',
  dryRun: 'dry run',
  rejected: 'rejected',
  failed: 'failed',
  denied: 'refused',
  undecided: 'turned away',
};

type Ends = Partial<Record<RequestOutcome, number>>;

const endsText = (ends: Ends): string =>
  Object.entries(ends)
    .flatMap(([outcome, count]) =>
      outcome !== 'done' && count ? `${count} ${OUTCOME_WORDS[outcome as RequestOutcome]}` : [],
    )
    .join(', ');

export const notDoneText = ({outcomes, denied, undecided}: CountsItem): string =>
  endsText({denied, ...outcomes, undecided});

export const LAST_COLUMN: Column<CountsItem> = {title: 'LAST', priority: 1, whole: true, cell: ({last}) => last};

export const COUNT_COLUMNS: Column<CountsItem>[] = [
  {title: 'DONE', priority: 1, cell: ({outcomes}) => String(outcomes.done), sortBy: ({outcomes}) => outcomes.done},
  {
    title: 'REFUSED',
    priority: 1,
    cell: ({denied}) => (denied > 0 ? bad(String(denied)) : dim('0')),
    sortBy: ({denied}) => denied,
  },
  {
    title: 'NO EFFECT',
    priority: 1,
    cell({outcomes, undecided}) {
      const text = endsText({...outcomes, undecided});
      return text ? warn(text) : dim('0');
    },
    sortBy: ({count, outcomes, undecided}) => count - outcomes.done + undecided,
  },
  {title: 'FIRST', priority: 2, whole: true, cell: ({first}) => first},
  LAST_COLUMN,
];

export const lastUsedColumn = <R>(lastUsed: (row: R) => string | null | undefined): Column<R> => ({
  title: 'LAST USED',
  priority: 1,
  shownIf: row => lastUsed(row) !== undefined,
  cell(row, now) {
    const time = lastUsed(row);
    if (time === undefined) return '';
    return time ? `${age(time, now)} ago` : dim('not in log');
  },
  sortBy: row => lastUsed(row) ?? '',
});

export const shortCredential = (id: string): string => id.replace(/^((?:X509SHA256|JTI)=.{8}).+/, '$1…');
