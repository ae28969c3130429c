import type {State} from '../../core/state.ts';
import type {Binding, Subject} from '../../kube/objects.ts';
import {refOf, refText} from '../../kube/ref.ts';
import {MISSING} from '../../text/blocks.ts';
import {accent, bad, bold, dim, type Line, warn} from '../../text/line.ts';
import {type Listing, listing, type RowFormat} from '../../text/listing.ts';
import {MINUTE} from '../../text/time.ts';
import {type Tree, treeLines} from '../../text/tree.ts';
import {count, some} from '../../text/words.ts';
import {append, sortBy, unique, when} from '../../util/collections.ts';
import {each, type Work} from '../../util/work.ts';
import {authorizerNotes} from '../rbac/authorizer.ts';
import {isControlPlane, isDefaultBinding, isDefaultGrant} from '../rbac/defaults.ts';
import {accountIsMissing, boundTo, boundToIdentity, principals} from '../rbac/grants.ts';
import {unboundNote} from '../rbac/rights.ts';
import {identityOf, shortText} from '../rbac/subjects.ts';
import {PATH_KINDS, PATH_WANTS, type PathKind} from './kinds.ts';
import type {Chain, PathStep} from './moves.ts';
import {notJudgedIn} from './not-judged.ts';
import type {PathItem} from './schema.ts';
import {type Search, searching} from './search.ts';

export type PathRow = {subject: Subject; chain: Chain; missing: boolean};

export const isDirect = ({steps}: Chain): boolean =>
  steps.length === 1 && ['wildcard', 'system-masters'].includes(steps[0]?.technique ?? '');

const inWords = ({technique, permission}: PathStep): string =>
  technique === 'wildcard' ? 'do anything cluster-wide' : permission;

/** Being cluster-admin at its end needs no step of its own. */
export function chainSummary({steps}: Chain): string {
  const last = steps.at(-1);
  const endsAsAdmin = steps.length > 1 && last?.technique === 'wildcard';
  const told = (endsAsAdmin ? steps.slice(0, -1) : steps).map(
    step => `${inWords(step)} → ${step.becomes.replace(/^ServiceAccount\//, 'sa/')}`,
  );
  return `${told.join('; ')}${endsAsAdmin ? ', who is cluster-admin' : ''}`;
}

function stepTree(step: PathStep, at: number): Tree {
  const {bindings, memberOf, through, becomes, caveat, proof} = step;
  return {
    line: [
      `${at + 1}. ${inWords(step)} → `,
      becomes === 'cluster-admin' ? bad(becomes) : bold(becomes),
      ...when(proof === 'inferred', dim(' (inferred)')),
    ],
    notes: [
      ...when(bindings.length > 0, [
        dim('given by '),
        accent(bindings.map(refText).join(' + ')),
        ...when(memberOf, dim(` as ${memberOf}`)),
      ]),
      ...when(through, [dim(`through ${through}`)]),
      ...when(caveat, [warn(`but ${caveat}`)]),
    ],
  };
}

export const stepLines = (steps: readonly PathStep[]): Line[] =>
  treeLines({line: [], children: steps.map(stepTree)}).slice(1);

export const pathLines = ({subject, chain, missing}: PathRow): Line[] => [
  [bold(refText(subject)), ...when(missing, MISSING)],
  ...stepLines(chain.steps),
];

export const firstBindings = (chain: Chain): Binding[] => chain.bindings.slice(0, chain.steps[0]?.bindings.length);

/** Its first step rests only on grants that Kubernetes or kubeadm made. */
const startsFromDefaults = (
  state: State<'roles' | 'clusterRoles' | 'version'>,
  {subject, chain}: Omit<PathRow, 'missing'>,
): boolean =>
  firstBindings(chain).every(binding => isDefaultGrant(state, binding, subject) || isDefaultBinding(state, binding));

/** Every subject that a binding names and that has a chain of its own, not just its group's. */
function* allPaths(state: State<PathKind>, search: Search): Work<PathRow[]> {
  const rows: PathRow[] = [];
  yield* each(principals(state).values, ({subject}) => {
    const chain = search.chainOf(subject);
    if (chain && !chain.steps[0]?.memberOf?.startsWith('Group/'))
      rows.push({subject, chain, missing: accountIsMissing(state, subject)});
  });
  return rows;
}

