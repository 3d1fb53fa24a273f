import { expect, test } from 'vitest';
import {
  afterWaitOf,
  isDeletionRefused,
  pollerTroubleOf,
  registrationFaultOf,
  starvedQueueOf,
} from '../../../src/model/format-1.ts';
import { decide, HOUR, type Scene } from '../../support/snapshots.ts';

// The sentences are those that the first release stored. They must never change.

const entry = (fields: object): any => ({ buildID: 'v1', status: 'Draining', ...fields });
const saying = (type: string, reason: string, message: string): any => ({
  message,
  conditions: [{ type, reason, message }],
});

test("the first release's sentences are still understood", () => {
  const unpolled = "no worker of it polls orders (workflow). Check the pods' logs";
  expect(pollerTroubleOf(saying('Progressing', 'WaitingForPollers', `build v1 is current, but ${unpolled}`))).toBe(
    unpolled,
  );
  const atCap = 'build v2 cannot register, because Temporal allows 3 versions and holds 3';
  expect(registrationFaultOf(saying('Stalled', 'VersionLimitReached', `${atCap}. Also, more`))).toBe(atCap);
  const queue = 'queue mail (activity), where tasks are waiting';
  expect(starvedQueueOf(entry({ outage: `build v1 is current, but none of its pods polls ${queue}. Check` }))).toBe(
    queue,
  );
  const waits = [
    '2 pinned workflows to close',
    'sunset.scaledownDelay to pass',
    'sunset.deleteDelay to pass',
    'a valid spec',
  ];
  expect(waits.map((waitingFor) => afterWaitOf(entry({ waitingFor })))).toEqual([
    'Retire',
    'ScaleDown',
    'Delete',
    undefined,
  ]);
  const errors = ['not permitted to delete Service a: forbidden', 'cannot delete Service a: timeout'];
  expect(errors.map((applyError) => isDeletionRefused(entry({ applyError })))).toEqual([true, false]);
});

/** A status whose every sentence has been put in other words. */
const reworded = (status: object) =>
  JSON.parse(JSON.stringify(status), (key, value) =>
    ['message', 'outage', 'waitingFor'].includes(key) ? 'other words' : value,
  );

test('what a pass without Temporal repeats does not depend on the words of the last status', () => {
  const load = [{ name: 'mail', type: 'workflow', backlog: 1, backlogAgeMs: HOUR }];
  const scene: Scene = {
    target: 'v2',
    builds: [
      { id: 'v1', status: 'Draining', pods: 1, pinned: 2, queues: ['orders', 'mail'], unpolled: 'mail', load },
      { id: 'v2', status: 'Current', pods: 1, polling: false },
    ],
  };
  const { status } = decide(scene);
  expect(status.message).toMatch(/no worker of it polls orders.*none of its pods polls queue mail/);
  const temporal = { outcome: 'failed', since: Infinity, fault: { kind: 'busy', message: 'busy' } } as const;
  const again = decide({ ...scene, status: reworded(status), snapshot: { temporal } }).status;
  expect([again.message, again.deprecatedVersions[0].afterWait]).toEqual([status.message, 'Retire']);
});
