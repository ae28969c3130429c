// From the distances that the search has left on each vertex to the steps that a reader sees.

import {requestText} from '../../kube/access.ts';
import type {Binding} from '../../kube/objects.ts';
import {refOf} from '../../kube/ref.ts';
import {perObject} from '../../util/collections.ts';
import {scopePhrase} from '../rbac/grants.ts';
import type {Held} from './holder.ts';
import {type Chain, costOf, isImagined, type Move, type Vertex} from './moves.ts';

const rightText = perObject((right: Held['right']) => requestText(right));

const heldText = ({right, names, namespace}: Held): string =>
  `${names ? requestText({...right, name: names.join('", "')}) : rightText(right)} ${scopePhrase(namespace)}`;

/** Of the moves that stay on a shortest chain, the first that nothing can stop, else the first. */
export function bestMove(vertex: Vertex): Move {
  if (!vertex.best) {
    const shortest = (vertex.moves ?? []).filter(move => move.to.distance + costOf(move) === vertex.distance);
    const proved = shortest.filter(move => !move.technique?.inferred);
    vertex.best = proved.find(move => !move.caveat) ?? proved[0] ?? shortest[0];
  }
  return vertex.best as Move;
}

/** The moves from a vertex to the next one that has a label. */
function movesFrom(vertex: Vertex): [Move, ...Move[]] {
  const moves: [Move, ...Move[]] = [bestMove(vertex)];
  for (let {to} = moves[0]; to.label === undefined; {to} = bestMove(to)) moves.push(bestMove(to));
  return moves;
}

function joined(moves: Move[], part: 'through' | 'caveat'): string | undefined {
  let text: string | undefined;
  for (const move of moves) if (move[part]) text = text ? `${text}; ${move[part]}` : move[part];
  return text;
}

function prefixed(moves: [Move, ...Move[]], {label = '', chain: rest}: Vertex): Chain {
  const [{technique, uses = [], given}] = moves;
  const {steps, bindings: later} = rest as Chain;
  if (!technique) {
    const [first, ...others] = steps;
    return {steps: first && !first.memberOf ? [{...first, memberOf: label}, ...others] : steps, bindings: later};
  }
  const bindings: Binding[] = [];
  for (const {binding} of uses) if (!isImagined(binding) && !bindings.includes(binding)) bindings.push(binding);
  const step = {
    technique: technique.id,
    proof: technique.inferred ? ('inferred' as const) : ('proved' as const),
    permission:
      given ??
      (technique.id === 'wildcard'
        ? 'every verb (*) on every resource (*) cluster-wide'
        : uses.map(heldText).join(' + ')),
    bindings: bindings.map(refOf),
    memberOf: undefined,
    through: joined(moves, 'through'),
    becomes: label,
    caveat: joined(moves, 'caveat'),
  };
  return {steps: [step, ...steps], bindings: bindings.concat(later)};
}

/** For a vertex that reaches cluster-admin. Most chains end alike, so each vertex keeps its own for others to build on. */
export function shortestChain(start: Vertex): Chain {
  const unbuilt: {vertex: Vertex; moves: [Move, ...Move[]]}[] = [];
  let end = start;
  while (!end.chain) {
    const moves = movesFrom(end);
    unbuilt.push({vertex: end, moves});
    end = (moves.at(-1) as Move).to;
  }
  for (const {vertex, moves} of unbuilt.reverse()) {
    vertex.chain = prefixed(moves, end);
    end = vertex;
  }
  return end.chain as Chain;
}
