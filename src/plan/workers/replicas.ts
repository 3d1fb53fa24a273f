import { ANNOTATION } from '../../api/names.ts';
import { groupOf, isAsleep, wantedPods } from '../../model/deployments.ts';
import { scalerOf } from '../core/attachments.ts';
import type { Context } from '../core/context.ts';
import { needsWorkers, recentCount } from '../retirement/sunset.ts';
import type { Workload } from './workload.ts';

/** How many pods a Deployment should have. Undefined leaves the count to whoever owns it. */
export function replicasFor(context: Context, workload: Workload): number | undefined {
  const { fate, group, deployment } = workload;
  const atZero = deployment !== undefined && wantedPods(deployment) === 0;
  if (needsWorkers(fate) && isLeftToScaler(context, workload)) return undefined;
  switch (fate.workers) {
    case 'serve':
      return group?.replicas ?? (atZero && mustWake(context, workload) ? 1 : undefined);
    case 'drain':
      if (group?.replicas === undefined) return atZero && !mayWantNoPods(context) ? 1 : undefined;
      return group.drainingReplicas ?? (atZero || !deployment ? group.replicas : undefined);
    case 'scaleDown':
      return 0;
    case 'leave':
    case 'delete':
      return undefined;
  }
}

/** An autoscaler from a template wins over `replicas`, unless that is 0. It cannot be relied on to start what we stopped. */
function isLeftToScaler({ snapshot }: Context, { version, group, deployment }: Workload): boolean {
  const scaler = deployment && scalerOf(snapshot, version.buildID, groupOf(deployment))?.scaler;
  if (!scaler || group?.replicas === 0) return false;
  return wantedPods(deployment) > 0 || (scaler.toZero && !deployment.metadata.annotations?.[ANNOTATION.scaledDown]);
}

/** An autoscaler may take an idle current build to zero. It cannot wake one that has to register, or that we stopped. */
function mustWake(context: Context, { version, deployment }: Workload): boolean {
  if (deployment && isAsleep(deployment)) return true;
  if (mayWantNoPods(context)) return false;
  if (version.status !== 'Current' || deployment?.metadata.annotations?.[ANNOTATION.scaledDown]) return true;
  return (recentCount(context, version).value ?? 0) > 0;
}

/** An invalid spec has no groups, but may well say `replicas: 0`. */
function mayWantNoPods({ desired, snapshot }: Context): boolean {
  if (desired) return false;
  const { spec } = snapshot.object;
  const holders = [spec, spec?.deployment, ...(spec?.workerGroups?.map(({ deployment }) => deployment) ?? [])];
  return holders.some((holder) => holder?.replicas === 0);
}
