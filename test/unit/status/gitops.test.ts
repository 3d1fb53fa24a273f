import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { LuaFactory } from 'wasmoon';
import { toTimestamp } from '../../../src/support/time.ts';
import { type Build, decide, HOUR, NOW, type Scene } from '../../support/snapshots.ts';
import { conditionOf } from '../../support/specs.ts';

const script = readFileSync('examples/argocd/health.lua', 'utf8');

/** Runs the script as Argo CD does: on plain tables, and with only Lua's base library. */
async function argoHealth(object: object) {
  const lua = await new LuaFactory().createEngine({ openStandardLibs: false, enableProxy: false });
  try {
    lua.global.loadLibrary('_G' as any);
    lua.global.set('obj', object);
    return await lua.doString(script);
  } finally {
    lua.global.close();
  }
}

/** The rules that Flux and Helm 4 apply to a kind that they do not know. */
function kstatus({ metadata, status }: any) {
  if (metadata.deletionTimestamp) return 'Terminating';
  if (status.observedGeneration !== metadata.generation || conditionOf(status, 'Reconciling')?.status === 'True')
    return 'InProgress';
  if (conditionOf(status, 'Stalled')?.status === 'True') return 'Failed';
  return conditionOf(status, 'Ready')?.status === 'False' ? 'InProgress' : 'Current';
}

function objectIn(builds: Partial<Build>[], rest: Partial<Scene> = {}) {
  const { status, situation } = decide({
    target: 'v1',
    builds: builds.map((build) => ({ id: 'v1', pods: 1, ...build })),
    ...rest,
  });
  return { metadata: situation.snapshot.object.metadata, status };
}

const running = objectIn([{ status: 'Current' }]);
const deleted = { metadata: { deletionTimestamp: toTimestamp(NOW) } };
const outage = {
  snapshot: { temporal: { outcome: 'failed', fault: { kind: 'unavailable', message: 'down' }, since: NOW - HOUR } },
} as const;
const failedGate = {
  spec: { rollout: { gate: { workflowType: 'check' } } },
  run: { runID: 'run', status: 'Failed', memo: {} },
};

test.for<[string, any, string, string]>([
  ['new', { metadata: { generation: 1 }, status: { observedGeneration: -1 } }, 'Progressing', 'InProgress'],
  ['running', running, 'Healthy', 'Current'],
  ['just edited', { ...running, metadata: { generation: 2 } }, 'Progressing', 'InProgress'],
  ['waiting for pods', objectIn([{ available: 0 }]), 'Progressing', 'InProgress'],
  [
    'rolling in place',
    objectIn([{ status: 'Current', deployment: ({ status }) => (status.updatedReplicas = 0) }]),
    'Progressing',
    'InProgress',
  ],
  [
    'paused',
    objectIn([{ status: 'Inactive' }], { spec: { rollout: { strategy: 'Manual' } } }),
    'Suspended',
    'InProgress',
  ],
  ['stalled', objectIn([{ status: 'Inactive' }], failedGate), 'Degraded', 'Failed'],
  [
    'waiting for its Connection',
    objectIn([], { snapshot: { connection: undefined, temporal: { outcome: 'skipped' } } }),
    'Progressing',
    'InProgress',
  ],
  ['cut off from Temporal', objectIn([{}], outage), 'Unknown', 'InProgress'],
  ['being deleted', objectIn([{ status: 'Draining', pinned: 1 }], deleted), 'Progressing', 'Terminating'],
  [
    'blocked in deletion',
    objectIn([{ status: 'Current' }], { ...deleted, manager: 'on-call' }),
    'Degraded',
    'Terminating',
  ],
])('an object that is %s reads right to Argo CD and to kstatus', async ([, object, argo, flux]) => {
  const health = await argoHealth(object);
  expect([health.status, kstatus(object)]).toEqual([argo, flux]);
  expect(health.message).not.toBe('');
});
