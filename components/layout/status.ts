// What is said about a screen: its title, how fresh its data is, and what is missing from it.
import {upperFirst} from 'es-toolkit';
import type {Gap} from '../../src/core/query.ts';
import {resourceOf} from '../../src/kube/kinds.ts';
import {bad, bold, dim, type Line, warn} from '../../src/text/line.ts';
import {span} from '../../src/text/time.ts';
import {groupBy, unique, when} from '../../src/util/collections.ts';
import type {Controller} from '../state/controller.ts';
import {isList} from '../state/screen.ts';
import {titleLine} from './text-panel.ts';

const LONGEST_EARLIER_TITLE = 24;

/** `brief` keeps to a line for each kind of trouble, so that many gaps leave room for the list's own notes. */
export function gapLines(gaps: readonly Gap[], now: number, brief = false): Line[] {
  return [...groupBy(gaps, ({coverage}) => coverage.is)].flatMap(([is, same]): Line[] => {
    const reasons = unique(same.flatMap(({coverage}) => ('why' in coverage ? coverage.why : [])));
    const first = same[0]?.coverage;
    if (first?.is === 'stale') return [[bad(`stale for ${span(now - first.since)}: `), first.why]];
    const label = warn(`${is === 'partial' ? 'partly read' : is}: `);
    if (brief && reasons.length > 2) return [[label, `${reasons[0]}, and ${reasons.length - 1} more`]];
    return reasons.map(why => [label, why]);
  });
}

/** The open screen's title, after that of the screen which Esc goes back to. */
export function screenTitle({navigation}: Controller, focused: boolean): Line {
  const titles = navigation.stacks[navigation.pane].map(({screen}) => upperFirst(screen.title));
  const earlier = titles.at(-2);
  const trail = earlier === undefined ? [] : [dim(`${earlier.length > LONGEST_EARLIER_TITLE ? '…' : earlier} › `)];
  return [...trail, ...titleLine(titles.at(-1) ?? '', focused)];
}

function loadingText(gaps: readonly Gap[]): string {
  const names = unique(gaps.filter(({coverage}) => coverage.is === 'loading').map(({kind}) => resourceOf(kind)));
  return `loading ${names.length > 2 ? `${names.length} kinds` : names.join(', ')}`.trim();
}

export function screenStatus(ui: Controller): Line {
  const {frame, live, namespace} = ui;
  const {rows, position} = ui.list;
  const gaps = live?.answer?.gaps ?? [];
  const trouble = unique(gaps.map(({coverage}) => coverage.is)).filter(is => is !== 'loading');
  const facts = [
    ...when(trouble.length > 0, warn(trouble.includes('forbidden') ? 'incomplete (forbidden)' : 'incomplete')),
    ...when(live?.answer && !live.settled, dim(loadingText(gaps))),
    ...when(live?.settled && live.updating, dim('updating')),
    ...when(namespace, `in ${namespace}`),
    ...when(frame.filter, `/${frame.filter}`),
    ...when(frame.marks.size > 0, bold(`${frame.marks.size} marked`)),
    ...when(isList(frame.screen) && live?.answer, dim(`${position + 1} of ${rows.length}`)),
  ];
  return facts.flatMap((fact, at) => (at === 0 ? [fact] : [dim(' · '), fact]));
}
