import {availableParallelism} from 'node:os';
import type {LogFilter, LogSummary} from '../../kube/logged.ts';
import {Failure} from '../../util/failure.ts';
import {Counting} from './counting.ts';
import {wordFor} from './filter.ts';
import {partsIn} from './parts.ts';
import {seenBuffer} from './seen.ts';
import {type Done, inThread, type Job, work} from './threads.ts';

export type LogOptions = {
  paths: readonly string[];
  filter: LogFilter;
  stdin?: AsyncIterable<Buffer | string>;
  /** Leaves this thread free to answer keys. */
  inBackground?: boolean;
  /** `total` is 0 for a pipe. */
  onProgress?(read: number, total: number): void;
  signal?: AbortSignal;
};

/** Below this, every line is parsed, and no thread is worth starting. */
const SMALL = 8 * 1024 * 1024;
/** Each costs about 30 MB. */
const MOST_THREADS = 4;
const MOST_SLOTS = 1_500_000;
const SMALLEST_EVENT = 200;

const LOOKS: [RegExp, string][] = [
  [/^\s*$/, 'it is empty'],
  [/\}\r\{/, 'its lines end in a bare CR; save it with LF'],
  [/ AUDIT: id=/, 'it is in the legacy text format; set --audit-log-format=json'],
  [/^[IWEF]\d{4} \d\d:|"(ts|msg)"\s*:/m, "it seems to be a component's own log, and not the audit log"],
  [/"?kind"?\s*:\s*"?Policy\b/, 'it seems to be the audit policy, and not the log that --audit-log-path names'],
  [/involvedObject|"regarding"/, 'it seems to hold Kubernetes Events, which are not audit events'],
  [/gatehouse-snapshot/, 'it is a snapshot, which goes with --from'],
  [/"eventSource"|"eventVersion"/, "it seems to be CloudTrail's log; export the cluster's audit log from CloudWatch"],
  [/"?apiVersion"?\s*:/, 'it seems to be a manifest, which goes with --from'],
  [/^\s*(\[\s*\]|\{\s*"\w+"\s*:\s*\[\s*\])/, 'it is an export that matched nothing; check its time range and filter'],
  [/^(PK|BZh|.7zXZ|\(\ufffd\/\ufffd)|ustar/, 'it seems to be an archive; unpack it first, or use gzip'],
  [/^\s*[{[]/, 'it is JSON of another kind'],
];

const noEvents = (file: string, start: string): Failure =>
  new Failure(
    `${file === '-' ? 'stdin' : file} holds no audit event: ${LOOKS.find(([look]) => look.test(start))?.[1] ?? 'it is not JSON'}; see gatehouse help logs`,
  );

export async function readLog({
  paths,
  filter,
  stdin,
  inBackground,
  onProgress,
  signal,
}: LogOptions): Promise<LogSummary> {
  const parts = await partsIn(paths);
  const total = parts.reduce((sum, {size}) => sum + size, 0);
  const hasPipe = parts.some(({size, range}) => size === 0 && !range);
  const sizeIsKnown = parts.every(({range}) => range);
  const slots = sizeIsKnown ? Math.min(MOST_SLOTS, Math.ceil(total / SMALLEST_EVENT) + 1024) : MOST_SLOTS;
  const job: Job = {
    parts,
    filter,
    word: total > SMALL ? wordFor(filter) : undefined,
    seen: {short: seenBuffer(slots), long: seenBuffer(Math.ceil(slots / 8))},
    progress: new BigInt64Array(new SharedArrayBuffer(16)),
  };
  const threads =
    total < SMALL || hasPipe ? 0 : Math.min(MOST_THREADS, availableParallelism(), parts.length) - Number(!inBackground);
  const stop = new AbortController();
  signal?.addEventListener('abort', () => stop.abort(), {signal: stop.signal});
  const ticker =
    onProgress && setInterval(() => onProgress(Number(Atomics.load(job.progress, 1)), hasPipe ? 0 : total), 200);
  const counting = new Counting(filter, job.seen);
  let own: Done;
  let others: (Done | undefined)[];
  try {
    const helping = Promise.all(Array.from({length: threads}, () => inThread(job, stop.signal)));
    [others, own] = await Promise.all([
      helping,
      (inBackground ? helping : Promise.resolve()).then(() => work(job, counting, stdin)),
    ]);
  } finally {
    clearInterval(ticker);
    stop.abort();
  }

  const all = [own, ...others.flatMap(done => done ?? [])];
  for (const {summary} of all.slice(1)) counting.summing.merge(summary);
  for (const logged of all.flatMap(({lateEnds}) => lateEnds)) counting.count(logged);
  const summary = counting.summing.finish();
  // A folder may hold other files, and a log that has just been rotated is empty.
  const empty = all.flatMap(done => done.empty);
  const named = empty.find(([file, start]) => paths.includes(file) && start.trim());
  const [file = paths[0] ?? '', start = ''] = named ?? empty[0] ?? [];
  if (named || summary.events === 0 || empty.length >= new Set(parts.map(part => part.file)).size)
    throw noEvents(file, start);
  if (all.some(({forgotSome}) => forgotSome) && all.some(({duplicates}) => duplicates > 0))
    summary.overflowed.add('duplicates');
  return {...summary, hasReads: summary.hasReads ?? (job.word ? undefined : false)};
}
