import {tryObjects} from '../../src/app/trial.ts';
import {hookId} from '../../src/domain/admission/hooks.ts';
import type {HookRow} from '../../src/domain/admission/listing.ts';
import {failOpenPlan, restorePlan} from '../../src/domain/admission/plans.ts';
import {hooksListing} from '../../src/domain/admission/view/admission.ts';
import {fixedText, type KeyBinding, type ListScreen, type Pane, type Ui} from '../state/screen.ts';
import {runNamed} from './queries.ts';

const wasFailedOpen = (row?: HookRow): boolean => row?.problems.some(({id}) => id === 'webhook-failed-open') ?? false;

function whyNotFailOpen(row?: HookRow): string | undefined {
  if (!row || row.hook.type === 'policy' || row.hook.type === 'conversion') return 'select an admission webhook';
  return row.hook.failurePolicy === 'Fail' ? undefined : 'it already fails open';
}

export const EMERGENCY_KEYS: KeyBinding<HookRow>[] = [
  {
    keys: ['f'],
    label: 'Fail the hook open, so that requests get past it',
    hint: 'fail open',
    writes: true,
    whyNot: ({row}) => whyNotFailOpen(row),
    run: ({ui, row}) => row && ui.write(failOpenPlan(hookId(row.hook))),
  },
  {
    keys: ['u'],
    label: 'Undo fail-open',
    hint: 'restore',
    writes: true,
    whyNot: ({row}) => (wasFailedOpen(row) ? undefined : 'it was not failed open by gatehouse'),
    run: ({ui, row}) => row && ui.write(restorePlan(hookId(row.hook))),
  },
];

export async function tryFile(ui: Ui, path: string, given = ui.namespace): Promise<void> {
  const namespace = given ?? ui.session.defaultNamespace;
  const tried = await ui.wait(
    'Trying',
    ui.host.readManifests(path, namespace).then(manifests => tryObjects(ui.session, manifests, namespace, true)),
  );
  if (tried) ui.open(fixedText(`dry run of ${path}`, tried.lines));
}

const screen: ListScreen<HookRow> = {
  title: 'admission webhooks and policies',
  listing: hooksListing,
  keys: [
    ...EMERGENCY_KEYS,
    {
      keys: ['m'],
      label: 'Which hooks would a request meet',
      hint: 'match',
      run: ({ui}) => runNamed(ui, 'webhooks match'),
    },
    {
      keys: ['F'],
      label: 'Try a file by a dry run',
      hint: 'try',
      whyNot: ({ui}) => (ui.session.server ? undefined : 'a dry run needs a live cluster'),
      run: ({ui}) => ui.prompt({label: 'try file', onSubmit: path => path && tryFile(ui, path)}),
    },
  ],
};

export const webhooks: Pane = {id: 'webhooks', open: () => screen};
