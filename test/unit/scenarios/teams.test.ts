import { describe, expect, test } from 'vitest';
import { toTimestamp } from '../../../src/support/time.ts';
import { TENANT } from '../../simulation/manifests.ts';
import { Scenario } from '../../simulation/scenario.ts';
import { createCommand } from '../../simulation/steps/kubernetes.ts';
import { rebuildCluster } from '../../simulation/steps/losses.ts';
import { conditionOf, NO_DELAYS, progressive, standIn } from '../../support/specs.ts';

const HELD = { rollout: progressive([10], [50]) };
const MINUTE = 60_000;

const outcomes = ({ world }: Scenario) => world.object.status.history.rollouts.map(({ outcome }: any) => outcome);
const marks = ({ world }: Scenario) => world.object.status.history.rejected?.map(({ buildID }: any) => buildID) ?? [];

async function midRamp(setup = {}) {
  const tenant = new Scenario(setup);
  const v1 = await tenant.ship(standIn('v1'), HELD);
  const v2 = await tenant.edit(standIn('v2'));
  await tenant.untilPhase('Paused');
  return { tenant, v1, v2 };
}

describe('a RolloutCommand', () => {
  test('runs in the order of arrival, and is deleted ten minutes after its answer', async () => {
    const { tenant, v2 } = await midRamp();
    const about = { workerDeployment: 'orders', uid: tenant.world.object.metadata.uid, buildID: v2 };
    for (const verb of ['pause', 'resume', 'pause', 'abort', 'pause']) createCommand(tenant.world, { verb, ...about });
    await tenant.wait(9 * MINUTE);
    expect(tenant.world.commands.map(({ status }) => status.state)).toEqual([...Array(4).fill('Accepted'), 'Refused']);
    await tenant.wait(2 * MINUTE);
    expect(tenant.world.commands).toEqual([]);
  });

  test.for<[string, object, RegExp]>([
    ['is for an earlier object', { uid: 'other' }, /earlier object/],
    ['is for no object', { workerDeployment: 'oders' }, /oders does not exist/],
    ['has expired', { expiresAt: '2020-01-01T00:00:00Z' }, /expired at 2020/],
    ['would never expire', { expiresAt: '2099-01-01T00:00:00Z' }, /spec.expiresAt is over 24h/],
    ["has another verb's field", { full: true }, /spec: .*full/],
  ])('is refused if it %s', async ([, fields, message]) => {
    const { tenant } = await midRamp();
    expect(await tenant.steer('abort', fields)).toMatchObject({
      state: 'Refused',
      message: expect.stringMatching(message),
    });
    expect(tenant.routing()?.percentage).toBe(10);
  });

  test('does not run again when a backup brings it back', async () => {
    const { tenant } = await midRamp();
    await tenant.steer('promote', { expiresAt: toTimestamp(tenant.world.clock.now() + 60 * MINUTE) });
    await tenant.untilRamp(50);
    const [{ status, ...saved }] = tenant.world.commands;
    tenant.world.api.delete('RolloutCommand', saved.metadata);
    rebuildCluster(tenant.world, 'backup');
    tenant.world.api.create('RolloutCommand', saved);
    await tenant.wait(2 * MINUTE);
    expect(tenant.world.commands[0].status).toMatchObject({ state: 'Accepted', time: status.time });
    expect(tenant.routing()?.percentage).toBe(50);
  });

  test('that only reads leaves the record of the last one that steered', async () => {
    const { tenant, v1 } = await midRamp();
    await tenant.steer('pause', { reason: 'lunch' });
    expect(await tenant.steer('workflows', { buildID: v1, limit: 5 })).toMatchObject({ state: 'Accepted', pinned: 0 });
    expect(tenant.world.object.status.lastCommand).toMatchObject({ verb: 'pause', reason: 'lunch' });
    await tenant.command('workflows', { buildID: v1, limit: 5 });
    expect(tenant.world.object.status.history.rollouts.at(-1).commands).toMatchObject([{ verb: 'pause' }]);
  });

  test('that waits for a replay check does not give way to one that is refused anyway', async () => {
    const tenant = new Scenario();
    await tenant.ship(standIn('v1'));
    const buildID = await tenant.ship(standIn('v2'));
    const about = { workerDeployment: 'orders', uid: tenant.world.object.metadata.uid, buildID };
    createCommand(tenant.world, { verb: 'undo', check: true, ...about });
    await tenant.steer('pause');
    await tenant.wait(MINUTE);
    expect(JSON.stringify(tenant.world.commands)).not.toContain('gave way');
  });

  test('does not make an answered annotation run again', async () => {
    const { tenant } = await midRamp();
    await tenant.command('pause');
    await tenant.steer('resume');
    await tenant.wait(MINUTE);
    expect(tenant.world.object.status.rollout.paused).toBeUndefined();
  });
});

