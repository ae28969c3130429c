// Rules about what a cloud grants beside RBAC. Nothing here can be fixed through the cluster, so no fix has steps.

import {type Finding, rule, type Severity, severityRank} from '../../core/finding.ts';
import {only} from '../../core/state.ts';
import type {GrantOrigin} from '../../kube/cloud.ts';
import type {Binding, Subject} from '../../kube/objects.ts';
import {type Ref, refOf, refText} from '../../kube/ref.ts';
import {groupBy, sortBy} from '../../util/collections.ts';
import {shortHash} from '../../util/hash.ts';
import {originText, removalAdvice} from '../cloud/origin.ts';
import {OVERLAY_KINDS, withCloudGrants} from '../cloud/overlay.ts';
import {ALL_PATH_KINDS} from '../escalation/kinds.ts';
import {chainSummary, firstBindings, isDirect} from '../escalation/paths.ts';
import {type Search, searching} from '../escalation/search.ts';
import {abilityIn, allowsEverything, dangersOf, severityOf} from '../rbac/dangers.ts';
import {allBindings, type Bound, findRole, roleRefOf, scopePhrase} from '../rbac/grants.ts';
import {shortText} from '../rbac/subjects.ts';

type CloudJudgement = {severity: Severity; says: string; phrase: string; evidence?: string};

function judge(search: Search, subject: Subject, {binding, role}: Bound): CloudJudgement | undefined {
  const {namespace} = binding;
  const dangers = dangersOf(role, namespace);
  if (allowsEverything(dangers) && !namespace)
    return {severity: 'high', says: 'is cluster-admin', phrase: 'Cluster-admin through the cloud'};
  const chain = search.chainOf(subject);
  if (chain && !isDirect(chain) && firstBindings(chain).includes(binding)) {
    const phrase = 'Can become admin through the cloud';
    return {severity: 'high', says: 'can become cluster-admin', phrase, evidence: chainSummary(chain)};
  }
  const [worst] = sortBy(dangers, danger => severityRank(severityOf(danger, namespace)));
  if (!worst) return undefined;
  const says = `may ${abilityIn(worst, namespace)} ${scopePhrase(namespace)}`;
  return {severity: severityOf(worst, namespace), says, phrase: 'Risky right through the cloud'};
}

/** Google's own service agents hold their roles in every project, and GKE does not work without them. */
const isGoogles = ({provider, role, principal}: GrantOrigin): boolean =>
  provider === 'GKE' && /[sS]erviceAgent$/.test(role) && /^service-\d+@.*\.gserviceaccount\.com$/.test(principal);

/** A condition is part of the name, so that to accept a grant under one is not to accept it under another, or none. */
function objectOf(binding: Binding): Ref {
  const condition = binding.origin?.condition;
  const suffix = condition ? `+if-${shortHash(condition, 8)}` : '';
  return {...refOf(binding), name: binding.name + suffix};
}

function findingFor(search: Search, bound: Bound): Finding[] {
  const {origin, subjects} = bound.binding;
  const [subject] = subjects;
  const judgement = subject && judge(search, subject, bound);
  if (!origin || !subject || !judgement) return [];
  const {severity, says, phrase, evidence} = judgement;
  const isAccount = subject.kind === 'ServiceAccount';
  const who = isAccount ? `whoever runs a pod as ${shortText(subject)}` : (origin.displayName ?? subject.name);
  const finding: Finding = {
    severity: isGoogles(origin) ? 'low' : severity,
    object: objectOf(bound.binding),
    message: `${who} ${says}, through ${bound.binding.roleRef.name}${origin.condition ? ', under a condition' : ''}`,
    phrase,
    name: origin.displayName ?? subject.name,
    evidence: evidence ? [originText(origin), evidence] : [originText(origin)],
    fix: removalAdvice(origin),
    subjects,
    isAboutAccess: true,
    rules: bound.role?.rules,
  };
  return [finding];
}

export const cloudGrants = rule({
  id: 'cloud-grant',
  title: 'EKS, Google Cloud IAM or Azure gives a risky right that RBAC does not show',
  phrase: 'Risky right through the cloud',
  needs: ['cloud'],
  wants: [...ALL_PATH_KINDS, ...OVERLAY_KINDS],
  *run(plain, now) {
    if (!only(plain.cloud) && !only(plain.log)) return [];
    const state = withCloudGrants(plain);
    const bindings = allBindings(state).filter(({origin}) => origin);
    if (bindings.length === 0) return [];
    const search = yield* searching(state, now);
    const findings = bindings.flatMap(binding =>
      findingFor(search, {binding, role: findRole(state, roleRefOf(binding))}),
    );
    // One grant can hold in many namespaces. Its worst finding stands for the others.
    const worstFirst = sortBy(findings, ({severity}) => severityRank(severity));
    const byGrant = groupBy(worstFirst, ({object, subjects = []}) => `${object.name} ${subjects.map(refText)}`);
    return [...byGrant.values()].flatMap(([worst, ...others]) =>
      worst ? {...worst, related: others.map(({object}) => object).filter(({namespace}) => namespace)} : [],
    );
  },
});
