import { describe, expect, test } from 'vitest';
import { factKey } from '../../../src/plan/core/facts.ts';
import { toTimestamp } from '../../../src/support/time.ts';
import { type Build, decide, HOUR, MINUTE, NOW, type Scene, stepsOf } from '../../support/snapshots.ts';
import { progressive } from '../../support/specs.ts';

const current = { id: 'live', status: 'Current', pods: 1 };
const withOld = (old: Build[], rest: Partial<Scene> = {}): Scene => ({
  target: 'live',
  builds: [current, ...old],
  ...rest,
});
const drained = (id: string, age: number, more: Partial<Build> = {}): Build => ({
  id,
  status: 'Drained',
  age,
  ...more,
});

describe('sunset', () => {
  test.for<[string, Build, string[]]>([
    ['keeps pods until scaledownDelay', drained('v1', HOUR - 1, { pods: 2 }), []],
    ['then scales down', drained('v1', HOUR, { pods: 2 }), ['scale v1 0']],
    ['keeps the Deployment until both delays have passed', drained('v1', 25 * HOUR - 1, { pods: 0 }), []],
    ['then deletes it', drained('v1', 25 * HOUR, { pods: 0 }), ['delete v1']],
    ['scales down before it deletes, however late', drained('v1', 99 * HOUR, { pods: 2 }), ['scale v1 0']],
    [
      'wakes a drained build that has a pinned workflow',
      drained('v1', 2 * HOUR, { pods: 0, pinned: 1 }),
      ['scale v1 1'],
    ],
    ['wakes a draining build', { id: 'v1', status: 'Draining', pods: 0 }, ['scale v1 1']],
  ])('%s', ([, build, steps]) => {
    expect(stepsOf(withOld([build]))).toEqual(steps);
  });

  test('does not act on a count from before the present reading', () => {
    const answers = new Map([
      [factKey('pinned', { buildID: 'v1' }), { fact: { known: true as const, value: 0 }, at: NOW, serial: 0 }],
    ]);
    expect(stepsOf(withOld([drained('v1', 2 * HOUR, { pods: 1, pinned: 1 })], { snapshot: { answers } }))).toEqual([]);
  });

  test('lets counts catch up before it stops a build that was just superseded', () => {
    const scene = withOld([{ id: 'v1', status: 'Inactive', pods: 1 }]);
    const { status } = decide(scene);
    expect(stepsOf({ ...scene, status, now: NOW + 9_000 })).toEqual([]);
    expect(stepsOf({ ...scene, status, now: NOW + 10_000 })).toEqual(['scale v1 0']);
  });

  describe('of an old build that was the target again for a moment, and may have a gate running', () => {
    const expectLastCount = (scene: Scene) => {
      const { status } = decide(scene);
      expect(stepsOf(scene)).toEqual([]);
      expect(stepsOf({ ...scene, status, now: NOW + 9_000 })).toEqual([]);
      expect(stepsOf({ ...scene, status, now: NOW + 10_000 })).toEqual(['scale v1 0']);
    };

    test('lets counts catch up although it has drained', () => {
      const status = { observedGeneration: 1, targetVersion: { buildID: 'v1', status: 'Drained' } };
      expectLastCount(withOld([drained('v1', 2 * HOUR, { pods: 1 })], { status, metadata: { generation: 2 } }));
    });

    test('lets counts catch up although no status told of that spec', () => {
      const old = { buildID: 'v1', status: 'Inactive', supersededAt: toTimestamp(NOW - MINUTE) };
      const status = { observedGeneration: 1, deprecatedVersions: [old] };
      expectLastCount(withOld([{ id: 'v1', status: 'Inactive', pods: 1 }], { status, metadata: { generation: 3 } }));
    });
  });

  test.for<[string, object, string[], RegExp]>([
    ['goes on if it has no record', { known: true }, ['scale v1 0'], /its pods to stop/],
    ['waits if it is draining', { known: true, value: { record: { status: 'Draining' } } }, [], /Temporal to list it/],
    ['waits if that fails', { known: false, fault: { kind: 'unavailable', message: 'down' } }, [], /which fails: down/],
  ])('looks up a build that is not in the list, and %s', ([, fact, steps, waitingFor]) => {
    const answers = new Map<string, any>([[factKey('version', { buildID: 'v1' }), { fact, at: NOW, serial: 1 }]]);
    const old = { buildID: 'v1', status: 'NotRegistered', supersededAt: toTimestamp(NOW - MINUTE) };
    const scene = withOld([{ id: 'v1', pods: 1 }], { status: { deprecatedVersions: [old] }, snapshot: { answers } });
    expect(stepsOf(scene)).toEqual(steps);
    expect(decide(scene).status.deprecatedVersions[0].waitingFor).toMatch(waitingFor);
  });

  describe('of a build that Temporal no longer lists', () => {
    const lost = (more: Partial<Build> = {}) => {
      const scene = withOld([{ id: 'v1', pods: 1, ...more }]);
      return {
        ...scene,
        status: decide({ ...scene, status: { deprecatedVersions: [{ buildID: 'v1', status: 'Draining' }] } }).status,
      };
    };

    test('waits two minutes', () => {
      expect(stepsOf({ ...lost(), now: NOW + MINUTE })).toEqual([]);
      expect(stepsOf({ ...lost(), now: NOW + 2 * MINUTE })).toEqual(['scale v1 0']);
    });

    test('never ends while its pods poll another server', () => {
      const scene = lost({
        deployment: ({ spec }) => (spec.template.spec.containers[0].env[0].value = 'old-server:7233'),
      });
      const { actions, status } = decide({ ...scene, now: NOW + 99 * HOUR });
      expect(actions).toEqual([]);
      expect(status.deprecatedVersions[0].waitingFor).toMatch(/old-server:7233/);
    });
  });
});

