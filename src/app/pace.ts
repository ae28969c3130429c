// How work that follows the cluster keeps out of the way. Times are in milliseconds.

/** The longest that it runs before keys get their turn. */
export const SLICE = 4;

/** Work that can wait does so for a `pause` in the keys, up to `longest`. Costly work is felt through its garbage. */
export const WAITS = {cheap: {pause: 200, longest: 2000}, costly: {pause: 1000, longest: 30_000}};

const USER_IS_HERE = 3000;

/** At full speed, work outruns the collector's threads, which then stops it and the keys for a tenth of a second. */
export const gapAfterSlice = (sinceKey: number): number => (sinceKey < USER_IS_HERE ? 4 * SLICE : 0);

const LONGEST_REST = 30_000;

export const isCostly = (spent: number): boolean => spent > 250;

/** So that constant change takes a quarter of a core at most, and a tenth where each run is costly. */
export const restAfter = (spent: number): number => Math.min(LONGEST_REST, spent * (isCostly(spent) ? 9 : 3));