describe('the history', () => {
  test('tells how each rollout ended, and who steered it, also after a restore', async () => {
    const { tenant, v1, v2 } = await midRamp();
    await tenant.steer('abort', { requestedBy: 'night-shift', reason: 'checkout errors' });
    await tenant.untilPhase('Degraded', /night-shift \(unverified\) aborted it \("checkout errors"\)/);
    await tenant.edit(standIn('v3'));
    const v4 = await tenant.ship(standIn('v4'), { rollout: {} });
    await tenant.steer('undo');
    await tenant.untilPhase('Degraded', new RegExp(`held on build ${v1}`));
    await tenant.wait(MINUTE);

    const { history } = tenant.world.object.status;
    expect(outcomes(tenant)).toEqual(['Promoted', 'Aborted', 'Superseded', 'Undone']);
    expect(marks(tenant)).toEqual([v2, v4]);
    expect(history.rollouts[1]).toMatchObject({
      buildID: v2,
      previousBuildID: v1,
      images: ['orders:v2'],
      endedAt: expect.any(String),
      commands: [{ verb: 'abort', requestedBy: 'night-shift', reason: 'checkout errors', accepted: true }],
    });

    rebuildCluster(tenant.world, 'backup');
    await tenant.untilPhase('Degraded');
    const withoutVerified = JSON.parse(
      JSON.stringify(history, (key, value) => (key === 'verified' ? undefined : value)),
    );
    expect(tenant.world.object.status.history).toEqual(withoutVerified);
  });

  test('keeps undo from offering a build that was undone, until that is promoted again', async () => {
    const tenant = new Scenario();
    const v1 = await tenant.ship(standIn('v1'));
    const v2 = await tenant.ship(standIn('v2'));
    await tenant.steer('undo');
    await tenant.eventually('the way back', () => tenant.routing()?.current === v1);
    await tenant.ship(standIn('v3'));
    expect((await tenant.steer('undo', { toBuildID: 'nonsense' })).message).toMatch(new RegExp(`one of ${v1}$`));
    expect((await tenant.steer('undo', { toBuildID: v2 })).message).toContain(`build ${v2} was undone at`);
    await tenant.ship(standIn('v2'));
    expect(marks(tenant)).not.toContain(v2);
  });

  test('marks the build that a revert in Git leaves', async () => {
    const tenant = new Scenario();
    await tenant.ship(standIn('v1'));
    const v2 = await tenant.ship(standIn('v2'));
    await tenant.ship(standIn('v1'));
    expect([outcomes(tenant), marks(tenant)]).toEqual([['Promoted', 'Reverted', 'Promoted'], [v2]]);
  });

  test('does not take going forward again for a revert', async () => {
    const tenant = new Scenario();
    const builds = [];
    for (const tag of ['v1', 'v2', 'v3', 'v1', 'v2']) builds.push(await tenant.ship(standIn(tag)));
    expect(marks(tenant)).toEqual([builds[2]]);
  });

  test('keeps a change in place open until its pods are ready', async () => {
    const tenant = new Scenario();
    await tenant.ship(standIn('v1'), { workerOptions: { unsafeCustomBuildID: 'fixed' } });
    await tenant.edit(standIn('crashing'));
    await tenant.wait(20 * MINUTE);
    expect(outcomes(tenant)).toEqual(['Promoted', 'InProgress']);
    await tenant.ship(standIn('v3'));
    await tenant.wait(MINUTE);
    expect([outcomes(tenant), marks(tenant)]).toEqual([['Promoted', 'Superseded', 'Promoted'], []]);
  });

  test('is bounded, and a flood of refused commands does not push out who aborted', async () => {
    const tenant = new Scenario();
    for (let build = 1; build <= 12; build++) await tenant.ship(standIn(`v${build}`));
    await tenant.edit(standIn('last'), HELD);
    await tenant.steer('abort');
    for (let count = 0; count < 40; count++) await tenant.steer('pause', { reason: 'x'.repeat(500) });
    const { history } = tenant.world.object.status;
    expect(JSON.stringify(history.rollouts).length).toBeLessThanOrEqual(16_000);
    expect(history.rollouts.length).toBeLessThanOrEqual(10);
    const { commands, omittedCommands } = history.rollouts.at(-1);
    expect([commands[0].verb, commands.length + omittedCommands]).toEqual(['abort', 41]);
  });
});

