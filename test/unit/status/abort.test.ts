import { expect, test } from 'vitest';
import { announce } from '../../../src/controller/announce.ts';
import { KubeError } from '../../../src/kube/errors.ts';
import { transitions } from '../../../src/status/transitions.ts';
import { createLog } from '../../../src/support/log.ts';
import { decide, NOW, type Scene } from '../../support/snapshots.ts';
import { progressive } from '../../support/specs.ts';
import { VirtualClock } from '../../support/virtual-clock.ts';

const ramping: Scene = {
  target: 'v2',
  builds: [
    { id: 'v1', status: 'Current', pods: 1 },
    { id: 'v2', status: 'Ramping', pods: 1 },
  ],
  spec: { rollout: progressive([10, '1h']) },
};
const command = JSON.stringify({ verb: 'abort', nonce: 'one', buildID: 'v2' });
const aborting = { ...ramping, metadata: { annotations: { 'shiftboss/command': command } } };
const refused = { temporal: { outcome: 'failed', since: NOW, fault: { kind: 'denied', message: 'bad key' } } } as const;

/** One pass after the status `before`, with what it tells of an abort. */
function pass(scene: Scene, before: object) {
  const { status, verdict } = decide({ ...scene, status: before });
  return { status, told: transitions(before, status, verdict).filter(({ reason }) => reason === 'RolloutAborted') };
}

test('an abort is told once, also when another fault hides it for a while', () => {
  const aborted = pass(aborting, decide(ramping).status);
  const hidden = pass({ ...aborting, snapshot: refused }, aborted.status);
  const shown = pass(aborting, hidden.status);
  expect([hidden.status.message, shown.status.message]).toEqual([
    expect.stringContaining('bad key'),
    expect.stringContaining('is aborted'),
  ]);
  expect([aborted.told.length, hidden.told, shown.told]).toEqual([1, [], []]);
});

test('an abort that is hidden from the start is told all the same', () => {
  const { told } = pass({ ...aborting, snapshot: refused }, decide(ramping).status);
  expect(told).toMatchObject([{ message: 'the rollout of build v2 is aborted: an operator aborted it' }]);
});

test('a pass that is repeated because its status write failed counts the abort once', async () => {
  const names = new Set<string>();
  const counted: string[] = [];
  const ports: any = {
    clock: new VirtualClock(),
    log: createLog('silent'),
    telemetry: { event: (_: unknown, reason: string) => counted.push(reason) },
    kube: {
      async create(_: unknown, __: unknown, { metadata }: any) {
        if (names.has(metadata.name)) throw new KubeError(409, 'exists');
        names.add(metadata.name);
      },
    },
  };
  const { status, situation } = decide(ramping);
  for (const now of [NOW + 1_000, NOW + 3_000])
    await announce(ports, situation.snapshot.object, pass({ ...aborting, now }, status).told[0]!);
  expect(counted).toEqual(['RolloutAborted']);
});
