import {dim, type Line, marker, type Span} from './line.ts';

/** `how` says what leads from the stop before to `to`. */
export type DrawnLink = {how: readonly Line[]; to: Span};

const ALONG: Span = {...dim('│  '), below: '│  '};

/** Stops down the page, joined by a line that says how each is reached. The last one is the goal. */
export const chainLines = (start: Line, links: readonly DrawnLink[]): Line[] => [
  [marker('● '), ...start],
  ...links.flatMap(({how, to}, at): Line[] => [
    ...how.map(line => [ALONG, ...line]),
    [marker({text: at === links.length - 1 ? '▶ ' : '● ', tone: to.tone}), to],
  ]),
];
