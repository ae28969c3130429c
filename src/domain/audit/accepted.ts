// Findings that someone has decided to live with. The file's format is in docs/formats.md.
import {isEqual} from 'es-toolkit';
import {advice} from '../../core/command.ts';
import {type Finding, rule, severityRank} from '../../core/finding.ts';
import type {PolicyRule} from '../../kube/objects.ts';
import {type Ref, refText} from '../../kube/ref.ts';
import {some} from '../../text/words.ts';
import {append, groupBy, sortBy, unique, uniqueBy, when} from '../../util/collections.ts';
import {atomsOf, ruleCovers} from '../rbac/atoms.ts';
import {ruleText} from '../rbac/matcher.ts';
import {shortText} from '../rbac/subjects.ts';
import {type Found, narrowedTo, objectsOf} from './fold.ts';

export const ACCEPTED_VERSION = 3;

/** In `subjects`, it stands for everyone who is or will be in the binding. */
const ANY_SUBJECT = '*';

export type Acceptance = {
  rule: string;
  /** KIND/NAME or KIND/NAMESPACE/NAME, in which a `*` stands for any text. */
  object: string;
  reason: string;
  /** Its last day, in UTC. */
  until?: string;
  /** An entry for a grant that leaves them out is itself a finding. */
  subjects?: string[];
  /** The most that the role may allow. Without them, it may allow anything. */
  rules?: PolicyRule[];
};
export type Stale = Acceptance & {why: string};

export type Sorted = {
  open: Found[];
  /** What each entry accepts. */
  accepted: Map<Acceptance, Found[]>;
  stale: Stale[];
  /** The entries in use that would also accept a subject or a rule added later. */
  unbounded: Acceptance[];
};

/** It is raised by the accepted-findings file, and finds nothing in a cluster by itself. */
const ACCEPTS_ANYONE = rule({
  id: 'accepted-without-subjects',
  title: 'An accepted entry names no subjects, so it would accept an intruder who is added later',
  phrase: 'Accepted entry names no subjects',
  needs: [],
  run: () => [],
});

export const isCurrent = ({until}: Acceptance, now: number): boolean =>
  !until || until >= new Date(now).toISOString().slice(0, 10);

/** A `*` in the pattern stands for any text. */
export function matches(pattern: string, text: string): boolean {
  const [first = '', ...middle] = pattern.split('*');
  const last = middle.pop();
  if (last === undefined) return pattern === text;
  if (!text.startsWith(first)) return false;
  let position = first.length;
  for (const part of middle) {
    const at = text.indexOf(part, position);
    if (at < 0) return false;
    position = at + part.length;
  }
  return text.slice(position).endsWith(last);
}

function contentsOf({finding}: Found): Pick<Acceptance, 'subjects' | 'rules'> {
  const subjects = finding.subjects?.length ? unique(finding.subjects.map(refText)) : undefined;
  if (!('binding' in finding)) return {subjects, rules: finding.rules};
  return {subjects, rules: finding.role.rules};
}

const isAboutAccess = ({finding}: Found): boolean => 'binding' in finding || finding.isAboutAccess === true;

/** Whether these rules together allow all that `rule` allows, however either is written. */
const coverRule = (rules: readonly PolicyRule[], rule: PolicyRule): boolean =>
  rules.some(known => isEqual(known, rule)) ||
  atomsOf(rule).every(right => rules.some(known => ruleCovers(known, right)));

function newSubjects({subjects: accepted}: Acceptance, found: Found): string[] {
  if (!accepted || accepted.includes(ANY_SUBJECT)) return [];
  return (contentsOf(found).subjects ?? []).filter(subject => !accepted.includes(subject));
}

function newRules({rules: accepted}: Acceptance, found: Found): PolicyRule[] {
  return accepted ? (contentsOf(found).rules ?? []).filter(rule => !coverRule(accepted, rule)) : [];
}

/** Of the rules that flag one binding as worst, an entry may name any. */
function covers(entry: Acceptance, found: Found): boolean {
  const asSevere = [found, ...found.also].filter(({finding}) => finding.severity === found.finding.severity);
  if (!asSevere.some(({rule}) => rule.id === entry.rule)) return false;
  return newSubjects(entry, found).length === 0 && newRules(entry, found).length === 0;
}

function withNews(found: Found, outgrown: Acceptance[]): Found {
  const news = outgrown.flatMap(entry => [
    ...newSubjects(entry, found),
    ...newRules(entry, found).map(rule => `rule ${ruleText(rule)}`),
  ]);
  const remark = when(news.length > 0, `new since it was accepted: ${some(unique(news))}`);
  return {...found, remarks: [...remark, ...(found.remarks ?? [])]};
}

