// The UI's state, outside React, so that each key of a burst sees what the one before it did.

import {LiveAnswer} from '../../src/app/live-answer.ts';
import {PANE_IDS} from '../../src/app/pane-ids.ts';
import {TYPING_PAUSE} from '../../src/app/scheduler.ts';
import {type Outcome, succeeded} from '../../src/core/plan.ts';
import type {Planning} from '../../src/core/planning.ts';
import type {Session} from '../../src/core/session.ts';
import {maskCredentials} from '../../src/kube/credentials-in-text.ts';
import {refText} from '../../src/kube/ref.ts';
import {bullets} from '../../src/text/blocks.ts';
import {bad, type Line, warn} from '../../src/text/line.ts';
import type {Rows} from '../../src/text/listing.ts';
import {messageOf} from '../../src/util/failure.ts';
import {finish, type Work} from '../../src/util/work.ts';
import {PANES} from '../panes/index.ts';
import type {ConfirmDialog, Dialog, Viewport} from './dialog.ts';
import {frameFor, navigate, topOf} from './navigation.ts';
import {
  type Frame,
  fixedText,
  type Host,
  isList,
  type KeyContext,
  type Navigation,
  type NavigationMove,
  type Prompt,
  type Screen,
  type Ui,
} from './screen.ts';
import {Timeline} from './timeline.ts';
import {positionOf, visibleRows} from './visible-rows.ts';
import {runWrite} from './write-flow.ts';

/** An alert counts as seen when a key is pressed after it has been on screen for this many milliseconds. */
const TIME_TO_READ = 5000;

export class Controller implements Ui {
  session!: Session;
  navigation!: Navigation;
  timeline!: Timeline;
  dialog: Dialog | undefined;
  message: Line | undefined;
  reported: Line[] | undefined;
  reportScroll = 0;
  viewport: Viewport = {page: 10, top: 0, furthest: 0};
  /** The first row that the list showed when it last had the focus. */
  firstRow = 0;
  revision = 0;
  private lastKeyAt = Number.NEGATIVE_INFINITY;
  private alertShown: {event: unknown; since: number} | undefined;
  private answers = new Map<Screen, LiveAnswer<unknown>>();
  private readonly histories = new Map<string, string[]>();
  private readonly listeners = new Set<() => void>();
  private cleanups: (() => void)[] = [];
  private writing: Promise<unknown> = Promise.resolve();

  constructor(readonly host: Host) {
    this.attach(host.session);
    if (host.filter) this.go({to: 'change', frame: {filter: host.filter}});
  }

  get frame(): Frame {
    return topOf(this.navigation);
  }

  get namespace(): string | undefined {
    return (this.frame.scope ?? this.navigation).namespace;
  }

  get live(): LiveAnswer<unknown> | undefined {
    return this.answers.get(this.frame.screen);
  }

  /** The open list's whole answer, before it is scoped, sorted and filtered. */
  get listed(): Rows<unknown> | undefined {
    return isList(this.frame.screen) ? (this.live?.answer?.value as Rows<unknown> | undefined) : undefined;
  }

  get list(): Ui['list'] {
    const {frame, listed: value} = this;
    if (!isList(frame.screen) || !value) return {rows: [], position: -1};
    const {format} = frame.screen.listing;
    const rows = finish(visibleRows(value, format, frame, this.namespace, this.session.now()));
    const found = positionOf(rows, format, frame);
    return {rows, position: found >= 0 || frame.inDetail ? found : Math.min(frame.position, rows.length - 1)};
  }

  /** Does in slices what showing a list's value takes, and again if a key changes that meanwhile. */
  private *preparing(value: unknown): Work<void> {
    const wanted = (): string =>
      JSON.stringify([this.frame.filter, this.frame.sorting, this.namespace, this.isFiltering]);
    for (let done: string | undefined; done !== wanted(); ) {
      const {frame, namespace, session} = this;
      done = wanted();
      if (isList(frame.screen))
        yield* visibleRows(
          value as Rows<unknown>,
          frame.screen.listing.format,
          frame,
          namespace,
          session.now(),
          this.isFiltering,
        );
    }
  }

  /** False once the UI has ended, and while it changes its cluster. */
  private get isAttached(): boolean {
    return this.cleanups.length > 0;
  }

