// Shortens the names of one column by leaving out what they have in common, so that what tells them apart stays.
import {uniq} from 'es-toolkit';
import {groupBy, sortBy} from '../util/collections.ts';
import {clip, plainText, shorten, textWidth} from './line.ts';

/** Each try looks at every name, so only the commonest parts are tried. */
const MOST_PARTS_TRIED = 12;
/** The ellipsis takes a cell itself, so leaving out a shorter part gains next to nothing. */
const SHORTEST_PART = 3;

/** Whole segments go first, such as a namespace or `system:`. Only then are words taken out of a segment. */
const AFTER_SEGMENT = /(?<=[/:@ ])/;
const AFTER_WORD = /(?<=[-./:@ …])/;

/** The account in an IAM identity's ARN, or the issuer before an OIDC user's name. */
const ISSUER = /arn:[\w-]+:\w+::\d+:|https:\/\/[^#\s]+#/;

const areDistinct = (names: readonly string[]): boolean => new Set(names).size === names.length;

function without(parts: readonly string[], dropped: readonly string[]): string {
  const kept = parts.map(part => (dropped.includes(part) ? '…' : part));
  return kept.join('').replace(/…+/g, '…');
}

/** The parts in which alone two names differ, such as the namespaces of `red/web` and `blue/web`. */
function tellingParts(names: readonly string[][]): Set<string> {
  const gaps = names.flatMap(parts => parts.map((part, at) => ({part, around: parts.with(at, '…').join('')})));
  const alike = [...groupBy(gaps, ({around}) => around).values()].filter(same => same.length > 1);
  return new Set(alike.flat().map(({part}) => part));
}

/** The parts that several names share, commonest first, as far as all names stay distinct without them. */
function droppableParts(names: readonly string[][]): string[] {
  const counts = new Map<string, number>();
  for (const part of names.flatMap(parts => uniq(parts))) counts.set(part, (counts.get(part) ?? 0) + 1);
  const telling = tellingParts(names);
  const shared = [...counts]
    .map(([part, uses]) => ({part, uses}))
    .filter(({part, uses}) => uses > 1 && part.length >= SHORTEST_PART && !telling.has(part));
  // A name's last part is the name proper, so its namespace goes first.
  const lastParts = new Set(names.map(parts => parts.at(-1)));
  const commonest = sortBy(
    shared,
    ({part}) => Number(lastParts.has(part)),
    ({uses}) => -uses,
    ({part}) => -part.length,
  ).slice(0, MOST_PARTS_TRIED);
  const dropped: string[] = [];
  for (const {part} of commonest) {
    const shortened = names.map(parts => without(parts, [...dropped, part]));
    if (areDistinct(shortened) && !shortened.includes('…')) dropped.push(part);
  }
  return dropped;
}

/** Each name loses only as many of the common parts as it must. */
function withoutCommonParts(names: readonly string[], width: number, boundary: RegExp): readonly string[] {
  if (names.every(name => textWidth(name) <= width)) return names;
  const split = names.map(name => name.split(boundary));
  const droppable = droppableParts(split);
  return split.map(parts => {
    let shortened = parts.join('');
    for (let amount = 1; amount <= droppable.length && textWidth(shortened) > width; amount++)
      shortened = without(parts, droppable.slice(0, amount));
    return shortened;
  });
}

/** The issuer before a name matters only if it tells two apart. */
function withoutIssuers(names: readonly string[], width: number): readonly string[] {
  const shortened = names.map(name => (textWidth(name) > width ? name.replace(ISSUER, '…') : name));
  return areDistinct(shortened) ? shortened : names;
}

/** Returns the function that fits each of these names into the width. A name that fits is left as it is. */
export function shortenerFor(column: readonly string[], width: number): (name: string) => string {
  const names = uniq(column);
  const bySegments = withoutCommonParts(withoutIssuers(names, width), width, AFTER_SEGMENT);
  const reduced = withoutCommonParts(bySegments, width, AFTER_WORD);
  // What is still too long loses its end, unless that is where the names differ.
  const withoutEnds = reduced.map(name => plainText(clip([name], width)));
  const shortened = areDistinct(withoutEnds) ? withoutEnds : reduced.map(name => shorten(name, width));
  const byName = new Map(names.map((name, at) => [name, shortened[at]]));
  return name => byName.get(name) ?? name;
}
