import { describe, expect, test } from 'vitest';
import { toTimestamp } from '../../../src/support/time.ts';
import { type Build, decide, HOUR, MINUTE, NOW, type Scene, stepsOf } from '../../support/snapshots.ts';
import { progressive, standIn } from '../../support/specs.ts';

const autoscaled = { deployment: { template: standIn('v1') } };
const earlier: Build = { id: 'v1', status: 'Drained', pods: 1, age: MINUTE, record: { lastCurrentAt: NOW - HOUR } };
const bad: Build = {
  id: 'v2',
  status: 'Current',
  pods: 100,
  record: { createdAt: NOW - MINUTE, lastCurrentAt: NOW - MINUTE },
};
const aborted = (heldOn?: string, more = {}) => ({
  observedGeneration: 1,
  rollout: {
    buildID: 'v2',
    startedAt: toTimestamp(NOW - HOUR),
    aborted: { time: toTimestamp(NOW), by: 'Command', message: 'no', heldOn },
    ...more,
  },
});
const command = (verb: string, fields = {}) => ({
  annotations: { 'shiftboss/command': JSON.stringify({ verb, nonce: 'n', buildID: 'v2', ...fields }) },
});

describe('an autoscaled build that gets the traffic back is raised, and nothing waits for that', () => {
  test('on a rollback', () => {
    expect(stepsOf({ target: 'v1', builds: [earlier, bad], spec: autoscaled })).toEqual([
      'scale v1 100',
      'route v1 current',
    ]);
  });

  test('on an abort', () => {
    const canary = {
      id: 'v2',
      status: 'Ramping',
      pods: 90,
      deployment: ({ metadata }: any) => (metadata.annotations['shiftboss/sized-for'] = 'then 90% 100'),
    };
    const builds = [{ id: 'v1', status: 'Current', pods: 10 }, canary];
    expect(stepsOf({ target: 'v2', builds, spec: autoscaled, status: aborted() })).toEqual([
      'scale v1 100',
      'route none 0',
    ]);
  });

  test('on an undo to groups that the spec no longer has', () => {
    const grouped = { ...bad, deployment: ({ metadata }: any) => (metadata.labels['temporal.io/worker-group'] = 'a') };
    const spec = {
      deployment: undefined,
      workerGroups: [{ name: 'a', deployment: { replicas: 100, template: standIn('v1') } }],
    };
    expect(stepsOf({ target: 'v2', builds: [earlier, grouped], spec, status: aborted('v1') })).toEqual([
      'scale v1 100',
      'route v1 current',
    ]);
  });
});

describe('undo', () => {
  const undone: Scene = { target: 'v2', builds: [earlier, { ...bad, pods: 1 }], status: aborted('v1') };

  test("gives the earlier build today's connection before any traffic", () => {
    const connection = { endpoint: { hostPort: 'new:7233', namespace: 'default' }, maxVersions: 100 };
    const { actions } = decide({ ...undone, status: decide(undone).status, snapshot: { connection } });
    expect(actions.filter(({ event }) => event).map(({ why }) => why)).toEqual([
      expect.stringMatching(/build v1: new connection/),
      expect.stringMatching(/build v2: new connection/),
    ]);
  });

  test('warns when the earlier build does not come up', () => {
    const status = aborted('v1', { waitingSince: toTimestamp(NOW - HOUR) });
    const { notices } = decide({ ...undone, builds: [{ ...earlier, available: 0 }, undone.builds[1]], status });
    expect(notices).toMatchObject([{ type: 'Warning', reason: 'UndoStalled' }]);
  });

  test('does not go to a build that only ever ramped', () => {
    const { status } = decide({
      target: 'v2',
      builds: [{ ...earlier, record: {} }, bad],
      metadata: command('undo', { toBuildID: 'v1' }),
    });
    expect(status.lastCommand.accepted).toBe(false);
  });

  test('followed by retry puts the build through its steps, also when the earlier build has a newer record', () => {
    const builds = [
      { id: 'v1', status: 'Current', pods: 1, record: { createdAt: NOW - MINUTE, lastCurrentAt: NOW - MINUTE } },
      { id: 'v2', status: 'Drained', pods: 1, age: MINUTE, record: { lastCurrentAt: NOW - HOUR } },
    ];
    expect(
      stepsOf({
        target: 'v2',
        builds,
        spec: { rollout: progressive([10, '1m']) },
        status: { rollout: { buildID: 'v2', retries: 1 } },
      }),
    ).toEqual(['route v2 10']);
  });
});

test('a rollback that is late is reported, but never aborted', () => {
  const status = { observedGeneration: 1, rollout: { buildID: 'v1', waitingSince: toTimestamp(NOW - HOUR) } };
  const { verdict } = decide({
    target: 'v1',
    builds: [{ ...earlier, available: 0 }, bad],
    spec: { rollout: { progressDeadlineAbort: true } },
    status,
  });
  expect(verdict?.reason).toBe('ProgressDeadlineExceeded');
});

test('a target whose pods are being replaced gets no traffic on the strength of the old ones', () => {
  const rolling = {
    id: 'v2',
    status: 'Inactive',
    pods: 1,
    deployment: ({ status }: any) => (status.updatedReplicas = 0),
  };
  const { actions, status } = decide({ target: 'v2', builds: [{ id: 'v1', status: 'Current', pods: 1 }, rolling] });
  expect([actions, status.rollout.waitingSince]).toEqual([[], toTimestamp(NOW)]);
});

test('promote does not end a step that its sender has not seen', () => {
  const builds = [
    { id: 'v1', status: 'Current', pods: 1 },
    { id: 'v2', status: 'Ramping', pods: 1 },
  ];
  const answerAt = (atPercentage: number) =>
    decide({
      target: 'v2',
      builds,
      spec: { rollout: progressive([5, '1h'], [10, '1h']) },
      metadata: command('promote', { atPercentage }),
    }).status.lastCommand.accepted;
  expect([answerAt(5), answerAt(10)]).toEqual([false, true]);
});
