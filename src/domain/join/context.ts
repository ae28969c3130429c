// What every step of the join check starts from.

import {itemsOf, only, type State} from '../../core/state.ts';
import type {Identity} from '../../kube/access.ts';
import type {Csr, Labels, TokenSecret} from '../../kube/objects.ts';
import type {JoinEndpoint, TokenTrial} from '../../kube/probed.ts';
import {authenticates, readToken, signs, TOKEN_USER_PREFIX, tokenIdOfUser, tokenKey} from '../../kube/token-rules.ts';
import {SECOND, since} from '../../text/time.ts';
import {sortBy} from '../../util/collections.ts';
import {HEALTH_KINDS} from '../admission/problems.ts';
import {askedName} from '../csr/decode.ts';
import {OPENSHIFT_BOOTSTRAPPER} from '../csr/status.ts';
import {distributionsIn} from '../distributions/detect.ts';
import {RBAC_KINDS} from '../rbac/grants.ts';
import {JOIN_GROUP} from '../rbac/kubeadm.ts';
import {AUTHENTICATED, NODE_USER_PREFIX} from '../rbac/subjects.ts';
import {identityOfToken} from '../tokens/listing.ts';
import type {JoinVerdict} from './verdict.ts';

export const STEP_IDS = [
  'token',
  'discovery',
  'signature',
  'config',
  'request',
  'approval',
  'signing',
  'node',
  'rotation',
] as const;
export type StepId = (typeof STEP_IDS)[number];

export const JOIN_NEEDS = [
  ...RBAC_KINDS,
  ...HEALTH_KINDS,
  'bootstrapTokens',
  'anonymousDiscovery',
  'signatures',
  'kubeadmConfig',
  'kubeletConfig',
  'csrs',
  'nodes',
] as const;
export const JOIN_WANTS = [
  'version',
  'clusterInfo',
  'versionedKubeletConfig',
  'controlPlanePods',
  'controllerLease',
  'csrAdmission',
  'misfiledTokens',
  'kubeadmCerts',
  'origins',
  'validatingPolicyBindings',
] as const;
export type JoinKind = (typeof JOIN_NEEDS | typeof JOIN_WANTS)[number];

export type JoinArgs = {
  tokenId?: string;
  trial?: TokenTrial;
  node?: string;
  pins?: string[];
  controlPlane?: boolean;
  /** From a K10 token. */
  caHash?: string;
  /** Whether k3s remembers a password for `node`. */
  hasPassword?: boolean;
};

export type JoinContext = {
  state: State<JoinKind>;
  now: number;
  args: JoinArgs;
  token?: TokenSecret;
  identity: Identity;
  endpoint?: JoinEndpoint;
  verdicts: Partial<Record<StepId, JoinVerdict>>;
};

/** How long a controller may take to act on something new. */
export const CONTROLLERS_GRACE = 4 * SECOND;
export const isOverdue = (time: string | null | undefined, now: number): boolean =>
  since(time, now) > CONTROLLERS_GRACE;

export const isJoinable = (token: TokenSecret, now: number): boolean => authenticates(token, now) && signs(token, now);

export function flagsOf(state: State<'controlPlanePods'>, component: string): Labels | undefined {
  return itemsOf(state.controlPlanePods).find(pod => pod.component === component)?.flags;
}

/** Whether --controllers leaves one off. `names` are its old and new name; `*` does not cover an opt-in controller. */
export function leavesOff(state: State<'controlPlanePods'>, names: string[], optIn = false): boolean {
  const flags = flagsOf(state, 'kube-controller-manager');
  if (!flags) return false;
  const listed = (flags.controllers ?? '*').split(',');
  const named = listed.find(entry => names.includes(entry.replace(/^-/, '')));
  return named ? named.startsWith('-') : optIn || !listed.includes('*');
}

export function signedIds(state: State<'anonymousDiscovery' | 'clusterInfo'>): string[] | undefined {
  return (only(state.anonymousDiscovery)?.info ?? only(state.clusterInfo))?.signed;
}

/** If no token is named, the likeliest is taken. If there is none, rights are judged for one that kubeadm makes. */
export function joinContextOf(state: State<JoinKind>, now: number, args: JoinArgs): JoinContext {
  const usable = itemsOf(state.bootstrapTokens).filter(token => isJoinable(token, now));
  const signed = new Set(signedIds(state));
  const likeliest = sortBy(
    usable,
    token => Number(!readToken(token).groups.includes(JOIN_GROUP)),
    ({id}) => Number(!signed.has(id)),
  )[0];
  const token = args.tokenId ? state.bootstrapTokens.items.get(tokenKey(args.tokenId)) : likeliest;
  const assumed = {
    user: `${TOKEN_USER_PREFIX}${args.tokenId ?? 'ID'}`,
    groups: ['system:bootstrappers', JOIN_GROUP, AUTHENTICATED],
  };
  return {
    state,
    now,
    args,
    token,
    identity: token && authenticates(token, now) ? identityOfToken(token) : assumed,
    verdicts: {},
  };
}

/** What joins nodes here, if not kubeadm. */
export function otherJoinMethod(
  state: State<'kubeadmConfig' | 'version' | 'nodes' | 'clusterInfo' | 'clusterRoleBindings'>,
): string | undefined {
  // EKS Anywhere has EKS's version string and joins by kubeadm, and a node can give itself any platform's label.
  if (state.kubeadmConfig.items.size > 0) return undefined;
  const platform =
    distributionsIn(state).find(({name}) => name !== 'kubeadm')?.name ??
    itemsOf(state.nodes).find(node => node.platform)?.platform;
  if (platform) return platform;
  const traces = [state.kubeadmConfig, state.clusterInfo];
  const noTrace =
    traces.every(({items, coverage}) => items.size === 0 && coverage.is === 'loaded') &&
    !itemsOf(state.clusterRoleBindings).some(({name}) => name.startsWith('kubeadm:'));
  return noTrace ? 'it has none of the objects that kubeadm makes' : undefined;
}

/** The requests that joining machines made, oldest first. If a token or a node is followed, only its own. */
export function followedRequests({state, args: {tokenId, node}}: JoinContext): Csr[] {
  const isFollowed = (csr: Csr): boolean => {
    const requester = tokenIdOfUser(csr.username);
    if (requester === undefined && csr.username !== OPENSHIFT_BOOTSTRAPPER) return false;
    if (tokenId && requester !== tokenId) return false;
    return !node || askedName(csr) === NODE_USER_PREFIX + node;
  };
  return sortBy(itemsOf(state.csrs).filter(isFollowed), ({created}) => created ?? '');
}
