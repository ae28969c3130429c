// From events to a summary, with each request counted once. Each thread has a counter of its own.
import {deserialize, serialize} from 'node:v8';
import {chunk} from 'es-toolkit';
import type {LogFilter, LoggedRequest, LogSummary, Platform} from '../../kube/logged.ts';
import {HOUR, SECOND} from '../../text/time.ts';
import {type AuditEvent, queryOf, stageTimeOf, text, timeOf} from './audit-event.ts';
import {isLong, loggedRequest, requestOf} from './event.ts';
import {passes} from './filter.ts';
import {RequestIds} from './request-ids.ts';
import type {Origin, Sink} from './sink.ts';
import {SummaryBuilder} from './summary.ts';

/** Long requests have a table of their own, so that the many short ones do not push them out before they end. */
export type IdBuffers = {short: SharedArrayBuffer; long: SharedArrayBuffer};

/**
 * The summary's actors come apart from it, serialized in batches, so that they are never all in memory twice.
 * `lateEnds` may be the ends of requests whose starts another thread has read, and `earlyStarts` the reverse.
 */
export type ThreadCount = {
  summary: LogSummary;
  actorBatches: Uint8Array[];
  lateEnds: LoggedRequest[];
  earlyStarts: LoggedRequest[];
};

const ACTORS_IN_A_BATCH = 50;

/** Past this, an end is counted at its own time, and its start is then taken for a duplicate. */
const MOST_LATE_ENDS = 20_000;
/** Past this, a request that began before the period counts without waiting for its end. */
const MOST_EARLY_STARTS = 20_000;

/** The server ends a watch within an hour, unless its client asks for longer. An exec has no such limit. */
function longestDurationOf(event: AuditEvent): number {
  if (event.verb !== 'watch') return Number.POSITIVE_INFINITY;
  return Math.max(HOUR, Number(queryOf(event, 'timeoutSeconds')) * SECOND || 0);
}

/** For an event that has no envelope to say so. */
function platformOf({user}: AuditEvent): Platform | undefined {
  if (user?.username === 'aksService') return 'AKS';
  return text(user?.uid)?.startsWith('aws-iam-authenticator:') ? 'EKS' : undefined;
}

export class EventCounter {
  readonly #builder: SummaryBuilder;
  readonly #lateEnds = new Map<string, LoggedRequest>();
  /** Long requests that began before the period, and whose ends have not been read. */
  readonly #earlyStarts = new Map<string, LoggedRequest>();
  readonly #since: number;
  readonly #until: number;
  readonly #short: RequestIds;
  readonly #long: RequestIds;
  #filesOverlap = false;

  constructor(
    private readonly filter: LogFilter,
    ids: IdBuffers,
  ) {
    this.#builder = new SummaryBuilder(filter);
    this.#since = filter.since ?? 0;
    this.#until = filter.until ?? Number.POSITIVE_INFINITY;
    this.#short = new RequestIds(ids.short);
    this.#long = new RequestIds(ids.long);
  }

  sinkFor(file: string): Sink {
    const {summary} = this.#builder;
    const skipped = (why: string): void => {
      summary.skipped++;
      summary.firstSkipped ??= `${file}: ${why}`;
    };
    return {
      event: (event, origin) => {
        const time = timeOf(event);
        if (Number.isNaN(time) || typeof event.verb !== 'string') skipped('an event with no time or no verb');
        else this.#take(event, time, origin);
      },
      skipped,
      lost(loss) {
        if (!summary.losses.has(loss)) summary.losses.set(loss, file);
      },
      passedOver(count) {
        summary.events += count;
      },
    };
  }

