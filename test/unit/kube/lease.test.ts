import { expect, test } from 'vitest';
import { KubeError } from '../../../src/kube/errors.ts';
import { Election } from '../../../src/kube/lease.ts';
import { createLog } from '../../../src/support/log.ts';
import { VirtualClock } from '../../support/virtual-clock.ts';

/** Candidates on a virtual clock around one stored Lease. Each can be cut off from it. */
function contest() {
  const clock = new VirtualClock();
  let stored: any;
  const join = (holder: string) => {
    const candidate = {
      cutOff: false,
      ledFrom: NaN,
      ledUntil: NaN,
      stopping: new AbortController(),
      election: undefined as unknown as Election,
    };
    const reach =
      (call: (...args: any[]) => unknown) =>
      async (...args: any[]) =>
        candidate.cutOff ? new Promise(() => {}) : call(...args);
    const write = (version: unknown, spec: object) => {
      if (version !== stored?.metadata.resourceVersion) throw new KubeError(409, 'conflict');
      stored = { metadata: { resourceVersion: Number(version ?? 0) + 1 }, spec: { ...stored?.spec, ...spec } };
      return stored;
    };
    const kube: any = {
      get: reach(() => stored),
      create: reach((_, __, { spec }) => write(undefined, spec)),
      patch: reach((_, __, { metadata, spec }) => write(metadata.resourceVersion, spec)),
    };
    const election = (candidate.election = new Election(
      { kube, clock, log: createLog('silent') },
      { name: 'lease' },
      holder,
    ));
    election
      .acquire(candidate.stopping.signal)
      .then(() => ((candidate.ledFrom = clock.now()), election.hold(candidate.stopping.signal)))
      .catch(() => (candidate.ledUntil = clock.now()));
    return candidate;
  };
  const handTo = (holderIdentity: string) => {
    stored = { metadata: { resourceVersion: -1 }, spec: { ...stored.spec, holderIdentity } };
  };
  return { clock, join, handTo, lease: () => stored.spec };
}

test('a leader that is cut off stops 5 s or more before the next one starts, which is within 20 s', async () => {
  const { clock, join, lease } = contest();
  const [first, second] = [join('first'), join('second')];
  await clock.advance(60_500);
  expect([first.ledFrom, second.ledFrom]).toEqual([0, NaN]);
  first.cutOff = true;
  await clock.advance(20_000);
  expect(first.ledUntil).toBe(70_000);
  expect(second.ledFrom - first.ledUntil).toBeGreaterThanOrEqual(5_000);
  expect(lease()).toMatchObject({ holderIdentity: 'second', leaseTransitions: 1 });
});

test('a released Lease is taken at the next attempt', async () => {
  const { clock, join } = contest();
  const [first, second] = [join('first'), join('second')];
  await clock.advance(5_500);
  first.stopping.abort();
  await first.election.release();
  await clock.advance(1_000);
  expect(second.ledFrom).toBe(6_000);
});

test('a leader whose Lease was given to another does not write over it, and stops', async () => {
  const { clock, join, handTo, lease } = contest();
  const first = join('first');
  await clock.advance(4_500);
  handTo('second');
  await clock.advance(5_000);
  expect(first.ledUntil).toBe(7_000);
  expect(lease().holderIdentity).toBe('second');
});
