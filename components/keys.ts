// The keys of every list, and of the whole UI. A pane's own keys live with the pane.
import {diffListing} from '../src/audit/diff.ts';
import {pathsListing} from '../src/escalation/paths.ts';
import {whoami, whoamiLines} from '../src/identity/whoami.ts';
import {Failure} from '../src/model/failure.ts';
import {PANE_IDS} from '../src/model/panes.ts';
import {isObjectKind, refText} from '../src/model/ref.ts';
import {whyNoWrites} from '../src/model/session.ts';
import {section} from '../src/text/blocks.ts';
import {bold, dim, type Line} from '../src/text/line.ts';
import type {RowFormat} from '../src/text/listing.ts';
import {yamlLines} from '../src/text/yaml.ts';
import {askWhoCan, explain, SUBJECT_KEYS} from './access-screens.ts';
import type {Frame, Navigation} from './navigation.ts';
import {fixedText, isList, type KeyBinding, type KeyContext, type Ui} from './screen.ts';

/** What the shared keys see of the controller, beyond what panes do. */
export type Shell = Ui & {frame: Frame; navigation: Navigation; list: {rows: unknown[]; position: number}};

const shell = (ui: Ui): Shell => ui as Shell;
const formatOf = (ui: Ui): RowFormat<unknown> | undefined => [shell(ui).frame.screen].find(isList)?.listing.format;
const change = (ui: Ui, frame: Partial<Frame>): void => ui.go({to: 'change', frame});
const noRow = ({row}: KeyContext<unknown>): string | undefined =>
  row === undefined ? 'no row is selected' : undefined;
const inDetail = ({ui}: KeyContext<unknown>): string | undefined =>
  shell(ui).frame.inDetail ? 'go back to the list first' : undefined;

function startFilter(ui: Ui): void {
  const apply = (typed: string): void =>
    change(ui, {
      filter: (formatOf(ui)?.filterFor?.(typed.trim()) ?? typed).slice(0, 200),
      selected: undefined,
      position: 0,
      inDetail: false,
    });
  ui.prompt({
    label: '/',
    example: 'a few letters, a pasted token, or an API error',
    onChange: apply,
    onCancel: () => change(ui, {filter: ''}),
    onSubmit: typed => (typed ? explain(ui, typed, 'report') : apply('')),
  });
}

function sortNext(ui: Ui): void {
  const titles =
    formatOf(ui)
      ?.columns.filter(({priority}) => priority < 3)
      .map(({title}) => title) ?? [];
  const title = titles[titles.indexOf(shell(ui).frame.sorting?.title ?? '') + 1];
  change(ui, {sorting: title === undefined ? undefined : {title, descending: false}});
}

function mark(ui: Ui, rows: unknown[]): void {
  const ids = rows.map(row => formatOf(ui)?.id(row) ?? '');
  const marks = new Set(shell(ui).frame.marks);
  const unmarking = ids.every(id => marks.has(id));
  for (const id of ids) marks[unmarking ? 'delete' : 'add'](id);
  change(ui, {marks});
}

async function showYaml({ui, row}: KeyContext<unknown>): Promise<void> {
  const format = formatOf(ui);
  const ref = format?.ref?.(row);
  const {server} = ui.session;
  if (!ref || !server || !isObjectKind(ref.kind))
    return ui.open(
      fixedText('yaml of this row', yamlLines(JSON.parse(JSON.stringify(format?.item?.(row) ?? ref ?? null)))),
    );
  const found = await ui.wait(
    'Reading',
    server.object({...ref, kind: ref.kind}).then(object => ({object})),
  );
  if (found && !found.object) throw new Failure(`${refText(ref)} does not exist`);
  if (found) ui.open(fixedText(`yaml of ${ref.name}, secrets removed`, yamlLines(found.object)));
}

const showDetail = ({ui, row}: KeyContext<unknown>): void =>
  change(ui, {inDetail: true, scroll: 0, selected: formatOf(ui)?.id(row)});

