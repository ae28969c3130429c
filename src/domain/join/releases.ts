// A fix that gets certificates issued again first stops the waiting requests that must not be issued.

import type {State} from '../../core/state.ts';
import type {Csr} from '../../kube/objects.ts';
import {tokenIdOfUser} from '../../kube/token-rules.ts';
import {count, some} from '../../text/words.ts';
import {sortBy, when} from '../../util/collections.ts';
import {askedName} from '../csr/decode.ts';
import {releasedBy} from '../csr/signer-rules.ts';
import {
  doubtAboutRequests,
  onlyAfterCheck,
  stopFirst,
  stoppingAdvice,
  type Unwanted,
  unwantedRequests,
} from '../csr/unwanted.ts';
import {nodeNameOf} from '../rbac/subjects.ts';
import {RESUMES_ISSUING} from './advice.ts';
import type {JoinContext} from './context.ts';
import {afterFix} from './rights.ts';
import {type JoinVerdict, withFacts} from './verdict.ts';

const takesOverNode = (csr: Csr, {nodes}: State<'nodes'>): boolean =>
  tokenIdOfUser(csr.username) !== undefined && nodes.items.has(nodeNameOf(askedName(csr)) ?? '');

const requestText = (csr: Csr): string => `${csr.name}: ${askedName(csr)}, by ${csr.username}`;

const namesOf = (csrs: Csr[]): string =>
  `${count(csrs.length, 'waiting request')}: ${some(csrs.map(({name}) => name))}`;

function stoppingFirst(verdict: JoinVerdict, unwanted: Unwanted[]): JoinVerdict {
  if (unwanted.length === 0) return verdict;
  const steps = unwanted.map(stopFirst);
  return {
    ...withFacts(verdict, `the fix first stops ${namesOf(unwanted.map(({csr}) => csr))}`),
    stops: unwanted.map(({csr, why}) => `${requestText(csr)}; ${why}`),
    fix: [...stoppingAdvice(unwanted), ...verdict.fix],
    fixSteps: verdict.fixSteps?.length ? [...steps, ...verdict.fixSteps] : undefined,
  };
}

function releasing(verdict: JoinVerdict, released: Csr[], state: State<'nodes'>): JoinVerdict {
  if (released.length === 0) return verdict;
  const takeoversFirst = sortBy(released, csr => Number(!takesOverNode(csr, state)));
  return {
    ...withFacts(verdict, `the fix would release ${namesOf(takeoversFirst)}`),
    releases: takeoversFirst.map(csr =>
      [requestText(csr), ...when(takesOverNode(csr, state), 'for the name of an EXISTING Node')].join(', '),
    ),
  };
}

const doubting = (verdict: JoinVerdict, doubt: string | undefined): JoinVerdict =>
  doubt ? {...withFacts(verdict, doubt), doubt, fix: onlyAfterCheck(verdict.fix)} : verdict;

/** For a fix that restores the right to be approved automatically. */
export function guardApproval(verdict: JoinVerdict, {state, now}: JoinContext): JoinVerdict {
  if (!verdict.fixSteps?.length) return verdict;
  const eligible = new Set(releasedBy(state, afterFix(state, verdict.fixSteps)));
  const unwanted = unwantedRequests(state, now).filter(({csr}) => eligible.has(csr));
  for (const {csr} of unwanted) eligible.delete(csr);
  return releasing(stoppingFirst(doubting(verdict, doubtAboutRequests(state)), unwanted), [...eligible], state);
}

/** For a fix that may get the approver or the signer to work again. Any other is returned as it is. */
export function guardRestart(verdict: JoinVerdict, {state, now}: JoinContext): JoinVerdict {
  if (!verdict.fix.some(part => RESUMES_ISSUING.includes(part))) return verdict;
  return stoppingFirst(doubting(verdict, doubtAboutRequests(state)), unwantedRequests(state, now));
}
