// Kubernetes cannot revoke a certificate, and renews a node's by itself. So a quarantine makes the identity useless.

import {deletion, kubectlOn, type PatchOperation, type Step, type Target} from '../../core/plan.ts';
import {itemsOf, minorVersion, type State} from '../../core/state.ts';
import {HOLD_PREFIX, QUARANTINE_ANNOTATIONS, QUARANTINE_TAINT, type QuarantineMark} from '../../kube/marks.ts';
import type {Account, Node} from '../../kube/objects.ts';
import {admissionPolicy, admissionPolicyBinding} from '../../kube/project-admission.ts';
import {ADMISSION_GROUP, keyOf, type Manifest, type Named, type ObjectKind, refTo} from '../../kube/ref.ts';
import {unique, when} from '../../util/collections.ts';
import {shortHash} from '../../util/hash.ts';
import {quarantineTaintOf} from '../csr/quarantined.ts';

type PolicyKind = 'validatingPolicies' | 'validatingPolicyBindings';

const POLICY = 'ValidatingAdmissionPolicy';
const BINDING = 'ValidatingAdmissionPolicyBinding';

export const hasPolicies = (state: State<'validatingPolicies' | 'version'>): boolean =>
  state.validatingPolicies.coverage.is !== 'absent' && (minorVersion(state) ?? Number.POSITIVE_INFINITY) >= 30;

export function quarantineName(user: string): string {
  const words = user
    .toLowerCase()
    .replace(/^system:/, '')
    .replace(/[^a-z0-9]+/g, '-');
  const readable = words.slice(0, 60).replace(/^-|-$/g, '') || 'user';
  return `gatehouse-quarantine-${readable}-${shortHash(user, 6)}`;
}

type Refusal = {name: string; annotations?: Record<string, string>; expression: string; message: string};

/** A policy that refuses every write for which the expression holds, and its binding. Reads never reach admission. */
function manifestsOf({name, annotations, expression, message}: Refusal): {policy: Manifest; binding: Manifest} {
  const common = {apiVersion: `${ADMISSION_GROUP}/v1`, metadata: {name, annotations}};
  const everything = {operations: ['*'], apiGroups: ['*'], apiVersions: ['*'], resources: ['*/*']};
  const policySpec = {
    failurePolicy: 'Fail',
    matchConstraints: {resourceRules: [everything]},
    matchConditions: [{name: 'quarantined', expression}],
    validations: [{expression: 'false', reason: 'Forbidden', message}],
  };
  return {
    policy: {...common, kind: POLICY, spec: policySpec},
    binding: {...common, kind: BINDING, spec: {policyName: name, validationActions: ['Deny']}},
  };
}

const quarantineManifests = (user: string, start = '') =>
  manifestsOf({
    name: quarantineName(user),
    annotations: {[QUARANTINE_ANNOTATIONS.user]: user, [QUARANTINE_ANNOTATIONS.start]: start},
    // JSON's escapes are CEL's too.
    expression: `request.userInfo.username == ${JSON.stringify(user)}`,
    message: 'this identity is in quarantine; gatehouse contain --undo lifts that',
  });

const sameFields = <T extends object>(stored: T, wanted: T, fields: (keyof T)[]): boolean =>
  fields.every(field => JSON.stringify(stored[field]) === JSON.stringify(wanted[field]));

type Condition = 'missing' | 'changed' | 'intact';

function conditionOf<T extends object>(stored: T | undefined, wanted: T, fields: (keyof T)[]): Condition {
  if (!stored) return 'missing';
  return sameFields(stored, wanted, fields) ? 'intact' : 'changed';
}

function conditionsOf(state: State<PolicyKind>, user: string): {policy: Condition; binding: Condition} {
  const name = quarantineName(user);
  const {policy, binding} = quarantineManifests(user);
  return {
    policy: conditionOf(state.validatingPolicies.items.get(name), admissionPolicy(policy as never), [
      'match',
      'matchConditions',
      'expressions',
      'failurePolicy',
    ]),
    binding: conditionOf(state.validatingPolicyBindings.items.get(name), admissionPolicyBinding(binding as never), [
      'policy',
      'match',
      'actions',
      'paramRef',
    ]),
  };
}

/** Its mark alone proves nothing, since the policy may have been narrowed or its binding set to Audit. */
export function quarantineHolds(state: State<PolicyKind>, user: string): boolean {
  const {policy, binding} = conditionsOf(state, user);
  return policy === 'intact' && binding === 'intact';
}

export function quarantineMarks(state: State<PolicyKind>): QuarantineMark[] {
  const objects = [...itemsOf(state.validatingPolicies), ...itemsOf(state.validatingPolicyBindings)];
  return objects.flatMap(({quarantine}) => quarantine ?? []);
}

