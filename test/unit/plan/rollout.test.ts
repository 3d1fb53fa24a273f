import { describe, expect, test } from 'vitest';

import { type Build, decide, HOUR, MINUTE, NOW, type Scene, stepsOf } from '../../support/snapshots.ts';
import { progressive, standIn } from '../../support/specs.ts';

describe('the next step', () => {
  test.for<[string, [number, number | undefined] | undefined, string[]]>([
    ['is the first', undefined, ['route v2 10']],
    ['waits until the pause has passed', [10, NOW - MINUTE + 1], []],
    ['skips none, however late', [10, NOW - HOUR], ['route v2 50']],
    ['is promotion after the last', [50, NOW - MINUTE], ['route v2 current']],
    ['is the one below a ramp set by hand', [30, NOW - HOUR], ['route v2 10']],
    ['is the first for a ramp below it', [1, NOW], ['route v2 10']],
    ['is not taken without a time to count from', [10, undefined], []],
  ])('%s', ([, ramp, steps]) => {
    const builds = [
      { id: 'v1', status: 'Current', pods: 1 },
      { id: 'v2', status: ramp ? 'Ramping' : 'Inactive', pods: 1 },
    ];
    const spec = { rollout: progressive([10, '1m'], [50, '1m']) };
    expect(stepsOf({ target: 'v2', builds, spec, ramp: ramp && { percentage: ramp[0], changedAt: ramp[1] } })).toEqual(
      steps,
    );
  });

  test('is woken for exactly', () => {
    const builds = [
      { id: 'v1', status: 'Current', pods: 1 },
      { id: 'v2', status: 'Ramping', pods: 1 },
    ];
    const ramp = { percentage: 10, changedAt: NOW - MINUTE + 123 };
    expect(decide({ target: 'v2', builds, ramp, spec: { rollout: progressive([10, '1m']) } }).wakeAt).toBe(NOW + 123);
  });
});

test("an unwanted ramp under a person's routing is watched for the hand-back, whatever the target waits for", () => {
  const builds = [
    { id: 'v1', status: 'Current', pods: 0 },
    { id: 'v2', status: 'Ramping', pods: 0 },
    { id: 'v3', pods: 0 },
  ];
  const scene = {
    target: 'v3',
    builds,
    spec: { deployment: { replicas: 0, template: standIn('v1') } },
    ramp: { percentage: 25, changedAt: NOW - HOUR },
  };
  const { actions, wakeAt } = decide({ ...scene, manager: 'a person' });
  expect(actions).toEqual([]);
  expect(wakeAt).toBeLessThanOrEqual(NOW + 8_000);
  expect(decide(scene).actions).toMatchObject([{ event: 'RampCleared' }]);
});

describe('going back', () => {
  const spec = { rollout: progressive([10, '1m']) };
  const served = (id: string, createdAgo: number, currentAgo: number, stoppedAgo?: number): Build => ({
    id,
    pods: 1,
    status: stoppedAgo === undefined ? 'Current' : 'Drained',
    record: {
      createdAt: NOW - createdAgo,
      lastCurrentAt: NOW - currentAgo,
      deactivatedAt: stoppedAgo && NOW - stoppedAgo,
      drainedAt: NOW,
    },
  });

  test('is fast for a build that served for weeks and stopped a minute ago', () => {
    const builds = [served('v1', 500 * HOUR, 500 * HOUR, MINUTE), served('v2', HOUR, MINUTE)];
    expect(stepsOf({ target: 'v1', builds, spec })).toEqual(['route v1 current']);
  });

  test('is not fast for a build that only ramped lately', () => {
    const builds = [served('v1', 500 * HOUR, 500 * HOUR, MINUTE), served('v2', 9 * HOUR, 8 * HOUR)];
    expect(stepsOf({ target: 'v1', builds, spec })).toEqual(['route v1 10']);
  });

  test('is not fast for a build that was rolled back from, even after a later release', () => {
    const builds = [
      served('v1', 9 * HOUR, 20 * MINUTE, 10 * MINUTE),
      served('v2', HOUR, 30 * MINUTE, 20 * MINUTE),
      served('v3', 15 * MINUTE, 10 * MINUTE),
    ];
    expect(stepsOf({ target: 'v2', builds, spec })).toEqual(['route v2 10']);
  });

  test('uses our own note of when a build was current, where the server keeps none', () => {
    const builds = [{ id: 'v1', status: 'Drained', pods: 1, age: MINUTE }, served('v2', MINUTE, MINUTE)];
    const status = {
      deprecatedVersions: [{ buildID: 'v1', status: 'Drained', lastCurrentTime: '2026-01-01T11:00:00Z' }],
    };
    expect(stepsOf({ target: 'v1', builds, spec })).toEqual(['route v1 10']);
    expect(stepsOf({ target: 'v1', builds, spec, status })).toEqual(['route v1 current']);
  });

  test('waits for pods, although a Deployment at zero calls itself Available, and then for a poll', () => {
    const scene = (v1: object) => ({
      target: 'v1',
      spec,
      builds: [{ ...served('v1', 9 * HOUR, 9 * HOUR, MINUTE), ...v1 }, served('v2', HOUR, MINUTE)],
    });
    expect(stepsOf(scene({ pods: 0 }))).toEqual(['scale v1 1']);
    expect(stepsOf(scene({ polling: false }))).toEqual([]);
  });
});

