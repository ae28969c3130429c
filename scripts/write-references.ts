import {mkdirSync, readFileSync, writeFileSync} from 'node:fs';
import {REFERENCES, withReference} from './references.ts';
import {SCHEMA_FILES} from './schemas.ts';

for (const [page, reference] of Object.entries(REFERENCES))
  writeFileSync(page, withReference(readFileSync(page, 'utf8'), reference));
mkdirSync('docs/schemas', {recursive: true});
for (const [file, text] of Object.entries(SCHEMA_FILES)) writeFileSync(file, text);
