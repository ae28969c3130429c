import {appendFileSync, readFileSync, renameSync, rmSync, utimesSync, writeFileSync} from 'node:fs';
import {join} from 'node:path';
import {gzipSync} from 'node:zlib';
import {expect, onTestFinished, test} from 'vitest';
import {withLog, withoutCluster} from '../../../src/app/with-log.ts';
import {summed} from '../../../src/domain/activity/counts.ts';
import {actorsIn, talliesOf} from '../../../src/domain/activity/requests.ts';
import {at, did, folderWith, lines} from '../../support/audit-log.ts';

const line = () => lines([did('ann', 'get secrets shop/db')]);

/** A log of one event, and a way to learn how many requests it has now. */
async function opened(given: 'file' | 'folder') {
  const folder = folderWith({'audit.log': line()});
  const file = join(folder, 'audit.log');
  const session = withLog(withoutCluster('log'), {paths: [given === 'file' ? file : folder], filter: {}});
  onTestFinished(() => session.close());
  await session.load(['log']);
  async function requests() {
    const state = await session.reload(['log']);
    expect(state.log.coverage).toEqual({is: 'loaded'});
    return summed(talliesOf(actorsIn(state))).count;
  }
  return {session, file, requests};
}

function compress(file) {
  writeFileSync(`${file}.gz`, gzipSync(readFileSync(file)));
  utimesSync(`${file}.gz`, 1, 1);
  rmSync(file);
}

const ROTATIONS = {
  renaming(file) {
    renameSync(file, `${file}.1`);
  },
  'renaming and compressing'(file) {
    renameSync(file, `${file}.1`);
    compress(`${file}.1`);
  },
};

test.for(['file', 'folder'])('a %s is followed as it grows, and a line counts once it is whole', async given => {
  const {file, requests} = await opened(given);
  const next = line();
  appendFileSync(file, line() + next.slice(0, 100));
  expect(await requests()).toBe(2);
  appendFileSync(file, next.slice(100));
  expect(await requests()).toBe(3);
  expect(await requests()).toBe(3);
});

test.for(['file', 'folder'].flatMap(given => Object.keys(ROTATIONS).map(rotation => [given, rotation])))(
  'a %s loses and repeats nothing through a rotation by %s',
  async ([given, rotation]) => {
    const {file, requests} = await opened(given);
    appendFileSync(file, line());
    ROTATIONS[rotation](file);
    writeFileSync(file, line());
    expect(await requests()).toBe(3);
    appendFileSync(file, line());
    expect(await requests()).toBe(4);
  },
);

test('a file that is emptied and grows past its old size is read from its start', async () => {
  const {file, requests} = await opened('file');
  writeFileSync(file, line() + line());
  expect(await requests()).toBe(3);
});

test('a log that has gone is stale until it is back', async () => {
  const {session, file, requests} = await opened('file');
  rmSync(file);
  expect((await session.reload(['log'])).log.coverage).toMatchObject({is: 'stale', why: 'no such file or folder'});
  writeFileSync(file, line());
  expect(await requests()).toBe(2);
});

test.for([
  ['renaming', 2, 'loaded'],
  ['renaming and compressing', 1, 'partial'],
])('after a rotation by %s, a new reading has %i requests and is %s', async ([rotation, count, coverage]) => {
  const {session, file} = await opened('file');
  ROTATIONS[rotation](file);
  writeFileSync(file, lines([did('ann', 'get secrets shop/db', at(Date.parse('2026-05-04T12:00:00Z')))]));
  await session.reload(['log']);
  const reading = session.log.about({name: 'ann'});
  onTestFinished(() => reading.close());
  const state = await reading.load(['log']);
  expect([summed(talliesOf(actorsIn(state))).count, state.log.coverage.is]).toEqual([count, coverage]);
});
