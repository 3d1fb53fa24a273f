import { describe, expect, test } from 'vitest';
import { Scenario } from '../../simulation/scenario.ts';
import { changes, conditionOf, oldVersion, standIn } from '../../support/specs.ts';

const CAP = 6;
const capped = () => {
  const tenant = new Scenario({ server: { release: '1.31', maxVersions: CAP, visibilityLagMs: 0 } });
  tenant.world.api.patch(
    'Connection',
    { namespace: 'shop', name: 'temporal' },
    { spec: { maxVersionsPerDeployment: CAP } },
  );
  return tenant;
};
const sorted = (builds: string[]) => builds.toSorted((a, b) => a.localeCompare(b));
const untilRecords = (tenant: Scenario, builds: string[]) =>
  tenant.eventually(`records ${builds.join()}`, () => tenant.routing()?.records.join() === sorted(builds).join());

async function shipMany(tenant: Scenario, count: number, fields: object) {
  const builds: string[] = [];
  for (let number = 1; number <= count; number++) builds.push(await tenant.ship(standIn(`v${number}`), fields));
  return builds;
}

describe('version records', () => {
  test('warn from 80% of the cap, and at the cap give up only the oldest ahead of its sunset', async () => {
    const tenant = capped();
    const builds = await shipMany(tenant, CAP, { sunset: { minVersionsToKeep: 2 } });
    const capacity = changes(
      tenant.statuses().map((status) => [status.versionCount ?? 0, conditionOf(status, 'VersionCapacity')?.status]),
    );
    expect(capacity.filter(([, holds]) => holds === 'False').map(([count]) => count)).toEqual([5, 6]);
    expect((await tenant.events('Warning')).map(({ message }) => message)).toEqual([
      expect.stringMatching(/holds 5 version records of the 6 .*lower spec.sunset.minVersionsToKeep/),
    ]);

    const next = await tenant.ship(standIn('v7'));
    await untilRecords(tenant, [...builds.slice(1), next]);
    await tenant.until('the oldest Deployment to go', (status) => !oldVersion(status, builds[0]));
    expect(tenant.deployments().map(({ spec }) => spec.replicas)).toEqual(Array(CAP).fill(1));
    expect(tenant.statuses().map(({ phase }) => phase)).not.toContain('Degraded');
  });

  test('of builds that were never promoted go with their pods, and do not count as kept', async () => {
    const tenant = new Scenario();
    const crashed = await tenant.edit(standIn('crashing'), { sunset: { minVersionsToKeep: 1 } });
    await tenant.eventually('its pod', () => tenant.pods(crashed).length > 0);
    const v1 = await tenant.ship(standIn('v1'));
    await tenant.edit(standIn('v2'), { rollout: { strategy: 'Manual' } });
    await tenant.untilPhase('Paused');
    const v3 = await tenant.ship(standIn('v3'), { rollout: {} });

    await untilRecords(tenant, [v1, v3]);
    await tenant.until(
      'only v1 to be left',
      (status) => status.deprecatedVersions.length === 1 && oldVersion(status, v1),
    );
    expect(tenant.pods(crashed)).toEqual([]);
  });
});
