// What a pane is made of, and what its keys may do.

import type {DemoControls} from '../../src/app/demo-controls.ts';
import type {PaneId} from '../../src/app/pane-ids.ts';
import type {Outcome} from '../../src/core/plan.ts';
import type {Planning} from '../../src/core/planning.ts';
import {type Query, query} from '../../src/core/query.ts';
import type {Session} from '../../src/core/session.ts';
import type {State} from '../../src/core/state.ts';
import type {Acceptance} from '../../src/domain/audit/accepted.ts';
import type {StateAt} from '../../src/domain/changes/access-changes.ts';
import type {Manifest} from '../../src/kube/ref.ts';
import type {Line} from '../../src/text/line.ts';
import type {Listing, Rows} from '../../src/text/listing.ts';
import type {Timeline} from './timeline.ts';

/** `rows` is the marked rows, or else the selected one. */
export type KeyContext<R> = {ui: Ui; row: R | undefined; rows: R[]};

/** Drives dispatch, the footer, help and docs/keys.md. */
export type KeyBinding<R = unknown> = {
  keys: string[];
  label: string;
  /** Its word in the footer. */
  hint?: string;
  /** It starts a write, so it is off without a cluster and in read-only mode. */
  writes?: true;
  demoOnly?: true;
  whyNot?(context: KeyContext<R>): string | undefined;
  run(context: KeyContext<R> & {key: string}): unknown;
};

/** For the few screens that other code has to recognise. */
export type ScreenId = 'help' | 'timeline' | 'join';

/** The rows that fit, the place of the selected one among them, and the room for them and a header. */
export type RowsInView<R = unknown> = {rows: R[]; selected: number; width: number; height: number};
/** Each row is one line, or several where the height allows it. */
export type Drawing = {header: Line; rows: Line[][]};
/** A small panel of two lines above a list. */
export type Figure = {title: string; lines: Line[]};

export type ListScreen<R = unknown> = {
  id?: ScreenId;
  title: string;
  listing: Listing<R>;
  keys?: KeyBinding<R>[];
  /** What Enter does, where that is more than showing the details. */
  onEnter?(row: R, ui: Ui): void;
  startAt?(rows: R[]): R | undefined;
  /** The same screen for another namespace, where that takes more than leaving rows out. */
  within?(namespace: string | undefined): ListScreen<R>;
  /** Draws the rows, in place of the table. */
  draw?(inView: RowsInView<R>, ui: Ui): Drawing;
  /** Its few rows are one picture, so the details give way to them. */
  showsEveryRow?: true;
  /** These take the place of the listing's details, and of the name of the row's object. */
  detail?(row: R, ui: Ui): Line[];
  detailTitle?(row: R, ui: Ui): string;
  /** `value` is undefined until the listing has one. */
  figures?(value: Rows<R> | undefined): Figure[];
};
export type TextScreen = {id?: ScreenId; title: string; query: Query<Line[]>; keys?: KeyBinding[]};
export type Screen = ListScreen | TextScreen;

export const isList = (screen: Screen): screen is ListScreen => 'listing' in screen;

export const fixedText = (title: string, lines: Line[]): TextScreen => ({
  title,
  query: query({needs: [], run: () => lines}),
});

export type Sorting = {title: string; descending: boolean};

export type Frame = {
  screen: Screen;
  /** What -n or -A said for this screen alone. */
  scope?: {namespace: string | undefined};
  filter: string;
  sorting?: Sorting;
  selected?: string;
  /** Where the selection was, for when its row goes. */
  position: number;
  /** An object to select as soon as its row shows. */
  seeking?: string;
  marks: ReadonlySet<string>;
  inDetail: boolean;
  scroll: number;
};

export type Navigation = {pane: PaneId; stacks: Record<PaneId, Frame[]>; namespace?: string};

export type NavigationMove =
  | {to: 'pane'; pane: PaneId; screen?: Screen; seeking?: string}
  | {to: 'push' | 'replace'; screen: Screen}
  | {to: 'back'}
  | {to: 'scope'; namespace: string | undefined}
  | {to: 'change'; frame: Partial<Frame>};

export type Pane = {id: PaneId; open(host: Host, session: Session): ListScreen};

/** Prompts with the same label share a history. */
export type Prompt = {
  label: string;
  example?: string;
  text?: string;
  /** Pasted line breaks are kept. Otherwise they become spaces. */
  keepsLines?: boolean;
  /** Candidates for the last word. */
  complete?(words: string[]): readonly string[];
  /** Only the filter has this, since it acts while it is typed. */
  onChange?(text: string): void;
  onCancel?(): void;
  onSubmit(text: string): unknown;
};

/** Something that `:` runs by name. `text` is the rest of the line. */
export type UiCommand = {
  name: string;
  /** With one, it asks for the rest of the line when that is left out. */
  example?: string;
  takesPastedText?: boolean;
  needsLog?: boolean;
  /** It is known only so that `:` can say where it works. */
  isShellOnly?: boolean;
  writes?: boolean;
  complete?(ui: Ui, words: string[]): readonly string[];
  run(ui: Ui, text: string): unknown;
};

/** What the UI needs from outside: it touches no file and no client itself. */
export type Host = {
  session: Session;
  pane?: PaneId;
  filter?: string;
  namespace?: string;
  accepted?: Acceptance[];
  demo?: DemoControls;
  commands: UiCommand[];
  contexts(): string[];
  connect(context: string): Promise<Session>;
  /** The UI has stdin, and no shell has expanded a `~` that was typed there. */
  pathOf(typed: string): string;
  readManifests(path: string, namespace?: string): Promise<Manifest[]>;
  readSnapshot(path: string): Promise<StateAt & {state: State}>;
  saveSnapshot(session: Session): Promise<string>;
  lastSnapshot(session: Session): string | undefined;
  /** Returns the path of a new file that only I can read. */
  saveKubeconfig(name: string, text: string): string;
  saveHandover(page: string): string;
  copy(text: string): void;
  suspend(): void;
  quit(): void;
};

export type Ui = {
  readonly host: Host;
  readonly session: Session;
  readonly namespace: string | undefined;
  readonly navigation: Navigation;
  readonly frame: Frame;
  /** The open list's rows as shown, and the position of the selected one: -1 when it has gone while in detail. */
  readonly list: {rows: unknown[]; position: number};
  readonly timeline: Timeline;
  go(move: NavigationMove): void;
  open<R>(screen: ListScreen<R> | TextScreen): void;
  prompt(prompt: Prompt): void;
  /** A line above the footer, until the next key. */
  tell(line: Line): void;
  /** A panel under the list, until the next key. */
  report(lines: Line[]): void;
  /** Asks y/n about something that is no Plan. */
  confirm(title: string, lines: Line[]): Promise<boolean>;
  /** Holds the keys while a task runs; Esc gives it up, and then nothing is returned. */
  wait<T>(label: string, task: Promise<T>): Promise<T | undefined>;
  /** Plan, confirm, apply. Resolves to the outcomes, or to none if it was not confirmed. */
  write(planning: Planning, report?: 'on a screen'): Promise<Outcome[]>;
  switchTo(context: string): Promise<void>;
};

export const needsRow = ({rows}: KeyContext<unknown>): string | undefined =>
  rows.length > 0 ? undefined : 'no row is selected';