describe('a freeze', () => {
  test('holds a timed ramp and a later rollout, and lets abort through', async () => {
    const tenant = new Scenario();
    const v1 = await tenant.ship(standIn('v1'), { rollout: progressive([10, '1m']) });
    await tenant.edit(standIn('v2'));
    await tenant.untilRamp(10);
    await tenant.steer('freeze', { reason: 'Black Friday' });
    await tenant.untilPhase('Paused', /on-call \(unverified\) froze the namespace \("Black Friday"\)/);
    await tenant.wait(10 * MINUTE);
    expect(tenant.routing()).toMatchObject({ current: v1, percentage: 10 });
    expect(await tenant.steer('promote', { full: true })).toMatchObject({
      state: 'Refused',
      message: expect.stringMatching(/thaw first/),
    });
    await tenant.steer('abort');
    await tenant.eventually('the ramp to go', () => !tenant.routing()?.ramping);

    const v3 = await tenant.edit(standIn('v3'));
    await tenant.wait(30 * MINUTE);
    expect(tenant.routing()).toMatchObject({ current: v1, ramping: undefined });
    await tenant.steer('thaw', { requestedBy: 'release-manager' });
    expect((await tenant.untilPhase('Running')).currentVersion.buildID).toBe(v3);
    expect(tenant.world.object.status.history.rollouts.at(-1).commands).toMatchObject([
      { verb: 'freeze', reason: 'Black Friday' },
      { verb: 'thaw', requestedBy: 'release-manager' },
    ]);
  });

  test('lets the spec follow an undo that is still on its way', async () => {
    const tenant = new Scenario();
    const v1 = await tenant.ship(standIn('v1'), { sunset: NO_DELAYS });
    await tenant.ship(standIn('v2'));
    await tenant.eventually('its workers to go', () => tenant.deployments(v1).length === 0);
    await tenant.steer('freeze');
    await tenant.steer('undo');
    await tenant.ship(standIn('v1'));
    expect(tenant.routing()?.current).toBe(v1);
  });

  test('holds new code under a custom build ID, and no restart', async () => {
    const tenant = new Scenario();
    await tenant.ship(standIn('v1'), { workerOptions: { unsafeCustomBuildID: 'fixed' } });
    await tenant.steer('freeze');
    await tenant.edit(standIn('v2'));
    const at = toTimestamp(tenant.world.clock.now());
    await tenant.steer('restart', { at });
    await tenant.wait(2 * MINUTE);
    const { metadata, spec } = tenant.deployment('fixed').spec.template;
    expect([spec.containers[0].image, Object.values(metadata.annotations)]).toEqual([
      'orders:v1',
      expect.arrayContaining([at]),
    ]);
    expect(tenant.world.object.status).toMatchObject({
      phase: 'Paused',
      message: expect.stringMatching(/keep their code/),
    });
    await tenant.steer('thaw');
    await tenant.until('the new code', (status) => status.history.rollouts.at(-1).outcome === 'Promoted');
    expect(tenant.deployment('fixed').spec.template.spec.containers[0].image).toBe('orders:v2');
  });

  test('is not lifted by a thaw that was made to last, as one from a backup would be', async () => {
    const tenant = new Scenario();
    await tenant.steer('freeze');
    const answer = await tenant.steer('thaw', { expiresAt: toTimestamp(tenant.world.clock.now() + 600 * MINUTE) });
    expect([answer.state, tenant.world.api.list('RolloutFreeze').length]).toEqual(['Refused', 1]);
  });

  test('lets undo through, and leaves a settled object Running', async () => {
    const tenant = new Scenario();
    const v1 = await tenant.ship(standIn('v1'));
    await tenant.ship(standIn('v2'));
    await tenant.steer('freeze');
    expect((await tenant.until('the freeze', (status) => status.freeze)).phase).toBe('Running');
    expect((await tenant.steer('freeze')).message).toMatch(/frozen already/);
    await tenant.steer('undo');
    await tenant.eventually('the way back', () => tenant.routing()?.current === v1);
  });
});

