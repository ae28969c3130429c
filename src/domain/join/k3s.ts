// A join as k3s and RKE2 do it. Their server hands out certificates itself, so no CSR and no RBAC takes part.
import {advice} from '../../core/command.ts';
import {kubectlOn} from '../../core/plan.ts';
import {provesAbsence} from '../../core/state.ts';
import type {JoinContext, StepId} from './context.ts';
import {tokenStep} from './step-token.ts';
import {caHashVerdict} from './steps-trust.ts';
import {broken, type JoinVerdict, ok, unknown} from './verdict.ts';
import type {Lesson} from './walkthrough.ts';

export const passwordSecret = (node: string, program: string) =>
  ({kind: 'Secret', namespace: 'kube-system', name: `${node.toLowerCase()}.node-password.${program}`}) as const;

function nodeStep({state, args: {node: name, hasPassword}}: JoinContext, program: string): JoinVerdict {
  if (!name) return ok('no node was named; any name that has not been used before will do');
  const node = state.nodes.items.get(name.toLowerCase());
  if (node?.ready)
    return ok(`${name} has joined and is Ready; another machine cannot take its name without its node password`);
  if (hasPassword === undefined || !provesAbsence(state.nodes))
    return unknown(`whether the server remembers a password for ${name} could not be read`);
  if (!hasPassword) return ok(`the server remembers no password for ${name}, so the first that it is sent will do`);
  const deletion = ['kubectl', ...kubectlOn(['delete', 'secret'], passwordSecret(name, program))];
  return broken(
    `the server remembers a password for ${name}, so a reinstalled machine of that name is refused`,
    advice('Join with another --node-name. Only if the old machine is gone, delete its password', deletion),
  );
}

function k3sTokenStep(context: JoinContext, program: string): JoinVerdict {
  const {controlPlane, tokenId} = context.args;
  if (controlPlane && tokenId)
    return broken(
      'a bootstrap token joins agents only',
      advice(`Join a server with the token in /var/lib/rancher/${program}/server/token.`),
    );
  if (controlPlane) return unknown('a server joins with the server token, which the API does not show');
  if (tokenId || context.token) return tokenStep(context);
  return unknown('there is no bootstrap token; the server and agent tokens also work, and the API does not show them');
}

export const k3sSteps = (program: string): Record<StepId, (context: JoinContext) => JoinVerdict> => ({
  token: context => k3sTokenStep(context, program),
  discovery: caHashVerdict,
  signature: () => ok(`${program} checks no signature: the hash in the token stands in for it`),
  config: ({verdicts}) =>
    verdicts.token?.status === 'ok'
      ? ok(`any token that authenticates may fetch /v1-${program}/config`)
      : unknown('it takes a token that works'),
  request: () => ok(`the agent asks the ${program} server for its certificates, and makes no CSR`),
  approval: () => ok('nothing is approved: the token and the node password decide'),
  signing: () => ok(`the ${program} server signs them itself`),
  node: context => nodeStep(context, program),
  rotation: () => ok('the agent gets new certificates each time it starts, so it must restart within their year'),
});

const DIFFERENCES: Record<StepId, Pick<Lesson, 'action' | 'normally'>> = {
  token: {
    action: 'holds a token',
    normally: 'An admin gives the new machine a bootstrap token, the agent token or the server token.',
  },
  discovery: {action: 'asks for the CA, with no login', normally: "The agent fetches the cluster's CA from /cacerts."},
  signature: {action: 'sends its CA', normally: 'The agent trusts the CA if its hash is the one in the token.'},
  config: {
    action: "reads the cluster's settings",
    normally: 'The agent logs in with the token, and reads its settings.',
  },
  request: {
    action: 'asks for its certificates',
    normally: 'The agent asks the server for certificates, and sends its node name and its node password.',
  },
  approval: {
    action: 'checks the node password',
    normally: 'The server remembers the first password that it is sent for a node name, and refuses any other.',
  },
  signing: {action: 'issues the certificates', normally: 'The server signs the certificates itself, with no CSR.'},
  node: {action: 'registers as a Node', normally: 'The kubelet logs in with its certificate, and creates its Node.'},
  rotation: {
    action: 'gets new certificates at each start',
    normally: 'The agent asks for new certificates each time that it starts.',
  },
};

/** The steps keep the titles and directions that they have with kubeadm. */
export const k3sLesson = (program: string, id: StepId, {title, direction}: Lesson): Lesson => ({
  title,
  direction,
  ...DIFFERENCES[id],
  who: `the ${program} agent on the new machine`,
  calls: `/cacerts with no credentials, then /v1-${program}/config and its certificates with the token`,
  trust: "the token's hash proves the CA, and a password kept in /etc/rancher/node/password holds the node's name",
  byHand: advice('', [program, 'token', 'create']),
});
