import fuzzysort, {type Prepared} from 'fuzzysort';
import {type Line, plainText, type Span, spanOf} from './line.ts';
import {safe} from './safe.ts';

/** Rows, and at the same places what the filter looks at. */
export type Searchable<R> = {rows: readonly R[]; texts: readonly string[]};

/** Typing on only narrows what the last key found. */
const lastSearch = new WeakMap<object, {typed: string; literal: number[]}>();

/** Ranking more costs longer than a frame, and a reader would type on anyway. */
const MOST_RANKED = 500;

/**
 * Best match first; ties keep their order. Rows that hold the typed words as they are hide those that only hold
 * their letters, so that marking every match of `dangerous` marks just those.
 */
export function fuzzyFilter<R>({rows, texts}: Searchable<R>, typed: string): R[] {
  const words = typed.toLowerCase().split(' ').filter(Boolean);
  const textAt = (at: number): string => texts[at] as string;
  const all = (): number[] => [...texts.keys()];
  const last = lastSearch.get(texts);
  let literal = last && typed.startsWith(last.typed) ? last.literal : all();
  for (const word of words) {
    const pattern = new RegExp(word.replace(/[\\^$.*+?()[\]{}|]/g, '\\$&'), 'i');
    literal = literal.filter(at => pattern.test(textAt(at)));
  }
  lastSearch.set(texts, {typed, literal});
  const found =
    literal.length > 0
      ? literal
      : all().filter(at => words.every(word => holdsLetters(textAt(at).toLowerCase(), word)));
  if (words.length === 0 || found.length > MOST_RANKED) return found.map(at => rows[at] as R);
  return found
    .map(at => ({row: rows[at] as R, score: score(typed, textAt(at))}))
    .sort((a, b) => b.score - a.score)
    .map(({row}) => row);
}

/** In order, within one word of the text: across a whole row, any few letters turn up by chance. */
function holdsLetters(text: string, word: string): boolean {
  let found = 0;
  for (let at = 0; at < text.length && found < word.length; at++) {
    if (text[at] === ' ') found = 0;
    else if (text[at] === word[found]) found++;
  }
  return found === word.length;
}

// Given a plain string, fuzzysort would cache it for ever.
const prepared = (text: string): Prepared => fuzzysort.prepare(text);

/** A row whose first word, its name, is exactly what was typed always wins. */
function score(typed: string, text: string): number {
  const name = text.split(' ', 1)[0] ?? '';
  const exact = name === typed || name.endsWith(`/${typed}`);
  return (exact ? 2 : 0) + (fuzzysort.single(typed, prepared(text))?.score ?? 0);
}

export function highlight(line: Line, typed: string): Line {
  const hits = new Set(typed.trim() ? fuzzysort.single(typed, prepared(plainText(line)))?.indexes : []);
  if (hits.size === 0) return line;
  let offset = 0;
  return line.map(spanOf).flatMap(span => {
    const runs: (Span & {hit: boolean})[] = [];
    for (const character of safe(span.text)) {
      const hit = hits.has(offset);
      offset += character.length;
      const run = runs.at(-1);
      if (run?.hit === hit) run.text += character;
      else runs.push({...span, text: character, hit, ...(hit && {underline: true, bold: true})});
    }
    return runs;
  });
}
