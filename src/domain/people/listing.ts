import {lacks} from '../../core/query.ts';
import {only, type State} from '../../core/state.ts';
import type {Subject} from '../../kube/objects.ts';
import {refOf, refText} from '../../kube/ref.ts';
import {sortBy, uniqueBy} from '../../util/collections.ts';
import {filterEach, mapEach, type Work} from '../../util/work.ts';
import {lastUse} from '../activity/requests.ts';
import {isPersonIn} from '../distributions/is-person.ts';
import {PATH_KINDS, PATH_WANTS, type PathKind} from '../escalation/kinds.ts';
import type {Chain} from '../escalation/moves.ts';
import {type Search, searching} from '../escalation/search.ts';
import {isLentCertificate} from '../grants/names.ts';
import {isDefaultGrant} from '../rbac/defaults.ts';
import {type Bound, boundTo, isAdmin, principals, RBAC_KINDS, type RbacKind, roleIsMissing} from '../rbac/grants.ts';
import {canonical, identityOf, isEveryone, MASTERS, nodeNameOf} from '../rbac/subjects.ts';
import {chainOfPerson} from './chain.ts';
import {
  alsoKnownAs,
  DIRECTORY_KINDS,
  type DirectoryKind,
  directory,
  directoryEntry,
  MEMBER_KINDS,
} from './directory.ts';
import {LEVELS, type Level, levelOf, reachText} from './reach.ts';
import type {PersonItem} from './schema.ts';

export const PEOPLE_SOURCES = {
  needs: [...RBAC_KINDS, ...MEMBER_KINDS],
  wants: [...PATH_KINDS, ...PATH_WANTS, ...DIRECTORY_KINDS, 'authorizer'],
} as const;
export type PeopleKind = PathKind | DirectoryKind;

/** A binding of a person, or of the group or other name that it comes `through`. */
type Access = Bound & {level: Level; through?: string};
export type Person = PersonItem & {held: Access[]; chain?: Chain};

function isListed(state: State<PeopleKind>, subject: Subject): boolean {
  const isMachine = canonical(subject).kind === 'ServiceAccount' || nodeNameOf(subject.name) !== undefined;
  if (isMachine || isEveryone(subject) || subject.name === MASTERS || isLentCertificate(subject)) return false;
  return isPersonIn(state, subject);
}

const accessOf = (state: State<RbacKind>, subject: Subject, others: Subject[]): Access[] =>
  [subject, ...others].flatMap(holder =>
    boundTo(state, holder).map(bound => ({
      binding: bound.binding,
      role: bound.role,
      through: holder === subject ? undefined : holder.name,
      level: levelOf(bound, roleIsMissing(state, bound.binding)),
    })),
  );

const cloudIsUnread = (state: State<'cloud'>): boolean => !only(state.cloud) && lacks(state, ['cloud']);

/** Whether what could not be read may give the holder of these bindings a path to cluster-admin. */
export const mayHoldMore = (state: State<PeopleKind>, held: readonly Bound[]): boolean =>
  lacks(state, [...PATH_KINDS, ...MEMBER_KINDS]) || cloudIsUnread(state) || held.some(({role}) => role?.unknown);

function reachOf(state: State<PeopleKind>, held: Access[], chain?: Chain): Pick<PersonItem, 'reach' | 'admin'> {
  if (chain) return {admin: 'path', reach: `a path to cluster-admin; ${reachText(held)}`};
  const isUnknown = held.every(({level}) => level === 'none') && (lacks(state, RBAC_KINDS) || cloudIsUnread(state));
  return {admin: mayHoldMore(state, held) ? null : 'no', reach: isUnknown ? 'unknown' : reachText(held)};
}

function nameInCloud(subject: Subject, held: Access[]): string | undefined {
  const name = held.find(({binding, through}) => binding.origin && !through)?.binding.origin?.displayName;
  return name === subject.name ? undefined : name;
}

function personOf(state: State<PeopleKind>, subject: Subject, search: Search): Person {
  const entry = directoryEntry(state, subject);
  const others = alsoKnownAs(state, subject);
  const held = accessOf(state, subject, others);
  const known = {
    ...entry,
    displayName: entry.displayName ?? nameInCloud(subject, held),
    bindings: boundTo(state, subject).map(({binding}) => refOf(binding)),
    lastUsed: lastUse(state, subject),
    held,
  };
  const caveat = held.some(({binding}) => binding.origin?.condition) ? ' (a condition applies)' : '';
  if ([subject, ...others].some(holder => isAdmin(state, identityOf(holder))))
    return {...known, admin: 'is', reach: `cluster-admin${caveat}`};
  const chain = chainOfPerson(search, subject, others);
  const {admin, reach} = reachOf(state, held, chain);
  return {...known, admin, reach: `${reach}${caveat}`, chain};
}

/** Admins come first, then those with a path to it, then the rest by the most that they hold. */
const ORDER = ['is', 'path', ...LEVELS];

function rankOf({admin, held}: Person): number {
  if (admin === 'is' || admin === 'path') return ORDER.indexOf(admin);
  return held.reduce((best, {level}) => Math.min(best, ORDER.indexOf(level)), ORDER.length);
}

export function* peopleIn(state: State<PeopleKind>, now: number): Work<Person[]> {
  const entries = yield* directory.work(state);
  const search = yield* searching(state, now);
  const bound = yield* filterEach(
    principals(state).values,
    ({subject, bound}) =>
      subject.kind !== 'ServiceAccount' && bound.some(({binding}) => !isDefaultGrant(state, binding, subject)),
  );
  const named = [...bound, ...entries.values].map(({subject}) => subject);
  const subjects = yield* filterEach(uniqueBy(named, refText), subject => isListed(state, subject));
  const ranked = yield* mapEach(subjects, subject => {
    const person = personOf(state, subject, search);
    return {person, rank: rankOf(person), name: refText(subject)};
  });
  return sortBy(
    ranked,
    ({rank}) => rank,
    ({name}) => name,
  ).map(({person}) => person);
}
