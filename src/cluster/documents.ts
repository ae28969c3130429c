import {isNode, LineCounter, parseAllDocuments} from 'yaml';
import {Failure} from '../model/failure.ts';

export type YamlDocument = {value: unknown; lineOf(path: readonly (string | number)[]): number};

const MAX_ALIASES = 10_000;

/**
 * Every non-empty document, read as kubectl reads it (YAML 1.1, so `<<` merges and `no` is false).
 * An error gives a position and never the text there, which may be a secret.
 */
export function yamlDocuments(text: string, file: string): YamlDocument[] {
  const lineCounter = new LineCounter();
  const documents = parseAllDocuments(text, {
    lineCounter,
    version: '1.1',
    uniqueKeys: false,
    prettyErrors: false,
    logLevel: 'error',
    customTags: tags =>
      tags.filter(tag => typeof tag === 'string' || (!tag.tag.endsWith(':timestamp') && tag.format !== 'TIME')),
  });
  const lineAt = (offset = 0): number => Math.max(1, lineCounter.linePos(offset).line);
  return documents.flatMap(document => {
    const [error] = document.errors;
    if (error)
      throw new Failure(
        `${file}:${lineAt(error.pos[0])}: not valid YAML (${error.code.toLowerCase().replaceAll('_', ' ')}); fix that line`,
      );
    const lineOf = (path: readonly (string | number)[]): number => {
      for (let depth = path.length; depth > 0; depth--) {
        const node = document.getIn(path.slice(0, depth), true);
        if (isNode(node)) return lineAt(node.range?.[0]);
      }
      return lineAt(document.contents?.range?.[0]);
    };
    try {
      const value: unknown = document.toJS({maxAliasCount: MAX_ALIASES});
      return value === null || value === undefined ? [] : {value, lineOf};
    } catch (cause) {
      const problem = /Excessive alias/.test(String(cause))
        ? `its aliases expand more than ${MAX_ALIASES} times`
        : 'an alias or merge key has nothing to refer to';
      throw new Failure(`${file}:${lineOf([])}: ${problem}; write the values out`);
    }
  });
}