/** It is as severe as the worst grant that the entry hides, since an intruder may be among its subjects already. */
function acceptsAnyone(entry: Acceptance, grants: Found[]): Found {
  const worstFirst = sortBy(grants, ({finding}) => severityRank(finding.severity));
  const [object, ...related] = uniqueBy(worstFirst.flatMap(objectsOf), refText);
  const subjects = uniqueBy(
    grants.flatMap(({finding}) => finding.subjects ?? []),
    refText,
  );
  const finding: Finding = {
    severity: worstFirst[0]?.finding.severity ?? 'low',
    object: object as Ref,
    related,
    subjects,
    message: `the accepted entry for ${entry.object} names no subjects, so it accepts anyone who is added`,
    evidence: [`it accepts ${entry.rule} for ${some(subjects.map(shortText), 10)}`],
    fix: advice(
      `Check who it accepts now. Then list them under "subjects" in the entry, or write "${ANY_SUBJECT}" there if ` +
        'anyone is meant. With -o accepted, this audit prints the file with the present subjects filled in',
    ),
  };
  return {rule: ACCEPTS_ANYONE, finding, also: []};
}

function entriesByObject(entries: Iterable<Acceptance>): (object: Ref) => Acceptance[] {
  const byObject = groupBy(entries, ({object}) => (object.includes('*') ? '*' : object));
  const patterns = byObject.get('*') ?? [];
  return object => {
    const name = refText(object);
    return [...(byObject.get(name) ?? []), ...patterns.filter(entry => matches(entry.object, name))];
  };
}

/** An entry for one of the `unchecked` rules is not stale just because it matched nothing. */
export function applyAccepted(
  all: Found[],
  entries: readonly Acceptance[],
  unchecked: readonly string[],
  now: number,
): Sorted {
  const accepted = new Map<Acceptance, Found[]>();
  if (entries.length === 0) return {open: all, accepted, stale: [], unbounded: []};
  const current = new Set(entries.filter(entry => isCurrent(entry, now)));
  const entriesFor = entriesByObject(current);
  const used = new Set<Acceptance>();
  const open: Found[] = [];

  for (const found of all) {
    const ruleIds = [found, ...found.also].map(({rule}) => rule.id);
    const verdicts = objectsOf(found).map(object => {
      const named = entriesFor(object).filter(entry => ruleIds.includes(entry.rule));
      return {object, named, covering: named.find(entry => covers(entry, found))};
    });
    for (const entry of verdicts.flatMap(({named}) => named)) used.add(entry);
    const uncovered = verdicts.filter(({covering}) => !covering);
    const covering = verdicts[0]?.covering;
    if (covering && uncovered.length === 0) append(accepted, covering, found);
    const outgrown = uncovered.flatMap(({named}) => named);
    const objects = uncovered.map(({object}) => object);
    open.push(...narrowedTo(withNews(found, outgrown), objects));
  }

  const unbounded: Acceptance[] = [];
  for (const [entry, findings] of accepted) {
    const grants = findings.filter(isAboutAccess);
    const lacksRules = !entry.rules && grants.some(found => contentsOf(found).rules);
    if (grants.length > 0 && !entry.subjects) open.push(acceptsAnyone(entry, grants));
    if (grants.length > 0 && (!entry.subjects || lacksRules)) unbounded.push(entry);
  }
  const stale = entries.flatMap((entry): Stale[] => {
    if (!current.has(entry)) return [{...entry, why: `it ended on ${entry.until}`}];
    return when(!used.has(entry) && !unchecked.includes(entry.rule), {...entry, why: 'it matches no finding'});
  });
  return {open, accepted, stale, unbounded};
}

/** The entry, with the subjects and rules that it lacks for this finding. */
function extended(entry: Acceptance, found: Found): Acceptance {
  const {subjects, rules} = contentsOf(found);
  const bounded = {...entry, subjects: entry.subjects ?? (subjects && []), rules: entry.rules ?? (rules && [])};
  return {
    ...bounded,
    subjects: bounded.subjects && [...bounded.subjects, ...newSubjects(bounded, found)],
    rules: bounded.rules && [...bounded.rules, ...newRules(bounded, found)],
  };
}

/**
 * A file that accepts all that these audits found, each of one cluster. Entries keep their reasons, and get the
 * subjects and rules that they lack. Those that are stale in every audit are dropped.
 */
export function acceptedFileFor(audits: readonly Sorted[], earlier: readonly Acceptance[] = []): object {
  const keyOf = ({rule, object}: Pick<Acceptance, 'rule' | 'object'>): string => `${rule} ${object}`;
  const staleKeys = audits.map(({stale}) => new Set(stale.map(keyOf)));
  const kept = earlier.filter(entry => !staleKeys.every(keys => keys.has(keyOf(entry))));
  const entries = new Map(kept.map(entry => [keyOf(entry), entry]));
  function accept(rule: string, object: string, found: Found): void {
    const entry = entries.get(keyOf({rule, object})) ?? {rule, object, reason: 'present when this file was made'};
    entries.set(keyOf(entry), extended(entry, found));
  }
  for (const {accepted, open} of audits) {
    for (const [{rule, object}, findings] of accepted) for (const found of findings) accept(rule, object, found);
    for (const found of open.filter(({rule}) => rule !== ACCEPTS_ANYONE))
      for (const object of objectsOf(found)) accept(found.rule.id, refText(object), found);
  }
  return {version: ACCEPTED_VERSION, accepted: [...entries.values()]};
}
