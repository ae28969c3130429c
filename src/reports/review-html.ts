// The access review as one page: who holds what, then what changed, then the findings.
import type {ClusterReview} from '../app/review.ts';
import {reaches, type Severity, severityRank} from '../core/finding.ts';
import type {Ranked} from '../domain/audit/fold.ts';
import {changeText} from '../domain/changes/view/diff.ts';
import {inWords, isDirect, type PathRow} from '../domain/escalation/paths.ts';
import type {PathStep} from '../domain/escalation/schema.ts';
import type {Person} from '../domain/people/listing.ts';
import {LEVELS, type Level} from '../domain/people/reach.ts';
import {scopeText} from '../domain/rbac/grants.ts';
import {shortText} from '../domain/rbac/subjects.ts';
import {rfc3339} from '../kube/certificates.ts';
import {refText} from '../kube/ref.ts';
import {commandText} from '../text/commands.ts';
import {some} from '../text/words.ts';
import {groupBy, sortBy, when} from '../util/collections.ts';
import {shareableFlags} from './findings.ts';
import {type Content, html, type Markup, page} from './html.ts';

/** What fits across a page. The other namespaces share a last column. */
const MOST_NAMESPACES = 12;

type Grants = ClusterReview['held'];
type Section = {title: string; content: Content};

const lead = (text: Content): Markup => html`<p class="lead">${text}</p>`;

/** "None" is said only of a review that could read everything. */
const none = ({incomplete}: ClusterReview, text: string): Markup =>
  html`<p>${incomplete.length > 0 ? 'None in what could be read, which is not everything.' : text}</p>`;

function table(kind: string, titles: string[], rows: Markup[]): Markup {
  const head = html`<thead><tr>${titles.map(title => html`<th>${title}</th>`)}</tr></thead>`;
  return html`<div class="scrolls"><table class="${kind}">${head}<tbody>${rows}</tbody></table></div>`;
}

const row = (cells: Content[]): Markup => html`<tr>${cells.map(cell => html`<td>${cell}</td>`)}</tr>\n`;

const rated = (severity: Severity): Markup =>
  html`<span class="${severity}" data-rank="${severityRank(severity)}">${severity}</span>`;

/** `2026-06-01 12:00 UTC` */
const timeText = (time: string): string => `${time.slice(0, 10)} ${time.slice(11, 16)} UTC`;

type Figure = [amount: number, singular: string, plural: string];

const figureItem = ([amount, singular, plural]: Figure): Markup =>
  html`<li><b>${amount}</b>${amount === 1 ? singular : plural}</li>`;

function summary({findings, people, paths, endings, changes, incomplete, log}: ClusterReview): Content {
  const admins = paths.filter(({chain}) => isDirect(chain)).length;
  const figures: Figure[] = [
    [people.length, 'person or group', 'people and groups'],
    [admins, 'cluster admin', 'cluster admins'],
    [paths.length - admins, 'can become cluster-admin', 'can become cluster-admin'],
    ...when<Figure>(changes, [changes?.rows.length ?? 0, 'change in access', 'changes in access']),
    [
      findings.filter(({severity}) => reaches(severity, 'high')).length,
      'critical or high finding',
      'critical or high findings',
    ],
    [endings.filter(({expires}) => expires === null).length, 'credential never expires', 'credentials never expire'],
  ];
  const resources = incomplete.map(({resource}) => resource);
  const warning = `Incomplete: ${some(resources, 6)} could not be read, so these counts may be too low.`;
  return [
    html`<ul class="figures">${figures.map(figureItem)}</ul>`,
    incomplete.length > 0 && html`<p class="high">${warning}</p>`,
    log?.map(lead),
  ];
}

const ADMIN_CLASSES = {is: 'admin', path: 'medium', no: ''};

