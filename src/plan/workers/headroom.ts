import type { Desired } from '../../api/desired.ts';
import { ANNOTATION } from '../../api/names.ts';
import { type Deployment, groupOf, wantedPods } from '../../model/deployments.ts';
import { counted } from '../../support/text.ts';
import { refTo } from '../core/actions.ts';
import { hasScalerTemplate } from '../core/attachments.ts';
import type { Context } from '../core/context.ts';
import type { Version } from '../core/versions.ts';
import { autoscalingOf } from './autoscaling/policy.ts';

// An autoscaler sizes a build for the traffic that it has, which before a move is too little.

/** One Deployment's part in the pods that a move needs. */
export interface Share {
  deployment: Deployment;
  /** How many pods we asked for, or fewer if its autoscaler has lowered the count since. */
  pods: number;
}

/** Raises each autoscaled group to its coming share, once, and then leaves it to the scaler. */
export function planHeadroom(context: Context, target: Version, desired: Desired, percentage: number): Share[] {
  const startedAt = context.rollout.startedAt ?? '';
  const shares: Share[] = [];
  for (const deployment of target.deployments.filter((each) => isAutoscaled(context, desired, each))) {
    const last = lastSizing(deployment);
    // The current build shrinks as its traffic leaves, so the largest that it has been in this rollout is the measure.
    const fleet = Math.max(servingPods(context, target, deployment), last.startedAt === startedAt ? last.fleet : 0);
    if (fleet <= 1) continue;
    const share = Math.min(Math.ceil((fleet * percentage) / 100), mostPods(context, deployment));
    const sized = last.startedAt === startedAt && last.share === `${percentage}%`;
    shares.push({ deployment, pods: sized ? Math.min(share, wantedPods(deployment)) : share });
    if (!sized)
      planSizing(context, deployment, share, percentage, {
        [ANNOTATION.sizedFor]: `${startedAt} ${percentage}% ${fleet}`,
      });
  }
  return shares;
}

/** When a ramp is cleared, the current build gets its traffic back at once, and so the pods that it had for it. */
export function planHeadroomForReturn(context: Context, ramping: Version): void {
  const { current, desired } = context;
  for (const deployment of current?.deployments ?? []) {
    const canary = ramping.deployments.find((other) => groupOf(other) === groupOf(deployment));
    const fleet = Math.min(canary ? lastSizing(canary).fleet : 0, mostPods(context, deployment));
    if (desired && isAutoscaled(context, desired, deployment) && fleet > wantedPods(deployment))
      planSizing(context, deployment, fleet, 100);
  }
}

/** The pods that a build was raised to for traffic that has not come yet. Until it does, they look idle. */
export function awaitedShare({ wanted, rollout, temporal }: Context, version: Version, deployment: Deployment): number {
  const { startedAt, share = '', fleet } = lastSizing(deployment);
  const percentage = Number.parseFloat(share);
  const has = version.status === 'Ramping' ? (temporal?.routing.ramp?.percentage ?? 0) : 0;
  const awaited =
    version === wanted && version.status !== 'Current' && startedAt === rollout.startedAt && percentage > has;
  return awaited ? Math.ceil((fleet * percentage) / 100) : 0;
}

function mostPods(context: Context, deployment: Deployment): number {
  const group = context.desired?.groups.find(({ name }) => name === groupOf(deployment));
  return autoscalingOf(context, group)?.maxReplicas ?? Infinity;
}

export function isAutoscaled({ snapshot }: Context, { groups }: Desired, deployment: Deployment): boolean {
  const group = groups.find(({ name }) => name === groupOf(deployment));
  return !!group && (group.replicas === undefined || (group.replicas > 0 && hasScalerTemplate(snapshot, group.name)));
}

function servingPods({ current, target }: Context, version: Version, deployment: Deployment): number {
  const serving = current?.deployments ?? [];
  const sameGroup = serving.find((other) => groupOf(other) === groupOf(deployment));
  if (sameGroup || version === target) return sameGroup ? wantedPods(sameGroup) : 0;
  // An undo can bring back groups that the spec no longer sizes. They share out the pods that serve now.
  return Math.ceil(serving.reduce((sum, other) => sum + wantedPods(other), 0) / version.deployments.length);
}

function lastSizing({ metadata }: Deployment) {
  const [startedAt, share, fleet] = metadata.annotations?.[ANNOTATION.sizedFor]?.split(' ') ?? [];
  return { startedAt, share, fleet: Number(fleet) || 0 };
}

function planSizing(
  context: Context,
  deployment: Deployment,
  pods: number,
  percentage: number,
  annotations?: Record<string, string>,
): void {
  const raise = pods > wantedPods(deployment);
  context.act({
    kind: 'updateDeployment',
    ref: refTo(deployment),
    change: { annotations, spec: raise ? { replicas: pods } : {} },
    why: `size Deployment ${deployment.metadata.name} for ${percentage}% of the traffic: ${counted(pods, 'pod')}`,
    event: raise ? 'DeploymentScaled' : undefined,
  });
}
