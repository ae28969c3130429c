// The reverse of a plan, against the cluster as it is now. It puts back what the plan took, and keeps later changes.

import {isEqual, isPlainObject, union} from 'es-toolkit';
import {
  deletion,
  kubectlOn,
  type PatchOperation,
  type Plan,
  plan,
  type Step,
  type Target,
  withPatch,
} from '../../core/plan.ts';
import {allOf, mapQuery, type Query, query} from '../../core/query.ts';
import {whyFinal} from '../../core/reversible.ts';
import {itemsOf, type State} from '../../core/state.ts';
import {rfc3339} from '../../kube/certificates.ts';
import type {PlanRecord, RecordedStep, Reversal} from '../../kube/history.ts';
import {GRANT_PREFIX} from '../../kube/marks.ts';
import type {Subject} from '../../kube/objects.ts';
import {awsAuth, type IamMapping} from '../../kube/project-config.ts';
import {keyOf, type Manifest, type ObjectKind, type Ref, refOf, refText} from '../../kube/ref.ts';
import {unique, uniqueBy, when} from '../../util/collections.ts';
import {releasedBy} from '../csr/signer-rules.ts';
import {stopFirst, UNWANTED_KINDS, type UnwantedKind, unwantedRequests} from '../csr/unwanted.ts';
import {afterSteps, changesRbac} from '../guard/after-steps.ts';
import {cordoning, uncordoning} from '../incident/quarantine.ts';
import {putBackPlan} from '../people/put-back.ts';
import {spellsOut} from '../rbac/aws-auth.ts';
import {RBAC_KINDS, type RbacKind} from '../rbac/grants.ts';
import {shortText} from '../rbac/subjects.ts';
import type {HistoryEntry} from './entries.ts';
import {companionsIn, lastingSteps, laterDeletion, stepsToUndo, undoStateOf} from './records.ts';
import {offboardedSince, whoReturns, withoutLeavers} from './returning.ts';
import {revert} from './three-way.ts';

/** The plan's objects and their companions, by `refText`, as they are now. One that is gone is undefined. */
export type CurrentObjects = ReadonlyMap<string, Manifest | undefined>;

/** What undoing one step comes to. */
type UndoOfStep = {steps?: Step[]; effects?: string[]; refusal?: string; note?: string};

/** A binding needs its role first, and what is taken away goes last, so that nobody is without access in between. */
const STAGES = {restoreRoles: 0, restore: 1, remove: 2, removeTimers: 3};

const targetFor = (ref: Ref<ObjectKind>, {metadata: {uid = '', resourceVersion = ''}}: Manifest): Target => ({
  ...refOf(ref),
  uid,
  resourceVersion,
});
const takenBy = (ref: Ref): UndoOfStep => ({
  refusal: `another ${ref.kind} has the name ${keyOf(ref)} now, so it is left as it is`,
});
const contentOf = ({metadata: _metadata, status: _status, ...content}: Manifest): object =>
  JSON.parse(JSON.stringify(content));

function restoring(ref: Ref<ObjectKind>, object: Manifest, current: Manifest | undefined): UndoOfStep {
  if (current?.metadata.deletionTimestamp)
    return {refusal: `a finalizer still holds the old ${refText(ref)}, so it cannot be put back yet`};
  if (current)
    return isEqual(contentOf(current), contentOf(object)) ? {note: `${refText(ref)} is back already.`} : takenBy(ref);
  if (ref.kind.endsWith('RoleBinding') && isEqual(object.subjects, [])) return {};
  const stage = ref.kind.endsWith('Binding') ? STAGES.restore : STAGES.restoreRoles;
  return {steps: [{op: 'create', target: ref, body: object, stage, says: `put back ${refText(ref)}`, kubectl: []}]};
}

const pointer = (path: string[]): string =>
  path.map(part => `/${part.replaceAll('~', '~0').replaceAll('/', '~1')}`).join('');

/** Each list or value that differs is replaced whole. The resourceVersion guards against a change in between. */
function differences(from: unknown, to: unknown, path: string[] = []): PatchOperation[] {
  if (isEqual(from, to)) return [];
  if (to === undefined) return [{op: 'remove', path: pointer(path)}];
  if (!isPlainObject(from) || !isPlainObject(to)) return [{op: 'add', path: pointer(path), value: to}];
  return union(Object.keys(from), Object.keys(to)).flatMap(key => differences(from[key], to[key], [...path, key]));
}

