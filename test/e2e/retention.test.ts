import type { Connection } from '@temporalio/client';
import { describe, expect, test } from 'vitest';
import { eventually, soon } from '../support/eventually.ts';
import { changes, conditionOf, NO_DELAYS, oldVersion, realWorker, standIn } from '../support/specs.ts';
import { TemporalProxy } from '../support/temporal-proxy.ts';
import { traitsOf } from '../support/temporal-traits.ts';
import type { Tenant } from '../support/tenant.ts';
import { useWorld } from '../support/use-world.ts';

const CAP = 6;
// BUILDS=20 gives the full-size run.
const BUILDS = Number(process.env.BUILDS ?? 8);
const world = useWorld({ temporalConfig: { 'matching.maxVersionsInDeployment': CAP } });
const sorted = (builds: string[]) => builds.toSorted((a, b) => a.localeCompare(b));
const pruned = async (tenant: Tenant) => (await tenant.events()).filter(({ reason }) => reason === 'VersionDeleted');
const untilRecords = (tenant: Tenant, builds: string[]) =>
  soon(async () => (await tenant.routing())?.records).toEqual(sorted(builds));

async function shipMany(tenant: Tenant, count: number, fields: object) {
  const builds: string[] = [];
  for (let number = 1; number <= count; number++) {
    builds.push(await tenant.ship(standIn(`v${number}`), fields));
    expect((await tenant.routing())?.current).toBe(builds.at(-1));
  }
  return builds;
}

describe.concurrent('version records', () => {
  test(`of ${BUILDS} builds under a cap of 6 come down to the current one and the two newest`, {
    timeout: 600_000,
  }, async () => {
    const tenant = await world.tenant('many', { maxVersionsPerDeployment: CAP });
    const builds = await shipMany(tenant, BUILDS, {
      sunset: { ...NO_DELAYS, minVersionsToKeep: 2 },
      revisionHistoryLimit: 3,
    });
    await untilRecords(tenant, builds.slice(-3));
    const status = await tenant.until(
      'the status to agree',
      (status) => status.versionCount === 3 && !status.deprecatedVersions,
    );
    expect(status.versionRecords).toEqual({ limit: CAP, withoutDeployment: 2 });
    expect(tenant.statuses().map(({ phase }) => phase)).not.toContain('Degraded');
    const saved = async () =>
      sorted((await tenant.revisions()).map(({ metadata }) => metadata.labels['temporal.io/build-id']));
    await soon(saved).toEqual(sorted(builds.slice(-4)));
  });

  test('are never deleted without minVersionsToKeep, and the wedge at the cap is loud until room is made', async () => {
    // The Connection claims the default of 100, so the real cap has to be found out.
    const proxy = await TemporalProxy.start(world);
    const tenant = await world.tenant('wedged', { hostPort: proxy.address });
    const builds = await shipMany(tenant, CAP, {});
    const blocked = await tenant.edit(standIn('v7'));
    // A server that cannot be asked to create a version keeps its cap to itself, until the Connection states it.
    const { createsVersions } = await traitsOf(world.client.connection as Connection);
    if (!createsVersions) {
      await tenant.until('the cap to be suspected', ({ message }) => /maxVersionsPerDeployment/.test(message));
      const stated = JSON.stringify({ spec: { maxVersionsPerDeployment: CAP } });
      await tenant.kubectl('patch', 'connection', 'temporal', '--type=merge', `--patch=${stated}`);
    }
    const status = await tenant.untilPhase(
      'Degraded',
      /allows 6 versions and holds 6: 1 in use .*5 retired but still running/,
    );
    expect(status.message).toContain(builds[0]);
    expect(conditionOf(status, 'Stalled').reason).toBe('VersionLimitReached');
    expect(conditionOf(status, 'VersionCapacity').status).toBe('False');
    expect(status.versionRecords.limit).toBe(CAP);
    expect(status.versionRecords.configuredLimit).toBe(createsVersions ? 100 : undefined);

    // With no pods left to poll, the server evicts an old version by itself.
    await tenant.ship(undefined, { sunset: NO_DELAYS });
    const settled = await tenant.until('the old Deployments to go', (status) => !status.deprecatedVersions);
    expect(settled).toMatchObject({
      currentVersion: { buildID: blocked },
      versionCount: CAP,
      versionRecords: { limit: CAP },
    });
    expect(proxy.count('DeleteWorkerDeploymentVersion')).toBe(0);
    expect(await tenant.warnings()).toEqual(['VersionLimitReached']);
  });

  test('that something else polls, or that cannot be deleted, are named and passed over, and not hammered', async () => {
    const proxy = await TemporalProxy.start(world);
    const tenant = await world.tenant('held', { hostPort: proxy.address });
    const stray = tenant.pollFromOutside("it's \\ not ours");
    await eventually('the stray build to register', async () => (await tenant.routing())?.records.length === 1);
    const [v1, v2, v3] = await shipMany(tenant, 3, { sunset: NO_DELAYS });
    await tenant.until('the old Deployments to go', (status) => !status.deprecatedVersions);
    // A version whose own workflow has ended cannot be deleted.
    await world.client.workflow
      .getHandle(`temporal-sys-worker-deployment-version:${tenant.deploymentName}:${v1}`)
      .terminate();

    await tenant.edit(undefined, { sunset: { ...NO_DELAYS, minVersionsToKeep: 0 } });
    const status = await tenant.until(
      'v2 to go',
      (status) => status.versionCount === 3 && status.versionRecords.held?.length === 2,
    );
    expect(status.versionRecords.held).toMatchObject([
      { buildID: "it's \\ not ours", heldBy: 'Pollers', message: expect.stringContaining('stand-in@') },
      { buildID: v1, heldBy: 'Fault' },
    ]);
    expect(status.phase).toBe('Running');
    expect((await pruned(tenant)).map(({ message }) => message)).toEqual([expect.stringContaining(v2)]);
    expect(proxy.count('DeleteWorkerDeploymentVersion')).toBeLessThanOrEqual(5);

    await stray.stop();
    await untilRecords(tenant, [v1, v3]);
  });

  test('stay, with their workers, for a workflow pinned by override to a drained build or to one never promoted', async () => {
    const tenant = await world.tenant('overrides');
    const worker = (tag: string) => realWorker(tag, { TEMPORAL_TASK_QUEUE: tenant.queue });
    const drained = await tenant.ship(worker('v1'));
    const v2 = await tenant.ship(standIn('v2'));
    const staged = await tenant.edit(worker('v3'), { rollout: { strategy: 'Manual' } });
    await tenant.until(
      'both',
      (status) => status.phase === 'Paused' && oldVersion(status, drained).status === 'Drained',
    );
    const held = [await tenant.hold(drained, { byOverride: true }), await tenant.hold(staged, { byOverride: true })];

    await tenant.ship(standIn('v2'), { sunset: { ...NO_DELAYS, minVersionsToKeep: 0 } });
    const status = await tenant.until('the counts', (status) =>
      status.deprecatedVersions.every(({ pinnedWorkflows }: any) => pinnedWorkflows === 1),
    );
    expect(status.deprecatedVersions.map(({ status }: any) => status)).toEqual(['Drained', 'Inactive']);
    expect(await Promise.all(held.map((workflow) => workflow.release()))).toEqual([drained, staged]);
    await untilRecords(tenant, [v2]);
    for (const build of [drained, staged])
      expect(changes(tenant.deploymentHistory(build).map(({ object }) => object.spec.replicas))).toEqual([1, 0]);
  });
});
