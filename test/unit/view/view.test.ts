import { describe, expect, test } from 'vitest';
import { changesBetween } from '../../../src/view/changes.ts';
import { offersFor } from '../../../src/view/offers.ts';
import { workerView } from '../../../src/view/worker.ts';
import { Scenario } from '../../simulation/scenario.ts';
import { progressive, standIn } from '../../support/specs.ts';
import { NOW, workerDeployment } from '../plugin/fixtures.ts';

const viewOf = ({ world }: Scenario) =>
  workerView({ object: world.object, deployments: world.deployments }, world.clock.now());
const offersOf = ({ world }: Scenario) => offersFor(world.object, world.clock.now());
const stagesOf = (tenant: Scenario) => viewOf(tenant).timeline.map(({ title, state }) => `${title} ${state}`);

test('the controller accepts each offer in the state that it is made for', async () => {
  const tenant = new Scenario();
  const click = async (label: string, choice = 0) => {
    await tenant.wait(10_000);
    const { verb, ...fields } = offersOf(tenant).find((offer) => offer.label === label)!.choices[choice]!.request;
    expect(await tenant.steer(verb, fields), label).toMatchObject({ state: 'Accepted' });
  };
  const v1 = await tenant.ship(standIn('v1'), { rollout: progressive([10], [50]) });
  tenant.hold(v1);
  await tenant.edit(standIn('v2'));
  for (const label of ['Pause', 'Resume', 'Freeze namespace', 'Thaw namespace', 'Promote', 'Abort', 'Retry', 'Restart'])
    await click(label);
  await click('Promote', 1);
  await tenant.wait(60_000);
  await click('Move workflows', 1);
  await tenant.until('the move', ({ move }) => move.state === 'Completed');
  for (const label of ['Unpin', 'Undo']) await click(label);

  tenant.world.inTemporal!.manager = 'a person';
  await tenant.edit(standIn('v3'));
  await tenant.untilPhase('Paused', /manages the routing/);
  expect(viewOf(tenant)).toMatchObject({ managedBy: 'a person', advice: expect.stringContaining('shiftboss claim') });
  await click('Claim');
});

test('a promotion that was offered at the last step does not end the watch that follows', async () => {
  const tenant = new Scenario();
  const analysis = { watchFor: '1h', prometheus: [{ name: 'errors', query: 'errors', max: 0.5 }] };
  await tenant.ship(standIn('v1'));
  await tenant.edit(standIn('v2'), { rollout: { ...progressive([50, '1m']), analysis } });
  await tenant.untilRamp(50);
  const { choices } = offersOf(tenant).find(({ label }) => label === 'Promote')!;
  expect(choices[0]?.effect).toContain('checks are not waited for');
  await tenant.untilPhase('RollingOut', /is current/);
  for (const { request } of choices) expect(await tenant.steer('promote', request)).toMatchObject({ state: 'Refused' });
  const { request } = offersOf(tenant).find(({ label }) => label === 'End the watch')!.choices[0]!;
  expect(await tenant.steer('promote', request)).toMatchObject({ state: 'Accepted' });
});

test('an aborted build that keeps its traffic under another manager is shown so, with the way out', async () => {
  const tenant = new Scenario();
  await tenant.ship(standIn('v1'), { rollout: progressive([10]) });
  await tenant.edit(standIn('v2'));
  await tenant.untilPhase('Paused');
  tenant.world.inTemporal!.manager = 'a person';
  await tenant.steer('abort');
  await tenant.wait(60_000);
  expect(viewOf(tenant)).toMatchObject({
    aborted: { keepsTraffic: true },
    advice: expect.stringContaining('shiftboss claim'),
  });
  expect(offersOf(tenant)[0]?.label).toBe('Claim');
});

