// The binding graph: who holds which role, through which binding.

import {mapQuery} from '../../src/core/query.ts';
import {listingWithCloud} from '../../src/domain/cloud/view.ts';
import type {Chain} from '../../src/domain/escalation/moves.ts';
import {isDirect} from '../../src/domain/escalation/paths.ts';
import {pathChain, pathHeadline} from '../../src/domain/escalation/view/chain.ts';
import {type EndRow, isSubject} from '../../src/domain/rbac/browse.ts';
import {roleIsMissing, roleRefOf, scopePhrase} from '../../src/domain/rbac/grants.ts';
import type {Focus} from '../../src/domain/rbac/graph.ts';
import {principalKey, shortText} from '../../src/domain/rbac/subjects.ts';
import {type EdgeRow, edgesListing, focusedEdges} from '../../src/domain/rbac/view/edges.ts';
import {roleTree} from '../../src/domain/rbac/view/graph.ts';
import {keyOf, refText} from '../../src/kube/ref.ts';
import {chainOf, GRAPH_LEGEND, graphInView, roleWords} from '../../src/reports/graph-lines.ts';
import {atMost, fields, section} from '../../src/text/blocks.ts';
import {bold, dim, type Line} from '../../src/text/line.ts';
import {treeLines} from '../../src/text/tree.ts';
import {some} from '../../src/text/words.ts';
import {when} from '../../src/util/collections.ts';
import type {Drawing, KeyBinding, ListScreen, RowsInView, Ui} from '../state/screen.ts';

const RULES_AT_A_GLANCE = 6;

type End = EndRow['end'];

function draw({rows, selected, width}: RowsInView<EdgeRow>, {timeline, session}: Ui): Drawing {
  // A row's own State has its indexes built. The session's may be a moment newer, and have none.
  const source = {state: rows[0]?.state ?? session.state(), search: timeline.search};
  const graph = graphInView(source, rows, selected, width);
  return {header: graph.header, rows: graph.rows.map(line => [line])};
}

const pathOf = ({subject, state}: EdgeRow, ui: Ui): Chain | undefined =>
  subject && chainOf({state, search: ui.timeline.search}, subject);

function detailTitle(row: EdgeRow, ui: Ui): string {
  const chain = pathOf(row, ui);
  return row.subject && chain ? pathHeadline(row.subject, chain) : `${row.binding.kind} ${keyOf(row.binding)}`;
}

/** A path to cluster-admin comes first, then what this binding gives, and then its role's rules. */
function detail(row: EdgeRow, ui: Ui): Line[] {
  const {subject, binding} = row;
  const chain = pathOf(row, ui);
  const path = subject && chain && !isDirect(chain) ? pathChain([bold(shortText(subject))], chain.steps, false) : [];
  const rules = treeLines(roleTree(row.state, roleRefOf(binding), roleIsMissing(row.state, binding)));
  const others = binding.subjects.filter(named => !subject || principalKey(named) !== principalKey(subject));
  return [
    ...path,
    ...when(path.length > 0, []),
    ...fields({
      allows: [bold(roleWords(row, binding)), `, ${scopePhrase(binding.namespace)}`],
      binding: refText(binding),
      'made on': binding.origin?.madeOn,
      'only if': binding.origin?.condition,
      'also for': some(others.map(shortText), 6),
    }),
    ...when(!ui.timeline.search, [dim('Paths to cluster-admin are not known yet.')]),
    ...section('Rules', ui.frame.inDetail ? rules : atMost(rules, RULES_AT_A_GLANCE)),
  ];
}

/** `keys` are the ones that every view of bindings has. It shows one `end`, a command's `focus`, or else everything. */
export function graphScreen(keys: KeyBinding<EdgeRow>[], end?: End, focus?: Focus): ListScreen<EdgeRow> {
  /** The selection stays on the same edge, so that the other arrow leads on from there. */
  function focusOn(ui: Ui, next: End, row: EdgeRow): void {
    ui.go({to: end ? 'replace' : 'push', screen: graphScreen(keys, next)});
    ui.go({to: 'change', frame: {seeking: edges.format.id(row)}});
  }
  const edges = focus ? focusedEdges(focus) : edgesListing(end);
  const legend = end || focus ? GRAPH_LEGEND : [...GRAPH_LEGEND, dim('   built-in grants are hidden')];
  return {
    title: focus?.role ? `who holds ${focus.role}` : titleOf(end ?? focus?.subject),
    listing: listingWithCloud({
      ...edges,
      ...mapQuery(edges, ({rows}) => ({rows, notes: when(rows.length > 0, legend)})),
    }),
    draw,
    detailTitle,
    detail,
    keys: [
      {
        keys: ['left'],
        label: 'Show everything that this subject holds',
        hint: 'its roles',
        whyNot: ({row}) => (row?.subject ? undefined : 'this row names no subject'),
        run: ({ui, row}) => row?.subject && focusOn(ui, row.subject, row),
      },
      {
        keys: ['right'],
        label: 'Show everyone who holds this role',
        hint: 'its holders',
        whyNot: ({row}) => (row ? undefined : 'no row is selected'),
        run: ({ui, row}) => row && focusOn(ui, roleRefOf(row.binding), row),
      },
      ...keys,
    ],
  };
}

function titleOf(end: End | undefined): string {
  if (!end) return 'who holds what';
  return isSubject(end) ? `what ${shortText(end)} holds` : `who holds ${refText(end)}`;
}
