import type { PodTemplateSpec } from 'kubernetes-types/core/v1';
import type { WorkerDeployment } from '../api/worker-deployment.ts';
import type { DeprecatedEntry, TargetEntry, WorkerDeploymentStatus } from '../api/worker-deployment-status.ts';

// What a WorkerDeployment says about itself. Its spec may be one that the controller refuses.

/** The target's entry has every field that the others have. */
export type Build = TargetEntry;

/** Until then, the status describes an earlier spec. */
export function isObserved({ metadata, status }: WorkerDeployment): boolean {
  return (status?.observedGeneration ?? -1) >= (metadata.generation ?? 0);
}

/** Whether the target has yet to become current, and nobody has aborted it. */
export const isUnderWay = ({ status }: WorkerDeployment) =>
  status?.targetVersion?.status !== 'Current' && !status?.rollout?.aborted;

/** Each build in the status once: the target, the current one, then the others from the last to have been current. */
export function buildsOf({ status }: WorkerDeployment): Build[] {
  const { targetVersion, currentVersion, deprecatedVersions = [] } = status ?? {};
  const recency = (build: Build) => build.supersededAt ?? build.lastCurrentTime ?? '';
  const old = deprecatedVersions.toSorted((a, b) => recency(b).localeCompare(recency(a)));
  const all = [targetVersion, currentVersion, ...old].filter((build) => build !== undefined);
  return all.filter((build, index) => all.findIndex(({ buildID }) => buildID === build.buildID) === index);
}

export function templatesOf({ spec }: WorkerDeployment): PodTemplateSpec[] {
  const grouped = spec?.workerGroups?.map(({ deployment }) => deployment.template) ?? [];
  return [spec?.deployment?.template, spec?.template, ...grouped].filter((template) => template !== undefined);
}

export function imagesOf(templates: (PodTemplateSpec | undefined)[], { withInit = false } = {}): string[] {
  const containers = templates.flatMap((template) => [
    ...(template?.spec?.containers ?? []),
    ...((withInit && template?.spec?.initContainers) || []),
  ]);
  return [...new Set(containers.flatMap(({ image }) => image ?? []))];
}

export function reportedEntries(status: WorkerDeploymentStatus | undefined): DeprecatedEntry[] {
  const entries = [status?.targetVersion, status?.currentVersion, ...(status?.deprecatedVersions ?? [])];
  return entries.filter((entry): entry is DeprecatedEntry => !!entry?.buildID);
}

/** By Temporal's word alone. A workflow can still be pinned to a build of any other status. */
export const impliesWork = (status: string) => ['Current', 'Ramping', 'Draining'].includes(status);

/** The workflow queues of the target and of the current build. */
export function workflowQueuesIn(status: WorkerDeploymentStatus | undefined): string[] {
  const queues = [status?.targetVersion, status?.currentVersion].flatMap((build) => build?.taskQueues ?? []);
  return [...new Set(queues.map(({ name }) => name))];
}
