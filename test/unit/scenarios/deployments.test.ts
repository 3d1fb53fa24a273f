import { describe, expect, test } from 'vitest';
import { Scenario } from '../../simulation/scenario.ts';
import { NO_DELAYS, oldVersion, standIn } from '../../support/specs.ts';

describe("a build's Deployment", () => {
  test('keeps a strategy set by hand while the spec has never set one', async () => {
    const tenant = new Scenario();
    const v1 = await tenant.ship(standIn('v1'));
    const strategy = { type: 'RollingUpdate', rollingUpdate: { maxUnavailable: 0, maxSurge: 3 } };
    tenant.patchDeployment(v1, { spec: { strategy } });
    await tenant.deploy({ deployment: { replicas: 2, template: standIn('v1') } });
    await tenant.untilPhase('Running');
    expect(tenant.deployment(v1).spec).toMatchObject({ replicas: 2, strategy });
  });

  test("gets deploymentLabels, and loses only those, never somebody else's", async () => {
    const tenant = new Scenario();
    const v1 = await tenant.ship(standIn('v1'), { deploymentLabels: { team: 'payments', tier: 'gold' } });
    tenant.patchDeployment(v1, { metadata: { labels: { owner: 'someone' } } });
    await tenant.ship(undefined, { deploymentLabels: { team: 'billing' } });
    const { metadata, spec } = tenant.deployment(v1);
    expect(metadata.labels).toEqual({ ...spec.selector.matchLabels, team: 'billing', owner: 'someone' });
    expect(spec.template.metadata.labels).toEqual(spec.selector.matchLabels);
  });

  test('shrinks to drainingDeployment.replicas while it drains, and grows back as the target', async () => {
    const tenant = new Scenario();
    const worker = standIn('v1');
    const v1 = await tenant.deploy({
      deployment: { replicas: 2, template: worker },
      drainingDeployment: { replicas: 1 },
    });
    await tenant.untilPhase('Running');
    const held = tenant.hold(v1);
    await tenant.ship(standIn('v2'));
    await tenant.eventually('one pod', () => tenant.pods(v1).length === 1);
    await tenant.ship(worker);
    expect(tenant.replicasOf(v1)).toEqual([2, 1, 2]);
    expect(await held.release()).toBe(v1);
  });

  test('leaves the count to an autoscaler when replicas is omitted, but still sunsets and comes back', async () => {
    const tenant = new Scenario();
    const spec = (tag: string) => ({ deployment: { template: standIn(tag) }, sunset: { scaledownDelay: '0s' } });
    const v1 = await tenant.deploy(spec('v1'));
    await tenant.untilPhase('Running');
    await tenant.scale(v1, 3);
    await tenant.until('three pods', (status) => status.phase === 'Running' && status.readyReplicas === 3);
    await tenant.deploy(spec('v2'));
    await tenant.until('v1 to be scaled down', (status) => oldVersion(status, v1)?.eligibleForDeletion);
    await tenant.deploy(spec('v1'));
    await tenant.untilPhase('Running');
    expect(tenant.replicasOf(v1)).toEqual([1, 3, 0, 1, 3]);
  });

  test('goes through both sunset delays, and says until when', async () => {
    const tenant = new Scenario();
    const v1 = await tenant.ship(standIn('v1'));
    await tenant.ship(standIn('v2'));
    const waitOf = async (what: RegExp) => {
      const { drainedSince, waitingUntil } = oldVersion(
        await tenant.until(String(what), (status) => what.test(oldVersion(status, v1)?.waitingFor)),
        v1,
      );
      return [(Date.parse(waitingUntil) - Date.parse(drainedSince)) / 3_600_000, tenant.deployment(v1).spec.replicas];
    };
    expect(await waitOf(/scaledownDelay/)).toEqual([1, 1]);
    await tenant.edit(undefined, { sunset: { scaledownDelay: '0s' } });
    expect(await waitOf(/deleteDelay/)).toEqual([24, 0]);
  });

  test('is made for each of two templates whose short hashes collide, and each keeps its ID', async () => {
    const tenant = new Scenario({ customBuildIDs: true });
    const template = (value: string) => ({
      spec: { containers: [{ name: 'w', image: 'app:v1', env: [{ name: 'N', value }] }] },
    });
    expect(await tenant.ship(template('26'), { sunset: NO_DELAYS })).toBe('v1-cb7d');
    const second = await tenant.ship(template('187'));
    expect(second).toMatch(/^v1-cb7d-[0-9a-f]{6}$/);
    expect(tenant.pods(second)[0]!.template.spec.containers[0].env[0].value).toBe('187');

    await tenant.until('the first to go', (status) => !status.deprecatedVersions);
    expect(await tenant.ship(template('26'))).toBe('v1-cb7d');
    await tenant.until('the second to go', (status) => !status.deprecatedVersions);
    expect(await tenant.ship(template('187'))).toBe(second);
  });

  test('is added and removed with its group under a custom build ID, but cannot change form', async () => {
    const tenant = new Scenario({ customBuildIDs: true });
    const workerOptions = { unsafeCustomBuildID: 'fixed' };
    const groups = (...names: string[]) => ({
      workerOptions,
      workerGroups: names.map((name) => ({ name, deployment: { replicas: 1, template: standIn(name) } })),
    });
    const untilGroups = (expected: string) =>
      tenant.until(
        expected,
        (status) =>
          status.phase === 'Running' &&
          status.currentVersion.workerGroups.map(({ name }: any) => name).join() === expected,
      );
    await tenant.deploy(groups('a', 'b'));
    await untilGroups('a,b');
    await tenant.deploy(groups('a', 'c'));
    await untilGroups('a,c');
    await tenant.eventually('group b to go', () => tenant.deployments().length === 2);
    await tenant.wait(1_000);

    await tenant.deploy({ workerOptions, deployment: { replicas: 1, template: standIn('a') } });
    await tenant.untilPhase('Degraded', /cannot switch to or from workerGroups/);
    await tenant.wait(60_000);
    expect(tenant.deployments()).toHaveLength(2);
  });
});
