import type {State} from '../../core/state.ts';
import type {LogFilter, Tally} from '../../kube/logged.ts';
import {fields} from '../../text/blocks.ts';
import {bad, dim, warn} from '../../text/line.ts';
import {type Listing, listing, type RowFormat} from '../../text/listing.ts';
import {some} from '../../text/words.ts';
import {groupBy, sortBy, unique, when} from '../../util/collections.ts';
import {type Question, resolveQuestion, resolveType, splitTarget, type Typed} from '../rbac/question.ts';
import {canonical, shortText, user as userNamed} from '../rbac/subjects.ts';
import {actorsIn, countsItem, isStream, sourcesOf, summed} from './requests.ts';
import type {DoerItem} from './schema.ts';
import {COUNT_COLUMNS, shortCredential} from './view.ts';

/** A type that Kubernetes itself does not have matches in whatever group the log shows it in. */
export function filterFor(state: State<'discovery'>, typed: Typed): LogFilter {
  const {request} = resolveQuestion(state, typed);
  if (request.path !== undefined) return {about: {path: request.path}};
  const {resource, group, subresource, name} = request;
  const known = resolveType(state, splitTarget(typed.target).typeText).type;
  return {about: {resource, group: known || group ? group : undefined, subresource, name}};
}

/** `indirect` requests did not name what was asked about, but read or deleted it with all its like. */
function relation({request: asked}: Question, {request}: Tally): 'direct' | 'indirect' | undefined {
  // kubectl opens a WebSocket with a get, and older clients use create.
  const sameVerb =
    asked.verb === '*' || asked.verb === request.verb || (isStream(request) && /^(get|create)$/.test(asked.verb));
  if (asked.path !== undefined || request.path !== undefined) return sameVerb ? 'direct' : undefined;
  if (request.verb === 'impersonate' && asked.resource !== request.resource) return undefined;
  const onCollection = /^(list|watch|deletecollection)$/.test(request.verb);
  const comesToIt =
    onCollection &&
    (sameVerb || (asked.name !== undefined && asked.verb === (request.verb === 'deletecollection' ? 'delete' : 'get')));
  if ((asked.namespace ?? request.namespace) !== request.namespace)
    return comesToIt && !request.namespace ? 'indirect' : undefined;
  return sameVerb && !(onCollection && asked.name) ? 'direct' : comesToIt ? 'indirect' : undefined;
}

function shortName(name: string): string {
  const subject = canonical(userNamed(name));
  return subject.kind === 'ServiceAccount' ? shortText(subject) : name;
}

const format: RowFormat<DoerItem> = {
  id: ({user, verbs, count}) => `${user} ${verbs} ${count}`,
  columns: [
    {
      title: 'USER',
      priority: 1,
      cell: ({user, impersonatedBy}) =>
        impersonatedBy.length > 0
          ? warn(`${shortName(user)} (really ${some(impersonatedBy.map(shortName), 1)})`)
          : shortName(user),
    },
    ...COUNT_COLUMNS,
    {title: 'FROM', priority: 1, elastic: true, cell: ({sources}) => some(sources, 2)},
    {
      title: 'CREDENTIAL',
      priority: 2,
      elastic: true,
      cell: ({credentials}) => some(credentials.map(shortCredential), 1) || dim('-'),
    },
    {title: 'VERBS', priority: 3, cell: ({verbs}) => verbs.join(',')},
    {title: 'CREDENTIALS IN FULL', priority: 3, cell: ({credentials}) => credentials.join(' ')},
  ],
  detail: ({user, sources, credentials, denied}) =>
    fields({
      user,
      from: sources.join(', '),
      credentials: credentials.join(', '),
      refused: denied > 0 ? bad(String(denied)) : undefined,
    }),
  search: ({user}) => `${user} ${shortName(user)}`,
};

/** The log has been narrowed by `filterFor` already. */
export const whoDid = (typed: Typed): Listing<DoerItem> =>
  listing({
    needs: ['log'],
    wants: ['discovery'],
    format,
    empty: 'The log has no such request.',
    run(state) {
      const question = resolveQuestion(state, typed);
      const found = actorsIn(state).flatMap(actor =>
        [...actor.tallies.values()].map(tally => ({actor, tally, is: relation(question, tally)})),
      );
      function rowsOf(wanted: string): DoerItem[] {
        const rows = [
          ...groupBy(
            found.filter(({is}) => is === wanted),
            ({actor}) => actor.user,
          ),
        ].map(([user, own]) => {
          const tallies = own.map(({tally}) => tally);
          return {
            user,
            impersonatedBy: unique(own.flatMap(({actor}) => actor.impersonatedBy ?? [])).sort(),
            ...countsItem(summed(tallies)),
            sources: sourcesOf(tallies),
            credentials: unique(tallies.flatMap(({credentials}) => credentials)).sort(),
            verbs: unique(tallies.map(({request}) => request.verb)).sort(),
          };
        });
        return sortBy(
          rows,
          ({count}) => -count,
          ({user}) => user,
        );
      }
      const indirect = rowsOf('indirect');
      return {
        rows: rowsOf('direct'),
        asides: [
          {
            field: 'indirect',
            title: 'Reached it with all its like, by a request for the whole collection',
            rows: indirect,
          },
        ],
        notes: [
          ...question.notes.map(note => [warn(note.replace('the server lists', 'Kubernetes itself has'))]),
          ...when(indirect.length > 0, [
            warn(
              `Also by ${some(unique(indirect.flatMap(({verbs}) => verbs)))} of the collection: ${some(
                indirect.map(({user}) => user),
                5,
              )}.`,
            ),
          ]),
        ],
      };
    },
  });
