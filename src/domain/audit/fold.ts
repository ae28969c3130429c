// From what the rules found, one binding at a time, to one row for each cause, in the order to act in.

import {partition} from 'es-toolkit';
import {advice, asAdvice} from '../../core/command.ts';
import type {Finding, Fix, GrantFinding, GrantWords, Rule} from '../../core/finding.ts';
import type {Subject} from '../../kube/objects.ts';
import {keyOf, type Ref, refOf, refText} from '../../kube/ref.ts';
import {count, some} from '../../text/words.ts';
import {append, sortBy, unique, uniqueBy, when} from '../../util/collections.ts';
import {shortHash} from '../../util/hash.ts';
import {each, mapEach, type Work} from '../../util/work.ts';
import {scopePhrase} from '../rbac/grants.ts';
import {canonical, meaningOf, shortText} from '../rbac/subjects.ts';
import {grantRank, inRankOrder, isNewGrant, plainRank, type Rank} from './rank.ts';

/** `also` holds the lesser findings about the same binding, and `remarks` what later steps have to add. */
export type Found<F = Finding | GrantFinding> = {
  rule: Rule;
  finding: F;
  also: Found<GrantFinding>[];
  remarks?: string[];
  unused?: true;
};

/** Its fix must pass the guard before it is shown. */
export type UnguardedRow = Omit<Finding, 'fix'> & {
  /** The same for the same rule, objects and subjects, in any run. So `fix ID` never takes more than was listed. */
  id: string;
  /** Stays the same while further objects come and go. */
  key: string;
  rule: Rule;
  also: Rule[];
  phrase: string;
  name: string;
  subjects: Subject[];
  fix: Fix;
  /** What it was folded from. */
  parts: Found[];
  rank: Rank;
};

/**
 * One row of the audit. Its fix has passed the guard, and its `commands` include those of its steps. `fixAlone` is set
 * where `fix` lacks a step that does harm only after the fixes of earlier rows.
 */
export type Ranked = Omit<UnguardedRow, 'fix'> & {fix: Required<Fix>; fixAlone?: Required<Fix>};

type FoundGrant = Found<GrantFinding>;

export const isGrant = (found: Found): found is FoundGrant => 'binding' in found.finding;

export const objectsOf = ({finding}: Found): Ref[] =>
  'binding' in finding ? [refOf(finding.binding)] : [finding.object, ...(finding.related ?? [])];

const hashOf = (...parts: unknown[]): string => shortHash(JSON.stringify(parts), 16);

function idAndKey(rule: Rule, object: Ref, subjects: Subject[], related: Ref[] = []): {id: string; key: string} {
  const key = hashOf(rule.id, refText(object), subjects.map(refText).sort());
  return {id: related.length > 0 ? hashOf(key, related.map(refText).sort()) : key, key};
}

const MOST_FIXES = 10;
const MOST_REMARKS = 5;
const MOST_SHIPPED_LISTED = 30;

/** A row has room for two short names, or for one and a number. */
const rowName = (names: string[]): string => some(unique(names), 1);

function subjectsIn(parts: FoundGrant[]): Subject[] {
  const subjects = parts.flatMap(({finding}) => finding.subjects);
  return uniqueBy(subjects, refText);
}

/** A group such as all the accounts of a namespace must not vanish among the names of many teams. */
const isBroadGroup = (subject: Subject): boolean => subject.kind === 'Group' && Boolean(meaningOf(subject));

function wordsFor(parts: FoundGrant[], subjects = subjectsIn(parts)): GrantWords {
  const namespaces = unique(parts.map(({finding}) => finding.binding.namespace));
  const [broad, others] = partition(subjects, isBroadGroup);
  const areMany = subjects.length > 3 && parts.length > 1 && broad.length === 0;
  return {
    who: areMany ? count(subjects.length, 'subject') : some([...broad, ...others].map(shortText), 2),
    isPlural: subjects.length > 1,
    where: namespaces.length > 1 ? `in ${count(namespaces.length, 'namespace')}` : scopePhrase(namespaces[0]),
  };
}

const messageOf = (part: FoundGrant): string => part.finding.describe(wordsFor([part])).message;

const shippedEvidence = (parts: FoundGrant[]): string[] =>
  unique(parts.flatMap(({finding: {shipped}}) => (shipped ? `it counts as shipped because ${shipped.restsOn}` : [])));

const beyondTheFirst = (total: number): string[] =>
  when(total > MOST_FIXES, `This covers ${MOST_FIXES} of ${total} objects, and the next audit gives the rest`);

function combinedFix(parts: FoundGrant[]): Fix {
  const fixes = parts.slice(0, MOST_FIXES).map(({finding}) => finding.fix());
  const texts = unique(fixes.map(({text}) => text).filter(Boolean));
  return {text: [...texts, ...beyondTheFirst(parts.length)].join('. '), steps: fixes.flatMap(({steps = []}) => steps)};
}

/** The fields that all rows of grants have in common. */
function foldedFields(parts: FoundGrant[], now: number) {
  const [first, ...others] = parts as [FoundGrant, ...FoundGrant[]];
  const isUnused = parts.every(({unused}) => unused);
  return {
    severity: first.finding.severity,
    object: refOf(first.finding.binding),
    related: others.map(({finding}) => refOf(finding.binding)),
    subjects: subjectsIn(parts),
    owner: first.finding.shipped?.owner,
    parts,
    rank: grantRank(
      parts.map(({finding}) => finding),
      isUnused,
      now,
    ),
  };
}

