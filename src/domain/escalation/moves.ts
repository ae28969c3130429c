// The escalation graph: vertices, and the moves between them.

import type {Binding} from '../../kube/objects.ts';
import type {Work} from '../../util/work.ts';
import {type Held, type Holder, type Permission, usable} from './holder.ts';
import type {PathStep} from './schema.ts';

export type Move = {
  to: Vertex;
  /** Without one the move is free: a hub's choice, or being in a group. */
  technique?: {id: string; title: string; inferred?: true};
  uses?: readonly Held[];
  /** For a step that uses no binding: what gives it. */
  given?: string;
  through?: string;
  caveat?: string;
};

/** A move that the search has taken in. Those that end in one vertex are a linked list, which needs no memory besides. */
export type Edge = Move & {from: Vertex; nextInto: Edge | undefined};

export type {PathStep};

export type Chain = {steps: readonly PathStep[]; bindings: readonly Binding[]};

export type Vertex = {
  label: string | undefined;
  /** Dropped once it has run. */
  expand: (() => Move[] | Work<Move[]>) | undefined;
  /** The rest is the search's, kept here because looking it up took most of the search's time. */
  moves: Edge[] | undefined;
  firstInto: Edge | undefined;
  queued: boolean;
  distance: number;
  best: Move | undefined;
  chain: Chain | undefined;
};

/** A small integer, since V8 would box Infinity for each vertex. */
export const UNREACHED = 1e9;

export const newVertex = (label: string | undefined, expand: Vertex['expand']): Vertex => ({
  label,
  expand,
  moves: undefined,
  firstInto: undefined,
  queued: false,
  distance: UNREACHED,
  best: undefined,
  chain: undefined,
});

const settled = (label: string | undefined, known: Partial<Vertex>): Vertex =>
  Object.assign(newVertex(label, undefined), {moves: []}, known);

export const ADMIN = settled('cluster-admin', {distance: 0, chain: {steps: [], bindings: []}});
/** Stands for every hub that has no members. */
export const NOWHERE = settled(undefined, {});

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

export const costOf = (move: Move): number => (move.technique ? 1 : 0);

/** A move for each way in which the permission is held, to each vertex where that leads. */
export function eachHeld(
  holder: Holder,
  wanted: Permission,
  to: (held: Held) => Vertex | Vertex[],
  caveat?: string,
  through?: string,
): Move[] {
  const moves: Move[] = [];
  for (const held of holder.has(wanted)) {
    if (!usable(held)) continue;
    const found = to(held);
    if (!Array.isArray(found)) moves.push({to: found, uses: [held], through, caveat});
    else for (const vertex of found) moves.push({to: vertex, uses: [held], through, caveat});
  }
  return moves;
}

export const free = (to: Vertex, through?: string): Move => ({to, through, caveat: undefined});
