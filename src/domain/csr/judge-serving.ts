// A serving certificate lets its holder pose as every name in it, and the signer compares those with nothing.

import {BlockList, isIP} from 'node:net';
import {derive} from '../../core/derive.ts';
import {lacks} from '../../core/query.ts';
import {itemsOf, only, type State} from '../../core/state.ts';
import type {Csr, Node} from '../../kube/objects.ts';
import {append, flatMap, remembering, when} from '../../util/collections.ts';
import {each} from '../../util/work.ts';
import {nodeNameOf} from '../rbac/subjects.ts';
import {canonicalAddress, type Decoded} from './decode.ts';
import {judgeMembership} from './judge-client.ts';
import {SERVING_KINDS, type ServingKind} from './kinds.ts';
import {dangerous, type Reason, review, safe} from './reason.ts';

const SERVICE_NAMES = [
  'kubernetes',
  'kubernetes.default',
  'kubernetes.default.svc',
  'kubernetes.default.svc.cluster.local',
];

const addressBook = derive([...SERVING_KINDS, 'clusterInfo', 'version'], function* (state) {
  const owners = new Map<string, Node[]>();
  yield* each(state.nodes.items.values(), node => {
    for (const address of new Set([node.name, ...node.addresses].map(canonicalAddress))) append(owners, address, node);
  });
  const advertised = only(state.clusterInfo)?.server ?? '';
  const hosts = [
    ...itemsOf(state.apiServerEndpoints).flatMap(({addresses}) => addresses),
    only(state.version)?.host,
    URL.canParse(advertised) ? new URL(advertised).hostname.replace(/^\[|\]$/g, '') : undefined,
  ];
  return {
    owners,
    service: [...SERVICE_NAMES, ...itemsOf(state.apiServerService).flatMap(({clusterIPs}) => clusterIPs)].map(
      canonicalAddress,
    ),
    hosts: hosts.flatMap(host => (host ? canonicalAddress(host) : [])),
  };
});

const covers = (san: string, address: string): boolean =>
  san === address || (san.startsWith('*.') && !isIP(address) && address.replace(/^[^.]+/, '*') === san);

const NOT_PUBLIC = new BlockList();
for (const range of [
  '10.0.0.0/8',
  '172.16.0.0/12',
  '192.168.0.0/16',
  '100.64.0.0/10',
  '127.0.0.0/8',
  '192.0.2.0/24',
  '198.51.100.0/24',
  '203.0.113.0/24',
  'fc00::/7',
  'fe80::/10',
  '2001:db8::/32',
]) {
  const [network = '', bits] = range.split('/');
  NOT_PUBLIC.addSubnet(network, Number(bits), isIP(network) === 4 ? 'ipv4' : 'ipv6');
}

const isPrivate = remembering((address: string) => NOT_PUBLIC.check(address, isIP(address) === 4 ? 'ipv4' : 'ipv6'));

/** A private address, or the node's own name in short or in a private zone, as clouds give them. */
function isLocal(san: string, {name, addresses}: Node): boolean {
  if (isIP(san)) return isPrivate(san);
  const [host, ...zone] = san.split('.');
  const ownHosts = [name.split('.')[0], ...addresses.filter(isIP).map(address => `ip-${address.replaceAll('.', '-')}`)];
  return ownHosts.includes(host) && (zone.length === 0 || /^(internal|local|localdomain)$/.test(zone.at(-1) ?? ''));
}

function judgeAddress(written: string, name: string, state: State<ServingKind | 'clusterInfo' | 'version'>): Reason[] {
  const {owners, service, hosts} = addressBook(state);
  const san = canonicalAddress(written);
  const node = state.nodes.items.get(name);
  const isOwn = node?.addresses.some(address => canonicalAddress(address) === san);
  const posesAsServer = dangerous(
    `SAN ${written} is the API server's: its holder could pose as the API server`,
    "the API server's name",
  );
  if (service.some(address => covers(san, address)) || /^(kubernetes|\*)\.default\.svc\./.test(san))
    return [posesAsServer];
  const mayBeServer = isOwn && node?.controlPlane && (isIP(san) || san === name);
  if (!mayBeServer && hosts.some(address => covers(san, address))) return [posesAsServer];
  const claimants = san.startsWith('*.')
    ? [...owners].flatMap(([address, nodes]) => (covers(san, address) ? nodes : []))
    : owners.get(san);
  // A node's name is its own, whoever else reports it as an address.
  const other = node && san === name ? undefined : claimants?.find(owner => owner.name !== name);
  if (other)
    return [
      dangerous(
        `SAN ${written} belongs to node ${other.name}: its holder could pose as that kubelet`,
        "another node's address",
      ),
    ];
  if (san.includes('*') || /\.svc(\.cluster\.local)?$/.test(san))
    return [review(`SAN ${written} is a wildcard or a Service's name, which no kubelet needs`)];
  if (!node || san === name) return [];
  if (!isOwn) return [review(`SAN ${written} is not an address of Node ${name}`)];
  return when(
    !isLocal(san, node),
    review(`only the node's own status says that SAN ${written} is its address, and a node can write anything there`),
  );
}

export function judgeServing(
  csr: Csr,
  request: Decoded,
  state: State<ServingKind | 'clusterInfo' | 'version'>,
): Reason[] {
  const name = nodeNameOf(request.commonName) ?? '';
  const reasons = [
    ...when(
      csr.username !== request.commonName || !name,
      dangerous(
        `${csr.username} asks for the serving certificate of ${request.commonName}, and is not that node`,
        "a node's identity",
      ),
    ),
    ...(csr.username === request.commonName ? judgeMembership(csr) : []),
    ...flatMap(request.sans, ({value}) => judgeAddress(value, name, state)),
  ];
  if (lacks(state, ['nodes'])) return [...reasons, review('Nodes could not be read, so its SANs cannot be checked')];
  if (!state.nodes.items.has(name)) return [...reasons, review(`there is no Node ${name} to check its SANs against`)];
  if (lacks(state, SERVING_KINDS))
    return [...reasons, review("the kubernetes Service could not be read, so its SANs may be the API server's")];
  return [...reasons, safe(`node ${name} asks to serve on its own addresses`)];
}
