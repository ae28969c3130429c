// The server did not accept the credential. Whose credential that is follows from the speaker and the cloud.

import {advice} from '../../../core/command.ts';
import type {Cloud, Facts, Speaker} from '../facts.ts';
import type {Cause, Diagnosis, ErrorFix} from '../known-error.ts';

export const LOGIN_CAUSES: Cause[] = [
  {
    sure: /is invalid for basic auth/,
    reason: ['A user with a colon in its name, such as system:admin, has a client certificate and no password.'],
    fix: ["Use the installer's kubeconfig, which holds that certificate, or log in as another user."],
  },
  {
    sure: /Login failed \(401|Verify you have provided (?:the )?correct credentials/,
    reason: ["OpenShift's OAuth server did not accept this user name and password."],
    fix: ['Check both, and that an identity provider knows this user. Or log in with a token from the web console.'],
  },
  {
    sure: /token provided is invalid or expired|must obtain an API token by visiting/,
    reason: ['OpenShift has no valid token from this client. A token lasts one day by default.'],
    fix: ['Get a new token from the web console, and run oc login with it.'],
  },
  {
    sure: /code = Unauthenticated desc = (?:invalid session|no session information|Invalid username or password)/,
    reason: ["Argo CD's own login refused this. Its session has ended, or the password or token is wrong."],
    fix: [advice('Log in to Argo CD again', ['argocd', 'login', 'SERVER'])],
  },
  {
    sure: /Unauthorized 401: must authenticate/,
    reason: ['Rancher does not know the token in this kubeconfig. It has expired or was deleted.'],
    fix: ['Download a new kubeconfig from Rancher.'],
  },
  {
    sure: /sts getCallerIdentity failed/,
    reason: ["AWS STS did not confirm the client's token. It has expired, or was made for another cluster name."],
    fix: [
      "Check that the cluster name in the kubeconfig's exec block is this cluster's, and check the client's clock.",
    ],
  },
  {
    sure: /does not have TokenRequest endpoints enabled/,
    reason: ['The API server is not set up to issue the tokens that pods mount.'],
    fix: ['Start it with --service-account-issuer and --service-account-signing-key-file.'],
  },
  {
    sure: /ARN is not mapped|Identity is not mapped|IAM (?:principal|user or role) (?:doesn't|does not) have access/,
    reason: ['AWS knows this IAM identity, and the EKS cluster maps it to no user.'],
    fix: ['Have an admin of the cluster add an access entry for it, or a line in aws-auth with no path in the ARN.'],
  },
  {
    sure: /subject with cn=.{1,200}? is not in the allowed list/,
    reason: ["The certificate is from the front proxy's CA, and its name is not in --requestheader-allowed-names."],
    fix: ['Use a CA for the front proxy that signs nothing else. Add the name only if that client is the proxy.'],
  },
  {
    sure: /No valid client certificate is found but the server is not responsive/,
    reason: ['The kubelet has no valid client certificate, and has not been able to get one.'],
    fix: ['Check that it reaches the API server, that its bootstrap token is valid, and that its CSR is approved.'],
  },
  {
    sure: /Failed to make webhook authenticator request/,
    shows: /Unable to authenticate the request.{0,200}?(?:dial tcp|deadline exceeded|context canceled|Post "?http)/,
    reason: ['The server could not check the token, because its call to the service that reviews tokens failed.'],
    fix: [
      'Check that this server can reach the token webhook, or the API server if it asks that one.',
      'Check that its own credential is accepted there, and may create TokenReviews.',
    ],
  },
  {
    shows: /invalid bearer token|token lookup failed/,
    reason: ['None of its authenticators accepted a bearer token. It is old, damaged or from another issuer.'],
    fix: [
      "Find the client in the audit log, and compare its token's issuer, audience and claims with the server's.",
      'After a rebuild or a new signing key, restart the pods that still hold old tokens.',
    ],
  },
  {
    shows: /get_token\.go|oidc-login|--user=? oidc|id[-_]token/,
    reason: ['The client has an OIDC token, and the API server did not accept it.'],
    fix: [
      "Compare the token's iss, aud and username claim with the API server's OIDC settings, and check its expiry.",
      'The server logs the reason after "Unable to authenticate the request".',
    ],
  },
];

const REFUSED_CREDENTIALS: Partial<Record<Speaker, Diagnosis>> = {
  controller: {
    reason: [
      "In a pod, that is its account's token.",
      'It has expired because the client never re-reads it, or its account, Secret or signing key was replaced.',
    ],
    fix: [
      'Restart the pod, which gives it a new token. If this comes back, upgrade its Kubernetes client.',
      'The controller manager and the scheduler use a certificate instead: check that it has not expired.',
    ],
  },
  kubelet: {
    reason: ["The kubelet's certificate or bootstrap token has expired, or is from another cluster."],
    fix: [
      "Check the credential in the kubelet's kubeconfig, and the node's clock.",
      'If it has ended, join the node again with a new token.',
    ],
  },
  terraform: {
    reason: ["The provider's token has expired, as one fetched at plan time does, or its identity is not known here."],
    fix: ['Give the provider an exec block in place of a fixed token, and apply as the identity that has access.'],
  },
  'argo-cd': {
    reason: ['The credential that Argo CD was given for that cluster has expired, was revoked, or is for another.'],
    fix: [advice('Add the cluster again, by its own address', ['argocd', 'cluster', 'add', 'CONTEXT', '--upsert'])],
  },
  library: {
    reason: ['The client sent no credential, or one that has expired, was revoked or is for another cluster.'],
    fix: [
      'Try the same kubeconfig with kubectl. If that fails too, log in again or fetch a new one.',
      'If it works, have the program load that file, and load it again before the token ends.',
    ],
  },
};
const ANY_CREDENTIAL: Diagnosis = {
  reason: ['The token or client certificate has expired, was revoked, or is for another cluster.'],
  fix: ['Log in again, or fetch a new kubeconfig. In a pod, restart it for a new token.'],
};

const ON_EKS = 'On EKS, the IAM identity also needs an access entry or a line in aws-auth.';
const ON_A_CLOUD: Record<Cloud, ErrorFix> = {
  aws: [ON_EKS, advice('To see which identity that is', ['aws', 'sts', 'get-caller-identity'])],
  azure: ['On AKS, run az aks get-credentials again, and log in to the tenant of the cluster.'],
  google: ['On GKE, log in with gcloud, and run gcloud container clusters get-credentials again.'],
};

function cloudAdvice({speaker, cloud}: Facts): ErrorFix {
  if (cloud) return ON_A_CLOUD[cloud];
  return speaker === 'controller' ? [] : [ON_EKS];
}

export function loginFailed(facts: Facts, cause?: Cause): Diagnosis {
  if (cause) return {reason: ['The login was refused.', ...cause.reason, 'No grant can help.'], fix: cause.fix};
  const {reason, fix} = (facts.speaker && REFUSED_CREDENTIALS[facts.speaker]) ?? ANY_CREDENTIAL;
  return {
    reason: ['The API server could not authenticate the request.', ...reason, 'No grant can help.'],
    fix: [...fix, ...cloudAdvice(facts)],
  };
}
