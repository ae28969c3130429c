// Reads Kubernetes' protobuf replies into what JSON would have given. pbf reads the wire format, and skips every field
// that src/kube/fields.ts does not name. With JSON, `audit` on the benchmark's large cluster takes 25% longer and 28%
// more memory.
import {PbfReader} from 'pbf';
import {rfc3339} from '../../kube/certificates.ts';
import type {DecodedFields, FieldType, Message} from '../../kube/fields.ts';
import {perObject, remembering} from '../../util/collections.ts';

export const PROTOBUF = 'application/vnd.kubernetes.protobuf';

type Decoded = Record<string, unknown>;

const MAGIC_NUMBER = 'k8s\0';
const ENVELOPE = {object: [2, 'bytes']} as const;
const STATUS = {message: [3, 'text']} as const;
const LIST = {metadata: [1, {resourceVersion: [2, 'text'], continue: [3, 'text']}], items: [2, ['bytes']]} as const;
const MAP_ENTRY = {key: [1, 'text'], value: [2, 'text']} as const;
const TIME = {seconds: [1, 'integer']} as const;

const fieldsByNumber = perObject(
  (message: Message) => new Map(Object.entries(message).map(([name, [number, type]]) => [number, {name, type}])),
);

/** An object has its time of creation twice, and objects that were applied together share theirs. */
const timeText = remembering((seconds: number) => rfc3339(seconds * 1000), 1000);

const isList = (type: FieldType): type is readonly [FieldType] => Array.isArray(type);

/** The position at which the length-prefixed value under the reader ends. */
const endOfValue = (reader: PbfReader): number => reader.readVarint() + reader.pos;

/** pbf's readString drops a leading byte order mark, which would make two different subjects look the same. */
function readText(reader: PbfReader, encoding: BufferEncoding = 'utf8'): string {
  const end = endOfValue(reader);
  const text = (reader.buf as Buffer).toString(encoding, reader.pos, end);
  reader.pos = end;
  return text;
}

/** The words of the list that is being read. */
const words = new Map<string, string>();

function shared(word: string): string {
  const known = words.get(word);
  if (known === undefined) words.set(word, word);
  return known ?? word;
}

function readValue(reader: PbfReader, type: FieldType): unknown {
  switch (type) {
    case 'text':
      return readText(reader);
    case 'word':
      return shared(readText(reader));
    case 'base64':
      return readText(reader, 'base64');
    case 'flag':
      return reader.readBoolean();
    case 'integer':
      return reader.readVarint(true);
    case 'bytes':
      return reader.readBytes();
    case 'time': {
      const {seconds} = readMessage(reader, TIME);
      return seconds === undefined ? undefined : timeText(seconds);
    }
    default:
      return readMessage(reader, type as Message);
  }
}

function readField(reader: PbfReader, name: string, type: FieldType, into: Decoded): void {
  if (name === 'inline') {
    Object.assign(into, readValue(reader, type));
  } else if (type === 'map') {
    const {key = '', value = ''} = readMessage(reader, MAP_ENTRY);
    into[name] ??= {};
    (into[name] as Decoded)[key] = value;
  } else if (isList(type)) {
    const item = readValue(reader, type[0]);
    if (into[name]) (into[name] as unknown[]).push(item);
    else into[name] = [item];
  } else {
    const value = readValue(reader, type);
    // Protobuf sends the empty strings that JSON leaves out.
    if (value !== '') into[name] = value;
  }
}

function readMessage<M extends Message>(reader: PbfReader, message: M, end = endOfValue(reader)): DecodedFields<M> {
  const fields = fieldsByNumber(message);
  const decoded: Decoded = {};
  for (let number = reader.nextField(end); number; number = reader.nextField(end)) {
    const field = fields.get(number);
    if (field) readField(reader, field.name, field.type, decoded);
  }
  if (reader.pos !== end) throw new Error('the reply was cut off');
  return decoded as DecodedFields<M>;
}

const decode = <M extends Message>(bytes: Buffer, message: M): DecodedFields<M> =>
  readMessage(new PbfReader(bytes), message, bytes.length);

const objectIn = (body: Buffer): Buffer =>
  decode(body.subarray(MAGIC_NUMBER.length), ENVELOPE).object ?? Buffer.alloc(0);

export const statusMessage = (body: Buffer): string => decode(objectIn(body), STATUS).message ?? '';

/** Each item is decoded when it is asked for, so a whole page of decoded items is never in memory. */
export function decodeList<M extends Message>(body: Buffer, item: M) {
  const {metadata, items = []} = decode(objectIn(body), LIST);
  function* decodedItems(): Generator<DecodedFields<M>> {
    for (const bytes of items) yield decode(bytes, item);
    words.clear();
  }
  return {metadata, items: decodedItems()};
}
