import fc from 'fast-check';
import {describe, expect, it} from 'vitest';
import {laneRows} from '../../../src/text/lanes.ts';
import {plainText, textWidth} from '../../../src/text/line.ts';
import {charsetFor} from '../../../src/text/paint.ts';
import {shortenerFor} from '../../../src/text/shorten-names.ts';
import {table} from '../../../src/text/table.ts';
import {withRanges} from '../../../src/text/words.ts';

const shortened = (names, width) => names.map(shortenerFor(names, width));

describe('shortened names', () => {
  it.each([
    [['bootstrap:oldimg', 'bootstrap:scale1', 'node:a'], 12, ['…oldimg', '…scale1', 'node:a']],
    [['payments/grant-00123', 'shop/grant-00124'], 16, ['payments/…00123', 'shop/grant-00124']],
    [
      ['sa/kube-system/job-controller', 'sa/kube-system/ttl-controller'],
      18,
      ['sa/…job-controller', 'sa/…ttl-controller'],
    ],
    [['User/arn:aws:iam::111122223333:role/boss', 'User/ann'], 24, ['User/…role/boss', 'User/ann']],
    [['https://login.example.com/realms/staff#ann', 'bob'], 16, ['…ann', 'bob']],
    [
      ['knative-serving/controller', 'knative-serving/activator', 'metallb/controller', 'a/b'],
      20,
      ['…serving/controller', '…serving/activator', 'metallb/controller', 'a/b'],
    ],
    [['client-metrics-reader', 'join'], 16, ['client-metrics-…', 'join']],
  ])('%j lose what they share in %i columns', (names, width, expected) => {
    expect(shortened(names, width)).toEqual(expected);
  });

  it('keep a shared part that tells them apart', () => {
    const names = ['team-red/frontend', 'team-red/database', 'team-blue/frontend', 'team-blue/database'];
    expect(shortened(names, 14)).toEqual(['…red/frontend', '…red/database', '…blue/frontend', '…blue/database']);
  });

  it('always fit, and are whole where they can be', () => {
    const name = fc.array(fc.constantFrom('team-', 'system:', 'web/', 'a', '名', 'controller'), {maxLength: 6});
    const property = fc.property(fc.array(name), fc.integer({min: 3, max: 30}), (parts, width) => {
      const names = parts.map(each => each.join(''));
      for (const [at, short] of shortened(names, width).entries()) {
        expect(textWidth(short)).toBeLessThanOrEqual(width);
        if (textWidth(names[at]) <= width) expect(short).toBe(names[at]);
      }
    });
    fc.assert(property, {seed: 1});
  });
});

describe('a table that is too wide', () => {
  const columns = [
    {title: 'NAME', priority: 1, cell: () => 'a-long-name-of-24-letter'},
    {title: 'AGE', priority: 2, cell: () => '3d'},
    {title: 'WHY', priority: 1, elastic: true, cell: () => 'some prose that goes on for a while'},
  ];
  it.each([
    [55, 'a-long-name-of-24-letter  3d   some prose that goes on…'],
    [40, 'a-long-name-of-24-letter  some prose th…'],
    [30, 'a-long-name-of-…  some prose …'],
  ])('drops columns and cuts prose before it shortens a name, at %i columns', (width, expected) => {
    expect(plainText(table(columns, [{}], 0, {priority: 2, width})[1])).toBe(expected);
  });

  it('shortens a name before a time', () => {
    const time = {title: 'LAST', priority: 1, whole: true, cell: () => '2026-03-02T09:00:00Z'};
    const [, row] = table([columns[0], time], [{}], 0, {priority: 2, width: 38});
    expect(plainText(row)).toBe('a-long-name-of-…  2026-03-02T09:00:00Z');
  });
});

it.each([
  ['n-10 n-8 n-9 n-11 n-13', 'n-8 to n-11, n-13'],
  ['n-08 n-09 n-10 n-11', 'n-08 to n-11'],
  ['n-1 n-2 n-3 m-4', 'm-4, n-1, n-2, n-3'],
  ['n n n n', 'n, n, n, n'],
  ['n-1 n-2 n-2 n-3 n-4', 'n-1, n-2, n-2, n-3, n-4'],
])('a range of %s hides no name', (names, expected) => {
  expect(withRanges(names.split(' ')).join(', ')).toBe(expected);
});

describe('lanes', () => {
  const drawn = (ends, options) =>
    laneRows([...ends], {side: 'right', mostLanes: 4, longest: 99, ...options}).map(({line, isNamed}, at) =>
      `${plainText(line)}${isNamed ? ends[at] : ''}`.trimEnd(),
    );

  it('name each end once, and cross without meeting', () => {
    expect(drawn('abbcaa')).toEqual(['───┬─a', '─┬─│─b', '─┘ │', '───│─c', '───┤', '───┘']);
  });

  it('name an end again where no lane is left for it', () => {
    expect(drawn('abab', {mostLanes: 1})).toEqual(['─┬─a', '─│─b', '─┘', '───b']);
  });

  it('lead every row to its own end', () => {
    const property = fc.property(fc.array(fc.constantFrom(...'abcdefg'), {maxLength: 30}), ends => {
      const rows = drawn(ends);
      for (const [at, row] of rows.entries()) {
        const lane = row.search(/[┤┘]/);
        const named = lane < 0 ? row : rows.slice(0, at).findLast(above => above[lane] === '┬');
        expect(named.at(-1)).toBe(ends[at]);
      }
    });
    fc.assert(property, {seed: 1});
  });
});

it.each([
  [{}, 'unicode'],
  [{LANG: 'en_GB.UTF-8'}, 'unicode'],
  [{LANG: 'de_DE.utf8@euro'}, 'unicode'],
  [{LANG: 'C'}, 'ascii'],
  [{LANG: 'de_DE.ISO-8859-1'}, 'ascii'],
  [{LANG: 'en_GB.UTF-8', LC_ALL: 'POSIX'}, 'ascii'],
])('the locale %j draws in %s', (env, charset) => {
  expect(charsetFor(env)).toBe(charset);
});
