import {type Finding, oneCause, type Rule, rule} from '../../core/finding.ts';
import {kubectlOn} from '../../core/plan.ts';
import {itemsOf, type State} from '../../core/state.ts';
import type {Csr} from '../../kube/objects.ts';
import {type Ref, refTo} from '../../kube/ref.ts';
import {kubectl, shellCommand} from '../../text/safe.ts';
import {MINUTE, since} from '../../text/time.ts';
import {count} from '../../text/words.ts';
import {groupBy, when} from '../../util/collections.ts';
import {mapEach, type Work} from '../../util/work.ts';
import {PATH_KINDS, PATH_WANTS} from '../escalation/kinds.ts';
import {searching} from '../escalation/search.ts';
import {askedName, issuedCertificate} from './decode.ts';
import {type Judgement, judgeIn} from './judge.ts';
import {type JudgingKind, SERVING_KINDS} from './kinds.ts';
import {stateOf} from './status.ts';

const ref = (csr: Csr): Ref => refTo('CertificateSigningRequest', csr);
const sources = {needs: ['csrs', ...PATH_KINDS, ...SERVING_KINDS], wants: ['clusterInfo', ...PATH_WANTS]} as const;

/** The requests that fit, and that have given or could still give a working certificate. */
function* liveRequests(
  state: State<JudgingKind | 'csrs'>,
  now: number,
  fits: (judgement: Judgement) => boolean,
): Work<(Judgement & {csr: Csr})[]> {
  yield* searching(state, now);
  const judge = judgeIn(state, now);
  const open = itemsOf(state.csrs).filter(csr => !['denied', 'failed'].includes(stateOf(csr)));
  const judged = yield* mapEach(open, csr => ({csr, ...judge(csr)}), 4);
  const working = (found: (typeof judged)[number]) =>
    when(since(issuedCertificate(found.csr)?.notAfter, now) <= 0, found);
  return (yield* mapEach(judged.filter(fits), working, 10)).flat();
}

const endOf = (csr: Csr): string => issuedCertificate(csr)?.notAfter ?? 'it ends';

export const CSR_RULES: Rule[] = [
  rule({
    ...sources,
    id: 'csr-dangerous',
    title: 'A dangerous certificate request is waiting or has been issued',
    *run(state, now) {
      const found = yield* liveRequests(state, now, ({verdict}) => verdict === 'dangerous');
      return found.map(
        ({csr, reasons}): Finding => ({
          severity: stateOf(csr) === 'pending' ? 'high' : 'critical',
          object: ref(csr),
          message: `${stateOf(csr)} CSR ${csr.name}${reasons[0]?.gist ? ` asks for ${reasons[0].gist}` : ''}: ${reasons[0]?.text}`,
          evidence: [`requested by ${csr.username}`, ...reasons.slice(1).map(({text}) => text)],
          fix:
            stateOf(csr) === 'pending'
              ? kubectl(kubectlOn(['certificate', 'deny'], csr))
              : `it works until ${endOf(csr)}: remove the bindings of its CN and O, or replace the cluster's CA`,
        }),
      );
    },
  }),
  rule({
    ...sources,
    id: 'csr-takeover',
    title: "Someone other than that node asked for an existing node's name",
    *run(state, now) {
      const found = yield* liveRequests(
        state,
        now,
        ({verdict, reasons}) => verdict !== 'dangerous' && reasons.some(({takeover}) => takeover),
      );
      return found.map(
        ({csr}): Finding => ({
          severity: stateOf(csr) === 'pending' ? 'medium' : 'high',
          object: ref(csr),
          message: `${csr.username} ${stateOf(csr) === 'issued' ? 'took over' : 'asks to take over'} existing node ${askedName(csr).replace('system:node:', '')}`,
          evidence: csr.certificate ? [`the certificate works until ${endOf(csr)}`] : [],
          fix: `unless that machine joined again: ${shellCommand(['gatehouse', 'contain', `csr/${csr.name}`])}`,
        }),
      );
    },
  }),
  rule({
    id: 'csr-waiting',
    title: 'Certificate requests have waited for more than ten minutes',
    needs: ['csrs'],
    run(state, now) {
      const waiting = itemsOf(state.csrs).filter(
        csr => stateOf(csr) === 'pending' && since(csr.created, now) > 10 * MINUTE,
      );
      return [...groupBy(waiting, ({signer}) => signer)].flatMap(([signer, csrs]) =>
        oneCause(csrs.map(ref), {
          severity: 'low',
          message: `${count(csrs.length, 'request')} to ${signer} still pending`,
          evidence: [],
          fix: 'gatehouse csr approve --safe',
        }),
      );
    },
  }),
];
