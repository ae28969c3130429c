// What the UI's watch has found: the changes of access since it was opened, and the paths to cluster-admin.

import {throttle} from 'es-toolkit';
import {processScheduler, type Scheduler} from '../../src/app/scheduler.ts';
import {watchAccess} from '../../src/app/watch.ts';
import {severityRank} from '../../src/core/finding.ts';
import type {Gap} from '../../src/core/query.ts';
import type {Session} from '../../src/core/session.ts';
import type {WatchEvent} from '../../src/domain/changes/schema.ts';
import {blindFromTheStart} from '../../src/domain/changes/sight.ts';
import type {NumberedEvent} from '../../src/domain/changes/timeline.ts';
import type {Search} from '../../src/domain/escalation/search.ts';
import {type Ref, refText} from '../../src/kube/ref.ts';

const MOST_KEPT = 2000;
/** In milliseconds. The first change after a quiet spell is drawn at once. */
const BETWEEN_REDRAWS = 1000;

export class Timeline {
  readonly events: NumberedEvent[] = [];
  /** What has come since the timeline was last looked at. */
  unseen: {count: number; worst: NumberedEvent} | undefined;
  search: Search | undefined;
  private readonly redraw: (() => void) & {cancel(): void};
  private stopping: AbortController | undefined;

  constructor(
    private readonly session: Session,
    onChange: () => void,
    private readonly scheduler: Scheduler = processScheduler,
  ) {
    this.redraw = throttle(onChange, BETWEEN_REDRAWS);
  }

  start(onFailure: (error: unknown) => void): void {
    if (this.stopping) return;
    this.stopping = new AbortController();
    const watcher = {
      onBegun: (gaps: Gap[]) => this.noteGaps(gaps),
      onEvent: (event: WatchEvent) => this.alert(this.record(event)),
      onSearch: (search: Search | undefined) => this.useSearch(search),
    };
    watchAccess(this.session, watcher, this.stopping.signal, this.scheduler).catch(onFailure);
  }

  giveWay(): void {
    this.scheduler.giveWay();
  }

  stop(): void {
    this.stopping?.abort();
    this.redraw.cancel();
  }

  /** What the user has just written is no news to them, unless it is serious. */
  clearAlertAbout(written: readonly Ref[]): void {
    if (this.unseen?.worst.severity !== 'medium') return;
    const own = new Set(written.map(refText));
    const alerting = this.events.slice(-this.unseen.count).filter(({severity}) => severity !== 'low');
    if (alerting.every(({object}) => own.has(refText(object)))) this.unseen = undefined;
  }

  private record(event: WatchEvent): NumberedEvent {
    const numbered = {...event, number: (this.events.at(-1)?.number ?? 0) + 1};
    this.events.push(numbered);
    if (this.events.length > MOST_KEPT) this.events.shift();
    return numbered;
  }

  /** What could never be read is no news for the header, but the timeline must not pass for complete. */
  private noteGaps(gaps: Gap[]): void {
    for (const event of blindFromTheStart(gaps, this.session.context, this.session.now())) this.record(event);
  }

  private alert(event: NumberedEvent): void {
    const {count = 0, worst = event} = this.unseen ?? {};
    const isWorst = severityRank(event.severity) <= severityRank(worst.severity);
    this.unseen = {count: count + 1, worst: isWorst ? event : worst};
    this.redraw();
  }

  private useSearch(search: Search | undefined): void {
    if (search === this.search) return;
    this.search = search;
    this.redraw();
  }
}
