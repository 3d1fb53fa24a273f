// Times `shiftboss replay` on 200 histories of about 100 events, and measures the checker's memory on large ones.
import { spawn } from 'node:child_process';
import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { setTimeout as delay } from 'node:timers/promises';
import { JOB_VARIABLE, RESULT_VARIABLE, type ReplayJob } from '../src/model/replay-job.ts';
import { forEachAtOnce } from '../src/support/concurrency.ts';
import { eventually } from '../test/support/eventually.ts';
import { replayScene } from '../test/support/replay-scene.ts';
import { startTemporalAlone } from '../test/support/temporal-alone.ts';

const HISTORIES = 200;
const EVENTS = 100;
const PORT = 19_500;
const QUEUE = 'bench';

const temporal = await startTemporalAlone();
try {
  const scene = await replayScene(temporal, 'python', QUEUE);

  /** Signals that the workflow does not handle make its history longer, and each is taken in by a task. */
  const grow = async (workflowId: string, signals: number, bytes: number) => {
    const handle = await scene.order(workflowId, 'waiting');
    for (let sent = 0; sent < signals; sent++) await handle.signal('note', randomBytes(bytes));
    await handle.signal('go');
    const isIdle = async () => !(await handle.describe()).raw.pendingWorkflowTask;
    await eventually('its last task', isIdle);
    return (await handle.describe()).historyLength;
  };
  const lengths: number[] = [];
  await forEachAtOnce(
    [...Array(HISTORIES).keys()],
    8,
    async (index) => void lengths.push(await grow(`small/${index}`, EVENTS / 3, 200)),
  );
  // As many as the checker holds at once.
  for (const index of [1, 2, 3, 4]) await grow(`large/${index}`, 20, 520_000);
  await grow('huge/1', 60, 520_000);
  await scene.stopFirstBuild();

  /** Runs the checker as a pod does, and starts the worker once that listens. */
  const check = async (idPrefix: string) => {
    const job: ReplayJob = {
      port: PORT,
      queues: [QUEUE],
      selections: [{ idPrefix }],
      most: HISTORIES,
      timeoutMs: 300_000,
    };
    const resultFile = join(temporal.directory, 'result.json');
    const env = {
      TEMPORAL_ADDRESS: temporal.address,
      [JOB_VARIABLE]: JSON.stringify(job),
      [RESULT_VARIABLE]: resultFile,
    };
    const checker = spawn(process.execPath, [resolve('dist/shiftboss.js'), 'replay-checker'], {
      env,
      stdio: 'inherit',
    });
    await delay(1_500);
    const startedAt = Date.now();
    const worker = scene.startWorker({ TEMPORAL_ADDRESS: `127.0.0.1:${PORT}` });
    let peak = '';
    const sampling = setInterval(() => {
      peak = /VmHWM:\s*(\d+)/.exec(readFileSync(`/proc/${checker.pid}/status`, 'utf8'))?.[1] ?? peak;
    }, 20);
    await once(checker, 'exit');
    clearInterval(sampling);
    const seconds = ((Date.now() - startedAt) / 1000).toFixed(1);
    await worker.stop(0);
    console.log(
      `${idPrefix} ${seconds} s from the worker's start, ${Math.round(Number(peak) / 1024)} MiB at most: ${readFileSync(resultFile, 'utf8')}`,
    );
  };
  console.log(
    `Node ${process.version}. The small histories have ${Math.round(lengths.reduce((a, b) => a + b) / HISTORIES)} events on average`,
  );
  for (const idPrefix of ['small/', 'large/', 'huge/']) await check(idPrefix);
} finally {
  await temporal.stop();
}
