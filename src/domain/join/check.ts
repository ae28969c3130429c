import {advice} from '../../core/command.ts';
import {type Finding, type Fix, type Rule, rule} from '../../core/finding.ts';
import {fromManifests, itemsOf, type State} from '../../core/state.ts';
import type {JoinEndpoint} from '../../kube/probed.ts';
import {refOf} from '../../kube/ref.ts';
import {mapEach, type Work} from '../../util/work.ts';
import {askedName} from '../csr/decode.ts';
import {autoApprovable} from '../csr/signer-rules.ts';
import {stateOf} from '../csr/status.ts';
import {k3sName} from '../distributions/detect.ts';
import {principals} from '../rbac/grants.ts';
import {nodeNameOf} from '../rbac/subjects.ts';
import {
  followedRequests,
  JOIN_NEEDS,
  JOIN_WANTS,
  type JoinArgs,
  type JoinContext,
  type JoinKind,
  joinContextOf,
  otherJoinMethod,
  STEP_IDS,
  type StepId,
} from './context.ts';
import {k3sLesson, k3sSteps} from './k3s.ts';
import {guardRestart} from './releases.ts';
import {tokenStep} from './step-token.ts';
import {approvalStep, requestStep, rotationStep, signingStep} from './steps-certificate.ts';
import {configStep, nodeStep, requestsOfNode} from './steps-node.ts';
import {discoveryStep, signatureStep} from './steps-trust.ts';
import {type JoinVerdict, unknown} from './verdict.ts';
import {type Lesson, lessons} from './walkthrough.ts';

export type JoinRow = JoinVerdict & {
  id: StepId;
  /** What happened here: the facts as one text. */
  detail: string;
  lesson: Lesson;
  /** Set while a token or a node is followed: whether that join has got past this step. */
  reached?: boolean;
};

const STEPS: Record<StepId, (context: JoinContext) => JoinVerdict> = {
  token: tokenStep,
  discovery: discoveryStep,
  signature: signatureStep,
  config: configStep,
  request: requestStep,
  approval: approvalStep,
  signing: signingStep,
  node: nodeStep,
  rotation: rotationStep,
};

export const JOIN_SOURCES = {needs: JOIN_NEEDS, wants: JOIN_WANTS} as const;

/** The earlier steps leave no trace, so a request is the first sign of a join. */
function furthestStep(context: JoinContext): StepId | undefined {
  const {state} = context;
  const csr = followedRequests(context).at(-1);
  if (!csr) return undefined;
  if (stateOf(csr) === 'issued') return state.nodes.items.has(nodeNameOf(askedName(csr)) ?? '') ? 'node' : 'signing';
  return ['approved', 'failed'].includes(stateOf(csr)) ? 'approval' : 'request';
}

export function whyNoCheck(
  state: State<'origins' | 'kubeadmConfig' | 'version' | 'nodes' | 'clusterInfo' | 'clusterRoleBindings'>,
): string | undefined {
  if (fromManifests(state)) return 'a join cannot be checked from manifests; it takes a cluster or a snapshot';
  const other = k3sName(state) ? undefined : otherJoinMethod(state);
  return other && `this cluster does not join nodes by kubeadm (${other})`;
}

const withoutKubeadm = (id: StepId, context: JoinContext, why: string): JoinVerdict =>
  (id === 'node' ? requestsOfNode(context) : undefined) ?? unknown(why);

export function* checking(
  state: State<JoinKind>,
  now: number,
  args: JoinArgs,
  endpoint?: JoinEndpoint,
): Work<JoinRow[]> {
  yield* principals.work(state);
  // Requests are decoded in slices first, so that the steps below do not hold up the UI.
  yield* mapEach(
    itemsOf(state.csrs).filter(csr => args.node || stateOf(csr) === 'pending'),
    askedName,
    2,
  );
  yield* autoApprovable.work(state);
  const context = {...joinContextOf(state, now, args), endpoint};
  const k3s = k3sName(state);
  const steps = k3s ? k3sSteps(k3s) : STEPS;
  const other = whyNoCheck(state);
  const taught = lessons(context);
  const furthest = !k3s && (args.tokenId || args.node) ? STEP_IDS.indexOf(furthestStep(context) as StepId) : undefined;
  return STEP_IDS.map((id, at) => {
    const verdict = other ? withoutKubeadm(id, context, other) : guardRestart(steps[id](context), context);
    context.verdicts[id] = verdict;
    return {
      id,
      ...verdict,
      detail: verdict.facts.join('; '),
      lesson: k3s ? k3sLesson(k3s, id, taught[id]) : taught[id],
      reached: furthest === undefined ? undefined : at <= furthest,
    };
  });
}

const MOST_REQUESTS_SHOWN = 20;

function fixOf({fix, fixSteps = []}: JoinRow): Fix {
  if (fixSteps.length > 0) return {text: 'restore the right that is missing', steps: fixSteps};
  const commands = fix.flatMap(part => part.commands ?? []);
  const needsNoDecision = fix.every(({text}) => text === '') && commands.every(([program]) => program === 'gatehouse');
  return needsNoDecision ? advice('', ...commands) : advice('see how to mend this step', ['gatehouse', 'join']);
}

function findingOf(row: JoinRow): Finding {
  const {id, facts, fixSteps, stops = [], releases = []} = row;
  const [cause, ...otherFacts] = facts;
  const missing = fixSteps?.at(-1)?.target;
  return {
    severity: id === 'rotation' || id === 'signing' ? 'high' : 'medium',
    object: missing ? refOf(missing) : {kind: 'JoinStep', name: id},
    name: id,
    joinStep: id,
    phrase: id === 'rotation' ? 'Nodes cannot renew certificates' : undefined,
    message: `node join, ${id}: ${cause}`,
    evidence: [...otherFacts, ...[...stops, ...releases].slice(0, MOST_REQUESTS_SHOWN)],
    fix: fixOf(row),
  };
}

export const JOIN_RULES: Rule[] = [
  rule({
    ...JOIN_SOURCES,
    id: 'join-broken',
    title: 'A link in the node join is broken',
    phrase: 'Nodes cannot join',
    urgency: 'outage or attack',
    fromAbsence: true,
    *run(state, now) {
      const rows = yield* checking(state, now, {});
      // Having no token is normal between joins.
      return rows.filter(({id, status}) => status === 'broken' && id !== 'token').map(findingOf);
    },
  }),
];
