// The history: the plans that were run from this machine, and what others' plans have left in force.

import {advice} from '../../core/command.ts';
import type {Opening} from '../../core/plan.ts';
import {type Query, query} from '../../core/query.ts';
import {itemsOf, provesAbsence, type State} from '../../core/state.ts';
import {rfc3339} from '../../kube/certificates.ts';
import type {PlanRecord} from '../../kube/history.ts';
import {refText} from '../../kube/ref.ts';
import {MINUTE} from '../../text/time.ts';
import {some} from '../../text/words.ts';
import {groupBy, sortBy} from '../../util/collections.ts';
import {Failure} from '../../util/failure.ts';
import {TIMER_KINDS, type TimerKind} from '../grants/timers.ts';
import {secretText} from '../incident/reads.ts';
import {IN_FORCE_KINDS, type InForce, inForceIn} from './in-force.ts';
import {newestFirst, outcomeOf, type PlanOutcome, type UndoState, undoStateOf, undosOf, wasDone} from './records.ts';

const HISTORY_NEEDS = ['history', ...IN_FORCE_KINDS] as const;
export type HistoryKind = (typeof HISTORY_NEEDS)[number] | TimerKind;

/** It has a `record` if it was run from this machine. `inForce` is what it has left in the cluster. */
export type HistoryEntry = {
  id: string;
  time: string | null;
  title: string;
  identity: string | null;
  outcome: PlanOutcome;
  undo: UndoState;
  open: Opening[];
  inForce: InForce[];
  record?: PlanRecord;
};

function rotationsOf(state: State<'rotations'>, {name, ended}: PlanRecord): Opening[] {
  const secrets = provesAbsence(state.rotations)
    ? (state.rotations.items.get(name)?.secrets ?? [])
    : (ended?.rotate ?? []);
  return secrets.map(secret => ({
    what: secret.name && secret.namespace ? `Secret ${secretText(secret)}` : secretText(secret),
    why: secret.resourceVersion
      ? 'The intruder could read it, and it has not changed since.'
      : 'The intruder could read it. It is unknown whether it has changed since.',
    next: advice('Rotate it.'),
  }));
}

/** A later run of the same plan has its own verdict, which replaces this one. */
function stillOpen(state: State<'history'>, record: PlanRecord): Opening[] {
  const isRepeated = itemsOf(state.history).some(
    ({title, time, ended}) => title === record.title && time > record.time && ended,
  );
  return isRepeated || undosOf(state, record.name).length > 0 ? [] : (record.ended?.open ?? []);
}

export function historyEntries(state: State<HistoryKind | 'rotations'>, now: number): HistoryEntry[] {
  const records = newestFirst(state);
  const madeIt = (record: PlanRecord, {object}: InForce): boolean =>
    record.steps.some(step => wasDone(step) && step.action !== 'delete' && refText(step.object) === refText(object));
  // An object that has been made anew since, on another machine, is not that plan's.
  const isSameAge = (record: PlanRecord, {time}: InForce): boolean =>
    !time || Date.parse(time) < Date.parse(record.time) + 5 * MINUTE;
  const byMaker = groupBy(inForceIn(state, now), each =>
    records.find(record => madeIt(record, each) && isSameAge(record, each) && undoStateOf(state, record) !== 'done'),
  );
  const own = records.map((record): HistoryEntry => {
    const {name: id, time, title, identity} = record;
    const inForce = byMaker.get(record) ?? [];
    const undo = undoStateOf(state, record);
    return {
      id,
      time,
      title,
      identity,
      outcome: outcomeOf(record),
      undo: undo === 'impossible' && inForce.length > 0 ? 'partly' : undo,
      open: [...inForce.map(({opening}) => opening), ...stillOpen(state, record), ...rotationsOf(state, record)],
      inForce,
      record,
    };
  });
  const others = (byMaker.get(undefined) ?? []).map((each): HistoryEntry => {
    const {id, time, title, identity, opening} = each;
    return {id, time, title, identity, outcome: 'done', undo: 'possible', open: [opening], inForce: [each]};
  });
  return sortBy([...own, ...others], ({time}) => -Date.parse(time ?? rfc3339(0)));
}

export const historyQuery = (onlyOpen: boolean): Query<HistoryEntry[]> =>
  query({
    needs: [...HISTORY_NEEDS, 'rotations'],
    wants: TIMER_KINDS,
    every: MINUTE,
    run: (state, now) => historyEntries(state, now).filter(({open}) => !onlyOpen || open.length > 0),
  });

/** Without an id, the last plan that was run from here and is not itself an undo. */
export const findEntry = (id: string | undefined): Query<HistoryEntry> =>
  query({
    needs: ['history'],
    wants: [...IN_FORCE_KINDS, ...TIMER_KINDS],
    mayRead: ['rotations'],
    run(state, now) {
      const entries = historyEntries(state, now);
      if (id === undefined) {
        const last = entries.find(({record}) => record && !record.undoes);
        if (last) return last;
        throw new Failure(
          'no plan has been run on this cluster from this machine; gatehouse history lists what else can be undone',
          1,
        );
      }
      const hasId = (entry: HistoryEntry): boolean => [entry, ...entry.inForce].some(each => each.id.startsWith(id));
      const [found, ...others] = entries.filter(hasId);
      if (found && others.length === 0) return found;
      const ids = entries.filter(hasId).map(entry => entry.id);
      throw new Failure(
        found
          ? `${id} could be ${some(ids)}; write more of it`
          : `the history has no plan ${id}; see gatehouse history`,
      );
    },
  });
