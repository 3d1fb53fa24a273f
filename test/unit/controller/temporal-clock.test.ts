import { expect, test } from 'vitest';
import { TemporalClock } from '../../../src/controller/worker-deployment/temporal-clock.ts';
import { VirtualClock } from '../../support/virtual-clock.ts';

const START = 1_000_000;

function clocks() {
  const cluster = new VirtualClock(START);
  const temporal = new TemporalClock(cluster, 0);
  const describe = (routingChangedAt: number) => temporal.noteDeployment({ routingChangedAt, versions: [] } as any);
  return { cluster, temporal, describe };
}

test('a change of routing that went through after its call had timed out is no sign of a wrong clock', async () => {
  const { cluster, temporal, describe } = clocks();
  temporal.beginRoute();
  await cluster.advance(20_000);
  describe(0);
  temporal.beginRoute()();
  describe(START + 1_000);
  expect(temporal.skewMs).toBe(0);
});

test('a later change that is timed before it was sent is one', async () => {
  const { cluster, temporal, describe } = clocks();
  temporal.beginRoute()();
  describe(START);
  await cluster.advance(60_000);
  temporal.beginRoute()();
  describe(START + 30_000);
  expect(temporal.skewMs).toBe(-30_000);
});
