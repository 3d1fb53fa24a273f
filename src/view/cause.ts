import type { WorkerDeploymentStatus } from '../api/worker-deployment-status.ts';
import { conditionOf } from '../model/conditions.ts';
import { describeFailure } from '../model/culprit.ts';
import { targetGetsTraffic } from './traffic.ts';

/** What is going on, for a glance. */
export interface Cause {
  sentence: string;
  /** The rest of the controller's message, or all of it when the sentence is not taken from it. */
  more?: string;
  /** Whether `more` only repeats what the view has elsewhere. */
  isRepetition?: boolean;
}

export function causeOf(status: WorkerDeploymentStatus): Cause {
  const { message = 'the controller has not seen this object' } = status;
  const rollback = describeRollback(status);
  // What follows "Also" is trouble with other builds.
  if (rollback) return { sentence: rollback, more: message, isRepetition: !message.includes('. Also, ') };
  const end = message.search(/\. [A-Z]/);
  return end < 0 ? { sentence: message } : { sentence: message.slice(0, end), more: message.slice(end + 2) };
}

/** The message of an automatic rollback begins with its statistics, and what broke comes late in it. */
function describeRollback(status: WorkerDeploymentStatus): string | undefined {
  const { targetVersion: target, rollout } = status;
  const culprit = rollout?.aborted?.by === 'Analysis' ? rollout.analysis?.culprit : undefined;
  const isShown = conditionOf(status, 'Progressing')?.reason === 'RolloutAborted';
  if (!culprit || !target || !isShown || targetGetsTraffic(status)) return undefined;
  return `build ${target.buildID} was rolled back, because ${describeFailure(culprit)}`;
}
