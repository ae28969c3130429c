import {availableParallelism} from 'node:os';
import type {LogFilter, LogSummary} from '../../kube/logged.ts';
import {Failure} from '../../util/failure.ts';
import {EventCounter, type IdBuffers} from './event-counter.ts';
import {isNarrow} from './filter.ts';
import {isInOtherFormat, whyNoEvents} from './formats.ts';
import {type LogFile, type LogPart, STDIN, sizeOf} from './parts.ts';
import type {ChunkSource} from './read-part.ts';
import {requestIdsBuffer} from './request-ids.ts';
import {type EventlessFile, inThread, readParts, sharedCounter, type ThreadJob} from './threads.ts';
import {wordsFor} from './word-search.ts';

export type LogOptions = {
  paths: readonly string[];
  filter: LogFilter;
  stdin?: ChunkSource;
  /** Leaves this thread free to answer keys. */
  inBackground?: boolean;
  /** `total` is 0 for a pipe. */
  onProgress?(read: number, total: number): void;
  signal?: AbortSignal;
  /** Shared by all the readings of one log. */
  past?: LogPast;
};

/** What earlier readings have seen: the files that had one of the log's paths, by id, and the earliest event's time. */
export type LogPast = {files: Map<string | undefined, LogFile>; start: number; hasRotated: boolean};

/** A log that has been read, whose `counter` can take further events. */
export type OpenLog = {counter: EventCounter; summary(): LogSummary};

/** Below this, every line is parsed, and no thread is worth starting. */
const SMALL_LOG = 8 * 1024 * 1024;
const MOST_THREADS = 4;
/** Each thread holds a summary of its own, which is large unless the filter is narrow. */
const MOST_THREADS_FOR_WHOLE_LOG = 2;
const SMALLEST_EVENT = 200;
const MOST_REQUEST_IDS = 3_000_000;
const MOST_LONG_REQUEST_IDS = 1_500_000;
const ROOM_FOR_LATER_IDS = 50_000;
const PROGRESS_INTERVAL = 200;

function idBuffers(bytes: number): IdBuffers {
  const events = Math.ceil(bytes / SMALLEST_EVENT) + ROOM_FOR_LATER_IDS;
  return {
    short: requestIdsBuffer(Math.min(events, MOST_REQUEST_IDS)),
    long: requestIdsBuffer(Math.min(events, MOST_LONG_REQUEST_IDS)),
  };
}

function helperCount(parts: readonly LogPart[], {filter, inBackground}: LogOptions): number {
  const most = isNarrow(filter) ? MOST_THREADS : MOST_THREADS_FOR_WHOLE_LOG;
  const threads = Math.min(most, availableParallelism(), parts.length);
  return inBackground ? threads : threads - 1;
}

/** A folder may hold other files, and a log that has just been rotated is empty. */
function refuseIfNoLog(
  summary: LogSummary,
  eventless: EventlessFile[],
  parts: LogPart[],
  paths: readonly string[],
): void {
  const named = eventless.find(({file, start}) => paths.includes(file) && start.trim());
  const files = new Set(parts.map(({file}) => file));
  if (!named && summary.events > 0 && eventless.length < files.size) return;
  const {file = paths[0] ?? '', start = ''} = named ?? eventless[0] ?? {};
  const why =
    summary.losses.get('cut short') === file ? 'it is cut short; copy or export it again' : whyNoEvents(start);
  throw new Failure(`${file === STDIN ? 'stdin' : file} holds no audit event: ${why}; see gatehouse help logs`);
}

export async function readAllParts(parts: LogPart[], options: LogOptions): Promise<OpenLog> {
  const {paths, filter, stdin, inBackground, onProgress, signal} = options;
  const total = parts.reduce((sum, part) => sum + sizeOf(part), 0);
  const hasPipe = parts.some(({id}) => id === undefined);
  // A log that is read in the background is followed afterwards.
  const sizeIsKnown = !inBackground && parts.every(({range}) => range);
  const job: ThreadJob = {
    parts,
    filter,
    words: total > SMALL_LOG ? wordsFor(filter) : undefined,
    ids: idBuffers(sizeIsKnown ? total : Number.POSITIVE_INFINITY),
    nextPart: sharedCounter(),
    bytesRead: sharedCounter(),
  };
  const counter = new EventCounter(filter, job.ids);
  const stop = new AbortController();
  signal?.addEventListener('abort', () => stop.abort(), {signal: stop.signal});
  const progress = progressReporter(() => onProgress?.(Number(Atomics.load(job.bytesRead, 0)), hasPipe ? 0 : total));
  const ticker = setInterval(progress, PROGRESS_INTERVAL);
  try {
    const helpers = total < SMALL_LOG || hasPipe ? 0 : helperCount(parts, options);
    const helping = Promise.all(Array.from({length: helpers}, () => inThread(job, stop.signal)));
    if (inBackground) await helping;
    const [results, eventless] = await Promise.all([helping, readParts(job, counter, {stdin, onBytes: progress})]);
    for (const result of results.filter(result => result !== undefined)) {
      counter.merge(result.count);
      eventless.push(...result.eventless);
    }
    for (const {file, start} of eventless) if (isInOtherFormat(start)) counter.sinkFor(file).lost('other format');
    // A log that is followed may have just been rotated, and still be empty.
    if (total > 0 || !inBackground) refuseIfNoLog(counter.summary(), eventless, parts, paths);
  } finally {
    clearInterval(ticker);
    stop.abort();
  }
  function summary(): LogSummary {
    const counted = counter.summary();
    return {...counted, hasReads: counted.hasReads ?? (job.words ? undefined : false)};
  }
  return {counter, summary};
}

/** Reading a file keeps timers from firing, so this is also called after each block, and looks at the clock. */
function progressReporter(report: () => void): () => void {
  let last = performance.now();
  return () => {
    if (performance.now() - last < PROGRESS_INTERVAL / 2) return;
    last = performance.now();
    report();
  };
}
