import type { WorkerDeployment } from '../api/worker-deployment.ts';
import type { WorkerDeploymentStatus } from '../api/worker-deployment-status.ts';
import { isTerminating } from '../kube/objects.ts';
import { LONGEST_MESSAGE } from '../model/conditions.ts';
import { degraded } from '../plan/core/verdict.ts';
import { blocked } from '../plan/deletion/finalizers.ts';
import { printable } from '../support/text.ts';
import { conditionsFrom, fromVerdict } from './conditions.ts';

export const EXCEPTION_REASON = 'PlanGenerationFailed';

/** The last status, but for saying that a pass has thrown. `observedGeneration` stays, since the spec was not dealt with. */
export function statusAfterException(
  object: WorkerDeployment,
  cause: string,
  now: number,
): WorkerDeploymentStatus & { message: string } {
  const { status = {} } = object;
  const told = `the controller fails on this object, so it may make no progress: ${cause}. It keeps trying`;
  const message = printable(told, LONGEST_MESSAGE);
  // The conditions of Temporal's Go controller, and the lack of a phase, are how we know to keep its build ID.
  if (status.phase === undefined && status.conditions) return { ...status, message };
  const verdict = isTerminating(object) ? blocked(message) : degraded(EXCEPTION_REASON, message);
  return { ...status, phase: verdict.phase, message, conditions: conditionsFrom(fromVerdict(verdict), object, now) };
}
