// How soon the controller reacts, on an idle sandbox with Temporal's own spacing of writes.
import { setTimeout as delay } from 'node:timers/promises';
import type { google } from '@temporalio/proto';
import { customResourceDefinitions } from '../src/api/crds.ts';
import { LABEL } from '../src/api/names.ts';
import { Stage } from '../src/demo/stage.ts';
import { WatchCache } from '../src/kube/cache.ts';
import { deployments } from '../src/kube/resources.ts';
import { startSandbox } from '../src/sandbox/sandbox.ts';
import { connectLocally } from '../src/sandbox/temporal-connection.ts';
import { systemClock } from '../src/support/clock.ts';
import { createLog } from '../src/support/log.ts';
import { machine, summary } from './report.ts';

const ROLLOUTS = 10;
const PAUSE_MS = 5_000;

const sandbox = await startSandbox({
  manifests: customResourceDefinitions(),
  temporalConfig: { 'history.workflowIdReuseMinimalInterval': undefined },
});
const temporal = connectLocally(sandbox.temporalAddress);
const stopping = new AbortController();
const availableAt = new Map<string, number>();
const watch = new WatchCache({
  kube: sandbox.kube,
  clock: systemClock,
  log: createLog('silent'),
  resource: deployments,
  onChange(_, deployment) {
    const buildID = deployment?.metadata.labels?.[LABEL.buildID] ?? '';
    if (deployment?.status?.availableReplicas && !availableAt.has(buildID)) availableAt.set(buildID, Date.now());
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
  const rollout = { strategy: 'Progressive' as const, steps: [{ rampPercentage: 50, pauseDuration: `${PAUSE_MS}ms` }] };
  const [reactions, overruns]: [number[], number[]] = [[], []];
  for (let number = 0; number <= ROLLOUTS; number++) {
    await stage.deploy(`v${number}`, { rollout, sunset: { scaledownDelay: '0s' } });
    const buildID =
      (await stage.until('the rollout', ({ phase }) => phase === 'Running')).currentVersion?.buildID ?? '';
    await stage.until('old pods to go', ({ replicas }) => replicas === 1);
    await delay(3_000);
    // The first build takes no step.
    if (number === 0) continue;
    const { createdAt, rampedAt, promotedAt } = await timesOf(buildID);
    // A version is created by its first poll.
    reactions.push(rampedAt - Math.max(createdAt, availableAt.get(buildID) ?? 0));
    overruns.push(promotedAt - rampedAt - PAUSE_MS);
  }
  console.log(machine());
  console.log(`pods ready and polling → routing changed: ${summary(reactions, 3_000)}`);
  console.log(`step overrun: ${summary(overruns, 2_000)}`);
} finally {
  stopping.abort();
  await watch;
  await temporal.close();
  await sandbox.stop();
}

/** By Temporal's own clock. */
async function timesOf(buildID: string) {
  const request = { namespace: 'default', deploymentName: 'default/orders' };
  const response = await temporal.withDeadline(Date.now() + 15_000, () =>
    temporal.workflowService.describeWorkerDeployment(request),
  );
  const version = response.workerDeploymentInfo?.versionSummaries?.find(
    ({ deploymentVersion }) => deploymentVersion?.buildId === buildID,
  );
  const ms = (time: google.protobuf.ITimestamp | null | undefined) =>
    Number(time?.seconds) * 1000 + (time?.nanos ?? 0) / 1e6;
  return {
    createdAt: ms(version?.createTime),
    rampedAt: ms(version?.firstActivationTime),
    promotedAt: ms(version?.currentSinceTime),
  };
}
