import { expect, test } from 'vitest';
import { forEachAtOnce } from '../../src/support/concurrency.ts';
import { NO_DELAYS, neverPolling, oldVersion, progressive, standIn } from '../support/specs.ts';
import { useWorld } from '../support/use-world.ts';

const world = useWorld();
const PATIENCE_MS = 600_000;
const upTo = (count: number) => [...Array(count).keys()];
const alone = (work: () => Promise<void>) => () => world.withTemporaryTenants(work);

test(
  'a worker with 50 queues takes its steps, and its old build is retired',
  alone(async () => {
    const tenant = await world.tenant('queues');
    const TEMPORAL_TASK_QUEUE = upTo(50)
      .map((index) => `queue-${index}`)
      .join(',');
    const fields = { rollout: progressive([10, '2s']), sunset: NO_DELAYS };
    const builds: string[] = [];
    for (const tag of ['v1', 'v2']) {
      builds.push(await tenant.edit(standIn(tag, { TEMPORAL_TASK_QUEUE }), fields));
      await tenant.until(`${tag} to run`, ({ phase }) => phase === 'Running', PATIENCE_MS);
    }
    await tenant.until('v1 to go', (status) => !oldVersion(status, builds[0]!), PATIENCE_MS);
    expect([(await tenant.routing())?.current, await tenant.warnings()]).toEqual([builds[1], []]);
  }),
);

test(
  'a worker with 500 pods is rolled out and retired',
  alone(async () => {
    const tenant = await world.tenant('pods');
    const builds: string[] = [];
    for (const tag of ['v1', 'v2']) {
      // One poller stands for them all, since 1,000 would only measure the development server.
      builds.push(
        await tenant.deploy({ deployment: { replicas: 500, template: neverPolling(tag) }, sunset: NO_DELAYS }),
      );
      tenant.pollFromOutside(builds.at(-1));
      await tenant.until(`${tag} to run`, ({ phase }) => phase === 'Running', PATIENCE_MS);
    }
    const status = await tenant.until('v1 to go', ({ replicas }) => replicas === 500, PATIENCE_MS);
    expect([status.currentVersion.buildID, await tenant.warnings()]).toEqual([builds[1], []]);
  }),
);

test(
  '80 old builds with a pinned workflow each are all counted, and the server is not blamed',
  alone(async () => {
    const tenant = await world.tenant('builds');
    // Workers from outside are the quickest way to a record, and an orphaned Deployment makes each build ours.
    await forEachAtOnce(upTo(80), 4, async (index) => {
      const buildID = `old-${index}`;
      const poller = tenant.pollFromOutside(buildID);
      await tenant.park(buildID);
      await poller.stop();
      const labels = { 'temporal.io/deployment-name': tenant.name, 'temporal.io/build-id': buildID };
      const template = { metadata: { labels }, ...standIn(buildID) };
      const spec = { replicas: 1, selector: { matchLabels: labels }, template };
      await tenant.apply({ apiVersion: 'apps/v1', kind: 'Deployment', metadata: { name: buildID, labels }, spec });
    });
    await tenant.edit(standIn('v1'), { sunset: NO_DELAYS });
    const counted = ({ deprecatedVersions = [] }) =>
      deprecatedVersions.filter(({ pinnedWorkflows }) => pinnedWorkflows === 1);
    await tenant.until('every count', (status) => counted(status).length === 80, 120_000);
    expect(await tenant.warnings()).not.toContain('PinnedCountFailed');
    expect(await tenant.deployments()).toHaveLength(81);
  }),
);

test('a build with 5,000 pinned workflows is counted, listed and kept', async () => {
  const tenant = await world.tenant('pinned');
  const v1 = await tenant.ship(standIn('v1'), { sunset: NO_DELAYS });
  await forEachAtOnce(upTo(5_000), 8, async () => {
    await tenant.start('holdOrder', v1, tenant.queue, { startDelay: '10h' });
  });
  await tenant.ship(standIn('v2'));
  await tenant.until('the count', (status) => oldVersion(status, v1)?.pinnedWorkflows === 5_000, PATIENCE_MS);
  const listing = await tenant.shiftboss('workflows', ['--build', v1]);
  expect([listing.err, tenant.replicasOf(v1), await tenant.warnings()]).toEqual([
    expect.stringMatching(/has 5,?000 pinned workflows/),
    [1],
    [],
  ]);
});
