import {derive} from '../../core/derive.ts';
import type {State} from '../../core/state.ts';
import {itemsOf, only} from '../../core/state.ts';
import {DISTRIBUTIONS, type Distribution} from './distributions.ts';

export const DISTRIBUTION_KINDS = ['version', 'nodes', 'clusterRoleBindings'] as const;
export type DistributionKind = (typeof DISTRIBUTION_KINDS)[number];

export type Detected = Distribution & {evidence: 'its version' | 'its bindings' | 'its nodes'};

/** All that fit, the likeliest first. It goes by whichever of its kinds are loaded. */
export const distributionsIn = derive(DISTRIBUTION_KINDS, function* (state) {
  const gitVersion = only(state.version)?.gitVersion ?? '';
  const platforms = new Set(itemsOf(state.nodes).map(({platform}) => platform));
  const bindings = [...state.clusterRoleBindings.items.keys()];
  yield;
  const found = DISTRIBUTIONS.flatMap((distribution): Detected[] => {
    const made = bindings.filter(name => distribution.bindings?.test(name)).length;
    const evidence =
      (distribution.version?.test(gitVersion) && 'its version') ||
      (made >= 2 && 'its bindings') ||
      (platforms.has(distribution.name) && 'its nodes');
    return evidence ? [{...distribution, evidence}] : [];
  });
  // A node can give itself any label.
  return found.toSorted((a, b) => Number(a.evidence === 'its nodes') - Number(b.evidence === 'its nodes'));
});

/** The program's name, on k3s and on RKE2, which is built from it. */
export const k3sName = (state: State<DistributionKind>): string | undefined =>
  /^(k3s|rke2)$/.exec(distributionsIn(state)[0]?.name.toLowerCase() ?? '')?.[0];
