// The harm of ending a credential: it may be mine, or honest pods may depend on it.

import type {Step} from '../../core/plan.ts';
import {itemsOf, only, provesAbsence, type State} from '../../core/state.ts';
import {quarantineMark} from '../../kube/marks.ts';
import type {Pod, Subject} from '../../kube/objects.ts';
import type {Self} from '../../kube/probed.ts';
import type {IamMapping} from '../../kube/project-config.ts';
import {keyOf, type Ref, refText} from '../../kube/ref.ts';
import {tokenIdOfUser, tokenKey} from '../../kube/token-rules.ts';
import {count, some} from '../../text/words.ts';
import {iamMappings, mapsTo, spellsOut} from '../rbac/aws-auth.ts';
import {isControlPlane} from '../rbac/defaults.ts';
import {account, user, usernameOf} from '../rbac/subjects.ts';
import type {Harm} from './access-harm.ts';
import type {GuardKind} from './kinds.ts';

/** I can be mapped by a template, or by an entry that has no username. */
function mapsMe(state: State<'awsAuth'>, {username, groups}: Self, subject: Subject): boolean {
  if (subject.kind === 'Group') return groups.includes(subject.name);
  const isMine = (mapping: IamMapping): boolean => mapsTo(mapping, user(username)) || (!mapping.username && !username);
  return iamMappings(state).some(mapping => spellsOut(mapping, subject) && isMine(mapping));
}

function endsMyLogin(state: State<'self' | 'accountTokens' | 'awsAuth'>, step: Step): boolean {
  const self = only(state.self);
  if (!self) return false;
  const {op, target} = step;
  if (op === 'unmap') return mapsMe(state, self, step.subject);
  if (op === 'create') return quarantineMark(step.body.metadata)?.user === self.username;
  if (op === 'patch') {
    const keepsMe = step.patch.some(({op, value}) => op !== 'test' && [value].flat().includes(self.username));
    const removesMe = step.patch.some(({op, value}) => op === 'replace' || value === self.username);
    return target.kind === 'Group' && self.groups.includes(target.name) && removesMe && !keepsMe;
  }
  if (op !== 'delete' && op !== 'recreate') return false;
  if (target.kind === 'ServiceAccount') return usernameOf(account(target)) === self.username;
  if (target.kind !== 'Secret') return false;
  const myBootstrapToken = tokenIdOfUser(self.username);
  if (myBootstrapToken) return tokenKey(myBootstrapToken) === keyOf(target);
  // Only a token from a Secret has no end, and which Secret mine came from is not known.
  const owner = state.accountTokens.items.get(keyOf(target))?.account;
  const isOfMyAccount = usernameOf(account({...target, name: owner ?? ''})) === self.username;
  return isOfMyAccount && !self.impersonating && !self.credential.expires;
}

function losesItsToken(state: State<'accountTokens'>, pod: Pod, {target}: Step): boolean {
  if (target.kind === 'Node') return pod.node === target.name;
  if (pod.namespace !== target.namespace) return false;
  if (target.kind === 'Pod') return pod.name === target.name;
  if (target.kind === 'ServiceAccount') return pod.account === target.name && pod.mountsToken;
  return target.kind === 'Secret' && state.accountTokens.items.has(keyOf(target)) && pod.secrets.includes(target.name);
}

/** A pod is part of the incident through itself, its account, its node or a Secret that it mounts. */
function isSuspect(pod: Pod, suspects: readonly Ref[]): boolean {
  const {namespace} = pod;
  const ties: Ref[] = [
    {kind: 'Pod', namespace, name: pod.name},
    {kind: 'ServiceAccount', namespace, name: pod.account},
    {kind: 'Node', name: pod.node ?? ''},
    ...pod.secrets.map(name => ({kind: 'Secret', namespace, name})),
  ];
  return suspects.some(suspect => ties.some(tie => refText(tie) === refText(suspect)));
}

const mayEndPodTokens = ({op, target}: Step): boolean =>
  (op === 'delete' || op === 'recreate') && ['ServiceAccount', 'Secret', 'Pod', 'Node'].includes(target.kind);

function harmToPods(state: State<'pods' | 'accountTokens'>, step: Step, suspects: readonly Ref[]): Harm | undefined {
  const {target} = step;
  if (!mayEndPodTokens(step) || suspects.some(suspect => refText(suspect) === refText(target))) return undefined;
  if (target.kind === 'ServiceAccount' && !provesAbsence(state.pods, target.namespace))
    return {code: 'bystanders', reason: 'Pods could not be read, so this may end the tokens of honest pods.'};
  const bystanders = itemsOf(state.pods)
    .filter(pod => losesItsToken(state, pod, step) && pod.phase !== 'Succeeded' && pod.phase !== 'Failed')
    .filter(pod => !isSuspect(pod, suspects))
    .map(keyOf);
  if (bystanders.length === 0) return undefined;
  const reason = `It ends the tokens of ${count(bystanders.length, 'pod')} outside the incident: ${some(bystanders)}.`;
  return {code: 'bystanders', reason};
}

export function harmToCredentials(state: State<GuardKind>, step: Step, suspects: readonly Ref[]): Harm | undefined {
  if (endsMyLogin(state, step)) return {code: 'lockout', reason: 'You may LOCK YOURSELF OUT: you log in through it.'};
  const quarantined = step.op === 'create' ? quarantineMark(step.body.metadata)?.user : undefined;
  if (quarantined && isControlPlane(user(quarantined)))
    return {code: 'shipped', reason: 'The control plane works under this name, and would stop.'};
  return harmToPods(state, step, suspects);
}
