import { readdirSync, readFileSync } from 'node:fs';
import { describe, expect, test } from 'vitest';
import { workerDeploymentStatus } from '../../src/api/worker-deployment-status.ts';
import { checkFields } from '../../src/migrate/preflight/fields.ts';
import { causeOf } from '../simulation/checks/reports.ts';
import { IDENTITY, surroundings, TEMPORAL_NAME, TENANT } from '../simulation/manifests.ts';
import { Scenario } from '../simulation/scenario.ts';
import { rebuildCluster } from '../simulation/steps/losses.ts';
import { SCENES } from '../upgrade/scenes.ts';

// Each fixture is what a released controller left on real servers. Today's controller takes it on in the simulation.

const FORMATS = readdirSync('test/upgrade').filter((name) => name.startsWith('format-'));
const MINUTE = 60_000;

const fixtureOf = (format: string, scene: string) =>
  JSON.parse(readFileSync(`test/upgrade/${format}/${scene}.generated.json`, 'utf8'));

async function takeOn({ recordedAt, objects, temporal }: any) {
  const tenant = new Scenario({ startAt: recordedAt, customBuildIDs: true }, { start: false });
  const { world } = tenant;
  const versions = temporal.versions.map(({ record, taskQueues, metadata }: any) => ({
    record,
    metadata,
    queues: taskQueues,
  }));
  world.temporal.load(TEMPORAL_NAME, structuredClone({ routing: temporal.routing, versions, manager: IDENTITY }));
  for (const { record, pinned } of temporal.versions)
    for (let count = 0; count < pinned; count++) tenant.hold(record.buildID);
  world.api.create('Namespace', surroundings(TENANT, false).Namespace);
  for (const object of objects) world.api.load(object);
  await tenant.wait(10_000);
  return tenant;
}

const verdictOf = (status: any) => {
  const { message, rollout, lastCommand, targetVersion, currentVersion } = status;
  return {
    cause: causeOf(status),
    message,
    rollout,
    lastCommand,
    builds: [targetVersion.buildID, currentVersion?.buildID],
  };
};

async function ship(tenant: Scenario, command?: string) {
  if (command) expect(await tenant.command(command)).toMatchObject({ accepted: true });
  await tenant.wait(60 * MINUTE);
  const { targetVersion } = await tenant.untilPhase('Running');
  expect(tenant.routing()?.current).toBe(targetVersion.buildID);
}

function closeWorkflows({ world: { temporal } }: Scenario) {
  for (const workflow of temporal.workflows.open) temporal.workflows.close(workflow, 'Completed');
}

const untilDrained = (tenant: Scenario) => {
  closeWorkflows(tenant);
  return tenant.until('it to drain', (status) => status.deprecatedVersions[0].status === 'Drained');
};

/** What brings each scene to its end. */
const ENDINGS: Record<string, (tenant: Scenario) => Promise<unknown>> = {
  'mid-ramp': ship,
  paused: (tenant) => ship(tenant, 'resume'),
  aborted: (tenant) => ship(tenant, 'retry'),
  undone: (tenant) => ship(tenant, 'retry'),
  draining: untilDrained,
  overridden: untilDrained,
  'mid-move': (tenant) => tenant.until('the move to end', ({ move }) => move.state === 'Completed'),
  deleting(tenant) {
    closeWorkflows(tenant);
    return tenant.untilGone();
  },
};

test('format 1 has been recorded', () => expect(FORMATS).toContain('format-1'));

describe.for(FORMATS)('an object of %s', (format) => {
  test.for(Object.keys(SCENES))(
    'that is %s opens whole, keeps its pods and its verdict, and goes on',
    async (scene) => {
      const fixture = fixtureOf(format, scene);
      const stored = fixture.objects.find(({ kind }: any) => kind === 'WorkerDeployment');
      expect([checkFields(stored), workerDeploymentStatus.parse(stored.status)]).toEqual([[], stored.status]);

      const tenant = await takeOn(fixture);
      const needed = () => tenant.pods().filter(({ buildID }) => !isOnItsWayOut(stored.status, buildID));
      const [pods, routing] = [needed(), tenant.routing()];
      expect(pods.length).toBeGreaterThan(0);
      tenant.world.startController();
      await tenant.wait(10 * MINUTE);

      expect(tenant.world.tally.passes).toBeGreaterThan(0);
      for (const status of tenant.statuses()) expect(verdictOf(status)).toEqual(verdictOf(stored.status));
      expect(needed().filter((pod) => pod.isRunning)).toEqual(pods);
      expect([tenant.routing(), await tenant.warnings()]).toEqual([routing, []]);
      await ENDINGS[scene]!(tenant);
    },
  );

  test.for(['aborted', 'undone', 'paused'])('that is %s then keeps its verdict through a rebuild', async (scene) => {
    for (const loss of ['backup', 'git'] as const) {
      const tenant = await takeOn(fixtureOf(format, scene));
      tenant.world.startController();
      await tenant.wait(MINUTE);
      const [routing, cause] = [tenant.routing(), causeOf(tenant.world.object.status)];
      rebuildCluster(tenant.world, loss);
      await tenant.wait(90 * MINUTE);
      expect([tenant.routing(), causeOf(tenant.world.object.status)]).toEqual([routing, cause]);
    }
  });
});

/** The release that was recorded would have stopped these pods next, too. */
function isOnItsWayOut({ phase, deprecatedVersions = [] }: any, buildID: string) {
  return (
    phase === 'Deleting' &&
    deprecatedVersions.every((entry: any) => entry.buildID !== buildID || !entry.pinnedWorkflows)
  );
}
