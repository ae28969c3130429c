// Whether a grant is what a product or distribution ships. Anyone can copy a label or a name, so those never suffice.
import {itemsOf, type State} from '../../core/state.ts';
import type {Account, Binding, Managed, Role, Subject} from '../../kube/objects.ts';
import {keyOf, refText} from '../../kube/ref.ts';
import {lazy} from '../../util/collections.ts';
import {allowsEverything, type Danger, dangersOf} from '../rbac/dangers.ts';
import {type DistributionKind, distributionsIn} from './detect.ts';
import {OWNERS, type Owner, type ShippedDanger} from './owners.ts';

export type Recognition =
  | {is: 'shipped'; owner: string; restsOn: string}
  /** It is the owner's identity, with more than that ships with. */
  | {is: 'widened'; owner: Owner; by: Danger[]}
  | {is: 'look-alike'; owner: string}
  /** Its marks agree, but its owner is not known to ship these rights. */
  | {is: 'unconfirmed'; owner: string}
  | {is: 'unknown'};

export type RecognitionContext = {
  state: State<DistributionKind | 'accounts' | 'awsAuth'>;
  /** Whether anyone but cluster admins can act as this account. */
  isExposed(account: Subject): boolean;
};

const identityKey = (subject: Subject): string =>
  subject.kind === 'ServiceAccount' ? keyOf(subject) : refText(subject);

const ownersByIdentity = lazy(() => {
  const owners = new Map<string, Owner[]>();
  for (const owner of OWNERS)
    for (const key of Object.keys(owner.identities)) owners.set(key, [...(owners.get(key) ?? []), owner]);
  return owners;
});

export const applies = (state: State<DistributionKind>, owner: Owner): boolean =>
  !owner.isDistribution || distributionsIn(state).some(({name}) => name === owner.name);

/** The identity's row, if it is in the table. */
export const listedOwner = (state: State<DistributionKind>, subject: Subject): Owner | undefined =>
  ownersByIdentity()
    .get(identityKey(subject))
    ?.find(owner => applies(state, owner));

const CLAIMING = OWNERS.filter(({claims}) => claims);
const RESERVING = OWNERS.filter(({reserved}) => reserved);

function reservingOwner(state: State<DistributionKind>, subject: Subject): Owner | undefined {
  if (distributionsIn(state).length === 0) return undefined;
  const key = identityKey(subject);
  return RESERVING.find(owner => owner.reserved?.test(key) && applies(state, owner));
}

export const shippedDangers = (owner: Owner, subject: Subject): readonly ShippedDanger[] =>
  owner.identities[identityKey(subject)] ?? [];

/** A GitOps tool's mark says only that someone committed it. */
const markOf = ({product, managedBy}: Managed & {product?: string}): string | undefined =>
  product ??
  (managedBy && !/Kustomization|Application/.test(managedBy.kind)
    ? managedBy.name.split('/').at(-1) || managedBy.tool
    : undefined);

const editedByHand = ({manager, managedBy}: Managed): boolean =>
  managedBy !== undefined && /^kubectl-(edit|patch)$/.test(manager ?? '');

export const wasWrittenByInstaller = ({manager = ''}: Managed): boolean =>
  /^(cluster-version-operator|eks|kube-addon-manager)$|-operator$|^helm-controller/.test(manager);

function byMarks(binding: Binding, role: Role, account: Account | undefined): string | undefined {
  const mark = markOf(binding);
  const sameRelease = binding.managedBy?.name && binding.managedBy.name === account?.managedBy?.name;
  const agree = mark && account && (markOf(account) === mark || sameRelease);
  return agree && !editedByHand(binding) && !editedByHand(role) ? mark : undefined;
}

/** One subject of one binding, with the dangers that the binding gives it. */
type Candidate = {binding: Binding; role: Role; subject: Subject; dangers: Danger[]};

const isInOwnNamespace = ({binding, subject}: Candidate): boolean =>
  binding.namespace !== undefined && binding.namespace === subject.namespace;

/** No label or name excuses these, since each is as good as cluster-admin. */
export const amountsToAdmin = (dangers: readonly Danger[]): boolean =>
  allowsEverything(dangers) || dangers.some(({id}) => id === 'bind-escalate' || id === 'impersonate');

function dangersBeyond(known: readonly ShippedDanger[], candidate: Candidate): Danger[] {
  const {binding, dangers} = candidate;
  const isAllPowerful = allowsEverything(dangers);
  const mayHoldAnything =
    (isInOwnNamespace(candidate) && binding.namespace !== 'kube-system') ||
    known.includes('cluster-admin') ||
    (known.includes('any') && !isAllPowerful);
  const telling = isAllPowerful ? dangers.filter(({isEverything}) => isEverything) : dangers;
  return mayHoldAnything ? [] : telling.filter(({id}) => !known.includes(id));
}

