// forge parses the DER, and the fields are then picked as the signer's Go picks them, because a verdict must be about
// what would be signed. An X.509 library's getters read some hostile requests otherwise, and are many times slower.
import {createPublicKey} from 'node:crypto';
import {isIPv6} from 'node:net';
import asn1, {type Asn1} from 'node-forge/lib/asn1.js';
import {type Certificate, certificatesInBase64} from '../../kube/certificates.ts';
import type {Csr} from '../../kube/objects.ts';
import {flatMap, perObject, remembering} from '../../util/collections.ts';

export type San = {type: string; value: string};
export type Decoded = {
  commonName: string;
  organizations: string[];
  sans: San[];
  key: {algorithm: string; bits: number};
  /** The PEM holds more than one request, and the signer may take another than this. */
  several?: true;
};

const COMMON_NAME = '2.5.4.3';
const ORGANIZATION = '2.5.4.10';
const ALTERNATIVE_NAMES = '2.5.29.17';
const EXTENSION_REQUEST = '1.2.840.113549.1.9.14';
const P_256 = '1.2.840.10045.2.1 1.2.840.10045.3.1.7';

const TAGS = {boolean: 1, identifier: 6, utf8: 12, printable: 19, teletex: 20, ia5: 22, universal: 28, bmp: 30};
const CONTEXT_SPECIFIC = 0x80;

/** By the number of its tag. The signer drops every other kind of name. */
const SAN_TYPES: Record<number, string> = {1: 'email', 2: 'dns', 6: 'url', 7: 'ip'};

const decoded = new WeakMap<Csr, Decoded | null>();

/** One spelling for each name or address, as a TLS client would compare them. */
export function canonicalAddress(address: string): string {
  if (!address.includes(':') || !isIPv6(address) || address.includes('%'))
    return address.toLowerCase().replace(/\.$/, '');
  const compressed = new URL(`http://[${address}]`).hostname.slice(1, -1);
  const [, high, low] = /^::ffff:([\da-f]+):([\da-f]+)$/.exec(compressed) ?? [];
  return high && low
    ? [high, low].flatMap(half => [Number.parseInt(half, 16) >> 8, Number.parseInt(half, 16) & 255]).join('.')
    : compressed;
}

function unreadable(): never {
  throw new RangeError('not a certificate request');
}

/** forge holds bytes as Latin-1 text. */
const parsed = (bytes: string): Asn1 =>
  asn1.fromDer(bytes, {strict: true, parseAllBytes: false, decodeBitStrings: false});
const partsOf = (node?: Asn1): Asn1[] => (Array.isArray(node?.value) ? node.value : unreadable());
const contentOf = (node?: Asn1): string => (typeof node?.value === 'string' ? node.value : unreadable());
const dotted = remembering((bytes: string) => asn1.derToOid(bytes), 100);
const idOf = (node?: Asn1): string => (node?.type === TAGS.identifier ? dotted(contentOf(node)) : '');

/** Go passes over a UniversalString, and drops a BMPString's terminator. */
function textOf(value?: Asn1): string[] {
  const type = value?.tagClass === 0 ? value.type : unreadable();
  if (type === TAGS.universal) return [];
  if (type === TAGS.bmp) return [contentOf(value).replace(/\0$/, '')];
  if (![TAGS.utf8, TAGS.printable, TAGS.teletex, TAGS.ia5].includes(type)) unreadable();
  return [Buffer.from(contentOf(value), 'latin1').toString(type === TAGS.utf8 ? 'utf8' : 'latin1')];
}

function sanOf(name: Asn1): San[] {
  const type = name.tagClass === CONTEXT_SPECIFIC ? SAN_TYPES[name.type] : unreadable();
  if (type !== 'ip') return type ? [{type, value: contentOf(name)}] : [];
  const bytes = Buffer.from(contentOf(name), 'latin1');
  if (bytes.length === 4) return [{type, value: bytes.join('.')}];
  return bytes.length === 16
    ? [{type, value: canonicalAddress(bytes.toString('hex').replace(/.{4}(?!$)/g, '$&:'))}]
    : unreadable();
}

function keyOf(info: Asn1 = unreadable()): Decoded['key'] {
  // Every kubelet's key. Loading it would take longer than all the rest.
  if (partsOf(partsOf(info)[0]).map(idOf).join(' ') === P_256) return {algorithm: 'ECDSA', bits: 256};
  const key = Buffer.from(asn1.toDer(info).getBytes(), 'latin1');
  const {asymmetricKeyType: type = '', asymmetricKeyDetails: details} = createPublicKey({
    key,
    format: 'der',
    type: 'spki',
  });
  if (details?.modulusLength) return {algorithm: 'RSA', bits: details.modulusLength};
  return type === 'ed25519'
    ? {algorithm: 'Ed25519', bits: 256}
    : {algorithm: type === 'ec' ? 'ECDSA' : type, bits: Number(/\d{3}/.exec(details?.namedCurve ?? '')?.[0] ?? 0)};
}

/** Of several CNs the last counts, and every attribute of extensions does. */
function asSigned(der: Buffer): Decoded {
  const [info, , signature] = partsOf(parsed(der.toString('latin1')));
  const [, subject, key, attributes] = signature ? partsOf(info) : unreadable();
  const having = (id: string, nodes: Asn1[]): Asn1[][] =>
    nodes.map(partsOf).filter(([type]) => (idOf(type) || unreadable()) === id);
  const subjectParts = flatMap(partsOf(subject), partsOf);
  const field = (id: string): string[] => flatMap(having(id, subjectParts), ([, value]) => textOf(value));
  const extensions = flatMap(having(EXTENSION_REQUEST, attributes ? partsOf(attributes) : []), ([, values]) =>
    flatMap(partsOf(values).slice(0, 1), partsOf),
  );
  // An extension's value follows an optional `critical`, and Go ignores whatever comes after that.
  const sans = flatMap(having(ALTERNATIVE_NAMES, extensions), ([, ...rest]) =>
    flatMap(partsOf(parsed(contentOf(rest.find(({type}) => type !== TAGS.boolean)))), sanOf),
  );
  return {commonName: field(COMMON_NAME).at(-1) ?? '', organizations: field(ORGANIZATION), sans, key: keyOf(key)};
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
    return asSigned(Buffer.from(lines.join(''), 'base64'));
  } catch {
    return null;
  }
}

export function parseRequest(base64: string): Decoded | null {
  const [, ...blocks] = Buffer.from(base64, 'base64').toString('latin1').split('-----BEGIN CERTIFICATE REQUEST-----');
  for (const block of blocks) {
    const request = parseBlock(block);
    if (request) return blocks.length > 1 ? {...request, several: true} : request;
  }
  return null;
}

/** Null when the request is unreadable. Done once for each object. */
export function decode(csr: Csr): Decoded | null {
  if (!decoded.has(csr)) decoded.set(csr, parseRequest(csr.request));
  return decoded.get(csr) ?? null;
}

export const isDecoded = (csr: Csr): boolean => decoded.has(csr);

export const issuedCertificate = perObject(
  (csr: Csr): Certificate | null => certificatesInBase64(csr.certificate)[0] ?? null,
);

export const subjectText = ({commonName, organizations}: Decoded): string =>
  [`CN=${commonName}`, ...organizations.map(name => `O=${name}`)].join(', ');

export const askedName = (csr: Csr): string => decode(csr)?.commonName ?? 'an unreadable name';
