// The keys that work everywhere, and help for all keys. A pane's own keys live with the pane.

import {PANE_IDS} from '../../src/app/pane-ids.ts';
import {whyNoWrites} from '../../src/core/session.ts';
import {section} from '../../src/text/blocks.ts';
import {bold, dim, type Line, marker} from '../../src/text/line.ts';
import {shellWord} from '../../src/text/safe.ts';
import {unique} from '../../src/util/collections.ts';
import {PERIOD_KEY} from '../panes/log.ts';
import {askByName, commandNames, runNamed} from '../panes/queries.ts';
import {fixedText, isList, type KeyBinding, type KeyContext, type Ui} from '../state/screen.ts';
import {LIST_KEYS, MOVE_KEYS} from './list-keys.ts';

function cyclePane(ui: Ui, by: number): void {
  ui.go({to: 'pane', pane: PANE_IDS.at((PANE_IDS.indexOf(ui.navigation.pane) + by) % PANE_IDS.length) ?? 'overview'});
}

export const GLOBAL_KEYS: KeyBinding[] = [
  {
    keys: PANE_IDS.map((_, at) => String(at + 1)),
    label: 'Go to the pane with that number',
    run: ({ui, key}) => ui.go({to: 'pane', pane: PANE_IDS[Number(key) - 1] ?? 'overview'}),
  },
  {
    keys: ['tab', 'shift-tab'],
    label: 'Go to the next or the previous pane',
    run: ({ui, key}) => cyclePane(ui, key === 'tab' ? 1 : -1),
  },
  {keys: [':'], label: 'Open a pane, or run a command, by its name', run: ({ui}) => askByName(ui)},
  {keys: ['escape'], label: 'Go back, or clear the marks or the filter', run: ({ui}) => ui.go({to: 'back'})},
  {
    keys: ['w'],
    label: 'Ask who can do something, as in: get secrets -n payments',
    hint: 'who-can',
    run: ({ui}) => runNamed(ui, 'who-can'),
  },
  {
    keys: ['D'],
    label: 'Show what access has changed since a snapshot',
    hint: 'diff',
    run: ({ui}) =>
      ui.prompt({
        label: 'compare with snapshot',
        example: 'a file; S saves one',
        text: ui.host.lastSnapshot(ui.session),
        onSubmit: path => path && runNamed(ui, `diff ${shellWord(path)}`),
      }),
  },
  {
    keys: ['P'],
    label: 'Show who can become cluster-admin, and how',
    hint: 'paths',
    run: ({ui}) => runNamed(ui, 'paths'),
  },
  {keys: ['e'], label: 'Explain a pasted error', hint: 'explain', run: ({ui}) => runNamed(ui, 'explain')},
  {keys: ['C'], label: 'Show what access has changed since gatehouse was opened', run: ({ui}) => runNamed(ui, 'watch')},
  {
    keys: ['S'],
    label: 'Save a snapshot, to compare with later',
    run: ({ui}) =>
      ui
        .wait('Saving a snapshot', ui.host.saveSnapshot(ui.session))
        .then(file => file && ui.report([[`Saved ${file}; D compares with it.`]])),
  },
  {keys: ['N'], label: 'Limit every list to one namespace', hint: 'namespace', run: ({ui}) => runNamed(ui, 'ns')},
  PERIOD_KEY,
  {keys: ['H'], label: 'Show the plans that were run, and what is still open', run: ({ui}) => runNamed(ui, 'history')},
  {keys: ['I'], label: 'Show who I am, and what I may do', run: ({ui}) => runNamed(ui, 'whoami')},
  {
    keys: ['X'],
    label: 'Switch context',
    whyNot: ({ui}) => (ui.host.contexts().length > 1 ? undefined : 'there is no other context'),
    run: ({ui}) => runNamed(ui, 'ctx'),
  },
  {
    keys: ['?'],
    label: 'Show or close this help',
    run: ({ui}) =>
      ui.frame.screen.id === 'help' ? ui.go({to: 'back'}) : ui.open({...fixedText('help', helpLines(ui)), id: 'help'}),
  },
  {keys: ['q'], label: 'Quit (Ctrl-C does too)', run: ({ui}) => ui.host.quit()},
];

const ownKeys = ({frame: {screen}, host}: Ui): KeyBinding[] =>
  (screen.keys ?? []).filter(({demoOnly}) => !demoOnly || host.demo);

export const bindingsFor = (ui: Ui): KeyBinding[] => [
  ...ownKeys(ui),
  ...(isList(ui.frame.screen) ? LIST_KEYS : []),
  ...GLOBAL_KEYS,
];

export const whyNot = (binding: KeyBinding, context: KeyContext<unknown>): string | undefined =>
  (binding.writes && whyNoWrites(context.ui.session)) || binding.whyNot?.(context);

const KEY_NAMES: Record<string, string> = {
  enter: 'Enter',
  escape: 'Esc',
  space: 'Space',
  left: '←',
  right: '→',
  tab: 'Tab',
  'shift-tab': 'Shift-Tab',
};

export const keyText = ({keys}: Pick<KeyBinding, 'keys'>): string =>
  keys.length > 2 ? `${keys[0]}-${keys.at(-1)}` : keys.map(key => KEY_NAMES[key] ?? key).join(' ');

function helpLines(ui: Ui): Line[] {
  const lines = (bindings: Pick<KeyBinding, 'keys' | 'label'>[]): Line[] =>
    bindings.map(binding => [marker(bold(`${keyText(binding)} `.padEnd(14))), binding.label]);
  return [
    [dim('No key changes the cluster at once. You see a plan first, and y confirms it.')],
    ...section('This screen', lines(ownKeys(ui))),
    ...section('Every list', lines([...MOVE_KEYS, ...LIST_KEYS])),
    ...section('Everywhere', lines(GLOBAL_KEYS)),
    ...section('Names that : takes', [[unique([...PANE_IDS, ...commandNames(ui)]).join(', ')]]),
  ];
}
