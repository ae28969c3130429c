import {createHash} from 'node:crypto';

/** The first `digits` of the text's SHA-256, in hex. Stored ids and the names of objects depend on it. */
export const shortHash = (text: string, digits: number): string =>
  createHash('sha256').update(text).digest('hex').slice(0, digits);
