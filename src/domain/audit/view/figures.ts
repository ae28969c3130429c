// The few figures that the overview opens with. One that rests on something unread is shown as a question mark.
import {lacks} from '../../../core/query.ts';
import {itemsOf, type State} from '../../../core/state.ts';
import {bold, dim, type Line, type Tone} from '../../../text/line.ts';
import type {Work} from '../../../util/work.ts';
import {WEBHOOK_KINDS, webhooksOf} from '../../admission/hooks.ts';
import {stateOf} from '../../csr/status.ts';
import {PATH_KINDS} from '../../escalation/kinds.ts';
import {isDirect, pathsBeyondDefaults} from '../../escalation/paths.ts';
import {RBAC_KINDS} from '../../rbac/grants.ts';
import {neverExpires, tokenState} from '../../tokens/status.ts';
import type {AuditRows} from './audit.ts';

/** Undefined is a count that is not known. */
export type OverviewCounts = {
  validTokens?: number;
  endlessTokens?: number;
  pendingCsrs?: number;
  dangerousCsrs?: number;
  admins?: number;
  couldBeAdmins?: number;
  webhooks?: number;
  webhooksDown?: number;
};

/** Accepted findings count too, since accepting one does not change the cluster. */
function findingsOf({rows, accepted, notChecked}: AuditRows, id: string): number | undefined {
  if (notChecked.some(({rule}) => rule === id)) return undefined;
  return [...rows, ...accepted].filter(({rule}) => rule.id === id).length;
}

/** The subjects that `paths` lists. */
function* adminCounts(state: State, now: number): Work<OverviewCounts> {
  if (lacks(state, RBAC_KINDS)) return {};
  const paths = yield* pathsBeyondDefaults(state, now);
  const admins = paths.filter(({chain}) => isDirect(chain)).length;
  return {admins, couldBeAdmins: lacks(state, PATH_KINDS) ? undefined : paths.length - admins};
}

export function* counting(state: State, now: number, audit: AuditRows): Work<OverviewCounts> {
  const valid = itemsOf(state.bootstrapTokens).filter(token => tokenState(token, now) === 'valid');
  const pending = itemsOf(state.csrs).filter(csr => stateOf(csr) === 'pending');
  return {
    ...(!lacks(state, ['bootstrapTokens']) && {
      validTokens: valid.length,
      endlessTokens: valid.filter(neverExpires).length,
    }),
    ...(!lacks(state, ['csrs']) && {pendingCsrs: pending.length, dangerousCsrs: findingsOf(audit, 'csr-dangerous')}),
    ...(yield* adminCounts(state, now)),
    ...(!lacks(state, WEBHOOK_KINDS) && {
      webhooks: webhooksOf(state).length,
      webhooksDown: findingsOf(audit, 'webhook-unreachable'),
    }),
  };
}

/** `tone` is for a count that should be zero. */
function figureLine(amount: number | undefined, [one, many = one]: [string, string?], tone?: Tone): Line {
  if (amount === undefined) return [dim(`? ${many}`)];
  if (amount === 0 && tone) return [dim(`0 ${many}`)];
  return [bold(String(amount), tone), {text: ` ${amount === 1 ? one : many}`, tone}];
}

export const figuresOf = (counts: OverviewCounts): {title: string; lines: Line[]}[] => [
  {
    title: 'Join tokens',
    lines: [
      figureLine(counts.validTokens, ['valid']),
      figureLine(counts.endlessTokens, ['never expires', 'never expire'], 'warn'),
    ],
  },
  {
    title: 'CSRs',
    lines: [figureLine(counts.pendingCsrs, ['pending']), figureLine(counts.dangerousCsrs, ['dangerous'], 'bad')],
  },
  {
    title: 'Cluster admins',
    lines: [
      figureLine(counts.admins, ['is admin', 'are admin']),
      figureLine(counts.couldBeAdmins, ['could become'], 'warn'),
    ],
  },
  {
    title: 'Webhooks',
    lines: [
      figureLine(counts.webhooks, ['installed']),
      figureLine(counts.webhooksDown, ['is down', 'are down'], 'bad'),
    ],
  },
];
