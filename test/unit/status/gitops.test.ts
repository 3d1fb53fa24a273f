import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { LuaFactory } from 'wasmoon';
import { parse } from 'yaml';
import { toTimestamp } from '../../../src/support/time.ts';
import { Scenario } from '../../simulation/scenario.ts';
import { type Build, decide, HOUR, NOW, type Scene } from '../../support/snapshots.ts';
import { conditionOf, progressive, standIn } from '../../support/specs.ts';

const example = (name: string) => readFileSync(`examples/argocd/${name}`, 'utf8');
const argoHealth = (object: object) => runLua(example('health.lua'), object);

/** Runs a script as Argo CD does: on plain tables, with only Lua's base library and the time. */
async function runLua(script: string, object: object) {
  const lua = await new LuaFactory().createEngine({ openStandardLibs: false, enableProxy: false });
  try {
    lua.global.loadLibrary('_G' as any);
    lua.global.set('require', () => ({ date: () => toTimestamp(NOW) }));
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

test("Argo CD's actions steer a rollout, and the other health script does not wait for its ramp", async () => {
  const { definitions, 'discovery.lua': discovery } = parse(example('actions.yaml'));
  const tenant = new Scenario();
  const health = async () => (await runLua(example('health-without-waiting.lua'), tenant.world.object)).status;
  const click = async (name: string) => {
    await tenant.wait(5_000);
    const offered = await runLua(discovery, tenant.world.object);
    expect(Object.keys(offered).sort()).toEqual(definitions.map((one: any) => one.name).sort());
    expect(offered[name].disabled, name).toBe(false);
    const { metadata } = await runLua(
      definitions.find((one: any) => one.name === name)['action.lua'],
      tenant.world.object,
    );
    await tenant.patch({ metadata: { annotations: metadata.annotations } });
    await tenant.wait(5_000);
    const { nonce } = JSON.parse(metadata.annotations['shiftboss/command']);
    expect(tenant.world.object.status.lastCommand).toMatchObject({ nonce, accepted: true, requestedBy: 'Argo CD' });
  };
  await tenant.ship(standIn('v1'), { rollout: progressive([10, '1h'], [50]) });
  await tenant.edit(standIn('v2'));
  expect(await health()).toBe('Progressing');
  await tenant.untilRamp(10);
  expect([await health(), (await argoHealth(tenant.world.object)).status]).toEqual(['Healthy', 'Progressing']);
  for (const name of ['pause', 'resume', 'promote', 'abort']) await click(name);
  expect(await health()).toBe('Degraded');
  for (const name of ['retry', 'promote-full', 'restart', 'undo']) await click(name);
});
