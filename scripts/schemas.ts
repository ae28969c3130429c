// The JSON Schemas in docs/schemas. Objects stay open, because later releases may add fields.

import * as z from 'zod';
import type {CommandDefinition} from '../commands/cli/command.ts';
import {COMMANDS} from '../commands/cli/lookup.ts';
import {text, time} from '../src/core/schema.ts';
import {ALL_KINDS} from '../src/kube/kinds.ts';
import {ACCEPTED_SHAPE} from '../src/sources/files/accepted-file.ts';
import {RULES_SHAPE} from '../src/sources/files/rules-file.ts';
import {SNAPSHOT_FORMAT, SNAPSHOT_VERSION} from '../src/sources/files/snapshot.ts';
import {OUTPUTS} from '../src/writes/schema.ts';

const object = z.looseObject;
const list = (shape: z.ZodRawShape): z.ZodType => z.array(object(shape));

/** A schema's file is named after the first command that has it. Every write has the same one. */
function schemaNameOf({schema}: CommandDefinition): string | undefined {
  if (schema === OUTPUTS.write) return 'write';
  const first = COMMANDS.find(command => schema && command.schema === schema);
  return first?.name.replace(' list', '').replace(' ', '-');
}

const SCHEMAS = new Map(COMMANDS.flatMap(command => (command.schema ? [[schemaNameOf(command), command.schema]] : [])));

const slice = object({
  coverage: object({is: z.enum(['loaded', 'absent', 'stale', 'partial', 'forbidden', 'failed']), why: text.optional()}),
  items: list({name: text, namespace: text.optional()}),
});

const SNAPSHOT = object({
  format: z.literal(SNAPSHOT_FORMAT),
  version: z.literal(SNAPSHOT_VERSION),
  takenAt: time,
  context: text,
  server: text,
  kinds: z.partialRecord(z.enum(ALL_KINDS), slice),
});

const file = (schema: object): string => `${JSON.stringify(schema, null, 1).replace(/\n {4,}/g, ' ')}\n`;

export const SCHEMA_FILES: Record<string, string> = {
  ...Object.fromEntries(
    [...SCHEMAS].map(([name, shape]) => [`docs/schemas/${name}.json`, file(z.toJSONSchema(shape, {io: 'input'}))]),
  ),
  'docs/schemas/snapshot-file.json': file(z.toJSONSchema(SNAPSHOT)),
  'docs/schemas/rules-file.json': file(z.toJSONSchema(RULES_SHAPE)),
  'docs/schemas/accepted-file.json': file(z.toJSONSchema(ACCEPTED_SHAPE)),
};
