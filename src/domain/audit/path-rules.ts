// Rules about what a binding leads to.
import {type Rule, rule} from '../../core/finding.ts';
import type {State} from '../../core/state.ts';
import {keyOf} from '../../kube/ref.ts';
import {some} from '../../text/words.ts';
import {flatMap, unique, when} from '../../util/collections.ts';
import {listedOwner, shippedDangers} from '../distributions/recognise.ts';
import {CONTROLLERS} from '../escalation/controllers.ts';
import {isRelevant} from '../escalation/holder.ts';
import {PATH_KINDS, PATH_WANTS, type PathKind} from '../escalation/kinds.ts';
import type {Chain} from '../escalation/moves.ts';
import {notJudgedIn} from '../escalation/not-judged.ts';
import {chainSummary, firstBindings, isDirect} from '../escalation/paths.ts';
import {searching} from '../escalation/search.ts';
import {canonical} from '../rbac/subjects.ts';
import {aboutGrants, grantFinding, isAllPowerful} from './grant-rules.ts';
import type {Standing} from './holders.ts';

const sources = {needs: PATH_KINDS, wants: PATH_WANTS} as const;

/** Writing another product's custom resources is no danger in the table, so it would pass for shipped. */
function withSurplus(state: State<PathKind>, standing: Standing, {steps: [first]}: Chain): Standing {
  const owner = standing.recognition.is === 'shipped' ? listedOwner(state, canonical(standing.subject)) : undefined;
  if (!owner) return standing;
  const product =
    first?.technique === 'mutating-policy' ? '' : CONTROLLERS.find(({id}) => id === first?.technique)?.product;
  if (product === undefined || product === owner.name) return standing;
  const broad = shippedDangers(owner, canonical(standing.subject)).some(id =>
    /^(any|cluster-admin|webhook-writers|impersonate)$/.test(id),
  );
  return broad ? standing : {...standing, holder: 'exposed account', recognition: {is: 'widened', owner, by: []}};
}

const caveatsOf = ({steps}: Chain): string[] =>
  steps.flatMap(({caveat, proof, technique}, at) => [
    ...when(caveat, `step ${at + 1}: but ${caveat}`),
    ...when(proof === 'inferred', `step ${at + 1} (${technique}) is inferred, not proved`),
  ]);

const pathToAdmin = rule({
  ...sources,
  id: 'path-to-admin',
  title: 'A binding is the first step of a chain to cluster-admin',
  *run(state, now) {
    const search = yield* searching(state, now);
    return yield* aboutGrants(state, held => {
      const {binding, role} = held;
      if (
        !isRelevant(role) ||
        (isAllPowerful(held) && !binding.namespace) ||
        !binding.subjects.some(subject => search.reachesAdmin(subject))
      )
        return undefined;
      const chains = flatMap(held.standings(), standing => {
        const chain = search.chainOf(standing.subject);
        // Becoming a node is what these identities are for.
        const isJoining =
          /bootstrap|^system:nodes$/.test(standing.subject.name) && chain?.steps[0]?.technique === 'node-certificate';
        // The right that was added to a vendor's role says more than where it leads.
        const counts =
          chain &&
          !isDirect(chain) &&
          !isJoining &&
          standing.recognition.is !== 'widened' &&
          firstBindings(chain).includes(binding);
        return counts ? [{standing: withSurplus(state, standing, chain), chain}] : [];
      });
      const chain = chains[0]?.chain;
      if (!chain) return undefined;
      return grantFinding(
        held,
        chains.map(({standing}) => standing),
        {
          inItself: 'high',
          cause: `${role.name} ${chain.steps.map(({technique}) => technique)} ${chain.steps.at(-1)?.bindings[0]?.name}`,
          describe(who, where) {
            // The evidence has the API groups, for which a row has no room.
            const rights = chain.steps[0]?.permission
              .replace(/(?<= [a-z]+)\.[a-z\d.-]+/g, '')
              .replace(/ (cluster-wide|in \S+)( \+|$)/g, '$2');
            return {
              message: `${who} can become cluster-admin: may ${rights} ${where}`,
              evidence: [chainSummary(chain), ...caveatsOf(chain)],
            };
          },
        },
      );
    });
  },
});

const notJudged = rule({
  ...sources,
  id: 'custom-resource-not-judged',
  title:
    'People may write a custom resource that a powerful controller watches, and gatehouse does not know what that allows',
  *run(state, now) {
    const search = yield* searching(state, now);
    return yield* aboutGrants(state, held => {
      const found = held.role.aggregates ? [] : notJudgedIn(search, [held]);
      const people =
        found.length > 0
          ? held.standings().filter(({holder, subject}) => holder === 'people' && !search.reachesAdmin(subject))
          : [];
      const types = found.map(({type}) => type);
      return (
        people.length > 0 &&
        grantFinding(held, people, {
          inItself: 'low',
          cause: types.join(),
          describe: (who, where) => ({
            message: `not judged: ${who} may write ${some(types, 2)} ${where}`,
            evidence: unique(
              found.map(({controller}) => `${keyOf(controller)} watches that, and has a path to cluster-admin`),
            ),
          }),
        })
      );
    });
  },
});

export const PATH_RULES = {pathToAdmin, notJudged} satisfies Record<string, Rule>;
