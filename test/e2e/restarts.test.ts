import { setTimeout as delay } from 'node:timers/promises';
import { expect, test } from 'vitest';
import { eventually } from '../support/eventually.ts';
import { changes, NO_DELAYS, oldVersion, progressive, realWorker, standIn } from '../support/specs.ts';
import { useWorld } from '../support/use-world.ts';
import { DEFAULT_PARTITIONS } from '../support/world.ts';

// These tests stop what the whole world shares, so they run one at a time.
const world = useWorld({ temporalConfig: DEFAULT_PARTITIONS });

test('a controller that was killed mid-ramp, and is back after both pauses, holds the next step in full', async () => {
  const tenant = await world.tenant('killed');
  await tenant.ship(standIn('v1'), { rollout: progressive([10, '1h'], [50, '1h']) });
  const v2 = await tenant.edit(standIn('v2'));
  await tenant.untilRamp(10);
  await world.killController();
  // Shortened only now, so that the first step cannot end before the kill.
  await tenant.patch({ spec: { rollout: progressive([10, '1s'], [50, '5s']) } });
  await delay(6_000);

  await world.startController();
  await tenant.untilPhase('Running');
  const enteredAt = Date.parse(
    tenant.statuses().find((status) => status.targetVersion.rampPercentage === 50).targetVersion.rampLastModifiedAt,
  );
  const routing = (await tenant.routing())!;
  expect(routing.current).toBe(v2);
  expect(routing.currentChangedAt - enteredAt).toBeGreaterThanOrEqual(5_000);
});

test('a rollout finishes across a restart of the API server and then of Temporal, and touches no live version', async () => {
  const tenant = await world.tenant('outages');
  const worker = (tag: string) => realWorker(tag, { TEMPORAL_TASK_QUEUE: tenant.queue });
  const v1 = await tenant.ship(worker('v1'), { sunset: NO_DELAYS, rollout: progressive([10, '1h'], [50, '1h']) });
  const held = await tenant.hold(v1);
  const v2 = await tenant.edit(worker('v2'));
  await tenant.untilRamp(10);
  const pods = await tenant.podUIDs();

  await tenant.patch({ spec: { rollout: progressive([10, '4s'], [50, '1h']) } });
  await world.sandbox.apiServer.stop();
  await delay(4_000);
  await world.sandbox.apiServer.start();
  await tenant.untilRamp(50);

  await world.sandbox.temporal.stop();
  await tenant.patch({ spec: { rollout: progressive([10, '4s'], [50, '4s']) } });
  await tenant.untilPhase('RollingOut', /waiting for Temporal to answer/);
  await world.sandbox.temporal.start();
  await tenant.until(
    'v1 to be draining',
    (status) => status.phase === 'Running' && oldVersion(status, v1)?.pinnedWorkflows === 1,
  );

  expect((await tenant.routing())?.current).toBe(v2);
  expect(await tenant.podUIDs()).toEqual(pods);
  for (const build of [v1, v2])
    expect(changes(tenant.deploymentHistory(build).map(({ object }) => object.spec.replicas))).toEqual([1]);
  expect(changes(tenant.statuses().map(({ phase }) => phase))).toEqual([
    'RollingOut',
    'Running',
    'RollingOut',
    'Running',
  ]);
  expect(await held.release()).toBe(v1);
});

test('a record still goes when the controller is killed after deleting its Deployment', async () => {
  const tenant = await world.tenant('pruning');
  const v1 = await tenant.ship(standIn('v1'), { sunset: { ...NO_DELAYS, minVersionsToKeep: 0 } });
  // Holds the record until the controller is dead.
  const poller = tenant.pollFromOutside(v1);
  const v2 = await tenant.ship(standIn('v2'));
  await eventually('the Deployment to go', async () => (await tenant.deployments(v1)).length === 0);
  await world.killController();
  await poller.stop();
  expect((await tenant.routing())?.records).toEqual([v1, v2]);

  await world.startController();
  await tenant.until('the record to go', (status) => status.versionCount === 1);
  expect((await tenant.routing())?.records).toEqual([v2]);
});

test('a new controller serves its probes, writes nothing to a settled object, and exits cleanly on SIGTERM', async () => {
  const tenant = await world.tenant('settled');
  await tenant.ship(standIn('v1'));
  await tenant.until('its pollers', (status) =>
    status.conditions.some(({ reason }: any) => reason === 'ActivePollers'),
  );
  world.controller.kill('SIGTERM');
  expect(await world.controller.exited).toMatchObject({ code: 0 });
  expect(world.controllerLog().at(-1)).toMatchObject({ level: 'info', msg: 'controller stopped' });

  const written = async () => [
    tenant.seen('WorkerDeployment').length,
    tenant.seen('Deployment').length,
    (await tenant.events()).length,
    await tenant.revisions(),
  ];
  const before = await written();
  const { health } = await world.startController();
  const probe = async (path: string) =>
    (await fetch(`http://127.0.0.1:${health.port}${path}`, { signal: AbortSignal.timeout(10_000) })).status;
  expect(await Promise.all(['/healthz', '/readyz', '/other'].map(probe))).toEqual([200, 200, 404]);
  // A whole rollout next door shows that the first passes are long over.
  await (await world.tenant('next-door')).ship(standIn('v1'));
  expect(await written()).toEqual(before);
});

test("the administrator's limit on old builds holds a new one back, and a default turns pruning on", async () => {
  await world.killController();
  await world.startController(['--default-min-versions-to-keep=0'], {
    CONTROLLER_MAX_DEPLOYMENT_VERSIONS_INELIGIBLE_FOR_DELETION: '1',
  });
  const tenant = await world.tenant('limited');
  const v1 = await tenant.ship(standIn('v1'));
  await tenant.ship(standIn('v2'));
  const v3 = await tenant.edit(standIn('v3'));
  await tenant.untilPhase(
    'Degraded',
    new RegExp(`not yet eligible for deletion \\(${v1}\\).*INELIGIBLE_FOR_DELETION is 1`),
  );
  expect(await tenant.deployments(v3)).toEqual([]);

  await tenant.ship(undefined, { sunset: NO_DELAYS });
  await tenant.until('the old records to go', (status) => status.versionCount === 1);
  expect(await tenant.warnings()).toEqual(['VersionLimitReached']);
});