function personRow({subject, reach, admin, bindings, members, groups, lastUsed}: Person, hasLog: boolean): Markup {
  const bindingNames = bindings.map(({name}) => name);
  return row([
    refText(subject),
    html`<span class="${ADMIN_CLASSES[admin ?? 'no']}">${reach}</span>`,
    some(bindingNames, 8),
    some([...members, ...groups], 20),
    ...when(hasLog, lastUsed ? timeText(lastUsed) : 'not in the log'),
  ]);
}

function peopleTable(review: ClusterReview): Markup {
  const hasLog = review.log !== undefined;
  if (review.people.length === 0) return none(review, "No binding names a user or a group beyond Kubernetes' own.");
  const titles = ['Who', 'Access', 'Bindings', 'Members or groups', ...when(hasLog, 'Last active')];
  const rows = review.people.map(person => personRow(person, hasLog));
  return table('people', titles, rows);
}

const highestLevel = (grants: Grants = []): Level | undefined =>
  LEVELS.find(level => grants.some(grant => grant.level === level));

const MATRIX_KEY = html`Each cell is the most that the subject's own bindings give there. <b>admin</b> runs pods and
gives others access, <b>edit</b> runs pods, <b>Secrets</b> reads Secrets, and <b>write</b> changes something else.
Grants that come with Kubernetes are left out.`;

function matrix(grants: Grants): Content {
  const byNamespace = groupBy(grants, ({binding}) => binding.namespace);
  const busiest = sortBy(byNamespace, ([, inside]) => -inside.length).flatMap(([namespace]) => namespace ?? []);
  const scopes = [undefined, ...busiest.slice(0, MOST_NAMESPACES).sort()];
  const hasMore = busiest.length > MOST_NAMESPACES;
  const rows = [...groupBy(grants, ({subject}) => shortText(subject))].map(([name, own]) => {
    const byScope = groupBy(own, ({binding}) => binding.namespace);
    const levels = scopes.map(scope => highestLevel(byScope.get(scope)));
    // A large cluster has a hundred thousand cells, so their optional end tags are left out.
    const cells = levels.map(level => (level ? html`<td class="${level}">${level}` : html`<td>`));
    const others = [...byScope].filter(([scope]) => !scopes.includes(scope));
    const elsewhere = others.map(([scope, inside]) => `${scope}: ${highestLevel(inside)}`).join(', ');
    return html`<tr><td>${name}${cells}${hasMore && html`<td>${elsewhere}`}</tr>\n`;
  });
  const titles = ['Subject', ...scopes.map(scopeText), ...when(hasMore, 'other namespaces')];
  return [lead(MATRIX_KEY), table('matrix', titles, rows)];
}

const ARROW = html`<svg viewBox="0 0 240 10" aria-hidden="true"><path d="M0 5h239l-8-4m8 4l-8 4"/></svg>`;

