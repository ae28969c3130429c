// What is said of a tightening: in the shell beside the manifests, and in the UI as a plan.
import {commandsOf, type Plan, plan} from '../../../core/plan.ts';
import {mapQuery, type Query} from '../../../core/query.ts';
import type {State} from '../../../core/state.ts';
import {requestText} from '../../../kube/access.ts';
import type {Subject} from '../../../kube/objects.ts';
import {refText} from '../../../kube/ref.ts';
import {atMost, bullets, section} from '../../../text/blocks.ts';
import {commandSpan} from '../../../text/commands.ts';
import {type Line, warn} from '../../../text/line.ts';
import {count, some} from '../../../text/words.ts';
import {groupBy, when} from '../../../util/collections.ts';
import {scopePhrase} from '../../rbac/grants.ts';
import {ruleText} from '../../rbac/matcher.ts';
import {shortText} from '../../rbac/subjects.ts';
import {type ScopedRules, scopedRulesFor} from '../tighten/rights.ts';
import {creationsOf, removalsOf, type Tightened, tightenQuery} from '../tighten.ts';
import {shortLogWarning} from './coverage.ts';

const MOST_LISTED = 30;

const ruleTexts = (scopes: readonly ScopedRules[]): string[] =>
  scopes.flatMap(({namespace, rules}) => rules.map(rule => `${ruleText(rule)} ${scopePhrase(namespace)}`));

function unjudgedTexts({unjudged}: Tightened, kept: boolean): string[] {
  const byReason = groupBy(
    unjudged.filter(entry => entry.kept === kept),
    ({why}) => why,
  );
  return [...byReason].flatMap(([why, same]) =>
    ruleTexts(scopedRulesFor(same.map(({right}) => right))).map(text => `${text}: ${why}`),
  );
}

function aboutGroups({subject, users, throughGroups}: Tightened): string[] {
  const grants = throughGroups.map(({group, binding}) => `Group/${group} by ${refText(binding)}`);
  return [
    ...when(
      grants.length > 0,
      `It also has rights through its groups: ${some(grants, 5)}. Those stay, and no new role replaces them. ` +
        'To narrow them, tighten the group.',
    ),
    ...when(
      subject.kind === 'Group',
      `The log shows only these members: ${some(users, 10)}. What any other member needs is unknown.`,
    ),
  ];
}

function warningsOf(tightened: Tightened, state: State<'log'>): string[] {
  const {
    unknownGrants,
    namespaces: {perRun, gone},
    staying,
    ranHelm,
  } = tightened;
  const unknown = some(unknownGrants.map(requestText));
  return [
    ...shortLogWarning(state),
    ...aboutGroups(tightened),
    ...when(
      ranHelm,
      'It keeps what Helm needs to upgrade and roll back. A new type of object in a chart needs a new rule.',
    ),
    ...when(
      unknownGrants.length > 0,
      `The log has no body for ${unknown}, so it keeps what allows any such grant. Log RBAC's bodies to narrow that.`,
    ),
    ...when(perRun.length > 0, `Each run has a new namespace (${some(perRun)}), so what it did there is cluster-wide.`),
    ...when(gone.length > 0, `What it did in ${some(gone)} is left out, since no such namespace is there now.`),
    ...staying.map(({binding, why}) => `${refText(binding)} stays: ${why}.`),
  ];
}

const listed = (title: string, texts: string[]): Line[] => section(title, atMost(bullets(texts), MOST_LISTED));

const unknownNeedsText = (subject: Subject): string =>
  `Not all roles and bindings could be read, so it is unknown which roles ${refText(subject)} needs.`;

function openingOf({subject, requests, roles, lacksRbac}: Tightened): Line {
  if (lacksRbac) return [warn(unknownNeedsText(subject))];
  if (roles.length === 0)
    return [warn(`No binding that names ${refText(subject)} allows a logged request, so there is no role to make.`)];
  return [
    `These allow the ${count(requests, 'logged request')} of ${refText(subject)}, as far as its own bindings do now.`,
  ];
}

export function tightenedLines(tightened: Tightened, state: State<'log'>): Line[] {
  const {replaces, unused, refused} = tightened;
  const removals = removalsOf(tightened).flatMap(commandsOf);
  return [
    openingOf(tightened),
    ...warningsOf(tightened, state).map(text => [warn(text)]),
    ...section('They replace', bullets(replaces.map(refText))),
    ...section(
      'Once they are applied',
      removals.map(command => [commandSpan(command)]),
    ),
    ...listed('It loses these, except as far as the new roles allow them', ruleTexts(unused)),
    ...listed(
      'Check these first: their use is unknown, and it loses what the new roles do not allow',
      unjudgedTexts(tightened, false),
    ),
    ...listed('Kept, since the log cannot show whether they are used', unjudgedTexts(tightened, true)),
    ...listed('It was refused these, which could be added', ruleTexts(refused)),
  ];
}

function summaryOf(tightened: Tightened): string {
  const {unused, roles} = tightened;
  const unsure = unjudgedTexts(tightened, false).length;
  const doubt = unsure > 0 ? `, and ${unsure} whose use the log cannot show` : '';
  const kept = count(ruleTexts(roles).length, 'rule');
  return `It keeps ${kept}. It loses ${ruleTexts(unused).length} that it has not used${doubt}.`;
}

function planOf(tightened: Tightened, state: State<'log'>): Plan {
  const {subject, roles, replaces, lost, unused, refused, lacksRbac} = tightened;
  const title = `Tighten ${shortText(subject)}`;
  const warnings = warningsOf(tightened, state);
  if (replaces.length === 0 || lost.length === 0) {
    const nothingToLose = 'By this log, none of its own bindings gives a right that it can lose.';
    return plan(title, {warnings, refusals: [lacksRbac ? unknownNeedsText(subject) : nothingToLose]});
  }
  return plan(title, {
    name: subject.name,
    steps: [...creationsOf(tightened), ...removalsOf(tightened)],
    effects: [
      summaryOf(tightened),
      ...unjudgedTexts(tightened, false).map(text => `Loses this, which it may be using: ${text}`),
      ...ruleTexts(unused).map(text => `Loses ${text}`),
      ...ruleTexts(roles).map(text => `Keeps ${text}`),
      ...unjudgedTexts(tightened, true).map(text => `Not judged: ${text}`),
    ],
    warnings,
    afterwards: ruleTexts(refused).map(text => `As before, it may not ${text}`),
  });
}

export const tightenPlan = (subject: Subject): Query<Plan> =>
  mapQuery(tightenQuery(subject), (tightened, _, state) => planOf(tightened, state));
