import { expect, test } from 'vitest';
import { NO_DELAYS, standIn } from '../support/specs.ts';
import { useWorld } from '../support/use-world.ts';

const [east, west] = [useWorld(), useWorld()];
const PRUNING = { sunset: { ...NO_DELAYS, minVersionsToKeep: 0 } };

test("of two clusters with one name in Temporal, only one routes, and neither deletes the other's versions", async () => {
  const first = await east.tenant('shop');
  const second = await west.tenant('shop', { hostPort: east.sandbox.temporalAddress });
  const v1 = await first.ship(standIn('v1'), PRUNING);
  const { manager } = (await first.routing())!;

  const theirs = await second.edit(standIn('theirs'), PRUNING);
  const { message } = await second.untilPhase('Paused', /manages the routing/);
  expect(message).toContain('`shiftboss claim orders -n shop`');

  // The first prunes its own old build, which shows that the other's had its turn to be pruned too.
  const v2 = await first.ship(standIn('v2'));
  await first.until('v1 to be pruned', ({ versionCount }) => versionCount === 2);
  expect(await first.routing()).toMatchObject({ current: v2, manager, records: [theirs, v2] });

  await second.kubectl('delete', 'wd', second.name, '--wait=false');
  await second.until('the deletion to stop', ({ phase, message }) => phase === 'Deleting' && message.includes(manager));
  expect(await first.routing()).toMatchObject({ current: v2, manager, records: expect.arrayContaining([v2]) });
  expect([first.replicasOf(v1), first.replicasOf(v2)]).toEqual([[1, 0], [1]]);
});
