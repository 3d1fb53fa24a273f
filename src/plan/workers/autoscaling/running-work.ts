import { sumOf } from '../../../model/deployments.ts';
import type { Fault, Heartbeat, QueueLoad } from '../../../temporal/model.ts';
import { MOST_WORKFLOWS_INSPECTED } from '../../../temporal/workflows/model.ts';
import type { Context } from '../../core/context.ts';
import type { AskOptions } from '../../core/facts.ts';
import { leftBehindUntil } from '../../retirement/workflow-move.ts';
import type { Workload } from '../workload.ts';

const RECHECK_MS = 16_000;

export interface Evidence {
  queues: QueueLoad[];
  /** Since when no task has been dispatched. */
  quietSince: number | undefined;
  windowMs: number;
}

/**
 * Why an old build must not lose a pod now, or undefined when nothing is running on it. A ReplicaSet picks its own
 * victims, so any task on any pod counts, and so does not knowing. An older look may hold it, but only a fresh one frees it.
 */
export function runningWork(context: Context, workload: Workload, evidence: Evidence): string | undefined {
  const everyMs = Math.min(RECHECK_MS, evidence.windowMs);
  return look(context, workload, evidence, { everyMs }) ?? look(context, workload, evidence, {});
}

const whyNot = (fault: Fault | undefined) => (fault ? `: ${fault.message}` : ' yet');

function look(context: Context, workload: Workload, evidence: Evidence, options: AskOptions): string | undefined {
  const { facts, now } = context;
  const { version, fate } = workload;
  const { buildID } = version;
  const { known, value: heartbeats = [], fault } = facts.ask('heartbeats', { buildID }, options);
  // Credentials that may never list workers leave the other signal.
  if (!known && fault?.kind !== 'denied') return `its workers cannot be asked${whyNot(fault)}`;
  if (heartbeats.some(({ runningTasks }) => runningTasks > 0)) return 'a worker reports a running activity';

  const few = (fate.pinned ?? 0) <= MOST_WORKFLOWS_INSPECTED;
  const asked = few ? facts.ask('atWork', { buildID }, options) : undefined;
  if (asked && !asked.known) return `its workflows cannot be inspected${whyNot(asked.fault)}`;
  if (asked?.value?.workflowID) return `workflow ${asked.value.workflowID} has a task running`;
  const moved = now < (leftBehindUntil(context, version) ?? 0);
  if ((asked?.value && !moved) || showIdle(heartbeats, workload, evidence)) return undefined;
  const doubt = moved ? 'workflows were moved away from it' : `it has over ${MOST_WORKFLOWS_INSPECTED} workflows`;
  return `${doubt}, and not every worker has sent a heartbeat since its last task`;
}

/** A heartbeat with no running task proves nothing about a task that came after it, or about a silent pod. */
function showIdle(heartbeats: Heartbeat[], { version }: Workload, { queues, quietSince }: Evidence): boolean {
  if (quietSince === undefined || heartbeats.some(({ at }) => at < quietSince)) return false;
  const processes = new Set(heartbeats.map(({ process }) => process));
  const covered = queues.every(({ name }) => heartbeats.some(({ taskQueue }) => taskQueue === name));
  return covered && processes.size >= sumOf(version.deployments, 'readyReplicas');
}
