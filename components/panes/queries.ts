// What `:` opens or runs by name: a pane, a command of the command line, or one of the few that only the UI has.

import {PANE_IDS, type PaneId} from '../../src/app/pane-ids.ts';
import {whyNoWrites} from '../../src/core/session.ts';
import type {State} from '../../src/core/state.ts';
import {maskCredentials} from '../../src/kube/credentials-in-text.ts';
import {dim} from '../../src/text/line.ts';
import {listing} from '../../src/text/listing.ts';
import {unique} from '../../src/util/collections.ts';
import {Failure} from '../../src/util/failure.ts';
import {likeliest} from '../state/dialog.ts';
import type {ListScreen, Ui, UiCommand} from '../state/screen.ts';
import {explain} from './access-screens.ts';
import {loadCompletions} from './completions.ts';
import {LOG_COMMAND} from './log.ts';

type Choices = {
  title: string;
  needs: readonly 'namespaces'[];
  current: string;
  names(state: State<'namespaces'>): string[];
  pick(ui: Ui, name: string): unknown;
};

const picker = ({title, needs, current, names, pick}: Choices): ListScreen<string> => ({
  title,
  listing: listing({
    needs,
    empty: `No ${title}.`,
    format: {
      id: name => name,
      columns: [
        {title: 'NAME', priority: 1, cell: name => name},
        {title: '', priority: 1, cell: name => dim(name === current ? 'in use' : '')},
      ],
      detail: () => [],
      search: name => name,
    },
    run: state => ({rows: names(state)}),
  }),
  onEnter(name, ui) {
    ui.go({to: 'change', frame: {filter: ''}});
    ui.go({to: 'back'});
    return pick(ui, name);
  },
});

const ALL = '(all)';
const scopeTo = (ui: Ui, name: string): void =>
  ui.go({to: 'scope', namespace: [ALL, 'all'].includes(name) ? undefined : maskCredentials(name)});

const namespacePicker = (ui: Ui): ListScreen<string> =>
  picker({
    title: 'namespaces',
    needs: ['namespaces'],
    current: ui.namespace ?? ALL,
    names: ({namespaces}) => [ALL, ...namespaces.items.keys()],
    pick: scopeTo,
  });

const contextPicker = (ui: Ui): ListScreen<string> =>
  picker({
    title: 'contexts',
    needs: [],
    current: ui.session.context,
    names: () => ui.host.contexts(),
    pick: (_, name) => ui.switchTo(name),
  });

const UI_ONLY: UiCommand[] = [
  {
    name: 'ns',
    complete: ui => [...ui.session.state().namespaces.items.keys()],
    run: (ui, name) => (name ? scopeTo(ui, name) : ui.open(namespacePicker(ui))),
  },
  {
    name: 'ctx',
    complete: ui => ui.host.contexts(),
    run: (ui, name) => (name ? ui.switchTo(name) : ui.open(contextPicker(ui))),
  },
  LOG_COMMAND,
  {name: 'quit', run: ui => ui.host.quit()},
];

const PANES_BY_NAME = new Map<string, PaneId>([
  ...PANE_IDS.map(id => [id, id] as const),
  ['audit', 'overview'],
  ['csr', 'csrs'],
  ['sa', 'accounts'],
  ['rbac', 'bindings'],
  ['graph', 'bindings'],
  ['crb', 'bindings'],
  ['rb', 'bindings'],
  ['hooks', 'webhooks'],
  ['nodes', 'kubelets'],
  ['users', 'people'],
]);

const commandsOf = (ui: Ui): UiCommand[] => [...ui.host.commands, ...UI_ONLY];
const firstWordOf = (text: string): string => text.split(' ', 1)[0] ?? '';

const runnableIn = (ui: Ui): UiCommand[] => commandsOf(ui).filter(({isShellOnly}) => !isShellOnly);

export const commandNames = (ui: Ui): string[] => unique(runnableIn(ui).map(({name}) => firstWordOf(name)));

function commandAt(ui: Ui, line: string): {command: UiCommand; rest: string} | undefined {
  const command = commandsOf(ui).find(({name}) => `${line} `.startsWith(`${name} `));
  if (command) return {command, rest: line.slice(command.name.length).trim()};
  const group = firstWordOf(line);
  const list = commandsOf(ui).find(({name}) => name === `${group} list`);
  return list && {command: list, rest: line.slice(group.length).trim()};
}

function runCommand(ui: Ui, command: UiCommand, rest: string): unknown {
  const {name, example, needsLog, isShellOnly, writes} = command;
  if (isShellOnly) throw new Failure(`the command ${name} works only in the shell; here, ? lists the keys`);
  if (needsLog && !ui.session.log) throw new Failure(`${name} needs an audit log; attach one with :log PATH`);
  const refusal = writes && whyNoWrites(ui.session);
  if (refusal) throw new Failure(refusal);
  // An error that is pasted in place of a request is explained.
  const run = (text: string): unknown => (name === 'who-can' && explain(ui, text)) || command.run(ui, text);
  if (rest || !example) return run(rest);
  loadCompletions(ui);
  return ui.prompt({
    label: name,
    example,
    keepsLines: command.takesPastedText,
    complete: words => command.complete?.(ui, words) ?? [],
    onSubmit: text => text && run(text),
  });
}

/** A pane's name alone opens the pane. With more after it, it is the command of that name. */
export function runNamed(ui: Ui, typed: string): unknown {
  const word = firstWordOf(typed);
  const names = [...PANES_BY_NAME.keys(), ...commandNames(ui)];
  const isKnown = names.includes(word) || commandsOf(ui).some(({name}) => firstWordOf(name) === word);
  const name = isKnown ? word : (likeliest(word, names)[0] ?? '');
  const rest = typed.slice(word.length).trim();
  const found = commandAt(ui, `${name} ${rest}`.trim());
  const pane = PANES_BY_NAME.get(name);
  if (pane && !rest) return ui.go({to: 'pane', pane});
  if (found) return runCommand(ui, found.command, found.rest);
  throw new Failure(pane ? `${name} takes no arguments` : `nothing is called "${word}"; after : Tab lists the names`);
}

function completeLine(ui: Ui, words: string[]): readonly string[] {
  if (words.length === 1) return [...PANES_BY_NAME.keys(), ...commandNames(ui)];
  const verbs = runnableIn(ui).flatMap(({name}) => (firstWordOf(name) === words[0] && name.split(' ')[1]) || []);
  if (words.length === 2 && verbs.length > 0) return verbs;
  const command = commandAt(ui, words.join(' '))?.command;
  return command?.complete?.(ui, words.slice(command.name.split(' ').length)) ?? [];
}

export function askByName(ui: Ui): void {
  loadCompletions(ui);
  ui.prompt({
    label: ':',
    example: 'csr, sa, ns, ctx, who-can get secrets',
    complete: words => completeLine(ui, words),
    onSubmit: text => text && runNamed(ui, text.trim()),
  });
}