describe('notifications', () => {
  const types = ({ world }: Scenario) => world.receiver.distinct.map(({ type }) => type.replace('dev.shiftboss.', ''));
  const untilDelivered = (tenant: Scenario) => tenant.until('an empty outbox', (status) => !status.notifications);

  test('tell a good rollout, a bad one and an undo', async () => {
    const { tenant, v1, v2 } = await midRamp({ notifies: true });
    await tenant.steer('abort');
    await tenant.wait(MINUTE);
    await tenant.ship(standIn('v3'), { rollout: {} });
    await tenant.steer('undo');
    await tenant.wait(MINUTE);
    expect(types(tenant).join(' ')).toBe(
      'started promoted started waiting aborted rolledBack started promoted aborted rolledBack',
    );
    expect(tenant.world.receiver.distinct[3].data).toMatchObject({ buildID: v2, previousBuildID: v1, percentage: 10 });
  });

  test('tell of an outage, a blocked deletion and the end of each', async () => {
    const tenant = new Scenario({ notifies: true });
    await tenant.ship(standIn('v1'));
    await untilDelivered(tenant);
    tenant.world.receiver.events.length = 0;
    tenant.world.faults.downUntil.temporal = tenant.world.clock.now() + 12 * MINUTE;
    await tenant.wait(15 * MINUTE);
    expect(types(tenant)).toEqual(['outage', 'recovered']);
    tenant.world.inTemporal!.manager = 'a person';
    tenant.delete();
    await tenant.wait(2 * MINUTE);
    expect(types(tenant).at(-1)).toBe('deletionBlocked');
  });

  type Story = (tenant: Scenario, v1: string) => Promise<unknown>;
  const cutOff = ({ world }: Scenario, ms: number) => (world.faults.downUntil.temporal = world.clock.now() + ms);
  test.for<[string, Story, string]>([
    ['a revert in mid-ramp', (tenant) => tenant.edit(standIn('v1')), 'rolledBack'],
    ['a restore in mid-ramp', async ({ world }) => rebuildCluster(world, 'backup'), 'waiting'],
    [
      'an outage of Temporal behind an abort',
      async (tenant) => {
        await tenant.steer('abort');
        await tenant.wait(MINUTE);
        cutOff(tenant, 8 * MINUTE);
      },
      'aborted rolledBack outage recovered',
    ],
    [
      'an outage that another fault hides for a while',
      async (tenant) => {
        cutOff(tenant, 4 * MINUTE);
        await tenant.untilPhase('Unknown');
        await tenant.edit(undefined, { workerOptions: { connectionRef: { name: 'typo' } } });
        await tenant.wait(5 * MINUTE);
        await tenant.edit(undefined, { workerOptions: {} });
      },
      'outage waiting recovered recovered waiting',
    ],
    [
      'a retry of a build that still crashes',
      async (tenant) => {
        await tenant.edit(standIn('crashing'));
        await tenant.wait(15 * MINUTE);
        await tenant.steer('retry');
      },
      'started waiting started waiting',
    ],
    [
      'a rebuild from Git after an abort, while Temporal is away',
      async (tenant) => {
        await tenant.steer('abort');
        await tenant.wait(MINUTE);
        cutOff(tenant, 20_000);
        rebuildCluster(tenant.world, 'git');
      },
      // Git has no template for the current build, so that has no workers.
      'aborted rolledBack outage',
    ],
  ])('of %s', async ([, story, expected]) => {
    const { tenant, v1 } = await midRamp({ notifies: true });
    await untilDelivered(tenant);
    tenant.world.receiver.events.length = 0;
    await story(tenant, v1);
    await tenant.wait(15 * MINUTE);
    expect(types(tenant).join(' ')).toBe(expected);
  });

  test('tell of an undo that leaves a current build which is not the target, and mark that build', async () => {
    const tenant = new Scenario({ notifies: true });
    const v1 = await tenant.ship(standIn('v1'));
    const v2 = await tenant.ship(standIn('v2'));
    const v3 = await tenant.edit(standIn('v3'), HELD);
    await tenant.steer('abort');
    await tenant.steer('undo', { toBuildID: v1 });
    await tenant.wait(MINUTE);
    expect(marks(tenant)).toEqual([v3, v2]);
    expect(tenant.world.receiver.distinct.at(-1)).toMatchObject({
      type: 'dev.shiftboss.rolledBack',
      data: { buildID: v1, previousBuildID: v2 },
    });
  });

  test('tell that the cap is near', async () => {
    const tenant = new Scenario({ notifies: true });
    tenant.world.api.patch('Connection', { ...TENANT, name: 'temporal' }, { spec: { maxVersionsPerDeployment: 3 } });
    for (const tag of ['v1', 'v2', 'v3']) await tenant.ship(standIn(tag));
    await untilDelivered(tenant);
    expect(types(tenant).filter((type) => type === 'nearCap')).toHaveLength(1);
  });

  test('that cannot be delivered are shown, bounded, and delay no rollout', async () => {
    const tenant = new Scenario({ notifies: true });
    const { receiver, clock } = tenant.world;
    receiver.downUntil = Infinity;
    for (let build = 1; build <= 12; build++) await tenant.ship(standIn(`v${build}`));
    const { status } = tenant.world.object;
    expect(conditionOf(status, 'NotificationsDelivered')).toMatchObject({
      status: 'False',
      message: 'notifications wait, because destination team fails: it answers HTTP 503',
    });
    expect(status.notifications).toHaveLength(20);
    expect(await tenant.warnings()).toEqual(['NotificationFailed', ...Array(4).fill('NotificationDropped')]);

    receiver.downUntil = clock.now();
    const after = await untilDelivered(tenant);
    expect([receiver.events.length, conditionOf(after, 'NotificationsDelivered')]).toEqual([20, undefined]);
  });

  test.for<[string, object, number]>([
    ['Retry-After is obeyed', { status: 429, retryAfter: '240' }, 3],
    ['410 is the last attempt', { status: 410 }, 1],
  ])('%s', async ([, refusal, attempts]) => {
    const tenant = new Scenario({ notifies: true });
    Object.assign(tenant.world.receiver, { downUntil: Infinity, refusal });
    await tenant.ship(standIn('v1'));
    await tenant.wait(10 * MINUTE);
    expect(tenant.world.receiver.attempts).toHaveLength(attempts);
    expect(conditionOf(tenant.world.object.status, 'NotificationsDelivered').reason).toBe('DeliveryFailing');
  });

  test('go only to destinations of the administrator, and an address is not repeated', async () => {
    const tenant = new Scenario({ notifies: true });
    await tenant.ship(standIn('v1'));
    await tenant.patch({ metadata: { annotations: { 'shiftboss/notify': 'https://hooks.example/secret-path' } } });
    const status = await tenant.until('the complaint', (status) => conditionOf(status, 'NotificationsDelivered'));
    expect(conditionOf(status, 'NotificationsDelivered')).toMatchObject({
      reason: 'UnknownDestination',
      message: expect.stringMatching(/takes names but no address. .* one of team$/),
    });
    expect(JSON.stringify([status, await tenant.events()])).not.toContain('secret-path');
  });
});

test('Events name the build, the previous build and the percentage', async () => {
  const { tenant, v1, v2 } = await midRamp();
  await tenant.steer('promote', { full: true });
  await tenant.untilPhase('Running');
  const events = await tenant.events();
  const about = (reason: string) =>
    Object.values(events.findLast((event) => event.reason === reason).metadata.annotations);
  expect([about('Ramped'), about('Promoted'), about('RolloutComplete')]).toEqual([
    [v2, v1, '10'],
    [v2, v1, '100'],
    [v2, v1, '100'],
  ]);
});
