import type { Condition } from '../api/fields.ts';
import type { WorkerDeployment } from '../api/worker-deployment.ts';
import type { WorkerDeploymentStatus } from '../api/worker-deployment-status.ts';
import { isTerminating, type KubeObject } from '../kube/objects.ts';
import { LONGEST_MESSAGE, nextCondition } from '../model/conditions.ts';
import { printable } from '../support/text.ts';

type Reporting = KubeObject & { status?: { conditions?: Condition[] } };
interface Cause {
  reason: string;
  message: string;
}

/** The object's conditions, with those named in `wanted` set for one cause. */
export function conditionsWith(
  { metadata, status }: Reporting,
  wanted: Record<string, Condition['status']>,
  { reason, message }: Cause,
  now: number,
): Condition[] {
  const present = status?.conditions ?? [];
  const set = Object.entries(wanted).map(([type, holds]) => {
    const same = present.find((found) => found.type === type && found.status === holds && found.reason === reason);
    return nextCondition({ type, status: holds, reason, message }, same, { generation: metadata.generation, now });
  });
  return [...set, ...present.filter(({ type }) => !Object.hasOwn(wanted, type))];
}

/** Of a WorkerDeployment that cannot take over from its TemporalWorkerDeployment. */
export function blockedStatus(object: WorkerDeployment, cause: Cause, now: number): WorkerDeploymentStatus {
  const wanted = { Ready: 'False', Progressing: 'False', Reconciling: 'False', Stalled: 'True' } as const;
  return {
    ...object.status,
    observedGeneration: object.metadata.generation,
    phase: isTerminating(object) ? 'Deleting' : 'Degraded',
    message: printable(cause.message, LONGEST_MESSAGE),
    conditions: conditionsWith(object, wanted, cause, now),
  };
}
