import type { WorkerDeployment } from '../api/worker-deployment.ts';
import { buildsOf, imagesOf } from '../model/builds.ts';
import { buildOf, type Revision } from '../model/deployments.ts';
import { readRevision } from '../render/revision.ts';

export interface HistoryEntry {
  buildID: string;
  /** Temporal's word, or Retired for a build that has only its saved pod templates left. */
  status: string;
  target: boolean;
  aborted: boolean;
  /** Absent, like `savedAt` and the images, when the build's ControllerRevision is missing or cannot be read. */
  revision?: number;
  savedAt?: string;
  images: string[];
  /** Set while versionOverrides patch its pods, which may then run other images. */
  override?: string;
  lastCurrentTime?: string;
  pinnedWorkflows?: number;
}

/** Every build that has a ControllerRevision or is in the status, oldest first. */
export function historyOf(object: WorkerDeployment, revisions: Revision[]): HistoryEntry[] {
  const ordered = revisions.toSorted((a, b) => a.revision - b.revision);
  const newest = new Map(ordered.map((revision) => [buildOf(revision), revision]));
  const live = new Map(
    buildsOf(object)
      .toReversed()
      .map((build) => [build.buildID, build]),
  );
  const { targetVersion, rollout } = object.status ?? {};
  const entries = [...new Set([...newest.keys(), ...live.keys()])].map((buildID): HistoryEntry => {
    const [revision, build] = [newest.get(buildID), live.get(buildID)];
    const target = buildID === targetVersion?.buildID;
    return {
      buildID,
      status: build?.status ?? 'Retired',
      target,
      aborted: target && !!rollout?.aborted,
      revision: revision?.revision,
      savedAt: revision?.metadata.creationTimestamp,
      images: revision ? imagesOf([...readRevision(revision).values()]) : [],
      override: build?.override,
      lastCurrentTime: build?.lastCurrentTime,
      pinnedWorkflows: build?.pinnedWorkflows,
    };
  });
  const place = ({ revision }: HistoryEntry) => revision ?? Number.MAX_SAFE_INTEGER;
  return entries.sort((a, b) => place(a) - place(b));
}
