import { describe, expect, test } from 'vitest';
import { answerFrom, longestUnknownFirst } from '../../../src/plan/core/facts.ts';
import { transitions } from '../../../src/status/transitions.ts';
import { toTimestamp } from '../../../src/support/time.ts';
import { type Build, decide, HOUR, MINUTE, NOW, type Scene, stepsOf } from '../../support/snapshots.ts';
import { conditionOf, progressive, standIn } from '../../support/specs.ts';

const current = { id: 'v1', status: 'Current', pods: 1 };
const ramping = { id: 'v2', status: 'Ramping', pods: 1 };
const unreadable = {
  temporal: { outcome: 'failed', fault: { kind: 'unavailable', message: 'down' }, since: NOW },
} as const;

test('a build that a person made current before it ever polled is not said to have pollers', () => {
  const { status } = decide({ target: 'v1', builds: [{ ...current, queues: [] }] });
  expect(conditionOf(status, 'Progressing').reason).toBe('WaitingForPollers');
  expect(status.message).toContain('no worker of it has ever polled');
});

describe('a build that has work but no worker', () => {
  const draining = { id: 'v0', status: 'Draining', pods: 3, pinned: 7 };
  const overdue = { name: 'payments', type: 'activity', backlog: 2, backlogAgeMs: MINUTE, addRate: 0, dispatchRate: 0 };
  const idle = { ...overdue, name: 'orders', type: 'workflow', backlog: 0, backlogAgeMs: 0 };
  const starving = { ...draining, unpolled: 'payments', load: [idle, overdue] };
  const activitiesOnly = [{ ...idle, type: 'activity' }];

  test.for<[string, Build[], string, RegExp]>([
    [
      'has no pod',
      [current, { ...draining, available: 0 }],
      'v1',
      /build v0 has 7 pinned workflows, but Deployment orders-v0 has no available pod/,
    ],
    [
      'does not poll',
      [current, { ...draining, polling: false }],
      'v1',
      /build v0 has 7 pinned workflows, but none of its pods polls/,
    ],
    [
      'leaves tasks waiting on one of its queues',
      [current, starving],
      'v1',
      /build v0 has 7 pinned workflows, but none of its pods polls queue payments \(activity\), where tasks are waiting/,
    ],
    [
      'has registered again without its workflow queue',
      [current, { ...draining, load: activitiesOnly }],
      'v1',
      /build v0 has 7 pinned workflows, but none of its pods polls a workflow queue/,
    ],
    [
      'has lost its record, and cannot register again',
      [current, { ...draining, status: undefined, polling: false }],
      'v1',
      /build v0 has 7 pinned workflows, but its pods have not registered with Temporal/,
    ],
    [
      'is current beside a paused target',
      [{ ...current, polling: false }, ramping],
      'v2',
      /build v1 is current, but none of its pods polls/,
    ],
  ])('is loud when it %s', ([, builds, target, message]) => {
    const { status, notices } = decide({ target, builds, spec: { rollout: progressive([10]) } });
    expect(status.message).toMatch(message);
    expect(conditionOf(status, 'PodsAvailable')).toMatchObject({
      status: 'False',
      message: expect.stringMatching(message),
    });
    expect(notices).toMatchObject([{ type: 'Warning', reason: 'WorkersUnavailable' }]);
  });

  test('is loud when it is the current target, beside a ramp that a person keeps', () => {
    const { status } = decide({ target: 'v1', builds: [{ ...current, polling: false }, ramping], manager: 'a person' });
    expect(status.message).toMatch(/a person manages the routing.* build v1 is current, but none of its pods polls/);
  });

  test.for<[string, Partial<Scene>]>([
    ['the strategy is Manual', { spec: { rollout: { strategy: 'Manual' } } }],
    ['a person manages the routing', { manager: 'a person' }],
  ])('is loud when it keeps a ramp, but is not the target, because %s', ([, scene]) => {
    const builds = [current, { ...ramping, polling: false }, { id: 'v3', status: 'Inactive', pods: 1 }];
    const { status } = decide({ target: 'v3', builds, ...scene });
    expect(status.message).toMatch(/build v2 is ramping, but none of its pods polls/);
    expect(conditionOf(status, 'PodsAvailable').reason).toBe('WorkersUnavailable');
  });

  test('is loud while an undo waits for it', () => {
    const builds = [current, { ...draining, available: 0 }];
    const undone = (at: number) => ({
      buildID: 'v1',
      startedAt: toTimestamp(NOW - HOUR),
      aborted: { time: toTimestamp(at), by: 'Command', message: 'undone', heldOn: 'v0' },
    });
    const before = decide({ target: 'v1', builds }).status;
    const justNow = { ...before, rollout: undone(NOW) };
    const longAgo = { observedGeneration: 1, rollout: undone(NOW - MINUTE) };
    for (const status of [justNow, longAgo]) {
      const after = decide({ target: 'v1', builds, status });
      expect(after.status.message).toContain('Going back');
      expect(after.outages).toMatchObject([{ message: expect.stringContaining('build v0 has 7 pinned workflows') }]);
    }
  });

  test('is not one whose ramp is being cleared', () => {
    const scene = { target: 'v1', builds: [current, { ...ramping, polling: false }] };
    expect(decide(scene)).toMatchObject({ outages: [], actions: [{ kind: 'route', buildID: '' }] });
  });

  test('is not one that works, or has nothing pinned', () => {
    for (const old of [draining, { ...draining, pinned: 0, available: 0 }])
      expect(decide({ target: 'v1', builds: [current, old] }).outages).toEqual([]);
  });

  test('is not one that is only behind, or whose unpolled queue has no overdue task', () => {
    const loads = [{ backlog: 0 }, { backlogAgeMs: MINUTE - 1 }].map((change) => ({
      load: [idle, { ...overdue, ...change }],
    }));
    for (const change of [{ unpolled: undefined }, ...loads])
      expect(decide({ target: 'v1', builds: [current, { ...starving, ...change }] }).outages).toEqual([]);
  });

  test('is not one that only ever ran activities', () => {
    const builds = [{ ...current, load: activitiesOnly }, ramping];
    expect(decide({ target: 'v2', builds, spec: { rollout: progressive([10]) } }).outages).toEqual([]);
  });

  test.for([starving.load, activitiesOnly].map((load) => ({ load })))(
    'stays so while its backlog cannot be read, but does not become so',
    ({ load }) => {
      const { status, outages } = decide({ target: 'v1', builds: [current, { ...starving, load }] });
      const blind = { target: 'v1', builds: [current, { ...starving, load: 'fails' }] };
      expect(decide({ ...blind, status }).outages).toMatchObject([{ message: outages[0]!.message }]);
      expect(decide(blind).outages).toEqual([]);
    },
  );
});

