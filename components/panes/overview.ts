import type {PaneId} from '../../src/app/pane-ids.ts';
import {mapQuery, running} from '../../src/core/query.ts';
import {objectsOf, type Ranked} from '../../src/domain/audit/fold.ts';
import {DANGLING_RULES} from '../../src/domain/audit/hygiene-rules.ts';
import type {AuditOptions} from '../../src/domain/audit/listing.ts';
import {auditListing} from '../../src/domain/audit/view/audit.ts';
import {counting, figuresOf, type OverviewCounts} from '../../src/domain/audit/view/figures.ts';
import {deleteBindingsPlan} from '../../src/domain/changes/what-if.ts';
import {keyOf, refText} from '../../src/kube/ref.ts';
import type {Listing, Rows} from '../../src/text/listing.ts';
import type {ListScreen, NavigationMove, Pane, Ui} from '../state/screen.ts';
import {accessKeys, isBinding} from './access-screens.ts';
import {bindingScreens} from './bindings.ts';
import {findingKeys} from './fixes.ts';
import {kubeletsScreen} from './kubelets.ts';

const PANE_BY_KIND: Record<string, PaneId> = {
  CertificateSigningRequest: 'csrs',
  ServiceAccount: 'accounts',
  Secret: 'tokens',
  MutatingWebhookConfiguration: 'webhooks',
  ValidatingWebhookConfiguration: 'webhooks',
  MutatingAdmissionPolicy: 'webhooks',
  ValidatingAdmissionPolicy: 'webhooks',
  MutatingAdmissionPolicyBinding: 'webhooks',
  ValidatingAdmissionPolicyBinding: 'webhooks',
};

/** To the pane that shows the finding's object, with that object selected. */
function moveTo({object, rule}: Ranked, ui: Ui): NavigationMove {
  if (rule.id === 'join-broken') return {to: 'pane', pane: 'join'};
  const seeking = refText(object);
  const account = object.kind === 'Secret' && ui.session.state().accountTokens.items.get(keyOf(object))?.account;
  if (account)
    return {to: 'pane', pane: 'accounts', seeking: refText({...object, kind: 'ServiceAccount', name: account})};
  if (object.kind === 'Node') return {to: 'pane', pane: 'kubelets', screen: kubeletsScreen(true), seeking};
  if (['Role', 'ClusterRole'].includes(object.kind))
    return {to: 'pane', pane: 'bindings', screen: bindingScreens.roles, seeking};
  if (['RoleBinding', 'ClusterRoleBinding'].includes(object.kind))
    return {to: 'pane', pane: 'bindings', screen: bindingScreens.graph, seeking};
  const pane = PANE_BY_KIND[object.kind];
  return pane ? {to: 'pane', pane, seeking} : {to: 'change', frame: {inDetail: true}};
}

type Overview = Rows<Ranked> & {counts?: OverviewCounts};

function allFindings(options: AuditOptions): Listing<Ranked, Overview> {
  const audit = auditListing(options);
  return {
    ...audit,
    *run(state, now) {
      const found = yield* running(audit, state, now);
      return {...found, counts: yield* counting(state, now, found)};
    },
  };
}

function shippedBy(owner: string, options: AuditOptions): Listing<Ranked> {
  const audit = auditListing({...options, all: true});
  return {...audit, ...mapQuery(audit, ({rows}) => ({rows: rows.filter(row => row.owner === owner)}))};
}

function titleOf({kubelets}: AuditOptions, owner: string | undefined): string {
  if (owner) return `grants that come with ${owner}`;
  return kubelets ? 'to do, kubelets included' : 'to do';
}

const screen = (options: AuditOptions, owner?: string): ListScreen<Ranked> => ({
  title: titleOf(options, owner),
  listing: owner ? shippedBy(owner, options) : allFindings(options),
  figures: (value: Overview | undefined) => (owner ? [] : figuresOf(value?.counts ?? {})),
  within: namespace => screen({...options, namespace}, owner),
  onEnter: (row, ui) =>
    row.rule.id === 'as-shipped' && !owner ? ui.open(screen(options, row.owner)) : ui.go(moveTo(row, ui)),
  keys: [
    ...findingKeys(options),
    {
      keys: ['x'],
      label: 'Delete a binding whose role or account is missing',
      hint: 'delete',
      writes: true,
      whyNot: ({rows}) =>
        rows.length > 0 && rows.every(({rule}) => DANGLING_RULES.includes(rule.id))
          ? undefined
          : 'from here, only a binding whose role or account is missing can be deleted',
      run: ({ui, rows}) => ui.write(deleteBindingsPlan(rows.flatMap(({parts}) => parts.flatMap(objectsOf)))),
    },
    ...accessKeys<Ranked>({
      subject: ({subjects}) => subjects[0],
      binding: ({object, rule}) => (isBinding(object) && rule.id !== 'join-broken' ? object : undefined),
    }),
    {
      keys: ['K'],
      label: 'Read the kubelets and check them too, or leave them out again',
      run: ({ui}) => ui.go({to: 'replace', screen: screen({...options, kubelets: !options.kubelets}, owner)}),
    },
  ],
});

export const overview: Pane = {id: 'overview', open: ({accepted}) => screen({accepted})};
