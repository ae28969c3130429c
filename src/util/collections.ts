export const unique = <T>(values: Iterable<T>): T[] => [...new Set(values)];

export function append<K, V>(map: Map<K, V[]>, key: K, value: V): void {
  const values = map.get(key);
  if (values) values.push(value);
  else map.set(key, [value]);
}

/** For code that runs for every object of a large cluster: the array's own method takes several times as long. */
export function flatMap<T, R>(values: readonly T[], change: (value: T) => readonly R[]): R[] {
  const results: R[] = [];
  for (const value of values) for (const result of change(value)) results.push(result);
  return results;
}

export function groupBy<T, K>(values: Iterable<T>, keyOf: (value: T) => K): Map<K, T[]> {
  const groups = new Map<K, T[]>();
  for (const value of values) append(groups, keyOf(value), value);
  return groups;
}

export function uniqueBy<T>(values: Iterable<T>, keyOf: (value: T) => unknown): T[] {
  const firsts = new Map<unknown, T>();
  for (const value of values) {
    const key = keyOf(value);
    if (!firsts.has(key)) firsts.set(key, value);
  }
  return [...firsts.values()];
}

/** Code-unit order, which is the API server's and does not depend on the locale. */
export const compare = (a: string | number, b: string | number): number => (a < b ? -1 : a > b ? 1 : 0);

/** A sorted copy; later keys break ties. */
export function sortBy<T>(values: Iterable<T>, ...keys: ((value: T) => string | number)[]): T[] {
  return [...values].sort((a, b) => {
    for (const key of keys) {
      const order = compare(key(a), key(b));
      if (order) return order;
    }
    return 0;
  });
}

/** Caches by object identity. Items in State are never mutated, so an entry lasts as long as its object. */
export function perObject<K extends object, V>(compute: (key: K) => V): (key: K) => V {
  const cache = new WeakMap<K, V>();
  return key => {
    let value = cache.get(key);
    if (value === undefined) {
      value = compute(key);
      cache.set(key, value);
    }
    return value;
  };
}

/** Caches by value. Past `most` it starts afresh, so a long run does not grow. */
export function remembering<K, V>(compute: (key: K) => V, most = 5000): (key: K) => V {
  const cache = new Map<K, V>();
  return key => {
    let value = cache.get(key);
    if (value === undefined) {
      if (cache.size >= most) cache.clear();
      value = compute(key);
      cache.set(key, value);
    }
    return value;
  };
}

export function lazy<T>(compute: () => T): () => T {
  let result: {value: T} | undefined;
  return () => {
    result ??= {value: compute()};
    return result.value;
  };
}

/** The value as a list of one when the condition holds, for building lists of optional parts. */
export const when = <T>(condition: unknown, value: T): T[] => (condition ? [value] : []);
