// Cuts a stream of bytes into JSON records: one a line, or the elements of one large document.
import {isAscii} from 'node:buffer';
import {finder} from './filter.ts';

const MAX_RECORD = 16 * 1024 * 1024;

export type Sink = {
  /** The last one may be half-written, which is no fault. */
  record(text: string, isLast: boolean): void;
  tooLarge(): void;
  /** Lines that look whole and do not hold the word. */
  passedOver(count: number): void;
};

export type Splitter = {write(block: Buffer): void; end(): void};

const NEWLINE = 0x0a;
const RETURN = 0x0d;
const QUOTE = 0x22;
const BACKSLASH = 0x5c;
const OPEN_BRACE = 0x7b;
const CLOSE_BRACE = 0x7d;
const OPEN_BRACKET = 0x5b;
const CLOSE_BRACKET = 0x5d;
const CONTAINER = /"(events|results|records|items|logEvents)"\s*:\s*$/;

/** Pretty-printed JSON, an array, or an object that opens with a list of records. */
export const isDocument = (start: string): boolean =>
  /^\s*(\[\s*[{[\]]|\{[ \t]*\r?\n|\{(\s*"\w+"\s*:\s*("[^"]*"|\{\})\s*,)*\s*"(events|results|records|items|logEvents)"\s*:\s*\[)/.test(
    start,
  );

/** The start of a record, carried from one block to the next. Blocks are reused, so it holds copies. */
class Carried {
  parts: Buffer[] = [];
  size = 0;

  add(bytes: Buffer): void {
    this.size += bytes.length;
    if (this.size > MAX_RECORD) this.parts = [];
    else this.parts.push(Buffer.from(bytes));
  }

  handTo(sink: Sink, rest: Buffer, isLast = false): void {
    if (this.size + rest.length > MAX_RECORD) sink.tooLarge();
    else sink.record((this.size === 0 ? rest : Buffer.concat([...this.parts, rest])).toString(), isLast);
    this.drop();
  }

  drop(): void {
    this.parts = [];
    this.size = 0;
  }
}

/** With a `word`, lines without it are only counted. The first of each block is read all the same, for its time. */
export function lineSplitter(sink: Sink, word?: string): Splitter {
  const carried = new Carried();
  return {
    write(block) {
      const next = word === undefined ? undefined : finder(block, word);
      const lastEnd = block.lastIndexOf(NEWLINE);
      // ASCII is copied faster than it is decoded.
      const isPlain = word === undefined && isAscii(block);
      let [start, hit, passed] = [0, -1, 0];
      while (start <= lastEnd) {
        const end = block.indexOf(NEWLINE, start);
        if (next && hit < start) hit = next(start);
        const looksWhole = block[block[end - 1] === RETURN ? end - 2 : end - 1] === CLOSE_BRACE;
        if (start > 0 && end < lastEnd && hit > end && looksWhole) passed++;
        else if (isPlain && start > 0 && end - start <= MAX_RECORD)
          sink.record(block.toString('latin1', start, end), false);
        else carried.handTo(sink, block.subarray(start, end));
        start = end + 1;
      }
      sink.passedOver(passed);
      if (start < block.length) carried.add(block.subarray(start));
    },
    end() {
      if (carried.size > 0) carried.handTo(sink, Buffer.alloc(0), true);
    },
  };
}

export function documentSplitter(sink: Sink): Splitter {
  const carried = new Carried();
  let [depth, inString, escaping, atLineStart] = [0, false, false, true];
  /** Records start at this depth: 0, or inside the list that holds them. */
  let level = 0;
  let inRecord = false;
  /** The rest of an object whose list is done. */
  let inEnvelope = false;
  return {
    write(block) {
      let start = 0;
      for (let at = 0; at < block.length; at++) {
        const byte = block[at];
        // No JSON string holds a line break, and only a new document starts in the first column.
        if ((byte === NEWLINE && inString) || (atLineStart && byte === OPEN_BRACE && inRecord && !inString)) {
          if (inRecord) carried.handTo(sink, block.subarray(start, at));
          [depth, level, inString, inRecord, inEnvelope] = [0, 0, false, false, false];
        }
        atLineStart = byte === NEWLINE;
        if (inString) {
          inString = escaping || byte !== QUOTE;
          escaping = !escaping && byte === BACKSLASH;
        } else if (byte === QUOTE) inString = true;
        else if (byte === OPEN_BRACE || byte === OPEN_BRACKET) {
          const before = (): string =>
            Buffer.concat([...carried.parts.slice(-1), block.subarray(Math.max(start, at - 40), at)])
              .toString('latin1')
              .slice(-40);
          if (byte === OPEN_BRACKET && level === 0 && (depth === 0 || (depth === 1 && CONTAINER.test(before())))) {
            [level, inRecord, inEnvelope] = [depth + 1, false, false];
            carried.drop();
          } else if (depth === level && !inEnvelope) [start, inRecord] = [at, true];
          depth++;
        } else if ((byte === CLOSE_BRACE || byte === CLOSE_BRACKET) && depth > 0) {
          if (--depth === level && inRecord) {
            carried.handTo(sink, block.subarray(start, at + 1));
            inRecord = false;
          } else if (depth < level) [level, inEnvelope] = [0, true];
          if (depth === 0) inEnvelope = false;
        }
      }
      if (inRecord) carried.add(block.subarray(start));
    },
    end() {
      if (inRecord) carried.handTo(sink, Buffer.alloc(0), true);
    },
  };
}
