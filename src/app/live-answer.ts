// Keeps one Query answered, off the key path: it runs in short slices, and the last answer stays up meanwhile.

import {type Answer, answering, kindsOf, type Query} from '../core/query.ts';
import type {Source} from '../core/session.ts';
import type {Slice, State} from '../core/state.ts';
import {messageOf} from '../util/failure.ts';
import type {Work} from '../util/work.ts';
import {gapAfterSlice, isCostly, restAfter, SLICE, WAITS} from './pace.ts';

/** In milliseconds: long enough for a key's frame to be drawn. */
const WAY_FOR_A_KEY = 15;
const WHILE_LOADING = 250;
const UNTIL_A_WRITE_SHOWS = 3000;

type Viewer<T> = {
  /** Whatever showing a new value takes, so that it too is done in slices. */
  prepare(value: T): Work<unknown>;
  onChange(): void;
};

export class LiveAnswer<T> {
  answer: Answer<T> | undefined;
  error: string | undefined;
  /** A newer answer has been on its way for long enough to say so. */
  updating = false;
  /** The answer rests on everything that the query reads, and is no draft. */
  settled = false;
  private inputs: Slice<unknown>[] = [];
  private work: Work<Answer<T>, Answer<T>> | undefined;
  private drafted = false;
  private due = false;
  private spent = 0;
  private restUntil = 0;
  private lastKey = Number.NEGATIVE_INFINITY;
  /** Until the first answer has settled, nothing waits. */
  private waits: {pause: number; longest: number} | undefined;
  private renewBy: number | undefined;
  private hurryUntil = 0;
  private timer: NodeJS.Timeout | undefined;
  private stops: (() => void)[] = [];

  constructor(
    private readonly source: Source,
    private readonly query: Query<T>,
    private readonly viewer: Viewer<T>,
  ) {}

  start(): void {
    if (this.stops.length > 0) return;
    const refresh = (): void => {
      this.due = true;
      this.check();
    };
    const clock = this.query.every ? setInterval(refresh, this.query.every) : undefined;
    this.stops = [this.source.subscribe(() => this.schedule()), () => clearInterval(clock)];
    this.restUntil = this.renewBy = 0;
    refresh();
  }

  stop(): void {
    for (const stop of this.stops.splice(0)) stop();
    clearTimeout(this.timer);
    this.timer = undefined;
    this.work = undefined;
  }

  private heldUntil(): number {
    if (performance.now() < this.hurryUntil) return 0;
    const {lastKey, waits: {pause, longest} = {pause: 0, longest: 0}} = this;
    this.renewBy ??= performance.now() + longest;
    return Math.max(lastKey + WAY_FOR_A_KEY, Math.min(lastKey + pause, this.renewBy));
  }

  private schedule(): void {
    const wait = (): number =>
      performance.now() < this.hurryUntil ? 0 : Math.max(this.restUntil, this.heldUntil()) - performance.now();
    this.timer ??= setTimeout(
      () => {
        this.timer = undefined;
        if (wait() > 1) this.schedule();
        else this.check();
      },
      Math.max(0, wait()),
    );
  }

  private check(): void {
    // A run that gives drafts has cached its progress, so it is better started again than finished.
    if (this.work && !this.drafted) return;
    this.attempt(() => {
      const state = this.source.state();
      const kinds = kindsOf(this.query, state);
      const loading = this.query.needs.some(kind => state[kind].coverage.is === 'loading');
      this.source.watch(loading ? this.query.needs : kinds);
      const inputs = kinds.map(kind => state[kind]);
      if (!this.due && inputs.length === this.inputs.length && inputs.every((slice, at) => slice === this.inputs[at])) {
        this.renewBy = undefined;
        return;
      }
      this.due = false;
      this.inputs = inputs;
      this.begin(this.working(state));
    });
  }

  private begin(work: Work<Answer<T>, Answer<T>>): void {
    this.work = work;
    this.drafted = false;
    this.spent = 0;
    this.advance(work);
  }

  private *working(state: State): Work<Answer<T>, Answer<T>> {
    return yield* this.prepared(yield* answering(this.query, state, this.source.now()));
  }

  private *prepared(answer: Answer<T>): Work<Answer<T>> {
    yield* this.viewer.prepare(answer.value);
    return answer;
  }

  prepareAgain(): void {
    const {answer, work} = this;
    this.renewBy = 0;
    if (answer && !work) this.attempt(() => this.begin(this.prepared(answer)));
  }

  /** What the user has just written is shown without rest or wait. */
  hurry(): void {
    this.hurryUntil = performance.now() + UNTIL_A_WRITE_SHOWS;
    clearTimeout(this.timer);
    this.timer = undefined;
    if (this.stops.length > 0) this.schedule();
  }

  /** Holds the work back for a moment. */
  giveWay(): void {
    this.lastKey = performance.now();
  }

  private resume(work: Work<Answer<T>, Answer<T>>): void {
    if (this.work !== work) return;
    const wait = this.heldUntil() - performance.now();
    if (wait > 1) setTimeout(() => this.resume(work), wait);
    else this.attempt(() => this.advance(work));
  }

  private advance(work: Work<Answer<T>, Answer<T>>): void {
    const began = performance.now();
    let step = work.next();
    while (!step.done && !step.value && performance.now() - began < SLICE) step = work.next();
    this.spent += performance.now() - began;
    const updating = !step.done && isCostly(this.spent);
    const changed = step.value !== undefined || updating !== this.updating;
    this.updating = updating;
    if (step.value) [this.answer, this.error] = [step.value, undefined];
    if (step.value) this.settled = step.done === true && !this.inputs.some(({coverage}) => coverage.is === 'loading');
    if (step.done) {
      this.work = undefined;
      this.renewBy = undefined;
      if (this.settled && this.waits !== WAITS.costly) this.waits = isCostly(this.spent) ? WAITS.costly : WAITS.cheap;
      const rest = this.drafted ? 0 : restAfter(this.spent);
      this.restUntil = performance.now() + (this.settled ? rest : Math.min(rest, WHILE_LOADING));
      // The state may have moved on during a long run.
      if (this.spent >= SLICE) this.schedule();
    } else {
      this.drafted ||= step.value !== undefined;
      const isRenewal = this.waits && this.renewBy !== 0 && began >= this.hurryUntil;
      const gap = isRenewal ? gapAfterSlice(began - this.lastKey) : 0;
      if (gap > 0) setTimeout(() => this.resume(work), gap);
      else setImmediate(() => this.resume(work));
    }
    if (changed) this.viewer.onChange();
  }

  private attempt(task: () => void): void {
    try {
      task();
    } catch (error) {
      [this.work, this.answer, this.error] = [undefined, undefined, messageOf(error)];
      this.viewer.onChange();
    }
  }
}
