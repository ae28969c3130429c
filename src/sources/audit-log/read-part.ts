import {closeSync, createReadStream, readSync} from 'node:fs';
import {Failure} from '../../util/failure.ts';
import {decode, fileCause} from '../files/files.ts';
import {SNIFFED_BYTES} from './formats.ts';
import {LineParser} from './lines.ts';
import {bytesAt, type LogPart, openListed, STDIN} from './parts.ts';
import type {Sink} from './sink.ts';
import {readStream} from './streams.ts';

const BLOCK = 512 * 1024;
/** A compressed block can grow a thousandfold. */
const STREAMED_BLOCK = 64 * 1024;

export type ChunkSource = AsyncIterable<Buffer | string>;
export type PartReading = {sink: Sink; words?: readonly string[]; stdin?: ChunkSource; onBytes(count: number): void};

export function readRange(fd: number, [start, end]: [number, number], {sink, words, onBytes}: PartReading): void {
  const parser = new LineParser(sink, words);
  const buffer = Buffer.allocUnsafe(BLOCK);
  // The line that is under way at `start` belongs to the range before.
  let isInEarlierLine = start > 0;
  let position = Math.max(0, start - 1);
  for (;;) {
    const block = buffer.subarray(0, readSync(fd, buffer, 0, BLOCK, position));
    if (block.length === 0) break;
    const from = isInEarlierLine ? block.indexOf('\n') + 1 : 0;
    const lastNewline = block.indexOf('\n', Math.max(0, end - 1 - position));
    isInEarlierLine &&= from === 0;
    if (!isInEarlierLine) parser.write(block.subarray(from, lastNewline < 0 ? undefined : lastNewline + 1));
    onBytes(Math.max(0, Math.min(position + block.length, end) - Math.max(position, start)));
    if (lastNewline >= 0) return;
    position += block.length;
  }
  // A rotation by copying empties the file.
  if (position < end) sink.lost('rotated');
  parser.end();
}

async function* withProgress(source: ChunkSource, onBytes: PartReading['onBytes']): AsyncIterable<Buffer> {
  for await (const chunk of source) {
    onBytes(chunk.length);
    yield typeof chunk === 'string' ? Buffer.from(chunk) : chunk;
  }
}

async function read(part: LogPart, reading: PartReading): Promise<string | undefined> {
  const {file, id, range} = part;
  const {sink, words, stdin, onBytes} = reading;
  const stream = (source: ChunkSource): Promise<string> => readStream(withProgress(source, onBytes), sink, words);
  if (id === undefined) return stream(file === STDIN && stdin ? stdin : createReadStream(file));
  const fd = openListed(part);
  if (fd === undefined) {
    sink.lost('rotated');
    return undefined;
  }
  if (!range) return stream(createReadStream(file, {fd, highWaterMark: STREAMED_BLOCK}));
  try {
    readRange(fd, range, reading);
    return range[0] === 0 ? decode(bytesAt(fd, 0, SNIFFED_BYTES)) : undefined;
  } finally {
    closeSync(fd);
  }
}

/** Resolves to the start of the text, unless the part is from the middle of a file. */
export const readPart = (part: LogPart, reading: PartReading): Promise<string | undefined> =>
  read(part, reading).catch(error => {
    throw new Failure(`cannot read the log ${part.file}: ${fileCause(error)}; check the file`);
  });
