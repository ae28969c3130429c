/**
 * A long computation that yields every few milliseconds, so that the UI can answer keys meanwhile.
 * It may yield a draft of its result. Commands simply run it to the end.
 */
export type Work<T, Draft = never> = Generator<Draft | undefined, T, void>;

export function finish<T>(work: Work<T, unknown>): T {
  for (;;) {
    const step = work.next();
    if (step.done) return step.value;
  }
}

export function* each<T>(values: Iterable<T>, visit: (value: T) => void, perStep = 50): Work<void> {
  let count = 0;
  for (const value of values) {
    visit(value);
    if (++count % perStep === 0) yield;
  }
}

export function* mapEach<T, R>(values: Iterable<T>, change: (value: T) => R, perStep?: number): Work<R[]> {
  const results: R[] = [];
  yield* each(values, value => results.push(change(value)), perStep);
  return results;
}

export function* filterEach<T>(values: Iterable<T>, keep: (value: T) => unknown, perStep = 500): Work<T[]> {
  const kept: T[] = [];
  yield* each(values, value => keep(value) && kept.push(value), perStep);
  return kept;
}
