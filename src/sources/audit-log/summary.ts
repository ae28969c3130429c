// Sums requests up. Whatever is left out for its size is recorded in `overflowed`.
import type {AccessRequest} from '../../kube/access.ts';
import {
  type Actor,
  type LogFilter,
  type LoggedRequest,
  type LogSummary,
  loggedAs,
  MOST_LISTED_REQUESTS,
} from '../../kube/logged.ts';
import {ActorCollector} from './actors.ts';
import {widened} from './period.ts';
import {TraceCollector} from './writes.ts';

/** Anyone can ask for types that do not exist. One that is left out only makes more rights impossible to judge. */
const MOST_LOGGED_TYPES = 10_000;

const COMPONENT = /^system:(apiserver|kube-controller-manager|kube-scheduler|node:.*)$/;

const emptySummary = (): LogSummary => ({
  name: 'log',
  actors: new Map(),
  writes: new Map(),
  writesLeftOutOf: new Set(),
  secretReads: [],
  requests: [],
  loggedVerbs: new Map(),
  start: Number.POSITIVE_INFINITY,
  events: 0,
  skipped: 0,
  platforms: new Set(),
  clusters: new Set(),
  losses: new Map(),
  overflowed: new Set(),
});

/** Adds requests, or other summaries, to one summary. */
export class SummaryBuilder {
  readonly summary = emptySummary();
  readonly #actors: ActorCollector;
  readonly #trace: TraceCollector;

  constructor(private readonly filter: LogFilter) {
    this.#actors = new ActorCollector(this.summary, filter);
    this.#trace = new TraceCollector(this.summary, filter);
  }

  /** Notes that the log has such a request at such a time, whether or not the filter wants it. */
  addCoverage(username: string, request: AccessRequest, time: number): void {
    const {summary} = this;
    summary.hasAccounts ||= username.startsWith('system:serviceaccount:');
    summary.hasComponents ||= COMPONENT.test(username);
    summary.period ??= {first: time, last: time};
    if (time < summary.period.first) summary.period.first = time;
    if (time > summary.period.last) summary.period.last = time;
    if (request.path === undefined && (request.verb === 'get' || request.verb === 'list')) summary.hasReads = true;
    this.#addLoggedVerb(loggedAs(request), request.verb);
  }

  #addLoggedVerb(type: string, verb: string): void {
    const {loggedVerbs} = this.summary;
    const verbs = loggedVerbs.get(type);
    if (verbs) verbs.add(verb);
    else if (loggedVerbs.size < MOST_LOGGED_TYPES) loggedVerbs.set(type, new Set([verb]));
  }

  add(logged: LoggedRequest): void {
    this.#actors.add(logged);
    if (this.filter.keepWrites) this.#trace.add(logged);
    if (this.filter.listRequests)
      this.#list({...logged, made: undefined, impersonation: undefined, missingRight: undefined});
  }

  #list(logged: LoggedRequest): void {
    this.summary.requests.push(logged);
    if (this.summary.requests.length >= 2 * MOST_LISTED_REQUESTS) this.#keepNewestRequests();
  }

  #keepNewestRequests(): void {
    const {requests, overflowed} = this.summary;
    requests.sort((a, b) => a.time - b.time);
    if (requests.length <= MOST_LISTED_REQUESTS) return;
    requests.splice(0, requests.length - MOST_LISTED_REQUESTS);
    overflowed.add('requests');
  }

  mergeActors(actors: readonly Actor[]): void {
    for (const actor of actors) this.#actors.merge(actor);
  }

  /** All of the other summary but its actors. */
  merge(other: LogSummary): void {
    const {summary} = this;
    this.#trace.merge(other);
    for (const logged of other.requests) this.#list(logged);
    for (const [type, verbs] of other.loggedVerbs) for (const verb of verbs) this.#addLoggedVerb(type, verb);
    if (other.period) summary.period = widened(summary.period, other.period);
    summary.start = Math.min(summary.start, other.start);
    summary.events += other.events;
    summary.skipped += other.skipped;
    summary.firstSkipped ??= other.firstSkipped;
    summary.hasReads ||= other.hasReads;
    summary.hasAccounts ||= other.hasAccounts;
    summary.hasComponents ||= other.hasComponents;
    for (const platform of other.platforms) summary.platforms.add(platform);
    for (const cluster of other.clusters) summary.clusters.add(cluster);
    for (const [loss, file] of other.losses) summary.losses.set(loss, file);
    for (const part of other.overflowed) summary.overflowed.add(part);
  }

  /** A new object each time, since caches go by identity. The collections in it are shared, and may grow later. */
  build(): LogSummary {
    this.#keepNewestRequests();
    const {period, requests} = this.summary;
    return {...this.summary, period: period && {...period}, requests: [...requests]};
  }
}
