// One explanation for each error in a paste.

import type {Advice} from '../../core/command.ts';
import {mapQuery, type Query, query} from '../../core/query.ts';
import {type HookError, readHookError} from '../admission/errors.ts';
import {HOOK_KINDS} from '../admission/hooks.ts';
import {HOOK_SOURCES} from '../admission/listing.ts';
import {complaintOf, type PastedError} from './errors.ts';
import {explainRefusal, type RefusalExplanation} from './forbidden.ts';
import {explainJoinError, type JoinExplanation} from './join-errors.ts';
import {type Checked, fixOf, type KnownError, reasonOf} from './known-error.ts';
import {checkPastedToken, type PastedToken} from './pasted-token.ts';
import {type Refusal, refusalOf} from './refusal.ts';

/** An answer from the table of known errors. `refusal` is set for a refusal that no grant should fix. */
export type PlainExplanation = {
  is: 'plain';
  kind: KnownError['kind'];
  reason: string;
  found: string[];
  fix: Advice[];
  refusal?: Refusal;
};

export type Explanation = PlainExplanation | JoinExplanation | RefusalExplanation | {is: 'hook'; error: HookError};

/** What is known beside the errors: a token in the paste, and how the kubeconfig in use fares now. */
export type KnownCredentials = {token?: PastedToken; ownLogin: string[]};

const given = <T>(value: T): Query<T> => query({needs: [], run: () => value});

/** A pod and a kubelet have credentials of their own, of which the kubeconfig in use says nothing. */
export const concernsOwnLogin = ({row, facts: {speaker}}: Pick<PastedError, 'row' | 'facts'>): boolean =>
  row.kind === 'login' && speaker !== 'controller' && speaker !== 'kubelet';

function checkLogin({token, ownLogin}: KnownCredentials): Query<Checked> {
  const checking = token ? checkPastedToken(token) : given<Checked>({found: []});
  return mapQuery(checking, checked => ({...checked, found: [...checked.found, ...ownLogin]}));
}

function explainPlainly(
  {row, parts, facts, diagnosis}: PastedError,
  credentials: KnownCredentials,
): Query<PlainExplanation> {
  const token = facts.stage === 'login' ? credentials.token : undefined;
  const ownLogin = concernsOwnLogin({row, facts}) ? credentials.ownLogin : [];
  const checking = row.check?.(parts) ?? checkLogin({token, ownLogin});
  return mapQuery(
    checking,
    ({found, reason = reasonOf(diagnosis, parts), first = [], fix = fixOf(diagnosis, parts)}) => ({
      is: 'plain',
      kind: row.kind,
      reason,
      found,
      fix: [...first, ...fix],
    }),
  );
}

const explainHookError = (error: PastedError): Query<Explanation> =>
  query({
    needs: HOOK_KINDS,
    wants: [...HOOK_SOURCES.needs, ...HOOK_SOURCES.wants],
    run: state => ({is: 'hook' as const, error: readHookError(complaintOf(error), state)}),
  });

export function explanationOf(error: PastedError, credentials: KnownCredentials): Query<Explanation> {
  const {row, parts} = error;
  if (row.suspects) return explainJoinError(error);
  if (row.id === 'webhook') return explainHookError(error);
  if (row.id !== 'rbac') return explainPlainly(error, credentials);
  const refusal = refusalOf(parts);
  const {instead} = refusal;
  if (!instead) return explainRefusal(refusal);
  const reason = reasonOf(instead, parts);
  return given<Explanation>({is: 'plain', kind: 'forbidden', reason, found: [], fix: fixOf(instead, parts), refusal});
}
