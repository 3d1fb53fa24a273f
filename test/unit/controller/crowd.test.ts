import { expect, test } from 'vitest';
import { Crowd } from '../../../src/controller/crowd.ts';
import { changing } from '../../../src/kube/merge-patch.ts';
import { differsOnlyInProgress } from '../../../src/status/urgency.ts';

test('nothing waits until many objects are in motion, and nothing once they have come to rest', () => {
  let now = 0;
  const crowd = new Crowd({ now: () => now } as any);
  const change = (count: number) => {
    for (let index = 0; index < count; index++) crowd.noteChange(`team/worker-${index}`);
    return crowd.patienceMs();
  };
  expect([change(20), change(20), change(30), change(1000)]).toEqual([0, 0, 5_000, 30_000]);
  now += 20_000;
  expect(crowd.patienceMs()).toBe(0);
});

const STATUS: any = {
  observedGeneration: 2,
  phase: 'RollingOut',
  message: 'waiting for available pods',
  pods: '1/2',
  conditions: [{ type: 'Ready', status: 'False', reason: 'WaitingForPollers' }],
  rollout: { buildID: 'v2' },
  targetVersion: { buildID: 'v2', status: 'NotRegistered' },
  deprecatedVersions: [{ buildID: 'v0', pinnedWorkflows: 3 }],
};

test.for([
  ['the message and the pods', { message: 'waiting for them to poll', pods: '2/2' }, true],
  ['the stage of the target', { targetVersion: { buildID: 'v2', status: 'Inactive' } }, true],
  ['a count of workflows', { deprecatedVersions: [{ buildID: 'v0', pinnedWorkflows: 2 }] }, true],
  ['the last workflow', { deprecatedVersions: [{ buildID: 'v0', pinnedWorkflows: 0 }] }, false],
  ['the phase', { phase: 'Degraded' }, false],
  ['the generation', { observedGeneration: 3 }, false],
  ['a condition that flips', { conditions: [{ type: 'Ready', status: 'True' }] }, false],
  ['a decision', { rollout: { buildID: 'v2', paused: true } }, false],
  ['the start of a wait', { rollout: { buildID: 'v2', waitingSince: '2026-01-01T00:00:00Z' } }, false],
  ['an outage', { deprecatedVersions: [{ buildID: 'v0', pinnedWorkflows: 3, outage: 'no pod' }] }, false],
  ['a build that is gone', { deprecatedVersions: undefined }, false],
  ['a field that is not listed', { lastCommand: { nonce: 'n' } }, false],
] as const)('whether a change of %s may wait', ([, change, mayWait]) => {
  expect(differsOnlyInProgress(STATUS, { ...STATUS, ...change })).toBe(mayWait);
});

test('a status patch carries only the fields that change', () => {
  const present = { history: [1], gone: 1, rollout: { buildID: 'v1', paused: true } };
  expect(changing(present, { history: [1], added: 2, rollout: { buildID: 'v1' } })).toEqual({
    gone: null,
    added: 2,
    rollout: { buildID: 'v1', paused: null },
  });
});
