// The files of a log, cut into parts that threads can read side by side.
import {createReadStream, readdirSync, readSync, statSync} from 'node:fs';
import {open} from 'node:fs/promises';
import {join} from 'node:path';
import {pipeline, Readable} from 'node:stream';
import {constants, createGunzip} from 'node:zlib';
import {Failure} from '../../util/failure.ts';
import {decode, fileCause} from '../files/files.ts';
import {documentSplitter, isDocument, lineSplitter, type Sink, type Splitter} from './records.ts';

/** With a `range`, the lines that start in it. Without, the whole file as a stream. */
export type Part = {file: string; size: number; range?: [start: number, end: number]};

const STDIN = '-';
const BLOCK = 1024 * 1024;
const RANGE = 32 * BLOCK;
const SNIFFED = 4096;

const isGzip = (start: Buffer): boolean => start[0] === 0x1f && start[1] === 0x8b;
const utf16Of = (start: Buffer): string | undefined =>
  ({fffe: 'utf-16le', feff: 'utf-16be'})[start.toString('hex', 0, 2)];

export async function startOf(file: string): Promise<Buffer> {
  const handle = await open(file);
  const {buffer, bytesRead} = await handle.read(Buffer.alloc(SNIFFED), 0, SNIFFED, 0).finally(() => handle.close());
  return buffer.subarray(0, bytesRead);
}

async function partsOf(file: string): Promise<Part[]> {
  const stats = statSync(file);
  if (stats.isDirectory()) {
    const parts: Part[] = [];
    for (const name of readdirSync(file).sort())
      if (!name.startsWith('.')) parts.push(...(await partsOf(join(file, name))));
    return parts;
  }
  const {size} = stats;
  if (!stats.isFile()) return [{file, size: 0}];
  const start = await startOf(file);
  if (isGzip(start) || utf16Of(start) || isDocument(decode(start))) return [{file, size}];
  return Array.from({length: Math.ceil(size / RANGE)}, (_, at) => {
    const range: Part['range'] = [at * RANGE, Math.min(size, (at + 1) * RANGE)];
    return {file, size: range[1] - range[0], range};
  });
}

export async function partsIn(paths: readonly string[]): Promise<Part[]> {
  const parts: Part[] = [];
  for (const path of paths) {
    try {
      parts.push(...(path === STDIN ? [{file: path, size: 0}] : await partsOf(path)));
    } catch (error) {
      throw new Failure(`cannot read the log ${path}: ${fileCause(error)}; check the path`);
    }
  }
  return parts;
}

async function readRange(
  file: string,
  [start, end]: [number, number],
  splitter: Splitter,
  onBytes: (count: number) => void,
): Promise<void> {
  const handle = await open(file);
  const buffer = Buffer.allocUnsafe(BLOCK);
  try {
    // The line that is under way at `start` is the part before's.
    let skipping = start > 0;
    for (let at = Math.max(0, start - 1); ; ) {
      // A range takes moments, and handing each block to the thread pool would add a fifth.
      const bytesRead = readSync(handle.fd, buffer, 0, BLOCK / 2, at);
      if (bytesRead === 0) return splitter.end();
      const block = buffer.subarray(0, bytesRead);
      const from = skipping ? block.indexOf('\n') + 1 : 0;
      const to = at + bytesRead >= end ? block.indexOf('\n', Math.max(0, end - 1 - at)) + 1 : 0;
      skipping &&= from === 0;
      if (!skipping) splitter.write(block.subarray(from, to || undefined));
      onBytes(Math.max(0, Math.min(at + bytesRead, end) - Math.max(at, start)));
      if (to > 0) return;
      at += bytesRead;
    }
  } finally {
    await handle.close();
  }
}

/** The same chunks, and enough of their start to tell the format by. */
async function peeked(source: AsyncIterable<Buffer | string>): Promise<[start: Buffer, all: AsyncIterable<Buffer>]> {
  const chunks = source[Symbol.asyncIterator]();
  let start = Buffer.alloc(0);
  for (let next = await chunks.next(); !next.done; next = await chunks.next()) {
    start = Buffer.concat([start, Buffer.from(next.value)]);
    if (start.length >= SNIFFED) break;
  }
  async function* all(): AsyncIterable<Buffer> {
    yield start;
    for (let next = await chunks.next(); !next.done; next = await chunks.next())
      yield typeof next.value === 'string' ? Buffer.from(next.value) : next.value;
  }
  return [start, all()];
}

/** Resolves to the start of the text, for saying what it seems to be. */
async function readStream(
  source: AsyncIterable<Buffer | string>,
  sink: Sink,
  word: string | undefined,
): Promise<string> {
  const [start, chunks] = await peeked(source);
  // A file that is still being written ends early, like a half-written line.
  if (isGzip(start))
    return readStream(
      pipeline(
        Readable.from(chunks),
        createGunzip({chunkSize: BLOCK / 4, finishFlush: constants.Z_SYNC_FLUSH}),
        () => {},
      ),
      sink,
      word,
    );
  const encoding = utf16Of(start);
  const decoder = encoding && new TextDecoder(encoding);
  const text = decode(start.subarray(0, SNIFFED));
  const splitter = isDocument(text) ? documentSplitter(sink) : lineSplitter(sink, word);
  for await (const chunk of chunks)
    splitter.write(decoder ? Buffer.from(decoder.decode(chunk, {stream: true})) : chunk);
  splitter.end();
  return text;
}

export type Reading = {sink: Sink; word?: string; stdin?: AsyncIterable<Buffer | string>; onBytes(count: number): void};

/** Resolves to the start of the text, unless the part is from the middle of a file. */
export async function readPart(
  {file, range}: Part,
  {sink, word, stdin, onBytes}: Reading,
): Promise<string | undefined> {
  async function* counted(source: AsyncIterable<Buffer | string>): AsyncIterable<Buffer | string> {
    for await (const chunk of source) {
      onBytes(chunk.length);
      yield chunk;
    }
  }
  try {
    if (!range)
      return await readStream(
        counted(file === STDIN && stdin ? stdin : createReadStream(file, {highWaterMark: BLOCK / 4})),
        sink,
        word,
      );
    await readRange(file, range, lineSplitter(sink, word), onBytes);
    return range[0] === 0 ? decode(await startOf(file)) : undefined;
  } catch (error) {
    throw new Failure(`cannot read the log ${file}: ${fileCause(error)}; check the file`);
  }
}
