import type { Autoscaling, Group } from '../../api/desired.ts';
import { hasScalerTemplate } from '../attachments.ts';
import type { Context } from '../context.ts';

/** The group's `autoscaling`, while it is ours to apply. Two autoscalers would fight, and pods that are let go must be awake. */
export function autoscalingOf({ snapshot, isLettingGo }: Context, group: Group | undefined): Autoscaling | undefined {
  return group && !isLettingGo && !hasScalerTemplate(snapshot, group.name) ? group.autoscaling : undefined;
}
