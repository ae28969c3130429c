// The escalation graph: places, and the moves between them.
import type {Binding} from '../model/objects.ts';
import type {Work} from '../model/work.ts';
import type {Held} from './holder.ts';

export type Move = {
  to: Place;
  /** Without one the move is free: a hub's choice, or being in a group. */
  technique?: {id: string; title: string};
  uses?: readonly Held[];
  /** For a step that uses no binding: what gives it. */
  given?: string;
  through?: string;
  caveat?: string;
};

export type Place = {
  label?: string;
  expand(): Move[] | Work<Move[]>;
  /** The rest is the search's, kept here because looking it up took most of the search's time. */
  moves?: Move[];
  distance: number;
  best?: Move;
};

export const newPlace = (label: string | undefined, expand: Place['expand']): Place => ({
  label,
  expand,
  moves: undefined,
  distance: Number.POSITIVE_INFINITY,
  best: undefined,
});

export const ADMIN: Place = {label: 'cluster-admin', expand: () => [], moves: [], distance: 0};

export const BUILT_IN_STEPS = {
  masters: {id: 'system-masters', title: 'Being in system:masters, which bypasses RBAC'},
  nodePods: {id: 'node-pods', title: 'Taking the tokens of the pods on a node'},
  controlPlane: {id: 'control-plane-node', title: "Reading the cluster's keys on a control-plane node"},
};

/** The binding that a step would itself create. */
export const isImagined = (binding: Binding): boolean => binding.name === '';
