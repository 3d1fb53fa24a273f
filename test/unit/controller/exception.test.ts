import { expect, test } from 'vitest';
import { WorkerDeploymentReconciler } from '../../../src/controller/worker-deployment/reconciler.ts';
import { KubeError } from '../../../src/kube/errors.ts';
import { createLog } from '../../../src/support/log.ts';
import { decide, snapshotOf } from '../../support/snapshots.ts';
import { conditionOf } from '../../support/specs.ts';
import { VirtualClock } from '../../support/virtual-clock.ts';

const scene = { target: 'v1', builds: [{ id: 'v1', status: 'Current', pods: 1 }] };

/** Makes two passes that throw, and returns what they wrote. */
async function failing(error: Error, status: object) {
  let { object } = snapshotOf({ ...scene, status });
  const events: any[] = [];
  const kube = {
    create: async (_: unknown, __: unknown, event: object) => events.push(event),
    patch: async (_: unknown, __: unknown, patch: any) => ({
      ...object,
      status: { ...object.status, ...patch.status },
    }),
  };
  const cluster = {
    workerDeployments: {
      get: () => object,
      record: (written: any) => (object = written),
      isFollowing: () => true,
      heldVersion: () => object,
    },
    revisions: { indexed: () => [] },
    catchUpOnConnection: async () => {},
    cachedView() {
      throw error;
    },
  };
  const ports = { kube, clock: new VirtualClock(), log: createLog('silent'), telemetry: { event() {} } };
  const reconciler = new WorkerDeploymentReconciler(ports as any, {} as any, { cluster } as any, () => {});
  for (let pass = 0; pass < 2; pass++) await expect(reconciler.reconcile('shop/orders')).rejects.toBe(error);
  return { status: object.status as any, events };
}

test('an exception shows in the status and in one Warning, until a pass succeeds', async () => {
  const running = decide(scene).status;
  const { status, events } = await failing(new TypeError('no such field'), running);
  expect(status).toMatchObject({ phase: 'Degraded', message: expect.stringContaining('no such field') });
  expect(conditionOf(status, 'Stalled')).toMatchObject({ status: 'True', reason: 'PlanGenerationFailed' });
  expect(status.currentVersion).toEqual(running.currentVersion);
  expect(events).toMatchObject([{ type: 'Warning', reason: 'PlanGenerationFailed' }]);
  expect(decide({ ...scene, status }).status.phase).toBe('Running');
});

test('an API server that is away is no fault of the object', async () => {
  const running = decide(scene).status;
  expect(await failing(new KubeError(503, 'away'), running)).toEqual({ status: running, events: [] });
});

test("an object of the Go controller's keeps what its build ID is inherited from", async () => {
  const inherited = { conditions: [{ type: 'Ready', reason: 'RolloutComplete' }], targetVersion: { buildID: 'v1' } };
  const { status } = await failing(new TypeError('no such field'), inherited);
  expect(status).toEqual({ ...inherited, message: expect.stringContaining('no such field') });
});
