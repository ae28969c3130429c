// The request did not reach an API server that could answer it. How it failed shows where to look.

import {advice} from '../../../core/command.ts';
import type {Facts, Speaker} from '../facts.ts';
import type {Cause, Diagnosis, ErrorFix} from '../known-error.ts';
import {anyOf} from '../patterns.ts';

const CHECK_THE_SERVER = 'On a control-plane node, check that the kubelet, etcd and the API server run.';
const CHECK_THE_ADDRESS = "Check that the kubeconfig's server is this cluster's present address and port.";

export const UPGRADE_DROPPED: Diagnosis = {
  reason: ['A proxy or load balancer on the way does not pass the upgrade that exec and port-forward need.'],
  fix: ['Let it pass WebSocket and SPDY upgrades, or call the API server directly.'],
};

export const NETWORK_CAUSES: Cause[] = [
  {
    shows: /proxyconnect tcp: tls: (?:first record|oversized)/,
    reason: ['The client began TLS with an HTTP proxy that speaks plain HTTP, so it never reached the API server.'],
    fix: ["Start the URL in HTTPS_PROXY with http://, or put the API server's address in NO_PROXY."],
  },
  {
    shows: anyOf(
      /proxyconnect|Proxy Authentication Required|ProxyError|Tunnel connection failed|socks connect/,
      // Go gives a proxy's status in these bare words. An API server's own answer would be a sentence.
      /(?:to the server|:\/\/.{1,300}?): (?:Forbidden|Method Not Allowed|Bad Request|Not Found|authenticationrequired)/,
      /(?:connect to the server|:\/\/[^"]{1,300}"): (?:Service Unavailable|Bad Gateway|Gateway Time-?out)/,
    ),
    reason: ['An HTTP proxy could not be reached, or did not pass the connection on to the API server.'],
    fix: ["Put the API server's address in the client's NO_PROXY, or correct its HTTPS_PROXY or proxy-url."],
  },
  {
    shows: /: socket: |cannot assign requested address|connect: (?:operation not|permission denied)|access a socket/,
    reason: ["The client's own machine could not open a connection, so the cluster is not at fault."],
    fix: ['Check its firewall and its limit of open files. On Windows, check Winsock and that SystemRoot is set.'],
  },
  {
    shows: /lookup .{1,300}?(?:i\/o timeout|connection refused|server misbehaving)|Temporary failure in name|EAI_AGAIN/,
    reason: ["The API server's name could not be looked up, because the DNS server failed or did not answer."],
    fix: ["Check this machine's resolver and VPN. In a pod, check CoreDNS and that port 53 is allowed."],
  },
  {
    shows: anyOf(
      /dial tcp: lookup|no such host|ENOTFOUND|UnknownHostException|Name or service not known|getaddrinfo/,
      /nodename nor servname|Could not resolve host|NameResolutionError|dns error/,
    ),
    reason: [
      "The API server's name could not be looked up.",
      'It is mistyped, the cluster was deleted or made anew, or the name resolves only inside a private network.',
    ],
    fix: ["Check the server's URL or fetch the kubeconfig again, and check the VPN and this machine's DNS."],
  },
  {
    sure: /etcdserver: |etcd cluster is unavailable|\[-\]etcd failed/,
    reason: [
      'The API server was reached, and its etcd is slow, full or without a leader. No login or grant is at fault.',
    ],
    fix: ["Check the health of etcd's members, their disks and their alarms. If it was brief, try again."],
  },
  {
    sure: /bad status from https.{1,200}?: 40[13]/,
    reason: [
      'The API server reached an extension API, such as metrics-server, which refused its front-proxy certificate.',
    ],
    fix: [
      "Check the API server's --proxy-client-cert-file and --proxy-client-key-file, and its --requestheader flags.",
    ],
  },
  {
    sure: anyOf(
      /unable to retrieve the complete list of server APIs|couldn't get resource list for|stale GroupVersion discovery/,
      /FailedDiscoveryCheck|failing or missing response from|Metrics API not available/,
      /unable to handle the request \(\w{1,10} \w{1,40}\.[\w.]{0,60}?k8s\.io/,
    ),
    reason: ['The API server answers, but an extension API behind it, such as metrics-server, does not.'],
    fix: [
      advice('Find the APIService that is not available', ['kubectl', 'get', 'apiservices']),
      'Get its pods running, and let the control plane reach their port. Remove it only if it is left over.',
    ],
  },
  {
    sure: /:6443\/(?:cluster|session|application|version)\.\w{1,20}Service\//,
    reason: ["The Argo CD CLI called the API server's port, which does not speak its protocol."],
    fix: ["Give --server the address of Argo CD's own server. The cluster is named by its context."],
  },
  {
    sure: anyOf(
      /cluster agent (?:is )?(?:disconnected|not connected|to connect)/,
      /failed to find Session for client|ClusterUnavailable/,
    ),
    reason: ["Rancher was reached, and has no tunnel to that cluster's agent."],
    fix: ['Read the log of cattle-cluster-agent in that cluster, and check that it can reach Rancher.'],
  },
  {
    sure: /error trying to reach service/,
    reason: ['The API server accepted the request, and could not reach the Service or pod that it passes it on to.'],
    fix: ['Check that those pods are ready, and that the control plane may reach their port.'],
  },
  {
    sure: /request did not complete within (?:the )?(?:allowed duration|requested timeout)/,
    reason: [
      'The API server took the request, and ran out of time. For a write, a webhook that does not answer is usual.',
    ],
    fix: ['Check the webhooks that match this kind, and that the control plane may reach them. Then check etcd.'],
  },
  {
    sure: /client rate limiter Wait returned|due to client-side throttling|server has received too many requests/,
    shows: /Too Many Requests/,
    reason: ["The request was held back by a rate limit, the client's own or the API server's. It was not refused."],
    fix: ["See whether the API server is slow or what the client waits for. Then raise the client's QPS or timeout."],
  },
  {
    sure: anyOf(
      /the server is currently unable to handle the request|unable to return a response in the time allotted/,
      /apiserver (?:healthz never reported healthy|process never appeared)/,
    ),
    shows: /Bad Gateway|Service ?Unavailable|Gateway Time-?out|apiserver not ready|an error on the server/,
    reason: [
      'The address answers, but what should serve the request behind it is down, starting or overloaded.',
      'That is the API server behind a load balancer or a proxy, or an extension behind the API server.',
    ],
    fix: [
      advice('If other requests work, look for an API that is not available', ['kubectl', 'get', 'apiservices']),
      `If none does, check HTTPS_PROXY and the load balancer. ${CHECK_THE_SERVER}`,
    ],
  },
  {sure: /Upgrade request required|error upgrading connection: ?$/, ...UPGRADE_DROPPED},
  {
    sure: /couldn't get (?:current )?server API group list: the server could not find the requested resource/,
    shows: anyOf(
      /invalid character '<'|<!DOCTYPE html|<html|couldn't get version\/kind|OauthAuthorizationServerMetadata/,
      /default backend|404 page not found/,
    ),
    reason: ["Something answers at this address, but it is not a Kubernetes API server. It may be a proxy's page."],
    fix: [CHECK_THE_ADDRESS, 'With no kubeconfig, the client calls whatever listens on localhost:8080.'],
  },
  {
    shows: /handshake timeout/,
    reason: ['The connection opened, and the TLS handshake got no answer in time. No certificate was refused.'],
    fix: [
      'Check whether the API server is short of memory or restarting.',
      'Then check the way there: a proxy (NO_PROXY), a load balancer with no backend, or the MTU of a VPN.',
    ],
  },
  {
    shows: /(?:127\.0\.0\.1|localhost|\[::1\]|0\.0\.0\.0|docker\.internal)['",:].{0,240}?refused|REFUSED 127\.0\.0\.1/,
    reason: ["The connection was refused at an address on the client's own machine, so nothing listens there."],
    fix: [
      'Start the local cluster or the tunnel, or switch to the context that you mean. Its port may have changed.',
      "In a container or a copied kubeconfig, use the server's real address in place of the local one.",
      CHECK_THE_SERVER,
    ],
  },
  {
    shows: /(?:connection|was|actively) refused|ECONNREFUSED|ConnectException: Failed to connect/,
    reason: ['The connection was refused, so nothing listens there. The API server is down, or the address is old.'],
    fix: [CHECK_THE_ADDRESS, CHECK_THE_SERVER],
  },
  {
    shows: /no route to host|network is (?:unreachable|down)|host is (?:down|unreachable)|E(?:HOST|NET)UNREACH/,
    reason: ['There is no route to the API server. Its machine is off or has a new address, or a firewall rejects it.'],
    fix: [CHECK_THE_ADDRESS, 'Check that the machine is on, and the VPN, routes and firewall on the way.'],
  },
  {
    shows: anyOf(
      /: (?:unexpected )?EOF|connection (?:reset|lost|aborted)|ECONNRESET|forcibly closed|socket hang up/,
      /broken pipe|GOAWAY|RemoteDisconnected|stream error/,
    ),
    reason: [
      'The connection was made, and then closed or lost before an answer came.',
      'A load balancer, tunnel or proxy dropped it or has no API server behind it, or the server restarted.',
    ],
    fix: ['Check what stands in front of the API server, and its idle timeout.', CHECK_THE_SERVER],
  },
  {
    shows: anyOf(
      /i\/o timeout|(?:deadline|Timeout) exceeded|timed out(?!waiting)|ETIMEDOUT|attempt failed/,
      /request canceled|(?:Connect|Read|Socket)Timeout/,
    ),
    reason: [
      'The API server did not answer in time.',
      'A firewall drops the connection, the address is private or old, or the server is down or overloaded.',
    ],
    fix: [
      "Check the VPN, the proxy, the firewall, and any list of addresses that the cluster's endpoint allows.",
      CHECK_THE_ADDRESS,
    ],
  },
];

const NO_REASON: Diagnosis = {
  reason: [
    'The client got no answer from a cluster, and the error shows no cause that gatehouse knows.',
    'It may have no kubeconfig or the wrong one, or the server may be out of reach.',
  ],
  fix: [
    'Check which KUBECONFIG and context it uses. Only the kubectl of k3s finds /etc/rancher/k3s/k3s.yaml by itself.',
    advice('As the same user, see the full error', ['kubectl', 'cluster-info']),
  ],
};

const FROM_WHERE: Partial<Record<Speaker, ErrorFix>> = {
  controller: ["From a pod, check NetworkPolicies, and kube-proxy and the network plugin on the pod's node."],
  kubelet: ['The kubelet takes the address from its own kubeconfig. Try it from that node.'],
  'argo-cd': ["The address must be reachable from Argo CD's pods, and not only from your machine."],
};

export function networkFailed({speaker}: Facts, cause?: Cause): Diagnosis {
  const {reason, fix} = cause ?? NO_REASON;
  const dependsOnPlace = speaker && cause && !cause.sure;
  return {reason, fix: [...((dependsOnPlace && FROM_WHERE[speaker]) || []), ...fix]};
}
