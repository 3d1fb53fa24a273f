// How soon each kind of bad build is aborted, and how many workflows it harms, with real workers and Temporal's own delays.

import { parseArgs } from 'node:util';
import type { WorkerDeploymentStatus } from '../src/api/worker-deployment-status.ts';
import { DEFAULT_DELAYS } from '../src/sandbox/servers/temporal.ts';
import { type FLAWS, SDKS, type Sdk, startSleepers, underTraffic, workerWith } from '../test/support/bad-builds.ts';
import { progressive } from '../test/support/specs.ts';
import type { Tenant } from '../test/support/tenant.ts';
import { DEFAULT_PARTITIONS, World } from '../test/support/world.ts';
import { machine } from './report.ts';

const TARGET_SECONDS = 45;
const PATIENCE_MS = 180_000;
const SLEEPERS = 120;

interface Kind {
  name: string;
  flaw: keyof typeof FLAWS;
  hasTarget?: boolean;
  /** It has no error, so the best outcome is a step that is held with the numbers. */
  isOnlyHeld?: boolean;
}

const KINDS: Kind[] = [
  { name: 'Cannot replay open workflows', flaw: 'unpatchedTimer', hasTarget: true },
  { name: 'An activity fails for ever', flaw: 'wrongPassword', hasTarget: true },
  { name: 'An activity times out after 10 s, for ever', flaw: 'timesOut', hasTarget: true },
  { name: 'Completes nothing, with no error', flaw: 'hangs', isOnlyHeld: true },
  { name: 'Ten times as slow, with maxSlowdown 3', flaw: 'slow' },
  { name: 'Every first task throws', flaw: 'throws', hasTarget: true },
];

const { values } = parseArgs({ options: { sdk: { type: 'string', default: 'python' } } });
const sdk = SDKS.find((name) => name === values.sdk);
if (!sdk) throw new Error(`--sdk must be one of ${SDKS.join(', ')}`);

const world = new World({ temporalConfig: { ...DEFAULT_DELAYS, ...DEFAULT_PARTITIONS } });
try {
  await world.start();
  console.log(
    `${machine()}; ${sdk} workers\n\n| Bad build | Outcome | Seconds | Workflows harmed |\n|---|---|---|---|`,
  );
  for (const kind of KINDS) await world.withTemporaryTenants(() => measure(kind, sdk));
} finally {
  await world.stop();
}

async function measure({ name, flaw, hasTarget, isOnlyHeld }: Kind, workers: Sdk): Promise<void> {
  const tenant = await world.tenant(flaw.toLowerCase());
  const analysis = { interval: '10s', workflows: flaw === 'slow' ? { maxSlowdown: 3 } : {} };
  const rollout = { ...progressive([25, '10m']), analysis };
  await tenant.ship(await workerWith(tenant, workers, 'v1'), { rollout });
  const sleepers = await startSleepers(tenant, flaw === 'unpatchedTimer' ? SLEEPERS : 0);
  const buildID = await tenant.edit(await workerWith(tenant, workers, 'v2', flaw));
  await tenant.untilRamp(25);
  const rampedAt = (await tenant.routing())?.percentageChangedAt ?? 0;

  const isCaught = isOnlyHeld
    ? ({ rollout: state }: Status) => state.analysis?.culprit?.kind === 'Unfinished'
    : ({ rollout: state, targetVersion }: Status) => state.aborted && !targetVersion.rampPercentage;
  const caughtAt = await underTraffic(tenant, () => tenant.until('a verdict', isCaught, PATIENCE_MS).then(Date.now), {
    everyMs: 500,
    sleepers,
  });
  const seconds = Math.round((caughtAt - rampedAt) / 1000);
  const missed = hasTarget && seconds > TARGET_SECONDS ? ` (target: ${TARGET_SECONDS})` : '';
  const harmed = await countHarmed(tenant, flaw === 'unpatchedTimer' ? undefined : buildID);
  console.log(`| ${name} | ${isOnlyHeld ? 'Inconclusive' : 'Aborted'} | ${seconds}${missed} | ${harmed} |`);
}

type Status = Required<Pick<WorkerDeploymentStatus, 'rollout' | 'targetVersion'>>;

/** Those that had a workflow task fail, and those that ran on the build, if it harms all that it runs. */
async function countHarmed(tenant: Tenant, buildID: string | undefined): Promise<number> {
  const { workflow } = world.client;
  let harmed = 0;
  for await (const { workflowId } of workflow.list({ query: `TaskQueue = '${tenant.queue}'` })) {
    const { events } = await world.client.withDeadline(Date.now() + 30_000, () =>
      workflow.getHandle(workflowId).fetchHistory(),
    );
    const isHarm = (event: NonNullable<typeof events>[number]) =>
      !!event.workflowTaskFailedEventAttributes ||
      (!!buildID && event.workflowTaskCompletedEventAttributes?.deploymentVersion?.buildId === buildID);
    harmed += Number(!!events?.some(isHarm));
  }
  return harmed;
}
