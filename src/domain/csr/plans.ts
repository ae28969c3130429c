import {type Plan, plan, type Step} from '../../core/plan.ts';
import {lacks, type Query, query} from '../../core/query.ts';
import {itemsOf, type State} from '../../core/state.ts';
import type {Csr} from '../../kube/objects.ts';
import {tokenIdOfUser} from '../../kube/token-rules.ts';
import {since} from '../../text/time.ts';
import {count, didYouMean, some, withRanges} from '../../text/words.ts';
import {groupBy, when} from '../../util/collections.ts';
import {nodeNameOf} from '../rbac/subjects.ts';
import {askedName, decode, subjectText} from './decode.ts';
import {type CsrJudgement, JUDGING, judgeIn} from './judge.ts';
import {KUBELET_CLIENT, stateOf} from './status.ts';
import {decision, removal} from './steps.ts';

const APPROVE_ALONE = 'Approve it alone and type its name, or pass --force';

const unasked = (step: Step): Step => ({...step, unasked: true});

function pendingAmong(state: State<'csrs'>, names: readonly string[]): {csrs: Csr[]; refusals: string[]} {
  const found = [...new Set(names)].map(name => ({name, csr: state.csrs.items.get(name)}));
  const absence = (name: string): string =>
    lacks(state, ['csrs'])
      ? `CSR ${name} could not be read`
      : `there is no CSR named ${name}${didYouMean(name, state.csrs.items.keys())}`;
  return {
    csrs: found.flatMap(({csr}) => (csr && stateOf(csr) === 'pending' ? csr : [])),
    refusals: found.flatMap(({name, csr}) =>
      csr
        ? when(stateOf(csr) !== 'pending', `${name} is already ${stateOf(csr)}, which cannot be changed`)
        : absence(name),
    ),
  };
}

const titleFor = (verb: string, csrs: Csr[]): string =>
  `${verb} ${csrs.length === 1 ? `CSR ${csrs[0]?.name}` : count(csrs.length, 'CSR')}`;

function newNodesByToken(csrs: Csr[]): string[] {
  const joins = groupBy(
    csrs.filter(({signer}) => signer === KUBELET_CLIENT),
    csr => tokenIdOfUser(csr.username),
  );
  return [...joins].flatMap(([id, made]) => {
    const nodes = made.map(askedName).map(name => nodeNameOf(name) ?? name);
    return when(id, `Token ${id} brings in ${count(nodes.length, 'node')}: ${withRanges(nodes).join(', ')}`);
  });
}

function approval(csrs: Csr[], judge: (csr: Csr) => CsrJudgement, refusals: string[]): Plan {
  const doubts = csrs
    .filter(csr => judge(csr).verdict !== 'safe')
    .flatMap(csr => judge(csr).reasons.map(({weight, text}) => `${csr.name}: ${weight}: ${text}`));
  const newNodes = newNodesByToken(csrs);
  const request = csrs.length === 1 && csrs[0] && decode(csrs[0]);
  return plan(titleFor('Approve', csrs), {
    steps: csrs.map(csr => decision('approve', csr, 'Approved with gatehouse')),
    refusals,
    warnings: [
      ...doubts,
      ...when(
        newNodes.length > 0,
        "A stolen token's join looks just like an honest one: check that you expect each node named.",
      ),
    ],
    effects: [
      request
        ? `Issues a certificate for ${subjectText(request)} to ${csrs[0]?.username}.`
        : `Issues ${count(csrs.length, 'certificate')}.`,
      ...newNodes,
    ],
    afterwards: when(csrs.length > 0, 'An issued certificate cannot be revoked: it works until it expires.'),
  });
}

/** A dangerous request takes its name typed out. Among others it is refused, unless `force` is set. */
export const approvePlan = (names: readonly string[], force = false): Query<Plan> =>
  query({
    ...JUDGING,
    run(state, now) {
      const judge = judgeIn(state, now);
      const {csrs, refusals} = pendingAmong(state, names);
      const dangerous = csrs.filter(csr => judge(csr).verdict === 'dangerous');
      if (force || csrs.length === 1) return {...approval(csrs, judge, refusals), typeToConfirm: dangerous[0]?.name};
      const refused = dangerous.map(
        csr => `${csr.name} is dangerous: ${judge(csr).reasons[0]?.text}. ${APPROVE_ALONE}`,
      );
      const others = csrs.filter(csr => !dangerous.includes(csr));
      return approval(others, judge, [...refusals, ...refused]);
    },
  });

export const approveSafePlan: Query<Plan> = query({
  ...JUDGING,
  run(state, now) {
    const judge = judgeIn(state, now);
    const pending = itemsOf(state.csrs).filter(csr => stateOf(csr) === 'pending');
    const left = pending.filter(csr => judge(csr).verdict !== 'safe').map(csr => `${csr.name} (${judge(csr).verdict})`);
    const earned = pending.filter(csr => judge(csr).verdict === 'safe');
    const approved = approval(earned, judge, []);
    return {
      ...approved,
      steps: approved.steps.map(unasked),
      afterwards: [
        ...when(left.length > 0, `Left pending, because they are not safe: ${some(left, 8)}.`),
        ...approved.afterwards,
      ],
    };
  },
});

export const denyPlan = (names: readonly string[], reason = 'Denied with gatehouse'): Query<Plan> =>
  query({
    needs: ['csrs'],
    run(state) {
      const {csrs, refusals} = pendingAmong(state, names);
      return plan(titleFor('Deny', csrs), {
        steps: csrs.map(csr => decision('deny', csr, reason)),
        refusals,
        effects: [`No certificate is issued, and the denial cannot be undone. Reason given: ${reason}`],
        afterwards: when(csrs.length > 0, 'The requester can ask again for as long as its own credential works.'),
      });
    },
  });

/** A request that still waits is kept. Kubernetes deletes those after a day. */
export const pruneCsrsPlan = (olderThan = 0): Query<Plan> =>
  query({
    needs: ['csrs'],
    run(state, now) {
      const finished = itemsOf(state.csrs).filter(
        csr =>
          ['issued', 'denied', 'failed'].includes(stateOf(csr)) &&
          (olderThan === 0 || since(csr.created, now) >= olderThan),
      );
      return plan(`Delete ${count(finished.length, 'finished CSR')}`, {
        steps: finished.map(csr => unasked(removal(csr, stateOf(csr)))),
        effects: ['Issued, denied and failed requests are deleted. Pending and approved ones stay.'],
        afterwards: when(
          finished.length > 0,
          "Issued certificates keep working. From now on only this machine's history knows of them.",
        ),
      });
    },
  });
