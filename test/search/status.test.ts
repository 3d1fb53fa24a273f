import fc from 'fast-check';
import { expect, test } from 'vitest';
import { workerDeploymentStatus } from '../../src/api/worker-deployment-status.ts';
import { transitions } from '../../src/status/transitions.ts';
import { arbitraryScene } from '../support/arbitrary-scene.ts';
import { decide } from '../support/snapshots.ts';
import { conditionOf } from '../support/specs.ts';

const RUNS = { seed: 2, numRuns: 3_000 };

test('for any snapshot, the phase, the conditions and the counters agree', () => {
  const phases = new Set<string>();
  const property = fc.property(arbitraryScene, (scene) => {
    const { status, situation } = decide(scene);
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
  });
  fc.assert(property, RUNS);
  expect(phases).toEqual(
    new Set(['Deleting', 'Degraded', 'Unknown', 'Paused', 'RollingOut', 'ScalingUp', 'ScalingDown', 'Running']),
  );
});

test('while nothing changes, the status settles and no Event is repeated', () => {
  const property = fc.property(arbitraryScene, (scene) => {
    const settled = decide({ ...scene, status: decide(scene).status }).status;
    const again = decide({ ...scene, status: settled });
    expect(again.status).toEqual(settled);
    expect(transitions(settled, again.status, again.verdict)).toEqual([]);
  });
  fc.assert(property, { ...RUNS, numRuns: 1_000 });
});
