import type { Client } from '@temporalio/client';
import { readHistory, type Trace, traceOf } from './histories.ts';
import type { Journal } from './journal.ts';
import { type Stop, violationsOf } from './judge.ts';
import { persist } from './patience.ts';
import type { Story } from './story.ts';

/** Judges every start by its history, and adds what is wrong to the journal. Resolves to the figures of the run. */
export async function audit(
  { traffic, operator, shippedAt, injected }: Story,
  { witness, stops, journal }: { witness: Client; stops: Stop[]; journal: Journal },
  signal: AbortSignal,
): Promise<Record<string, number>> {
  const traces: Trace[] = [];
  let unansweredButStarted = 0;
  for (const start of traffic.starts) {
    const { workflowId } = start;
    const events = await persist(`the history of ${workflowId}`, signal, () => readHistory(witness, workflowId));
    const trace = events && traceOf(events);
    if (trace) traces.push(trace);
    if (trace && !start.acknowledged) unansweredButStarted++;
    for (const violation of violationsOf(start, trace, { rejected: operator.rejected, stops })) {
      journal.violations.push(`workflow ${workflowId}: ${violation}`);
      journal.histories[workflowId] = events;
    }
  }
  const spans = traces.map(
    ({ tasks, completedAt = Infinity }) =>
      shippedAt.filter((at) => at > (tasks[0]?.at ?? Infinity) && at < completedAt).length,
  );
  const waits = traces.flatMap(({ dueAt, completedAt }) => (completedAt ? completedAt - dueAt : []));
  return {
    Rollouts: shippedAt.length,
    'Builds stopped by their gate': operator.rejected.size,
    Faults: injected.length,
    'Starts sent': traffic.starts.length,
    'Starts that failed, and made no workflow': traffic.starts.length - traces.length,
    'Starts whose reply was lost, and made one': unansweredButStarted,
    'Workflows started': traces.length,
    'Workflows completed': traces.filter(({ completedAt }) => completedAt).length,
    'Workflows open across two rollouts or more': spans.filter((span) => span >= 2).length,
    'Most rollouts that one was open across': largest(spans),
    'Longest from a start or release to the end, in seconds': Math.round(largest(waits) / 1000),
    'Tasks checked': traces.reduce((sum, { tasks }) => sum + tasks.length, 0),
    'Builds that ran workflows': new Set(traces.flatMap(({ tasks }) => tasks[0]?.build ?? [])).size,
  };
}

const largest = (numbers: number[]) => numbers.reduce((most, number) => Math.max(most, number), 0);
