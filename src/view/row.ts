import type { WorkerDeployment } from '../api/worker-deployment.ts';
import type { WorkerDeploymentStatus } from '../api/worker-deployment-status.ts';
import { isObserved } from '../model/builds.ts';
import { rejectionOf } from '../model/history.ts';
import { gravityOf, type Trouble, troublesOf } from '../model/troubles.ts';
import { type Cause, causeOf } from './cause.ts';
import { isManagedElsewhere } from './next.ts';
import { type Share, trafficOf } from './traffic.ts';

/** One WorkerDeployment among many. */
export interface Row {
  namespace: string;
  name: string;
  /** Each as `key=value`. */
  labels: string[];
  createdAt?: string;
  /** Absent until the controller has seen the object. */
  phase?: string;
  message?: string;
  cause: Cause;
  /** False while the rest describes an earlier spec. */
  isObserved: boolean;
  isFrozen: boolean;
  /** Who has the routing in Temporal, when that is not the controller. */
  managedBy?: string;
  current?: NamedBuild;
  target?: NamedBuild;
  ramp?: number;
  traffic: Share[];
  /** As in `3/4`. */
  pods?: string;
  oldBuilds: number;
  /** The gravest thing that needs a person. */
  needs?: Trouble;
  /** Higher comes first, and 0 needs nobody. */
  gravity: number;
}

export interface NamedBuild {
  buildID: string;
  /** As in `aborted`, for a build that was judged bad. */
  mark?: string;
}

export function markOf(status: WorkerDeploymentStatus | undefined, buildID: string): string | undefined {
  const isAborted = buildID === status?.targetVersion?.buildID && !!status.rollout?.aborted;
  return rejectionOf(status?.history, buildID)?.outcome.toLowerCase() ?? (isAborted ? 'aborted' : undefined);
}

export function rowOf(object: WorkerDeployment): Row {
  const { metadata, status = {} } = object;
  const named = (build?: { buildID: string }) =>
    build && { buildID: build.buildID, mark: markOf(status, build.buildID) };
  const [needs] = troublesOf(status);
  return {
    namespace: metadata.namespace ?? '',
    name: metadata.name,
    labels: Object.entries(metadata.labels ?? {}).map(([key, value]) => `${key}=${value}`),
    createdAt: metadata.creationTimestamp,
    phase: status.phase,
    message: status.message,
    cause: causeOf(status),
    isObserved: isObserved(object),
    isFrozen: !!status.freeze,
    managedBy: isManagedElsewhere(object) ? status.managerIdentity : undefined,
    current: named(status.currentVersion),
    target: named(status.targetVersion),
    ramp: status.targetVersion?.rampPercentage,
    traffic: trafficOf(object),
    pods: status.pods,
    oldBuilds: status.deprecatedVersions?.length ?? 0,
    needs,
    gravity: gravityOf(needs),
  };
}
