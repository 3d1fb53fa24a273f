import type { WorkerDeployment } from '../api/worker-deployment.ts';
import { buildsOf } from '../model/builds.ts';

/** Where a part of the new workflows goes. */
export interface Share {
  /** Absent for unversioned workers. */
  buildID?: string;
  percentage: number;
  isRamp: boolean;
}

const rounded = (percentage: number) => Number(percentage.toFixed(2));

/** The ramp comes first. A share that the status does not give is left out. */
export function trafficOf(object: WorkerDeployment): Share[] {
  const { currentVersion, targetVersion, deprecatedVersions, rollout } = object.status ?? {};
  const ramp = targetVersion?.rampPercentage;
  const rest = rounded(100 - (ramp ?? 0));
  // The status gives a ramp's percentage only for the target.
  const rampsElsewhere = deprecatedVersions?.some(({ status }) => status === 'Ramping');
  const shares = buildsOf(object).flatMap(({ buildID, status, rampPercentage }): Share[] => {
    if (status === 'Current' && !rampsElsewhere) return [{ buildID, percentage: rest, isRamp: false }];
    return rampPercentage === undefined ? [] : [{ buildID, percentage: rounded(rampPercentage), isRamp: true }];
  });
  // While no build is current, unversioned workers get whatever a ramp leaves.
  const hasUnversioned = !currentVersion && (!!rollout?.replacesUnversioned || ramp !== undefined);
  return hasUnversioned ? [...shares, { percentage: rest, isRamp: false }] : shares;
}

export const targetGetsTraffic = (status: WorkerDeployment['status']) =>
  ['Current', 'Ramping'].includes(status?.targetVersion?.status ?? '');
