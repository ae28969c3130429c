// The order in which to act on findings.
import {type Finding, type GrantFinding, type Rule, reaches, type Severity, severityRank} from '../../core/finding.ts';
import {DAY, since} from '../../text/time.ts';
import {sortBy} from '../../util/collections.ts';

/** Among findings of one severity, the earlier comes first. A grant that is not new is ranked by its audience. */
const URGENCIES = [
  'outage or attack',
  'new grant',
  'serious weakness',
  'anyone',
  'everyone',
  'people',
  'exposed account',
  'lesser weakness',
  'controller',
  'as shipped',
] as const;
type Urgency = (typeof URGENCIES)[number];

export type Rank = {
  urgency: Urgency;
  /** For a new grant: who can use it, and when its newest binding was made or changed. */
  audience?: GrantFinding['audience'];
  newSince?: string;
  /** The audit log shows no use of it, so it is the easiest to remove. */
  isUnused?: boolean;
};

/** An intruder may also add a subject to an old binding. */
const lastWritten = ({binding}: GrantFinding): string | null => binding.edited ?? binding.created;

/** An intruder's way back in is a serious grant, and a recent one. */
export function isNewGrant(grant: GrantFinding, now: number): boolean {
  const time = lastWritten(grant);
  return reaches(grant.severity, 'high') && time !== null && since(time, now) < DAY;
}

export function grantRank(grants: GrantFinding[], isUnused: boolean, now: number): Rank {
  const first = grants[0] as GrantFinding;
  const {audience} = first;
  if (first.shipped) return {urgency: 'as shipped'};
  if (!isNewGrant(first, now)) return {urgency: audience, isUnused};
  const times = grants.map(grant => lastWritten(grant) ?? '');
  return {urgency: 'new grant', audience, newSince: times.sort().at(-1), isUnused};
}

export function plainRank(rule: Rule, {owner, severity}: Finding): Rank {
  if (owner) return {urgency: 'as shipped'};
  return {urgency: reaches(severity, 'high') ? (rule.urgency ?? 'serious weakness') : 'lesser weakness'};
}

export const inRankOrder = <Row extends {severity: Severity; rank: Rank}>(rows: Row[]): Row[] =>
  sortBy(
    rows,
    ({severity}) => severityRank(severity),
    ({rank}) => URGENCIES.indexOf(rank.urgency),
    ({rank}) => (rank.audience ? URGENCIES.indexOf(rank.audience) : 0),
    ({rank}) => (rank.newSince ? -Date.parse(rank.newSince) : 0),
    ({rank}) => Number(!rank.isUnused),
  );
