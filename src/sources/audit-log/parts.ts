// The files of a log, cut into parts that threads can read side by side.
import {closeSync, fstatSync, openSync, readdirSync, readSync, type Stats, statSync} from 'node:fs';
import {dirname, join} from 'node:path';
import {codeOf, Failure} from '../../util/failure.ts';
import {fileCause} from '../files/files.ts';
import {formatOf, isGzip, SNIFFED_BYTES, utf16Of} from './formats.ts';

export const STDIN = '-';
const LONGEST_RANGE = 32 * 1024 * 1024;
/** It is often kept beside the log. */
const AUDIT_POLICY = /policy.*\.ya?ml$/i;

/** A file as it was when it was listed. Its `id` stays when a rotation renames it. A pipe has none. */
export type LogFile = {file: string; size: number; id?: string; modified?: number};

/** With a `range`, the lines that start in it. Without, the whole file as a stream. */
export type LogPart = LogFile & {range?: [start: number, end: number]};

const fileIdOf = ({dev, ino}: Stats): string => `${dev}:${ino}`;

/** A folder's entry may go between the listing and the look at it, when a rotation is under way. */
export function filesAt(path: string, stats = statSync(path)): LogFile[] {
  if (stats.isFile()) return [{file: path, size: stats.size, id: fileIdOf(stats), modified: stats.mtimeMs}];
  if (!stats.isDirectory()) return [{file: path, size: 0}];
  const names = readdirSync(path).filter(name => !name.startsWith('.') && !AUDIT_POLICY.test(name));
  return names.sort().flatMap(name => {
    const own = statSync(join(path, name), {throwIfNoEntry: false});
    return own ? filesAt(join(path, name), own) : [];
  });
}

function openIfSame(path: string, id: string | undefined): number | undefined {
  let fd: number;
  try {
    fd = openSync(path, 'r');
  } catch (error) {
    if (codeOf(error) === 'ENOENT') return undefined;
    throw error;
  }
  if (fileIdOf(fstatSync(fd)) === id) return fd;
  closeSync(fd);
  return undefined;
}

/** The file under the name that it has now, if it is still in its folder. */
export function findRenamed({file, id}: LogFile): LogFile | undefined {
  const siblings = readdirSync(dirname(file)).map(name => join(dirname(file), name));
  const renamed = siblings.find(path => {
    const stats = statSync(path, {throwIfNoEntry: false});
    return stats && fileIdOf(stats) === id;
  });
  return renamed === undefined ? undefined : filesAt(renamed)[0];
}

/** Opens the file that was listed, even if it has been renamed since. */
export function openListed(listed: LogFile): number | undefined {
  const fd = openIfSame(listed.file, listed.id);
  const renamed = fd === undefined ? findRenamed(listed) : undefined;
  return renamed ? openIfSame(renamed.file, listed.id) : fd;
}

export function bytesAt(fd: number, position: number, length: number): Buffer {
  const buffer = Buffer.allocUnsafe(length);
  return buffer.subarray(0, readSync(fd, buffer, 0, length, position));
}

/** Only such a file can be read from the middle, or followed as it grows. */
export const isPlainLines = (start: Buffer): boolean =>
  !isGzip(start) && !utf16Of(start) && formatOf(start) === 'lines';

export function partsOf(listed: LogFile): LogPart[] {
  const fd = listed.id === undefined ? undefined : openListed(listed);
  if (fd === undefined) return [listed];
  const start = bytesAt(fd, 0, SNIFFED_BYTES);
  closeSync(fd);
  if (!isPlainLines(start)) return [listed];
  return Array.from({length: Math.ceil(listed.size / LONGEST_RANGE)}, (_, at) => ({
    ...listed,
    range: [at * LONGEST_RANGE, Math.min(listed.size, (at + 1) * LONGEST_RANGE)],
  }));
}

export const sizeOf = ({size, range}: LogPart): number => (range ? range[1] - range[0] : size);

export function partsIn(paths: readonly string[]): LogPart[] {
  return paths.flatMap(path => {
    try {
      return path === STDIN ? [{file: path, size: 0}] : filesAt(path).flatMap(partsOf);
    } catch (error) {
      throw new Failure(`cannot read the log ${path}: ${fileCause(error)}; check the path`);
    }
  });
}
