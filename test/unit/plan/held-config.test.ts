import { expect, test } from 'vitest';
import { transitions } from '../../../src/status/transitions.ts';
import { toTimestamp } from '../../../src/support/time.ts';
import { decide, HOUR, MINUTE, NOW } from '../../support/snapshots.ts';
import { conditionOf } from '../../support/specs.ts';

/** Two passes of a deletion that has only a Secret left to release, which cannot be read. */
function deleting(deletionPolicy: string) {
  const scene = {
    target: 'v1',
    builds: [],
    spec: { deletionPolicy },
    metadata: { deletionTimestamp: toTimestamp(NOW - HOUR) },
    status: { phase: 'Deleting', heldConfig: [{ kind: 'Secret', name: 'db' }] },
    config: 'fails' as const,
  };
  const first = decide(scene);
  const { answers } = first.situation.snapshot;
  return [first, decide({ ...scene, now: NOW + MINUTE, status: first.status, snapshot: { answers } })] as const;
}

test('a deletion that cannot read a held Secret says so, and is stalled once that lasts', () => {
  const [first, second] = deleting('Drain');
  expect(conditionOf(first.status, 'Stalled').status).toBe('False');
  expect(conditionOf(second.status, 'Stalled')).toMatchObject({ status: 'True', reason: 'Blocked' });
  expect(second.status.message).toMatch(/Secret db cannot be read: down.*Orphan/);
  expect(transitions(first.status, second.status, second.verdict)).toMatchObject([{ reason: 'DeletionBlocked' }]);
  expect(second.actions).toEqual([]);
});

test('Orphan ends it, and names the finalizer that is left', () => {
  const [first, second] = deleting('Orphan');
  expect([first.actions, second.actions]).toMatchObject([[], [{ kind: 'setFinalizers', finalizers: [] }]]);
  expect(second.notices).toMatchObject([
    { reason: 'ConfigNotReleased', message: expect.stringContaining('held-by.shiftboss/orders') },
  ]);
});
