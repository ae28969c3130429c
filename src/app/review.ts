// Everything that an access review holds, from the same queries as the commands.
import {type Answer, gapsIn, type Incomplete, incompleteOf, kindsOf} from '../core/query.ts';
import {answer, type Session} from '../core/session.ts';
import {only} from '../core/state.ts';
import {logOf} from '../domain/activity/requests.ts';
import {coverageLines} from '../domain/activity/view/coverage.ts';
import type {Acceptance} from '../domain/audit/accepted.ts';
import type {Ranked} from '../domain/audit/fold.ts';
import {auditListing} from '../domain/audit/view/audit.ts';
import {DIFF_KINDS} from '../domain/changes/kinds.ts';
import type {Change} from '../domain/changes/schema.ts';
import {diffListing} from '../domain/changes/view/diff.ts';
import {distributionsIn} from '../domain/distributions/detect.ts';
import type {PathRow} from '../domain/escalation/paths.ts';
import type {ExpiryRow} from '../domain/expiry/listing.ts';
import {expiryListing} from '../domain/expiry/view.ts';
import type {Person} from '../domain/people/listing.ts';
import {allPathsListing, MEMBERS_MAY_BE_MORE} from '../domain/people/view/access.ts';
import {peopleListing} from '../domain/people/view.ts';
import type {ReviewRow} from '../domain/review/schema.ts';
import {plainText} from '../text/line.ts';
import {inScope, type Listing, type Rows} from '../text/listing.ts';
import {unique} from '../util/collections.ts';

export type ClusterReview = {
  context: string;
  address: string;
  /** The flags that point a command at the same cluster. */
  kubectlFlags: string[];
  now: number;
  held: ReviewRow[];
  findings: Ranked[];
  people: Person[];
  paths: PathRow[];
  endings: ExpiryRow[];
  changes?: {since: number; rows: Change[]};
  /** What the audit log covers, where there is one. */
  log?: string[];
  unseen: string[];
  incomplete: Incomplete[];
};
export type ReviewOptions = {namespace?: string; accepted?: Acceptance[]; baseline?: Session};

export async function reviewOf(
  session: Session,
  held: Listing<ReviewRow>,
  {namespace, accepted, baseline}: ReviewOptions,
): Promise<ClusterReview> {
  const answers: Answer<Rows<unknown>>[] = [];
  async function rowsOf<R>(listing: Listing<R>): Promise<R[]> {
    const found = await answer(session, listing);
    answers.push(found);
    return inScope(listing.format, found.value.rows, namespace);
  }
  const audit = auditListing({accepted, namespace});
  await session.load(kindsOf(audit, session.state()));
  const parts = {
    findings: await rowsOf(audit),
    held: await rowsOf(held),
    people: await rowsOf(peopleListing(namespace)),
    paths: await rowsOf(allPathsListing()),
    endings: await rowsOf(expiryListing),
    changes: baseline && {
      since: baseline.now(),
      rows: await rowsOf(diffListing(() => ({state: baseline.state(), now: baseline.now()}))),
    },
  };
  const state = session.state();
  const log = logOf(state);
  const incomplete = incompleteOf([
    ...answers.flatMap(({gaps}) => gaps),
    ...(baseline ? gapsIn(baseline.state(), DIFF_KINDS) : []),
  ]);
  const warnings = answers
    .flatMap(({value}) => value.notes ?? [])
    .filter(([first]) => typeof first === 'object' && first.tone !== 'dim');
  return {
    context: session.context,
    address: session.address,
    kubectlFlags: session.kubectlFlags,
    now: session.now(),
    ...parts,
    log: log && coverageLines(log).map(plainText),
    incomplete,
    unseen: unique([
      ...incomplete.map(({resource, reason}) => `Not read: ${resource}: ${reason}`),
      ...warnings.map(plainText),
      ...(session.warnings ?? []),
      ...session.assumptions.map(assumption => `Assumed: ${assumption}`),
      "An identity provider's users and groups, and certificates whose requests Kubernetes has deleted.",
      MEMBERS_MAY_BE_MORE,
      ...(only(state.cloud)?.notes ?? []),
      ...distributionsIn(state)
        .slice(0, 1)
        .flatMap(({name, unseen}) => unseen.map(each => `On ${name}, outside RBAC: ${each}.`)),
    ]),
  };
}