function asListed(owner: Owner, candidate: Candidate): Recognition {
  const added = dangersBeyond(shippedDangers(owner, candidate.subject), candidate);
  if (added.length > 0) return {is: 'widened', owner, by: added};
  const restsOn = `its subjects are ${owner.name}'s own, and hold no dangerous right beyond those in ${owner.source}`;
  return {is: 'shipped', owner: owner.name, restsOn};
}

function asReserved({name}: Owner, {binding, subject, dangers}: Candidate, isSheltered: boolean): Recognition {
  const isByInstaller = wasWrittenByInstaller(binding) || markOf(binding) !== undefined;
  const fitsItsName = !amountsToAdmin(dangers) || /-operator$|^helm-rke2-/.test(subject.name);
  const isBelievable = isByInstaller || (isSheltered && fitsItsName) || dangers.length === 0;
  if (!isBelievable) return {is: 'unconfirmed', owner: name};
  const basis = `${name} reserves these names, and only cluster admins can act as them`;
  return {is: 'shipped', owner: name, restsOn: `${basis}; what it ships them with is not known`};
}

/** A chart may be installed in any namespace, and Helm puts the release's name before an account's. */
function dangersUnderAnyRelease({identities}: Owner, {name}: Subject): readonly ShippedDanger[] | undefined {
  const isThatAccount = (key: string): boolean => `-${name}`.endsWith(`-${key.slice(key.indexOf('/') + 1)}`);
  return Object.entries(identities).find(([key]) => isThatAccount(key))?.[1];
}

function asMarked(mark: string, candidate: Candidate): Recognition {
  const unconfirmed: Recognition = {is: 'unconfirmed', owner: mark};
  const owner = CLAIMING.find(({claims, isDistribution}) => !isDistribution && claims?.test(mark));
  const known = owner && dangersUnderAnyRelease(owner, candidate.subject);
  if (!owner || !known || dangersBeyond(known, candidate).length > 0) return unconfirmed;
  if (amountsToAdmin(candidate.dangers) && !isInOwnNamespace(candidate)) return unconfirmed;
  const basis = `its bindings and accounts carry ${owner.name}'s marks`;
  const restsOn = `${basis}, and hold no dangerous right beyond those in ${owner.source}`;
  return {is: 'shipped', owner: owner.name, restsOn};
}

const claimedOwner = ({product, name}: Binding): Owner | undefined =>
  CLAIMING.find(({claims}) => (product && claims?.test(product)) || claims?.test(name));

/** Anyone can name an account after a product. For cluster-admin, the binding must be the product's too. */
const hasOnlyItsName = (owner: Owner, {binding, dangers}: Candidate): boolean =>
  !owner.isDistribution &&
  !binding.namespace &&
  allowsEverything(dangers) &&
  ![binding.name, binding.product ?? ''].some(mark => owner.claims?.test(mark) ?? true);

/** aws-auth can give any IAM identity a name that a distribution uses. */
const isMappedByHand = (state: State<'awsAuth'>, {kind, name}: Subject): boolean =>
  kind === 'User' && itemsOf(state.awsAuth).some(({identities}) => identities.some(({username}) => username === name));

export function recognise(
  {state, isExposed}: RecognitionContext,
  binding: Binding,
  role: Role,
  subject: Subject,
): Recognition {
  const candidate = {binding, role, subject, dangers: dangersOf(role, binding.namespace)};
  const isMapped = isMappedByHand(state, subject);
  const listed = isMapped ? undefined : listedOwner(state, subject);
  if (listed && hasOnlyItsName(listed, candidate)) return {is: 'unknown'};
  if (listed) return asListed(listed, candidate);

  const account = subject.kind === 'ServiceAccount' ? state.accounts.items.get(keyOf(subject)) : undefined;
  const isSheltered = account !== undefined && !isExposed(subject);
  const reserving = isMapped ? undefined : reservingOwner(state, subject);
  if (reserving && (isSheltered || subject.kind === 'User')) return asReserved(reserving, candidate, isSheltered);

  const mark = byMarks(binding, role, account);
  if (mark && isSheltered) return asMarked(mark, candidate);

  const claimed = mark ? undefined : claimedOwner(binding);
  if (claimed) return {is: 'look-alike', owner: claimed.name};
  const looksBuiltIn = binding.name.startsWith('system:controller:') || binding.labelledDefault;
  return looksBuiltIn ? {is: 'look-alike', owner: 'Kubernetes'} : {is: 'unknown'};
}