/** The users that were put in quarantine when this START was contained. */
export const quarantinedFrom = (state: State<PolicyKind>, start: string): string[] =>
  unique(
    quarantineMarks(state)
      .filter(mark => mark.start === start)
      .map(mark => mark.user),
  );

/** Controllers rewrite the status of these objects all the time, so only the uid is held to. */
export const byUid = (kind: ObjectKind, {name, namespace, uid = ''}: Named & {uid?: string}): Target => ({
  ...refTo(kind, {name, namespace}),
  uid,
  resourceVersion: '',
});

const creation = (body: Manifest, says: string): Step => ({
  op: 'create',
  target: {kind: body.kind as ObjectKind, name: body.metadata.name ?? ''},
  body,
  says,
  kubectl: [],
});

function repair(stored: Named & {uid?: string}, {kind, spec}: Manifest, says: string): Step {
  const patch: PatchOperation[] = [{op: 'replace', path: '/spec', value: spec}];
  const kubectl = [kubectlOn(['patch', kind.toLowerCase()], stored, ['--type=json', '-p', JSON.stringify(patch)])];
  return {op: 'patch', target: byUid(kind as ObjectKind, stored), patch, says, kubectl};
}

/** Creates what is missing of the quarantine, and repairs what has been changed. */
export function quarantining(state: State<PolicyKind>, user: string, start: string): Step[] {
  const name = quarantineName(user);
  const conditions = conditionsOf(state, user);
  const {policy, binding} = quarantineManifests(user, start);
  const storedPolicy = state.validatingPolicies.items.get(name);
  const storedBinding = state.validatingPolicyBindings.items.get(name);
  const steps: Step[] = [];
  if (!storedPolicy) steps.push(creation(policy, `create a policy that refuses every write by ${user}`));
  else if (conditions.policy === 'changed')
    steps.push(repair(storedPolicy, policy, `repair the changed policy for ${user}`));
  if (!storedBinding) steps.push(creation(binding, `put the policy for ${user} in force`));
  else if (conditions.binding === 'changed')
    steps.push(repair(storedBinding, binding, `put the policy for ${user} back in force`));
  return steps;
}

/** Refuses the writes of an account's old tokens while they are still cached. New ones have another uid. */
export function holdingOldTokens(account: Account): Step[] {
  const {policy, binding} = manifestsOf({
    name: HOLD_PREFIX + account.uid,
    expression: `has(request.userInfo.uid) && request.userInfo.uid == ${JSON.stringify(account.uid)}`,
    message: 'this token has been revoked',
  });
  return [
    creation(policy, `create a policy that refuses the old tokens of ${keyOf(account)} while they are cached`),
    creation(binding, 'put that policy in force'),
  ];
}

export const holdName = (accountUid: string): string => HOLD_PREFIX + accountUid;

export function removingPolicies(
  state: State<PolicyKind>,
  goes: (object: Named & {quarantine?: QuarantineMark}) => boolean,
): Step[] {
  const removal = (kind: ObjectKind, object: Named & {uid?: string}): Step =>
    deletion(kind, {...byUid(kind, object), created: null}, `delete ${kind} ${object.name}`);
  return [
    ...itemsOf(state.validatingPolicyBindings)
      .filter(goes)
      .map(binding => removal(BINDING, binding)),
    ...itemsOf(state.validatingPolicies)
      .filter(goes)
      .map(policy => removal(POLICY, policy)),
  ];
}

export function cordoning(node: Node): Step[] {
  if (quarantineTaintOf(node) && node.cordoned) return [];
  const taint = `${QUARANTINE_TAINT}=${node.cordoned ? WAS_CORDONED : 'true'}:NoSchedule`;
  const kubectl = [
    ['cordon', node.name],
    ['taint', 'node', node.name, taint, '--overwrite'],
  ];
  return [{op: 'cordon', target: byUid('Node', node), says: `cordon and taint Node ${node.name}`, kubectl}];
}

export function uncordoning(node: Node): Step[] {
  const taint = quarantineTaintOf(node);
  if (!taint) return [];
  const uncordon = node.cordoned && !taint.endsWith(WAS_CORDONED);
  const kubectl = [['taint', 'node', node.name, `${QUARANTINE_TAINT}-`], ...when(uncordon, ['uncordon', node.name])];
  const says = `${uncordon ? 'uncordon and untaint' : 'untaint'} Node ${node.name}`;
  return [{op: 'uncordon', target: byUid('Node', node), says, kubectl}];
}

/** The value of the taint on a Node that was cordoned before its quarantine. */
export const WAS_CORDONED = 'was-cordoned';
