// A printed command is a write too, so every fix passes the guard.
import type {Fix} from '../../core/finding.ts';
import {commandsOf, plan, type Step} from '../../core/plan.ts';
import {only, type State} from '../../core/state.ts';
import {keyOf, refText} from '../../kube/ref.ts';
import {when} from '../../util/collections.ts';
import {harmToAccess} from '../guard/access-harm.ts';
import {changesRbac} from '../guard/after-steps.ts';
import {guard} from '../guard/guard.ts';
import type {GuardKind} from '../guard/kinds.ts';
import {boundToIdentity} from '../rbac/grants.ts';
import type {Ranked, UnguardedRow} from './fold.ts';
import {DANGLING_RULES} from './hygiene-rules.ts';

/** Others' RoleBindings bear neither on my access nor on who is an admin, and most bindings are such. */
function withOnlyMyRoleBindings(state: State<GuardKind>): State<GuardKind> {
  const self = only(state.self);
  const mine = self ? boundToIdentity(state, {user: self.username, groups: self.groups}) : [];
  const roleBindings = mine.map(({binding}) => binding).filter(({kind}) => kind === 'RoleBinding');
  const items = new Map(roleBindings.map(binding => [keyOf(binding), binding]));
  return {...state, roleBindings: {...state.roleBindings, items}};
}

function withoutHarmful(fix: Fix, harms: ReadonlyMap<Step, string>): Required<Fix> {
  const steps = (fix.steps ?? []).filter(step => !harms.has(step));
  const reasons = [...harms].map(([{target}, harm]) => `No command is given for ${refText(target)}. ${harm}`);
  const text =
    harms.size > 0 ? [...reasons, ...when(steps.length > 0, fix.text || 'For the rest')].join(' ') : fix.text;
  return {text, steps, commands: [...steps.flatMap(commandsOf), ...(fix.commands ?? [])]};
}

/**
 * Returns a function that takes the harmful steps out of a row's fix, and says why. A step is judged as if the fixes of
 * all earlier rows had been run, so that no choice of printed commands does harm together: of two admins, one stays.
 */
export function fixGuard(state: State<GuardKind>): (row: UnguardedRow) => Ranked {
  const aroundMe = withOnlyMyRoleBindings(state);
  const printed = new Map<string, Step>();
  const isOthersRoleBinding = ({target}: Step): boolean =>
    target.kind === 'RoleBinding' && !aroundMe.roleBindings.items.has(keyOf(target));

  function harmOf(step: Step, judged: 'alone' | 'after the earlier fixes'): string | undefined {
    if (!changesRbac(step)) return guard(state, plan('', {steps: [{...step, unasked: true}]})).left[0]?.why;
    if (isOthersRoleBinding(step)) return harmToAccess(state, step)?.reason;
    return harmToAccess(aroundMe, step, judged === 'alone' ? [] : printedBefore(step))?.reason;
  }

  /** Two patches of one object were both made for its present form, so they cannot be tried one after the other. */
  function printedBefore({target}: Step): Step[] {
    const samePatch = printed.get(refText(target));
    return [...printed.values()].filter(other => other !== samePatch);
  }

  function remember(step: Step): void {
    const key = refText(step.target);
    const takesAccess = changesRbac(step) && step.op !== 'create' && !isOthersRoleBinding(step);
    if (takesAccess && !printed.has(key)) printed.set(key, step);
  }

  return row => {
    const harmsAlone = new Map<Step, string>();
    const harms = new Map<Step, string>();
    for (const step of row.fix.steps ?? []) {
      const harm = harmOf(step, 'after the earlier fixes');
      const alone = harm && harmOf(step, 'alone');
      if (alone) harmsAlone.set(step, alone);
      if (harm) harms.set(step, alone ?? `After the fixes before it: ${harm}`);
      // Removing what points at nothing takes nobody's access.
      else if (!DANGLING_RULES.includes(row.rule.id)) remember(step);
    }
    const fixAlone = harms.size > harmsAlone.size ? withoutHarmful(row.fix, harmsAlone) : undefined;
    return {...row, fix: withoutHarmful(row.fix, harms), fixAlone};
  };
}
