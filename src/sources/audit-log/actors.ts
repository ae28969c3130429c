// Tallies each user's requests. How much is kept of a user follows the question, and not the length of the log.
import {addCounts, noCounts} from '../../domain/activity/counts.ts';
import {type AccessRequest, typeText} from '../../kube/access.ts';
import {
  type Actor,
  type Counts,
  type CredentialUse,
  type LogFilter,
  type LoggedRequest,
  type LoggedUser,
  type LogSummary,
  type RequestOutcome,
  type Tally,
  wasAllowed,
} from '../../kube/logged.ts';
import {append, perObject} from '../../util/collections.ts';
import {hasName, isAbout, isNarrow} from './filter.ts';
import {addToHistogram, emptyHistogram, mergeHistogram} from './histogram.ts';

// None of these limits applies to a subject that the filter names.
const MOST_TALLIES = 500_000;
const MOST_NAMES_IN_A_TALLY = 100;
const MOST_NAMES = 200_000;
/** Scanners try URLs without end, so past this many tallies a user's refused URLs are tallied as one. */
const MOST_TALLIES_BEFORE_URLS_FOLD = 300;

const LONGEST_SEARCHED_LIST = 16;
const indexOfList = perObject((list: string[]) => new Set(list));

function addOnce(list: string[], value: string | undefined): void {
  if (!value) return;
  const index = list.length > LONGEST_SEARCHED_LIST ? indexOfList(list) : undefined;
  if (index ? index.has(value) : list.includes(value)) return;
  list.push(value);
  index?.add(value);
}

function countOne(counts: Counts, outcome: RequestOutcome, time: number): void {
  counts[outcome]++;
  if (wasAllowed(outcome)) counts.count++;
  if (time < counts.first) counts.first = time;
  if (time > counts.last) counts.last = time;
}

function withoutName(request: AccessRequest): AccessRequest {
  if (request.path !== undefined) return request;
  const {verb, group, resource, subresource, namespace} = request;
  return {verb, group, resource, subresource, namespace};
}

function tallyKey(request: AccessRequest): string {
  if (request.path !== undefined) return `${request.verb} ${request.path}`;
  return `${request.verb} ${typeText(request)} ${request.namespace ?? ''}`;
}

const areSame = (a: string[], b: string[]): boolean => a.length === b.length && a.every((item, at) => item === b[at]);

const isAccount = (user: string): boolean => user.startsWith('system:serviceaccount:');

/** Fills a summary's `actors`. */
export class ActorCollector {
  readonly #actorsByUser = new Map<string, Actor[]>();
  #tallies = 0;
  #names = 0;

  constructor(
    private readonly summary: LogSummary,
    private readonly filter: LogFilter,
  ) {}

  add(logged: LoggedRequest): void {
    const {impersonatedBy, impersonation = [], missingRight, request, outcome} = logged;
    const actor = this.#actor(logged, impersonatedBy?.user);
    if (isAbout(request, this.filter)) this.#addRequest(actor, request, outcome, logged);
    if (missingRight && isAbout(missingRight, this.filter)) this.#addRequest(actor, missingRight, 'denied', logged);
    this.#addCredentialUse(actor, logged);
    if (actor.histogram) addToHistogram(actor.histogram, logged.time, 1);
    if (!impersonatedBy) return;
    // The impersonation itself succeeded, however the request ended.
    for (const right of impersonation)
      if (isAbout(right, this.filter)) this.#addRequest(this.#actor(impersonatedBy, undefined), right, 'done', logged);
  }

  merge(other: Actor): void {
    const actor = this.#actor(other, other.impersonatedBy);
    for (const theirs of other.tallies.values()) {
      const tally = this.#tally(actor, theirs.request, theirs.created);
      if (!tally) continue;
      addCounts(tally, theirs);
      for (const source of theirs.sources) addOnce(tally.sources, source);
      for (const credential of theirs.credentials) addOnce(tally.credentials, credential);
      for (const [name, second] of theirs.names) this.#addName(actor, tally, name, second);
      if (theirs.moreNames) tally.moreNames = true;
      if (theirs.cloudReason) tally.cloudReason = theirs.cloudReason;
      if (theirs.created) tally.created = true;
      if (theirs.byHelm) tally.byHelm = true;
      if (theirs.byKubectl) tally.byKubectl = true;
      if (theirs.byApply) tally.byApply = true;
      if (theirs.needsList) tally.needsList = true;
    }
    for (const [id, theirs] of other.credentials) {
      const use = this.#credentialUse(actor, id);
      addCounts(use, theirs);
      for (const source of theirs.sources) addOnce(use.sources, source);
    }
    if (actor.histogram && other.histogram) mergeHistogram(actor.histogram, other.histogram);
  }

