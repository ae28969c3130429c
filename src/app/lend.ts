// A grant from end to end: a key made here, the plan, and the kubeconfig that it may result in.
import {mkdirSync, rmSync, writeFileSync} from 'node:fs';
import {dirname, join} from 'node:path';
import {type Outcome, type Plan, succeeded} from '../core/plan.ts';
import type {Query} from '../core/query.ts';
import {answer, type Session} from '../core/session.ts';
import {checkLoan, grantPlan} from '../domain/grants/grant.ts';
import {bindingName, certificateGroup, certificateUser, ID_LENGTH} from '../domain/grants/names.ts';
import type {Fresh, Loan} from '../domain/grants/steps.ts';
import {findSubject} from '../domain/identity/find-subject.ts';
import {rfc3339} from '../kube/certificates.ts';
import {grantMark} from '../kube/marks.ts';
import type {Subject} from '../kube/objects.ts';
import {randomText} from '../kube/token-rules.ts';
import {fileCause} from '../sources/files/files.ts';
import {durationFlag} from '../text/time.ts';
import {Failure} from '../util/failure.ts';
import {stateFolder} from '../writes/records.ts';

export type Lending = Loan & {certificate?: boolean};

/** The front end's way to confirm and apply a plan. */
type RunPlan = (planning: Query<Plan>) => Promise<Outcome[]>;

type LoanFlags = {
  role?: string;
  clusterrole?: string;
  namespace?: string;
  for?: string;
  reason?: string;
  certificate?: boolean;
  'all-namespaces'?: boolean;
};

export function loanOf(name: string, flags: LoanFlags): Lending {
  const {role, clusterrole, namespace, reason, certificate} = flags;
  if (Boolean(role) === Boolean(clusterrole))
    throw new Failure('say what to lend, with one of --clusterrole NAME and --role NAME');
  if (!flags.for) throw new Failure('say for how long, as in --for 2h');
  if (!namespace && !flags['all-namespaces']) throw new Failure('say where: -n NAMESPACE, or -A for the whole cluster');
  return {
    name,
    role: role ? {kind: 'Role', name: role} : {kind: 'ClusterRole', name: clusterrole ?? ''},
    namespace,
    lifetime: durationFlag('for', flags.for),
    reason,
    certificate,
  };
}

async function freshFor({name, certificate}: Lending): Promise<Fresh> {
  const id = randomText(ID_LENGTH);
  if (!certificate) return {id};
  const {createRequest} = await import('../kube/pki.ts');
  const holder = {commonName: certificateUser(name), organizations: [certificateGroup(name, id)]};
  const {request, key} = await createRequest(holder);
  return {id, certificate: {request, key}};
}

/** Binds someone who logs in already. `to` is a SUBJECT or a bare name. Undefined unless all of it was done. */
export async function lendTo(
  session: Session,
  asked: Loan,
  to: string,
  write: RunPlan,
): Promise<{subject: Subject; until: string} | undefined> {
  const {value: subject} = await answer(session, findSubject(to));
  const loan = {...asked, to: subject};
  checkLoan(loan);
  const outcomes = await write(grantPlan(loan, await freshFor(loan)));
  if (outcomes.length === 0 || !outcomes.every(succeeded)) return undefined;
  const at = {kind: 'RoleBinding', name: bindingName(loan.name), namespace: loan.namespace} as const;
  // The grant has been made, so not being able to read its exact end is no failure.
  const binding = await session.server?.object(at).catch(() => undefined);
  return {subject, until: grantMark(binding?.metadata)?.until ?? rfc3339(session.now() + loan.lifetime)};
}

/** Makes a credential, and a kubeconfig for it. Undefined unless all of it was done. */
export async function lend(
  session: Session,
  loan: Lending,
  write: RunPlan,
): Promise<{kubeconfig: string; until: string} | undefined> {
  checkLoan(loan);
  if (session.address.startsWith('http:'))
    throw new Failure(
      'this connection is plain HTTP, as through kubectl proxy, so a kubeconfig for it would not work for anyone else',
    );
  const fresh = await freshFor(loan);
  const outcomes = await write(grantPlan(loan, fresh));
  const issued = outcomes.find(outcome => outcome.issued)?.issued;
  if (!issued || !session.server || !outcomes.every(succeeded)) return undefined;
  return {
    kubeconfig: await session.server.kubeconfigFor(loan.name, {...issued, key: fresh.certificate?.key}, loan.namespace),
    until: issued.expires,
  };
}

const writeNewPrivateFile = (file: string, text: string): void => writeFileSync(file, text, {flag: 'wx', mode: 0o600});

/** Tried before the grant is made, so that a credential never has nowhere to go. An interruption leaves no file. */
export function checkNewFile(file: string): void {
  try {
    writeNewPrivateFile(file, '');
    rmSync(file);
  } catch (error) {
    throw new Failure(`cannot create ${file}: ${fileCause(error)}; name a new file`);
  }
}

export function writeKubeconfig(file: string, text: string): void {
  try {
    mkdirSync(dirname(file), {recursive: true, mode: 0o700});
    writeNewPrivateFile(file, text);
  } catch (error) {
    throw new Failure(`cannot write ${file}: ${fileCause(error)}; the grant exists, so revoke it and grant it again`);
  }
}

/** Keeps it in the state folder, and returns its path. */
export function saveKubeconfig(name: string, text: string, env: NodeJS.ProcessEnv): string {
  const file = join(stateFolder(env), 'grants', `${name}-${randomText(4)}.kubeconfig`);
  writeKubeconfig(file, text);
  return file;
}
