// Reads a request as the signer's Go does. An X.509 library reads some hostile ones otherwise (a last CN of a type
// that Go skips, a terminated BMPString), and a verdict must be about what would be signed.
import {isIPv6} from 'node:net';
import {type Certificate, certificatesInBase64} from '../model/certificates.ts';
import {perObject} from '../model/collections.ts';
import type {Csr} from '../model/objects.ts';
import {bodyOf, childrenOf, type Element, elementsIn, oidOf, SET, stringOf} from './der.ts';

export type San = {type: string; value: string};
export type Decoded = {
  commonName: string;
  organizations: string[];
  sans: San[];
  key: {algorithm: string; bits: number};
  /** The PEM holds more than one request, and the signer may take another than this. */
  several?: true;
};

const COMMON_NAME = '550403';
const ORGANIZATION = '55040a';
const EXTENSION_REQUEST = '2a864886f70d01090e';
const SUBJECT_ALT_NAME = '551d11';
const RSA = '2a864886f70d010101';
const ECDSA = '2a8648ce3d0201';
const ED25519 = '2b6570';
const CURVE_BITS: Record<string, number> = {
  '2b81040021': 224,
  '2a8648ce3d030107': 256,
  '2b81040022': 384,
  '2b81040023': 521,
};
/** The signer drops every other kind of name. */
const SAN_TYPES = new Map([
  [0x81, 'email'],
  [0x82, 'dns'],
  [0x86, 'url'],
  [0x87, 'ip'],
]);

const decoded = new WeakMap<Csr, Decoded | null>();

/** One spelling for each name or address, as a TLS client would compare them. */
export function canonicalAddress(address: string): string {
  if (!isIPv6(address) || address.includes('%')) return address.toLowerCase().replace(/\.$/, '');
  const compressed = new URL(`http://[${address}]`).hostname.slice(1, -1);
  const [, high, low] = /^::ffff:([\da-f]+):([\da-f]+)$/.exec(compressed) ?? [];
  return high && low
    ? [high, low].flatMap(half => [Number.parseInt(half, 16) >> 8, Number.parseInt(half, 16) & 255]).join('.')
    : compressed;
}

function keyIn(info: Element | undefined): Decoded['key'] {
  const [identifier, key] = childrenOf(info);
  const [algorithm, curve] = childrenOf(identifier);
  const id = oidOf(algorithm);
  if (id === ECDSA) return {algorithm: 'ECDSA', bits: CURVE_BITS[oidOf(curve)] ?? 0};
  if (id === ED25519) return {algorithm: 'Ed25519', bits: 256};
  if (id !== RSA) return {algorithm: 'unknown', bits: 0};
  const [numbers] = elementsIn(bodyOf(key, 0x03).subarray(1));
  const [modulus] = childrenOf(numbers);
  const digits = bodyOf(modulus, 0x02);
  return {algorithm: 'RSA', bits: (digits.length - 1) * 8 + 32 - Math.clz32(digits.readUInt8(0))};
}

function subjectIn(name: Element | undefined): Pick<Decoded, 'commonName' | 'organizations'> {
  const subject = {commonName: '', organizations: [] as string[]};
  for (const part of childrenOf(name)) {
    for (const [type, value] of [...childrenOf(part, SET)].map(pair => childrenOf(pair))) {
      const text = value && stringOf(value);
      if (text === undefined) continue;
      // Of several CNs, the last counts.
      if (oidOf(type) === COMMON_NAME) subject.commonName = text;
      if (oidOf(type) === ORGANIZATION) subject.organizations.push(text);
    }
  }
  return subject;
}

function addressIn(bytes: Buffer): string {
  if (bytes.length === 4) return bytes.join('.');
  if (bytes.length !== 16) throw new RangeError('an IP address of the wrong length');
  return canonicalAddress(bytes.toString('hex').replace(/.{4}(?!$)/g, '$&:'));
}

/** An attribute that does not parse is passed over, and of one that does only the first value counts. */
function requestedExtensions(attribute: Element): Element | undefined {
  try {
    const [type, values] = childrenOf(attribute);
    return oidOf(type) === EXTENSION_REQUEST ? [...childrenOf(values, SET)][0] : undefined;
  } catch {
    return undefined;
  }
}

function sansIn(extension: Element): San[] {
  const fields = childrenOf(extension);
  const next = (): Element | undefined => fields.next().value ?? undefined;
  if (oidOf(next()) !== SUBJECT_ALT_NAME) return [];
  const criticalOrValue = next();
  const [names] = elementsIn(bodyOf(criticalOrValue?.tag === 0x01 ? next() : criticalOrValue, 0x04));
  return [...childrenOf(names)].flatMap(({tag, body}) => {
    const type = SAN_TYPES.get(tag);
    return type ? {type, value: type === 'ip' ? addressIn(body) : body.toString()} : [];
  });
}

function parseBlock(text: string): Decoded | null {
  const end = text.indexOf('\n-----END CERTIFICATE REQUEST-----');
  if (end < 0) return null;
  // Lines with a colon are PEM headers.
  const lines = text
    .slice(0, end)
    .split('\n')
    .filter(line => !line.includes(':'));
  try {
    const [request] = elementsIn(Buffer.from(lines.join(''), 'base64'));
    const [signed] = childrenOf(request);
    const [, subject, key, attributes] = childrenOf(signed);
    const extensions = [...childrenOf(attributes, 0xa0)].flatMap(attribute => requestedExtensions(attribute) ?? []);
    const sans = extensions.flatMap(list => [...childrenOf(list)].flatMap(sansIn));
    return {...subjectIn(subject), sans, key: keyIn(key)};
  } catch {
    return null;
  }
}

function parse(base64: string): Decoded | null {
  const [, ...blocks] = Buffer.from(base64, 'base64').toString('latin1').split('-----BEGIN CERTIFICATE REQUEST-----');
  for (const block of blocks) {
    const request = parseBlock(block);
    if (request) return blocks.length > 1 ? {...request, several: true} : request;
  }
  return null;
}

/** Null when the request is unreadable. Done once for each object. */
export function decode(csr: Csr): Decoded | null {
  if (!decoded.has(csr)) decoded.set(csr, parse(csr.request));
  return decoded.get(csr) ?? null;
}

export const isDecoded = (csr: Csr): boolean => decoded.has(csr);

export const issuedCertificate = perObject(
  (csr: Csr): Certificate | null => certificatesInBase64(csr.certificate)[0] ?? null,
);

export const subjectText = ({commonName, organizations}: Decoded): string =>
  [`CN=${commonName}`, ...organizations.map(name => `O=${name}`)].join(', ');

export const askedName = (csr: Csr): string => decode(csr)?.commonName ?? 'an unreadable name';
