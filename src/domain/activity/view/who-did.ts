import {fields} from '../../../text/blocks.ts';
import {dim, type Line, warn} from '../../../text/line.ts';
import {type Column, type Listing, listing, type RowFormat} from '../../../text/listing.ts';
import {age} from '../../../text/time.ts';
import {some} from '../../../text/words.ts';
import {when} from '../../../util/collections.ts';
import type {Typed} from '../../rbac/question.ts';
import {canonical, shortText, user as userNamed} from '../../rbac/subjects.ts';
import type {DoerItem} from '../schema.ts';
import {findDoers, type Grouping, type WayOfDoing, type WhoDid} from '../who-did.ts';
import {COUNT_COLUMNS, LAST_COLUMN, notDoneText, shortCredential} from './common.ts';

const WAYS: Record<WayOfDoing, string> = {
  direct: 'by that request',
  collection: 'by a request for the whole collection',
  namespace: 'by deleting the namespace',
  subresource: 'by a request for the subresource of that name',
  eviction: 'by an eviction',
  scale: 'by scaling',
  edit: 'by a patch in place of an update, or the reverse',
  account: 'by impersonating a ServiceAccount',
};

function shortName(name: string): string {
  const subject = canonical(userNamed(name));
  return subject.kind === 'ServiceAccount' ? shortText(subject) : name;
}

function doerText({user, impersonatedBy: [realUser]}: DoerItem, nameOf = (name: string) => name): string {
  return realUser === undefined ? nameOf(user) : `${nameOf(user)} (really ${nameOf(realUser)})`;
}

const waysText = (ways: readonly WayOfDoing[]): string => ways.map(way => WAYS[way]).join(', or ');
const isIndirect = ({through}: DoerItem): boolean => through.length > 0;
const byText = ({verbs, through}: DoerItem): string => `${verbs.join(',')} ${through.join(',')}`;

const MARKING_COLUMN: Column<DoerItem> = {
  title: 'BY',
  priority: 1,
  elastic: true,
  keep: 'indirect…'.length,
  cell: row => (isIndirect(row) ? warn(`indirect: ${byText(row)}`) : ''),
};

/** An age is shorter than a time, which leaves room for the mark and for whole names in 80 columns. */
const LAST_AS_AGE: Column<DoerItem> = {
  title: 'LAST',
  priority: 1,
  cell: ({last}, now) => `${age(last, now)} ago`,
  sortBy: ({last}) => last,
};

/** A command prints the indirect rows in a table of their own, and the UI shows them among the others. */
type TableChoice = 'two tables' | 'one table';

const MIDDLE_COLUMNS: Record<TableChoice, Column<DoerItem>[]> = {
  'two tables': [{title: 'BY', priority: 1, shownIf: isIndirect, cell: byText}, ...COUNT_COLUMNS],
  'one table': [MARKING_COLUMN, ...COUNT_COLUMNS.map(column => (column === LAST_COLUMN ? LAST_AS_AGE : column))],
};

const formatFor = (layout: TableChoice): RowFormat<DoerItem> => ({
  id: ({user, impersonatedBy, through}) => JSON.stringify([user, impersonatedBy, through]),
  columns: [
    {
      title: 'USER',
      priority: 1,
      cell: row => (row.impersonatedBy.length > 0 ? warn(doerText(row, shortName)) : shortName(row.user)),
    },
    ...MIDDLE_COLUMNS[layout],
    {title: 'FROM', priority: 2, elastic: true, cell: ({sources}) => some(sources, 2)},
    {
      title: 'CREDENTIAL',
      priority: 2,
      elastic: true,
      cell: ({credentials}) => some(credentials.map(shortCredential), 1) || dim('-'),
    },
    {title: 'VERBS', priority: 3, cell: ({verbs}) => verbs.join(',')},
    {title: 'CREDENTIALS IN FULL', priority: 3, cell: ({credentials}) => credentials.join(' ')},
  ],
  detail: row =>
    fields({
      user: doerText(row),
      how: isIndirect(row) ? `indirectly, ${waysText(row.through)}` : 'directly',
      verbs: row.verbs.join(', '),
      done: String(row.outcomes.done),
      'not done': notDoneText(row) || undefined,
      first: row.first,
      last: row.last,
      from: row.sources.join(', '),
      credentials: row.credentials.join(', '),
    }),
  search: row => `${doerText(row)} ${doerText(row, shortName)}`,
});

function indirectNote({way, doers}: WhoDid['ways'][number]): Line[] {
  const names = doers.filter(({outcomes}) => outcomes.done > 0).map(doer => doerText(doer));
  // A selector may have left the object out, or the object may not have existed yet.
  const did = way === 'collection' ? 'may have done' : 'did';
  return when(names.length > 0, [warn(`These ${did} it ${WAYS[way]}: ${some(names, 5)}.`)]);
}

/** The log has been narrowed by `filterFor` already. */
export const whoDid = (typed: Typed, layout: TableChoice, grouping: Grouping): Listing<DoerItem> =>
  listing({
    needs: ['log'],
    wants: ['discovery'],
    format: formatFor(layout),
    empty: 'Nobody in the log made exactly that request.',
    run(state) {
      const {direct, indirect, ways, takenAsSubresource, notes} = findDoers(state, typed, grouping);
      const how = waysText(ways.map(({way}) => way));
      const did = indirect.some(({outcomes}) => outcomes.done > 0) ? 'Did' : 'Only tried';
      return {
        rows: direct,
        asides: [{field: 'indirect', title: `${did} it indirectly, ${how}`, rows: indirect}],
        notes: [
          ...notes.map(note => [warn(note)]),
          ...when(takenAsSubresource, [
            warn(`"${takenAsSubresource}" is taken as the subresource, and not as a name.`),
          ]),
          ...ways.flatMap(indirectNote),
        ],
      };
    },
  });
