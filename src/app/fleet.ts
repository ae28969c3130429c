// One question, asked of several clusters side by side.
import pLimit from 'p-limit';
import pMap from 'p-map';
import type {Session} from '../core/session.ts';
import {Failure} from '../util/failure.ts';

/** `failure` says why a cluster gave no answer. */
export type ContextReply<T> = {context: string; value?: T; failure?: string};

export type Fleet = {
  contexts: readonly string[];
  open(context: string): Promise<Session>;
  onReply?(done: number): void;
};

/** This many answers are worked on at once, which bounds memory. */
const ANSWERING = 8;
/** Waiting for a first reply costs next to nothing, so dead clusters hold up no live one. */
const CONNECTING = 100;

/** In the order of `contexts`. Each session is closed as soon as it has answered. */
export function askFleet<T>(
  {contexts, open, onReply}: Fleet,
  ask: (session: Session) => Promise<T>,
): Promise<ContextReply<T>[]> {
  const whenFree = pLimit(ANSWERING);
  let done = 0;
  async function askOne(context: string): Promise<ContextReply<T>> {
    let opened: Session | undefined;
    try {
      const session = await open(context);
      opened = session;
      await session.load(['version']);
      return {context, value: await whenFree(() => ask(session))};
    } catch (error) {
      if (!(error instanceof Failure)) throw error;
      return {context, failure: error.message};
    } finally {
      opened?.close();
      onReply?.(++done);
    }
  }
  return pMap(contexts, askOne, {concurrency: CONNECTING});
}