export const LIST_KEYS: KeyBinding[] = [
  {
    keys: ['enter'],
    label: 'Open or follow the row',
    hint: 'open',
    whyNot: context =>
      noRow(context) ?? ([shell(context.ui).frame.screen].find(isList)?.follow ? undefined : inDetail(context)),
    run(context) {
      const follow = [shell(context.ui).frame.screen].find(isList)?.follow;
      return follow ? follow(context.row, context.ui) : showDetail(context);
    },
  },
  {keys: ['d'], label: 'Details', whyNot: noRow, run: showDetail},
  {keys: ['/'], label: 'Fuzzy filter', hint: 'filter', run: ({ui}) => startFilter(ui)},
  {keys: ['s'], label: 'Sort by the next column', whyNot: inDetail, run: ({ui}) => sortNext(ui)},
  {
    keys: ['o'],
    label: 'Reverse the sort',
    whyNot: ({ui}) => (shell(ui).frame.sorting ? undefined : 'sort with s first'),
    run: ({ui}) =>
      change(ui, {
        sorting: {title: shell(ui).frame.sorting?.title ?? '', descending: !shell(ui).frame.sorting?.descending},
      }),
  },
  {
    keys: ['space'],
    label: 'Mark the row, for a bulk action',
    whyNot: context => noRow(context) ?? inDetail(context),
    run: ({ui, row}) => mark(ui, [row]),
  },
  {keys: ['*'], label: 'Mark every row shown', whyNot: inDetail, run: ({ui}) => mark(ui, shell(ui).list.rows)},
  {keys: ['y'], label: 'YAML, with secrets removed', whyNot: noRow, run: showYaml},
  {
    keys: ['c'],
    label: 'Copy the name',
    whyNot: noRow,
    run({ui, row}) {
      const name = formatOf(ui)?.ref?.(row)?.name ?? formatOf(ui)?.id(row) ?? '';
      ui.host.copy(name);
      ui.tell([`Copied ${name}, if this terminal allows it.`]);
    },
  },
];

function cyclePane(ui: Ui, by: number): void {
  ui.go({
    to: 'pane',
    pane: PANE_IDS.at((PANE_IDS.indexOf(shell(ui).navigation.pane) + by) % PANE_IDS.length) ?? 'overview',
  });
}

async function compareWith(ui: Ui, path: string): Promise<void> {
  const old = await ui.wait('Reading the snapshot', ui.host.readSnapshot(path));
  if (old)
    ui.open({
      title: `changes since the snapshot of ${new Date(old.now).toISOString().slice(0, 16)}Z`,
      listing: diffListing(() => old),
      keys: SUBJECT_KEYS,
    });
}

