import { describe, expect, test } from 'vitest';
import { ACTIVITY_QUEUE, WORKFLOW_QUEUE } from '../../simulation/model/pod.ts';
import { Scenario } from '../../simulation/scenario.ts';
import { startUnpinnedWorkflow, startUnversionedWorker } from '../../simulation/steps/temporal.ts';
import { progressive, standIn } from '../../support/specs.ts';

const rollout = progressive([1, '1m'], [50, '1m']);

async function besideUnversioned(queues?: any[]) {
  const tenant = new Scenario();
  const stop = startUnversionedWorker(tenant.world, queues);
  await tenant.wait(2_000);
  await tenant.edit(standIn('v1'), { rollout });
  await tenant.untilRamp(1);
  return { tenant, stop };
}

describe('a first build', () => {
  test('that polls an activity queue more than the unversioned workers still takes its steps', async () => {
    const { tenant } = await besideUnversioned([WORKFLOW_QUEUE]);
    await tenant.untilRamp(50);
    expect(await tenant.warnings()).toEqual([]);
  });

  test('that polls a workflow queue more takes them too, and says who waits meanwhile', async () => {
    const { tenant } = await besideUnversioned([ACTIVITY_QUEUE]);
    await tenant.untilPhase('RollingOut', /at 1%.*no unversioned worker polls orders \(workflow\)/);
    expect(await tenant.warnings()).toEqual(['QueuesWithoutWorkers']);
  });

  test('with no unversioned worker skips them, and its Event says why', async () => {
    const tenant = new Scenario();
    await tenant.ship(standIn('v1'), { rollout });
    const promoted = (await tenant.events()).find(({ reason }) => reason === 'Promoted');
    expect(promoted.message).toMatch(/skipping its steps because no build is current and no unversioned worker/);
  });

  test('says that the old Deployment may go once it is current, until its workers are gone', async () => {
    const { tenant, stop } = await besideUnversioned();
    await tenant.untilPhase('Running', /Their Deployment may go/);
    stop();
    await tenant.untilPhase('Running', /is current$/);
    expect((await tenant.events()).filter(({ reason }) => reason === 'UnversionedWorkersIdle')).toHaveLength(1);
  });

  test('is not undone while auto-upgrade workflows are on a queue that only it polls, and then names that queue', async () => {
    const { tenant } = await besideUnversioned([ACTIVITY_QUEUE]);
    await tenant.untilPhase('Running');
    const workflow = startUnpinnedWorkflow(tenant.world, Infinity)!;
    await tenant.command('undo');
    await tenant.untilPhase('Degraded', /1 auto-upgrade workflow on orders would have no worker/);
    tenant.world.temporal.workflows.close(workflow, 'Completed');
    await tenant.untilPhase('Degraded', /held on unversioned workers.*no unversioned worker polls orders/);
  });

  test('that cannot replay what the unversioned workers began is aborted', async () => {
    const tenant = new Scenario();
    startUnversionedWorker(tenant.world);
    await tenant.wait(2_000);
    const open = Array.from({ length: 12 }, () => startUnpinnedWorkflow(tenant.world, Infinity)!);
    await tenant.edit(standIn('forgetful'), { rollout: { ...progressive([50, '10m']), analysis: { workflows: {} } } });
    await tenant.untilRamp(50);
    for (const workflow of open) tenant.world.temporal.workflows.runTask(workflow);
    await tenant.untilPhase('Degraded', /followOrder cannot be replayed/);
  });

  test('goes back to unversioned workers on abort, and on undo once there are any', async () => {
    const { tenant, stop } = await besideUnversioned();
    await tenant.command('abort');
    await tenant.eventually('the ramp to go', () => !tenant.routing()?.ramping);
    await tenant.command('retry');
    const { currentVersion } = await tenant.untilPhase('Running');
    stop();
    await tenant.wait(60_000);
    expect((await tenant.command('undo')).message).toContain('goes to unversioned workers');
    await tenant.untilPhase('Degraded', /no unversioned worker polls.*Start them again/);
    expect([tenant.routing()?.current, await tenant.warnings()]).toEqual([
      currentVersion.buildID,
      expect.arrayContaining(['UndoStalled']),
    ]);
    startUnversionedWorker(tenant.world);
    await tenant.untilPhase('Degraded', /held on unversioned workers/);
    expect(tenant.routing()?.current).toBeUndefined();
  });
});
