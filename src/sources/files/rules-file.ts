// The file of `audit --rules`. Its format is in docs/repositories.md.
import {split} from 'shlex';
import * as z from 'zod/mini';
import {SEVERITIES} from '../../core/finding.ts';
import type {TeamRule} from '../../domain/audit/team-rules.ts';
import {parseSubject} from '../../domain/rbac/subjects.ts';
import {parseFlags} from '../../text/flag-words.ts';
import {Failure} from '../../util/failure.ts';
import {yamlDocuments} from './documents.ts';
import {readText} from './files.ts';
import {firstProblem} from './manifest-shapes.ts';

const subjects = z.optional(z.array(z.string()));

const RULE_SHAPE = z.strictObject({
  name: z.string().check(z.minLength(1, 'must not be empty')),
  'who-can': z.string(),
  only: subjects,
  never: subjects,
  must: subjects,
  severity: z.optional(z.enum(SEVERITIES)),
});

export const RULES_SHAPE = z.strictObject({rules: z.array(RULE_SHAPE)});

const QUESTION_FLAGS = {
  namespace: {value: 'NS', short: 'n', repeats: true},
  'all-namespaces': {short: 'A'},
  subresource: {value: 'NAME'},
} as const;

function wordsOf(text: string): string[] {
  try {
    return split(text);
  } catch {
    throw new Failure('who-can has a quote that is not closed');
  }
}

function ruleFrom({name, 'who-can': text, only, never, must, severity = 'high'}: z.infer<typeof RULE_SHAPE>): TeamRule {
  if (!only && !never && !must) throw new Failure('a rule needs only, never or must');
  const {words, flags} = parseFlags(wordsOf(text), QUESTION_FLAGS, 'who-can takes -n and --subresource');
  const [verb, target, ...more] = words;
  if (!verb || !target || more.length > 0) throw new Failure('who-can takes a verb and a type, as in: get secrets');
  const [namespace, ...otherNamespaces] = flags.namespace ?? [];
  if (otherNamespaces.length > 0) throw new Failure('who-can takes one namespace; write a rule for each');
  if (!/^[a-z0-9-]*$/.test(namespace ?? ''))
    throw new Failure(`"${namespace}" is not the name of a namespace; leave out -n to mean all of them`);
  const question = {verb, target, namespace, subresource: flags.subresource};
  const parsed = (list?: string[]) => list?.map(parseSubject);
  return {name, text, question, severity, only: parsed(only), never: parsed(never), must: parsed(must)};
}

export function readRules(file: string): TeamRule[] {
  const documents = yamlDocuments(readText(file, 'the rules file'), file);
  if (documents.length === 0) throw new Failure(`${file} is empty; it needs a list under "rules"`);
  return documents.flatMap(({value, lineOf}) => {
    const flaw = firstProblem(RULES_SHAPE, value);
    if (flaw) throw new Failure(`${file}:${lineOf(flaw.path)}: ${flaw.problem}`);
    return (value as z.infer<typeof RULES_SHAPE>).rules.map((written, at) => {
      try {
        return ruleFrom(written);
      } catch (error) {
        throw error instanceof Failure ? new Failure(`${file}:${lineOf(['rules', at])}: ${error.message}`) : error;
      }
    });
  });
}
