// Rules about what a binding leads to.
import {type GrantFinding, type Rule, rule} from '../../core/finding.ts';
import type {State} from '../../core/state.ts';
import type {Binding} from '../../kube/objects.ts';
import {keyOf} from '../../kube/ref.ts';
import {some} from '../../text/words.ts';
import {unique, when} from '../../util/collections.ts';
import {listedOwner, shippedDangers} from '../distributions/recognise.ts';
import {CONTROLLERS} from '../escalation/controllers.ts';
import {PATH_KINDS, PATH_WANTS, type PathKind} from '../escalation/kinds.ts';
import type {Chain} from '../escalation/moves.ts';
import {notJudgedIn} from '../escalation/not-judged.ts';
import {chainSummary, firstBindings, isDirect} from '../escalation/paths.ts';
import {mayHelpEscalate} from '../escalation/permissions.ts';
import {type Search, searching} from '../escalation/search.ts';
import {allowsEverything, DANGERS} from '../rbac/dangers.ts';
import {canonical} from '../rbac/subjects.ts';
import {type GrantJudgement, grantFinding, judgeEach} from './grant-finding.ts';
import {type AuditedGrant, auditedGrants, type Grantee} from './holders.ts';

const sources = {needs: PATH_KINDS, wants: PATH_WANTS} as const;

const BROAD_DANGERS = ['any', ...DANGERS.filter(({reachesEveryType}) => reachesEveryType).map(({id}) => id)];

/** Writing another product's custom resources is no danger in the table, so it would pass for shipped. */
function withSurplus(state: State<PathKind>, grantee: Grantee, {steps: [first]}: Chain): Grantee {
  const subject = canonical(grantee.subject);
  const owner = grantee.recognition.is === 'shipped' ? listedOwner(state, subject) : undefined;
  if (!owner) return grantee;
  const product = CONTROLLERS.find(({id}) => id === first?.technique)?.product;
  const isForeign = first?.technique === 'mutating-policy' || (product !== undefined && product !== owner.name);
  if (!isForeign || shippedDangers(owner, subject).some(id => BROAD_DANGERS.includes(id))) return grantee;
  return {...grantee, audience: 'exposed account', recognition: {is: 'widened', owner, by: []}};
}

const caveatsOf = ({steps}: Chain): string[] =>
  steps.flatMap(({caveat, proof, technique}, at) => [
    ...when(caveat, `step ${at + 1} may fail: ${caveat}`),
    ...when(proof === 'inferred', `step ${at + 1} (${technique}) is inferred, not proved`),
  ]);

/** Becoming a node is what these identities are for. */
const isJoining = ({subject}: Grantee, {steps: [first]}: Chain): boolean =>
  /bootstrap|^system:nodes$/.test(subject.name) && first?.technique === 'node-certificate';

/** The grantee's chain, if its first step rests on this binding and is worth reporting. */
function chainStartedBy(binding: Binding, grantee: Grantee, search: Search): Chain | undefined {
  // The right that was added to a product's role says more than where it leads.
  const chain = grantee.recognition.is === 'widened' ? undefined : search.chainOf(grantee.subject);
  if (!chain || isDirect(chain) || isJoining(grantee, chain)) return undefined;
  return firstBindings(chain).includes(binding) ? chain : undefined;
}

const chainJudgement = (chain: Chain): GrantJudgement => ({
  inItself: () => 'high',
  cause: ({role}) =>
    `${role.name} ${chain.steps.map(({technique}) => technique)} ${chain.steps.at(-1)?.bindings[0]?.name}`,
  describe: ({who, where}, {role}) => ({
    message: `${who} can become cluster-admin, through the role ${role.name} ${where}`,
    evidence: [chainSummary(chain), ...caveatsOf(chain)],
  }),
});

function pathFinding(state: State<PathKind>, search: Search, grant: AuditedGrant): GrantFinding | undefined {
  const {binding, role, dangers} = grant;
  if (!mayHelpEscalate(role) || (allowsEverything(dangers) && !binding.namespace)) return undefined;
  const starters: Grantee[] = [];
  let firstChain: Chain | undefined;
  for (const grantee of grant.grantees) {
    const chain = chainStartedBy(binding, grantee, search);
    if (chain) starters.push(withSurplus(state, grantee, chain));
    firstChain ??= chain;
  }
  return firstChain && grantFinding(grant, starters, chainJudgement(firstChain));
}

const pathToAdmin = rule({
  ...sources,
  id: 'path-to-admin',
  title: 'A binding is the first step of a chain to cluster-admin',
  phrase: 'Can become cluster-admin',
  *run(state, now) {
    const search = yield* searching(state, now);
    return yield* judgeEach(yield* auditedGrants.work(state), grant => pathFinding(state, search, grant));
  },
});

function notJudgedFinding(search: Search, grant: AuditedGrant): GrantFinding | undefined {
  const unknown = grant.role.aggregates ? [] : notJudgedIn(search, [grant]);
  if (unknown.length === 0) return undefined;
  const people = grant.grantees.filter(each => each.audience === 'people' && !search.reachesAdmin(each.subject));
  if (people.length === 0) return undefined;
  const types = unknown.map(({type}) => type);
  const controllers = unique(unknown.map(({controller}) => keyOf(controller)));
  return grantFinding(grant, people, {
    inItself: () => 'low',
    cause: () => types.join(),
    describe: ({who, where}) => ({
      message: `${who} may write ${some(types, 2)} ${where}, and what that allows is not judged`,
      evidence: controllers.map(controller => `${controller} may act on that, and can become cluster-admin`),
    }),
  });
}

const notJudged = rule({
  ...sources,
  id: 'custom-resource-not-judged',
  title: 'People may write a custom resource that a powerful controller watches, with an effect that is not known',
  phrase: "Can write a controller's resources",
  *run(state, now) {
    const search = yield* searching(state, now);
    return yield* judgeEach(yield* auditedGrants.work(state), grant => notJudgedFinding(search, grant));
  },
});

export const PATH_RULES = {pathToAdmin, notJudged} satisfies Record<string, Rule>;
