import type { Desired } from '../api/desired.ts';
import { ANNOTATION } from '../api/names.ts';
import { counted } from '../support/text.ts';
import { refTo } from './actions.ts';
import { hasScalerTemplate } from './attachments.ts';
import type { Context } from './context.ts';
import { groupOf, wantedPods } from './pods.ts';
import type { Version } from './versions.ts';

/**
 * An autoscaler sizes a build for the traffic that it has, which before a move is too little. So each group that has
 * one is raised to its coming share, once, and then left to the scaler. Returns how many pods are still to come.
 */
export function planHeadroom(context: Context, target: Version, desired: Desired, percentage: number): number {
  const startedAt = context.rollout.startedAt ?? '';
  let missing = 0;
  for (const deployment of target.deployments) {
    const group = desired.groups.find(({ name }) => name === groupOf(deployment));
    const serving = context.current?.deployments.find((other) => groupOf(other) === groupOf(deployment));
    const scaled =
      group &&
      (group.replicas === undefined || (group.replicas > 0 && hasScalerTemplate(context.snapshot, group.name)));
    if (!scaled || !serving) continue;

    const [sizedIn, sizedFor, earlierFleet] = deployment.metadata.annotations?.[ANNOTATION.sizedFor]?.split(' ') ?? [];
    // The current build shrinks as its traffic leaves, so the largest that it has been in this rollout is the measure.
    const fleet = Math.max(wantedPods(serving), (sizedIn === startedAt && Number(earlierFleet)) || 0);
    if (fleet <= 1) continue;
    const [share, present] = [Math.ceil((fleet * percentage) / 100), wantedPods(deployment)];
    const sized = sizedIn === startedAt && sizedFor === `${percentage}%`;
    missing += Math.max((sized ? Math.min(share, present) : share) - (deployment.status?.availableReplicas ?? 0), 0);
    if (sized) continue;

    const raise = share > present;
    context.act({
      kind: 'updateDeployment',
      ref: refTo(deployment),
      change: {
        annotations: { [ANNOTATION.sizedFor]: `${startedAt} ${percentage}% ${fleet}` },
        spec: raise ? { replicas: share } : {},
      },
      why: `size Deployment ${deployment.metadata.name} for ${percentage}% of the traffic: ${counted(share, 'pod')}`,
      event: raise ? 'DeploymentScaled' : undefined,
    });
  }
  return missing;
}
