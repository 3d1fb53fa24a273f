import { describe, expect, test } from 'vitest';
import { KubeError } from '../../../src/kube/errors.ts';
import { TENANT } from '../../simulation/manifests.ts';
import { Scenario } from '../../simulation/scenario.ts';
import { keepSettingReplicas, raiseReplicasOnAdmission } from '../../simulation/steps/neighbours.ts';
import type { Call } from '../../simulation/world.ts';
import { NO_DELAYS, progressive, standIn } from '../../support/specs.ts';

const MINUTE = 60_000;

/** Counts the controller's writes to Kubernetes from now on. */
function countWrites({ world }: Scenario) {
  const counted = { writes: 0 };
  world.callListeners.add(({ system, writes }) => {
    if (system === 'kubernetes' && writes) counted.writes++;
  });
  return counted;
}

const messagesOf = async (tenant: Scenario) => (await tenant.events('Warning')).map(({ message }) => message);

describe('beside an admission policy', () => {
  const forced = (change: (deployment: any) => object) => (tenant: Scenario) => {
    tenant.world.api.admit = (deployment) => ({ ...deployment, ...change(deployment) });
  };
  const POLICIES = {
    'spec.replicas': ({ world }: Scenario) => void raiseReplicasOnAdmission(world),
    'spec.revisionHistoryLimit': forced(({ spec }) => ({ spec: { ...spec, revisionHistoryLimit: 2 } })),
    'metadata.labels.team': forced(({ metadata }) => ({
      metadata: { ...metadata, labels: { ...metadata.labels, team: 'platform' } },
    })),
  };

  test.for(Object.entries(POLICIES))('that forces %s, builds are promoted and retired', async ([field, enforce]) => {
    const tenant = new Scenario();
    enforce(tenant);
    const deployment = { replicas: 1, revisionHistoryLimit: 5, template: standIn('v1') };
    const v1 = await tenant.deploy({ deployment, sunset: NO_DELAYS, deploymentLabels: { team: 'shop' } });
    await tenant.eventually('the promotion', () => tenant.routing()?.current === v1);
    await tenant.wait(10_000);
    const counted = countWrites(tenant);
    await tenant.wait(30 * MINUTE);
    expect(counted.writes).toBeLessThanOrEqual(3);
    expect(await messagesOf(tenant)).toEqual([expect.stringContaining(`policy changes ${field} of Deployment`)]);

    await tenant.ship(standIn('v2'));
    await tenant.eventually('the old build to go', () => !tenant.deployment(v1));
  });
});

describe('beside a controller that keeps setting replicas', () => {
  test('the controller backs off and warns once, and has its way when the other stops', async () => {
    const tenant = new Scenario();
    const v1 = await tenant.ship(standIn('v1'));
    const counted = countWrites(tenant);
    const stop = keepSettingReplicas(tenant.world, 3);
    await tenant.wait(30 * MINUTE);
    expect(counted.writes).toBeLessThan(80);
    expect(await tenant.warnings()).toEqual(['FieldContested']);
    stop();
    await tenant.wait(11 * MINUTE);
    expect(tenant.pods(v1)).toHaveLength(1);
  });

  test('a build with work is still raised from zero', async () => {
    const tenant = new Scenario();
    const v1 = await tenant.ship(standIn('v1'));
    const stop = keepSettingReplicas(tenant.world, 0);
    await tenant.wait(30 * MINUTE);
    stop();
    await tenant.wait(16_000);
    expect(tenant.deployment(v1).spec.replicas).toBe(1);
  });
});

describe.for([
  { of: 'controller', ms: 4 * MINUTE },
  { of: 'controller', ms: -4 * MINUTE },
  { of: 'cluster', ms: 4 * MINUTE },
  { of: 'cluster', ms: -4 * MINUTE },
] as const)("with the $of's clock $ms ms ahead", (skew) => {
  test('a rollout and an undo go on, no step or delay is shortened, and the skew is reported', async () => {
    const tenant = new Scenario({ skew });
    const { clock } = tenant.world;
    const fields = { rollout: progressive([10, '5m']), sunset: { scaledownDelay: '5m', deleteDelay: '1h' } };
    const v1 = await tenant.ship(standIn('v1'), fields);
    await tenant.edit(standIn('v2'));
    const minutesUntil = async (what: string, probe: () => unknown) => {
      const startedAt = clock.now();
      await tenant.eventually(what, probe);
      return Math.floor((clock.now() - startedAt) / MINUTE);
    };
    expect(await minutesUntil('the ramp', () => tenant.routing()?.ramping)).toBe(0);
    expect(await minutesUntil('the promotion', () => tenant.routing()?.current !== v1)).toBe(5);
    expect(await minutesUntil('the scale-down', () => tenant.deployment(v1).spec.replicas === 0)).toBe(5);
    await tenant.command('undo');
    expect(await minutesUntil('the undo', () => tenant.routing()?.current === v1)).toBe(0);

    const direction = skew.ms > 0 ? 'ahead of' : 'behind';
    const skews = (await tenant.events('Warning')).filter(({ reason }) => reason === 'ClockSkew');
    expect(skews).toMatchObject([{ message: expect.stringMatching(`${skew.of}.* is about [34]m.* ${direction}`) }]);
  });
});