test('a deletion that keeps a build current has not stopped new workflows', () => {
  const conditions = [{ type: 'Deleting', reason: 'WaitingForWorkflows' }];
  const statesOf = (status: object, spec = {}) =>
    workerView(
      { object: workerDeployment({ conditions, ...status }, spec, { deletionTimestamp: 'now' }) },
      NOW,
    ).deletion?.stages.map(({ state }) => state);
  expect(statesOf({})?.slice(0, 2)).toEqual(['done', 'active']);
  expect(statesOf({ currentVersion: { buildID: 'v1', status: 'Current' } })?.slice(0, 2)).toEqual([
    'planned',
    'active',
  ]);
  expect(statesOf({}, { deletionPolicy: 'Orphan' })).toEqual([]);
});

test('a build that was undone is never offered as a goal', async () => {
  const tenant = new Scenario();
  const v1 = await tenant.ship(standIn('v1'));
  await tenant.ship(standIn('v2'));
  await tenant.steer('undo');
  await tenant.wait(30_000);
  await tenant.ship(standIn('v3'));
  const undo = offersOf(tenant).find(({ label }) => label === 'Undo');
  expect(undo?.choices.map(({ words }) => words)).toEqual([`undo orders -n shop --to-build ${v1}`]);
});

test('the timeline calls no stage done that has not been passed', async () => {
  const tenant = new Scenario();
  await tenant.ship(standIn('v1'), { rollout: { ...progressive([10, '1m'], [50]), gate: { workflowType: 'Check' } } });
  // A first build skips its steps.
  expect(stagesOf(tenant).join()).not.toContain('done');
  await tenant.edit(standIn('crashing'));
  await tenant.wait(15 * 60_000);
  expect(stagesOf(tenant).slice(0, 2)).toEqual(['Pods failed', 'Gate planned']);
  await tenant.edit(standIn('v2'));
  await tenant.until('the step', (status) => status.rollout.step?.endsAt);
  expect(viewOf(tenant).timeline[2]).toMatchObject({ state: 'active', endsAt: expect.any(String), durationMs: 60_000 });
  await tenant.untilPhase('Paused');
  expect(stagesOf(tenant)).toEqual(['Pods done', 'Gate done', '10% done', '50% held', '100% planned']);
});

test('a measurement with no workflow is drawn as a gap, and an address that is no web page as no link', () => {
  const measured = (started: number) => ({
    time: '',
    checks: [{ name: 'workflows', value: 0, target: { started, failed: 1 }, baseline: { started: 0, failed: 0 } }],
  });
  const object = workerDeployment({
    temporalURL: 'javascript:alert(1)',
    targetVersion: { buildID: 'v2', status: 'Ramping' },
    rollout: { analysis: { measurements: [measured(0), measured(4)] } },
  });
  const { analysis, temporalURL } = workerView({ object }, NOW);
  expect(analysis?.series[0]?.points.map(({ target, baseline }) => [target, baseline])).toEqual([
    [undefined, undefined],
    [25, undefined],
  ]);
  expect(temporalURL).toBeUndefined();
});

describe('what changed', () => {
  const templates = (container: object, group = 'default') =>
    new Map([[group, { spec: { initContainers: [container], containers: [] } } as any]]);
  const variable = (name: string, value: string) => ({ name, value });

  test('goes by names, so that a new first variable changes no other', () => {
    const before = templates({
      name: 'init',
      args: ['a'],
      env: [variable('B', 'same'), variable('TEMPORAL_WORKER_BUILD_ID', 'v1')],
    });
    const after = templates({
      name: 'init',
      args: ['b'],
      env: [variable('A', 'new'), variable('B', 'same'), variable('TEMPORAL_WORKER_BUILD_ID', 'v2')],
    });
    expect(changesBetween(before, after, true)).toMatchObject([
      { path: 'spec.initContainers[init].args', before: '["a"]', after: '["b"]' },
      { path: 'spec.initContainers[init].env[A].value', before: undefined, after: 'new' },
    ]);
  });

  test('hides the values of variables with any name, in any group, and given twice', () => {
    const env = [variable('a].b', 'secret-1'), variable('twice', 'secret-2'), variable('twice', 'secret-3')];
    const changes = changesBetween(new Map(), templates({ name: 'init', env }, 'activities'), false);
    expect(changes.filter(({ isHidden }) => isHidden)).toHaveLength(3);
    expect(JSON.stringify(changes)).not.toContain('secret');
  });
});
