import type {State} from '../../../core/state.ts';
import {rfc3339} from '../../../kube/certificates.ts';
import type {LogSummary, Platform} from '../../../kube/logged.ts';
import {dim, type Line, warn} from '../../../text/line.ts';
import {DAY, span} from '../../../text/time.ts';
import {count} from '../../../text/words.ts';
import {when} from '../../../util/collections.ts';
import {LONG_ENOUGH} from '../evidence.ts';
import {logOf} from '../requests.ts';

const LEFT_OUT: Record<Platform, string> = {
  EKS: "EKS logs no core events or health checks, and drops some reads by nodes and Kubernetes' own components.",
  GKE: 'GKE logs no groups and no credentials, and reads only where Data Access logs are on.',
  AKS: 'AKS logs few events and no health checks. Its category kube-audit-admin has no get or list.',
};

function readsPhrase(hasReads: boolean | undefined): string {
  if (hasReads === undefined) return '';
  return hasReads ? ', with reads and writes' : ', with no get or list: what was read is unknown';
}

function periodLine({period, events, hasReads}: LogSummary): Line {
  if (!period) return [warn(`None of the log's ${count(events, 'event')} is in that period.`)];
  const covered = `${rfc3339(period.first)} to ${rfc3339(period.last)} (${span(period.last - period.first)})`;
  return [dim(`The log has ${count(events, 'event')}, and covers ${covered}${readsPhrase(hasReads)}.`)];
}

export const coverageLines = (log: LogSummary): Line[] => [
  periodLine(log),
  ...[...log.platforms].map(platform => [dim(LEFT_OUT[platform])]),
];

/** For answers that tell people to take rights away. */
export function shortLogWarning(state: State<'log'>): string[] {
  const period = logOf(state)?.period;
  const length = period ? period.last - period.first : 0;
  return when(
    length < LONG_ENOUGH,
    `The log covers only ${span(length)}. Use at least a week of log before you take a right away.`,
  );
}

/** The period in a few characters, for a header. Times are UTC, as in the log. */
export function periodLabel(state: State<'log'>, now: number): string | undefined {
  const log = logOf(state);
  if (!log) return undefined;
  if (!log.period) return 'log: no events';
  const {first, last} = log.period;
  const time = (at: number): string => rfc3339(at).slice(11, 16);
  const dateAndTime = (at: number): string => `${rfc3339(at).slice(5, 10)} ${time(at)}`;
  const from = now - first < DAY ? time(first) : dateAndTime(first);
  const to = now - last < DAY || last - first < DAY ? time(last) : dateAndTime(last);
  return `log ${from} to ${to}Z`;
}