function reverting(
  ref: Ref<ObjectKind>,
  {before, after}: {before: Manifest; after: Manifest},
  current: Manifest,
  says: string,
): UndoOfStep {
  const reverted = revert(before, after, current) as Manifest;
  const patch = differences(current, reverted);
  if (patch.length === 0) return {note: `${refText(ref)} has been changed again since, and stays as it is.`};
  const target = targetFor(ref, current);
  if (ref.kind.endsWith('RoleBinding') && (reverted.subjects as unknown[] | undefined)?.length === 0)
    return {
      steps: [{...deletion(ref.kind, {...target, created: null}, `delete ${refText(ref)}`), stage: STAGES.remove}],
    };
  const unchanged = {op: 'test', path: '/metadata/resourceVersion', value: target.resourceVersion};
  const kubectl = [
    kubectlOn(['patch', ref.kind.toLowerCase()], ref, ['--type=json', '-p', JSON.stringify([unchanged, ...patch])]),
  ];
  return {steps: [{op: 'patch', target, patch, stage: STAGES.restore, says: `undo the step "${says}"`, kubectl}]};
}

function removing(step: RecordedStep, created: Manifest | undefined, current: Manifest): UndoOfStep {
  const {object: ref, says} = step;
  // Whoever has been added to the binding since stays in it, unless it is a grant's, which goes with its timer.
  if (created && !ref.name.startsWith(GRANT_PREFIX) && !isEqual(created.subjects, current.subjects))
    return reverting(ref, {before: {...created, subjects: []}, after: created}, current, says);
  const target = {...targetFor(ref, current), resourceVersion: '', created: null};
  const stage = ref.kind === 'Job' ? STAGES.removeTimers : STAGES.remove;
  return {steps: [{...deletion(ref.kind, target, `delete ${refText(ref)}`), stage}]};
}

/** Each entry is added to the text that the one before has left, and all go in one write. */
function remapping({subject, mappings}: {subject: Subject; mappings: IamMapping[]}, current: Manifest): UndoOfStep {
  let configMap = current;
  const refusals: string[] = [];
  for (const mapping of mappings) {
    const {identities} = awsAuth(configMap as never);
    if (identities.some(entry => entry.arn === mapping.arn && spellsOut(entry, subject))) continue;
    const {
      steps: [step],
      refusals: refused,
    } = putBackPlan(subject, mapping, configMap);
    refusals.push(...refused);
    if (step?.op === 'patch') configMap = withPatch(configMap, step.patch);
  }
  const patch = differences(current, configMap);
  const target = targetFor({kind: 'ConfigMap', name: 'aws-auth', namespace: 'kube-system'}, current);
  const step: Step = {
    op: 'patch',
    target,
    patch,
    stage: STAGES.restore,
    says: `put ${shortText(subject)} back into aws-auth`,
    kubectl: [],
  };
  return {steps: when(patch.length > 0, step), refusal: refusals.join('; ') || undefined};
}

/** An object that an undo has put back has a new uid, and is still the one that earlier plans wrote to. */
function successorsOf(state: State<'history'>, ref: Ref, uid: string): string[] {
  const reversalsIn = (record: PlanRecord | undefined): Reversal[] =>
    (record?.steps ?? []).flatMap(({object, reversal}) =>
      reversal && refText(object) === refText(ref) ? reversal : [],
    );
  const next = itemsOf(state.history).flatMap(undo => {
    const deletedIt = reversalsIn(state.history.items.get(undo.undoes ?? '')).some(
      each => each.is === 'restore' && each.uid === uid,
    );
    return deletedIt ? reversalsIn(undo).flatMap(each => (each.is === 'remove' ? each.uid : [])) : [];
  });
  return [uid, ...next.flatMap(each => successorsOf(state, ref, each))];
}

