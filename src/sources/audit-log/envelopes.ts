// Finds the audit events in a JSON value, wherever an envelope has put them, as objects or as strings.
import {eksClusterIn, fromAksTable, isEmptyReply, isOnePage, isOtherRecord, type Json, originOf} from './exports.ts';
import {fromGke} from './gke.ts';
import type {Origin, Sink} from './sink.ts';

const DEEPEST = 16;
const HOLDS_EVENT = /auditID|requestURI|protoPayload/;

/** Stands in a list for a record that was read while the rest of its document was still to come. */
export const ALREADY_READ = Symbol('already read');

/** The records of a document are the elements of its outermost lists. */
type Place = {origin: Origin; depth: number; inRecord: boolean};

/** A log service may put copies of an event's fields beside it, under names such as `user.username`. */
const isFlattened = (value: Json): boolean =>
  typeof value.user !== 'object' && Object.keys(value).some(key => /^(user|objectRef)[._]/.test(key));

const isEvent = (value: Json): boolean =>
  Boolean(value.verb && (value.auditID || value.stage || value.requestURI)) && !isFlattened(value);

/** Text before and after it is a prefix such as a node's name, or further columns. */
export const jsonIn = (line: string): unknown => JSON.parse(line.slice(line.indexOf('{'), line.lastIndexOf('}') + 1));

function findInText(text: string, place: Place, sink: Sink): boolean {
  if (!text.includes('{') || !HOLDS_EVENT.test(text)) return false;
  let value: unknown;
  try {
    value = jsonIn(text);
  } catch {
    sink.skipped('an event that is cut short or is not JSON');
    return true;
  }
  return find(value, place, sink);
}

function findInList(list: Json[], place: Place, sink: Sink): boolean {
  // A row of CloudWatch Logs Insights is a list of fields.
  const cluster = eksClusterIn(list.find(item => item?.field === '@log')?.value);
  const isInsightsRow = list.some(item => item?.field === '@message');
  const origin: Origin = isInsightsRow ? {platform: 'EKS', cluster} : place.origin;
  const unread = list.filter(item => !find(item, {origin, depth: place.depth + 1, inRecord: true}, sink));
  if (unread.length === list.length) return false;
  if (!place.inRecord) for (const _ of unread) sink.skipped('JSON that is no audit event');
  return true;
}

/** An event's own fields are never searched, since any client can put what looks like an event into a body. */
function findInObject(object: Json, place: Place, sink: Sink): boolean {
  const origin = {...place.origin, ...originOf(object)};
  if (isEvent(object)) sink.event(object, origin);
  else if (object.AuditId) sink.event(fromAksTable(object), origin);
  else if (object.protoPayload) {
    const event = fromGke(object);
    if (event) sink.event(event, origin);
  } else if (!isOtherRecord(object)) return findInFields(object, {...place, origin, depth: place.depth + 1}, sink);
  return true;
}

function findInFields(envelope: Json, place: Place, sink: Sink): boolean {
  let found = false;
  // A shipper may keep an event twice, parsed and as text, so after one is found only lists are searched.
  for (const value of Object.values(envelope))
    if (!found || Array.isArray(value)) found = find(value, place, sink) || found;
  return found;
}

/** False if the value is neither an event, nor holds one, nor is known to be something harmless. */
function find(value: Json, place: Place, sink: Sink): boolean {
  if (value === ALREADY_READ) return true;
  if (typeof value === 'string') return findInText(value, place, sink);
  if (typeof value !== 'object' || value === null || place.depth > DEEPEST) return false;
  return Array.isArray(value) ? findInList(value, place, sink) : findInObject(value, place, sink);
}

/** Reads a record ahead of its document. `start` is as much of the document as came before it. */
export function readRecord(record: Json, start: Json, sink: Sink): boolean {
  return isOtherRecord(start) || find(record, {origin: originOf(start) ?? {}, depth: 1, inRecord: true}, sink);
}

export function readDocument(document: Json, sink: Sink): void {
  if (typeof document !== 'object' || document === null) sink.skipped('JSON that is no audit event');
  else if (isEvent(document)) sink.event(document, {});
  else {
    const found = find(document, {origin: {}, depth: 0, inRecord: false}, sink);
    if (!found && !isEmptyReply(document)) sink.skipped('JSON that is no audit event');
    if (isOnePage(document)) sink.lost('one page');
  }
}
