import { setTimeout as delay } from 'node:timers/promises';
import { expect, test } from 'vitest';
import { eventually } from '../support/eventually.ts';
import { conditionOf, NO_DELAYS, progressive, standIn } from '../support/specs.ts';
import { TemporalProxy } from '../support/temporal-proxy.ts';
import { useWorld } from '../support/use-world.ts';

// BACKLOG=90 gives the full-size run, which takes several minutes.
const BACKLOG = Number(process.env.BACKLOG ?? 10);

// With the server's own spacing of writes, and room for one deployment.
const world = useWorld({
  temporalConfig: { 'history.workflowIdReuseMinimalInterval': undefined, 'matching.maxDeployments': 1 },
});

test(`${BACKLOG} drained records made by others are pruned to two, oldest first, while a rollout goes on`, {
  timeout: 1_200_000,
}, async () => {
  const proxy = await TemporalProxy.start(world);
  const tenant = await world.tenant('backlog', { hostPort: proxy.address });
  const old = Array.from({ length: BACKLOG }, (_, index) => `old-${String(index).padStart(2, '0')}`);
  for (const buildId of old) {
    await tenant.temporal('setWorkerDeploymentCurrentVersion', { buildId, allowNoPollers: true });
    await delay(1_000);
  }
  const v1 = await tenant.ship(standIn('v1'), { rollout: { strategy: 'AllAtOnce' } });
  expect(
    (await tenant.until('the count', (status) => status.versionCount === BACKLOG + 1)).versionRecords.withoutDeployment,
  ).toBe(BACKLOG);

  const startedAt = Date.now();
  await tenant.edit(undefined, { sunset: { ...NO_DELAYS, minVersionsToKeep: 2 } });
  await tenant.until('pruning to begin', (status) => status.versionCount < BACKLOG - 1);
  const v2 = await tenant.edit(standIn('v2'), { rollout: progressive([50, '2s']) });
  const promoted = await tenant.untilPhase('Running');
  expect(promoted.versionCount).toBeGreaterThan(BACKLOG / 2);
  await tenant.until('pruning to end', (status) => status.versionCount === 3, 300_000);
  console.log(`pruned ${BACKLOG - 1} records in ${Math.round((Date.now() - startedAt) / 1000)}s`);

  expect((await tenant.routing())?.records).toEqual([old.at(-1), v1, v2]);
  const deletions = (await tenant.events()).filter(({ reason }) => reason === 'VersionDeleted');
  expect(deletions.map(({ message }) => /old-\d+/.exec(message)?.[0])).toEqual(old.slice(0, -1));
  const writes = proxy.calls.filter(({ method }) =>
    /^(Delete|SetWorkerDeployment(Current|Ramping)|Update)/.test(method),
  );
  expect(Math.min(...writes.slice(1).map(({ at }, index) => at - writes[index].at))).toBeGreaterThanOrEqual(1_190);
  expect(new Set(tenant.statuses().map(({ phase }) => phase))).toEqual(new Set(['RollingOut', 'Running']));
});

test("a first build that the namespace's cap on deployments keeps out says so", async () => {
  const first = await world.tenant('first');
  first.pollFromOutside('v1');
  await eventually(
    'the cap to be reached',
    async () => (await first.temporal('listWorkerDeployments')).workerDeployments.length > 0,
  );
  const tenant = await world.tenant('one-too-many');
  await tenant.edit(standIn('v1'));
  const status = await tenant.untilPhase(
    'Degraded',
    /reached maximum deployments in namespace \(1\).*matching.maxDeployments/,
  );
  expect(conditionOf(status, 'Stalled').reason).toBe('VersionLimitReached');
});
