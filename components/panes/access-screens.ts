// The screens about subjects and bindings, which any pane can open.

import {explainerOf} from '../../src/app/explain.ts';
import {verifyWhoCan} from '../../src/app/verify-who-can.ts';
import {mapQuery} from '../../src/core/query.ts';
import {answer} from '../../src/core/session.ts';
import {timelineListing} from '../../src/domain/changes/view/timeline.ts';
import {whatIfListing} from '../../src/domain/changes/view/what-if.ts';
import {whoCan} from '../../src/domain/escalation/view/who-can.ts';
import {startAt} from '../../src/domain/incident/start.ts';
import {allPathsListing, rightsListing} from '../../src/domain/people/view/access.ts';
import {resolveQuestion, type Typed} from '../../src/domain/rbac/question.ts';
import {shortText} from '../../src/domain/rbac/subjects.ts';
import {verificationLines} from '../../src/domain/rbac/view/verify.ts';
import type {WhoRow} from '../../src/domain/rbac/who-can.ts';
import type {Subject} from '../../src/kube/objects.ts';
import {type Ref, refText} from '../../src/kube/ref.ts';
import type {KeyBinding, ListScreen, Ui} from '../state/screen.ts';
import {fixErrorKey} from './fixes.ts';
import {traceScreen} from './incident.ts';
import {activityScreen, needsLog, TIGHTEN_KEY, tighten} from './log.ts';

/** Finds the subject and the binding in any row that has them. */
export type About<R> = {subject?(row: R): Subject | undefined; binding?(row: R): Ref | undefined};

export const isBinding = (ref: Ref | undefined): ref is Ref => ref?.kind.endsWith('RoleBinding') ?? false;

const rightsScreen = (subject: Subject): ListScreen => ({
  title: `rights of ${shortText(subject)}`,
  listing: rightsListing(subject, undefined, true),
});

/** A key that acts on something which a row names. `whyNot` is asked only of a row that names one. */
type KeyOn<T> = Pick<KeyBinding, 'keys' | 'label' | 'hint' | 'writes'> & {
  whyNot?(context: {ui: Ui}): string | undefined;
  open(ui: Ui, found: T): unknown;
};

const KEYS_ON_BINDING: KeyOn<Ref>[] = [
  {
    keys: ['i'],
    label: 'What if this binding were deleted: who would lose what',
    hint: 'what-if',
    open: (ui, ref) =>
      ui.open({
        title: `what if ${refText(ref)} is deleted`,
        listing: whatIfListing({deleted: () => [ref]}),
        keys: SUBJECT_KEYS,
      }),
  },
];

const KEYS_ON_SUBJECT: KeyOn<Subject>[] = [
  {
    keys: ['h'],
    label: 'Show everything that this subject may do',
    hint: 'rights',
    open: (ui, subject) => ui.open(rightsScreen(subject)),
  },
  {
    keys: ['l'],
    label: 'Show what this subject did, from the audit log',
    hint: 'activity',
    whyNot: needsLog,
    open: (ui, subject) => ui.open(activityScreen(ui, subject)),
  },
  {
    keys: ['t'],
    label: 'Trace what came from this subject, and contain that',
    hint: 'trace',
    open: (ui, subject) => ui.open(traceScreen(startAt(subject))),
  },
  {
    keys: ['p'],
    label: "Show this subject's path to cluster-admin",
    open: (ui, subject) =>
      ui.open({title: `path of ${shortText(subject)}`, listing: allPathsListing({subject}), keys: SUBJECT_KEYS}),
  },
  {...TIGHTEN_KEY, whyNot: needsLog, open: tighten},
];

function keysOn<R, T>(keys: KeyOn<T>[], noun: string, find?: (row: R) => T | undefined): KeyBinding<R>[] {
  if (!find) return [];
  const foundIn = (row: R | undefined): T | undefined => (row === undefined ? undefined : find(row));
  return keys.map(({open, whyNot, ...key}) => ({
    ...key,
    whyNot: context => (foundIn(context.row) ? whyNot?.(context) : `this row names no ${noun}`),
    run: ({ui, row}) => open(ui, foundIn(row) as T),
  }));
}

export const accessKeys = <R>({subject, binding}: About<R>): KeyBinding<R>[] => [
  ...keysOn(KEYS_ON_BINDING, 'binding', binding),
  ...keysOn(KEYS_ON_SUBJECT, 'subject', subject),
];

type PathOrChange = {subject?: Subject; object?: Ref; bindings?: Ref[]; chain?: {bindings: readonly Ref[]}};

export const SUBJECT_KEYS: KeyBinding<PathOrChange>[] = accessKeys<PathOrChange>({
  subject: ({subject, object}) =>
    subject ?? (object && ['User', 'Group', 'ServiceAccount'].includes(object.kind) ? (object as Subject) : undefined),
  binding: ({chain, bindings}) => (chain?.bindings ?? bindings)?.slice(0, 1).find(isBinding),
});

/** False for text that is no known error. */
export function explain(ui: Ui, text: string, as?: 'report'): false | Promise<void> {
  // One word in the filter stays a filter, even if it is also an error, such as "unauthorized".
  if (as === 'report' && !/\s/.test(text.trim())) return false;
  const explainer = explainerOf(text);
  if (!explainer) return false;
  const explaining = explainer(ui.session);
  if (as === 'report') {
    const answering = explaining.then(query => answer(ui.session, query));
    return ui.wait('Explaining', answering).then(found => found && ui.report(found.value.lines));
  }
  return ui.wait('Explaining', explaining).then(query => {
    if (query) ui.open({title: 'explain', query: mapQuery(query, ({lines}) => lines), keys: [fixErrorKey(query)]});
  });
}

export const whoCanKeys = (typed: Typed): KeyBinding<WhoRow>[] => [
  ...accessKeys<WhoRow>({
    subject: row => row.subject,
    binding: row => row.grants.map(({binding}) => binding).find(isBinding),
  }),
  {
    keys: ['V'],
    label: 'Verify the answer against the API server',
    hint: 'verify',
    whyNot: ({ui}) => (ui.session.server ? undefined : 'there is no API server to ask'),
    async run({ui}) {
      const {session} = ui;
      const verifying = answer(session, whoCan(typed)).then(
        ({value}) =>
          session.server &&
          verifyWhoCan(session.server, session.state(), resolveQuestion(session.state(), typed), value.rows),
      );
      const verification = await ui.wait('Asking the API server', verifying);
      if (verification) ui.report(verificationLines(verification));
    },
  },
];

export const timelineScreen = (ui: Ui): ListScreen => ({
  id: 'timeline',
  title: 'changes since gatehouse was opened',
  listing: timelineListing(() => ui.timeline.events),
  keys: SUBJECT_KEYS as KeyBinding[],
});
