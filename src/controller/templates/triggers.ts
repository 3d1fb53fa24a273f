import { ANNOTATION } from '../../api/names.ts';
import type { WorkerDeployment } from '../../api/worker-deployment.ts';
import { controllerOf, isTerminating } from '../../kube/objects.ts';
import { reportedEntries } from '../../model/builds.ts';
import { type Deployment, wantedPods } from '../../model/deployments.ts';

/** All that templates read of their workers. Each pass lists copies, so pods that come and go must not cause one. */
export function templateInputs(object: WorkerDeployment | undefined, deployments: Deployment[]): string {
  const { uid, generation, finalizers } = object?.metadata ?? {};
  return JSON.stringify([
    [uid, generation, finalizers, object?.status?.targetVersion?.buildID, object?.status?.rollout?.aborted],
    reportedEntries(object?.status).map(({ buildID, status, pinnedWorkflows }) => [buildID, status, !!pinnedWorkflows]),
    deployments.map((deployment) => [
      deployment.metadata.uid,
      controllerOf(deployment)?.uid,
      isTerminating(deployment),
      wantedPods(deployment) === 0,
      deployment.metadata.annotations?.[ANNOTATION.scaledDown],
    ]),
  ]);
}
