// What no single object shows: paths to cluster-admin that open or close, and webhooks that break or recover.
import type {Update} from '../../core/session.ts';
import type {State} from '../../core/state.ts';
import {rfc3339} from '../../kube/certificates.ts';
import type {Binding, Subject} from '../../kube/objects.ts';
import {type Ref, refText} from '../../kube/ref.ts';
import {each, filterEach, type Work} from '../../util/work.ts';
import {faultsOf} from '../admission/faults.ts';
import {hookId, type WebhookEntry, webhooksOf} from '../admission/hooks.ts';
import {HEALTH_KINDS} from '../admission/problems.ts';
import {isRelevant} from '../escalation/holder.ts';
import {ALL_PATH_KINDS} from '../escalation/kinds.ts';
import type {Chain} from '../escalation/moves.ts';
import {isDirect} from '../escalation/paths.ts';
import {type Search, searching} from '../escalation/search.ts';
import {type Bound, principals} from '../rbac/grants.ts';
import {shortText} from '../rbac/subjects.ts';
import {chainChange} from './access-changes.ts';
import type {GrantIndex} from './grant-index.ts';
import type {WatchEvent} from './schema.ts';

export type Found = Omit<WatchEvent, 'time' | 'change'>;

/** Being cluster-admin outright is told by the grant itself. */
const pathEvent = (subject: Subject, chain: Chain, opened: boolean, object?: Ref): Found[] =>
  (isDirect(chain) ? [] : chainChange(subject, chain, opened)).map(({change: what, severity, message, bindings}) => ({
    what,
    severity,
    object: object ?? subject,
    message: `${shortText(subject)} ${message}`,
    subject,
    bindings,
  }));

export class Consequences {
  search: Search | undefined;
  private reaching = new Map<string, {subject: Subject; chain: Chain}>();
  private broken: Map<string, {hook: WebhookEntry; cause: string}> | undefined;
  private readonly due = {paths: true, hooks: true};

  get isDue(): boolean {
    return this.due.paths || this.due.hooks;
  }

  /** Most bindings give nothing that an escalation uses, and call for no new search. */
  mayFollowFrom(update: Update, grants: GrantIndex): void {
    const isAmong = (kinds: readonly string[]): boolean => kinds.includes(update.kind);
    const binding = 'item' in update && isAmong(['roleBindings', 'clusterRoleBindings']) && (update.item as Binding);
    this.due.paths ||= binding ? isRelevant(grants.roleOf(binding)) : isAmong(ALL_PATH_KINDS);
    this.due.hooks ||= isAmong(HEALTH_KINDS);
  }

  /** At once, by the last search, so that a path which is open for a moment is told too. */
  ofGrants(subject: Subject, bound: Bound[], object: Ref): Found[] {
    if (this.reaching.has(refText(subject)) || !bound.some(({role}) => isRelevant(role))) return [];
    const chain = this.search?.chainOfGrants(bound);
    if (!chain) return [];
    this.reaching.set(refText(subject), {subject, chain});
    this.due.paths = true;
    return pathEvent(subject, chain, true, object);
  }

  private *paths(state: State, now: number): Work<Found[]> {
    const search = yield* searching(state, now);
    const reaching: typeof this.reaching = new Map();
    yield* each(principals(state).values, ({subject}) => {
      const chain = search.chainOf(subject);
      if (chain) reaching.set(refText(subject), {subject, chain});
    });
    const [before, isFirst] = [this.reaching, !this.search];
    [this.search, this.reaching] = [search, reaching];
    if (isFirst) return [];
    const opened = yield* filterEach(reaching, ([key]) => !before.has(key));
    const closed = yield* filterEach(before, ([key]) => !reaching.has(key));
    return [
      ...opened.flatMap(([, {subject, chain}]) => pathEvent(subject, chain, true)),
      ...closed.flatMap(([, {subject, chain}]) => pathEvent(subject, chain, false)),
    ];
  }

  private hooks(state: State, now: number): Found[] {
    const hooks = new Map(webhooksOf(state).map(hook => [hookId(hook), hook]));
    const before = this.broken;
    const broken = new Map(
      [...hooks].flatMap(([id, hook]) =>
        faultsOf(hook, state, now)
          .slice(0, 1)
          .map(({cause}) => [id, {hook, cause}] as const),
      ),
    );
    this.broken = broken;
    if (!before) return [];
    return [
      ...[...broken]
        .filter(([id]) => !before.has(id))
        .map(
          ([, {hook, cause}]): Found => ({
            what: 'webhook-broken',
            severity: hook.failurePolicy === 'Fail' ? 'critical' : 'high',
            object: hook.ref,
            message: `${hook.name} cannot be called, and fails ${hook.failurePolicy === 'Fail' ? 'closed' : 'open'}: ${cause}`,
          }),
        ),
      ...[...before]
        .filter(([id]) => hooks.has(id) && !broken.has(id))
        .map(
          ([, {hook}]): Found => ({
            what: 'webhook-recovered',
            severity: 'low',
            object: hook.ref,
            message: `${hook.name} can be called again`,
          }),
        ),
    ];
  }

  /** What has followed since the last call. The first call only takes note. */
  *since(state: State, now: number): Work<WatchEvent[]> {
    const {paths, hooks} = this.due;
    Object.assign(this.due, {paths: false, hooks: false});
    const found = [...(hooks ? this.hooks(state, now) : []), ...(paths ? yield* this.paths(state, now) : [])];
    const changes: Record<string, WatchEvent['change']> = {'path-opened': 'added', 'path-closed': 'removed'};
    return found.map(event => ({time: rfc3339(now), change: changes[event.what] ?? 'changed', ...event}));
  }
}
