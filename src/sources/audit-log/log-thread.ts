// The program of a thread that helps to read a log. The build puts it beside the chunk that starts it.
import {parentPort, workerData} from 'node:worker_threads';
import {EventCounter} from './event-counter.ts';
import {readParts, type ThreadJob, type ThreadResult} from './threads.ts';

const job: ThreadJob = workerData;
// The first message says that the thread has started.
parentPort?.postMessage(undefined);
const counter = new EventCounter(job.filter, job.ids);
const eventless = await readParts(job, counter);
const count = counter.handOver();
const transferred = count.actorBatches.map(({buffer}) => buffer as ArrayBuffer);
parentPort?.postMessage({count, eventless} satisfies ThreadResult, transferred);