function shippedRow(parts: FoundGrant[], rule: Rule, now: number): UnguardedRow {
  const fields = foldedFields(parts, now);
  const {owner = ''} = fields;
  return {
    ...fields,
    id: hashOf(rule.id, owner),
    key: hashOf(rule.id, owner),
    rule,
    also: unique(parts.map(part => part.rule)),
    phrase: rule.phrase,
    name: owner,
    message: `${owner}: ${count(parts.length, 'grant')} as shipped`,
    evidence: [...shippedEvidence(parts), ...parts.slice(0, MOST_SHIPPED_LISTED).map(messageOf)],
    fix: advice('There is nothing to do. To list them', ['gatehouse', 'audit', '--all']),
  };
}

function grantRow(parts: FoundGrant[], now: number): UnguardedRow {
  const {rule, finding, also} = parts[0] as FoundGrant;
  const fields = foldedFields(parts, now);
  const {rank, subjects} = fields;
  const {message, evidence, phrase} = finding.describe(wordsFor(parts, subjects));
  const remarks = unique(parts.flatMap(part => part.remarks ?? []));
  return {
    ...fields,
    ...idAndKey(rule, finding.binding, finding.subjects, fields.related),
    rule,
    also: unique(also.map(lesser => lesser.rule)),
    phrase: phrase ?? rule.phrase,
    name: rowName(subjects.map(subject => keyOf(canonical(subject)))),
    message: rank.isUnused ? `${message} (not used in at least a week of log)` : message,
    evidence: [
      ...when(rank.newSince, `the binding was made or changed lately, at ${rank.newSince}`),
      ...remarks.slice(0, MOST_REMARKS),
      ...shippedEvidence(parts),
      ...evidence,
      ...also.map(lesser => `also: ${messageOf(lesser)}`),
    ],
    fix: combinedFix(parts),
  };
}

/** The finding about some of its objects alone. The steps about the others go too. */
export function narrowedTo(found: Found, objects: Ref[]): Found[] {
  const [object, ...related] = objects;
  if (!object) return [];
  const all = objectsOf(found);
  if (isGrant(found) || objects.length === all.length) return [found];
  const dropped = new Set(all.map(refText));
  for (const kept of objects) dropped.delete(refText(kept));
  const finding = found.finding as Finding;
  const fix: Fix = asAdvice(finding.fix);
  const steps = fix.steps?.filter(({target}) => !dropped.has(refText(target)));
  return [{...found, finding: {...finding, object, related, fix: {...fix, steps}}}];
}

/** The steps for one object belong together, so only the fix of a finding about many objects is cut short. */
function plainFix({fix: given, related = []}: Finding): Fix {
  const fix: Fix = asAdvice(given);
  if (!fix.steps || related.length < MOST_FIXES) return fix;
  const text = [fix.text, ...beyondTheFirst(fix.steps.length)].filter(Boolean).join('. ');
  return {...fix, text, steps: fix.steps.slice(0, MOST_FIXES)};
}

function plainRow(found: Found, finding: Finding): UnguardedRow {
  const {rule, remarks = []} = found;
  const {object, subjects = [], evidence} = finding;
  return {
    ...finding,
    ...idAndKey(rule, object, subjects, finding.related),
    rule,
    also: [],
    phrase: finding.phrase ?? rule.phrase,
    name: finding.name ?? rowName(objectsOf(found).map(keyOf)),
    subjects,
    evidence: [...remarks, ...evidence],
    fix: plainFix(finding),
    parts: [found],
    rank: plainRank(rule, finding),
  };
}

/** A new grant is never hidden among old ones. Low findings are folded whoever can use them. */
function foldingKey({rule, finding}: FoundGrant, now: number): string {
  const {shipped, severity, audience} = finding;
  if (shipped) return shipped.owner;
  const broadGroups = finding.subjects.filter(isBroadGroup);
  const cause = [finding.cause, ...broadGroups.map(refText)].join(' ');
  return `${rule.id} ${severity} ${severity === 'low' ? '' : audience} ${isNewGrant(finding, now)} ${cause}`;
}

/** Two hooks of one configuration can have the same fault at two severities. */
function withDistinctIds(rows: UnguardedRow[]): UnguardedRow[] {
  const uses = new Map<string, number>();
  return rows.map(row => {
    const earlier = uses.get(row.key) ?? 0;
    uses.set(row.key, earlier + 1);
    return earlier === 0 ? row : {...row, id: hashOf(row.id, earlier), key: hashOf(row.key, earlier)};
  });
}

/** `asShipped` is the rule of the row for all that one owner ships. Without it, nothing is folded. */
export function* ranked(all: readonly Found[], now: number, asShipped?: Rule): Work<UnguardedRow[]> {
  const plainRows: UnguardedRow[] = [];
  const byCause = new Map<unknown, FoundGrant[]>();
  function add(found: Found): void {
    if (isGrant(found)) append(byCause, asShipped ? foldingKey(found, now) : found, found);
    else plainRows.push(plainRow(found, found.finding as Finding));
  }
  function rowOf(unsorted: FoundGrant[]): UnguardedRow {
    const parts = sortBy(
      unsorted,
      ({finding}) => finding.binding.namespace ?? '',
      ({finding}) => finding.binding.name,
    );
    return asShipped && parts[0]?.finding.shipped ? shippedRow(parts, asShipped, now) : grantRow(parts, now);
  }
  yield* each(all, add, 100);
  const grantRows = yield* mapEach(byCause.values(), rowOf, 1);
  return withDistinctIds(inRankOrder([...plainRows, ...grantRows]));
}
