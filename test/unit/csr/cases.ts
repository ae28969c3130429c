// A small cluster and the requests made to it. They are judged in memory, and again beside a real signer.
import type {CsrVerdict} from '../../../src/domain/csr/reason.ts';
import {JOIN_GROUP} from '../../../src/domain/rbac/kubeadm.ts';
import * as make from '../../support/objects.ts';
import {
  bmp,
  cn,
  dns,
  emptyAttribute,
  junkAttribute,
  o,
  oddRequest,
  registeredId,
  sansAttribute,
  universal,
  utf8,
} from './odd-requests.ts';

export type Requester = {user: string; groups: string[]};
export type Case = {name: string; by: Requester; asks: make.CsrOptions; verdict: CsrVerdict; reason: RegExp};

export const TOKEN = 'joiner.0123456789abcdef';
export const token: Requester = {user: 'system:bootstrap:joiner', groups: ['system:bootstrappers', JOIN_GROUP]};
export const kubelet = (name: string): Requester => ({user: `system:node:${name}`, groups: ['system:nodes']});
export const person: Requester = {user: 'pat', groups: []};

function nodeAt(name: string, addresses: string[], labels?: Record<string, string>) {
  const status = {addresses: [name, ...addresses].map(address => ({type: 'InternalDNS', address}))};
  return {...make.node(name, {labels}), status};
}

export const WORLD = [
  make.tokenSecret(TOKEN),
  nodeAt('worker', ['10.0.0.1', 'fd00::1']),
  nodeAt('other', ['10.0.0.2', 'other.corp.example']),
  nodeAt('victim', ['10.0.0.9']),
  nodeAt('liar', [
    '10.0.0.9',
    'other',
    'kubernetes.default.svc',
    '*.lab.example',
    'login.bank.example',
    '8.8.8.8',
    'hook.shop.svc',
    '127.77.0.1',
  ]),
  nodeAt('master', ['127.0.0.1', '10.0.0.9'], {'node-role.kubernetes.io/control-plane': ''}),
  make.namespace('vault'),
  make.account('vault/boss'),
  make.clusterRoleBinding('owners', 'cluster-admin', 'User/root', 'Group/owners', 'ServiceAccount/vault/boss'),
  make.role('vault/mint', make.rule('create', 'serviceaccounts/token')),
  make.roleBinding('vault/mint', 'Role/mint', 'Group/minters', 'User/system:node:favoured'),
  make.clusterRole('asker', make.rule('create', 'certificatesigningrequests', {apiGroups: ['certificates.k8s.io']})),
  make.clusterRoleBinding('asker', 'asker', 'Group/system:authenticated'),
];

const NODES = o(utf8('system:nodes'));
const named = (name: string) => cn(utf8(`system:node:${name}`));
const serving = (node: string, ...sans: string[]) => ({signer: 'serving', node, sans});
const client = (commonName: string, ...organizations: string[]) => ({signer: 'client', commonName, organizations});
const WOULD_FAIL = /would fail it after approval/;
const EXISTS = /Node worker, which already exists/;

