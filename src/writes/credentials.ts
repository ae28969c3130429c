// The two operations that end in a credential. It goes into the outcome, and into no text.
import {setTimeout as sleep} from 'node:timers/promises';
import type {V1CertificateSigningRequest} from '@kubernetes/client-node';
import type {Issued} from '../core/plan.ts';
import {API_CLIENT} from '../domain/csr/status.ts';
import {ANONYMOUS, account, usernameOf} from '../domain/rbac/subjects.ts';
import {right} from '../kube/access.ts';
import {certificatesIn, rfc3339} from '../kube/certificates.ts';
import {CERTIFICATES_GROUP, pathOf} from '../kube/ref.ts';
import type {Client} from '../sources/connection/client.ts';
import type {Secrets} from '../sources/connection/exec-plugin.ts';
import {claimsOf} from '../sources/connection/jwt.ts';
import {takenFor} from '../sources/probes/identity.ts';
import {messageOf} from '../util/failure.ts';
import {create, lookUp, type Operation, onTarget, type StepOf, type StepResult, toRead, verified} from './operation.ts';

/** Signers and clocks are allowed this much more than was asked for. */
const LEEWAY_SECONDS = 600;

const failed = (detail: string): StepResult => ({is: 'failed', detail});

/** Issued is not accepted: behind a front that ends TLS, a certificate is ignored or taken for the front's own. */
async function whyLoginFails(client: Client, secrets: Secrets, username: string): Promise<string | undefined> {
  const advice = secrets.cert ? '; a proxy that ends TLS drops certificates, so lend a token' : '';
  try {
    const takenAs = await takenFor(client, secrets);
    if (takenAs === username) return undefined;
    if (takenAs === undefined || takenAs === ANONYMOUS) return `the server does not accept it${advice}`;
    return `something before the server takes it for ${takenAs}, and not for ${username}${advice}`;
  } catch (error) {
    return `logging in with it failed: ${messageOf(error)}`;
  }
}

/** A credential is only handed over if it ends in time, and logs in as the one that it was made for. */
async function proven(
  client: Client,
  issued: Issued,
  {seconds, username, key}: {seconds: number; username: string; key?: string},
): Promise<StepResult> {
  const what = issued.token ? 'token' : 'certificate';
  if (Date.parse(issued.expires) > client.now() + (seconds + LEEWAY_SECONDS) * 1000)
    return failed(`the server made the ${what} last until ${issued.expires}, longer than was asked for`);
  const failure = await whyLoginFails(client, {token: issued.token, cert: issued.certificate, key}, username);
  if (failure) return failed(`the ${what} was issued, but ${failure}`);
  return {...verified(`the ${what} logs in as ${username}, and lasts until ${issued.expires}`), issued};
}

export const minting: Operation<StepOf<'mint'>> = {
  rights: ({target}) => [onTarget(target, 'create', 'token')],
  async send({target, seconds}, context) {
    const body = {apiVersion: 'authentication.k8s.io/v1', kind: 'TokenRequest', spec: {expirationSeconds: seconds}};
    const {status} = await context.client.json<{status: {token: string; expirationTimestamp: string}}>({
      method: 'POST',
      path: `${pathOf(target)}/token`,
      body,
    });
    const end = Number(claimsOf(status.token)?.exp) * 1000 || Date.parse(status.expirationTimestamp);
    context.issued = {token: status.token, expires: rfc3339(end)};
    return undefined;
  },
  async check({target, seconds}, {client, issued}) {
    return issued && proven(client, issued, {seconds, username: usernameOf(account(target)) ?? ''});
  },
};

export const issuing: Operation<StepOf<'issue'>> = {
  indivisible: true,
  rights: ({target}) => [
    onTarget(target, 'create'),
    onTarget(target, 'update', 'approval'),
    ['kubernetes.io/*', API_CLIENT].map(name => right('approve', `signers.${CERTIFICATES_GROUP}`, {name})),
    toRead(target),
  ],
  async send({target, request, seconds}, {client}) {
    const spec = {
      request: Buffer.from(request).toString('base64'),
      signerName: API_CLIENT,
      usages: ['client auth'],
      expirationSeconds: seconds,
    };
    const stored = JSON.parse(
      await create(client, target, {
        apiVersion: `${CERTIFICATES_GROUP}/v1`,
        kind: target.kind,
        metadata: {name: target.name},
        spec,
      }),
    );
    const conditions = [{type: 'Approved', status: 'True', reason: 'GatehouseGrant', message: 'Lent with gatehouse'}];
    await client.text({method: 'PUT', path: `${pathOf(target)}/approval`, body: {...stored, status: {conditions}}});
    return undefined;
  },
  async check({target, seconds, key}, context) {
    for (const deadline = context.signerDeadline() + 5000; Date.now() < deadline; await sleep(100)) {
      const csr = (await lookUp(context.client, target)) as V1CertificateSigningRequest | undefined;
      const pem = Buffer.from(csr?.status?.certificate ?? '', 'base64').toString();
      const [certificate] = certificatesIn(pem);
      if (!certificate) continue;
      context.issued = {certificate: pem, expires: certificate.notAfter};
      return proven(context.client, context.issued, {seconds, key, username: certificate.commonName});
    }
    return failed('no signer issued it; many managed clusters sign no client certificates, so lend a token');
  },
};
