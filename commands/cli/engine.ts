// Settings of V8 that suit large inputs. They wait until there is one, since each makes Node's own modules load slower.
// Not every flag may change while V8 runs: --max-inlined-bytecode-size crashes a compilation that is under way.
import {lazy} from '../../src/util/collections.ts';

const set = (flags: string) => lazy(() => process.getBuiltinModule('node:v8').setFlagsFromString(flags));

/** Hundreds of functions are hot for a moment each, and inlining them takes the compiler longer than it saves. */
export const tuneForLongLists = set('--max-inlined-bytecode-size-cumulative=100');

/** With memory to spare, V8 lets garbage grow to several times the live heap before it collects. */
export const tuneForLongRuns = set('--heap-growing-percent=30');
