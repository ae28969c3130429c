import type {State} from '../../core/state.ts';
import type {Identity} from '../../kube/access.ts';
import {some} from '../../text/words.ts';
import {unique, when} from '../../util/collections.ts';
import {liveAtomsOf, targetText} from './atoms.ts';
import {DANGERS, dangersOf} from './dangers.ts';
import {boundToIdentity, isAdmin, type RbacKind, scopePhrase} from './grants.ts';
import {group, identityOf} from './subjects.ts';

/** An identity's rights in a few phrases, worst first. What every logged-in user holds is left out. */
export function rightsInShort(state: State<RbacKind | 'discovery'>, identity: Identity): string[] {
  if (isAdmin(state, identity)) return ['everything: it is cluster-admin'];
  const everyone = new Set(boundToIdentity(state, identityOf(group('system:authenticated'))));
  const bound = unique(boundToIdentity(state, identity)).filter(({role}) => role);
  const dangerous = DANGERS.flatMap(danger => {
    const scopes = unique(
      bound
        .filter(({binding, role}) => dangersOf(role, binding.namespace).includes(danger))
        .map(({binding}) => binding.namespace),
    );
    return when(
      scopes.length > 0,
      `${danger.ability} ${scopes.includes(undefined) ? 'cluster-wide' : `in ${some(scopes.map(String))}`}`,
    );
  });
  const plain = bound
    .filter(held => !everyone.has(held) && dangersOf(held.role, held.binding.namespace).length === 0)
    .flatMap(({binding, role}) => {
      const atoms = (role?.rules ?? []).flatMap(rule => liveAtomsOf(state, rule, binding.namespace));
      if (atoms.length === 0) return [];
      return `${unique(atoms.map(({verb}) => verb)).join(', ')} ${some(unique(atoms.map(targetText)), 2)} ${scopePhrase(binding.namespace)} (${binding.name})`;
    });
  return [...dangerous, ...plain];
}
