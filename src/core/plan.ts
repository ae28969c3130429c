import {applyPatch, type Operation} from 'rfc6902';
import type {ResourceRequest} from '../kube/access.ts';
import type {Reversal} from '../kube/history.ts';
import type {Stored, Subject} from '../kube/objects.ts';
import {type Manifest, type Named, type ObjectKind, type Ref, refTo} from '../kube/ref.ts';
import {uniqueBy} from '../util/collections.ts';
import type {Advice, Command} from './command.ts';

/**
 * An object exactly as it was shown. The server refuses the write if it has been replaced since or, unless
 * `resourceVersion` is empty, changed.
 */
export type Target = Ref<ObjectKind> & {uid: string; resourceVersion: string};

export type PatchOperation = {op: 'add' | 'replace' | 'remove' | 'test'; path: string; value?: unknown};

export type StepChange =
  | {op: 'delete'; target: Target; saveFirst?: true; withoutGrace?: true}
  | {op: 'cordon' | 'uncordon'; target: Target}
  | {op: 'recreate'; target: Target; dropSecrets: string[]}
  | {op: 'approve' | 'deny'; target: Target; signer: string; reason: string; message: string}
  | {op: 'patch'; target: Target; patch: PatchOperation[]; saveFirst?: true}
  /**
   * `endOfCredentialIn` names an annotation that gets the real end of the credential which the plan obtained.
   * `timer` is a Job of an earlier step. It becomes the object's owner, so the cluster deletes the two together.
   */
  | {op: 'create'; target: Ref<ObjectKind>; body: Manifest; endOfCredentialIn?: string; timer?: Ref<'Job'>}
  | {op: 'unmap'; target: Target; subject: Subject}
  | {op: 'mint'; target: Ref<'ServiceAccount'>; seconds: number}
  /** `key` is for logging in with the certificate. Like a `body`, it is never printed or logged. */
  | {op: 'issue'; target: Ref<'CertificateSigningRequest'>; request: string; key: string; seconds: number};

export type Step = StepChange & {
  /** What it does, in a line. Printing a plan never prints a `body`, which may hold a secret. */
  says: string;
  /** How `--keep` and `--include` name it, in a plan whose steps can be ticked. Steps may share one. */
  id?: string;
  /** The same by hand: the arguments of each kubectl command. */
  kubectl: string[][];
  /** Steps run stage by stage; those of one stage may run together. After a failure, later stages are skipped. */
  stage?: number;
  /** A follow-up that neither depends on the other steps nor holds them back. */
  optional?: true;
  /** gatehouse picked it, and the user did not name its object. If it would do harm, the guard leaves it out. */
  unasked?: true;
  /** The commands that take back this step alone, and keep every later change. */
  wayBack?: Command[];
};

/** A step that is offered and not ticked. `id` is how `--include` names it. */
export type LeftStep = {id: string; says: string; why: string};

/** A way in that a plan does not close. */
export type Opening = {what: string; why: string; next: Advice};

/** Contained means that the identity can neither write nor get back in. */
export type Verdict = {contained: boolean; open: Opening[]};

/** Several requests can show the same way in, which is then listed once. */
export const verdictOf = (open: readonly Opening[]): Verdict => ({
  contained: open.length === 0,
  open: uniqueBy(open, ({what, why, next}) => JSON.stringify([what, next.commands?.length ? next : why])),
});

export const commandsOf = (step: Step): Command[] => step.kubectl.map(words => ['kubectl', ...words]);

/** Pure data: the dialog and --dry-run print it, and the runner executes this same value. */
export type Plan = {
  title: string;
  /** What the user types if the guard finds a step harmful. The default is the name of that step's object. */
  name?: string;
  steps: Step[];
  left: LeftStep[];
  /** What the plan is meant to shut out. The guard protects every pod and every admin but these objects' own. */
  suspects: Ref[];
  effects: string[];
  /** What stops working for someone honest. */
  breaks: string[];
  warnings: string[];
  /** What is still true afterwards; shown before and after. */
  afterwards: (string | Advice)[];
  /** Parts of the request that cannot be done, each with its reason. */
  refusals: string[];
  /** Only in a plan that ends in a verdict: what is expected to stay open. */
  open?: Opening[];
  /** Its last step, in words: it waits until cached access has run out, and ends what slipped through. */
  secondLook?: string;
  /** The Secrets to rotate afterwards. Without a name, it is all those of the namespace, or of the cluster. */
  rotate: Partial<Named>[];
  /** The id of the plan in the history that this one takes back. */
  undoes?: string;
  /** Whom it offboards. The undo of an earlier plan does not let them back in. */
  offboards?: Subject;
  /** If a step is not done, what the earlier ones created is deleted again. */
  allOrNothing?: true;
  /** When set, confirming takes this text typed out, not `y`. */
  typeToConfirm?: string;
};

export type Issued = {token?: string; certificate?: string; expires: string};

export type Outcome = {
  step: Step;
  is: 'verified' | 'unverified' | 'conflict' | 'refused' | 'failed' | 'unknown' | 'skipped';
  detail: string;
  /** The file that holds the object as it was. */
  saved?: string;
  reversal?: Reversal;
  /** Never printed or logged. */
  issued?: Issued;
};

export const fullDetail = ({detail, saved}: Outcome): string => (saved ? `${detail} (saved in ${saved})` : detail);

export const succeeded = (outcome: Outcome): boolean => outcome.is === 'verified' || outcome.is === 'unverified';

export const plan = (title: string, parts: Partial<Plan>): Plan => ({
  title,
  steps: [],
  left: [],
  suspects: [],
  effects: [],
  breaks: [],
  rotate: [],
  warnings: [],
  afterwards: [],
  refusals: [],
  ...parts,
});

export const targetOf = (kind: ObjectKind, object: Stored): Target => ({
  ...refTo(kind, object),
  uid: object.uid,
  resourceVersion: object.resourceVersion,
});

/** kubectl's arguments for one object. A name that starts with a dash must not read as a flag. */
export function kubectlOn(
  words: string[],
  {name, namespace}: {name: string; namespace?: string},
  flags: string[] = [],
): string[] {
  const scope = namespace ? ['-n', namespace] : [];
  return name.startsWith('-') ? [...words, ...scope, ...flags, '--', name] : [...words, name, ...scope, ...flags];
}

export function deletion(kind: ObjectKind, object: Stored, says: string): Step & {op: 'delete'} {
  return {
    op: 'delete',
    target: targetOf(kind, object),
    says,
    kubectl: [kubectlOn(['delete', kind.toLowerCase()], object)],
  };
}

export type MissingRight = {step: Step; right: ResourceRequest};

/** A copy of the object with the patch applied. Its tests are left to the server. */
export function withPatch<T>(object: T, patch: readonly PatchOperation[]): T {
  const copy = structuredClone(object);
  applyPatch(copy, patch.filter(({op}) => op !== 'test') as Operation[]);
  return copy;
}