/** A binding can only cut a chain that uses it, which bounds what each could cut and ends the trials early. */
function* bestCut(
  state: State<'roles' | 'clusterRoles' | 'version'>,
  search: Search,
  rows: PathRow[],
): Work<{binding: Binding; cuts: number} | undefined> {
  const users = new Map<Binding, PathRow[]>();
  yield* each(
    rows,
    row => {
      for (const binding of unique(row.chain.bindings)) append(users, binding, row);
    },
    2000,
  );
  const removable = [...users].filter(([binding]) => !isDefaultBinding(state, binding));
  let best: {binding: Binding; cuts: number} | undefined;
  for (const [binding, using] of sortBy(removable, ([, each]) => -each.length)) {
    if (using.length <= (best?.cuts ?? 0)) break;
    const cuts = yield* search.cutBy(
      binding,
      using.map(({subject}) => subject),
    );
    yield;
    if (cuts > (best?.cuts ?? 0)) best = {binding, cuts};
  }
  return best;
}

const format: RowFormat<PathRow> = {
  id: ({subject}) => refText(subject),
  columns: [
    {
      title: 'SUBJECT',
      priority: 1,
      cell: ({subject, missing}) => `${shortText(subject)}${missing ? MISSING.text : ''}`,
    },
    {
      title: 'STEPS',
      priority: 1,
      cell: ({chain}) => (isDirect(chain) ? bad('is admin') : String(chain.steps.length)),
      sortBy: ({chain}) => chain.steps.length,
    },
    {title: 'BINDING', priority: 2, cell: ({chain}) => chain.steps[0]?.bindings[0]?.name ?? ''},
    {title: 'CHAIN', priority: 1, elastic: true, cell: ({chain}) => chainSummary(chain)},
  ],
  detail: pathLines,
  item: ({subject, chain, missing}): PathItem => ({subject, missing, steps: chain.steps}),
  ref: ({chain}) => chain.steps[0]?.bindings[0],
  namespace: ({subject, chain}) => chain.steps[0]?.bindings[0]?.namespace ?? subject.namespace,
  search: ({subject, chain}) =>
    `${shortText(subject)} ${chain.steps.map(({technique, bindings}) => `${technique} ${bindings[0]?.name ?? ''}`).join(' ')}`,
};

export const pathsListing = ({subject, defaults}: {subject?: Subject; defaults?: boolean} = {}): Listing<PathRow> =>
  listing({
    needs: PATH_KINDS,
    wants: [...PATH_WANTS, 'authorizer'],
    every: MINUTE,
    format,
    empty: 'No path to cluster-admin by any known technique.',
    *run(state, now) {
      const search = yield* searching(state, now);
      const chain = subject && search.chainOf(subject);
      const found = subject
        ? chain
          ? [{subject, chain, missing: accountIsMissing(state, subject)}]
          : []
        : yield* allPaths(state, search);
      const shown = found.filter(
        row => subject || defaults || !(isControlPlane(row.subject) && startsFromDefaults(state, row)),
      );
      const cut = yield* bestCut(state, search, shown);
      const pathless = (
        subject ? [subject] : search.graph.inventory.users.concat(search.graph.inventory.groups)
      ).filter(each => !search.reachesAdmin(each));
      const notJudged = notJudgedIn(
        search,
        pathless.flatMap(each => (subject ? boundToIdentity(state, identityOf(each)) : boundTo(state, each))),
      );
      return {
        rows: sortBy(
          shown,
          row => Number(isDirect(row.chain)),
          row => row.chain.steps.length,
        ),
        notes: [
          ...authorizerNotes(state),
          ...when(notJudged.length > 0, [
            warn(
              `Not judged: writing ${some(
                notJudged.map(({type}) => type),
                5,
              )}, which a controller with a path to cluster-admin watches (${some(unique(notJudged.map(({controller}) => shortText(controller))), 2)}).`,
            ),
          ]),
          ...(subject ? unboundNote(state, subject).map(note => [warn(note)]) : []),
          ...(cut
            ? [
                [
                  'Removing ',
                  accent(refText(cut.binding)),
                  ` would take cluster-admin out of the reach of ${cut.cuts} of these ${count(shown.length, 'subject')}; no other binding does more.`,
                ],
              ]
            : []),
          ...when(state.pods.coverage.is === 'absent', [
            dim('Manifests show no nodes, running pods or generated token Secrets, so a cluster may have more chains.'),
          ]),
          ...when(shown.length < found.length, [
            dim(
              `${count(found.length - shown.length, 'chain')} of Kubernetes' own controllers are left out; paths --all lists them.`,
            ),
          ]),
        ],
        extra: {notJudged, bestCut: cut ? {binding: refOf(cut.binding), cuts: cut.cuts} : null},
      };
    },
  });
