import type { Autoscaling, Group } from '../../../api/desired.ts';
import { hasScalerTemplate } from '../../core/attachments.ts';
import type { Context } from '../../core/context.ts';

/** The group's `autoscaling`, while it is ours to apply. Two autoscalers would fight, and pods that are let go must be awake. */
export function autoscalingOf({ snapshot, isLettingGo }: Context, group: Group | undefined): Autoscaling | undefined {
  return group && !isLettingGo && !hasScalerTemplate(snapshot, group.name) ? group.autoscaling : undefined;
}

export const NO_BACKLOG_BY_BUILD = "Temporal before 1.30 does not report a build's own backlog";

export const AUTOSCALING_STANDS_DOWN = `autoscaling keeps the pods as they are and puts no build to sleep, because ${NO_BACKLOG_BY_BUILD}`;