  #isInPeriod(time: number): boolean {
    return time >= this.#since && time <= this.#until;
  }

  #take(event: AuditEvent, time: number, {platform = platformOf(event), cluster}: Origin): void {
    const {summary} = this.#builder;
    summary.events++;
    if (platform) summary.platforms.add(platform);
    if (cluster) summary.clusters.add(cluster);
    const request = requestOf(event);
    const mayReachIntoPeriod = time < this.#since && isLong(request);
    // A long request may have begun days before the log did.
    const writtenAt = isLong(request) ? stageTimeOf(event) : time;
    const seenAt = mayReachIntoPeriod ? writtenAt : time;
    if (writtenAt < summary.start) summary.start = writtenAt;
    if (this.#isInPeriod(seenAt) && event.gkeEntry !== 'end')
      this.#builder.addCoverage(text(event.user?.username) ?? '', request, Math.min(writtenAt, this.#until));
    const logged = loggedRequest(event, request, time);
    if (!logged || !passes(logged, this.filter)) return;
    if (mayReachIntoPeriod) this.#takeEarly(logged, seenAt, event);
    else this.#takeAtItsTime(logged);
  }

  /** A long request that began before the period counts unless it also ended before it. */
  #takeEarly(logged: LoggedRequest, seenAt: number, event: AuditEvent): void {
    const hasEnded = event.stage !== 'ResponseStarted';
    const reachesPeriod = seenAt >= this.#since;
    if (hasEnded || reachesPeriod) {
      this.#earlyStarts.delete(logged.id);
      this.#countOnce(logged, reachesPeriod);
      return;
    }
    const mayStillBeOpen = this.#since - logged.time <= longestDurationOf(event) && !this.#long.has(logged.id);
    if (!mayStillBeOpen) return;
    if (this.#earlyStarts.size < MOST_EARLY_STARTS) this.#earlyStarts.set(logged.id, logged);
    else this.#countOnce(logged, true);
  }

  #takeAtItsTime(logged: LoggedRequest): void {
    if (logged.lateEnd && this.#lateEnds.size < MOST_LATE_ENDS) {
      if (!this.#long.has(logged.id)) this.#lateEnds.set(logged.id, logged);
      return;
    }
    if (this.#lateEnds.size > 0) this.#lateEnds.delete(logged.id);
    this.#countOnce(logged);
  }

  #countOnce(logged: LoggedRequest, isInPeriod = this.#isInPeriod(logged.time)): void {
    const ids = logged.long ? this.#long : this.#short;
    // The end of an early request is always remembered, or its start would be taken for one that is still open.
    const mayRepeat = this.filter.lastUseOnly && !(logged.long && logged.time < this.#since);
    const isNew = mayRepeat || ids.add(logged.id);
    if (!isNew) this.#filesOverlap ||= !logged.long;
    else if (isInPeriod) this.#builder.add(logged);
    const mayCountTwice = this.#long.forgotSome || (this.#short.forgotSome && this.#filesOverlap);
    if (mayCountTwice) this.#builder.summary.overflowed.add('duplicates');
  }

  /** What another thread's counter needs, to `merge` this one's work. */
  handOver(): ThreadCount {
    const {summary} = this.#builder;
    const actorBatches = chunk([...summary.actors.values()], ACTORS_IN_A_BATCH).map(batch => serialize(batch));
    return {
      summary: {...summary, actors: new Map()},
      actorBatches,
      lateEnds: [...this.#lateEnds.values()],
      earlyStarts: [...this.#earlyStarts.values()],
    };
  }

  merge({summary, actorBatches, lateEnds, earlyStarts}: ThreadCount): void {
    for (const batch of actorBatches.splice(0)) this.#builder.mergeActors(deserialize(batch));
    this.#builder.merge(summary);
    for (const logged of lateEnds) this.#lateEnds.set(logged.id, logged);
    for (const logged of earlyStarts) this.#earlyStarts.set(logged.id, logged);
  }

  /** All that has been counted so far. Counting may go on afterwards. */
  summary(): LogSummary {
    // A log that stops before the period does not show that anything was still open in it.
    if (this.#builder.summary.period) {
      for (const logged of this.#earlyStarts.values()) this.#countOnce(logged, true);
      this.#earlyStarts.clear();
    }
    for (const logged of this.#lateEnds.values()) this.#countOnce(logged);
    this.#lateEnds.clear();
    return this.#builder.build();
  }
}
