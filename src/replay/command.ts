import { constants } from 'node:os';
import { formatDuration } from '../api/duration.ts';
import { ENV } from '../api/names.ts';
import { isFailure } from '../model/replay-outcome.ts';
import { renderData } from '../plugin/data.ts';
import { wantsColour, warn } from '../plugin/terminal.ts';
import { messageOf } from '../support/errors.ts';
import { counted } from '../support/text.ts';
import type { WorkflowSelection } from '../temporal/workflows/model.ts';
import { credentialsOf, endpointOf } from './access.ts';
import { type Checked, checkRuns, type Run, refusalsOf, waitFor } from './check.ts';
import { runsInFiles } from './file-runs.ts';
import type { ReplayOptions } from './options.ts';
import { reportOf } from './report.ts';
import { renderReport } from './screen.ts';
import { ServerRuns } from './server-runs.ts';
import { StandIn } from './stand-in.ts';
import { startWorker, type WorkerProcess, workerEnvironment } from './worker-process.ts';

/** A worker that ignores TEMPORAL_ADDRESS may be taking real tasks meanwhile. The wait allows for a compiler. */
const FIRST_POLL_WITHIN_MS = 120_000;
const PATIENCE_MS = 5_000;
const PROGRESS_EVERY_MS = 2_000;

/** `shiftboss replay`. Resolves to whether something was replayed, and all of it passed. */
export async function replay(command: string[], options: ReplayOptions): Promise<boolean> {
  // The worker is in a process group of its own, which only our exit ends.
  for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP'] as const)
    process.once(signal, () => process.exit(128 + constants.signals[signal]));
  const mostBytes = options.maxHistoryMib << 20;
  if (options.file) {
    const runs = await runsInFiles(options.file, mostBytes);
    return replayAndReport(command, runs, runs.length, options);
  }

  const selection = selectionOf(options);
  const server = new ServerRuns(endpointOf(options), await credentialsOf(options), {
    mostBytes,
    patienceMs: PATIENCE_MS,
  });
  try {
    const { runs, total } = await server.choose(selection, options.maxWorkflows).catch((error: unknown) => {
      throw new Error(
        `cannot list the workflows of namespace ${options.namespace} at ${options.address}: ${messageOf(error)}`,
      );
    });
    if (runs.length === 0) throw new Error(`nothing was replayed, because ${whyNone(options)}`);
    return await replayAndReport(command, runs, total, options);
  } finally {
    server.close();
  }
}

function selectionOf({ deployment, build, query }: ReplayOptions): WorkflowSelection {
  if (deployment && build) return { version: { deploymentName: deployment, buildID: build }, state: 'open', query };
  if (deployment) return { deploymentName: deployment, behavior: 'AutoUpgrade', state: 'open', query };
  if (build) throw new Error('--build needs --deployment, since a build ID is unique only within one');
  if (!query) throw new Error('say which workflows to replay, with --deployment, --query or --file');
  return { query };
}

function whyNone({ deployment, build, query }: ReplayOptions): string {
  if (query) return 'no workflow matches --query';
  if (build) return `build ${build} of deployment ${deployment} has no open workflow`;
  return `deployment ${deployment} has no open auto-upgrade workflow. Its name is NAMESPACE/NAME, and --build takes pinned workflows too`;
}

async function replayAndReport(
  command: string[],
  runs: Run[],
  selected: number,
  options: ReplayOptions,
): Promise<boolean> {
  const { checked, sdk } = await replayOn(command, runs, options);
  const failed = checked.filter(isFailure);
  if (options.baseline && failed.length > 0) {
    warn('Trying those that failed on the baseline');
    const onBaseline = await replayOn(
      ['sh', '-c', options.baseline],
      failed.map(({ run }) => run),
      options,
    );
    const broken = new Set(onBaseline.checked.filter(isFailure).map(({ run }) => run));
    for (const one of failed) if (broken.has(one.run)) one.cause = 'brokenAlready';
  }
  const report = reportOf(checked, { selected, sdk, withText: options.showFailures });
  process.stdout.write(options.output ? renderData(report, options.output) : renderReport(report, wantsColour()));
  return report.passed;
}

/** Starts a worker against a stand-in of its own, replays the runs on it, and stops it. */
async function replayOn(command: string[], runs: Run[], options: ReplayOptions) {
  const standIn = new StandIn();
  const env = workerEnvironment(process.env, await standIn.listen(0), {
    [ENV.namespace]: options.namespace,
    [ENV.deploymentName]: options.deployment ?? (process.env[ENV.deploymentName] || 'replay'),
    [ENV.buildID]: process.env[ENV.buildID] || 'replay',
  });
  warn(`Starting the worker, to replay ${counted(runs.length, 'workflow')}`);
  const worker = startWorker(command, env, options.showFailures ? warn : () => {});
  const outOfTime = new AbortController();
  const deadline = options.timeout > 0 ? setTimeout(() => outOfTime.abort(), options.timeout) : undefined;
  const signal = AbortSignal.any([worker.ended, outOfTime.signal]);
  const checked: Checked[] = [];
  const progress = setInterval(
    () => checked.length > 0 && warn(`Replayed ${checked.length} of ${runs.length}`),
    PROGRESS_EVERY_MS,
  );
  try {
    await awaitFirstPoll(standIn, worker, signal);
    await checkRuns(standIn, runs, signal, (one) => void checked.push(one));
    if (worker.ended.aborted)
      warn(`The worker ${worker.ended.reason}${refusalsOf(standIn)}. --show-failures prints its output`);
    else if (signal.aborted) warn(`The time of ${formatDuration(options.timeout)} ran out. Raise --timeout`);
    return { checked, sdk: standIn.sdk };
  } finally {
    clearTimeout(deadline);
    clearInterval(progress);
    standIn.close();
    await worker.stop();
  }
}

async function awaitFirstPoll(standIn: StandIn, worker: WorkerProcess, signal: AbortSignal): Promise<void> {
  const until = Date.now() + FIRST_POLL_WITHIN_MS;
  if (
    await waitFor(
      () => standIn.lastNewQueueAt !== undefined,
      () => signal.aborted || Date.now() > until,
    )
  )
    return;
  // It has been given no history yet, so its output holds none.
  for (const line of worker.lastLines) warn(`  ${line}`);
  const what = worker.ended.aborted ? `${worker.ended.reason} before it polled` : 'did not poll in time';
  throw new Error(
    `the worker ${what}${refusalsOf(standIn)}. It must connect to TEMPORAL_ADDRESS, without TLS when TEMPORAL_TLS is false`,
  );
}
