// The parts of the escalation graph: vertices, and the moves between them.

import type {Binding} from '../../kube/objects.ts';
import type {Work} from '../../util/work.ts';
import {type HeldRight, type HeldRights, usable} from './held-rights.ts';
import type {Permission} from './permissions.ts';
import type {PathStep} from './schema.ts';

/** A technique is `inferred` if it follows from documentation, and no test performs it on a real server. */
export type TechniqueName = {id: string; title: string; inferred?: true};

export type Move = {
  to: Vertex;
  /** Without one the move is free: a hub's choice, or being in a group. */
  technique?: TechniqueName;
  uses?: readonly HeldRight[];
  /** For a step that uses no binding: what gives it. */
  given?: string;
  through?: string;
  caveat?: string;
};

export type {PathStep};

export type Chain = {steps: readonly PathStep[]; bindings: readonly Binding[]};

/** Once a search has explored a vertex, its moves and its distance are final, and other searches may share it. */
export type Vertex = {
  /** Someone that one can become. A vertex without a label is a hub, which stands for a choice among its members. */
  label: string | undefined;
  /** Finds its moves. It is dropped once it has run, so that an explored vertex does not keep its graph alive. */
  expand: (() => Move[] | Work<Move[]>) | undefined;
  moves: Move[] | undefined;
  /** The number of techniques on its shortest chain to cluster-admin. */
  distance: number;
  /** Only while it is being explored: the vertices that have a move to it, by the cost of that move. */
  predecessors: [free: Vertex[], byTechnique: Vertex[]] | undefined;
  /** These two are filled in when a chain is first asked for. */
  best: Move | undefined;
  chain: Chain | undefined;
};

/** Longer than any chain. */
const UNREACHED = 1e9;

export const newVertex = (label: string | undefined, expand: Vertex['expand']): Vertex => ({
  label,
  expand,
  moves: undefined,
  distance: UNREACHED,
  predecessors: undefined,
  best: undefined,
  chain: undefined,
});

const explored = (label: string | undefined, known: Partial<Vertex>): Vertex =>
  Object.assign(newVertex(label, undefined), {moves: []}, known);

export const ADMIN = explored('cluster-admin', {distance: 0, chain: {steps: [], bindings: []}});
/** Stands for every hub that has no members, and for every subject that holds nothing of use. */
export const NOWHERE = explored(undefined, {});

export const reachesAdmin = (vertex: Vertex): boolean => vertex.distance < UNREACHED;

export const BUILT_IN_STEPS = {
  masters: {id: 'system-masters', title: 'Being in system:masters, which bypasses RBAC'},
  nodePods: {id: 'node-pods', title: 'Taking the tokens of the pods on a node'},
  controlPlane: {id: 'control-plane-node', title: "Reading the cluster's keys on a control-plane node", inferred: true},
} as const;

/** The binding that a step would itself create. */
export const isImagined = (binding: Binding): boolean => binding.name === '';

export const restsOn = ({uses = []}: Move, binding: Binding): boolean => uses.some(held => held.binding === binding);

/** Whether `later` could neither be shown in place of `earlier` nor outlast it when a binding goes. */
export const addsNothing = (later: Move, earlier: Move): boolean =>
  (!earlier.caveat || Boolean(later.caveat)) && (earlier.uses ?? []).every(({binding}) => restsOn(later, binding));

export const costOf = (move: Move): 0 | 1 => (move.technique ? 1 : 0);

/** A move for each way in which the permission is held, to each vertex where that leads. */
export function eachHeld(
  rights: HeldRights,
  wanted: Permission,
  to: (held: HeldRight) => Vertex | Vertex[],
  caveat?: string,
  through?: string,
): Move[] {
  const moves: Move[] = [];
  for (const held of rights.own(wanted)) {
    if (!usable(held)) continue;
    const found = to(held);
    if (!Array.isArray(found)) moves.push({to: found, uses: [held], through, caveat});
    else for (const vertex of found) moves.push({to: vertex, uses: [held], through, caveat});
  }
  return moves;
}

export const free = (to: Vertex, through?: string): Move => ({to, through, caveat: undefined});