  private get isFiltering(): boolean {
    return this.dialog?.is === 'prompt' && this.dialog.prompt.onChange !== undefined;
  }

  get keyContext(): KeyContext<unknown> {
    const {rows, position} = this.list;
    const {screen, marks} = this.frame;
    const row = rows[position];
    if (!isList(screen) || marks.size === 0) return {ui: this, row, rows: row === undefined ? [] : [row]};
    return {ui: this, row, rows: (this.listed?.rows ?? []).filter(each => marks.has(screen.listing.format.id(each)))};
  }

  readonly subscribe = (listener: () => void): (() => void) => {
    this.listeners.add(listener);
    return () => this.listeners.delete(listener);
  };

  readonly changed = (): void => {
    this.revision++;
    for (const listener of this.listeners) listener();
  };

  /** For what changes by itself. A key would have to wait for that frame, and its own frame shows the change too. */
  readonly changedUnlessTyping = (): void => {
    if (performance.now() - this.lastKeyAt > TYPING_PAUSE) this.changed();
  };

  /** Call it for each key, so that nothing else holds up its frame. */
  giveWay(): void {
    this.lastKeyAt = performance.now();
    this.live?.giveWay();
    this.timeline.giveWay();
  }

  private attach(session: Session): void {
    const stacks = Object.fromEntries(
      PANES.map(pane => [pane.id, [frameFor(pane.open(this.host, session))]]),
    ) as Navigation['stacks'];
    const first = this.navigation === undefined;
    this.session = session;
    const timeline = new Timeline(session, () => this.timelineChanged());
    this.timeline = timeline;
    this.navigation = {pane: this.navigation?.pane ?? this.host.pane ?? PANE_IDS[0], stacks};
    if (first && this.host.namespace)
      this.navigation = navigate(this.navigation, {to: 'scope', namespace: this.host.namespace});
    if (session.warnings?.length) this.reported = bullets(session.warnings.map(warn), warn('! '));
    let about: unknown[] = [];
    const redrawHeader = (): void => {
      const {version, self, log} = session.state();
      const now = [version, self, log, session.log?.progress()];
      if (now.some((part, at) => part !== about[at])) this.changed();
      about = now;
    };
    this.cleanups = [() => timeline.stop(), session.subscribe(redrawHeader)];
    this.openAnswers();
    session.watch(['version', 'self', 'log']);
  }

  private detach(): void {
    if (this.dialog?.is === 'confirm') this.dialog.decide(false);
    if (this.dialog?.is === 'wait') this.dialog.giveUp();
    for (const cleanup of this.cleanups.splice(0)) cleanup();
    for (const answer of this.answers.values()) answer.stop();
    this.answers.clear();
    this.dialog = this.message = this.reported = undefined;
  }

  /** A write that has been sent is seen through, so that it is verified and logged. Resolves to its report. */
  async close(): Promise<Line[]> {
    this.detach();
    await this.writing.catch(() => {});
    return this.reported ?? [];
  }

  /** Only the open screen runs. Those under it keep their last answer, so that going back is instant. */
  private openAnswers(): void {
    const {screen} = this.frame;
    const stack = this.navigation.stacks[this.navigation.pane];
    for (const [other, answer] of this.answers) {
      if (other !== screen) answer.stop();
      if (!stack.some(frame => frame.screen === other)) this.answers.delete(other);
    }
    const answer =
      this.answers.get(screen) ??
      new LiveAnswer<unknown>(this.session, isList(screen) ? screen.listing : screen.query, {
        prepare: value => this.preparing(value),
        onChange: () => this.answered(),
      });
    this.answers.set(screen, answer);
    answer.start();
  }

  private answered(): void {
    if (this.live?.settled) {
      this.pinSelection();
      // Only now, so that the open pane's kinds load first.
      if (this.isAttached) this.timeline.start(error => this.guarded(() => Promise.reject(error)));
    }
    this.changed();
  }

