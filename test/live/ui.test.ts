import {describe, expect, it} from 'vitest';
import {useCluster} from '../support/cluster.ts';
import {account, accountToken, clusterRole, clusterRoleBinding, csr, rule} from '../support/objects.ts';
import {openUi} from '../support/ui.ts';

const cluster = useCluster();
const request = (name, commonName) => csr(name, {signer: 'client', commonName});

describe('the UI on a real cluster', () => {
  it('leaves alone a request that was replaced under the confirmation, and shows the new one', async () => {
    const [honest, swapped] = [await request('swap', 'reporter'), await request('swap', 'system:kube-scheduler')];
    await cluster.create(honest);
    const driver = openUi(cluster.session(), {pane: 'csrs', filter: 'swap'});
    await driver.press('a');
    await driver.see(/CN=reporter.*y\/n/);
    await cluster.remove(honest);
    await cluster.create(swapped);
    await driver.press('y');
    await driver.see('changed or replaced after it was shown');
    await driver.seeSelected(/swap +pending +dangerous +system:kube-sch/);
    expect((await cluster.get(swapped)).status.conditions).toBeUndefined();
  });

  it('gives a user who may read only CSRs a working CSR pane, and says what the others lack', async () => {
    await cluster.create(
      await request('visible', 'reporter'),
      clusterRole(
        'csr-reader',
        rule('get,list,watch', 'certificatesigningrequests', {apiGroups: ['certificates.k8s.io']}),
      ),
      clusterRoleBinding('csr-reader', 'csr-reader', 'User/reader'),
    );
    const driver = openUi(cluster.session({kubeconfig: await cluster.kubeconfigFor({user: 'reader'})}), {
      pane: 'csrs',
      filter: 'visible',
    });
    await driver.seeSelected(/visible +pending +review +reporter/);
    await driver.press('a');
    await driver.see(/forbidden: you may not update certificatesigningrequests/);
    await driver.press('2');
    await driver.see(/Unknown.*forbidden: you may not list secrets in kube-system/);
    await driver.press('1');
    await driver.see(/incomplete \(forbidden\).*forbidden: you may not list/);
  });

  it('moves on to the next waiting request after a decision', async () => {
    for (const name of ['queue-1', 'queue-2', 'queue-3']) await cluster.create(await request(name, 'reporter'));
    const driver = openUi(cluster.session(), {pane: 'csrs', filter: 'queue-'});
    await driver.seeSelected(/queue-\d +pending/);
    const [first] = driver.selected().match(/queue-\d/);
    await driver.press('x', 'y');
    await driver.see(new RegExp(`${first} denied`));
    await driver.seeSelected(/queue-\d +pending/);
  });

  it("revokes an account's long-lived token", async () => {
    const token = accountToken('default/robot-token', 'robot');
    await cluster.create(account('default/robot'), token);
    await cluster.eventually(async () => expect((await cluster.get(token)).data.token).toBeDefined());
    const driver = openUi(cluster.session(), {pane: 'accounts', filter: 'default/robot'});
    await driver.see('robot-token token');
    // Before 1.24 the account has a generated token as well, and the UI asks which.
    await driver.press('r', ...(cluster.minor < 24 ? ['robot-token', 'enter'] : []), 'y');
    await driver.see('the Secret is gone');
    expect(await cluster.get(token)).toBeUndefined();
  });

  it('marks its rows stale while the server is down, refuses writes, and recovers', async () => {
    await cluster.create(await request('before', 'reporter'));
    const driver = openUi(cluster.session(), {pane: 'csrs', filter: 'before'});
    await driver.idle();
    await cluster.plane.stop('apiserver');
    await driver.see(/stale \d+s.*before pending/);
    await driver.press('x');
    await driver.see('writes are refused');
    await cluster.plane.start('apiserver');
    await cluster.create(await request('before-too', 'reporter'));
    await driver.see('before-too');
    await cluster.eventually(() => expect(driver.screen()).not.toContain('stale '));
  });
});
