// The search for fixes, and applying them, with the dry runs that only the server can answer.
import pMap from 'p-map';
import type {Step} from '../core/plan.ts';
import type {Planning} from '../core/planning.ts';
import {answer, type Session} from '../core/session.ts';
import type {AuditOptions} from '../domain/audit/listing.ts';
import {type FixOptions, fixing} from '../domain/fix/plans.ts';
import {
  ENFORCE_LABEL,
  type LabelTrial,
  type LabelTrials,
  labelledIn,
  labelManifest,
  notTried,
  plainPod,
  trialFrom,
} from '../domain/fix/pod-security.ts';
import {type Chosen, type FixProposal, proposalsQuery} from '../domain/fix/search.ts';
import {proposalsListing} from '../domain/fix/view.ts';
import {apiPath, resources} from '../kube/ref.ts';
import {CONCURRENCY} from '../sources/live/list.ts';
import type {Listing} from '../text/listing.ts';
import {unique} from '../util/collections.ts';
import {messageOf} from '../util/failure.ts';

async function tryLabel(session: Session, namespace: string): Promise<LabelTrial> {
  const {server} = session;
  if (!server) return notTried(namespace, 'a dry run takes a live cluster');
  const followsDefault = session.state().namespaces.items.get(namespace)?.labels[ENFORCE_LABEL] === undefined;
  try {
    const [label, pod] = await Promise.all([
      server.dryRun(apiPath(resources.Namespace), labelManifest(namespace)),
      followsDefault ? server.dryRun(apiPath(resources.Pod, {namespace}), plainPod(namespace)) : undefined,
    ]);
    return trialFrom(namespace, label, pod);
  } catch (error) {
    return notTried(namespace, `the dry run failed: ${messageOf(error)}`);
  }
}

async function tryLabels(session: Session, changes: readonly {steps: readonly Step[]}[]): Promise<LabelTrials> {
  const namespaces = unique(changes.flatMap(({steps}) => labelledIn(steps)));
  const trials = await pMap(namespaces, name => tryLabel(session, name), {concurrency: CONCURRENCY});
  return new Map(trials.map(trial => [trial.namespace, trial]));
}

export async function searchForFixes(session: Session, options: AuditOptions): Promise<Listing<FixProposal>> {
  const searching = proposalsQuery(options);
  const {value} = await answer(session, searching);
  return proposalsListing(searching, value, await tryLabels(session, value.changes));
}

/** Labels are tried again, since pods may have come since the change was listed. */
export const planFixes = async (session: Session, chosen: Chosen, options?: FixOptions): Promise<Planning> =>
  fixing(chosen, {...options, trials: await tryLabels(session, chosen.changes)});
