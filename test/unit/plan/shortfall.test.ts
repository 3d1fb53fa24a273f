import { describe, expect, test } from 'vitest';
import { toTimestamp } from '../../../src/support/time.ts';
import { decide, HOUR, MINUTE, NOW, type Scene, stepsOf } from '../../support/snapshots.ts';
import { standIn } from '../../support/specs.ts';

const startedAt = toTimestamp(NOW - MINUTE);
const QUOTA = 'exceeded quota: pods, requested: pods=1, used: pods=8, limited: pods=8';

interface Raised {
  available?: number;
  /** How many pods a quota has let be created. */
  created?: number;
  unschedulable?: number;
  rollout?: object;
  state?: object;
}

/** Build v2 has been raised to the 6 pods of v1. */
function raised({ available = 2, created, unschedulable = 0, rollout, state }: Raised): Scene {
  const deployment = ({ metadata, status }: any) => {
    metadata.annotations['shiftboss/sized-for'] = `${startedAt} 100% 6`;
    if (created === undefined) return;
    Object.assign(status, { replicas: created, updatedReplicas: created });
    status.conditions.push({ type: 'ReplicaFailure', status: 'True', message: `pods "x" is forbidden: ${QUOTA}` });
  };
  const pending = { buildID: 'v2', group: 'default', unschedulable: true, trouble: 'a pod is unschedulable: no CPU' };
  return {
    target: 'v2',
    builds: [
      { id: 'v1', status: 'Current', pods: 6 },
      { id: 'v2', status: 'Inactive', pods: 6, available, deployment },
    ],
    spec: { deployment: { template: standIn('v1') }, rollout },
    status: { observedGeneration: 1, rollout: { buildID: 'v2', startedAt, ...state } },
    pods: Array(unschedulable).fill(pending),
  };
}

describe('a build that has no room for its share of the pods', () => {
  const explained =
    /waiting for 4 more pods.*asked for 6.*exceeded quota.*minAvailablePercentage.*shiftboss promote orders -n shop --full/;

  test('says what was asked for, what refused it and the ways out, in the status and in a Warning', () => {
    const { actions, verdict, notices } = decide(raised({ created: 2 }));
    expect(actions.filter(({ kind }) => kind === 'route')).toEqual([]);
    expect(verdict).toMatchObject({ phase: 'RollingOut', message: expect.stringMatching(explained) });
    expect(notices).toMatchObject([{ reason: 'NoRoomForPods', message: verdict?.message }]);
  });

  test('still says so after the deadline', () => {
    const { verdict } = decide(raised({ created: 2, state: { waitingSince: toTimestamp(NOW - HOUR) } }));
    expect(verdict).toMatchObject({ reason: 'ProgressDeadlineExceeded', message: expect.stringMatching(explained) });
  });
});

const state = { promotedTo: 'Full' };
test.each<[string, Raised, boolean]>([
  ['promote --full, with all that a quota allows', { created: 2, state }, true],
  ['promote --full, with all that can be scheduled', { unschedulable: 4, state }, true],
  ['promote --full, while a pod that fits is not available', { created: 3, state }, false],
  ['promote --full, while pods are only slow or broken', { state }, false],
  ['promote --full, with no pod at all', { created: 0, available: 0, state }, false],
  ['a share of 33%', { rollout: { minAvailablePercentage: 33 } }, true],
  ['a share of 34%', { rollout: { minAvailablePercentage: 34 } }, false],
  ['a share of 0%, with no pod at all', { available: 0, rollout: { minAvailablePercentage: 0 } }, false],
])('%s', (_, given, goesOn) => {
  expect(stepsOf(raised(given))).toEqual(goesOn ? ['route v2 current'] : []);
});

test('promote --full still waits for the replicas that the spec sets', () => {
  const scene = raised({ created: 2, state });
  expect(stepsOf({ ...scene, spec: { deployment: { replicas: 6, template: standIn('v1') } } })).toEqual([]);
});

test('an undo whose first change of routing failed is not held by the pods that it asked for', () => {
  const scene = raised({ created: 2 });
  const aborted = { time: startedAt, by: 'Undo', message: 'undone', heldOn: 'v2' };
  const status = { observedGeneration: 1, rollout: { buildID: 'v1', startedAt, aborted } };
  expect(stepsOf({ ...scene, target: 'v1', status })).toEqual(['route v2 current']);
});
