// How soon a sleeping build is woken, with a real worker and Temporal's own caches, polls and partitions.
import { randomUUID } from 'node:crypto';
import { Client } from '@temporalio/client';
import { customResourceDefinitions } from '../src/api/crds.ts';
import { LABEL } from '../src/api/names.ts';
import { Stage } from '../src/demo/stage.ts';
import { WatchCache } from '../src/kube/cache.ts';
import { deployments, pods } from '../src/kube/resources.ts';
import { startSandbox } from '../src/sandbox/sandbox.ts';
import { connectLocally } from '../src/sandbox/temporal-connection.ts';
import { systemClock } from '../src/support/clock.ts';
import { createLog } from '../src/support/log.ts';
import { eventually } from '../test/support/eventually.ts';
import { machine, summary } from './report.ts';

const ROUNDS = 4;
const TARGET_MS = 15_000;
/** Long enough for the build to fall asleep first. */
const TIMER_MS = 65_000;
const PATIENCE_MS = 180_000;

const sandbox = await startSandbox({
  manifests: customResourceDefinitions(),
  temporalConfig: {
    'matching.PollerHistoryTTL': undefined,
    'matching.longPollExpirationInterval': undefined,
    'matching.TaskQueueInfoByBuildIdTTL': undefined,
  },
});
const connection = connectLocally(sandbox.temporalAddress);
const { workflow } = new Client({ connection });
const inTime = <T>(call: () => Promise<T>) => connection.withDeadline(Date.now() + PATIENCE_MS, call);
const stopping = new AbortController();
const wakes: number[] = [];
const watch = new WatchCache({
  kube: sandbox.kube,
  clock: systemClock,
  log: createLog('silent'),
  resource: deployments,
  onChange(before, after) {
    if (before?.spec?.replicas === 0 && after?.spec?.replicas) wakes.push(Date.now());
  },
}).run(stopping.signal);

try {
  sandbox.spawn('controller', [
    process.execPath,
    `${import.meta.dirname}/../dist/shiftboss.js`,
    'run',
    '--health-probe-bind-address=0',
  ]);
  const stage = new Stage(sandbox);
  const ship = async (tag: string) => {
    await stage.deploy(tag, {
      autoscaling: { maxReplicas: 1, stabilizationWindow: '5s', draining: { minReplicas: 0 } },
    });
    return (await stage.until('the rollout', ({ phase }) => phase === 'Running')).currentVersion?.buildID ?? '';
  };
  const buildId = await ship('v1');
  const start = (type: string, ...args: number[]) => {
    const versioningOverride = { pinnedTo: { deploymentName: 'default/orders', buildId } };
    return inTime(() =>
      workflow.start(type, { taskQueue: 'orders', workflowId: randomUUID(), args, versioningOverride }),
    );
  };
  const untilAsleep = async () => {
    const selection = { labelSelector: `${LABEL.buildID}=${buildId}` };
    await eventually(
      'the pod to go',
      async () => (await sandbox.kube.list(pods, selection)).items.length === 0,
      PATIENCE_MS,
    );
    wakes.length = 0;
  };
  const untilWoken = () => eventually('the build to wake', () => wakes[0], PATIENCE_MS);
  await start('holdOrder');
  await ship('v2');

  const [signals, timers]: [number[], number[]] = [[], []];
  for (let round = 0; round < ROUNDS; round++) {
    // Sent the moment that the worker has gone, which is the worst time: the task may first wait on its sticky queue.
    const held = await start('holdOrder');
    await untilAsleep();
    const sentAt = Date.now();
    await inTime(() => held.signal('release'));
    signals.push((await untilWoken()) - sentAt);
    await inTime(() => held.result());

    const timed = await start('scheduleOrder', TIMER_MS, 0);
    await untilAsleep();
    const wokenAt = await untilWoken();
    await inTime(() => timed.result());
    const { events } = await inTime(() => timed.fetchHistory());
    const fired = events?.find((event) => event.timerFiredEventAttributes)?.eventTime;
    timers.push(wokenAt - (Number(fired?.seconds) * 1000 + (fired?.nanos ?? 0) / 1e6));
  }
  console.log(machine());
  console.log(`signal → pod requested: ${summary(signals, TARGET_MS)}`);
  console.log(`timer → pod requested: ${summary(timers, TARGET_MS)}`);
} finally {
  stopping.abort();
  await watch;
  await connection.close();
  await sandbox.stop();
}
