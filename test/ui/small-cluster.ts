import {
  account,
  clusterRole,
  clusterRoleBinding,
  csr,
  namespace,
  node,
  nodeHolder,
  role,
  roleBinding,
  rule,
  SIGNERS,
  stateWith,
  tokenSecret,
} from '../support/objects.ts';

export const SECRET_HALF = '0123456789abcdef';

const requestedBy = (username, manifest) => ({...manifest, spec: {...manifest.spec, username}});

export const requests = [
  requestedBy('system:bootstrap:aaaaaa', await csr('join-new', nodeHolder('new'))),
  requestedBy('system:node:worker', await csr('renew-worker', nodeHolder('worker'))),
  requestedBy(
    'intern',
    await csr('wants-admin', {commonName: 'intern', organizations: ['admins'], signer: SIGNERS.client}),
  ),
];

export const smallCluster = (...more) =>
  stateWith(
    namespace('shop'),
    node('worker'),
    account('shop/web'),
    tokenSecret(`aaaaaa.${SECRET_HALF}`, {expiration: '2026-06-01T17:59:30Z', description: 'first pool'}),
    tokenSecret(`bbbbbb.${SECRET_HALF}`, {expiration: '2026-06-02T12:00:00Z', description: 'second pool'}),
    clusterRole('everything', rule('*', '*', {apiGroups: ['*']})),
    clusterRoleBinding('admins', 'everything', 'Group/admins'),
    role('shop/reader', rule('get', 'secrets')),
    roleBinding('shop/web-reads', 'Role/reader', 'ServiceAccount/shop/web'),
    roleBinding('shop/leftover', 'Role/gone', 'ServiceAccount/shop/ghost'),
    requests,
    ...more,
  );
