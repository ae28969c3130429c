import {expect, test} from 'vitest';
import {ask} from '../../../src/core/query.ts';
import {sliceOf} from '../../../src/core/state.ts';
import {offboardPlan} from '../../../src/domain/people/offboard.ts';
import {peopleListing} from '../../../src/domain/people/view.ts';
import {parseSubject} from '../../../src/domain/rbac/subjects.ts';
import * as make from '../../support/objects.ts';
import {grant, may, NOW, stock} from '../rbac/cluster.ts';
import {awsAuth, ID, loggedInAs, planned, tokenGrant} from './cluster.ts';

const has = text => expect.stringContaining(text);
const ROLE = 'arn:aws:iam::111122223333:role/dev';
const kims = make.roleBinding('shop/kims', 'view', 'User/kim');
const admins = (...subjects) => make.clusterRoleBinding('admins', 'cluster-admin', ...subjects);

const CASES = {
  'deletes a binding of their own, and edits a shared one': {
    objects: [kims, make.roleBinding('shop/team', 'view', 'User/kim', 'User/lee')],
    plan: {steps: ['delete kims', 'patch team'], refusals: '', typeToConfirm: undefined, afterwards: has('watch')},
  },
  'leaves a group of the same name': {
    objects: [kims, make.roleBinding('shop/group', 'view', 'Group/kim')],
    plan: {steps: ['delete kims']},
  },
  'finds an account under its username too': {
    subject: 'sa/shop/ci',
    objects: [make.roleBinding('shop/as-user', 'view', 'User/system:serviceaccount:shop:ci')],
    plan: {steps: ['delete as-user']},
  },
  'refuses a name that nothing has': {
    subject: 'User/kin',
    objects: [kims],
    plan: {steps: [], refusals: has('did you mean User/kim')},
  },
  "leaves Kubernetes' own bindings": {
    subject: 'Group/system:authenticated',
    objects: [],
    plan: {steps: [], refusals: has('would put them back')},
  },
  'takes the name typed out for myself': {
    me: ['kim'],
    objects: [admins('User/kim', 'User/lee')],
    plan: {typeToConfirm: 'kim', warnings: has('LOCK YOURSELF OUT')},
  },
  'takes the name typed out for the last admin': {
    objects: [admins('User/kim')],
    plan: {typeToConfirm: 'kim', warnings: has('LAST')},
  },
  'asks nothing more while another admin stays': {
    objects: [admins('User/kim', 'User/lee')],
    plan: {typeToConfirm: undefined, warnings: ''},
  },
  'says first that only a new CA helps against system:masters': {
    me: ['kim', 'system:masters'],
    objects: [kims],
    plan: {
      steps: ['delete kims'],
      warnings: expect.stringMatching(/^Only a new client CA/),
      refusals: has('cannot be shut out'),
      afterwards: has('--client-ca-file'),
    },
  },
  "knows kubeadm's super admin by name": {
    subject: 'User/kubernetes-super-admin',
    objects: [],
    plan: {warnings: has('Only a new client CA')},
  },
  'needs no new CA where aws-auth gave system:masters': {
    objects: [awsAuth({rolearn: ROLE, username: 'kim', groups: ['system:masters']})],
    plan: {steps: ['unmap aws-auth'], warnings: '', refusals: ''},
  },
  'removes an entry that only the account id fills in': {
    subject: 'User/111122223333:kim',
    objects: [awsAuth({rolearn: ROLE, username: '{{AccountID}}:kim'})],
    plan: {steps: ['unmap aws-auth']},
  },
  'leaves a template, and names the groups that it still gives': {
    objects: [kims, awsAuth({rolearn: ROLE, username: '{{SessionName}}', groups: ['team:{{SessionName}}']})],
    plan: {steps: ['delete kims'], warnings: has(`${ROLE} in as kim, in team:kim`), refusals: ''},
  },
  'fails where a template still gives system:masters': {
    objects: [kims, awsAuth({rolearn: ROLE, username: '{{SessionName}}', groups: ['system:masters']})],
    plan: {steps: ['delete kims'], refusals: has('cannot be shut out'), warnings: expect.not.stringContaining('CA')},
  },
  'passes over a template that the name does not fit': {
    objects: [kims, awsAuth({rolearn: ROLE, username: 'dev:{{SessionName}}', groups: ['devs']})],
    plan: {warnings: ''},
  },
  'removes a template that is asked for as it is written': {
    subject: 'User/dev:{{SessionName}}',
    objects: [awsAuth({rolearn: ROLE, username: 'dev:{{SessionName}}'})],
    plan: {steps: ['unmap aws-auth']},
  },
  'warns of an aws-auth that is not YAML': {
    objects: [kims, make.configMap('kube-system/aws-auth', {mapRoles: '- [unclosed'})],
    plan: {warnings: has('may still map them')},
  },
  'ends their grant, and no other': {
    objects: [tokenGrant('kim'), tokenGrant('lee')],
    plan: {steps: ['delete gatehouse-grant-kim', `delete gatehouse-grant-kim--${ID}`], typeToConfirm: undefined},
  },
  "edits a binding once where it names both them and their grant's account": {
    objects: [
      make.roleBinding('shop/both', 'view', 'User/kim', `ServiceAccount/shop/gatehouse-grant-kim--${ID}`, 'User/lee'),
    ],
    plan: {steps: ['patch both']},
  },
  'points to the grants that they lent': {
    objects: [kims, tokenGrant('guest', undefined, 'kim')],
    plan: {steps: ['delete kims'], afterwards: has('gatehouse grants revoke guest')},
  },
  'counts impersonation among the ways to an account': {
    objects: grant('shop/acting', 'User/kim', may('impersonate', 'serviceaccounts')),
    plan: {afterwards: has('any account in shop')},
  },
  'says nothing of accounts to a reader': {
    objects: [kims],
    plan: {afterwards: expect.not.stringContaining('any account')},
  },
};

test.for(Object.keys(CASES))('offboard %s', name => {
  const {subject = 'User/kim', me = ['root', 'system:masters'], objects, plan} = CASES[name];
  const state = loggedInAs(stock(...objects), me[0], ...me.slice(1));
  expect(planned(state, offboardPlan(parseSubject(subject)))).toMatchObject(plan);
});

test("offboard knows the caller's certificate in system:masters when a plugin gives it", () => {
  const state = loggedInAs(stock(kims), 'kim', 'system:masters');
  const [me] = state.self.items.values();
  const credential = {...me.credential, kind: 'client certificate from plugin tsh', form: 'certificate'};
  const {refusals} = planned({...state, self: sliceOf([{...me, credential}])}, offboardPlan(parseSubject('User/kim')));
  expect(refusals).toContain('cannot be shut out');
});

test('people gives a name that fits a template its role and groups, and lists a nameless entry by its ARN', () => {
  const state = stock(
    awsAuth(
      {rolearn: ROLE, username: 'dev:{{SessionName}}', groups: ['devs']},
      {rolearn: `${ROLE}-old`, username: '', groups: ['devs']},
    ),
    make.roleBinding('shop/some', 'view', 'User/dev:kim', 'User/ops:kim'),
    make.clusterRoleBinding('devs', 'cluster-admin', 'Group/devs'),
  );
  const {rows} = ask(peopleListing(), state, NOW).value;
  expect(Object.fromEntries(rows.map(row => [row.subject.name, row]))).toMatchObject({
    'dev:kim': {iam: [ROLE], groups: ['devs'], admin: 'is'},
    'ops:kim': {iam: [], groups: [], admin: 'no'},
    [`${ROLE}-old`]: {groups: ['devs'], admin: 'is'},
  });
});
