import {leaveBindingsPlan} from '../../src/domain/changes/leave-binding.ts';
import {whatIfListing} from '../../src/domain/changes/view/what-if.ts';
import {deleteBindingsPlan} from '../../src/domain/changes/what-if.ts';
import {type BindingRow, type EndRow, isSubject} from '../../src/domain/rbac/browse.ts';
import type {Focus} from '../../src/domain/rbac/graph.ts';
import {bindingsListing, endsListing, rolesListing, subjectsListing} from '../../src/domain/rbac/view/browse.ts';
import type {EdgeRow} from '../../src/domain/rbac/view/edges.ts';
import {refText} from '../../src/kube/ref.ts';
import type {Listing} from '../../src/text/listing.ts';
import {unique} from '../../src/util/collections.ts';
import {type KeyBinding, type ListScreen, needsRow, type Pane, type Ui} from '../state/screen.ts';
import {accessKeys, SUBJECT_KEYS} from './access-screens.ts';
import {graphScreen} from './graph.ts';

type View = 'graph' | 'bindings' | 'subjects' | 'roles';

async function whatIfFile(ui: Ui, path: string): Promise<void> {
  const applied = await ui.wait('Reading', ui.host.readManifests(path, ui.namespace ?? ui.session.defaultNamespace));
  if (applied) ui.open({title: `what if ${path} is applied`, listing: whatIfListing({applied}), keys: SUBJECT_KEYS});
}

const onlySubject = ({binding}: BindingRow) => (binding.subjects.length === 1 ? binding.subjects[0] : undefined);

const DELETE_KEY: KeyBinding<BindingRow> = {
  keys: ['x'],
  label: 'Delete the binding; the plan shows who loses what',
  hint: 'delete',
  writes: true,
  whyNot: needsRow,
  run: ({ui, rows}) => ui.write(deleteBindingsPlan(unique(rows.map(({binding}) => binding)))),
};

const GIVEN_BY_A_CLOUD =
  "a cloud gives this, and gatehouse never writes to a cloud; offboard prints the cloud's command";

const UNBIND_KEY: KeyBinding<EdgeRow> = {
  keys: ['x'],
  label: 'Offboard this subject from this binding alone; the others stay',
  hint: 'unbind',
  writes: true,
  whyNot: context => (context.rows.some(({binding}) => binding.origin) ? GIVEN_BY_A_CLOUD : needsRow(context)),
  run({ui, rows}) {
    const leaving = rows.flatMap(({subject, binding}) => (subject ? {subject, binding} : []));
    // A binding that names nobody can only be deleted.
    return ui.write(leaving.length > 0 ? leaveBindingsPlan(leaving) : deleteBindingsPlan(rows.map(row => row.binding)));
  },
};

const TRY_KEY: KeyBinding = {
  keys: ['F'],
  label: 'Try a file: show who would gain and lose what by it',
  run: ({ui}) => ui.prompt({label: 'file of manifests to try', onSubmit: path => path && whatIfFile(ui, path)}),
};

const viewKey = (next: View): KeyBinding => ({
  keys: ['v'],
  label: 'The next view: the graph, or a table of bindings, subjects or roles',
  hint: next === 'bindings' ? 'table' : next,
  run: ({ui}) => ui.go({to: 'replace', screen: bindingScreens[next]}),
});

const ofBindings = (title: string, listing: Listing<BindingRow>, more: KeyBinding[] = []): ListScreen<BindingRow> => ({
  title,
  listing,
  keys: [
    ...more,
    ...accessKeys<BindingRow>({binding: ({binding}) => binding, subject: onlySubject}),
    DELETE_KEY,
    TRY_KEY,
  ],
  onEnter: ({binding}, ui) => ui.open(ofEnds(refText(binding), endsListing(binding))),
});

const ofEnds = (title: string, listing: Listing<EndRow>, more: KeyBinding[] = []): ListScreen<EndRow> => ({
  title,
  listing,
  keys: [...more, ...accessKeys<EndRow>({subject: ({end}) => (isSubject(end) ? end : undefined)})],
  onEnter: ({end}, ui) => ui.open(bindingsOfEnd(end)),
});

const bindingsOfEnd = (end: EndRow['end']): ListScreen<BindingRow> =>
  ofBindings(`bindings of ${refText(end)}`, bindingsListing(end));

const GRAPH_KEYS: KeyBinding<EdgeRow>[] = [
  viewKey('bindings'),
  ...accessKeys<EdgeRow>({
    subject: ({subject}) => subject,
    binding: ({binding}) => (binding.origin ? undefined : binding),
  }),
  UNBIND_KEY,
  TRY_KEY,
];

export const graphOfEnd = (end: EndRow['end']): ListScreen<EdgeRow> => graphScreen(GRAPH_KEYS, end);

export const focusedGraph = (focus: Focus): ListScreen<EdgeRow> => graphScreen(GRAPH_KEYS, undefined, focus);

export const bindingScreens: Record<View, ListScreen> = {
  graph: graphScreen(GRAPH_KEYS),
  bindings: ofBindings('bindings', bindingsListing(), [viewKey('subjects')]),
  subjects: ofEnds('subjects', subjectsListing, [viewKey('roles')]),
  roles: ofEnds('roles', rolesListing, [viewKey('graph')]),
};

export const bindings: Pane = {id: 'bindings', open: () => bindingScreens.graph};
