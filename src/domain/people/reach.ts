import {right, WRITE_VERBS} from '../../kube/access.ts';
import {count} from '../../text/words.ts';
import {groupBy, sortBy, unique} from '../../util/collections.ts';
import {dangersOf, hasDanger} from '../rbac/dangers.ts';
import {READS} from '../rbac/exposure.ts';
import type {Bound} from '../rbac/grants.ts';
import {ruleAllows} from '../rbac/matcher.ts';
import {perRules} from '../rbac/shared-rules.ts';

/** From the most access to the least. */
export const LEVELS = ['admin', 'edit', 'Secrets', 'write', 'read', 'unknown', 'none'] as const;
export type Level = (typeof LEVELS)[number];

const GIVES_ACCESS = right('create', 'rolebindings.rbac.authorization.k8s.io');
const shapeOf = perRules(rules => ({
  givesAccess: rules.some(rule => ruleAllows(rule, GIVES_ACCESS)),
  writes: rules.some(({verbs}) => verbs.some(verb => !READS.includes(verb))),
}));

/** One word for what a binding gives. */
export function levelOf({binding, role}: Bound, isMissing: boolean): Level {
  if (!role) return isMissing ? 'none' : 'unknown';
  if (role.unknown) return 'unknown';
  const dangers = dangersOf(role, binding.namespace);
  const {givesAccess, writes} = shapeOf(role);
  if (hasDanger(dangers, 'pod-creators')) return givesAccess ? 'admin' : 'edit';
  if (hasDanger(dangers, 'secret-readers')) return 'Secrets';
  if (writes || dangers.length > 0) return 'write';
  return role.rules.length > 0 ? 'read' : 'none';
}

const PHRASES: Record<Level, string> = {
  admin: 'admin of',
  edit: 'runs pods in',
  Secrets: 'reads Secrets in',
  write: 'writes in',
  read: 'reads',
  unknown: 'an unread role in',
  none: '',
};

const WRITES = [...WRITE_VERBS, '*'];

type ScopedLevel = Bound & {level: Level};

/** The level `write` also stands for a role that only impersonates, or the like. */
function phraseOf({level, role}: ScopedLevel): string {
  const writesNothing = !role?.rules.some(({verbs}) => verbs.some(verb => WRITES.includes(verb)));
  return level === 'write' && writesNothing ? 'has special rights in' : PHRASES[level];
}

function scopesText(levels: ScopedLevel[]): string {
  const namespaces = unique(levels.map(({binding}) => binding.namespace));
  if (namespaces.includes(undefined)) return 'the whole cluster';
  return namespaces.length > 2 ? count(namespaces.length, 'namespace') : namespaces.join(' and ');
}

/** For example, "admin of 3 namespaces; reads the whole cluster". */
export function reachText(levels: ScopedLevel[]): string {
  const held = levels.filter(({level}) => level !== 'none');
  if (held.length === 0) return 'nothing';
  if (held.every(({level}) => level === 'read')) return `read-only, in ${scopesText(held)}`;
  const byPhrase = groupBy(
    sortBy(held, ({level}) => LEVELS.indexOf(level)),
    phraseOf,
  );
  const phrases = [...byPhrase].map(([phrase, alike]) => `${phrase} ${scopesText(alike)}`);
  return phrases.join('; ');
}
