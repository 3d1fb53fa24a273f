import { writeFile } from 'node:fs/promises';
import {
  faultyResult,
  JOB_VARIABLE,
  RESULT_VARIABLE,
  type ReplayJob,
  type ReplayResult,
  writeResult,
} from '../model/replay-job.ts';
import { isFailure, resultOf } from '../model/replay-outcome.ts';
import { messageOf } from '../support/errors.ts';
import { printable } from '../support/text.ts';
import type { VersionName } from '../temporal/model.ts';
import { IN_SERVICE, stuckOn } from '../temporal/workflows/model.ts';
import { distinct } from '../temporal/workflows/reader.ts';
import { credentialsOf, endpointOf } from './access.ts';
import {
  type Checked,
  checkRun,
  checkRuns,
  hasSettled,
  LATE_QUEUE_MS,
  type Run,
  refusalsOf,
  waitFor,
} from './check.ts';
import { type AccessOptions, DEFAULT_HISTORY_MIB } from './options.ts';
import { ServerRuns } from './server-runs.ts';
import { StandIn } from './stand-in.ts';

// The second container of a throwaway pod. It prints nothing, and its result holds no text of a history or a failure.

/** A worker that ignores TEMPORAL_ADDRESS should not run for long. The wait allows for the pull of its image. */
const FIRST_POLL_WITHIN_MS = 180_000;
const MOST_REPLAYS_BEFORE_MOVE = 3;
/** The rest have only their run IDs, so that more of them fit and can be tried on the baseline. */
const FAILURES_IN_FULL = 3;
/** A restart of a frontend must not decide a rollout. */
const PATIENCE_MS = 60_000;

export async function runChecker(options: AccessOptions): Promise<void> {
  const job = JSON.parse(process.env[JOB_VARIABLE] ?? '') as ReplayJob;
  const result = await runJob(job, options).catch((error) =>
    faultyResult(`the checker failed: ${printable(messageOf(error), 300)}`),
  );
  await writeFile(process.env[RESULT_VARIABLE] ?? '', writeResult(result));
}

async function runJob(job: ReplayJob, options: AccessOptions): Promise<ReplayResult> {
  const standIn = new StandIn();
  await standIn.listen(job.port);
  const outOfTime = AbortSignal.timeout(job.timeoutMs);
  const until = Date.now() + FIRST_POLL_WITHIN_MS;
  if (
    !(await waitFor(
      () => hasSettled(standIn, 0),
      () => outOfTime.aborted || Date.now() > until,
    ))
  )
    return faultyResult(
      `the throwaway worker did not poll${refusalsOf(standIn)}. It must connect to TEMPORAL_ADDRESS, without TLS when TEMPORAL_TLS is false`,
    );
  await waitFor(
    () => job.queues.every((queue) => standIn.queues.has(queue)),
    () => hasSettled(standIn, LATE_QUEUE_MS) || outOfTime.aborted,
  );

  const queues = job.queues.filter((queue) => standIn.queues.has(queue));
  const server = new ServerRuns(endpointOf(options), await credentialsOf(options), {
    mostBytes: DEFAULT_HISTORY_MIB << 20,
    patienceMs: PATIENCE_MS,
  });
  const { runs, selected } = await chooseRuns(server, job, queues);
  const checked: Checked[] = [];
  await checkRuns(standIn, runs, outOfTime, async (one) => {
    const { run, cause, eventID } = job.moveTo
      ? await move(one, job.moveTo, { server, standIn, signal: outOfTime })
      : one;
    checked.push({ run, cause, eventID });
  });

  const causes: Record<string, number> = {};
  for (const { cause } of checked) causes[cause] = (causes[cause] ?? 0) + 1;
  const polled = queues.map((queue) => job.queues.indexOf(queue));
  const fault = outOfTime.aborted ? 'the time ran out. Raise rollout.replay.timeout' : undefined;
  return { fault, polled, selected, causes, failures: failuresAmong(checked) };
}

async function chooseRuns(server: ServerRuns, { selections, most, onlyStuck }: ReplayJob, queues: string[]) {
  const chosen: Run[][] = [];
  let selected = 0;
  for (const selection of queues.length > 0 ? selections : []) {
    const { runs, total } = await server.choose({ ...selection, queues }, most);
    chosen.push(runs);
    selected += total;
  }
  const runs = distinct(inTurn(chosen)).slice(0, most);
  if (!onlyStuck) return { runs, selected };
  const stuck = (await server.reader.inspect(runs)).filter((inspection) => stuckOn(inspection, IN_SERVICE));
  const stuckIDs = new Set(stuck.map(({ runID }) => runID));
  return { runs: runs.filter(({ runID }) => stuckIDs.has(runID)), selected: stuck.length };
}

/** The first of each list, then the second of each, and so on. */
function inTurn<T>(lists: T[][]): T[] {
  return lists
    .flatMap((list) => list.map((item, turn) => ({ item, turn })))
    .sort((a, b) => a.turn - b.turn)
    .map(({ item }) => item);
}

/** A run can advance between its replay and its move, and is then replayed again. */
async function move(
  first: Checked,
  to: VersionName,
  { server, standIn, signal }: { server: ServerRuns; standIn: StandIn; signal: AbortSignal },
): Promise<Checked> {
  const { run } = first;
  let checked = first;
  for (let replays = 1; resultOf(checked) === 'Compatible'; replays++) {
    const history = await run.history();
    if (!Array.isArray(history)) return { run, ...history };
    if (history.length === checked.length)
      return server.gateway.repin(run, to).then(
        () => checked,
        () => ({ run, cause: 'notMoved' }),
      );
    if (replays === MOST_REPLAYS_BEFORE_MOVE) return { run, cause: 'advanced' };
    checked = { run, ...(await checkRun(standIn, run, signal)) };
  }
  return checked;
}

/** Each type in turn, so that what is cut off at the end is more of the same. */
function failuresAmong(checked: Checked[]): ReplayResult['failures'] {
  const failed = checked.filter(isFailure).sort((a, b) => Number(!!b.eventID) - Number(!!a.eventID));
  const byType = [...new Set(failed.map(({ run }) => run.type))].map((type) =>
    failed.filter(({ run }) => run.type === type),
  );
  return inTurn(byType).map(({ run: { type, workflowID, runID }, cause, eventID }, index) =>
    index < FAILURES_IN_FULL
      ? { runID, cause, eventID, workflowType: printable(type, 100), workflowID: printable(workflowID, 200) }
      : { runID, cause },
  );
}
