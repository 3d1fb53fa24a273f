import { expect, test } from 'vitest';
import { priorityOf } from '../../../src/controller/worker-deployment/priority.ts';

const CALM = { hasPendingCommand: false, isTemporalUnreadable: false };
const ABORT = { 'shiftboss/command': JSON.stringify({ verb: 'abort', nonce: 'n1', buildID: 'v2', uid: 'u' }) };

const priority = (status, circumstances = {}, annotations = {}) =>
  priorityOf({ metadata: { annotations }, status } as any, { ...CALM, ...circumstances });
const routine = priority({ phase: 'Running' });

test('a rollout under way goes before one that has yet to start, and a command before both', () => {
  const underWay = priority({ phase: 'RollingOut' });
  expect(priority(undefined)).toBe(routine);
  expect(underWay).toBeGreaterThan(routine);
  expect(priority({ phase: 'Running' }, { hasPendingCommand: true })).toBeGreaterThan(underWay);
  expect(priority({ phase: 'Running' }, {}, ABORT)).toBeGreaterThan(underWay);
});

test('an annotation that has been answered, or cannot be read, gives no priority', () => {
  expect(priority({ phase: 'Running', lastCommand: { nonce: 'n1' } }, {}, ABORT)).toBe(routine);
  expect(priority({ phase: 'Running', answeredAnnotation: 'n1' }, {}, ABORT)).toBe(routine);
  expect(priority({ phase: 'Running' }, {}, { 'shiftboss/command': '{' })).toBe(routine);
});

test('an object that cannot read Temporal waits its turn', () => {
  expect(priority({ phase: 'Degraded' }, { isTemporalUnreadable: true, hasPendingCommand: true })).toBe(routine);
});