export const GLOBAL_KEYS: KeyBinding[] = [
  {
    keys: PANE_IDS.map((_, at) => String(at + 1)),
    label: 'Go to that pane',
    run: ({ui, key}) => ui.go({to: 'pane', pane: PANE_IDS[Number(key) - 1] ?? 'overview'}),
  },
  {
    keys: ['tab', 'shift-tab'],
    label: 'Next or previous pane',
    run: ({ui, key}) => cyclePane(ui, key === 'tab' ? 1 : -1),
  },
  {keys: ['escape'], label: 'Back, or clear the marks or the filter', run: ({ui}) => ui.go({to: 'back'})},
  {
    keys: ['L'],
    label: 'Review what a revoked token did in its last seconds',
    hint: 'late requests',
    writes: true,
    whyNot: ({ui}) => (ui.waiting ? undefined : 'nothing is waiting'),
    run: ({ui}) =>
      ui.waiting &&
      ui.write(ui.waiting).then(outcomes => outcomes.length > 0 && Object.assign(ui, {waiting: undefined})),
  },
  {
    keys: ['w'],
    label: 'Who can, typed as on the command line; or paste an error',
    hint: 'who-can',
    run: ({ui}) => askWhoCan(ui),
  },
  {
    keys: ['D'],
    label: 'Access changes since a snapshot',
    hint: 'diff',
    run: ({ui}) =>
      ui.prompt({
        label: 'compare with snapshot',
        example: 'a file; S saves one',
        text: ui.host.lastSnapshot(ui.session),
        onSubmit: path => path && compareWith(ui, path),
      }),
  },
  {
    keys: ['P'],
    label: 'Paths to cluster-admin',
    hint: 'paths',
    run: ({ui}) => ui.open({title: 'paths to cluster-admin', listing: pathsListing(), keys: SUBJECT_KEYS}),
  },
  {
    keys: ['e'],
    label: 'Explain a pasted API, webhook or join error',
    hint: 'explain',
    run: ({ui}) =>
      ui.prompt({
        label: 'explain',
        example: 'paste the error',
        onSubmit: text =>
          text && (explain(ui, text) || ui.tell(['That is not a Forbidden, webhook or kubeadm join error.'])),
      }),
  },
  {
    keys: ['C'],
    label: 'Access changes seen since the UI was opened',
    hint: 'changes',
    run: ({ui}) => ui.open({title: 'changes since opening', listing: diffListing(ui.opening), keys: SUBJECT_KEYS}),
  },
  {
    keys: ['S'],
    label: 'Save a snapshot in the state folder',
    run: ({ui}) =>
      ui
        .wait('Saving a snapshot', ui.host.saveSnapshot(ui.session))
        .then(file => file && ui.report([[`Saved ${file}; D compares with it.`]])),
  },
  {
    keys: ['N'],
    label: 'Limit every list to one namespace',
    hint: 'namespace',
    run({ui}) {
      ui.session.follow(['namespaces']);
      ui.prompt({
        label: 'namespace',
        example: 'empty for all',
        complete: () => [...ui.session.state().namespaces.items.keys()],
        onSubmit: name => ui.go({to: 'scope', namespace: name || undefined}),
      });
    },
  },
  {
    keys: ['I'],
    label: 'Who am I, and what may I do',
    run: ({ui}) =>
      ui.open({title: 'whoami', query: {...whoami, run: (state, now) => whoamiLines(whoami.run(state, now), now)}}),
  },
  {
    keys: ['X'],
    label: 'Switch context',
    whyNot: ({ui}) => (ui.host.contexts().length > 1 ? undefined : 'there is no other context'),
    run: ({ui}) =>
      ui.prompt({label: 'context', complete: () => ui.host.contexts(), onSubmit: name => name && ui.switchTo(name)}),
  },
  {
    keys: ['?'],
    label: 'Help',
    run: ({ui}) =>
      shell(ui).frame.screen.title === 'help' ? ui.go({to: 'back'}) : ui.open(fixedText('help', helpLines(shell(ui)))),
  },
  {keys: ['q'], label: 'Quit; so does Ctrl-C', run: ({ui}) => ui.host.quit()},
];

const ownKeys = ({frame: {screen}, host}: Shell): KeyBinding[] =>
  isList(screen) ? (screen.keys ?? []).filter(({demoOnly}) => !demoOnly || host.practice) : [];

export const bindingsFor = (ui: Shell): KeyBinding[] => [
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
  tab: 'Tab',
  'shift-tab': 'Shift-Tab',
};

export const keyText = ({keys}: Pick<KeyBinding, 'keys'>): string =>
  keys.length > 2 ? `${keys[0]}-${keys.at(-1)}` : keys.map(key => KEY_NAMES[key] ?? key).join(' ');

export const MOVE_KEYS = [
  {keys: ['↑ ↓ j k'], label: 'Move by a row'},
  {keys: ['PgUp PgDn'], label: 'Move by a page'},
  {keys: ['g G'], label: 'Go to the first or the last row'},
];

function helpLines(ui: Shell): Line[] {
  const lines = (bindings: Pick<KeyBinding, 'keys' | 'label'>[]): Line[] =>
    bindings.map(binding => [bold(`${keyText(binding)} `.padEnd(14)), binding.label]);
  return [
    [dim('A write always shows its plan first: y goes ahead, n cancels.')],
    ...section(`Keys of ${ui.frame.screen.title}`, lines(ownKeys(ui))),
    ...section('Every list', lines([...MOVE_KEYS, ...LIST_KEYS])),
    ...section('Everywhere', lines(GLOBAL_KEYS)),
  ];
}
