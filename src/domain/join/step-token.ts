// The first step: whether there is a token that works.

import {lacks} from '../../core/query.ts';
import {itemsOf} from '../../core/state.ts';
import {hasExpired, readToken} from '../../kube/token-rules.ts';
import {idOf} from '../tokens/status.ts';
import {ENABLE_TOKENS, NEW_TOKEN} from './advice.ts';
import {flagsOf, isJoinable, isOverdue, type JoinContext} from './context.ts';
import {broken, type JoinVerdict, ok, settling, unknown, withFacts} from './verdict.ts';

function storedToken({state, now, args: {tokenId, trial}, token}: JoinContext): JoinVerdict {
  if (lacks(state, ['bootstrapTokens']))
    return trial?.authenticates && trial.signatureVerifies
      ? ok(`token ${tokenId} works`)
      : unknown('bootstrap tokens could not be read');
  const found = token ?? itemsOf(state.misfiledTokens).find(misfiled => idOf(misfiled) === tokenId);
  if (!found && !tokenId) return broken('no token is valid for both signing and authentication', NEW_TOKEN);
  if (!found) return broken(`token ${tokenId} is absent: it never existed, was revoked, or has expired`, NEW_TOKEN);
  const id = idOf(found);
  if (hasExpired(found, now)) return broken(`token ${id} expired at ${found.expiration}`, NEW_TOKEN);
  if (!isJoinable(found, now)) {
    const flaws = readToken(found).flaws.map(({text}) => text);
    return broken(`token ${id} is malformed: ${flaws.join('; ')}`, NEW_TOKEN);
  }
  const life = found.expiration ? `lasts until ${found.expiration}` : 'never expires';
  return ok(`token ${id} can sign and authenticate, and ${life}`);
}

export function tokenStep(context: JoinContext): JoinVerdict {
  const {state, now, token} = context;
  const {tokenId = '', trial} = context.args;
  const stored = storedToken(context);
  const flags = flagsOf(state, 'kube-apiserver');
  const storedSecretVerifies = state.signatures.items.get(tokenId)?.verifies;
  if (stored.status === 'broken') return stored;
  if (trial?.authenticates) return withFacts(stored, 'it really authenticates');
  if (trial?.takenFor && trial.signatureVerifies === false && storedSecretVerifies)
    return broken(`the secret half of token ${tokenId} is wrong: the signature does not verify with it`, NEW_TOKEN);
  if (trial?.takenFor)
    return unknown(
      `the server took the token for ${trial.takenFor}`,
      'a proxy adds its own credential, so it is unknown whether the token authenticates',
    );
  if (flags && flags['enable-bootstrap-token-auth'] !== 'true')
    return broken('the API server runs without --enable-bootstrap-token-auth', ENABLE_TOKENS);
  if (!trial) return withFacts(stored, `--enable-bootstrap-token-auth is ${flags ? 'on' : 'assumed to be on'}`);
  if (token && !isOverdue(token.created, now))
    return settling(`token ${tokenId} is new, and the API server does not accept it yet`);
  if (trial.signatureVerifies) {
    const refused = `token ${tokenId} is right, but the API server refuses it`;
    return broken(`${refused}: bootstrap token authentication is off`, ENABLE_TOKENS);
  }
  const otherCause = storedSecretVerifies ? '' : ', or bootstrap token authentication is off';
  return broken(`the API server refuses token ${tokenId}: its secret half is wrong${otherCause}`, NEW_TOKEN);
}
