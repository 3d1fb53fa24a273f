import { setTimeout as delay } from 'node:timers/promises';
import { isFailure, type Outcome } from '../model/replay-outcome.ts';
import { forEachAtOnce } from '../support/concurrency.ts';
import { listed } from '../support/text.ts';
import type { Execution } from '../temporal/workflows/model.ts';
import { readFencedAnswer, readQueryAnswer } from './answers.ts';
import { fencedTask, type HistoryEvent, type Probe, queryInPlaceOf, queryOfLastTask } from './probes.ts';
import type { StandIn } from './stand-in.ts';

const AT_ONCE = 4;
const ANSWER_WITHIN_MS = 60_000;
/** One process can hold several workers, which start one after another. */
export const LATE_QUEUE_MS = 10_000;

/** A workflow run, and the way to its history. */
export interface Run extends Execution {
  type: string;
  taskQueue: string;
  /** Never rejects. Where there is no history to be had, it resolves to why. */
  history(): Promise<HistoryEvent[] | Outcome>;
}

export interface Checked extends Outcome {
  run: Run;
  /** How many events the history had. */
  length?: number;
}

/** Replays the runs on the stand-in's worker, which must have begun to poll. Once the signal aborts, the rest go unanswered. */
export async function checkRuns(
  standIn: StandIn,
  runs: Run[],
  signal: AbortSignal,
  onChecked: (checked: Checked) => void | Promise<void>,
) {
  const located = new Set<string>();
  await forEachAtOnce(runs, AT_ONCE, async (run) => {
    const checked: Checked = { run, ...(await checkRun(standIn, run, signal)) };
    // It takes several more probes, and one example of each type is enough.
    if (checked.cause === 'mismatch' && !checked.eventID && !located.has(run.type)) {
      located.add(run.type);
      checked.eventID = await locateMismatch(standIn, run, signal);
    }
    await onChecked(checked);
  });
}

/** Not every SDK names the event. This finds the first task that does not replay, and gives the event after it. */
async function locateMismatch(standIn: StandIn, run: Run, signal: AbortSignal): Promise<number | undefined> {
  const history = await run.history();
  if (!Array.isArray(history)) return undefined;
  const tasks = history.flatMap((event, index) => (event.workflowTaskCompletedEventAttributes ? index : []));
  let [first, last] = [0, tasks.length - 1];
  while (first < last) {
    const middle = Math.floor((first + last) / 2);
    const task = fencedTask(run, history.slice(0, tasks[middle + 1]));
    if (task && isFailure(await send(standIn, task, signal))) last = middle;
    else first = middle + 1;
  }
  // IDs count from 1.
  return signal.aborted ? undefined : Math.min((tasks[first] ?? 0) + 2, history.length);
}

export async function checkRun(standIn: StandIn, run: Run, signal: AbortSignal): Promise<Omit<Checked, 'run'>> {
  const isPolled = await waitFor(
    () => standIn.queues.has(run.taskQueue),
    () => hasSettled(standIn, LATE_QUEUE_MS) || signal.aborted,
  );
  if (signal.aborted) return { cause: 'noAnswer' };
  if (!isPolled) return { cause: 'notPolled' };
  const history = await run.history();
  if (!Array.isArray(history)) return history;
  const first = await replay(standIn, run, history, signal);
  // A deadlock detector can fire in a process that is starved of CPU.
  const outcome = first.cause === 'throws' ? await replay(standIn, run, history, signal) : first;
  return { ...outcome, length: history.length };
}

/** Whether the worker has polled, and no further queue for this long. */
export function hasSettled({ lastNewQueueAt }: StandIn, ms: number): boolean {
  return lastNewQueueAt !== undefined && Date.now() - lastNewQueueAt >= ms;
}

/** The calls that may be why a worker has ended, as the rest of a sentence. */
export function refusalsOf({ refused }: StandIn): string {
  return refused.length > 0 ? `, after it called ${listed(refused)}, which a replay does not serve` : '';
}

/** Resolves to whether it came about. */
export async function waitFor(holds: () => boolean, isHopeless: () => boolean): Promise<boolean> {
  while (!holds() && !isHopeless()) await delay(25);
  return holds();
}

/** The fenced task comes first: a query leaves the run in the worker's cache, and a task after it may go unanswered. */
async function replay(standIn: StandIn, run: Run, history: HistoryEvent[], signal: AbortSignal): Promise<Outcome> {
  const task = fencedTask(run, history);
  const outcome: Outcome = task ? await send(standIn, task, signal) : { cause: 'notBegun' };
  const query = queryOfLastTask(run, history);
  if (!query || !['replays', 'queryOnly', 'notBegun'].includes(outcome.cause)) return outcome;
  // A query that passes proves little, since Go compares no commands in one.
  const ofLastTask = await send(standIn, query, signal);
  return ofLastTask.cause === 'replays' ? outcome : ofLastTask;
}

async function send(standIn: StandIn, probe: Probe, signal: AbortSignal): Promise<Outcome> {
  const late = new AbortController();
  const timer = setTimeout(() => late.abort(), ANSWER_WITHIN_MS);
  const answer = await standIn.ask(probe, AbortSignal.any([signal, late.signal]));
  clearTimeout(timer);
  if (!answer) return { cause: 'noAnswer' };
  if (probe.fenceID === undefined) return readQueryAnswer(answer, probe.events.length);
  const outcome = readFencedAnswer(answer, probe.fenceID);
  if (outcome) return outcome;
  const lesser = await send(standIn, queryInPlaceOf(probe), signal);
  return lesser.cause === 'replays' ? { cause: 'queryOnly' } : lesser;
}
