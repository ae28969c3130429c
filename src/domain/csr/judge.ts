import {itemsOf, type State} from '../../core/state.ts';
import type {Csr} from '../../kube/objects.ts';
import {DAY, span} from '../../text/time.ts';
import {lazy, perObject, sortBy, when} from '../../util/collections.ts';
import {ALL_PATH_KINDS, PATH_KINDS, type PathKind} from '../escalation/kinds.ts';
import {searchOf} from '../escalation/search.ts';
import {nodeNameOf} from '../rbac/subjects.ts';
import {type Decoded, decode} from './decode.ts';
import {type Evidence, judgeNodeClient, judgePowers, NODE_CLIENT_KINDS} from './judge-client.ts';
import {judgeServing} from './judge-serving.ts';
import {type JudgingKind, SERVING_KINDS, type ServingKind} from './kinds.ts';
import {isQuarantined} from './quarantined.ts';
import {type CsrVerdict, dangerous, type Reason, review, VERDICTS} from './reason.ts';
import {signerFaults} from './signer-rules.ts';
import {API_CLIENT, KUBELET_CLIENT, KUBELET_SERVING, stateOf} from './status.ts';

export type CsrJudgement = {verdict: CsrVerdict; reasons: Reason[]};

/** The server stores only requests that its signer can read. One that gatehouse cannot read is hiding something. */
const UNREADABLE = dangerous('the request is unreadable, so what it would give is unknown');

const LONGEST_USUAL = 366 * DAY;

export const durationText = ({expirationSeconds}: Csr): string =>
  expirationSeconds ? span(expirationSeconds * 1000) : 'as long as the signer allows (usually a year)';

function judgeForm(csr: Csr, request: Decoded, state: State<'version'>): Reason[] {
  const {algorithm, bits} = request.key;
  const refusal = stateOf(csr) === 'failed' ? 'refused it' : 'would fail it after approval';
  return [
    ...when(request.several, dangerous('it holds more than one request, so what is signed may not be what is shown')),
    ...signerFaults(csr, request, state).map(fault => review(`the signer ${refusal}: ${fault}`)),
    ...when(
      bits < (algorithm === 'RSA' ? 2048 : 256),
      review(`its ${algorithm} key${bits ? ` of ${bits} bits` : ''} is weak`),
    ),
    ...when(
      (csr.expirationSeconds ?? 0) * 1000 > LONGEST_USUAL,
      review(`it asks for ${durationText(csr)}, more than a year`),
    ),
  ];
}

function judgeBySigner(csr: Csr, request: Decoded, evidence: Evidence): Reason[] {
  if (csr.signer === KUBELET_SERVING) return judgeServing(csr, request, evidence.state);
  const logsIn =
    csr.signer === API_CLIENT ||
    csr.signer === KUBELET_CLIENT ||
    csr.usages.some(usage => usage === 'client auth' || usage === 'any');
  const powers = logsIn ? judgePowers(csr, request, evidence) : [];
  if (csr.signer === KUBELET_CLIENT) return [...powers, ...judgeNodeClient(csr, request, evidence)];
  if (csr.signer !== API_CLIENT)
    return [
      ...powers,
      review(`signer ${csr.signer} is not one that gatehouse knows, so what it would issue is unknown`),
    ];
  const whose = csr.username === request.commonName ? 'its own name' : request.commonName;
  return [
    ...powers,
    review(`${csr.username} asks to log in as ${whose} for ${durationText(csr)}; check that this is meant`),
  ];
}

/** An issued request is left out, since its certificate is the reason for the quarantine. */
const judgeQuarantine = (csr: Csr, {commonName}: Decoded, {state}: Evidence): Reason[] =>
  [csr.username, commonName]
    .filter(name => !csr.certificate && isQuarantined(state, name))
    .slice(0, 1)
    .map(name => dangerous(`${name} is in quarantine`));

function judge(csr: Csr, evidence: Evidence): CsrJudgement {
  const request = decode(csr);
  const found = request
    ? [
        ...judgeQuarantine(csr, request, evidence),
        ...judgeBySigner(csr, request, evidence),
        ...judgeForm(csr, request, evidence.state),
      ]
    : [UNREADABLE];
  const sorted = sortBy(found, ({weight}) => VERDICTS.indexOf(weight));
  const verdict = sorted[0]?.weight ?? 'review';
  return {verdict, reasons: sorted.filter(({weight}) => verdict === 'safe' || weight !== 'safe')};
}

export function judgeIn(state: State<JudgingKind>, now: number): (csr: Csr) => CsrJudgement {
  const evidence = {state, now, search: lazy(() => searchOf(state, now))};
  return perObject((csr: Csr) => judge(csr, evidence));
}

const namesANode = perObject((bindings: State['roleBindings']) =>
  itemsOf(bindings).some(({subjects}) => subjects.some(({name}) => nodeNameOf(name))),
);
const signersIn = perObject((csrs: State['csrs']) => new Set(itemsOf(csrs).map(({signer}) => signer)));

/** Decided from the signers alone, so that RBAC is loaded only when a request needs it, and before any is decoded. */
export function kindsToJudge(
  state: State<'csrs' | 'roleBindings' | 'clusterRoleBindings'>,
): (PathKind | ServingKind)[] {
  const signers = signersIn(state.csrs);
  const nodeClients = signers.has(KUBELET_CLIENT);
  const otherClients = [...signers].some(signer => signer !== KUBELET_CLIENT && signer !== KUBELET_SERVING);
  const needsPaths = otherClients || (nodeClients && [state.roleBindings, state.clusterRoleBindings].some(namesANode));
  return [
    ...(signers.has(KUBELET_SERVING) ? SERVING_KINDS : []),
    ...(nodeClients ? (['nodes', 'bootstrapTokens', ...NODE_CLIENT_KINDS] as const) : []),
    ...(needsPaths ? PATH_KINDS : []),
  ];
}

export const JUDGING = {
  needs: ['csrs'],
  wants: ['version', 'clusterInfo', 'validatingPolicyBindings'],
  mayRead: [...ALL_PATH_KINDS, ...SERVING_KINDS, 'discovery'],
  alsoNeeds: kindsToJudge,
} as const;
