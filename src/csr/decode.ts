import 'reflect-metadata';
import {isIPv6} from 'node:net';
import {ExtensionsAttribute, Pkcs10CertificateRequest, SubjectAlternativeNameExtension} from '@peculiar/x509';
import {type Certificate, certificatesInBase64} from '../model/certificates.ts';
import {perObject} from '../model/collections.ts';
import type {Csr} from '../model/objects.ts';

export type San = {type: string; value: string};
export type Decoded = {
  commonName: string;
  organizations: string[];
  sans: San[];
  key: {algorithm: string; bits: number};
};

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

function keyOf({publicKey}: Pkcs10CertificateRequest): Decoded['key'] {
  const {name, modulusLength, namedCurve} = publicKey.algorithm as {
    name: string;
    modulusLength?: number;
    namedCurve?: string;
  };
  if (modulusLength) return {algorithm: 'RSA', bits: modulusLength};
  if (name.startsWith('Ed')) return {algorithm: name, bits: 256};
  return {algorithm: name, bits: Number(/\d{3}/.exec(namedCurve ?? '')?.[0] ?? 0)};
}

function parse(base64: string): Decoded | null {
  // The first block, as the signer takes it.
  const body =
    /^-----BEGIN CERTIFICATE REQUEST-----\s*\n([A-Za-z0-9+/=\s]+)-----END CERTIFICATE REQUEST-----\s*$/m.exec(
      Buffer.from(base64, 'base64').toString('latin1'),
    );
  if (!body?.[1] || body.input.slice(0, body.index).includes('-----BEGIN')) return null;
  try {
    const request = new Pkcs10CertificateRequest(Buffer.from(body[1], 'base64'));
    const subject = request.subjectName;
    // The signer reads every attribute of extensions, where `request.extensions` gives only the first.
    const extensions = request.attributes.flatMap(attribute =>
      attribute instanceof ExtensionsAttribute ? attribute.items : [],
    );
    const sans = extensions.flatMap(extension =>
      extension instanceof SubjectAlternativeNameExtension ? extension.names.items : [],
    );
    // Of several CNs, Kubernetes takes the last.
    return {
      commonName: subject.getField('CN').at(-1) ?? '',
      organizations: subject.getField('O'),
      sans: sans.map(({type, value}) => ({type, value})),
      key: keyOf(request),
    };
  } catch {
    return null;
  }
}

/** Null when the request is unreadable. Slow, so done once for each object. */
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
