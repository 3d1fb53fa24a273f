import { expect, test } from 'vitest';
import { toTimestamp } from '../../../src/support/time.ts';
import { type Build, decide, MINUTE, NOW, type Scene, stepsOf } from '../../support/snapshots.ts';
import { conditionOf, standIn } from '../../support/specs.ts';

const deployment = { template: standIn('v1') };
const autoscaling = { minReplicas: 2, maxReplicas: 10, targetBacklogPerReplica: 10, draining: { minReplicas: 0 } };
const queue = (figures: object = {}) => ({
  name: 'orders',
  type: 'workflow',
  backlog: 0,
  backlogAgeMs: 0,
  addRate: 0,
  dispatchRate: 0,
  ...figures,
});
const asleep = ({ metadata }: any) => (metadata.annotations = { 'shiftboss/asleep': 'true' });
const beat = (fields: object = {}) => ({
  process: 'a',
  taskQueue: 'orders',
  at: NOW - 1000,
  runningTasks: 0,
  ...fields,
});

/** An old build that has needed no pod for longer than the window. */
function scene(old: Partial<Build>, more: Partial<Scene> = {}): Scene {
  const v1 = { id: 'v1', status: 'Draining', pods: 1, pinned: 3, load: [queue()], ...old };
  const trend = {
    at: NOW - 4000,
    pods: v1.pods,
    needs: [],
    servedBy: { at: NOW, pods: 1 },
    ratePerPod: 1,
    provenPerPod: 0,
    ceiling: Infinity,
    tested: true,
    quietSince: NOW - 5 * MINUTE,
  };
  return {
    target: 'v2',
    builds: [v1, { id: 'v2', status: 'Current', pods: 2, load: [queue()] }],
    spec: { deployment, autoscaling },
    snapshot: { trends: new Map([['deployment-v1', trend]]) },
    ...more,
  };
}

test.each<[string, Partial<Build>]>([
  ['few workflows, none at work, and no heartbeats', {}],
  ['many workflows, and an idle heartbeat from its pod', { pinned: 5000, heartbeats: [beat()] }],
])('an old build sleeps with %s', (_, old) => {
  expect(stepsOf(scene(old))).toEqual(['scale v1 0']);
  expect(decide(scene(old)).status.autoscaling[0]).toMatchObject({ buildID: 'v1', state: 'Asleep', replicas: 0 });
});

test.each<[string, Partial<Build>]>([
  ['a backlog', { load: [queue({ backlog: 1 })] }],
  ['a trickle of tasks', { load: [queue({ dispatchRate: 0.03 })] }],
  ['a workflow at work', { atWork: { workflowID: 'w' } }],
  ["an activity of somebody else's workflow", { heartbeats: [beat({ runningTasks: 1 })] }],
  ['workflows that cannot be inspected', { atWork: 'fails' }],
  ['workers that cannot be asked', { heartbeats: 'fails' }],
  ['figures that cannot be read', { load: 'fails' }],
  ['many workflows and no heartbeat', { pinned: 5000 }],
  [
    'many workflows and a heartbeat older than its last task',
    { pinned: 5000, heartbeats: [beat({ at: NOW - 6 * MINUTE })] },
  ],
  ['many workflows and a silent pod', { pods: 2, pinned: 5000, heartbeats: [beat()] }],
  ['many workflows and a silent queue', { pinned: 5000, heartbeats: [beat({ taskQueue: 'other' })] }],
  ['a record that the server could evict', { status: 'Drained' }],
])('an old build keeps its pods with %s', (_, old) => {
  expect(stepsOf(scene(old))).toEqual([]);
});

test('only heartbeats can clear a build whose workflows were moved away', () => {
  const status = { move: { from: 'v1', to: 'v2', state: 'Completed', endedAt: new Date(NOW - MINUTE).toISOString() } };
  expect(stepsOf(scene({ pinned: 0 }, { status }))).toEqual([]);
  expect(stepsOf(scene({ pinned: 0, heartbeats: [beat()] }, { status }))).toEqual(['scale v1 0']);
});

test('a restart of the controller starts the window again', () => {
  expect(stepsOf(scene({}, { snapshot: {} }))).toEqual([]);
});

const sleeping = { pods: 0, deployment: asleep };
const listing = (...taskQueues: string[]) => ({ spec: { deployment, autoscaling: { ...autoscaling, taskQueues } } });

test.each<[string, Scene, number]>([
  ['a task', scene({ ...sleeping, load: [queue({ backlog: 1 })] }), 1],
  ['many tasks', scene({ ...sleeping, load: [queue({ backlog: 35 })] }), 4],
  [
    'a task on a queue that nobody lists',
    scene({ ...sleeping, load: [queue(), queue({ name: 'other', backlog: 1 })] }, listing('orders')),
    1,
  ],
  ['a list of queues that it does not poll', scene(sleeping, listing('mistyped')), 1],
  ['a spec without autoscaling', scene(sleeping, { spec: { deployment } }), 1],
  ['an invalid spec', scene(sleeping, { spec: { deployment, autoscaling, sunset: { deleteDelay: '7d' } } }), 1],
  [
    'a server that does not know it, and so counts no workflow',
    scene({ ...sleeping, status: undefined, pinned: 0 }),
    1,
  ],
  ['a rollback to it', scene(sleeping, { target: 'v1' }), 2],
  [
    'a query, after it has drained',
    scene({ ...sleeping, status: 'Drained', age: MINUTE, pinned: 0, load: [queue({ backlog: 1 })] }),
    1,
  ],
])('a sleeping build wakes for %s', (_, woken, pods) => {
  expect(stepsOf(woken)).toEqual([`scale v1 ${pods}`]);
});

test('a sleeping build that has lost its record, and may not wake, is retired in the end', () => {
  const stepsAfter = (missingMs: number) => {
    const since = toTimestamp(NOW - missingMs);
    const status = {
      deprecatedVersions: [{ buildID: 'v1', status: 'NotRegistered', missingSince: since, supersededAt: since }],
    };
    const spec = { deployment: { ...deployment, replicas: 0 } };
    return stepsOf(scene({ ...sleeping, status: undefined, pinned: 0 }, { spec, status }));
  };
  expect(stepsAfter(MINUTE)).not.toContain('delete v1');
  expect(stepsAfter(3 * MINUTE)).toContain('delete v1');
});

test('a sleeping build is no outage, nor is one that has just been woken', () => {
  const woken = ({ metadata }: any) =>
    (metadata.annotations['shiftboss/woken-at'] = new Date(NOW - 5000).toISOString());
  for (const old of [sleeping, { available: 0, deployment: woken, load: [queue({ backlog: 1 })] }])
    expect(decide(scene(old)).outages).toEqual([]);
  expect(decide(scene({ available: 0, load: [queue({ backlog: 1 })] })).outages).toHaveLength(1);
});

test('a sleeping build is retired like any other', () => {
  expect(stepsOf(scene({ ...sleeping, status: 'Drained', pinned: 0, load: [queue({ backlog: 1 })] }))).toEqual([
    'delete v1',
  ]);
});

test('changing figures are written no more than twice a minute', () => {
  const at = (now: number, backlog: number, status?: object) =>
    decide(scene({ load: [queue({ backlog })] }, { now, status })).status;
  const first = at(NOW, 1);
  expect(conditionOf(first, 'Autoscaling')).toMatchObject({ status: 'True' });
  expect(at(NOW + 8000, 2, first).autoscaling).toEqual(first.autoscaling);
  expect(at(NOW + 30_000, 2, first).autoscaling[0].backlog).toBe(2);
});