function pathStep(step: PathStep): Markup {
  const {bindings, becomes, caveat, proof} = step;
  const notes = [
    html`<small>${bindings.map(refText).join(' + ')}${proof === 'inferred' && ' (inferred)'}</small>`,
    caveat && html`<small>but ${caveat}</small>`,
  ];
  const name = becomes.replace(/^ServiceAccount\//, 'sa/');
  const stop = html`<b class="${becomes === 'cluster-admin' && 'admin'}">${name}</b>`;
  return html`<span>${inWords(step)}${ARROW}${notes}</span>${stop}`;
}

const pathFigure = ({subject, chain}: PathRow): Markup =>
  html`<figure><b>${shortText(subject)}</b>${chain.steps.map(pathStep)}</figure>\n`;

const whoHoldsWhat = (review: ClusterReview): Content => [
  html`<h3>People and groups</h3>`,
  peopleTable(review),
  html`<h3>By namespace, ServiceAccounts included</h3>`,
  matrix(review.held),
  html`<h3>Who is or can become cluster-admin</h3>`,
  review.paths.length > 0
    ? html`<div class="scrolls">${review.paths.map(pathFigure)}</div>`
    : none(review, 'Nobody, by any technique that gatehouse knows.'),
];

function whatChanged(review: ClusterReview): Content {
  if (!review.changes)
    return html`<p>Nothing was compared. Give an earlier snapshot with --baseline to see changes.</p>`;
  const rows = review.changes.rows.map(change =>
    row([rated(change.severity), refText(change.object), changeText(change), change.message]),
  );
  return [
    lead(`Since the snapshot of ${timeText(rfc3339(review.changes.since))}.`),
    rows.length > 0
      ? table('changes', ['Risk', 'Who or what', 'Change', 'Detail'], rows)
      : none(review, 'No access changed.'),
  ];
}

function findingRow(
  {severity, phrase, name, message, object, fix}: Ranked,
  at: number,
  aim: readonly string[],
): Markup {
  const commands = fix.commands.map(command => html`<code>${commandText(command, aim)}</code>`);
  const finding = html`<b>${phrase}: ${name}</b>${message}<small>${refText(object)}</small>`;
  return row([at + 1, rated(severity), finding, [fix.text, commands]]);
}

function findingsTable(review: ClusterReview): Content {
  if (review.findings.length === 0) return none(review, 'No findings.');
  const rows = review.findings.map((finding, at) => findingRow(finding, at, shareableFlags(review.kubectlFlags)));
  return [
    lead('They are in the order in which to act on them.'),
    table('findings', ['#', 'Severity', 'Finding', 'Fix'], rows),
  ];
}

function credentialsTable(review: ClusterReview): Markup {
  if (review.endings.length === 0) return none(review, 'No credential with an end date was found.');
  const never = html`<span class="medium">never</span>`;
  const rows = review.endings.map(ending =>
    row([ending.expires ? timeText(ending.expires) : never, ending.what, refText(ending)]),
  );
  return table('credentials', ['Expires', 'What', 'Object'], rows);
}

const sectionsOf = (review: ClusterReview): Section[] => [
  {title: 'Who holds what', content: whoHoldsWhat(review)},
  {title: 'What changed', content: whatChanged(review)},
  {title: 'Findings', content: findingsTable(review)},
  {title: 'Credentials', content: credentialsTable(review)},
  {title: 'Not covered', content: html`<ul>${review.unseen.map(text => html`<li>${text}</li>`)}</ul>`},
];

/** A cluster that gave no answer has its `failure` in place of a review. */
type ContextReview = {context: string; review?: ClusterReview; failure?: string};

/** Where files were read, the address is their local paths, which mean nothing to those who get the page. */
function sourceText({address, now}: ClusterReview): string {
  const time = timeText(rfc3339(now));
  return URL.canParse(address) && new URL(address).host ? `${address}, as of ${time}` : `As of ${time}`;
}

function clusterPart({context, review, failure}: ContextReview, id: string, sections: Section[]): Content {
  return [
    html`<h1 id="${id}">Access review: ${context}</h1>`,
    review ? [lead(sourceText(review)), summary(review)] : html`<p class="high">Not reviewed: ${failure}</p>`,
    sections.map(({title, content}, at) => html`<h2 id="${id}-${at}">${title}</h2>${content}\n`),
  ];
}

export function reviewHtml(replies: ContextReview[]): string {
  const sections = replies.map(({review}) => (review ? sectionsOf(review) : []));
  const links =
    replies.length > 1
      ? replies.map(({context}, at) => html`<a href="#c${at}">${context}</a>`)
      : sections[0]?.map(({title}, at) => html`<a href="#c0-${at}">${title}</a>`);
  return page(`Access review: ${some(replies.map(({context}) => context))}`, [
    html`<nav>${links}<input type="search" placeholder="Search" aria-label="Search" hidden></nav>`,
    replies.map((reply, at) => clusterPart(reply, `c${at}`, sections[at] ?? [])),
  ]);
}