const rows: [string, Requester, make.CsrOptions, CsrVerdict, RegExp][] = [
  ['join', token, {node: 'fresh'}, 'safe', /new node name fresh/],
  ['join-rsa', token, {node: 'fresh', keyType: 'rsa2048'}, 'safe', /new node name/],
  ['join-ed25519', token, {node: 'fresh', keyType: 'ed25519'}, 'safe', /new node name/],
  ['renewal', kubelet('worker'), {node: 'worker'}, 'safe', /renews its own/],
  ['serving', kubelet('worker'), serving('worker', 'WORKER', '10.0.0.1', 'fd00:0::1'), 'safe', /own addresses/],
  ['serving-control-plane', kubelet('master'), serving('master', 'master', '127.0.0.1'), 'safe', /own addresses/],
  ['serving-a-name-that-another-claims', kubelet('other'), serving('other', 'other'), 'safe', /own addresses/],
  [
    'serving-with-a-san-that-is-dropped',
    kubelet('worker'),
    {signer: 'serving', request: oddRequest([NODES, named('worker')], sansAttribute(dns('worker'), registeredId))},
    'safe',
    /own addresses/,
  ],

  ['takeover', token, {node: 'worker'}, 'review', EXISTS],
  [
    'takeover-behind-a-cn-that-is-skipped',
    token,
    {request: oddRequest([NODES, named('worker'), cn(universal('system:node:fresh'))])},
    'review',
    EXISTS,
  ],
  ['takeover-in-the-last-cn', token, {request: oddRequest([NODES, named('fresh'), named('worker')])}, 'review', EXISTS],
  [
    'takeover-in-a-terminated-string',
    token,
    {request: oddRequest([NODES, cn(bmp('system:node:worker\0'))])},
    'review',
    EXISTS,
  ],
  ['impossible-name', token, {node: 'Worker '}, 'review', /not a name that a Node can have/],
  ['person-as-node', person, {node: 'fresh'}, 'review', /neither that node nor a bootstrap token/],
  ['name-without-group', {...kubelet('worker'), groups: []}, {node: 'worker'}, 'review', /not in group system:nodes/],
  ['removed-node', kubelet('gone'), {node: 'gone'}, 'review', /no such Node/],
  ['weak-key', token, {node: 'fresh', keyType: 'rsa1024'}, 'review', /RSA key of 1024 bits is weak/],
  ['ten-years', token, {node: 'fresh', spec: {expirationSeconds: 315_360_000}}, 'review', /more than a year/],
  [
    'self-declared-name',
    kubelet('liar'),
    serving('liar', 'login.bank.example'),
    'review',
    /only the node's own status/,
  ],
  ['self-declared-address', kubelet('liar'), serving('liar', '8.8.8.8'), 'review', /only the node's own status/],
  ['foreign-san', kubelet('worker'), serving('worker', 'worker', '10.9.9.9'), 'review', /not an address of Node/],
  ['reported-wildcard', kubelet('liar'), serving('liar', '*.lab.example'), 'review', /wildcard/],
  ['reported-service', kubelet('liar'), serving('liar', 'hook.shop.svc'), 'review', /Service's name/],
  ['serving-without-node', kubelet('gone'), serving('gone', 'gone'), 'review', /no Node gone/],
  [
    'unknown-signer',
    person,
    {signer: 'example.com/devices', commonName: 'pat'},
    'review',
    /not one that gatehouse knows/,
  ],
  ['ordinary-user', person, client('pat', 'team'), 'review', /its own name/],

  ['client-with-san', token, {node: 'fresh', sans: ['fresh']}, 'review', WOULD_FAIL],
  ['client-with-two-groups', token, {node: 'fresh', organizations: ['system:nodes', 'team']}, 'review', WOULD_FAIL],
  ['client-without-prefix', token, {node: 'fresh', commonName: 'fresh'}, 'review', WOULD_FAIL],
  [
    'client-with-server-auth',
    token,
    {node: 'fresh', usages: ['digital signature', 'key encipherment', 'client auth', 'server auth']},
    'review',
    WOULD_FAIL,
  ],
  [
    'client-without-signature',
    token,
    {node: 'fresh', usages: ['key encipherment', 'client auth']},
    'review',
    WOULD_FAIL,
  ],
  ['serving-without-san', kubelet('worker'), serving('worker'), 'review', WOULD_FAIL],
  ['serving-with-email', kubelet('worker'), serving('worker', 'worker', 'a@example.com'), 'review', WOULD_FAIL],
  ['serving-with-url', kubelet('worker'), serving('worker', 'worker', 'spiffe://example.com/a'), 'review', WOULD_FAIL],
  ['user-with-server-auth', person, {...client('pat'), usages: ['client auth', 'server auth']}, 'review', WOULD_FAIL],

  ['api-server-name', kubelet('liar'), serving('liar', 'kubernetes.default.svc'), 'dangerous', /API server's/],
  ['api-server-service-ip', kubelet('liar'), serving('liar', '127.77.0.1'), 'dangerous', /API server's/],
  ['api-server-address', kubelet('worker'), serving('worker', '127.0.0.1'), 'dangerous', /API server's/],
  ['api-server-wildcard', kubelet('worker'), serving('worker', '*.default.svc'), 'dangerous', /API server's/],
  [
    'hidden-behind-junk',
    kubelet('worker'),
    {signer: 'serving', request: oddRequest([NODES, named('worker')], junkAttribute, sansAttribute(dns('kubernetes')))},
    'dangerous',
    /unreadable/,
  ],
  [
    'inside-a-key',
    token,
    {
      request: [
        `-----BEGIN PRIVATE KEY-----\n${oddRequest([NODES, named('worker')])}-----END PRIVATE KEY-----`,
        oddRequest([NODES, named('fresh')]),
      ].join('\n'),
    },
    'dangerous',
    /more than one request/,
  ],
  [
    'api-server-in-a-later-attribute',
    kubelet('worker'),
    {
      signer: 'serving',
      request: oddRequest([NODES, named('worker')], emptyAttribute, sansAttribute(dns('worker'), dns('kubernetes'))),
    },
    'dangerous',
    /API server's/,
  ],
  ['another-nodes-ip', kubelet('worker'), serving('worker', '10.0.0.2'), 'dangerous', /belongs to node other/],
  [
    'another-nodes-domain',
    kubelet('worker'),
    serving('worker', '*.corp.example'),
    'dangerous',
    /belongs to node other/,
  ],
  ['another-nodes-ip-reported', kubelet('liar'), serving('liar', '10.0.0.9'), 'dangerous', /belongs to node/],
  ['another-nodes-name-reported', kubelet('liar'), serving('liar', 'other'), 'dangerous', /belongs to node other/],
  [
    'another-nodes-ip-on-the-control-plane',
    kubelet('master'),
    serving('master', '10.0.0.9'),
    'dangerous',
    /belongs to node/,
  ],
  ['serving-by-token', token, serving('worker', 'worker'), 'dangerous', /is not that node/],
  ['kubeadm-admins', person, client('pat', 'team', 'kubeadm:cluster-admins'), 'dangerous', /cluster-admin/],
  ['admin-name', person, client('root'), 'dangerous', /through ClusterRoleBinding\/owners/],
  ['admin-account', person, client('system:serviceaccount:vault:boss'), 'dangerous', /ClusterRoleBinding\/owners/],
  [
    'admin-group-in-a-shared-part',
    person,
    {signer: 'client', request: oddRequest([[cn(utf8('pat')), o(bmp('owners'))]])},
    'dangerous',
    /ClusterRoleBinding\/owners/,
  ],
  [
    'admin-under-a-pem-header',
    person,
    {signer: 'client', request: oddRequest([cn(utf8('root'))]).replace('\n', '\nNote: hello\n\n')},
    'dangerous',
    /ClusterRoleBinding\/owners/,
  ],
  [
    'path-to-admin',
    person,
    client('pat', 'minters'),
    'dangerous',
    /path to cluster-admin: create serviceaccounts\/token in vault/,
  ],
  ['node-name-with-a-path', token, {node: 'favoured'}, 'dangerous', /path to cluster-admin/],
  ['controller-manager', person, client('system:kube-controller-manager'), 'dangerous', /control plane/],
  ['scheduler', person, client('system:kube-scheduler'), 'dangerous', /control plane/],
  ['node-by-the-client-signer', person, client('system:node:worker', 'system:nodes'), 'dangerous', /make it a node/],
  [
    'masters-by-another-signer',
    person,
    {...client('pat', 'system:masters'), signer: 'example.com/login'},
    'dangerous',
    /system:masters/,
  ],
  // The signer passes over a block that does not start its line.
  [
    'two-requests',
    token,
    {request: ` ${oddRequest([NODES, named('fresh')])}${oddRequest([NODES, named('worker')])}`},
    'dangerous',
    /more than one request/,
  ],
];

export const CASES: Case[] = rows.map(([name, by, asks, verdict, reason]) => ({name, by, asks, verdict, reason}));
