import type { PastRollout } from '../api/history.ts';
import type { WorkerDeployment } from '../api/worker-deployment.ts';
import { buildsOf, imagesOf } from '../model/builds.ts';
import { buildOf, type Revision } from '../model/deployments.ts';
import { rejectionOf } from '../model/history.ts';
import { readRevision } from '../render/revision.ts';

export interface HistoryEntry {
  buildID: string;
  /** Temporal's word, or Retired for a build that has only its saved pod templates left. */
  status: string;
  target: boolean;
  aborted: boolean;
  /** Aborted, Undone, Reverted or Failed, for a build that was judged bad and has not been promoted since. */
  rejected?: string;
  /** Absent, like `savedAt`, when the build's ControllerRevision is missing or cannot be read. */
  revision?: number;
  savedAt?: string;
  images: string[];
  /** Set while versionOverrides patch its pods, which may then run other images. */
  override?: string;
  lastCurrentTime?: string;
  pinnedWorkflows?: number;
  /** Its rollouts that are remembered, oldest first. */
  rollouts?: PastRollout[];
}

/** Every build that has a ControllerRevision or is in the status or its history, oldest first. */
export function historyOf(object: WorkerDeployment, revisions: Revision[]): HistoryEntry[] {
  const ordered = revisions.toSorted((a, b) => a.revision - b.revision);
  const newest = new Map(ordered.map((revision) => [buildOf(revision), revision]));
  const live = new Map(
    buildsOf(object)
      .toReversed()
      .map((build) => [build.buildID, build]),
  );
  const { targetVersion, rollout, history } = object.status ?? {};
  const past = history?.rollouts ?? [];
  const buildIDs = new Set([...past.map(({ buildID }) => buildID), ...newest.keys(), ...live.keys()]);
  const entries = [...buildIDs].map((buildID): HistoryEntry => {
    const [revision, build] = [newest.get(buildID), live.get(buildID)];
    const target = buildID === targetVersion?.buildID;
    const rollouts = past.filter((one) => one.buildID === buildID);
    return {
      buildID,
      status: build?.status ?? 'Retired',
      target,
      aborted: target && !!rollout?.aborted,
      rejected: rejectionOf(history, buildID)?.outcome,
      revision: revision?.revision,
      savedAt: revision?.metadata.creationTimestamp,
      images: revision ? imagesOf([...readRevision(revision).values()]) : (rollouts.at(-1)?.images ?? []),
      override: build?.override,
      lastCurrentTime: build?.lastCurrentTime,
      pinnedWorkflows: build?.pinnedWorkflows,
      rollouts: rollouts.length > 0 ? rollouts : undefined,
    };
  });
  const place = ({ revision, status }: HistoryEntry) =>
    revision ?? (status === 'Retired' ? 0 : Number.MAX_SAFE_INTEGER);
  return entries.sort((a, b) => place(a) - place(b));
}
