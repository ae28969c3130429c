import {advice} from '../../core/command.ts';
import {deriveAtMoment} from '../../core/derive.ts';
import {type Finding, fixBy, oneCause, type Rule, rule} from '../../core/finding.ts';
import {itemsOf, type State} from '../../core/state.ts';
import type {Csr} from '../../kube/objects.ts';
import {type Ref, refTo} from '../../kube/ref.ts';
import {tokenIdOfUser} from '../../kube/token-rules.ts';
import {MINUTE, since} from '../../text/time.ts';
import {count} from '../../text/words.ts';
import {groupBy} from '../../util/collections.ts';
import {each, type Work} from '../../util/work.ts';
import {PATH_KINDS, PATH_WANTS} from '../escalation/kinds.ts';
import {searching} from '../escalation/search.ts';
import {nodeNameOf} from '../rbac/subjects.ts';
import {askedName, issuedCertificate} from './decode.ts';
import {type CsrJudgement, judgeIn} from './judge.ts';
import {type JudgingKind, SERVING_KINDS} from './kinds.ts';
import {stateOf} from './status.ts';
import {decision} from './steps.ts';

const ref = (csr: Csr): Ref => refTo('CertificateSigningRequest', csr);
const sources = {needs: ['csrs', ...PATH_KINDS, ...SERVING_KINDS], wants: ['clusterInfo', ...PATH_WANTS]} as const;

type JudgedRequest = CsrJudgement & {csr: Csr};

const isDangerous = ({verdict}: CsrJudgement): boolean => verdict === 'dangerous';
const isTakeover = (judgement: CsrJudgement): boolean =>
  !isDangerous(judgement) && judgement.reasons.some(reason => reason.takeover);

/** The alarming requests that have given or could still give a working certificate. */
function* findAlarming(state: State<JudgingKind | 'csrs'>, now: number): Work<JudgedRequest[]> {
  yield* searching(state, now);
  const judge = judgeIn(state, now);
  const alarming: JudgedRequest[] = [];
  function note(csr: Csr): void {
    if (['denied', 'failed'].includes(stateOf(csr))) return;
    const judgement = judge(csr);
    if (!isDangerous(judgement) && !isTakeover(judgement)) return;
    if (since(issuedCertificate(csr)?.notAfter, now) <= 0) alarming.push({csr, ...judgement});
  }
  yield* each(state.csrs.items.values(), note, 10);
  return alarming;
}

/** Two rules ask for them in one audit. */
const alarmingRequests = deriveAtMoment([...sources.needs, ...sources.wants], findAlarming);

const endOf = (csr: Csr): string => issuedCertificate(csr)?.notAfter ?? 'it ends';

function dangerousRequest({csr, reasons: [worst, ...others]}: JudgedRequest): Finding {
  const isPending = stateOf(csr) === 'pending';
  const asks = worst?.gist ? `asks for ${worst.gist}` : 'is dangerous';
  const afterIssue = `It works until ${endOf(csr)}. Remove the bindings of its user and groups, or replace the CA`;
  return {
    severity: isPending ? 'high' : 'critical',
    object: ref(csr),
    phrase: isPending ? undefined : 'Dangerous request was approved',
    message: `${stateOf(csr)} CSR ${csr.name} ${asks}: ${worst?.text}`,
    evidence: [`requested by ${csr.username}`, ...others.map(({text}) => text)],
    fix: isPending ? fixBy(decision('deny', csr, 'The audit found it dangerous')) : afterIssue,
  };
}

function takeover({csr}: JudgedRequest): Finding {
  const node = nodeNameOf(askedName(csr)) ?? askedName(csr);
  const isIssued = stateOf(csr) === 'issued';
  return {
    severity: stateOf(csr) === 'pending' ? 'medium' : 'high',
    object: ref(csr),
    phrase: isIssued ? undefined : 'Request would take over a node',
    name: `${tokenIdOfUser(csr.username) ?? csr.username} → ${node}`,
    message: `${csr.username} ${isIssued ? 'took over' : 'asks to take over'} existing node ${node}`,
    evidence: csr.certificate ? [`the certificate works until ${endOf(csr)}`] : [],
    fix: advice('Unless that machine joined again, shut it out', ['gatehouse', 'contain', `csr/${csr.name}`]),
  };
}

export const CSR_RULES: Rule[] = [
  rule({
    ...sources,
    id: 'csr-dangerous',
    title: 'A dangerous certificate request is waiting or has been issued',
    phrase: 'Dangerous request is waiting',
    urgency: 'outage or attack',
    *run(state, now) {
      return (yield* alarmingRequests(state, now)).filter(isDangerous).map(dangerousRequest);
    },
  }),
  rule({
    ...sources,
    id: 'csr-takeover',
    title: "Someone other than that node asked for an existing node's name",
    phrase: 'An existing node was taken over',
    urgency: 'outage or attack',
    *run(state, now) {
      return (yield* alarmingRequests(state, now)).filter(isTakeover).map(takeover);
    },
  }),
  rule({
    id: 'csr-waiting',
    title: 'Certificate requests have waited for more than ten minutes',
    phrase: 'Certificate requests are waiting',
    needs: ['csrs'],
    run(state, now) {
      const waiting = itemsOf(state.csrs).filter(
        csr => stateOf(csr) === 'pending' && since(csr.created, now) > 10 * MINUTE,
      );
      return [...groupBy(waiting, ({signer}) => signer)].flatMap(([signer, csrs]) =>
        oneCause(csrs.map(ref), {
          severity: 'low',
          message: `${count(csrs.length, 'request')} to ${signer} waited for more than ten minutes`,
          name: count(csrs.length, 'request'),
          evidence: [],
          fix: advice('Approve the safe ones, and review the rest', ['gatehouse', 'csr', 'approve', '--safe']),
        }),
      );
    },
  }),
];
