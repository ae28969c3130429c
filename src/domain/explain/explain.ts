// One answer for each error in a paste.

import {allOf, mapQuery, type Query, query} from '../../core/query.ts';
import {only} from '../../core/state.ts';
import {bullets, paragraphs, section} from '../../text/blocks.ts';
import {aimedAt} from '../../text/commands.ts';
import {bold, dim, type Line} from '../../text/line.ts';
import {groupBy, when} from '../../util/collections.ts';
import {hookCause, hookErrorItem, hookErrorLines, readHookError} from '../admission/errors.ts';
import {HOOK_KINDS} from '../admission/hooks.ts';
import {HOOK_SOURCES} from '../admission/listing.ts';
import {ALL_PATH_KINDS} from '../escalation/kinds.ts';
import {checking, JOIN_SOURCES} from '../join/check.ts';
import {RBAC_KINDS} from '../rbac/grants.ts';
import {ADMISSION_ERRORS, PLATFORM_ERRORS} from './errors-admission.ts';
import {JOIN_ERRORS} from './errors-join.ts';
import {KUBELET_ERRORS} from './errors-kubelet.ts';
import {LOGIN_ERRORS} from './errors-login.ts';
import {explainRefusal, withoutGrant} from './forbidden.ts';
import {explainJoinError, joinArgsIn} from './join-errors.ts';
import {type Checked, type Explanation, filledIn, type KnownError, ofKind} from './known-error.ts';
import {type Sighting, sightingsIn} from './paste.ts';
import {CUT_SHORT, REFUSALS, refusalOf} from './refusal.ts';

export type Seen = Sighting<KnownError> & {times: number};
/** `login` is what is known of the kubeconfig in use. */
export type Setting = {kubectlFlags: readonly string[]; login: string[]};

export type Explained = {items: Explanation['item'][]; lines: Line[]};

const MOST_ERRORS = 20;
/** In characters: how far a wrapper's own words may stand before the error that it wraps. */
const SAME_MESSAGE = 200;

