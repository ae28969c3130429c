import {lacks} from '../../core/query.ts';
import type {State} from '../../core/state.ts';
import {refOf, refText} from '../../kube/ref.ts';
import {atMost, bullets, fields, section} from '../../text/blocks.ts';
import {bad, dim, warn} from '../../text/line.ts';
import {type Listing, listing, type RowFormat} from '../../text/listing.ts';
import {MINUTE} from '../../text/time.ts';
import {some} from '../../text/words.ts';
import {sortBy, uniqueBy, when} from '../../util/collections.ts';
import {filterEach, mapEach, type Work} from '../../util/work.ts';
import {lastUse} from '../activity/requests.ts';
import {lastUsedColumn} from '../activity/view.ts';
import {isPersonIn} from '../distributions/is-person.ts';
import {PATH_KINDS, PATH_WANTS, type PathKind} from '../escalation/kinds.ts';
import type {Chain} from '../escalation/moves.ts';
import {stepLines} from '../escalation/paths.ts';
import {searching} from '../escalation/search.ts';
import {authorizerNotes} from '../rbac/authorizer.ts';
import {isDefaultGrant} from '../rbac/defaults.ts';
import {type Bound, boundTo, isAdmin, principals, RBAC_KINDS, roleIsMissing, scopePhrase} from '../rbac/grants.ts';
import {roleInWords} from '../rbac/in-words.ts';
import {group, identityOf, isEveryone, MASTERS} from '../rbac/subjects.ts';
import {DIRECTORY_KINDS, directory} from './directory.ts';
import {LEVELS, type Level, levelOf, reachText} from './reach.ts';
import type {PersonItem} from './schema.ts';

const PEOPLE_SOURCES = {
  needs: RBAC_KINDS,
  wants: [...PATH_KINDS, ...PATH_WANTS, ...DIRECTORY_KINDS, 'authorizer'],
} as const;
export type PeopleKind = PathKind | (typeof DIRECTORY_KINDS)[number];

/** `held` includes what comes through the groups that it is known to be in. */
export type Person = PersonItem & {held: (Bound & {level: Level; through?: string})[]; chain?: Chain};

function* peopleIn(state: State<PeopleKind>, now: number): Work<Person[]> {
  const entries = yield* directory.work(state);
  const search = yield* searching(state, now);
  const bound = yield* filterEach(
    principals(state).values,
    ({subject, bound}) =>
      subject.kind !== 'ServiceAccount' && bound.some(({binding}) => !isDefaultGrant(state, binding, subject)),
  );
  const subjects = yield* filterEach(
    uniqueBy(
      [...bound, ...entries.values].map(({subject}) => subject),
      refText,
    ),
    subject =>
      isPersonIn(state, subject) &&
      !isEveryone(subject) &&
      subject.name !== MASTERS &&
      !/^(system:node:|system:serviceaccount:|gatehouse:grant:)/.test(subject.name),
  );
  const pathsAreKnown = !lacks(state, PATH_KINDS);
  const people = yield* mapEach(subjects, (subject): Person => {
    const entry = entries.get(subject);
    const groups = [...(entry?.groups ?? [])];
    const held = [undefined, ...groups].flatMap(through =>
      boundTo(state, through ? group(through) : subject).map(each => ({
        binding: each.binding,
        role: each.role,
        through,
        level: levelOf(each, roleIsMissing(state, each.binding)),
      })),
    );
    const identity = identityOf(subject);
    const is = isAdmin(state, {...identity, groups: [...identity.groups, ...groups]});
    const chain = is ? undefined : [subject, ...groups.map(group)].map(search.chainOf).find(Boolean);
    const reach = reachText(held.map(({level, binding}) => ({level, namespace: binding.namespace})));
    return {
      subject,
      reach: is
        ? 'cluster-admin'
        : chain
          ? `a path to cluster-admin; ${reach}`
          : reach === 'nothing' && lacks(state, RBAC_KINDS)
            ? 'unknown'
            : reach,
      admin: is ? 'is' : chain ? 'path' : pathsAreKnown ? 'no' : null,
      bindings: boundTo(state, subject).map(({binding}) => refOf(binding)),
      certificates: entry?.certificates ?? [],
      iam: entry?.iam ?? [],
      members: [...(entry?.members ?? [])].sort(),
      groups,
      lastUsed: lastUse(state, subject),
      held,
      chain,
    };
  });
  const rank = ({admin, held}: Person): number =>
    admin === 'is'
      ? -2
      : admin === 'path'
        ? -1
        : held.reduce<number>((best, {level}) => Math.min(best, LEVELS.indexOf(level)), LEVELS.length);
  return sortBy(
    yield* mapEach(
      people,
      person => ({person, order: `${String(rank(person) + 2).padStart(2)} ${refText(person.subject)}`}),
      500,
    ),
    ({order}) => order,
  ).map(({person}) => person);
}

