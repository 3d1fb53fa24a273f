import fc from 'fast-check';
import { beforeAll, expect, test } from 'vitest';
import { arbitraryScene } from '../support/arbitrary-scene.ts';
import { decide, NOW, type Scene, summarised } from '../support/snapshots.ts';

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
