// The steps that would shut out one link of a trace.
import {deletion, kubectlOn, type Step} from '../../core/plan.ts';
import type {State} from '../../core/state.ts';
import type {Binding, Node, Pod, Stored} from '../../kube/objects.ts';
import {keyOf, type ObjectKind, refText} from '../../kube/ref.ts';
import {tokenKey} from '../../kube/token-rules.ts';
import {some} from '../../text/words.ts';
import {recreation} from '../accounts/plans.ts';
import {nodeNameOf, shortText} from '../rbac/subjects.ts';
import {stopping} from '../tokens/revoke.ts';
import type {ContainKind} from './kinds.ts';
import {irrevocableUser, type Link} from './link.ts';
import {byUid, cordoning, hasPolicies, quarantining} from './quarantine.ts';
import {type Start, startText} from './start.ts';

/** A quarantine must be in force before an account is recreated, and before pods and their Node are removed. */
export const STAGES = {shut: 0, revoke: 1, removePods: 2, removeNode: 3};

const atStage = (stage: number, steps: Step[]): Step[] => steps.map(step => ({...step, stage}));

const REMOVABLE = {
  RoleBinding: 'roleBindings',
  ClusterRoleBinding: 'clusterRoleBindings',
  MutatingWebhookConfiguration: 'mutatingWebhooks',
  ValidatingWebhookConfiguration: 'validatingWebhooks',
  ServiceAccount: 'accounts',
} as const;
const isRemovable = (kind: string): kind is keyof typeof REMOVABLE => Object.hasOwn(REMOVABLE, kind);

export function storedObject(state: State<ContainKind>, link: Link): Stored | undefined {
  return isRemovable(link.kind) && link.works ? state[REMOVABLE[link.kind]].items.get(keyOf(link)) : undefined;
}

/** Its token ends with the pod object, and a quarantined kubelet cannot finish a graceful deletion. */
export const podRemoval = (pod: Pod): Step => ({
  op: 'delete',
  target: byUid('Pod', pod),
  withoutGrace: true,
  stage: STAGES.removePods,
  says: `delete Pod ${keyOf(pod)} at once, which ends its token`,
  kubectl: [kubectlOn(['delete', 'pod'], pod, ['--force', '--grace-period=0'])],
});

export const nodeRemoval = (node: Node): Step => ({
  op: 'delete',
  target: byUid('Node', node),
  saveFirst: true,
  stage: STAGES.removeNode,
  says: `delete Node ${node.name}, so that it gets no new pod`,
  kubectl: [kubectlOn(['delete', 'node'], node)],
});

function quarantineSteps(state: State<ContainKind>, user: string, start: Start): Step[] {
  const node = state.nodes.items.get(nodeNameOf(user) ?? '');
  const policy = hasPolicies(state) ? quarantining(state, user, startText(start)) : [];
  // Until the policy is in force, the kubelet could undo its cordon.
  return [...atStage(STAGES.shut, policy), ...atStage(STAGES.revoke, node ? cordoning(node) : [])];
}

function removalOfCreated(state: State<ContainKind>, link: Link): Step[] {
  const pod = link.kind === 'Pod' && link.works ? state.pods.items.get(keyOf(link)) : undefined;
  if (pod) return [podRemoval(pod)];
  const stored = storedObject(state, link);
  if (!stored) return [];
  const gives = 'roleRef' in stored ? ` (${grantText(stored as Binding)})` : '';
  const step = deletion(link.kind as ObjectKind, stored, `delete ${refText(link)}${gives}`);
  return [{...step, saveFirst: true, stage: STAGES.revoke}];
}

const grantText = ({roleRef, subjects}: Binding): string => `${roleRef.name} for ${some(subjects.map(shortText), 2)}`;

export function stepsFor(state: State<ContainKind>, link: Link, start: Start): Step[] {
  const user = irrevocableUser(link);
  if (user) return quarantineSteps(state, user, start);
  const token = link.kind === 'Token' ? state.bootstrapTokens.items.get(tokenKey(link.name)) : undefined;
  if (token) return [deletion('Secret', token, `delete token ${link.name}`)];
  if (link.works === false || link.mintedByNode) return [];
  if (link.request?.stored) return atStage(STAGES.shut, stopping(link.request.stored, 'Its requester was contained'));

  const secret = link.kind === 'Secret' && link.user ? state.accountTokens.items.get(keyOf(link)) : undefined;
  if (secret) return [deletion('Secret', secret, `delete the token Secret ${keyOf(secret)}`)];
  const isAccountCredential = link.kind === 'AccountToken' || (link.kind === 'ServiceAccount' && !link.write);
  const account = isAccountCredential ? state.accounts.items.get(keyOf(link)) : undefined;
  if (account) return [{...recreation(state, account), stage: STAGES.revoke}];
  return link.write?.isNew ? removalOfCreated(state, link) : [];
}
