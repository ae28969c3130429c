import {availableParallelism} from 'node:os';
import type {Answer, Query} from '../src/model/query.ts';
import {answer, loadFor, type Source} from '../src/model/session.ts';
import {itemsOf} from '../src/model/state.ts';

/** With fewer, the first thread is done before a second has warmed up. */
const WORTH_A_THREAD = 1000;

/** For an answer that judges every CSR: a long list of them is decoded on a second core meanwhile. */
export async function answerJudgingAll<T>(source: Source, query: Query<T>): Promise<Answer<T>> {
  let stop: (() => void) | undefined;
  async function startHelping(): Promise<void> {
    const {csrs} = await source.load(['csrs']);
    if (csrs.items.size >= WORTH_A_THREAD && availableParallelism() > 1)
      stop = (await import('../src/csr/decode-ahead.ts')).decodeAhead(itemsOf(csrs));
  }
  try {
    await Promise.all([startHelping(), loadFor(source, query)]);
    return await answer(source, query);
  } finally {
    stop?.();
  }
}