  private pinSelection(): void {
    const {screen, seeking, selected, filter} = this.frame;
    const {rows, position} = this.list;
    if (!isList(screen) || rows[position] === undefined) return;
    const {format} = screen.listing;
    const isSought = (row: unknown): boolean =>
      [format.ref?.(row)].some(ref => ref && refText(ref) === seeking) || format.id(row) === seeking;
    let wanted: unknown;
    if (seeking) wanted = rows.find(isSought);
    else if (selected === undefined && !filter) wanted = screen.startAt?.(rows);
    const at = wanted === undefined ? position : rows.indexOf(wanted);
    this.navigation = navigate(this.navigation, {
      to: 'change',
      frame: {selected: format.id(rows[at]), position: at, seeking: undefined},
    });
  }

  go(move: NavigationMove): void {
    this.navigation = navigate(this.navigation, move);
    this.openAnswers();
    this.timelineChanged();
    this.answered();
  }

  open: Ui['open'] = screen => this.go({to: 'push', screen: screen as Screen});

  /** A confirmation that anything else replaces is cancelled. */
  show(dialog: Dialog | undefined): void {
    if (this.dialog?.is === 'confirm' && dialog?.is !== 'confirm') this.dialog.decide(false);
    this.dialog = dialog;
    this.changed();
  }

  prompt(prompt: Prompt): void {
    const history = this.histories.get(prompt.label) ?? [];
    this.histories.set(prompt.label, history);
    this.show({is: 'prompt', prompt, text: prompt.text ?? '', history, recalled: 0});
    if (this.isFiltering) this.live?.prepareAgain();
  }

  tell(line: Line): void {
    this.message = line;
    this.changed();
  }

  report(lines: Line[]): void {
    this.reported = lines;
    this.reportScroll = 0;
    this.changed();
  }

  confirm(title: string, lines: Line[]): Promise<boolean> {
    return new Promise(decide => this.show({is: 'confirm', title, lines, text: '', scroll: 0, drawn: false, decide}));
  }

  confirmationDrawn(dialog: ConfirmDialog): void {
    if (this.dialog === dialog) this.show({...dialog, drawn: true});
  }

  /** Called after each frame. */
  drawn(viewport: Viewport): void {
    this.viewport = viewport;
    this.firstRow = viewport.firstRow ?? this.firstRow;
    const event = this.timeline.unseen?.worst;
    if (event !== this.alertShown?.event) this.alertShown = event && {event, since: Date.now()};
  }

  clearSeenAlert(): void {
    const {alertShown, timeline} = this;
    if (alertShown && alertShown.event === timeline.unseen?.worst && Date.now() - alertShown.since >= TIME_TO_READ)
      timeline.unseen = undefined;
  }

  /** Changes raise no alert while their own list is open. */
  private timelineChanged(): void {
    if (this.frame.screen.id === 'timeline') this.timeline.unseen = undefined;
    this.changedUnlessTyping();
  }

  async wait<T>(label: string, task: Promise<T>): Promise<T | undefined> {
    let mine: Dialog | undefined;
    const givenUp = new Promise<undefined>(resolve => {
      mine = {is: 'wait', label, giveUp: () => resolve(undefined)};
    });
    this.show(mine);
    try {
      return await Promise.race([task, givenUp]);
    } finally {
      if (this.dialog === mine) this.show(undefined);
    }
  }

  async write(planning: Planning, report?: 'on a screen'): Promise<Outcome[]> {
    const writing = runWrite(this, planning, dialog => this.show(dialog));
    this.writing = writing;
    const outcomes = await writing;
    this.timeline.clearAlertAbout(outcomes.filter(succeeded).map(({step}) => step.target));
    if (outcomes.length > 0) this.live?.hurry();
    if (outcomes.length > 0 && this.isAttached) this.go({to: 'change', frame: {marks: new Set(), inDetail: false}});
    if (report && this.reported && this.isAttached) {
      const lines = this.reported;
      this.reported = undefined;
      this.open(fixedText('result', lines));
    }
    return outcomes;
  }

  async switchTo(context: string): Promise<void> {
    const session = await this.wait(`Connecting to ${context}`, this.host.connect(context));
    if (!session) return;
    this.detach();
    this.session.close();
    this.attach(session);
    this.changed();
  }

  /** Whatever a key sets off, a failure is a line on screen and never a crash. */
  guarded(task: () => unknown): void {
    const fail = (error: unknown): void => this.report([[bad(maskCredentials(messageOf(error)))]]);
    try {
      Promise.resolve(task()).catch(fail);
    } catch (error) {
      fail(error);
    }
  }
}