describe('traffic does not move', () => {
  const due: Scene = {
    target: 'v2',
    builds: [current, ramping],
    spec: { rollout: progressive([10, '1m']) },
    ramp: { percentage: 10, changedAt: NOW - HOUR },
  };

  test('to a ramping build that has stopped polling', () => {
    expect(stepsOf(due)).toEqual(['route v2 current']);
    expect(stepsOf({ ...due, builds: [current, { ...ramping, polling: false }] })).toEqual([]);
  });

  test("while the current build's queues are unknown", () => {
    const answers = new Map([
      ['version {"buildID":"v1"}', { fact: { known: true as const, value: undefined }, at: NOW, serial: 1 }],
    ]);
    expect(stepsOf({ ...due, snapshot: { answers } })).toEqual([]);
  });
});

describe('a revert is not called done while the other build keeps its share', () => {
  const reverted: Scene = { target: 'v1', builds: [current, ramping] };

  test('because of a foreign manager', () => {
    expect(decide({ ...reverted, manager: 'on-call' }).verdict).toMatchObject({
      phase: 'Paused',
      message: expect.stringMatching(/v2 keeps 10%.*on-call/),
    });
  });

  test('because Temporal does not answer', () => {
    let { status } = decide({ ...reverted, target: 'v2', spec: { rollout: progressive([10]) } });
    for (let pass = 0; pass < 3; pass++) {
      status = decide({ ...reverted, status, metadata: { generation: 2 }, snapshot: unreadable }).status;
      expect(conditionOf(status, 'Ready').status).toBe('False');
    }
  });

  test('and clearing the ramp depends on no other fact', () => {
    const { asked, actions } = decide({
      target: 'v3',
      builds: [current, ramping, { id: 'v3', status: 'Inactive', pods: 1 }],
    });
    expect([actions.map(({ event }) => event), asked.filter(({ essential }) => essential)]).toEqual([
      ['RampCleared'],
      [],
    ]);
  });
});

