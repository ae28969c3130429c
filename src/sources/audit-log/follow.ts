// Reads a log, and later what has been added to it: files grow, are renamed, emptied, compressed and begun anew.
import {closeSync, fstatSync} from 'node:fs';
import {setImmediate as nextTurn} from 'node:timers/promises';
import type {LogSummary} from '../../kube/logged.ts';
import {SNIFFED_BYTES} from './formats.ts';
import {
  bytesAt,
  filesAt,
  findRenamed,
  isPlainLines,
  type LogFile,
  type LogPart,
  openListed,
  partsIn,
  partsOf,
  STDIN,
} from './parts.ts';
import {type LogOptions, type LogPast, type OpenLog, readAllParts} from './read.ts';
import {readPart, readRange} from './read-part.ts';

/** Small enough that keys are answered between two of them. */
const BYTES_AT_ONCE = 1024 * 1024;
/** Enough of a file's start to hold the id of its first event. */
const HEAD_BYTES = 512;
/** A compressed file or a document is read once nothing has written to it for this long. */
const SETTLING_TIME = 3000;
/** A server may go on writing to a file for a moment after something else has renamed it. */
const WAIT_AFTER_ROTATION = 60_000;
/** Events are written when they end, so a log's first line need not have its earliest time. */
const DISORDER = 60_000;

export const noPast = (): LogPast => ({files: new Map(), start: Number.POSITIVE_INFINITY, hasRotated: false});

/** How far a file has been read. Another `head` means that it has been emptied and written anew. */
type Progress = {size: number; modified?: number; offset: number; head: Buffer};

/** A file that was named by itself stays open, since a rotation takes it out of the log's paths. */
type OpenFile = {listed: LogFile; fd: number; lastListed: number};

/** Where the last whole line ends. */
function endOfLines(fd: number, size: number): number {
  for (let end = size; end > 0; end -= SNIFFED_BYTES) {
    const start = Math.max(0, end - SNIFFED_BYTES);
    const newline = bytesAt(fd, start, end - start).lastIndexOf('\n');
    if (newline >= 0) return start + newline + 1;
  }
  return 0;
}

const progressAt = (fd: number, {size, modified}: Pick<LogFile, 'size' | 'modified'>): Progress => ({
  size,
  modified,
  offset: endOfLines(fd, size),
  head: bytesAt(fd, 0, Math.min(size, HEAD_BYTES)),
});

export class LogFollower {
  /** By each file's id. */
  readonly #progress = new Map<string | undefined, Progress>();
  readonly #openFiles = new Map<string | undefined, OpenFile>();
  #log: OpenLog | undefined;
  readonly #past: LogPast;

  constructor(private readonly options: LogOptions) {
    this.#past = options.past ?? noPast();
  }

  /** Reads all that is there now, with the files that earlier readings saw being rotated away. */
  async start(): Promise<LogSummary> {
    const parts = partsIn(this.options.paths);
    const rotated = [...this.#past.files.values()].filter(({id}) => !parts.some(part => part.id === id));
    const earlierParts = rotated.flatMap(listed => findRenamed(listed) ?? []).flatMap(partsOf);
    for (const part of parts) this.#noteAsRead(part);
    this.#log = await readAllParts([...earlierParts, ...parts], this.options);
    this.#checkStart(this.#log);
    return this.#log.summary();
  }

  /** Reads what has been added. Undefined if nothing has. One call must end before the next begins. */
  async catchUp(): Promise<LogSummary | undefined> {
    const {paths} = this.options;
    const files = paths.flatMap(path => (path === STDIN ? [] : filesAt(path))).filter(({id}) => id !== undefined);
    let hasNews = false;
    for (const listed of files) this.#keepOpenIfNamed(listed);
    for (const {listed, fd} of this.#openFiles.values()) hasNews = (await this.#readNews(listed, fd)) || hasNews;
    for (const listed of files) {
      // A new file may be given the id of one that was deleted, so the size alone does not tell.
      const before = this.#progress.get(listed.id);
      const isUnchanged = before?.size === listed.size && before.modified === listed.modified;
      if (isUnchanged || this.#openFiles.has(listed.id)) continue;
      const fd = openListed(listed);
      if (fd !== undefined) hasNews = (await this.#readNews(listed, fd).finally(() => closeSync(fd))) || hasNews;
    }
    this.#forgetAllBut(files);
    return hasNews ? this.#log?.summary() : undefined;
  }

  close(): void {
    for (const {fd} of this.#openFiles.values()) closeSync(fd);
    this.#openFiles.clear();
  }

  /** An earlier reading may have seen events that are in no file any more. */
  #checkStart({counter, summary}: OpenLog): void {
    const {paths, filter} = this.options;
    const {start} = summary();
    if (this.#past.hasRotated && start > Math.max(this.#past.start, filter.since ?? 0) + DISORDER)
      counter.sinkFor(paths.join(', ')).lost('rotated');
    this.#past.start = Math.min(this.#past.start, start);
  }

  #noteAsRead(part: LogPart): void {
    const fd = part.id === undefined || this.#progress.has(part.id) ? undefined : openListed(part);
    if (fd === undefined) return;
    this.#progress.set(part.id, progressAt(fd, part));
    closeSync(fd);
    this.#keepOpenIfNamed(part);
  }

  #keepOpenIfNamed(listed: LogFile): void {
    if (!this.options.paths.includes(listed.file)) return;
    this.#past.files.set(listed.id, listed);
    const fd = this.#openFiles.get(listed.id)?.fd ?? openListed(listed);
    if (fd !== undefined) this.#openFiles.set(listed.id, {listed, fd, lastListed: Date.now()});
  }

  #forgetAllBut(files: readonly LogFile[]): void {
    const listed = new Set(files.map(({id}) => id));
    if ([...this.#progress.keys()].some(id => !listed.has(id))) this.#past.hasRotated = true;
    for (const [id, {fd, lastListed}] of this.#openFiles) {
      if (Date.now() - lastListed < WAIT_AFTER_ROTATION) continue;
      closeSync(fd);
      this.#openFiles.delete(id);
    }
    for (const id of this.#progress.keys()) if (!listed.has(id) && !this.#openFiles.has(id)) this.#progress.delete(id);
  }

  /** What is read twice, such as a rotated file after its compression, is still counted once. */
  async #readNews(listed: LogFile, fd: number): Promise<boolean> {
    const {size, mtimeMs} = fstatSync(fd);
    const before = this.#progress.get(listed.id);
    const hasOnlyGrown = before && size >= before.size && before.head.equals(bytesAt(fd, 0, before.head.length));
    if (before && !hasOnlyGrown) this.#past.hasRotated = true;
    if (!this.#log || (hasOnlyGrown && size === before.size)) return false;
    const reading = {sink: this.#log.counter.sinkFor(listed.file), onBytes() {}};
    const now = progressAt(fd, {size, modified: mtimeMs});
    if (isPlainLines(bytesAt(fd, 0, SNIFFED_BYTES))) {
      for (let start = hasOnlyGrown ? before.offset : 0; start < now.offset; start += BYTES_AT_ONCE) {
        readRange(fd, [start, Math.min(now.offset, start + BYTES_AT_ONCE)], reading);
        await nextTurn(undefined, {signal: this.options.signal});
      }
    } else if (Math.abs(Date.now() - mtimeMs) < SETTLING_TIME) return false;
    else await readPart(listed, reading);
    this.#progress.set(listed.id, now);
    return true;
  }
}
