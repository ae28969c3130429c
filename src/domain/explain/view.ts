import {allOf, mapQuery, type Query} from '../../core/query.ts';
import type {State} from '../../core/state.ts';
import {requestText} from '../../kube/access.ts';
import {atMost, bullets, section} from '../../text/blocks.ts';
import {adviceLines, linesText, scriptLines} from '../../text/commands.ts';
import {bold, dim, type Line, warn} from '../../text/line.ts';
import {yamlLines} from '../../text/yaml.ts';
import {when} from '../../util/collections.ts';
import {hookErrorItem} from '../admission/errors.ts';
import {hookErrorLines} from '../admission/view/errors.ts';
import type {JoinRow} from '../join/check.ts';
import {joinItem, waitingLines} from '../join/view.ts';
import {canonical, user} from '../rbac/subjects.ts';
import {detailsIn} from './details.ts';
import type {PastedError} from './errors.ts';
import {type Explanation, explanationOf, type KnownCredentials, type PlainExplanation} from './explain.ts';
import type {Facts} from './facts.ts';
import type {RefusalExplanation} from './forbidden.ts';
import {innerFailureIn} from './inner-failure.ts';
import type {JoinExplanation} from './join-errors.ts';
import {refusalOf} from './refusal.ts';
import {notesOn} from './refusal-notes.ts';
import type {ExplanationItem} from './schema.ts';

export type Explained = {items(aim: readonly string[]): ExplanationItem[]; lines: Line[]; explanations: Explanation[]};

const MOST_ERRORS = 20;
const MOST_NEAR_MISSES = 10;

const stepText = ({id, status, detail}: JoinRow): string => `${id} (${status}): ${detail}`;

function factLines({stage, status, speaker, identity, request}: Facts): Line[] {
  const stated = Object.entries({stage, status, from: speaker, as: identity, request}).filter(([, value]) => value);
  return when(stage, [dim(stated.map(([name, value]) => `${name}: ${value}`).join(' · '))]);
}

/** A refusal's own answer names all that it shows. A webhook's error ends where the next one starts. */
function detailsOf({row, parts, text, nearby, facts}: PastedError): string[] {
  if (row.id === 'rbac') return notesOn(refusalOf(parts), parts);
  const words = row.id === 'webhook' ? text : nearby();
  const innerFailure = row.wrapsACall ? innerFailureIn(words) : undefined;
  return [...(innerFailure ? [innerFailure] : []), ...detailsIn(words, facts.stage)];
}

const detailLines = (error: PastedError): Line[] =>
  section(error.row.id === 'rbac' ? 'Before you grant it' : 'In the error', bullets(detailsOf(error)));

const plainLines = ({reason, found, fix, refusal}: PlainExplanation, error: PastedError): Line[] => [
  ...(refusal ? [[bold(`${refusal.username} may not ${requestText(refusal.request)}.`)], [reason]] : [[bold(reason)]]),
  ...(refusal ? [] : [...factLines(error.facts), ...detailLines(error)]),
  ...section('Here', bullets(found)),
  ...section('Fix', fix.flatMap(adviceLines)),
];

function plainItem({kind, reason, found, fix, refusal}: PlainExplanation, aim: readonly string[]): ExplanationItem {
  const item = {kind, reason, fix: linesText(fix.flatMap(adviceLines), aim)};
  if (kind === 'join') return {...item, found, meaning: reason, causes: [], steps: []};
  if (!refusal) return {...item, found};
  const noGrant = {allowedNow: false, nearMisses: [], manifests: [], opensPathToAdmin: false, warnings: []};
  return {...item, subject: canonical(user(refusal.username)), request: refusal.request, ...noGrant};
}

