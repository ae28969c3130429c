// Who would lose what by some steps.
import {changedItems} from '../../core/derive.ts';
import type {Step} from '../../core/plan.ts';
import {itemsOf, provesAbsence, type State, sliceOf} from '../../core/state.ts';
import type {AccountSecret, Binding, Pod, Role, Subject} from '../../kube/objects.ts';
import {keyOf, refText} from '../../kube/ref.ts';
import {count, some} from '../../text/words.ts';
import {unique, uniqueBy, when} from '../../util/collections.ts';
import {mapEach, type Work} from '../../util/work.ts';
import {podsOf, podsUsing, usageText} from '../accounts/secrets.ts';
import {nowRefused} from '../activity/refused.ts';
import {logOf} from '../activity/requests.ts';
import {rightsChanges} from '../changes/access-changes.ts';
import {changesRbac, rbacObjectAt} from '../guard/after-steps.ts';
import {bindingsByRole, boundToIdentity} from '../rbac/grants.ts';
import {ALL_ACCOUNTS, account, canonical, identityOf, namespaceOfGroup, shortText} from '../rbac/subjects.ts';
import type {FixKind} from './kinds.ts';
import {stateAfter, subjectsLeaving} from './state-after.ts';

/** `pods` are those that depend on what is lost. They are null where pods could not be read. */
export type Loss = {subject: Subject; message: string; rights: string[]; pods: string[] | null};

/** The bindings of the roles that these steps change, by themselves or through aggregation. */
export function bindingsOfChangedRoles(state: State<FixKind>, steps: readonly Step[]): Binding[] {
  const onRoles = steps.filter(({target}) => target.kind === 'Role' || target.kind === 'ClusterRole');
  if (onRoles.length === 0) return [];
  const after = stateAfter(state, onRoles);
  const changed: Role[] = [
    ...changedItems(state.roles, after.roles),
    ...changedItems(state.clusterRoles, after.clusterRoles),
  ];
  return changed.flatMap(role => bindingsByRole(state).get(role) ?? []);
}

function subjectsAffected(state: State<FixKind>, steps: readonly Step[]): Subject[] {
  const unbound = steps.flatMap(step => {
    const object = rbacObjectAt(state, step.target);
    return object && 'subjects' in object ? subjectsLeaving(object, step) : [];
  });
  const holders = bindingsOfChangedRoles(state, steps).flatMap(({subjects}) => subjects);
  return uniqueBy([...unbound, ...holders].map(canonical), refText);
}

/** Nobody else's bindings bear on what these subjects lose, and a large cluster has tens of thousands. */
function withBindingsOf(state: State<FixKind>, subjects: Subject[]): State<FixKind> {
  const bound = subjects.flatMap(subject => boundToIdentity(state, identityOf(subject)));
  const bindings = unique(bound.map(({binding}) => binding));
  const ofKind = (wanted: Binding['kind']) => sliceOf(bindings.filter(({kind}) => kind === wanted));
  return {...state, roleBindings: ofKind('RoleBinding'), clusterRoleBindings: ofKind('ClusterRoleBinding')};
}

function namesOfLive(state: State<'pods'>, pods: Pod[], namespace: string | undefined): string[] | null {
  if (!provesAbsence(state.pods, namespace)) return null;
  return pods.filter(({phase}) => phase !== 'Succeeded' && phase !== 'Failed').map(({name}) => name);
}

function podsRunningAs(state: State<'pods'>, subject: Subject): string[] | null {
  if (subject.kind === 'ServiceAccount') return namesOfLive(state, podsOf(state, subject), subject.namespace);
  if (subject.kind !== 'Group') return [];
  if (subject.name === ALL_ACCOUNTS) return namesOfLive(state, itemsOf(state.pods), undefined);
  const namespace = namespaceOfGroup(subject);
  if (namespace === undefined) return [];
  return namesOfLive(
    state,
    itemsOf(state.pods).filter(pod => pod.namespace === namespace),
    namespace,
  );
}

const tokenLoss = (state: State<FixKind>, token: AccountSecret): Loss => ({
  subject: account({namespace: token.namespace, name: token.account ?? ''}),
  message: `its token in Secret ${token.name} (${usageText(state, token)})`,
  rights: [],
  pods: namesOfLive(state, podsUsing(state, token), token.namespace),
});

/** A right that is still held through another binding is not lost. */
export function* lossesBy(state: State<FixKind>, steps: readonly Step[]): Work<Loss[]> {
  const subjects = subjectsAffected(state, steps);
  const before = withBindingsOf(state, subjects);
  const after = stateAfter(before, steps);
  const lossesOf = (subject: Subject): Loss[] =>
    rightsChanges(before, after, subject)
      .filter(({change}) => change === 'lost')
      .map(({message, details}) => ({subject, message, rights: details, pods: podsRunningAs(state, subject)}));
  const tokens = steps
    .filter(({target}) => target.kind === 'Secret')
    .flatMap(({target}) => state.accountTokens.items.get(keyOf(target)) ?? []);
  return [...(yield* mapEach(subjects, lossesOf, 5)).flat(), ...tokens.map(token => tokenLoss(state, token))];
}

/**
 * The logged requests that RBAC would refuse after these steps. Undefined without a log. Since RBAC does not decide
 * about a deleted token or a label, it is also undefined, and not empty, where there is such a step.
 */
export function requestsRefusedAfter(state: State<FixKind>, steps: readonly Step[]): string[] | undefined {
  if (!logOf(state) || !steps.some(changesRbac)) return undefined;
  const refused = nowRefused(state, stateAfter(state, steps));
  return refused?.length || steps.every(changesRbac) ? refused : undefined;
}

export function lossText({subject, message, pods}: Loss): string {
  const sentences = [
    `${shortText(subject)} loses ${message}.`,
    ...when(pods === null, 'Which pods use it could not be read.'),
    ...(pods?.length ? [`That affects ${count(pods.length, 'pod')}: ${some(pods)}.`] : []),
  ];
  return sentences.join(' ');
}
