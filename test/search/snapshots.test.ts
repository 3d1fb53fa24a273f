import fc from 'fast-check';
import { beforeAll, expect, test } from 'vitest';
import { workerDeploymentStatus } from '../../src/api/worker-deployment-status.ts';
import { transitions } from '../../src/status/transitions.ts';
import { loadBundled } from '../simulation/bundle.ts';
import { NOW, type Scene, summarised } from '../support/snapshots.ts';
import { conditionOf } from '../support/specs.ts';

const { arbitraryScene, decide } = await loadBundled<typeof import('../support/arbitrary-scene.ts')>(
  'test/support/arbitrary-scene.ts',
);

let cases: { scene: Scene; plan: ReturnType<typeof decide>; steps: string[] }[];

beforeAll(() => {
  cases = fc.sample(arbitraryScene, { seed: 1, numRuns: 4_000 }).map((scene) => {
    const plan = decide(scene);
    return { scene, plan, steps: summarised(plan.actions) };
  });
}, 180_000);

/** Each build that a step of this pattern names. There must be some, or a test would pass for want of cases. */
function buildsIn(pattern: RegExp) {
  const found = cases.flatMap(({ scene, plan, steps }) =>
    steps.flatMap((step) =>
      scene.builds.filter(({ id }) => pattern.exec(step)?.[1] === id).map((build) => ({ scene, plan, build })),
    ),
  );
  expect(found.length).toBeGreaterThan(20);
  return found;
}

test('workers and records go only on a count of zero, and never while the build is live', () => {
  for (const { scene, build } of buildsIn(/^(?:delete|prune|scale(?= \S+ 0$)) (\S+)/)) {
    if (scene.spec.deletionPolicy === 'Immediate' || scene.spec.deployment.replicas === 0) continue;
    expect(build.pinned).toBe(0);
    expect(['Current', 'Ramping', 'Draining']).not.toContain(build.status);
    expect(scene.snapshot?.temporal).toBeUndefined();
  }
});

test('a record goes only after its Deployments, and only with pruning on or the object going', () => {
  for (const { scene, build } of buildsIn(/^prune (\S+)/)) {
    expect(scene.spec.deletionPolicy ?? scene.spec.sunset.minVersionsToKeep).toBeDefined();
    if (!scene.spec.deletionPolicy) expect([build.pods, build.id === scene.target]).toEqual([undefined, false]);
  }
});

test('traffic goes only to the wanted build, registered and with available pods at their observed generation', () => {
  for (const { scene, plan, build } of buildsIn(/^route (\S+)/)) {
    const { aborted } = plan.status.rollout;
    expect(build.id).toBe(aborted ? aborted.heldOn : scene.target);
    expect([undefined, 'Created']).not.toContain(build.status);
    expect(build.queues).not.toEqual([]);
    if (scene.spec.deployment.replicas === 0) continue;
    const [{ metadata, status }] = plan.situation.wanted!.deployments as any[];
    expect(status.availableReplicas).toBeGreaterThan(0);
    expect(status.observedGeneration).toBe(metadata.generation);
  }
});

test("another manager's routing and records are left alone", () => {
  const managers = new Set(buildsIn(/^(?:route|prune) (\S+)/).map(({ scene }) => scene.manager));
  expect(managers).toEqual(new Set(['shiftboss/home', 'shiftboss', '']));
  const foreign = cases.filter(({ scene }) => scene.manager === 'on-call').flatMap(({ steps }) => steps);
  expect(foreign.filter((step) => /^(route|claim)/.test(step))).toEqual([]);
});

test('a pass always ends with a time for the next, and makes at most one change of routing', () => {
  for (const { plan, steps } of cases) {
    expect(plan.wakeAt).toBeGreaterThan(NOW);
    expect(plan.wakeAt).toBeLessThanOrEqual(NOW + 384_000);
    expect(steps.filter((step) => step.startsWith('route')).length).toBeLessThanOrEqual(1);
  }
});

test('the phase, the conditions and the counters agree', () => {
  const phases = new Set<string>();
  for (const { scene, plan } of cases) {
    const { status, situation } = plan;
    const { phase } = status;
    phases.add(phase);
    const [ready, progressing, reconciling, stalled, deleting] = [
      'Ready',
      'Progressing',
      'Reconciling',
      'Stalled',
      'Deleting',
    ].map((type) => conditionOf(status, type).status === 'True');

    expect(workerDeploymentStatus.safeParse(status).error).toBeUndefined();
    expect(status.message).not.toMatch(/^$|undefined|NaN|\[object/);
    expect(conditionOf(status, 'Ready').observedGeneration).toBe(status.observedGeneration);
    expect(stalled && reconciling).toBe(false);
    expect([deleting, phase === 'Deleting']).toEqual(
      Array(2).fill(!!situation.snapshot.object.metadata.deletionTimestamp),
    );
    if (ready) expect(status.currentVersion.buildID).toBe(status.targetVersion.buildID);
    if (['Running', 'ScalingUp', 'ScalingDown'].includes(phase))
      expect([ready, reconciling, stalled]).toEqual([true, false, false]);
    if (['RollingOut', 'Paused'].includes(phase)) expect([progressing, reconciling]).toEqual([true, true]);
    if (phase === 'Degraded')
      expect([ready, progressing, stalled]).toEqual([
        false,
        false,
        conditionOf(status, 'Ready').reason !== 'ConnectionNotFound',
      ]);
    if (!ready && !progressing) expect(['Degraded', 'Unknown', 'Deleting']).toContain(phase);
    expect(status.replicas).toBe(scene.builds.reduce((sum, { pods = 0 }) => sum + pods, 0));
    if (phase === 'Running') expect(status.readyReplicas).toBeGreaterThanOrEqual(scene.spec.deployment.replicas ?? 0);
  }
  expect(phases).toEqual(
    new Set(['Deleting', 'Degraded', 'Unknown', 'Paused', 'RollingOut', 'ScalingUp', 'ScalingDown', 'Running']),
  );
});

test('while nothing changes, the status settles and no Event is repeated', () => {
  for (const { scene, plan } of cases.slice(0, 1_000)) {
    const settled = decide({ ...scene, status: plan.status }).status;
    const again = decide({ ...scene, status: settled });
    expect(again.status).toEqual(settled);
    expect(transitions(settled, again.status, again.verdict)).toEqual([]);
  }
});
