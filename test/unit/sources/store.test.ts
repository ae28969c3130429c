import fc from 'fast-check';
import {expect, test} from 'vitest';
import {sliceOf} from '../../../src/core/state.ts';
import {keyOf} from '../../../src/kube/ref.ts';
import {createStore} from '../../../src/sources/live/store.ts';

const kind = fc.constantFrom('roles' as const, 'accounts' as const);
const item = fc.record({name: fc.constantFrom('a', 'b', 'c'), namespace: fc.constantFrom('x', 'y'), value: fc.nat(2)});
const event = fc.oneof(
  {weight: 5, arbitrary: fc.record({is: fc.constantFrom('put' as const, 'delete' as const), kind, item})},
  fc.record({is: fc.constant('list' as const), kind, items: fc.array(item)}),
  fc.record({is: fc.constantFrom('flush' as const, 'stale' as const), kind}),
);

test('any sequence of events ends as a plain map would, and changes no state that was published', () => {
  const property = fc.property(fc.array(event, {maxLength: 60, size: 'max'}), events => {
    const store = createStore();
    const expected = {roles: new Map(), accounts: new Map()};
    const published: [unknown, unknown][] = [];
    store.subscribe(() => {
      const {roles, accounts} = store.state();
      published.push([
        [roles, accounts],
        [roles, accounts].map(slice => ({...slice, items: structuredClone(new Map(slice.items))})),
      ]);
    });
    for (const step of events) {
      if (step.is === 'list') {
        store.replace(step.kind, sliceOf(step.items));
        expected[step.kind] = new Map(sliceOf(step.items).items);
      } else if ('item' in step) {
        store.change(step.kind, step.item, step.is === 'delete');
        if (step.is === 'delete') expected[step.kind].delete(keyOf(step.item));
        else expected[step.kind].set(keyOf(step.item), step.item);
      } else if (step.is === 'flush') store.flush();
      else store.cover(step.kind, {is: 'stale', since: 0, why: 'down'});
    }
    store.flush();
    expect({roles: new Map(store.state().roles.items), accounts: new Map(store.state().accounts.items)}).toEqual(
      expected,
    );
    for (const [slices, copy] of published) expect(slices).toEqual(copy);
  });
  fc.assert(property, {seed: 1, numRuns: 200});
});

test('what did not change keeps its identity', () => {
  const store = createStore();
  store.replace('roles', sliceOf([{name: 'a'}]));
  const before = store.state();
  store.replace('roles', sliceOf([{name: 'a'}]));
  store.change('roles', {name: 'a'}, false);
  store.change('roles', {name: 'never-there'}, true);
  store.flush();
  expect(store.state()).toBe(before);
  store.replace('roles', sliceOf([{name: 'a'}, {name: 'b'}]));
  expect(store.state().roles.items.get('a')).toBe(before.roles.items.get('a'));
  expect(store.state().accounts).toBe(before.accounts);
});

test('a label may have the name of a method of Object', () => {
  const store = createStore();
  const role = (value: string) => ({name: 'a', labels: {valueOf: value, toString: value}});
  store.replace('clusterRoles', sliceOf([role('old')]));
  store.change('clusterRoles', role('new'), false);
  store.flush();
  expect(store.state().clusterRoles.items.get('a')?.labels?.valueOf).toBe('new');
});

test('a burst of events is published once', async () => {
  const store = createStore();
  const sizes: number[] = [];
  store.subscribe(() => sizes.push(store.state().roles.items.size));
  for (let at = 0; at < 100; at++) store.change('roles', {name: `role-${at}`}, false);
  await expect.poll(() => sizes, {timeout: 10_000}).toEqual([100]);
});
