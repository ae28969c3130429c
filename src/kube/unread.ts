import {createHash} from 'node:crypto';
import {type Ref, refText} from './ref.ts';

/** Something in manifests or a repository that may grant access, and whose contents could not be read. */
export type Unread = {
  /** The object and the reason together, since one object can have several. */
  name: string;
  /** What an accepted-findings file calls it. A file has the kind `File`, and a kustomization's entry `Base`. */
  object: Ref;
  /** The lower-case plural. */
  resource: string;
  file: string;
  reason: string;
  /** It should have been readable here, unlike a chart from another repository. */
  isBroken?: true;
  /** The one namespace in which it makes its accounts, if that is known. */
  installsInto?: string;
  /** Changes whenever what it deploys may have changed. Without one, that cannot be told. */
  fingerprint?: string;
};

type Description = Pick<Unread, 'object' | 'file' | 'reason' | 'isBroken' | 'installsInto'> & {inputs?: unknown};

const NOT_OBJECTS = ['File', 'Base', 'Chart', 'Folder'];

const pluralOf = (kind: string): string => `${kind.toLowerCase().replace(/y$/, 'ie')}s`;

const fingerprintOf = (inputs: unknown): string => createHash('sha256').update(JSON.stringify(inputs)).digest('hex');

/** `inputs` is all that is known to decide what it deploys. */
export function unread({inputs, ...description}: Description): Unread {
  const {object, reason} = description;
  return {
    ...description,
    name: `${refText(object)} ${reason}`,
    resource: NOT_OBJECTS.includes(object.kind) ? 'manifests' : pluralOf(object.kind),
    fingerprint: inputs === undefined ? undefined : fingerprintOf(inputs),
  };
}

/** The same gap, where more is known to decide what it deploys. */
export const withMoreInputs = (gap: Unread, inputs: unknown): Unread => ({
  ...gap,
  fingerprint: gap.fingerprint && fingerprintOf([gap.fingerprint, inputs]),
});