describe('a gate', () => {
  const scene = (v2: object, run?: object) => ({
    target: 'v2',
    run,
    spec: { rollout: { gate: { workflowType: 'check' } } },
    builds: [{ id: 'v2', status: 'Inactive', pods: 1, ...v2 }],
  });

  test("accepts a run that Temporal's Go controller started", () => {
    expect(stepsOf(scene({}, { runID: 'run', status: 'Completed', memo: {} }))).toEqual(['route v2 current']);
  });

  test.for(['Running', 'Completed', 'Failed'])('runs again when a %s run was moved to another build', (status) => {
    const run = { runID: 'run', status, memo: {}, pinnedTo: 'v1' };
    expect(decide(scene({}, run)).actions).toMatchObject([{ kind: 'startGate', buildID: 'v2', replace: true }]);
  });

  test('does not accept a run that checked something else', () => {
    expect(
      decide(scene({}, { runID: 'run', status: 'Completed', memo: { 'shiftboss/gate': 'other' } })).actions,
    ).toMatchObject([{ kind: 'startGate', replace: true }]);
  });
});

describe('a build that cannot register', () => {
  const builds = [
    { id: 'v1', status: 'Current', pods: 1 },
    { id: 'v2', pods: 1 },
  ];
  const probed = (kind: string, maxVersions: number) => {
    const connection = { endpoint: { hostPort: 'temporal:7233', namespace: 'default' }, maxVersions };
    return decide({
      target: 'v2',
      builds,
      snapshot: { connection, probe: { buildID: 'v2', at: NOW, fault: { kind, message: '' } } } as any,
    });
  };

  test('is put down to the cap by the count, on a server that cannot be asked', () => {
    expect(probed('unsupported', 1).verdict).toMatchObject({ phase: 'Degraded', reason: 'VersionLimitReached' });
    expect(probed('unsupported', 100).verdict?.message).toMatch(/no worker polls as deployment shop\/orders/);
  });

  test('is probed once, not on every pass', () => {
    expect(stepsOf({ target: 'v2', builds })).toEqual(['probeRegistration']);
    expect(probed('unsupported', 100).actions).toEqual([]);
  });
});

describe('a ready build gets no traffic before its pods are changed', () => {
  const builds = [
    { id: 'v1', status: 'Current', pods: 1 },
    { id: 'v2', status: 'Inactive', pods: 1 },
  ];
  const changesOf = (more: Partial<Scene>) =>
    decide({ target: 'v2', builds, ...more })
      .actions.filter(({ kind }) => kind === 'route' || kind === 'updateDeployment')
      .map(({ why }) => why);

  test('by an override that has yet to be checked', () => {
    const versionOverrides = [{ buildID: 'v2', patch: { metadata: { labels: { hotfix: 'yes' } } } }];
    expect(changesOf({ spec: { versionOverrides } })).toEqual([expect.stringContaining('apply its versionOverrides')]);
  });

  test("by a connection whose workers' credentials have yet to be checked", () => {
    const connection = {
      endpoint: { hostPort: 'temporal:7233', namespace: 'default' },
      maxVersions: 100,
      security: { workerCredentials: { apiKeySecretRef: { name: 'workers', key: 'key' } } },
    };
    expect(changesOf({ snapshot: { connection } })).toEqual([
      expect.stringContaining('build v1: new connection'),
      expect.stringContaining('build v2: new connection'),
    ]);
  });
});

test('new code under a custom build ID ends a promote --full', () => {
  const scene = {
    target: 'v2',
    builds: [
      { id: 'v1', status: 'Current', pods: 1 },
      { id: 'v2', status: 'Inactive', pods: 1 },
    ],
    spec: { rollout: progressive([10, '1m']) },
  };
  const promoted = { ...decide(scene).status.rollout, promotedTo: 'Full' };
  expect(stepsOf({ ...scene, status: { rollout: promoted } })).toEqual(['route v2 current']);
  expect(stepsOf({ ...scene, status: { rollout: { ...promoted, templateHash: 'older' } } })).toEqual(['route v2 10']);
});

test('a gate that lacks a queue under replicas: 0 has not failed, and asks for replicas', () => {
  const { verdict } = decide({
    target: 'v2',
    builds: [{ id: 'v2', status: 'Inactive', pods: 0 }],
    spec: {
      deployment: { replicas: 0, template: standIn('v1') },
      rollout: { gate: { workflowType: 'Check', taskQueues: ['refunds'] } },
    },
  });
  expect(verdict).toMatchObject({ phase: 'RollingOut', message: expect.stringMatching(/gate Check; raise replicas/) });
});
