import {SEVERITIES, type Severity, severityRank} from '../../core/finding.ts';
import type {Node} from '../../kube/objects.ts';
import type {KubeletConfig, Probed} from '../../kube/probed.ts';
import {sortBy} from '../../util/collections.ts';
import {RBAC_KINDS} from '../rbac/grants.ts';
import {EXPOSURES, type KubeletExposure} from './exposure.ts';

export type KubeletRow = {
  node: Node;
  config?: KubeletConfig;
  error?: string;
  problems: {exposure: KubeletExposure; severity: Severity}[];
};

export const KUBELET_MAP_KINDS = [...RBAC_KINDS, 'version'] as const;

export function kubeletRow(node: Node, {config, error}: Partial<Probed['kubeletConfigs']> = {}): KubeletRow {
  if (!config) return {node, error: error ?? 'not asked yet', problems: []};
  const problems = EXPOSURES.flatMap(exposure => {
    const severity = exposure.severity(config);
    return severity ? {exposure, severity} : [];
  });
  return {node, config, error, problems: sortBy(problems, ({severity}) => severityRank(severity))};
}

/** Those with problems come first, then those that did not answer, then the sound ones. */
export const worstFirst = (rows: KubeletRow[]): KubeletRow[] =>
  sortBy(
    rows,
    ({problems: [worst]}) => (worst ? severityRank(worst.severity) : SEVERITIES.length),
    ({config}) => Number(config !== undefined),
  );