test('80 builds with pinned workflows are all counted within 2 minutes of a start, and nobody is blamed', async () => {
  const tenant = new Scenario({ budgets: true });
  const { world } = tenant;
  for (let build = 0; build <= 80; build++) tenant.hold(await tenant.ship(standIn(`v${build}`)));
  world.process.kill();
  world.api.patch('WorkerDeployment', { ...TENANT, subresource: 'status' }, { status: { deprecatedVersions: null } });
  world.startController();
  await tenant.wait(2 * MINUTE);
  const counts = world.object.status.deprecatedVersions.map(({ pinnedWorkflows }: any) => pinnedWorkflows);
  expect(counts).toEqual(Array(80).fill(1));
  expect(await tenant.warnings()).not.toContain('PinnedCountFailed');
});

test('beside a writer that overtakes every pass, the controller backs off and says so', async () => {
  const tenant = new Scenario();
  const { world } = tenant;
  await tenant.ship(standIn('v1'));
  let writes = 0;
  const overtake = ({ name }: Call) => {
    if (name.startsWith('patch WorkerDeployment')) void tenant.patch({ metadata: { labels: { seen: `${++writes}` } } });
  };
  world.callListeners.add(overtake);
  await tenant.patch({ spec: { deployment: { replicas: 2 } } });
  await tenant.wait(5 * MINUTE);
  expect(writes).toBeLessThan(60);
  expect(await tenant.warnings()).toEqual(['PassKeepsRestarting']);

  world.callListeners.delete(overtake);
  await tenant.until('the second pod', ({ readyReplicas }) => readyReplicas === 2);
});

describe('the ledger', () => {
  test('is not fought over with a tool that keeps putting an old one back', async () => {
    const tenant = new Scenario();
    await tenant.ship(standIn('v1'));
    await tenant.wait(5_000);
    const { annotations } = tenant.world.object.metadata;
    await tenant.ship(standIn('v2'));
    const counted = countWrites(tenant);
    for (let heals = 0; heals < 360; heals++) {
      await tenant.patch({ metadata: { annotations } });
      await tenant.wait(5_000);
    }
    expect(counted.writes).toBeLessThan(90);
    expect(await messagesOf(tenant)).toEqual([expect.stringContaining('If it is in Git, remove it there')]);
  });

  test('leaves a healthy object healthy when a webhook fails its write', async () => {
    const tenant = new Scenario();
    const { api } = tenant.world;
    const patch = api.patch.bind(api);
    api.patch = (kind, target, change) => {
      if (change.metadata?.annotations?.['shiftboss/ledger']) throw new KubeError(500, 'failed calling webhook');
      return patch(kind, target, change);
    };
    await tenant.ship(standIn('v1'));
    await tenant.wait(10 * MINUTE);
    expect([tenant.world.object.status.phase, await tenant.warnings()]).toEqual(['Running', ['MetadataUpdateFailed']]);
  });
});

test('under CRDs that lack a field of the status, the controller says so and does not spin', async () => {
  const tenant = new Scenario();
  const { api } = tenant.world;
  await tenant.ship(standIn('v1'), { rollout: progressive([10]) });
  await tenant.edit(standIn('v2'));
  await tenant.untilRamp(10);
  const patch = api.patch.bind(api);
  api.patch = (kind, target, { status, ...rest }) =>
    patch(kind, target, { ...rest, status: status && { ...status, decidedAt: null } });
  await tenant.command('abort');
  const counted = countWrites(tenant);
  await tenant.wait(5 * MINUTE);
  expect([tenant.routing()?.ramping, counted.writes < 150]).toEqual([undefined, true]);
  expect(await messagesOf(tenant)).toContainEqual(expect.stringContaining('the CRDs are older than the controller'));
});
