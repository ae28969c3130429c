// An audit as SARIF, for code scanning, and as Markdown, for a ticket.
import {basename, isAbsolute, relative, sep} from 'node:path';
import {CIS_VERSION, type Severity} from '../core/finding.ts';
import type {Incomplete} from '../core/query.ts';
import type {State} from '../core/state.ts';
import type {AuditRows} from '../domain/audit/view/audit.ts';
import {cisOf, fixOnOneLine} from '../domain/audit/view/common.ts';
import {type Ref, refText} from '../kube/ref.ts';
import {markdownText, safe} from '../text/safe.ts';
import {count} from '../text/words.ts';
import {unique} from '../util/collections.ts';

export type Report = AuditRows & {context: string; kubectlFlags: string[]; state: State; incomplete: Incomplete[]};

/** A report is handed to others, so its commands name the context and never a file of this machine. */
export const shareableFlags = (kubectlFlags: readonly string[]): string[] =>
  kubectlFlags.filter(flag => flag.startsWith('--context='));

export const LEVELS: Record<Severity, string> = {critical: 'error', high: 'error', medium: 'warning', low: 'note'};

/** GitHub's bands. It takes a rule's number, and not a result's. */
const SCORES: Record<Severity, string> = {critical: '9.5', high: '8.0', medium: '5.5', low: '2.0'};

/** Code scanning wants it relative to the repository. A file outside the working folder is given by its name alone. */
function uriOf(file: string): string {
  const path = relative('.', file);
  const parts = path.split(sep);
  const isOutside = parts[0] === '..' || isAbsolute(path);
  return (isOutside ? [basename(file)] : parts).map(encodeURIComponent).join('/');
}

/** GitHub shows no result without a file, so an object of a live cluster gets a path made of its name. */
export function locationOf(ref: Ref, state: State, context: string): object {
  const origin = state.origins.items.get(refText(ref));
  const uri = origin
    ? uriOf(origin.file)
    : ['clusters', context, ref.kind, ref.namespace ?? [], ref.name].flat().map(encodeURIComponent).join('/');
  return {
    physicalLocation: {artifactLocation: {uri}, region: {startLine: origin?.line ?? 1}},
    logicalLocations: [{name: safe(ref.name), fullyQualifiedName: safe(refText(ref)), kind: 'resource'}],
  };
}

/** SARIF reads [text](target) in a message as a link. */
export const sarifText = (text: string): string => safe(text).replace(/[[\]]/g, '\\$&');

/** GitHub refuses a file with more runs. */
const MOST_RUNS = 20;

export const sarifLog = (runs: object[]): object => ({
  $schema: 'https://json.schemastore.org/sarif-2.1.0.json',
  version: '2.1.0',
  runs,
});

export const sarifInvocations = (isComplete: boolean, gaps: string[]): object[] => [
  {
    executionSuccessful: isComplete,
    toolExecutionNotifications: gaps.map(text => ({level: 'warning', message: {text: sarifText(text)}})),
  },
];

/** Accepted findings are left out, since GitHub ignores suppressions. */
function sarifRun(reports: Report[], version: string): object {
  const isShared = reports.length > 1;
  const prefixOf = ({context}: Report): string => (isShared ? `${safe(context)}: ` : '');
  const findings = reports.flatMap(({rows}) => rows);
  const rules = unique(findings.map(({rule}) => rule));
  const gaps = reports.flatMap(report => [
    ...report.incomplete.map(({resource, reason}) => `${prefixOf(report)}${resource}: ${reason}`),
    ...report.notChecked.map(({rule, reason}) => `${prefixOf(report)}${rule} was not checked: ${reason}`),
  ]);
  function resultsOf(report: Report): object[] {
    const {state, context} = report;
    const prefix = prefixOf(report);
    const aim = shareableFlags(report.kubectlFlags);
    return report.rows.map(({key, rule, severity, object, related = [], message, fix}) => ({
      ruleId: rule.id,
      ruleIndex: rules.indexOf(rule),
      level: LEVELS[severity],
      message: {text: sarifText(`${prefix}${refText(object)}: ${message}. Fix: ${fixOnOneLine(fix, aim)}`)},
      locations: [locationOf(object, state, context)],
      relatedLocations: related.slice(0, 100).map((ref, at) => ({id: at, ...locationOf(ref, state, context)})),
      // The second is the only one that GitHub reads.
      partialFingerprints: {
        'gatehouseObject/v1': `${prefix}${rule.id} ${safe(refText(object))}`,
        primaryLocationLineHash: `${prefix}${key}:1`,
      },
      properties: {severity, context},
    }));
  }
  return {
    tool: {
      driver: {
        name: 'gatehouse',
        version,
        rules: rules.map(({id, title, cis}) => ({
          id,
          shortDescription: {text: title},
          fullDescription: {text: `${title}.`},
          help: {text: `${title}. Each result ends with its fix; gatehouse audit -o yaml adds the evidence.`},
          properties: {
            'security-severity': SCORES[findings.find(({rule}) => rule.id === id)?.severity ?? 'low'],
            tags: ['security', ...(cis ? [`CIS-${CIS_VERSION}/${cis}`] : [])],
          },
        })),
      },
    },
    automationDetails: {id: `gatehouse/${isShared ? 'all' : safe(reports[0]?.context ?? '')}/`},
    invocations: sarifInvocations(
      reports.every(({incomplete}) => incomplete.length === 0),
      gaps,
    ),
    results: reports.flatMap(resultsOf),
  };
}

/** A run for each cluster, or one for them all if they are too many. */
export function sarif(reports: Report[], version: string): object {
  const groups = reports.length > MOST_RUNS ? [reports] : reports.map(report => [report]);
  return sarifLog(groups.map(group => sarifRun(group, version)));
}

export function markdown({
  rows: open,
  accepted,
  sorted,
  notChecked,
  incomplete,
  context,
  kubectlFlags,
}: Report): string {
  const row = (cells: string[]): string => `| ${cells.join(' | ')} |`;
  const list = (title: string, entries: string[]): string[] =>
    entries.length > 0 ? ['', `## ${title}`, '', ...entries.map(entry => `- ${markdownText(entry)}`)] : [];
  const rows = open.map(finding =>
    row(
      [
        finding.severity,
        finding.rule.id,
        refText(finding.object),
        finding.message,
        fixOnOneLine(finding.fix, shareableFlags(kubectlFlags)),
        cisOf(finding).join(', '),
      ].map(markdownText),
    ),
  );
  return [
    `# Access audit of ${markdownText(context)}`,
    '',
    `${count(open.length, 'finding')}${incomplete.length > 0 ? '. **This audit is incomplete.**' : '.'}`,
    ...(rows.length > 0
      ? [
          '',
          row(['Severity', 'Rule', 'Object', 'Finding', 'Fix', `CIS ${CIS_VERSION}`]),
          row(Array(6).fill('---')),
          ...rows,
        ]
      : []),
    ...list(
      'Could not be read',
      incomplete.map(({resource, reason}) => `${resource}: ${reason}`),
    ),
    ...list(
      'Not checked',
      notChecked.map(({rule, reason}) => `${rule}: ${reason}`),
    ),
    ...list(
      'Accepted',
      accepted.map(({rule, object, reason}) => `${rule.id} on ${refText(object)}: ${reason}`),
    ),
    ...list(
      'Stale accepted entries',
      sorted.stale.map(({rule, object, why}) => `${rule} on ${object}: ${why}`),
    ),
    '',
  ].join('\n');
}
