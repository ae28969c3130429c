// What a grant is made of, in the order in which it is made.
//
// No step has a kubectl command: kubectl cannot give an object an owner, so by hand the access would never end.
import type {Step} from '../../core/plan.ts';
import {timerManifest} from '../../kube/grant-timer.ts';
import {GRANT_ANNOTATIONS, GRANT_LABEL} from '../../kube/marks.ts';
import type {Binding, Subject} from '../../kube/objects.ts';
import {keyOf, type Ref, refTo} from '../../kube/ref.ts';
import {SECOND} from '../../text/time.ts';
import {unique} from '../../util/collections.ts';
import {bindingCreation} from '../rbac/grant-manifests.ts';
import {account, group} from '../rbac/subjects.ts';
import {accountName, bindingName, certificateGroup, certificateUser, timerName} from './names.ts';

export type Loan = {
  name: string;
  role: Binding['roleRef'];
  namespace?: string;
  lifetime: number;
  reason?: string;
  /** Someone who logs in already. Without it, a credential is made. */
  to?: Subject;
};
/** What is made anew for each grant. Without a certificate request, a token is lent. */
export type Fresh = {id: string; certificate?: {request: string; key: string}};

type Terms = {by: string; until: string; accountsNamespace: string};
type NewLoan = Loan & Fresh & Terms;
type HolderAndSteps = {holder: Subject; steps: Step[]};

/** The binding comes last, so that nothing is granted without a timer, or to a credential that does not work. */
const STAGES = {timers: 0, identity: 1, token: 2, binding: 3};

const secondsOf = ({lifetime}: Loan): number => Math.round(lifetime / SECOND);
const timerIn = (namespace: string, {name, id}: NewLoan): Ref<'Job'> => ({
  kind: 'Job',
  name: timerName(name, id),
  namespace,
});

const marksOf = ({name, reason, by, until}: NewLoan) => ({
  labels: {[GRANT_LABEL]: name},
  annotations: {
    [GRANT_ANNOTATIONS.by]: by,
    [GRANT_ANNOTATIONS.until]: until,
    ...(reason && {[GRANT_ANNOTATIONS.reason]: reason}),
  },
});

function timerStep(namespace: string, grant: NewLoan): Step {
  const target = timerIn(namespace, grant);
  return {
    op: 'create',
    stage: STAGES.timers,
    target,
    body: timerManifest({name: target.name, namespace}, grant.name, secondsOf(grant)),
    says: `start the timer ${keyOf(target)}`,
    kubectl: [],
  };
}

function withToken(grant: NewLoan): HolderAndSteps {
  const at = {name: accountName(grant.name, grant.id), namespace: grant.accountsNamespace};
  const target = refTo('ServiceAccount', at);
  const metadata = {...at, ...marksOf(grant)};
  const creation: Step = {
    op: 'create',
    stage: STAGES.identity,
    target,
    body: {apiVersion: 'v1', kind: target.kind, metadata, automountServiceAccountToken: false},
    timer: timerIn(at.namespace, grant),
    says: `create ServiceAccount ${keyOf(at)}`,
    kubectl: [],
  };
  const minting: Step = {
    op: 'mint',
    stage: STAGES.token,
    target,
    seconds: secondsOf(grant),
    says: 'ask for its token, and log in with it',
    kubectl: [],
  };
  return {holder: account(at), steps: [creation, minting]};
}

function withCertificate(grant: NewLoan, certificate: Required<Fresh>['certificate']): HolderAndSteps {
  const {name, id} = grant;
  const issuing: Step = {
    op: 'issue',
    stage: STAGES.identity,
    target: {kind: 'CertificateSigningRequest', name: `${bindingName(name)}-${id}`},
    ...certificate,
    seconds: secondsOf(grant),
    says: `request and approve a certificate for ${certificateUser(name)}, and log in with it`,
    kubectl: [],
  };
  return {holder: group(certificateGroup(name, id)), steps: [issuing]};
}

function holderOf(grant: NewLoan): HolderAndSteps {
  if (grant.to) return {holder: grant.to, steps: []};
  return grant.certificate ? withCertificate(grant, grant.certificate) : withToken(grant);
}

function bindingStep(grant: NewLoan, holder: Subject): Step {
  const {name, namespace, role} = grant;
  const step = bindingCreation({name: bindingName(name), namespace}, role, [holder]);
  return {
    ...step,
    stage: STAGES.binding,
    body: {...step.body, metadata: {...step.body.metadata, ...marksOf(grant)}},
    timer: namespace ? timerIn(namespace, grant) : undefined,
    endOfCredentialIn: GRANT_ANNOTATIONS.until,
    kubectl: [],
  };
}

export function grantSteps(loan: Loan, fresh: Fresh, terms: Terms): HolderAndSteps {
  const grant = {...loan, ...terms, id: fresh.id, certificate: fresh.certificate};
  const {holder, steps: credential} = holderOf(grant);
  const steps = [...credential, bindingStep(grant, holder)];
  // An owner must be in the namespace of what it owns, so an account that is kept apart has a timer of its own.
  const timed = unique(steps.flatMap(step => (step.op === 'create' && step.timer?.namespace) || []));
  return {holder, steps: [...timed.map(namespace => timerStep(namespace, grant)), ...steps]};
}