test('a Connection that leads to another server does not take the current workers there', () => {
  const connection = { endpoint: { hostPort: 'other:7233', namespace: 'default' }, maxVersions: 100 };
  const { status } = decide({ target: 'v1', builds: [current] });
  const { actions, verdict } = decide({
    target: 'v1',
    builds: [{ id: 'v1', pods: 1 }],
    status,
    snapshot: { connection },
  });
  expect(actions).toEqual([]);
  expect(verdict).toMatchObject({
    phase: 'Degraded',
    message: expect.stringMatching(/other:7233 does not know build v1.*temporal:7233/),
  });
});

test('a record that cannot be deleted stays Blocked through its retries', () => {
  const refusals = new Map([['v1', { fault: { kind: 'internal' as const, message: 'no' }, times: 9, at: NOW }]]);
  const scene = {
    target: 'v1',
    builds: [{ id: 'v1', status: 'Drained' }],
    metadata: { deletionTimestamp: toTimestamp(NOW) },
    snapshot: { refusals },
  };
  const { status } = decide(scene);
  const retrying = decide({ ...scene, status, now: NOW + 5 * MINUTE });
  expect(retrying.actions).toMatchObject([{ kind: 'deleteVersion' }]);
  expect([retrying.verdict?.reason, transitions(status, retrying.status, retrying.verdict)]).toEqual(['Blocked', []]);
});

test('a count that the budget keeps turning away goes first, and in the end is reported', () => {
  const busy = { known: false as const, fault: { kind: 'busy' as const, message: 'budget' } };
  const first = answerFrom(busy, undefined, NOW, 1);
  const questions: any[] = [{ key: 'draining' }, { key: 'idle', likelyZero: true }, { key: 'starved' }];
  expect(longestUnknownFirst(questions, new Map([['starved', first]])).map(({ key }) => key)).toEqual([
    'starved',
    'idle',
    'draining',
  ]);
  expect([first, answerFrom(busy, first, NOW + 3 * MINUTE, 2)].map(({ fact }) => fact.fault?.kind)).toEqual([
    'busy',
    'unavailable',
  ]);
});

test('a list of pollers that is reused does not make them seem gone as it ages', () => {
  const settled = { target: 'v1', builds: [current], status: decide({ target: 'v1', builds: [current] }).status };
  const periodEnd = decide(settled).wakeAt;
  const { answers } = decide({ ...settled, now: periodEnd }).situation.snapshot;
  const later = decide({ ...settled, now: periodEnd + 6 * MINUTE, snapshot: { answers } });
  expect(later.asked).toEqual([]);
  expect(later.verdict?.reason).toBe('ActivePollers');
});

test.each<[string, Partial<Build>]>([
  ['scales', { available: 3 }],
  ['rolls', { deployment: ({ spec, status }: any) => ((spec.paused = true), (status.updatedReplicas = 1)) }],
])('a current build that stops polling while it %s says so', (_, pods) => {
  const available = ({ status }: any) => (status.conditions[0].status = 'True');
  const v1 = { id: 'v1', status: 'Current', pods: 4, polling: false, deployment: available, ...pods };
  const { status, verdict, notices } = decide({
    target: 'v1',
    builds: [v1],
    spec: { deployment: { replicas: 4, template: standIn('v1') } },
  });
  const complaint = expect.stringContaining('no worker of it polls orders (workflow)');
  expect(status.message).toEqual(complaint);
  expect([...notices, ...transitions({}, status, verdict)].filter(({ type }) => type === 'Warning')).toMatchObject([
    { reason: 'WaitingForPollers', message: complaint },
  ]);
});