/** Their causes are told apart in admission/errors.ts. */
const HOOK_ERRORS = ofKind('webhook', [
  {
    id: 'webhook',
    pattern:
      /(?:failed calling (?:admission )?|(?<denies>admission) )webhook "(?<name>[\w.-]{1,253})"(?<rest>(?:(?!(?:failed calling|admission) webhook "|(?:"[^"]{0,253}")? is forbidden: User).){0,700})/,
    reason: '',
    fix: '',
  },
  {
    id: 'webhook',
    pattern: /AdmissionPolicy '(?<policy>[\w.-]{1,253})'(?:(?!AdmissionPolicy ').){0,300}/,
    reason: '',
    fix: '',
  },
]);

/** The parts of a registry's or a pod's errors read like a login's, and are none of the cluster's. */
const NOT_OURS = ofKind('login', [
  {
    id: '',
    pattern:
      /(?:failed to (?:pull|resolve reference)|pulling image|Error response from daemon|helm repo|probe failed).{0,600}/,
    reason: '',
    fix: '',
  },
]);

/** An error that quotes another stands before it. */
export const KNOWN_ERRORS: KnownError[] = [
  ...PLATFORM_ERRORS,
  ...HOOK_ERRORS,
  ...JOIN_ERRORS,
  ...KUBELET_ERRORS,
  ...REFUSALS,
  ...ADMISSION_ERRORS,
  ...CUT_SHORT,
  ...NOT_OURS,
  ...LOGIN_ERRORS,
];

const hookText = ({parts: {name, policy, denies}, prose}: Sighting<KnownError>): string =>
  policy
    ? `AdmissionPolicy '${policy}'`
    : `${denies ? 'admission' : 'failed calling'} webhook "${name}" ${prose('rest')}`;

function identityOf(seen: Sighting<KnownError>): string {
  const {row, parts} = seen;
  if (row.id === 'rbac') return JSON.stringify(refusalOf(parts));
  if (row.id === 'webhook') return `${parts.name ?? parts.policy} ${hookCause(hookText(seen))[0]}`;
  return row.kind === 'login' ? row.id : `${row.id} ${filledIn(row.reason, parts)} ${parts.address ?? ''}`;
}

/** In the order of the paste, with repeats folded. Empty when it holds no error that gatehouse knows. */
export function errorsIn(paste: string): Seen[] {
  const all = sightingsIn(paste, KNOWN_ERRORS).filter(({row}) => row.id);
  const exact = new Set(all.flatMap(({row}) => (row.vague ? [] : row.kind)));
  const leadsToExact = ({row, at}: Sighting<KnownError>, index: number): boolean =>
    row.kind !== 'login' &&
    all[index + 1]?.row.vague === undefined &&
    (all[index + 1]?.at ?? Number.POSITIVE_INFINITY) - at < SAME_MESSAGE;
  const telling = all.filter(
    (seen, index) =>
      !seen.row.vague ||
      !(exact.has(seen.row.kind) || leadsToExact(seen, index) || (seen.row.id === 'unreachable' && exact.has('join'))),
  );
  return [...groupBy(telling, identityOf).values()].flatMap(same => (same[0] ? {...same[0], times: same.length} : []));
}

function plainly({row, parts}: Seen, {found, fix: exact}: Checked, {kubectlFlags}: Setting): Explanation {
  const reason = filledIn(row.reason, parts);
  const fix = aimedAt(kubectlFlags, exact ?? filledIn(row.fix, parts));
  return {
    item: {kind: row.kind, reason, found, fix, ...(row.kind === 'join' && {meaning: reason, causes: [], steps: []})},
    lines: [[bold(reason)], ...section('Here', bullets(found)), ...section('Fix', paragraphs(fix))],
  };
}

const given = <T>(value: T): Query<T> => query({needs: [], run: () => value});

function explaining(seen: Seen, setting: Setting): Query<Explanation> {
  const {row, parts} = seen;
  const {kubectlFlags} = setting;
  if (row.suspects)
    return query({
      needs: JOIN_SOURCES.needs,
      wants: [...JOIN_SOURCES.wants, 'joinEndpoint'],
      *run(state, now) {
        return explainJoinError(
          seen,
          yield* checking(state, now, joinArgsIn(seen), only(state.joinEndpoint)),
          kubectlFlags,
        );
      },
    });
  if (row.id === 'webhook')
    return query({
      needs: HOOK_KINDS,
      wants: [...HOOK_SOURCES.needs, ...HOOK_SOURCES.wants],
      run(state, now) {
        const read = readHookError(hookText(seen), state);
        const error = {...read, fix: aimedAt(kubectlFlags, read.fix)};
        return {
          item: {kind: 'webhook', ...hookErrorItem(error), reason: error.meaning},
          lines: hookErrorLines(error, state, now, kubectlFlags),
        };
      },
    });
  if (row.id !== 'rbac')
    return mapQuery(row.check?.(parts) ?? given({found: row.kind === 'login' ? setting.login : []}), checked =>
      plainly(seen, checked, setting),
    );
  const refusal = refusalOf(parts);
  if (refusal.instead) return given(withoutGrant(refusal, refusal.instead.reason, refusal.instead.fix));
  return query({
    needs: RBAC_KINDS,
    wants: [...ALL_PATH_KINDS, 'self'],
    run: (state, now) => explainRefusal(refusal, state, now, kubectlFlags),
  });
}

export const explanationsOf = (errors: readonly Seen[], setting: Setting): Query<Explained> =>
  mapQuery(allOf(errors.slice(0, MOST_ERRORS).map(seen => explaining(seen, setting))), answers => ({
    items: answers.map(({item}, at) => ({...item, error: errors[at]?.row.id, times: errors[at]?.times})),
    lines: [
      ...answers.flatMap(({lines}, at): Line[] => [
        ...when(at > 0, []),
        ...when(errors.length > 1, [
          dim(
            `── error ${at + 1} of ${errors.length}${(errors[at]?.times ?? 1) > 1 ? `, ${errors[at]?.times} times` : ''} ──`,
          ),
        ]),
        ...lines,
      ]),
      ...when(errors.length > MOST_ERRORS, [
        dim(`… and ${errors.length - MOST_ERRORS} more errors; paste those on their own.`),
      ]),
    ],
  }));
