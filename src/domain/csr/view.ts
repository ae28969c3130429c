import {itemsOf} from '../../core/state.ts';
import type {Csr} from '../../kube/objects.ts';
import {refTo} from '../../kube/ref.ts';
import {bullets, fields, section} from '../../text/blocks.ts';
import {adviceLines} from '../../text/commands.ts';
import {bad, bold, dim, good, type Line, type Span, warn} from '../../text/line.ts';
import {type Listing, listing, type RowFormat, type Rows} from '../../text/listing.ts';
import {age, moment, SECOND} from '../../text/time.ts';
import {groupBy, sortBy} from '../../util/collections.ts';
import {each} from '../../util/work.ts';
import {searching} from '../escalation/search.ts';
import {principals} from '../rbac/grants.ts';
import {decode, isDecoded, issuedCertificate, subjectText} from './decode.ts';
import {durationText, JUDGING, judgeIn, kindsToJudge} from './judge.ts';
import {type CsrRow, certificateIsUnreadable, nextStep, reasonsOf, whyWaiting, wouldHold} from './listing.ts';
import {type CsrVerdict, VERDICTS} from './reason.ts';
import type {CsrItem} from './schema.ts';
import {API_CLIENT, CSR_STATES, KUBELET_CLIENT, KUBELET_SERVING, stateOf} from './status.ts';

const SHORT_SIGNERS = new Map([
  [KUBELET_CLIENT, 'kubelet-client'],
  [KUBELET_SERVING, 'kubelet-serving'],
  [API_CLIENT, 'api-client'],
]);

const shortUser = (name: string): string => name.replace(/^system:(?=node:|bootstrap:|serviceaccount:)/, '');

/** Fewer than this are decoded within a frame or two, and a draft would only flicker. */
const DRAFT_FROM = 300;

const VERDICT_SPANS: Record<CsrVerdict, Span> = {
  safe: good('safe'),
  review: warn('review'),
  dangerous: bold('dangerous', 'bad'),
};

const verdictSpan = ({csr, judge}: CsrRow): Span => (judge ? VERDICT_SPANS[judge(csr).verdict] : dim('judging'));

function certificateText(csr: Csr, now: number): Span | string | undefined {
  const certificate = csr.certificate && issuedCertificate(csr);
  return certificate
    ? `valid from ${certificate.notBefore} to ${moment(certificate.notAfter, now)}`
    : csr.certificate && bad('unreadable');
}

function detail(row: CsrRow, now: number): Line[] {
  const {csr} = row;
  const request = decode(csr);
  const rights = wouldHold(row);
  const next = nextStep(row);
  return [
    ...fields({
      verdict: [verdictSpan(row), `: ${reasonsOf(row).join('. ')}`],
      subject: request ? subjectText(request) : bad('unreadable'),
      SANs: request?.sans.map(({type, value}) => `${type.toUpperCase()}:${value}`).join(', '),
      issued: certificateText(csr, now),
      requester: `${csr.username} (${csr.groups.join(', ')})`,
      signer: csr.signer,
      key: request && `${request.key.algorithm} ${request.key.bits}`,
      usages: csr.usages.join(', '),
      duration: durationText(csr),
      waiting: whyWaiting(row),
      name: csr.name,
      created: csr.created && moment(csr.created, now),
    }),
    ...(next ? section('Next', adviceLines(next)) : []),
    ...section(
      'The certificate may',
      bullets(rights?.length === 0 ? ['do only what every logged-in user may'] : (rights ?? [])),
    ),
    ...section(
      'Conditions',
      bullets(csr.conditions.map(({type, reason, message}) => `${type} (${reason}): ${message}`)),
    ),
  ];
}

