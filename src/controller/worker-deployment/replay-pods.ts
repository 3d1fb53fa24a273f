import { REPLAY_LABEL } from '../../api/names.ts';
import type { KubeClient } from '../../kube/client.ts';
import { controllerOf, isTerminating, type StoredMeta } from '../../kube/objects.ts';
import { pods } from '../../kube/resources.ts';
import { CHECKER, readResult } from '../../model/replay-job.ts';
import type { ReplayPodFacts } from '../../plan/core/facts.ts';
import { nameLabelValue } from '../../render/names.ts';
import { troubleOf } from './pod-trouble.ts';

/** The throwaway pods of one WorkerDeployment. */
export async function listReplayPods(kube: KubeClient, { namespace, name }: StoredMeta): Promise<ReplayPodFacts[]> {
  const { items } = await kube.list(pods, { namespace, labelSelector: `${REPLAY_LABEL}=${nameLabelValue(name)}` });
  return items
    .filter((pod) => (controllerOf(pod)?.name ?? name) === name)
    .map((pod) => {
      const ending = pod.status?.containerStatuses?.find((container) => container.name === CHECKER)?.state?.terminated;
      // A checker that is killed has reached no verdict.
      const result = ending?.exitCode === 0 ? readResult(ending.message) : undefined;
      const isDead = !result && pod.status?.phase === 'Failed';
      return { name: pod.metadata.name, result, trouble: troubleOf(pod), isDead, isLeaving: isTerminating(pod) };
    });
}
