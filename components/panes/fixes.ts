// `f` on a finding or on an explained error, and the screen of the changes that close the most for the least loss.
import {planFixes, searchForFixes} from '../../src/app/fix.ts';
import {succeeded} from '../../src/core/plan.ts';
import {mapQuery, type Query} from '../../src/core/query.ts';
import {answer} from '../../src/core/session.ts';
import type {Ranked} from '../../src/domain/audit/fold.ts';
import type {AuditOptions} from '../../src/domain/audit/listing.ts';
import type {Explained} from '../../src/domain/explain/view.ts';
import {fixOfExplanations} from '../../src/domain/fix/explained.ts';
import {FOR_A_PERSON, fixing, scopeFlagsFor, whyNoChange, whyNoFix} from '../../src/domain/fix/plans.ts';
import {chosenBy, type FixProposal} from '../../src/domain/fix/search.ts';
import {warn} from '../../src/text/line.ts';
import {type KeyBinding, type ListScreen, needsRow, type Ui} from '../state/screen.ts';

const fixFindingKey = (options: AuditOptions): KeyBinding<Ranked> => ({
  keys: ['f'],
  label: 'Apply the fix that is shown',
  hint: 'fix',
  writes: true,
  whyNot: context => needsRow(context) ?? context.rows.map(whyNoFix).find(Boolean),
  run: ({ui, rows}) => ui.write(fixing({findings: rows, changes: []}, {scopeFlags: scopeFlagsFor(options)})),
});

async function applyChanges(ui: Ui, changes: FixProposal[], options: AuditOptions): Promise<void> {
  const planning = await ui.wait(
    'Planning',
    planFixes(ui.session, {findings: [], changes}, {scopeFlags: scopeFlagsFor(options)}),
  );
  const outcomes = planning ? await ui.write(planning) : [];
  if (!outcomes.some(succeeded)) return;
  // The list was made for the cluster as it was. The overview follows the cluster by itself.
  ui.go({to: 'pane', pane: 'overview'});
}

export async function showChanges(ui: Ui, options: AuditOptions): Promise<void> {
  const listing = await ui.wait('Searching for changes', searchForFixes(ui.session, options));
  if (!listing) return;
  const screen: ListScreen<FixProposal> = {
    title: 'changes that close the most for the least loss',
    listing,
    keys: [
      {
        keys: ['f'],
        label: 'Apply this change',
        hint: 'apply',
        writes: true,
        whyNot: context => needsRow(context) ?? context.rows.map(whyNoChange).find(Boolean),
        run: ({rows}) => applyChanges(ui, rows, options),
      },
    ],
  };
  ui.open(screen);
}

export const findingKeys = (options: AuditOptions): KeyBinding<Ranked>[] => [
  fixFindingKey(options),
  {
    keys: ['B'],
    label: 'The changes that close the most findings for the least loss',
    hint: 'best fixes',
    run: ({ui}) => showChanges(ui, options),
  },
];

export const fixErrorKey = (explaining: Query<Explained>): KeyBinding => ({
  keys: ['f'],
  label: 'Apply the fix that is shown',
  hint: 'fix',
  writes: true,
  async run({ui}) {
    const fixOf = mapQuery(explaining, ({explanations}, _now, state) => fixOfExplanations(explanations, state));
    const found = await ui.wait('Planning', answer(ui.session, fixOf));
    if (found?.value) await ui.write(found.value);
    else if (found) ui.tell([warn(`f: there is nothing here for gatehouse to apply; ${FOR_A_PERSON}`)]);
  },
});

export async function applyByIds(ui: Ui, ids: string[], options: AuditOptions, include?: string[]): Promise<void> {
  const choosing = answer(ui.session, chosenBy(ids, options));
  const planning = await ui.wait(
    'Planning',
    choosing.then(({value}) => planFixes(ui.session, value, {include, scopeFlags: scopeFlagsFor(options)})),
  );
  if (planning) await ui.write(planning, 'on a screen');
}
