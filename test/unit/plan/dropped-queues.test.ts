import { describe, expect, test } from 'vitest';
import { toTimestamp } from '../../../src/support/time.ts';
import { type Build, decide, HOUR, MINUTE, NOW, type Scene, stepsOf } from '../../support/snapshots.ts';
import { conditionOf } from '../../support/specs.ts';

const HOST_QUEUE = 'uploads@orders-v1-6d4cf56db6-x2v7k';
const load = (figures: object) => [
  { name: 'refunds', type: 'workflow', backlog: 0, backlogAgeMs: 0, addRate: 0, dispatchRate: 0, ...figures },
];

/** Build v2 polls only `orders`, and registered `ageMs` ago. */
function dropping(current: Partial<Build> = {}, more: Partial<Scene> = {}, ageMs = 2 * MINUTE): Scene {
  const v1 = { id: 'v1', status: 'Current', pods: 1, queues: ['orders', 'refunds'], load: load({}), ...current };
  const v2 = { id: 'v2', status: 'Inactive', pods: 1, record: { createdAt: NOW - ageMs } };
  return { target: 'v2', builds: [v1, v2], ...more };
}
const routeOf = (scene: Scene) => decide(scene).actions.find(({ kind }) => kind === 'route');
const noticesOf = (scene: Scene) => decide(scene).notices;

describe('a build that drops a queue', () => {
  test("goes on when that is idle, names it, and leaves Temporal's own check on", () => {
    expect(routeOf(dropping())).toMatchObject({
      why: 'make build v2 current, leaving refunds (workflow) behind',
      ignoreMissingTaskQueues: false,
    });
    expect(noticesOf(dropping())).toMatchObject([
      { type: 'Warning', reason: 'TaskQueuesLeftBehind', message: expect.stringContaining('refunds (workflow)') },
    ]);
  });

  test('first gives it time to register, at no cost', () => {
    const { actions, asked, verdict } = decide(dropping({}, {}, 5_000));
    expect([actions.filter(({ kind }) => kind === 'route'), verdict?.phase]).toEqual([[], 'RollingOut']);
    expect(asked.map(({ kind }) => kind)).not.toContain('queuesInUse');
  });

  test('gives it longer while a crowd of builds keeps the server busy', () => {
    const crowded = { snapshot: { patienceMs: 30_000 } };
    expect(routeOf(dropping({}, {}, 15_000))).toBeDefined();
    expect(routeOf(dropping({}, crowded, 15_000))).toBeUndefined();
    expect(routeOf(dropping({}, crowded, 45_000))).toBeDefined();
  });

  test('gives many queues longer, however few have registered so far', () => {
    const queues = ['orders', ...Array.from({ length: 49 }, (_, index) => `queue-${index}`)];
    const early = dropping({ queues }, {}, 15_000);
    expect([routeOf(early), noticesOf(early)]).toEqual([undefined, []]);
    expect(routeOf(dropping({ queues }, {}, 30_000))).toBeDefined();
  });

  test.each<[string, Scene]>([
    ['tasks are waiting on it', dropping({ load: load({ backlog: 1 }) })],
    ['tasks have just come', dropping({ load: load({ addRate: 0.1 }) })],
    ['workflows use it', dropping({}, { queuesInUse: ['refunds'] })],
    ['its figures cannot be read', dropping({ load: 'fails' })],
    ['its workflows cannot be listed', dropping({}, { queuesInUse: 'fails' })],
  ])('is held when %s', (_, scene) => {
    expect(stepsOf(scene)).toEqual([]);
    expect(decide(scene).verdict).toMatchObject({
      reason: 'TaskQueuesMissing',
      message: expect.stringMatching(/does not poll refunds \(workflow\).*allowRemovedTaskQueues/),
    });
    const allowed = { ...scene, spec: { rollout: { allowRemovedTaskQueues: true } } };
    expect(routeOf(allowed).ignoreMissingTaskQueues).toBe(true);
  });

  test('stays held between two tasks', () => {
    const { status } = decide(dropping({ load: load({ addRate: 0.1 }) }));
    expect(decide(dropping({}, { status })).verdict?.reason).toBe('TaskQueuesMissing');
  });

  test('is held only for the queues that have work', () => {
    const scene = dropping({ queues: ['orders', 'refunds', HOST_QUEUE] }, { queuesInUse: ['refunds'] });
    expect(decide(scene).verdict?.message).toContain('does not poll refunds (workflow), which');
  });

  const elsewhere = { deploymentName: 'shop/refunds', buildID: 'r1' };
  test.each<[string, object, string | undefined, boolean]>([
    ['an unversioned worker', {}, undefined, true],
    ["another deployment's current build", { version: elsewhere }, 'r1', true],
    ['a build that is not current in its deployment', { version: elsewhere }, 'r0', false],
    ['a worker that has gone', { lastSeenAt: NOW - 4 * MINUTE }, undefined, false],
  ])('with work for %s', (_, poller, currentElsewhere, goesOn) => {
    const otherPollers = [{ identity: 'other', lastSeenAt: NOW, ...poller }];
    const route = routeOf(dropping({}, { queuesInUse: ['refunds'], otherPollers, currentElsewhere }));
    expect(route?.ignoreMissingTaskQueues).toBe(goesOn || undefined);
  });

  test("does not wait for a queue that is named after a pod, or for the SDK's own, and raises no alarm", () => {
    const system = 'temporal-sys/worker-commands/default/4f2a';
    const scene = dropping({ queues: ['orders', HOST_QUEUE, system] }, { queuesInUse: [system] }, 3_000);
    expect(routeOf(scene).why).toBe(`make build v2 current, leaving ${HOST_QUEUE} (workflow) behind`);
    expect(noticesOf(scene)).toMatchObject([{ type: 'Normal', reason: 'TaskQueuesLeftBehind' }]);
  });
});

describe('going back is not held by a queue that the bad build added', () => {
  const builds = [
    { id: 'v1', status: 'Drained', pods: 1, age: MINUTE, record: { lastCurrentAt: NOW - HOUR } },
    {
      id: 'v2',
      status: 'Current',
      pods: 1,
      queues: ['orders', 'refunds'],
      record: { createdAt: NOW - MINUTE, lastCurrentAt: NOW - MINUTE },
    },
  ];
  const aborted = { time: toTimestamp(NOW), by: 'Undo', message: 'undone', heldOn: 'v1' };

  test.each<[string, Partial<Scene>]>([
    ['on an undo', { target: 'v2', status: { observedGeneration: 1, rollout: { buildID: 'v2', aborted } } }],
    ['on a revert', {}],
  ])('%s', (_, more) => {
    const scene = { target: 'v1', builds, queuesInUse: ['refunds'], ...more };
    expect(routeOf(scene)).toMatchObject({ buildID: 'v1', ignoreMissingTaskQueues: false });
    expect(noticesOf(scene)).toMatchObject([{ type: 'Warning', reason: 'TaskQueuesLeftBehind' }]);
  });
});

test.each([
  [HOST_QUEUE, 'ActivePollers'],
  ['orders-v1-priority', 'WaitingForPollers'],
])('a current build that no longer polls %s has the reason %s', (unpolled, reason) => {
  const v1 = { id: 'v1', status: 'Current', pods: 1, queues: ['orders', unpolled], unpolled };
  expect(conditionOf(decide({ target: 'v1', builds: [v1] }).status, 'Progressing').reason).toBe(reason);
});
