// Just enough DER to walk a request. Node has no reader for one, and see decode.ts for why no library is used.
export type Element = {tag: number; body: Buffer};

const SEQUENCE = 0x30;
export const SET = 0x31;

/** Lazy, because Go reads the fields it expects and never looks at what follows them. Throws on a bad length. */
export function* elementsIn(bytes: Buffer): Generator<Element, void> {
  for (let at = 0; at < bytes.length; ) {
    const tag = bytes.readUInt8(at++);
    if ((tag & 0x1f) === 0x1f) while (bytes.readUInt8(at++) & 0x80);
    let length = bytes.readUInt8(at++);
    if (length & 0x80) {
      const digits = length & 0x7f;
      length = bytes.readUIntBE(at, digits);
      at += digits;
    }
    if (at + length > bytes.length) throw new RangeError('an element runs past its end');
    yield {tag, body: bytes.subarray(at, at + length)};
    at += length;
  }
}

export function bodyOf(element: Element | undefined, tag: number): Buffer {
  if (element?.tag !== tag) throw new RangeError('an element is missing or of the wrong type');
  return element.body;
}

export const childrenOf = (element: Element | undefined, tag = SEQUENCE): Generator<Element, void> =>
  elementsIn(bodyOf(element, tag));

/** In hex, as encoded. */
export const oidOf = (element: Element | undefined): string => bodyOf(element, 0x06).toString('hex');

/** Undefined for a type that Go does not take for a string. */
export function stringOf({tag, body}: Element): string | undefined {
  // Go drops a BMPString's terminator.
  if (tag === 0x1e) return Buffer.from(body).swap16().toString('utf16le').replace(/\0$/, '');
  return [0x0c, 0x12, 0x13, 0x14, 0x16].includes(tag) ? body.toString() : undefined;
}
