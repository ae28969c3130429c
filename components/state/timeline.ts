// What the UI's watch has found: the changes of access since it was opened, and the paths to cluster-admin.

import {setTimeout as sleep} from 'node:timers/promises';
import {gapAfterSlice, WAITS} from '../../src/app/pace.ts';
import {watchAccess} from '../../src/app/watch.ts';
import {severityRank} from '../../src/core/finding.ts';
import type {Session} from '../../src/core/session.ts';
import type {NumberedEvent} from '../../src/domain/changes/timeline.ts';
import type {Search} from '../../src/domain/escalation/search.ts';

const MOST_KEPT = 2000;
/** In milliseconds. */
const BETWEEN_REDRAWS = 200;

export class Timeline {
  readonly events: NumberedEvent[] = [];
  /** What has come since the timeline was last looked at. */
  unseen: {count: number; worst: NumberedEvent} | undefined;
  search: Search | undefined;
  private lastKey = 0;
  private redraw: NodeJS.Timeout | undefined;
  private stopping: AbortController | undefined;

  constructor(
    private readonly session: Session,
    private readonly onChange: () => void,
  ) {}

  start(onFailure: (error: unknown) => void): void {
    if (this.stopping) return;
    this.stopping = new AbortController();
    const onEvent = (event: Omit<NumberedEvent, 'number'>): void => {
      const numbered = {...event, number: (this.events.at(-1)?.number ?? 0) + 1};
      if (this.events.push(numbered) > MOST_KEPT) this.events.shift();
      const {count = 0, worst = numbered} = this.unseen ?? {};
      this.unseen = {
        count: count + 1,
        worst: severityRank(event.severity) <= severityRank(worst.severity) ? numbered : worst,
      };
      this.changed();
    };
    const onSearch = (search: Search | undefined): void => {
      this.search = search;
      this.changed();
    };
    watchAccess(
      this.session,
      {onEvent, onSearch, pause: () => this.pause(), sinceKey: () => Date.now() - this.lastKey},
      this.stopping.signal,
    ).catch(onFailure);
  }

  giveWay(): void {
    this.lastKey = Date.now();
  }

  /** While keys keep coming, the watch does next to nothing. */
  private async pause(): Promise<void> {
    const longest = Date.now() + WAITS.cheap.longest;
    const held = (): number => Math.min(this.lastKey + WAITS.cheap.pause, longest) - Date.now();
    do await sleep(Math.max(1, held(), gapAfterSlice(Date.now() - this.lastKey)));
    while (held() > 0);
  }

  private changed(): void {
    this.redraw ??= setTimeout(() => {
      this.redraw = undefined;
      this.onChange();
    }, BETWEEN_REDRAWS);
  }

  stop(): void {
    this.stopping?.abort();
    clearTimeout(this.redraw);
  }
}