  #isAskedAbout({user, impersonatedBy}: Pick<Actor, 'user' | 'impersonatedBy'>): boolean {
    const {name, credential, keepWritesOf} = this.filter;
    if (name || credential) return true;
    return keepWritesOf !== undefined && (hasName(user, keepWritesOf) || hasName(impersonatedBy ?? '', keepWritesOf));
  }

  #actor({user, groups}: LoggedUser, impersonatedBy: string | undefined): Actor {
    const known = this.#actorsByUser
      .get(user)
      ?.find(actor => actor.impersonatedBy === impersonatedBy && areSame(actor.groups, groups));
    if (known) return known;
    const histogram = this.#isAskedAbout({user, impersonatedBy}) ? emptyHistogram() : undefined;
    const actor = {user, groups, impersonatedBy, tallies: new Map(), credentials: new Map(), histogram};
    if (!histogram && this.#tallies >= MOST_TALLIES) return actor;
    this.summary.actors.set(JSON.stringify([user, impersonatedBy, groups]), actor);
    append(this.#actorsByUser, user, actor);
    return actor;
  }

  #tally(actor: Actor, request: AccessRequest, created = false): Tally | undefined {
    const key = created && this.filter.creationsApart ? `${tallyKey(request)} created` : tallyKey(request);
    const known = actor.tallies.get(key);
    if (known) return known;
    if (this.#tallies >= MOST_TALLIES && !this.#isAskedAbout(actor)) {
      this.summary.overflowed.add('kinds of request');
      return undefined;
    }
    this.#tallies++;
    const tally = Object.assign(noCounts(), {
      request: withoutName(request),
      names: new Map(),
      sources: [],
      credentials: [],
    });
    actor.tallies.set(key, tally);
    return tally;
  }

  #addRequest(actor: Actor, request: AccessRequest, outcome: RequestOutcome, logged: LoggedRequest): void {
    const isFoldedUrl =
      request.path !== undefined &&
      !wasAllowed(outcome) &&
      actor.tallies.size > MOST_TALLIES_BEFORE_URLS_FOLD &&
      !this.#isAskedAbout(actor);
    const created = logged.code === 201 && request === logged.request && request.verb !== 'create';
    const tally = this.#tally(actor, isFoldedUrl ? {verb: request.verb, path: '(others)'} : request, created);
    if (!tally) return;
    countOne(tally, outcome, logged.time);
    // An account's pods come and go, each with an address of its own.
    if (!isAccount(actor.user) || isNarrow(this.filter) || this.#isAskedAbout(actor))
      addOnce(tally.sources, logged.source);
    if (this.filter.about) addOnce(tally.credentials, logged.credential);
    if (!wasAllowed(outcome)) return;
    const name = (request.path === undefined && request.name) || '';
    const isWanted = this.filter.onlyNames?.has(name) ?? true;
    this.#addName(actor, tally, isWanted ? name : '', Math.floor(logged.time / 1000));
    if (request !== logged.request) return;
    if (created) tally.created = true;
    if (logged.cloudReason) tally.cloudReason = logged.cloudReason;
    if (logged.byHelm) tally.byHelm = true;
    if (logged.byKubectl) tally.byKubectl = true;
    if (logged.byApply) tally.byApply = true;
    if (logged.needsList) tally.needsList = true;
  }

  #addName(actor: Actor, tally: Tally, name: string, second: number): void {
    const last = tally.names.get(name);
    if (last !== undefined && last >= second) return;
    const isFurtherName = last === undefined && name !== '' && tally.names.size > 0;
    const isFull = tally.names.size >= MOST_NAMES_IN_A_TALLY || this.#names >= MOST_NAMES;
    if (isFurtherName && isFull && !this.filter.onlyNames && !this.#isAskedAbout(actor)) {
      tally.moreNames = true;
      return;
    }
    if (isFurtherName) this.#names++;
    tally.names.set(name, second);
  }

  #credentialUse({credentials}: Actor, id: string): CredentialUse {
    const use = credentials.get(id) ?? Object.assign(noCounts(), {sources: []});
    credentials.set(id, use);
    return use;
  }

  #addCredentialUse(actor: Actor, {credential = '', outcome, time, source}: LoggedRequest): void {
    // Each pod gets a new token every hour.
    const isShortLived = isAccount(actor.user) && !credential.startsWith('Secret=');
    if (isShortLived && !this.#isAskedAbout(actor)) return;
    const use = this.#credentialUse(actor, credential);
    countOne(use, outcome, time);
    addOnce(use.sources, source);
  }
}
