// What changed among tokens, certificates, hooks and aws-auth.
import {isDeepStrictEqual} from 'node:util';
import type {Severity} from '../../core/finding.ts';
import {itemsOf, only, type Slice, type State} from '../../core/state.ts';
import {keyOf, type Named, type Ref, refTo} from '../../kube/ref.ts';
import {selectorText} from '../../kube/selector.ts';
import {authenticates, readToken} from '../../kube/token-rules.ts';
import {when} from '../../util/collections.ts';
import {mapEach, type Work} from '../../util/work.ts';
import {type Hook, hookId, hooksOf, rulesText, targetOf} from '../admission/hooks.ts';
import {askedName} from '../csr/decode.ts';
import {judgeIn} from '../csr/judge.ts';
import {validity} from '../tokens/history.ts';
import {idOf} from '../tokens/status.ts';
import type {Change} from './access-changes.ts';
import type {DiffKind} from './kinds.ts';

export const change = (
  kind: string,
  severity: Severity,
  object: Ref,
  message: string,
  details: string[] = [],
): Change => ({change: kind, severity, object, message, details});

/** A manifest has no uid, and stands for whatever has its name. */
const isSame = <T extends {uid: string}>(item: T, other: T | undefined): other is T =>
  other !== undefined && (item.uid === other.uid || !item.uid || !other.uid);

const newIn = <T extends Named & {uid: string}>(slice: Slice<T>, other: Slice<T>): T[] =>
  itemsOf(slice).filter(item => !isSame(item, other.items.get(keyOf(item))));

export function tokenChanges(
  before: State<'bootstrapTokens' | 'accountTokens'>,
  after: State<'bootstrapTokens' | 'accountTokens'>,
  now: number,
): Change[] {
  const edited = itemsOf(after.bootstrapTokens).filter(token => {
    const old = before.bootstrapTokens.items.get(keyOf(token));
    return isSame(token, old) && !isDeepStrictEqual(readToken(old), readToken(token));
  });
  const describe =
    (kind: string, verb: string) =>
    (token: (typeof edited)[number]): Change =>
      change(
        kind,
        !authenticates(token, now) ? 'low' : token.expiration ? 'medium' : 'high',
        refTo('Secret', token),
        `bootstrap token ${idOf(token)} ${verb}: ${token.expiration ? `ends ${token.expiration}` : 'never expires'}, groups ${readToken(token).groups.join(', ')}`,
      );
  return [
    ...newIn(after.bootstrapTokens, before.bootstrapTokens).map(describe('token-added', 'is new')),
    ...edited.map(describe('token-changed', 'was changed')),
    ...newIn(before.bootstrapTokens, after.bootstrapTokens).map(token =>
      change('token-removed', 'low', refTo('Secret', token), `bootstrap token ${idOf(token)} is gone`),
    ),
    ...newIn(after.accountTokens, before.accountTokens).map(token =>
      change(
        'token-added',
        'medium',
        refTo('Secret', token),
        `a new long-lived token for ${token.namespace}/${token.account}`,
      ),
    ),
    ...newIn(before.accountTokens, after.accountTokens).map(token =>
      change(
        'token-removed',
        'low',
        refTo('Secret', token),
        `a long-lived token of ${token.namespace}/${token.account} is gone`,
      ),
    ),
  ];
}

/** A CSR that has gone is no change: its certificate works on. */
export function* issuedCertificates(
  before: State<'csrs'>,
  after: State<DiffKind>,
  now: number,
  among = itemsOf(after.csrs),
): Work<Change[]> {
  const judge = judgeIn(after, now);
  const issued = among.filter(
    csr => csr.certificate && before.csrs.items.get(csr.name)?.certificate !== csr.certificate,
  );
  const severities = {dangerous: 'critical', review: 'high', safe: 'low'} as const;
  const describe = (csr: (typeof issued)[number]): Change =>
    change(
      'certificate-issued',
      severities[judge(csr).verdict],
      refTo('CertificateSigningRequest', csr),
      `${askedName(csr)}, to ${csr.username}, ${validity(csr)}`,
      judge(csr).reasons.map(({text}) => text),
    );
  return yield* mapEach(issued, describe, 2);
}

/** A renewed caBundle is routine, and left out. */
const behaviourOf = (hook: Hook): Record<string, string> => ({
  target: targetOf(hook),
  failurePolicy: hook.failurePolicy,
  rules: rulesText(hook.match).join('; '),
  matchPolicy: hook.match.matchPolicy,
  namespaces: selectorText(hook.match.namespaceSelector),
  objects: selectorText(hook.match.objectSelector),
  conditions: hook.matchConditions.map(({expression}) => expression).join('; '),
  ...(hook.type === 'policy'
    ? {
        expressions: hook.expressions.join('; '),
        bindings: hook.bindings
          .map(({actions, match}) => `${actions} on ${selectorText(match.namespaceSelector)}`)
          .join('; '),
      }
    : {timeout: `${hook.webhook.timeoutSeconds}s`}),
});

export function hookChanges(before: State<DiffKind>, after: State<DiffKind>): Change[] {
  const [was, is] = [before, after].map(state => new Map(hooksOf(state).map(hook => [hookId(hook), hook]))) as [
    Map<string, Hook>,
    Map<string, Hook>,
  ];
  const present = [...is].flatMap(([id, hook]) => {
    const old = was.get(id);
    if (!old)
      return change(
        'webhook-added',
        hook.phase === 'mutating' ? 'high' : 'medium',
        hook.ref,
        `new ${hook.ref.kind.endsWith('Configuration') ? 'webhook' : 'policy'} ${hook.name}: ${rulesText(hook.match).join('; ')} → ${targetOf(hook)}`,
      );
    const differences = Object.entries(behaviourOf(hook)).flatMap(([field, value]) =>
      when(behaviourOf(old)[field] !== value, `${field}: ${behaviourOf(old)[field] || 'none'} → ${value || 'none'}`),
    );
    return when(
      differences.length > 0,
      change(
        'webhook-changed',
        old.failurePolicy === 'Fail' && hook.failurePolicy !== 'Fail' ? 'high' : 'medium',
        hook.ref,
        `${hook.name}: ${differences.join('; ')}`,
      ),
    );
  });
  return [
    ...present,
    ...[...was].flatMap(([id, hook]) =>
      when(!is.has(id), change('webhook-removed', 'medium', hook.ref, `${hook.name} is gone`)),
    ),
  ];
}

export function iamChanges(before: State<DiffKind>, after: State<DiffKind>): Change[] {
  const [was = [], is = []] = [before, after].map(state =>
    (only(state.awsAuth)?.identities ?? []).map(
      ({arn, username, groups}) => `${arn} as ${username} in ${groups.join(', ')}`,
    ),
  );
  const object = {kind: 'ConfigMap', namespace: 'kube-system', name: 'aws-auth'};
  return [
    ...is.filter(entry => !was.includes(entry)).map(entry => change('gained', 'high', object, entry)),
    ...was.filter(entry => !is.includes(entry)).map(entry => change('lost', 'low', object, entry)),
  ];
}