const alsoText = ({certificates, iam, members, groups}: Person): string =>
  [
    ...when(groups.length > 0, `in ${some(groups, 2)}`),
    ...when(members.length > 0, `has ${some(members, 2)}`),
    ...when(certificates.length > 0, `a certificate until ${certificates.at(-1)?.expires.slice(0, 10)}`),
    ...when(iam.length > 0, 'aws-auth'),
  ].join('; ');

const format: RowFormat<Person> = {
  id: ({subject}) => refText(subject),
  columns: [
    {title: 'WHO', priority: 1, cell: ({subject}) => refText(subject)},
    {
      title: 'REACH',
      priority: 1,
      elastic: true,
      keep: 40,
      cell: ({reach, admin}) => (admin === 'is' ? bad(reach) : admin === 'path' ? warn(reach) : reach),
    },
    {
      title: 'BINDINGS',
      priority: 1,
      cell: ({bindings}) => String(bindings.length),
      sortBy: ({bindings}) => bindings.length,
    },
    lastUsedColumn(({lastUsed}) => lastUsed),
    {title: 'ALSO', priority: 2, elastic: true, cell: person => dim(alsoText(person))},
  ],
  detail: ({subject, reach, held, chain, certificates, iam, members, groups, lastUsed}) => [
    ...fields({
      [subject.kind.toLowerCase()]: subject.name,
      reach,
      groups: groups.join(', '),
      members: some(members, 30),
      IAM: iam.join(', '),
      'last seen': lastUsed,
    }),
    ...section(
      'Bindings',
      atMost(
        bullets(
          held.map(({binding, role, through}) => [
            `${roleInWords(role, binding.namespace)}, ${scopePhrase(binding.namespace)}`,
            dim(` (${binding.name}${through ? `, as ${through}` : ''})`),
          ]),
        ),
        100,
      ),
    ),
    ...section(
      'Certificates',
      bullets(
        certificates.map(
          ({request, groups, expires}) => `${request}: until ${expires}, in ${groups.join(', ') || 'no group'}`,
        ),
      ),
    ),
    ...section('Path to cluster-admin', chain ? stepLines(chain.steps) : []),
  ],
  item: ({held: _, chain: __, ...item}): PersonItem => item,
  ref: ({subject}) => subject,
  search: ({subject, reach}) => `${subject.name} ${subject.kind} ${reach}`,
};

export const peopleListing = (namespace?: string): Listing<Person> =>
  listing({
    ...PEOPLE_SOURCES,
    every: MINUTE,
    format,
    empty: "No binding names a user or a group beyond Kubernetes' own.",
    *run(state, now) {
      const all = yield* peopleIn(state, now);
      return {
        rows: namespace
          ? all.filter(({held}) => held.some(({binding}) => (binding.namespace ?? namespace) === namespace))
          : all,
        notes: [...authorizerNotes(state), [dim("An identity provider's users and groups cannot be seen from here.")]],
      };
    },
  });
