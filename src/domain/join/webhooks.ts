// Dead fail-closed webhooks on the way of a kubelet's request.

import {advice} from '../../core/command.ts';
import {lacks} from '../../core/query.ts';
import {only, type State} from '../../core/state.ts';
import {some} from '../../text/words.ts';
import {hookNameIn} from '../admission/errors.ts';
import {faultsOf} from '../admission/faults.ts';
import {type Hook, hookId, hookPath, WEBHOOK_KINDS, type WebhookKind, webhooksOf} from '../admission/hooks.ts';
import {failOpenCommand} from '../admission/problems.ts';
import {CSR_CREATION, csrUpdate, intercepts} from '../admission/reach.ts';
import type {JoinContext, JoinKind} from './context.ts';
import {broken, combine, type JoinVerdict, ok, unknown} from './verdict.ts';

const blocking = (
  state: State<WebhookKind>,
  hook: Hook,
  what: string,
  cause: string | null | undefined,
): JoinVerdict => ({
  ...broken(`fail-closed webhook ${hookPath(hook)} blocks ${what}: ${cause}`, advice('', failOpenCommand(hook, state))),
  blockedBy: [hookId(hook)],
});

/** The controllers' own writes pass through admission too. No dry run can try them, so only a visible fault counts. */
export function deadHooksOn(subresource: 'approval' | 'status', context: JoinContext): JoinVerdict | undefined {
  const {state, now, verdicts} = context;
  const dead = webhooksOf(state)
    .filter(hook => hook.failurePolicy === 'Fail' && intercepts(hook, state, csrUpdate(subresource)) === 'yes')
    .flatMap(hook => {
      const [fault] = faultsOf(hook, state, now);
      return fault ? blocking(state, hook, `writing a CSR's ${subresource}`, fault.cause) : [];
    });
  if (dead.length === 0) return undefined;
  const verdict = combine(dead);
  // One dead hook is one fault, however many steps it blocks.
  const blamedEarlier = Object.values(verdicts).flatMap(({blockedBy = []}) => blockedBy);
  return verdict.blockedBy?.every(id => blamedEarlier.includes(id)) ? unknown(...verdict.facts) : verdict;
}

export function webhooksLetThrough(state: State<JoinKind>, now: number): JoinVerdict {
  const onPath = webhooksOf(state).filter(
    hook => hook.failurePolicy === 'Fail' && intercepts(hook, state, CSR_CREATION) !== 'no',
  );
  const tried = only(state.csrAdmission);
  const dryRunPassed = tried?.error === null;
  const failedName = tried?.error?.includes('failed calling') ? hookNameIn(tried.error) : undefined;
  const dead = onPath.flatMap(hook => {
    const [fault] = faultsOf(hook, state, now);
    const visiblyDead = fault && !dryRunPassed && intercepts(hook, state, CSR_CREATION) === 'yes';
    if (!visiblyDead && hook.name !== failedName) return [];
    return blocking(state, hook, 'creating CSRs', fault?.cause ?? tried?.error);
  });
  if (dead.length > 0) return combine(dead);
  if (lacks(state, WEBHOOK_KINDS)) return unknown('webhook configurations could not be read');
  if (onPath.length === 0 || dryRunPassed) return ok('no dead webhook is in the way');
  const dryRun = tried ? `a dry run met: ${tried.error}` : 'a dry run could not be made';
  return unknown(`fail-closed webhook ${some(onPath.map(hookPath))} stands on this path, and ${dryRun}`);
}