describe('pruning', () => {
  const keep = (minVersionsToKeep: number) => ({ spec: { sunset: { minVersionsToKeep } } });
  const three = [drained('new', 30 * HOUR), drained('oldest', 90 * HOUR), drained('old', 60 * HOUR)];

  test('takes the oldest beyond those to keep', () => {
    expect(stepsOf(withOld(three, keep(2)))).toEqual(['prune oldest']);
    expect(stepsOf(withOld(three, keep(3)))).toEqual([]);
    expect(stepsOf(withOld(three))).toEqual([]);
  });

  test('keeps a record with no Deployment through the sunset delays', () => {
    const { actions, wakeAt } = decide(withOld([drained('v1', 25 * HOUR - 5)], keep(0)));
    expect([actions, wakeAt]).toEqual([[], NOW + 5]);
  });

  test('does not count a build that only a gate made drain', () => {
    const gated = drained('gated', MINUTE, { record: { firstActivatedAt: undefined } });
    expect(stepsOf(withOld([drained('v1', 90 * HOUR), gated], keep(1)))).toEqual(['prune gated']);
  });

  test('passes over what is polled, pinned or backing off, and says why', () => {
    const old = [
      drained('a', 94 * HOUR, { polling: true }),
      drained('b', 93 * HOUR, { pinned: 1 }),
      drained('c', 92 * HOUR),
      drained('d', 91 * HOUR),
    ];
    const refusals = new Map([
      ['c', { fault: { kind: 'internal' as const, message: 'no' }, times: 3, at: NOW - 19_000 }],
    ]);
    const scene = withOld(old, { ...keep(0), snapshot: { refusals } });
    expect(stepsOf(scene)).toEqual(['prune d']);
    expect(decide(scene).status.versionRecords.held.map(({ heldBy }: any) => heldBy)).toEqual([
      'Pollers',
      'Workflows',
      'Fault',
    ]);
    expect(stepsOf({ ...scene, now: NOW + 1_000 })).toEqual(['prune c']);
  });

  test('gives way to a step that is near, but not to a long pause', () => {
    const scene = (pause: string) =>
      withOld([...three, { id: 'next', status: 'Ramping', pods: 1 }], {
        target: 'next',
        spec: { ...keep(0).spec, rollout: progressive([10, pause]) },
      });
    expect(stepsOf(scene('10s'))).toEqual([]);
    expect(stepsOf(scene('10m'))).toEqual(['prune oldest']);
  });

  test('first reclaims the manager identity from an earlier self', () => {
    expect(stepsOf(withOld(three, { ...keep(0), manager: 'shiftboss' }))).toEqual(['claim']);
  });
});

describe('deletion in a terminating namespace', () => {
  const scene = (ago: number): Scene => ({
    target: 'v1',
    builds: [{ id: 'v1', status: 'Draining', pinned: 1 }],
    metadata: { deletionTimestamp: toTimestamp(NOW - ago) },
    namespaceTerminating: true,
  });

  test('holds on for ten minutes, then lets go and says what is left', () => {
    expect(decide(scene(9 * MINUTE))).toMatchObject({ actions: [], verdict: { reason: 'WaitingForWorkflows' } });
    const { actions, notices } = decide(scene(10 * MINUTE));
    expect(actions).toMatchObject([{ kind: 'setFinalizers', finalizers: [] }]);
    expect(notices.filter(({ reason }) => reason !== 'WorkersMissing')).toMatchObject([
      { reason: 'CleanupAbandoned', message: expect.stringMatching(/shop\/orders .*1 version record \(v1\)/) },
    ]);
  });

  test('is the only case in which it lets go', () => {
    const failed = { temporal: { outcome: 'failed', fault: { kind: 'denied', message: 'no' }, since: 0 } } as const;
    const stuck = { ...scene(99 * HOUR), namespaceTerminating: false, status: { versionCount: 1 }, snapshot: failed };
    expect(decide(stuck)).toMatchObject({ actions: [], verdict: { reason: 'Blocked' } });
  });
});

test('a settled object checks three queues a period, and all of them in turn', () => {
  const queues = Array.from({ length: 12 }, (_, index) => `queue-${index}`);
  const scene: Scene = { target: 'live', builds: [{ ...current, queues }] };
  const { status } = decide(scene);
  const checked = new Set<string>();
  for (let period = 0; period < 4; period++) {
    const { asked, actions } = decide({ ...scene, status, now: NOW + period * 384_000 });
    expect([asked.length, actions]).toEqual([4, []]);
    for (const { kind, about } of asked) if (kind === 'pollers') checked.add(about.name);
  }
  expect(checked).toEqual(new Set(queues));
});

test('a Deployment that is restored by hand does not turn a waiting deletion into an orphaning', () => {
  const unowned = ({ metadata }: any) => (metadata.ownerReferences = undefined);
  const v1 = { id: 'v1', status: 'Draining', pods: 1, pinned: 1, saved: false };
  const deleting = { target: 'v2', metadata: { deletionTimestamp: toTimestamp(NOW - MINUTE) } };
  const { status } = decide({ ...deleting, builds: [v1, { ...v1, id: 'v2' }] });
  const policyWith = (v2: Partial<Build>, stored?: object) =>
    decide({
      ...deleting,
      builds: [
        { ...v1, deployment: unowned },
        { ...v1, id: 'v2', ...v2 },
      ],
      status: stored,
    }).situation.deletion;
  expect(policyWith({}, status)).toBe('Drain');
  // These two are what `kubectl delete --cascade=orphan` leaves.
  expect([policyWith({ deployment: unowned }, status), policyWith({})]).toEqual(['Orphan', 'Orphan']);
});
