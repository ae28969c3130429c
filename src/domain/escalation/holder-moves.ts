// Tries every technique on what one holder's bindings allow.
import {perObject} from '../../util/collections.ts';
import type {Work} from '../../util/work.ts';
import type {Bound} from '../rbac/grants.ts';
import {type Held, Holder, isRelevant, type Permission} from './holder.ts';
import {addsNothing, type Move, NOWHERE, type Vertex} from './moves.ts';

const MANY_BINDINGS = 100;

/** `inferred`: it follows from documentation, and no test performs it on a real server. */
export type TechniqueOn<Graph> = {
  id: string;
  title: string;
  inferred?: true;
  moves(holder: Holder, graph: Graph): Move[];
};
type WithTechniques<Graph> = {techniques: readonly TechniqueOn<Graph>[]};

/** Holds nothing, and notes what it is asked for. */
class Questioned extends Holder {
  readonly asked = new Set<Permission>();

  override has(wanted: Permission): readonly Held[] {
    this.asked.add(wanted);
    return [];
  }
}

/**
 * What each technique asks of someone who holds nothing. Of a holder with none of that it asks the same, and finds the
 * same, so it need not be tried. That is most techniques for most holders.
 */
const firstAsked = perObject((graph: WithTechniques<never>): Permission[][] =>
  graph.techniques.map(technique => {
    const nobody = new Questioned([]);
    technique.moves(nobody, graph as never);
    return [...nobody.asked];
  }),
);

/** The moves that these bindings allow, then `others`. */
export function movesOf<Graph extends WithTechniques<Graph>>(
  graph: Graph,
  own: Bound[],
  others: Move[] = [],
  inherited?: Bound[][],
): Move[] | Work<Move[]> {
  return own.some(({role}) => isRelevant(role)) ? techniqueMoves(graph, own, others, inherited) : others;
}

function* techniqueMoves<Graph extends WithTechniques<Graph>>(
  graph: Graph,
  own: Bound[],
  others: Move[],
  inherited?: Bound[][],
): Work<Move[]> {
  const holder = new Holder(own, inherited);
  const moves: Move[] = [];
  const lastTo = new Map<Vertex, Move>();
  const asked = firstAsked(graph);
  for (const technique of graph.techniques.filter((_, at) => holder.hasAny(asked[at] ?? []))) {
    if (own.length > MANY_BINDINGS) yield;
    for (const {to, uses, through, caveat} of technique.moves(holder, graph)) {
      const move = {to, technique, uses, through, caveat};
      const earlier = lastTo.get(to);
      if (to === NOWHERE || (earlier && addsNothing(move, earlier))) continue;
      lastTo.set(to, move);
      moves.push(move);
    }
  }
  return moves.concat(others);
}
