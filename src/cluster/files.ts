import {readFileSync} from 'node:fs';
import {legacyHookDecode} from '@exodus/bytes/encoding-lite.js';
import {codeOf, Failure, messageOf} from '../model/failure.ts';

const CAUSES: Record<string, string> = {
  ENOENT: 'no such file or folder',
  EACCES: 'permission denied',
  EISDIR: 'it is a folder',
  ENOTDIR: 'part of the path is not a folder',
  ENOSPC: 'the disk is full',
  EROFS: 'the disk is read-only',
};

export const fileCause = (error: unknown): string => CAUSES[codeOf(error) ?? ''] ?? messageOf(error);

/** UTF-8, or whatever a byte order mark says: PowerShell's `>` writes UTF-16. */
export const decode = (bytes: Uint8Array): string => legacyHookDecode(bytes, 'utf-8');

export function readText(path: string, what: string): string {
  try {
    return decode(readFileSync(path));
  } catch (error) {
    throw new Failure(`cannot read ${what} ${path}: ${fileCause(error)}; check the path`);
  }
}
