import { expect, test } from 'vitest';
import { Succession } from '../../../src/controller/deprecated/succession.ts';
import { KubeError } from '../../../src/kube/errors.ts';
import { systemClock } from '../../../src/support/clock.ts';
import { createLog } from '../../../src/support/log.ts';
import { goDeployment } from '../../support/go-controller.ts';
import { standIn } from '../../support/specs.ts';

const name = { namespace: 'shop', name: 'orders' };
const old = { kind: 'TemporalWorkerDeployment', metadata: { ...name, uid: 'old' } };
const spec = { template: standIn('v1'), workerOptions: { connectionRef: { name: 't' }, temporalNamespace: 'default' } };

/** Resolves to the patches of one pass by a controller that may not read the old kind. */
async function patchesFor(metadata: object) {
  const object = { metadata: { ...name, uid: 'new', ...metadata }, spec };
  const running = goDeployment(old, 'temporal:7233', { buildID: 'theirs', template: spec.template });
  const patches: any[] = [];
  const kube = {
    get: async ({ kind }: any) => (kind === old.kind ? Promise.reject(new KubeError(403, 'forbidden')) : object),
    list: async ({ kind }: any) => ({ items: kind === 'Deployment' ? [running] : [] }),
    create: async () => ({}),
    patch: async ({ kind }: any, _: unknown, patch: object) => patches.push({ kind, ...patch }),
  };
  const ports: any = { kube, clock: systemClock, log: createLog('silent'), telemetry: { event() {} } };
  await new Succession(ports, { workerDeployments: { record() {} } } as any).run('shop/orders');
  return patches;
}

test('without the right to read the old object, nothing moves and the status says why', async () => {
  const status = { phase: 'Degraded', message: expect.stringContaining('forbidden. Grant') };
  expect(await patchesFor({})).toMatchObject([{ kind: 'WorkerDeployment', status }]);
});

test('a successor that is deleted before it took over lets go, and takes no workers with it', async () => {
  const dying = { deletionTimestamp: '2026-01-01T00:00:00Z', finalizers: ['temporal.io/delete-protection'] };
  expect(await patchesFor(dying)).toMatchObject([{ kind: 'WorkerDeployment', metadata: { finalizers: [] } }]);
});
