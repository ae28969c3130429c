// The client could not load its configuration, so it asked no cluster.

import {advice} from '../../../core/command.ts';
import type {Facts, Speaker} from '../facts.ts';
import type {Cause, Diagnosis, ErrorFix} from '../known-error.ts';
import {anyOf} from '../patterns.ts';

const WHERE_IT_IS_CONFIGURED: Partial<Record<Speaker, ErrorFix>> = {
  terraform: [
    'Give the provider a config_path, or a host and a credential. It does not read KUBECONFIG.',
    'Values from a cluster that this run makes or replaces are empty while it plans: apply the cluster first.',
  ],
  kubelet: [
    "Check the files in the kubelet's --kubeconfig and --bootstrap-kubeconfig.",
    'They are written when the node joins, so see if that ended well.',
  ],
  controller: [
    "In a pod, the client needs its account's token: check that automountServiceAccountToken is not false.",
    'Outside a pod, set KUBECONFIG to a file that has a current context.',
  ],
};

export const whereItIsConfigured = ({speaker}: Facts): ErrorFix =>
  (speaker && WHERE_IT_IS_CONFIGURED[speaker]) ?? [
    'Set KUBECONFIG, or put the file at ~/.kube/config of the user who runs it. Under sudo that is root.',
    advice('Then check that it has a current context', ['kubectl', 'config', 'current-context']),
  ];

