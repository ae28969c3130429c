import {existsSync, readdirSync, readFileSync} from 'node:fs';
import {dirname, join} from 'node:path';
import {expect, it} from 'vitest';
import {REFERENCES, withReference} from '../../scripts/references.ts';
import {SCHEMA_FILES} from '../../scripts/schemas.ts';

const read = file => readFileSync(file, 'utf8');

it.each(Object.keys(REFERENCES))('%s is current (npm run docs)', page => {
  expect(read(page)).toContain(REFERENCES[page]);
  expect(read(page)).toBe(withReference(read(page), REFERENCES[page]));
});

it('the schemas are current (npm run docs)', () => {
  const onDisk = readdirSync('docs/schemas').map(name => [`docs/schemas/${name}`, read(`docs/schemas/${name}`)]);
  expect(Object.fromEntries(onDisk)).toEqual(SCHEMA_FILES);
});

it('every link in the manual leads to a file', () => {
  const pages = [
    'README.md',
    ...readdirSync('docs')
      .filter(name => name.endsWith('.md'))
      .map(name => `docs/${name}`),
  ];
  const links = pages.flatMap(page =>
    [...read(page).matchAll(/\]\(([^)#:]+)[#)]/g)].map(([, target]) => join(dirname(page), target)),
  );
  expect(links.length).toBeGreaterThan(20);
  expect(links.filter(target => !existsSync(target))).toEqual([]);
});