const format: RowFormat<CsrRow> = {
  id: ({csr}) => csr.name,
  columns: [
    {title: 'NAME', priority: 1, cell: ({csr}) => csr.name},
    {
      title: 'STATE',
      priority: 1,
      cell: ({csr}) => (certificateIsUnreadable(csr) ? bad('unreadable') : stateOf(csr)),
      sortBy: ({csr}) => CSR_STATES.indexOf(stateOf(csr)),
    },
    {title: 'VERDICT', priority: 1, cell: verdictSpan},
    {
      title: 'ASKS FOR',
      priority: 1,
      cell: ({csr}) => (decode(csr) ? shortUser(decode(csr)?.commonName ?? '') : bad('unreadable')),
    },
    {title: 'REQUESTER', priority: 1, cell: ({csr}) => shortUser(csr.username)},
    {title: 'AGE', priority: 2, cell: ({csr}, now) => age(csr.created, now), sortBy: ({csr}) => csr.created ?? ''},
    {title: 'SIGNER', priority: 2, cell: ({csr}) => SHORT_SIGNERS.get(csr.signer) ?? csr.signer},
    {title: 'WHY', priority: 2, elastic: true, cell: row => reasonsOf(row)[0] ?? ''},
  ],
  detail,
  item(row): CsrItem {
    const {csr, judge} = row;
    const certificate = csr.certificate ? issuedCertificate(csr) : null;
    return {
      name: csr.name,
      state: stateOf(csr),
      verdict: judge?.(csr).verdict ?? 'review',
      reasons: reasonsOf(row),
      requester: csr.username,
      groups: csr.groups,
      signer: csr.signer,
      usages: csr.usages,
      expirationSeconds: csr.expirationSeconds ?? null,
      created: csr.created,
      request: decode(csr),
      certificate: certificate && {notBefore: certificate.notBefore, notAfter: certificate.notAfter},
      unreadable: !decode(csr) || certificateIsUnreadable(csr),
      waiting: whyWaiting(row) ?? null,
      mayDo: csr.signer === KUBELET_CLIENT ? undefined : wouldHold(row),
    };
  },
  ref: ({csr}) => refTo('CertificateSigningRequest', csr),
  search: (row, draft) =>
    [
      row.csr.name,
      stateOf(row.csr),
      row.csr.username,
      SHORT_SIGNERS.get(row.csr.signer) ?? row.csr.signer,
      ...(draft ? [] : [verdictSpan(row).text, decode(row.csr)?.commonName]),
    ].join(' '),
};

export const csrListing = (wanted: (csr: Csr) => boolean = () => true): Listing<CsrRow> =>
  listing({
    ...JUDGING,
    every: 30 * SECOND,
    format,
    empty: 'No certificate signing requests. Kubernetes removes decided ones after an hour.',
    *run(state, now) {
      const evidence = kindsToJudge(state);
      const stateRank = (csr: Csr): number => CSR_STATES.indexOf(stateOf(csr));
      const inStoredOrder = itemsOf(state.csrs).filter(wanted);
      const newestFirst = sortBy(inStoredOrder.toReversed(), csr => csr.created ?? '').reverse();
      const byState = groupBy(newestFirst, stateOf);
      const csrs = CSR_STATES.flatMap(name => byState.get(name) ?? []);
      const draft = (judge?: CsrRow['judge']): Rows<CsrRow> => ({
        rows: csrs.map(csr => ({csr, state, judge})),
        draft: true,
      });
      if ([...evidence, 'csrs' as const].some(kind => state[kind].coverage.is === 'loading')) return draft();
      if (evidence.includes('pods')) yield* searching(state, now);
      else if (evidence.includes('roleBindings')) yield* principals.work(state);
      const judge = judgeIn(state, now);
      if (csrs.filter(csr => !isDecoded(csr)).length >= DRAFT_FROM) yield draft(judge);
      yield* each(inStoredOrder, judge, 4);
      const ranks = groupBy(
        draft(judge).rows,
        ({csr}) => stateRank(csr) * VERDICTS.length + VERDICTS.indexOf(judge(csr).verdict),
      );
      return {rows: sortBy(ranks, ([rank]) => rank).flatMap(([, rows]) => rows)};
    },
  });
