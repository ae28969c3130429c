import {afterEach, beforeEach, expect, test, vi} from 'vitest';
import {LiveAnswer} from '../../src/app/live-answer.ts';
import {query} from '../../src/core/query.ts';
import {emptyState, LOADED} from '../../src/core/state.ts';
import {createStore} from '../../src/sources/live/store.ts';

beforeEach(() => void vi.useFakeTimers());
afterEach(() => void vi.useRealTimers());

function following() {
  const store = createStore(emptyState(LOADED));
  const counting = query({needs: ['namespaces'], run: state => state.namespaces.items.size});
  const live = new LiveAnswer({...store, watch() {}, now: Date.now}, counting, {*prepare() {}, onChange() {}});
  live.start();
  live.giveWay();
  store.change('namespaces', {name: 'new'}, false);
  store.flush();
  function typeFor(milliseconds) {
    for (let passed = 0; passed < milliseconds; passed += 50) {
      live.giveWay();
      vi.advanceTimersByTime(50);
    }
  }
  return {live, typeFor};
}

test('an answer is renewed once the keys pause', () => {
  const {live, typeFor} = following();
  typeFor(1000);
  expect(live.answer.value).toBe(0);
  vi.advanceTimersByTime(250);
  expect(live.answer.value).toBe(1);
});

test('keys that never pause hold it back for two seconds', () => {
  const {live, typeFor} = following();
  typeFor(2100);
  expect(live.answer.value).toBe(1);
});

test("the user's own write waits for nothing", () => {
  const {live, typeFor} = following();
  live.hurry();
  typeFor(50);
  expect(live.answer.value).toBe(1);
});
