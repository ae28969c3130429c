// The work that each thread does: it takes the next part until none is left. On two cores and the benchmark's log,
// `unused` takes 19 s with threads and 30 s without, and `who-did` 1.8 s and 2.5 s.
import {setImmediate as nextTurn} from 'node:timers/promises';
import {Worker} from 'node:worker_threads';
import type {LogFilter} from '../../kube/logged.ts';
import {Failure, messageOf} from '../../util/failure.ts';
import type {EventCounter, IdBuffers, ThreadCount} from './event-counter.ts';
import type {LogPart} from './parts.ts';
import {type ChunkSource, readPart} from './read-part.ts';
import type {Sink} from './sink.ts';

/** Each of the two counters is one number, which all threads share. */
export type ThreadJob = {
  parts: LogPart[];
  filter: LogFilter;
  words?: string[];
  ids: IdBuffers;
  nextPart: BigInt64Array;
  bytesRead: BigInt64Array;
};

/** A file in which no event was found, with the start of its text. */
export type EventlessFile = {file: string; start: string};

export type ThreadResult = {count: ThreadCount; eventless: EventlessFile[]};

export const sharedCounter = (): BigInt64Array =>
  new BigInt64Array(new SharedArrayBuffer(BigInt64Array.BYTES_PER_ELEMENT));

export async function readParts(
  job: ThreadJob,
  counter: EventCounter,
  {stdin, onBytes}: {stdin?: ChunkSource; onBytes?(): void} = {},
): Promise<EventlessFile[]> {
  const eventless: EventlessFile[] = [];
  const takePart = (): LogPart | undefined => job.parts[Number(Atomics.add(job.nextPart, 0, 1n))];
  function addBytes(count: number): void {
    Atomics.add(job.bytesRead, 0, BigInt(count));
    onBytes?.();
  }
  for (let part = takePart(); part; part = takePart()) {
    const counting = counter.sinkFor(part.file);
    let hasEvent = false;
    const sink: Sink = {
      ...counting,
      event(event, origin) {
        hasEvent = true;
        counting.event(event, origin);
      },
    };
    const start = await readPart(part, {sink, words: job.words, stdin, onBytes: addBytes});
    if (!hasEvent && start !== undefined) eventless.push({file: part.file, start});
    // A part is read without a pause. Between two, the cluster's replies are taken, or their requests would time out.
    await nextTurn();
  }
  return eventless;
}

/** Resolves to nothing if the thread could not even start, which leaves its share to the others. */
export function inThread(job: ThreadJob, signal: AbortSignal): Promise<ThreadResult | undefined> {
  // With V8's usual young generation, `unused` peaks at 430 MB on the benchmark's log, and with this one at 385 MB.
  const worker = new Worker(new URL('log-thread.js', import.meta.url), {
    workerData: job,
    resourceLimits: {maxYoungGenerationSizeMb: 8},
  });
  signal.addEventListener('abort', () => void worker.terminate());
  let started = false;
  return new Promise((resolve, reject) => {
    const fail = (error: unknown): void => (started ? reject(new Failure(messageOf(error))) : resolve(undefined));
    worker.on('error', fail).on('exit', () => fail('a thread that read the log has ended early'));
    worker.on('message', async (result?: ThreadResult) => {
      started = true;
      if (!result) return;
      // Its heap is given back before the merge needs room.
      await worker.removeAllListeners('exit').terminate();
      resolve(result);
    });
  });
}
