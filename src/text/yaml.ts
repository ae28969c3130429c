import {Document, Scalar, visit} from 'yaml';
import type {Line} from './line.ts';
import {escapeInYaml, hasUnsafe} from './safe.ts';

/** Also for version 1.1, which kubectl reads, so that `no` and `on` come out quoted. */
export function yamlText(value: unknown): string {
  const document = new Document(value, {aliasDuplicateObjects: false, compat: 'yaml-1.1'});
  visit(document, {
    Scalar(_, node) {
      if (typeof node.value === 'string' && hasUnsafe(node.value)) node.type = Scalar.QUOTE_DOUBLE;
    },
  });
  return escapeInYaml(document.toString({lineWidth: 0, directives: false, doubleQuotedAsJSON: true}));
}

export const yamlLines = (...documents: unknown[]): Line[] =>
  documents
    .map(yamlText)
    .join('---\n')
    .trimEnd()
    .split('\n')
    .map(line => [line]);
