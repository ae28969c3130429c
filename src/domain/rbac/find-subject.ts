import {type Query, query} from '../../core/query.ts';
import {itemsOf, type State} from '../../core/state.ts';
import type {Subject} from '../../kube/objects.ts';
import {keyOf, refText} from '../../kube/ref.ts';
import {didYouMean, some} from '../../text/words.ts';
import {uniqueBy} from '../../util/collections.ts';
import {Failure} from '../../util/failure.ts';
import {principals, RBAC_KINDS, type RbacKind} from './grants.ts';
import {account, canonical, group, isSubjectText, parseSubject, shortText, user} from './subjects.ts';

const SUBJECT_KINDS = [...RBAC_KINDS, 'accounts', 'awsAuth', 'openshiftGroups', 'log'] as const;

const knownSubjects = (state: State<RbacKind | (typeof SUBJECT_KINDS)[number]>): Subject[] => [
  ...principals(state).values.map(({subject}) => subject),
  ...itemsOf(state.accounts).map(account),
  ...[
    ...itemsOf(state.awsAuth).flatMap(({identities}) => identities.map(({username}) => username)),
    ...itemsOf(state.openshiftGroups).flatMap(({users}) => users),
  ].map(user),
  ...itemsOf(state.log).flatMap(({actors}) =>
    [...actors.values()].flatMap(actor => [canonical(user(actor.user)), ...actor.groups.map(group)]),
  ),
];

/** A SUBJECT, or a bare name that only one subject has. */
export const findSubject = (typed: string): Query<Subject> =>
  isSubjectText(typed)
    ? query({needs: [], run: () => parseSubject(typed)})
    : query({
        needs: [],
        wants: SUBJECT_KINDS,
        run(state) {
          const known = knownSubjects(state);
          const [found, ...others] = uniqueBy(
            known.filter(subject => subject.name === typed || keyOf(subject) === typed),
            refText,
          );
          if (found && others.length === 0) return found;
          throw new Failure(
            found
              ? `"${typed}" could be ${some([found, ...others].map(shortText), 8)}; write one of those`
              : `"${typed}" is not a subject that is known here${
                  didYouMean(
                    typed,
                    known.map(({name}) => name),
                  ) || '; write User/NAME, Group/NAME or ServiceAccount/NS/NAME'
                }`,
          );
        },
      });
