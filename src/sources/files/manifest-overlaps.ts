// What becomes of an object that stands in the input twice.
import {isDeepStrictEqual} from 'node:util';
import {kindsHolding} from '../../core/overlay.ts';
import {type Manifest, refText} from '../../kube/ref.ts';
import {type Unread, unread} from '../../kube/unread.ts';

export type Located = {manifest: Manifest; file: string; line: number};

const placeOf = ({file, line}: Located): string => `${file}:${line}`;

/** A field that one of them leaves out stands, so that a patch of one label erases nothing, whichever comes first. */
function merged({manifest: first}: Located, {manifest: last}: Located): Manifest {
  const both = (field: 'labels' | 'annotations') => ({...first.metadata[field], ...last.metadata[field]});
  const metadata = {...first.metadata, ...last.metadata, labels: both('labels'), annotations: both('annotations')};
  return {...first, ...last, metadata};
}

function gapForRivals(earlier: Located, later: Located): Unread {
  const {kind, metadata} = later.manifest;
  const object = {kind, name: metadata.name ?? '', namespace: metadata.namespace};
  const rivals = `${refText(object)} differs between ${earlier.file} and ${later.file}, and only the latter was read`;
  const reason = `${rivals}; if they are for different clusters, read them apart`;
  return unread({object, file: later.file, reason, inputs: [earlier.manifest, later.manifest]});
}

const GRANTING_FIELDS = ['rules', 'aggregationRule', 'roleRef', 'subjects'];

type Resolved = {objects: Located[]; warnings: string[]; unread: Unread[]};

/**
 * The later copy wins. In the `named` files that is the user's own order. Anywhere else it is chance, so two roles or
 * bindings that grant different things are a gap.
 */
export function resolveOverlaps(located: readonly Located[], named?: readonly string[]): Resolved {
  const gaps: Unread[] = [];
  const byName = new Map<unknown, Located>();
  const warnings: string[] = [];
  for (const object of located) {
    const {kind, metadata, apiVersion} = object.manifest;
    const name = refText({kind, name: metadata.name ?? '', namespace: metadata.namespace});
    const key = metadata.name ? `${apiVersion.split('/')[0]} ${name}` : object;
    const earlier = byName.get(key);
    if (!earlier) byName.set(key, object);
    if (!earlier || isDeepStrictEqual(earlier.manifest, object.manifest)) continue;
    const replaced = Object.keys(object.manifest).filter(
      field =>
        field !== 'metadata' &&
        field in earlier.manifest &&
        !isDeepStrictEqual(earlier.manifest[field], object.manifest[field]),
    );
    const manifest = merged(earlier, object);
    const isPatch = replaced.length === 0 && Object.keys(object.manifest).length < Object.keys(earlier.manifest).length;
    byName.set(key, {...(isPatch ? earlier : object), manifest});
    if (kindsHolding(manifest).length === 0) continue;
    if (named && !named.includes(object.file) && replaced.some(field => GRANTING_FIELDS.includes(field))) {
      gaps.push(gapForRivals(earlier, object));
      continue;
    }
    const outcome =
      replaced.length > 0
        ? `only the latter's ${replaced.join(' and ')} count. If they are for different clusters, read them apart`
        : 'they are merged';
    warnings.push(`${name} is in both ${placeOf(earlier)} and ${placeOf(object)}: ${outcome}`);
  }
  return {objects: [...byName.values()], warnings, unread: gaps};
}
