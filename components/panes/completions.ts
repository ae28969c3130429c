// What a prompt offers for the word that is being typed.

import {itemsOf} from '../../src/core/state.ts';
import {principals} from '../../src/domain/rbac/grants.ts';
import {knownTypes, resolveType, subresourcesOf} from '../../src/domain/rbac/question.ts';
import {shortText} from '../../src/domain/rbac/subjects.ts';
import {perObject} from '../../src/util/collections.ts';
import type {Ui} from '../state/screen.ts';

/** Call it when a prompt opens. */
export const loadCompletions = (ui: Ui): void => ui.session.watch(['discovery', 'namespaces']);

const namesOf = perObject((known: ReturnType<typeof principals>) =>
  known.values.map(({subject}) => shortText(subject)),
);

export const completeSubject = (ui: Ui): string[] => namesOf(principals(ui.session.state()));

export const completeStart = (ui: Ui): string[] => [
  ...itemsOf(ui.session.state().bootstrapTokens).map(({id}) => `token/${id}`),
  ...completeSubject(ui),
];

export function completeRequest(ui: Ui, verbs: readonly string[], words: string[]): readonly string[] {
  const state = ui.session.state();
  const {type} = resolveType(state, words[1]?.split('/')[0] ?? '');
  if (words.at(-2) === '-n') return [...state.namespaces.items.keys()];
  if (words.at(-2) === '--subresource') return type ? subresourcesOf(type) : [];
  return [verbs, knownTypes(state).map(({name}) => name)][words.length - 1] ?? ['-n', '-A', '--subresource'];
}

const LOAN_FLAGS = ['--to', '--clusterrole', '--role', '-n', '-A', '--for', '--reason', '--certificate'];

export function completeLoan(ui: Ui, words: string[]): readonly string[] {
  const {roles, clusterRoles, namespaces} = ui.session.state();
  switch (words.at(-2)) {
    case '--role':
      return itemsOf(roles).map(({name}) => name);
    case '--clusterrole':
      return [...clusterRoles.items.keys()];
    case '-n':
      return [...namespaces.items.keys()];
    case '--for':
    case '--reason':
    case undefined:
      return [];
    default:
      return LOAN_FLAGS;
  }
}