export const KUBECONFIG_CAUSES: Cause[] = [
  {
    sure: /serviceaccount\/(?:token|ca\.crt|namespace)['"]?: permission denied/,
    reason: ["The account's token is mounted, but the container's user may not read it."],
    fix: ["Set fsGroup in the pod's securityContext, and check the mode of the projected volume."],
  },
  {
    sure: anyOf(
      /serviceaccount\/(?:token|ca\.crt|namespace)['"]?(?::|\() ?(?:no such file|The system cannot)/,
      /(?:ENOENT|No such file).{0,60}?kubernetes\.io\/serviceaccount|Service (?:token|cert\w{0,12}) file does not/,
      /Error reading service account token from/,
    ),
    reason: ["The client looked for a pod's ServiceAccount token, and none is mounted."],
    fix: [
      'Check that automountServiceAccountToken is not false on the pod or its account, and that no volume hides it.',
      'A static pod gets no token, nor does a program outside a pod. Give those a kubeconfig.',
    ],
  },
  {
    sure: /unable to load in-cluster config|KUBERNETES_SERVICE_(?:HOST|PORT) must|Service host\/port is not set/,
    reason: ['The client expects to run in a pod, but KUBERNETES_SERVICE_HOST and its port are not set.'],
    fix: ['Outside a pod, have it load a kubeconfig. In a pod, check that sudo or a shell does not clear them.'],
  },
  {
    sure: anyOf(
      /bearer token may be set, but not both|more than one authentication method found/,
      /(?:certificate-authority|client-cert|client-key) are both specified|cannot be used in combination/,
    ),
    reason: ['The client was given two settings that exclude each other, such as two credentials or two CAs.'],
    fix: ["Keep one of the two that the error names. Look at the flags as well as the kubeconfig's user and cluster."],
  },
  {
    sure: /root certificates file with the insecure flag/,
    reason: ['The client was given both a CA and insecure-skip-tls-verify, which exclude each other.'],
    fix: ['Keep the CA, and take insecure-skip-tls-verify out of the flags or the kubeconfig.'],
  },
  {
    sure: /client-key-data or client-key must be specified/,
    reason: ["The kubeconfig's user has a client certificate, and no key for it."],
    fix: ['Add client-key or client-key-data to that user, or fetch the kubeconfig again.'],
  },
  {
    sure: /Insufficient permissions to access MicroK8s/,
    reason: ["This user is not in the group that may read MicroK8s's admin kubeconfig."],
    fix: ['Use sudo, or join the group microk8s and log in again. That group has full control of the cluster.'],
  },
  {
    sure: /without impersonating a user/,
    reason: ['It impersonates a group, a UID or an extra, and names no user.'],
    fix: ['Add --as beside --as-group, or as beside as-groups in the kubeconfig.'],
  },
  {
    sure: /Please enter Username:/,
    reason: ["kubectl asks for a password because the context's user has no credential, or is not in the file."],
    fix: ["Make the context's user the name of an entry under users, or fetch the kubeconfig again."],
  },
  {
    sure: /invalid header field value.{0,80}?Authorization/,
    reason: ['The token holds a line break or another character that cannot be sent.'],
    fix: ['Set the token again, decoded from base64 once and with no newline at its end.'],
  },
  {
    sure: /host must be a URL or a host:port pair/,
    reason: ["The API server's address in the client's configuration is not a valid URL."],
    fix: ['Write it as https://HOST:PORT. Look for quotes, spaces or a variable that was not filled in.'],
  },
  {
    sure: /(?:config|\.yaml|\.conf)\.lock: (?:file exists|permission denied|read-only|no such file)/,
    reason: ['The client could not make the lock file beside the kubeconfig, which it needs to change that file.'],
    fix: ['Use a copy in a folder that this user may write. Remove an old lock file if no other client is running.'],
  },
  {
    sure: /configuration file is (?:group|world)-readable/,
    reason: ['Other users of this machine can read the kubeconfig. Helm only warns of that, and goes on.'],
    fix: ['Give the file mode 600. If the command failed, the cause is in another line.'],
  },
  {
    shows: /permission denied|EACCES|Access is denied|operation not permitted/,
    reason: ['The file is there, but it is unreadable for the user who runs the client.'],
    fix: [
      'Have its owner give this user a copy with mode 600, and set KUBECONFIG to that.',
      'Do not make it readable for everyone, since it holds a credential.',
    ],
  },
  {
    shows: /is a directory|EISDIR/,
    reason: ['The path is a folder, and not a file. Docker makes one when it mounts a file that does not exist.'],
    fix: ['Point KUBECONFIG or the mount at the file itself.'],
  },
  {
    shows: /illegal base64|Incorrect padding|Invalid base64/,
    reason: ['A field that ends in -data is not valid base64. Often it was cut or wrapped when it was copied.'],
    fix: ['Fetch the kubeconfig again, or write that PEM in base64 on one line. A path belongs in the plain field.'],
  },
  {
    shows: anyOf(
      /yaml: |json parse error|cannot unmarshal|couldn't get version\/kind|missing field|no kind "Config"/,
      /mapping values|did not find expected|invalid character|YAMLException|duplicate name|file is empty/,
      /pars(?:e|ing) (?:the )?kube|invalid type|structure of|deserializ|error converting/,
    ),
    reason: ['The file was found, but it is empty or malformed, or is not a kubeconfig.'],
    fix: [
      'Keep a copy, and then mend the place that the error names or fetch the kubeconfig again.',
      'If it came from a CI variable, check that it is not still in base64, and that it kept its line breaks.',
    ],
  },
];

const NOT_FOUND = /no such file|not exist|not found|cannot find|ENOENT|No configuration/;

export const FILE_MISSING: Cause = {shows: NOT_FOUND, reason: ['There is no file where it looked.'], fix: []};

export function kubeconfigFailed(facts: Facts, cause?: Cause): Diagnosis {
  const {reason = ['The file is missing, unreadable or malformed.'], fix = []} = cause ?? {};
  return {
    reason: ['The client could not load its kubeconfig or credential.', ...reason],
    fix: fix.length > 0 ? fix : whereItIsConfigured(facts),
  };
}

export const KEY_FILE_CAUSES: Cause[] = [
  {
    shows: NOT_FOUND,
    reason: ['The kubeconfig names a certificate or key file that does not exist on this machine.'],
    fix: [
      'Correct the path or bring the file back. For a local cluster, starting it again writes the files anew.',
      'To use a kubeconfig elsewhere, embed the files with kubectl config view --flatten where they exist.',
    ],
  },
  {
    shows: /permission denied/,
    reason: ['The kubeconfig names a certificate or key file that this user may not read.'],
    fix: ['Give this user its own copy of that file. It is often owned by root after a run under sudo.'],
  },
  {
    shows: /does not match public key|key values mismatch/,
    reason: ["The private key is not the client certificate's own, so the client asked no cluster."],
    fix: ['Use the key that the certificate was requested with, or fetch both again.'],
  },
];

const LIST_CONTEXTS = advice('Check that KUBECONFIG names the file that you mean, and list its contexts', [
  'kubectl',
  'config',
  'get-contexts',
]);

export const CONTEXT_CAUSES: Cause[] = [
  {
    shows: /context (?:is )?not set|current-context must exist|key current-context|with name in /,
    reason: ['The kubeconfig has no current context, or no kubeconfig was found.'],
    fix: [LIST_CONTEXTS, advice('Then choose one', ['kubectl', 'config', 'use-context', 'CONTEXT'])],
  },
  {
    shows: /does not exist|not found for specified context|no context exists|cannot locate context/,
    reason: ['The kubeconfig in use has no context of the name that was asked for.'],
    fix: [LIST_CONTEXTS, "Then use one of those names, or fetch that cluster's kubeconfig again."],
  },
  {
    shows: /no server (?:defined|found)/,
    reason: ["The context's cluster is missing from the kubeconfig, or has no server address."],
    fix: ["Make the context's cluster the name of an entry under clusters that has a server, or fetch the file again."],
  },
];