function joinLines(
  {meaning, suspected, causes, conclusion, alsoBroken, fix}: JoinExplanation,
  error: PastedError,
): Line[] {
  const cause = causes.length > 0 ? bullets(causes.map(stepText)) : [[conclusion], ...bullets(suspected.map(stepText))];
  return [
    [bold(meaning)],
    ...detailLines(error),
    ...section('The cause here', cause),
    ...causes.flatMap(waitingLines),
    ...section('Fix', scriptLines(fix)),
    ...section('Also broken', bullets(alsoBroken.map(stepText))),
  ];
}

function joinErrorItem(explanation: JoinExplanation, aim: readonly string[]): ExplanationItem {
  const {meaning, steps, suspected, causes, conclusion, fix} = explanation;
  return {
    kind: 'join',
    meaning,
    causes: causes.map(({id}) => id),
    reason: causes.map(stepText).join('; ') || `${conclusion} ${suspected.map(stepText).join('; ')}`,
    fix: linesText(scriptLines(fix), aim),
    steps: steps.map(step => joinItem(step, aim)),
  };
}

const refusalLines = (
  {warnings, reason, groupsKnown, nearMisses, fix, manifests}: RefusalExplanation,
  error: PastedError,
): Line[] => [
  ...bullets(warnings.map(warn), warn('! ')),
  [bold(reason)],
  ...when(!groupsKnown, [dim("The error does not give this user's groups, so grants to those were not looked at.")]),
  ...section('Grants that almost allow it', atMost(bullets(nearMisses), MOST_NEAR_MISSES)),
  ...(manifests.length > 0 ? detailLines(error) : []),
  ...section('The smallest fix', scriptLines(fix)),
  ...(manifests.length > 0 ? [[], ...yamlLines(...manifests)] : []),
];

function linesOf(explanation: Explanation, error: PastedError, state: State, now: number): Line[] {
  switch (explanation.is) {
    case 'plain':
      return plainLines(explanation, error);
    case 'join':
      return joinLines(explanation, error);
    case 'refusal':
      return refusalLines(explanation, error);
    case 'hook':
      return [...hookErrorLines(explanation.error, state, now), ...detailLines(error)];
  }
}

function itemOf(explanation: Explanation, aim: readonly string[]): ExplanationItem {
  switch (explanation.is) {
    case 'plain':
      return plainItem(explanation, aim);
    case 'join':
      return joinErrorItem(explanation, aim);
    case 'refusal': {
      const {is: _is, groupsKnown: _groupsKnown, steps: _steps, fix, ...fields} = explanation;
      return {kind: 'forbidden', ...fields, fix: linesText(scriptLines(fix), aim)};
    }
    case 'hook':
      return {kind: 'webhook', ...hookErrorItem(explanation.error), reason: explanation.error.meaning};
  }
}

function headingOf(errors: readonly PastedError[], at: number): Line[] {
  if (errors.length === 1) return [];
  const times = errors[at]?.times ?? 1;
  const heading = `── error ${at + 1} of ${errors.length}${times > 1 ? `, ${times} times` : ''} ──`;
  return [...when(at > 0, []), [dim(heading)]];
}

export function explanationsOf(errors: readonly PastedError[], credentials: KnownCredentials): Query<Explained> {
  const explaining = allOf(
    errors
      .slice(0, MOST_ERRORS)
      .map(error => mapQuery(explanationOf(error, credentials), explanation => ({error, explanation}))),
  );
  const leftOut = errors.length - MOST_ERRORS;
  return mapQuery(explaining, (answers, now, state) => ({
    explanations: answers.map(({explanation}) => explanation),
    items: aim =>
      answers.map(({error, explanation}) => ({
        ...itemOf(explanation, aim),
        error: error.row.id,
        facts: error.facts,
        details: detailsOf(error),
        times: error.times,
      })),
    lines: [
      ...answers.flatMap(({error, explanation}, at) => [
        ...headingOf(errors, at),
        ...linesOf(explanation, error, state, now),
      ]),
      ...when(leftOut > 0, [dim(`… and ${leftOut} more errors; paste those on their own.`)]),
    ],
  }));
}