function partFor(
  state: State<'history' | 'nodes'>,
  record: PlanRecord,
  {reversal, ...step}: RecordedStep & {reversal: Reversal},
  objects: CurrentObjects,
): UndoOfStep {
  const {object: ref} = step;
  const current = objects.get(refText(ref));
  const replaced = companionsIn(reversal).find(companion => {
    const uid = objects.get(refText(companion))?.metadata.uid;
    return uid && !successorsOf(state, companion, companion.uid).includes(uid);
  });
  if (replaced)
    return {refusal: `${refText(replaced)} has been deleted and made anew, so ${refText(ref)} is left as it is`};
  if (reversal.is === 'restore') return restoring(ref, reversal.object, current);
  if (!current) {
    const deleter = reversal.is === 'revert' ? laterDeletion(state, record, ref) : undefined;
    return deleter
      ? {refusal: `plan ${deleter.name} has deleted ${refText(ref)} since, so undo that first`}
      : {note: `${refText(ref)} has been deleted since.`};
  }
  if (reversal.is === 'remap') return remapping(reversal, current);
  if (!successorsOf(state, ref, reversal.uid).includes(current.metadata.uid ?? '')) return takenBy(ref);
  if (reversal.is === 'revert') return reverting(ref, reversal, current, step.says);
  if (reversal.is === 'remove') return removing(step, reversal.object, current);
  const node = state.nodes.items.get(ref.name);
  if (!node) return {refusal: `Node ${ref.name} could not be read`};
  return {steps: reversal.is === 'cordon' ? cordoning(node) : uncordoning(node)};
}

/** Putting a binding back can get waiting requests approved, so those of revoked tokens are stopped first. */
function stoppingUnwanted(
  state: State<RbacKind | UnwantedKind | 'accounts' | 'version'>,
  now: number,
  steps: Step[],
): Step[] {
  const released = releasedBy(state, afterSteps(state, steps.filter(changesRbac)));
  return unwantedRequests(state, now)
    .filter(({csr}) => released.includes(csr))
    .map(stopFirst);
}

export const undoPlan = (record: PlanRecord, current: CurrentObjects): Query<Plan> =>
  query({
    needs: ['history'],
    wants: [...RBAC_KINDS, ...UNWANTED_KINDS, 'accounts', 'version'],
    run(state, now) {
      const title = `Undo: ${record.title}`;
      const undoState = undoStateOf(state, record);
      if (undoState === 'done') return plan(title, {afterwards: ['It has been undone already.']});
      const final = lastingSteps(record).filter(({reversal}) => !reversal);
      const why = ({action, object}: RecordedStep): string =>
        whyFinal({op: action, target: object} as Step) ??
        (record.earlierRelease ? 'an earlier release kept nothing for that' : 'the object could not be read then');
      if (undoState === 'impossible')
        return plan(title, {
          refusals: [`it cannot be undone: ${unique(final.map(why)).join('; ') || 'it changed nothing'}`],
        });
      const leavers = offboardedSince(state, record);
      const parts = stepsToUndo(state, record).flatMap(({reversal, ...step}): UndoOfStep[] => {
        if (!reversal) return [];
        const part = partFor(state, record, {...step, reversal: withoutLeavers(reversal, leavers)}, current);
        const {returning, stayingOut} = whoReturns(reversal, leavers);
        return [{...part, effects: part.steps?.length ? returning : [], note: stayingOut ?? part.note}];
      });
      const steps = parts.flatMap(part => part.steps ?? []);
      return plan(title, {
        undoes: record.name,
        steps: [...stoppingUnwanted(state, now, steps), ...steps],
        // What a plan created is meant to go with it, even a grant of cluster-admin or an account that a pod uses.
        suspects: steps.filter(({op}) => op === 'delete').map(({target}) => refOf(target)),
        refusals: parts.flatMap(part => part.refusal ?? []),
        effects: [
          `It was run by ${record.identity} at ${rfc3339(Date.parse(record.time))}. Every later change stays.`,
          ...parts.flatMap(part => part.effects ?? []),
        ],
        afterwards: [
          ...parts.flatMap(part => part.note ?? []),
          ...final.map(step => `"${step.says}" is not undone: ${why(step)}.`),
        ],
      });
    },
  });

/** For what another machine, or an earlier release, has left in force. */
export const endingPlan = ({title, inForce}: HistoryEntry): Query<Plan> =>
  mapQuery(allOf(inForce.map(each => each.ending())), plans =>
    plan(`Undo: ${title}`, {
      steps: uniqueBy(
        plans.flatMap(({steps}) => steps),
        ({target}) => refText(target),
      ),
      suspects: plans.flatMap(({suspects}) => suspects),
      warnings: unique(plans.flatMap(({warnings}) => warnings)),
      effects: unique(plans.flatMap(({effects}) => effects)),
      refusals: plans.flatMap(({refusals}) => refusals),
    }),
  );
