// Kubernetes' protobuf replies, read into what JSON would have given. Fields that are not asked for are stepped over,
// where JSON would have them parsed: in a long list that is most of the bytes.
import {PbfReader} from 'pbf';
import type {Fields, FieldType, Message} from '../../kube/fields.ts';
import {perObject, remembering} from '../../util/collections.ts';

export const PROTOBUF = 'application/vnd.kubernetes.protobuf';

type Reader = PbfReader & {buf: Buffer};
/** Reads the message that ends at `end`. */
type Read<T = unknown> = (reader: Reader, end: number) => T;

const cutOff = (): Error => new Error('the reply was cut off');
const endOf = (reader: Reader): number => reader.readVarint() + reader.pos;

const RECENT = 4096;
/** Most texts recur: kinds, namespaces, roles, managers. One copy of each saves memory, and hashing in every lookup. */
const recentTexts = new Array<string>(RECENT).fill('');
const timeText = remembering((seconds: number) => new Date(seconds * 1000).toISOString().replace('.000', ''));

/** `readString` would drop a leading BOM, and so make two subjects one. */
function id(reader: Reader): string {
  const end = endOf(reader);
  const start = reader.pos;
  reader.pos = end;
  return reader.buf.toString(undefined, start, end);
}

function text(reader: Reader): string {
  const {buf, pos} = reader;
  const length = reader.readVarint();
  const start = reader.pos;
  const end = start + length;
  if (length === 0) return '';
  const slot = (length + 7 * (buf[end - 1] ?? 0) + 97 * (buf[end - 2] ?? 0) + 389 * (buf[start] ?? 0)) % RECENT;
  const recent = recentTexts[slot] as string;
  let same = recent.length === length;
  for (let at = 0; same && at < length; at++) same = recent.charCodeAt(at) === buf[start + at];
  reader.pos = same ? end : pos;
  if (same) return recent;
  const read = id(reader);
  // Only ASCII can be compared with bytes.
  if (read.length === length) recentTexts[slot] = read;
  return read;
}

function time(reader: Reader): string {
  const end = endOf(reader);
  let seconds: number | undefined;
  for (let number = reader.nextField(end); number; number = reader.nextField(end))
    if (number === 1) seconds = reader.readVarint(true);
  return seconds === undefined ? '' : timeText(seconds);
}

const ENTRY = {key: [1, 'text'], value: [2, 'text']} as const;

const isText = (type: FieldType): boolean => type === 'text' || type === 'id' || type === 'time';

/** Source text that reads one value from `reader`. Each function that it calls is added to `inner`. */
function reading(type: Exclude<FieldType, 'map'>, inner: Read[]): string {
  if (isText(type)) return `${type}(reader)`;
  if (type === 'flag') return 'reader.readBoolean()';
  if (type === 'bytes') return 'reader.readBytes()';
  return `inner[${inner.push(readerOf(type as Message)) - 1}](reader, endOf(reader))`;
}

function storing(name: string, type: FieldType, inner: Read[]): string {
  if (name === 'inline') return `Object.assign(read, ${reading(type as Message, inner)})`;
  if (type === 'map')
    return `const {key = '', value = ''} = ${reading(ENTRY, inner)}; (read.${name} ??= {})[key] = value`;
  if (Array.isArray(type))
    return `const item = ${reading(type[0], inner)}; if (read.${name}) read.${name}.push(item); else read.${name} = [item]`;
  // Protobuf sends the empty texts that JSON leaves out.
  return `read.${name} = ${reading(type, inner)}${isText(type) ? ' || undefined' : ''}`;
}

/** A function for each message, since one that served them all would be slower. No reply's text enters it. */
const readerOf = perObject((message: Message): Read => {
  const inner: Read[] = [];
  const fields = Object.entries(message);
  const source = `return (reader, end) => {
    const read = {${fields.flatMap(([name]) => (name === 'inline' ? [] : `${name}: undefined`))}};
    for (let number = reader.nextField(end); number; number = reader.nextField(end))
      switch (number) {${fields.map(([name, [number, type]]) => `case ${number}: {${storing(name, type, inner)}; break}`).join('')}}
    if (reader.pos !== end) throw cutOff();
    return read;
  }`;
  const scope = {inner, text, id, time, endOf, cutOff};
  return new Function(...Object.keys(scope), source)(...Object.values(scope));
});

const readerOver = (bytes: Buffer): Reader => new PbfReader(bytes) as Reader;
const decode = <M extends Message>(bytes: Buffer, message: M): Fields<M> =>
  readerOf(message)(readerOver(bytes), bytes.length) as Fields<M>;

const ENVELOPE = {object: [2, 'bytes']} as const;
const STATUS = {message: [3, 'text']} as const;
const LIST = {metadata: [1, {resourceVersion: [2, 'text'], continue: [3, 'text']}]} as const;
const LIST_ITEM = 2;

const objectIn = (body: Buffer): Buffer => decode(body.subarray('k8s\0'.length), ENVELOPE).object ?? Buffer.alloc(0);

export const statusMessage = (body: Buffer): string => decode(objectIn(body), STATUS).message ?? '';

/** The items are read as they are asked for, so that each is garbage before the next is made. */
export function decodeList<M extends Message>(
  body: Buffer,
  item: M,
): Fields<typeof LIST> & {items: Iterable<Fields<M>>} {
  const list = objectIn(body);
  function* items(): Generator<Fields<M>> {
    const [reader, read] = [readerOver(list), readerOf(item)];
    for (let number = reader.nextField(); number; number = reader.nextField())
      if (number === LIST_ITEM) yield read(reader, endOf(reader)) as Fields<M>;
  }
  return {...decode(list, LIST), items: items()};
}
