// Turns the updates of a watch into changes of access, one update at a time.

import {isDeepStrictEqual} from 'node:util';
import type {Update} from '../../core/session.ts';
import {provesAbsence, type Slice, type State, sliceOf} from '../../core/state.ts';
import {rfc3339} from '../../kube/certificates.ts';
import type {Kind} from '../../kube/kinds.ts';
import type {Binding, Csr, Managed, Role} from '../../kube/objects.ts';
import {keyOf, type Named, refOf, refText, refTo} from '../../kube/ref.ts';
import {some} from '../../text/words.ts';
import {unique, when} from '../../util/collections.ts';
import {each, type Work} from '../../util/work.ts';
import {HOOK_KINDS} from '../admission/hooks.ts';
import {judgeIn} from '../csr/judge.ts';
import {stateOf} from '../csr/status.ts';
import {RBAC_KINDS, roleRefOf, scopePhrase} from '../rbac/grants.ts';
import {shortText} from '../rbac/subjects.ts';
import {rightsChanges} from './access-changes.ts';
import type {Found} from './consequences.ts';
import {Consequences} from './consequences.ts';
import {GrantIndex, isBinding} from './grant-index.ts';
import type {DiffKind} from './kinds.ts';
import {hookChanges, iamChanges, issuedCertificates, tokenChanges} from './object-changes.ts';
import type {Change, WatchEvent} from './schema.ts';

const TRACKED: readonly Kind[] = [...RBAC_KINDS, ...HOOK_KINDS, 'bootstrapTokens', 'accountTokens', 'csrs', 'awsAuth'];
const isOneOf = (kinds: readonly Kind[], kind: Kind): boolean => kinds.includes(kind);

type Edit<T = Named> = {kind: Kind; old?: T; current?: T};

const plain = ({change: what, severity, object, message}: Change): Found => ({what, severity, object, message});

export class Tracker {
  /** `read` is the last list that proved what is absent: beyond it, an object that appears may be an old one. */
  private readonly known = new Map<Kind, {items: Map<string, Named>; read: Slice<unknown>}>();
  private readonly grants = new GrantIndex();
  readonly consequences = new Consequences();

  *begin(state: State, now: number): Work<void> {
    for (const kind of TRACKED) {
      this.known.set(kind, {items: new Map(), read: sliceOf([], state[kind].coverage)});
      yield* each<Named>(state[kind].items.values(), current => this.note({kind, current}), 500);
    }
    yield* this.consequences.since(state, now);
  }

  private note({kind, old, current}: Edit): void {
    const items = this.known.get(kind)?.items;
    if (current) items?.set(keyOf(current), current);
    else if (old) items?.delete(keyOf(old));
    if (isOneOf(RBAC_KINDS, kind)) this.grants.replace(old as Role | undefined, current as Role | undefined);
  }

  private editsIn(update: Update): Edit[] {
    const {kind} = update;
    const known = this.known.get(kind);
    if (!known) return [];
    if ('item' in update)
      return [{kind, old: known.items.get(keyOf(update.item)), current: update.deleted ? undefined : update.item}];
    const {list} = update;
    const edits: Edit[] = [];
    for (const [key, current] of list.items) {
      const old = known.items.get(key);
      if (!old && known.read.coverage.is !== 'absent' && !provesAbsence(known.read, current.namespace))
        this.note({kind, current});
      else if (old !== current) edits.push({kind, old, current});
    }
    for (const [key, old] of known.items)
      if (!list.items.has(key) && provesAbsence(list, old.namespace)) edits.push({kind, old});
    if (list.coverage.is === 'loaded' || list.coverage.is === 'partial') known.read = sliceOf([], list.coverage);
    return edits;
  }

  private grantsChanged(edit: Edit<Role | Binding>, state: State<DiffKind>): Found[] {
    const items = [edit.old ?? [], edit.current ?? []].flat();
    const subjects = this.grants.subjectsTouchedBy(items);
    const before = {...state, ...this.grants.around(subjects)};
    this.note(edit);
    const after = {...state, ...this.grants.around(subjects)};
    const object = refOf(items[0] as Role | Binding);
    return subjects.flatMap(subject => {
      const changes = rightsChanges(before, after, subject);
      const told = changes.map(({change: what, severity, details, bindings = []}): Found => {
        const item = (what === 'lost' ? items[0] : items.at(-1)) as Role | Binding;
        const role = isBinding(item) ? roleRefOf(item) : object;
        const held = isBinding(item) ? refText(role) : `rights of ${refText(role)}`;
        const message = `${shortText(subject)} ${what} ${held} ${some(unique(bindings.map(({namespace}) => scopePhrase(namespace))), 2)}: ${some(details, 2)}, through ${some(unique(bindings.map(refText)), 2)}`;
        return {what, severity, object, message, subject, role, bindings};
      });
      return changes.length > 0
        ? [...told, ...this.consequences.ofGrants(subject, this.grants.boundTo(subject), object)]
        : [];
    });
  }

  private *requestChanged({old, current}: Edit<Csr>, state: State<DiffKind>, now: number): Work<Found[]> {
    if (!current) return [];
    if (old || stateOf(current) !== 'pending')
      return (yield* issuedCertificates({csrs: sliceOf(old ? [old] : [])}, state, now, [current])).map(change => ({
        ...plain(change),
        message: `a certificate was issued for ${change.message}`,
      }));
    const {verdict, reasons} = judgeIn(state, now)(current);
    return when(verdict === 'dangerous', {
      what: 'request-dangerous',
      severity: 'high',
      object: refTo('CertificateSigningRequest', current),
      message: `a dangerous request ${current.name} from ${current.username}: ${reasons[0]?.text}`,
    });
  }

  private *changed(edit: Edit, state: State<DiffKind>, now: number): Work<Found[]> {
    const {kind, old, current} = edit;
    if (isOneOf(RBAC_KINDS, kind)) return this.grantsChanged(edit as Edit<Role>, state);
    const hooks = () => ({
      ...state,
      ...Object.fromEntries(HOOK_KINDS.map(each => [each, sliceOf(this.known.get(each)?.items.values() ?? [])])),
    });
    const hooksBefore = isOneOf(HOOK_KINDS, kind) && hooks();
    this.note(edit);
    if (hooksBefore) return hookChanges(hooksBefore, hooks()).map(plain);
    if (kind === 'csrs') return yield* this.requestChanged(edit as Edit<Csr>, state, now);
    const none = sliceOf<never>([]);
    const just = (item?: Named) => ({
      ...state,
      bootstrapTokens: none,
      accountTokens: none,
      awsAuth: none,
      [kind]: sliceOf(item ? [item] : []),
    });
    return [
      ...tokenChanges(just(old), just(current), now).map(plain),
      ...iamChanges(just(old), just(current)).map(change => ({
        ...plain(change),
        message: `aws-auth ${change.change} ${change.message}`,
      })),
    ];
  }

  /** `state` may lag behind the update; it is only the background that a request is judged against. */
  *eventsOf(update: Update, state: State, now: number): Work<WatchEvent[]> {
    this.consequences.mayFollowFrom(update, this.grants);
    const events: WatchEvent[] = [];
    for (const edit of this.editsIn(update)) {
      const {old, current} = edit;
      if (isDeepStrictEqual(old, current)) continue;
      const change = !old ? 'added' : current ? 'changed' : 'removed';
      // Who deleted an object is not on it.
      const manager = (current as Managed | undefined)?.manager;
      for (const found of yield* this.changed(edit, state, now))
        events.push({time: rfc3339(now), change, ...found, manager});
      yield;
    }
    return events;
  }
}
