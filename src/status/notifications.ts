import type { AnnouncedTrouble, Notification } from '../api/notifications.ts';
import type { WorkerDeploymentStatus } from '../api/worker-deployment-status.ts';
import type { RolloutLabels } from '../model/notice.ts';
import type { Situation } from '../plan/core/context.ts';
import { sha256Hex } from '../support/hash.ts';
import { printable } from '../support/text.ts';
import { toTimestamp } from '../support/time.ts';
import { newsOfRollout } from './news/rollout.ts';
import { newsOfTroubles } from './news/troubles.ts';

const LONGEST_MESSAGE = 1500;

/** The notifications that a change of status deserves, in the order in which things happened. */
export function notificationsOf(
  { snapshot, reported: before, history, now }: Situation,
  after: WorkerDeploymentStatus,
): { fresh: Notification[]; announced: AnnouncedTrouble[] } {
  if (!snapshot.settings.destinations?.length) return { fresh: [], announced: [] };
  const { uid, resourceVersion } = snapshot.object.metadata;
  const { news, announced } = newsOfTroubles(before, after);
  const fresh = [...newsOfRollout(before, after, history), ...news].map((item, index) => ({
    // Only what is stored is sent, so the ID need not be the same when a pass is made again.
    id: sha256Hex([uid, resourceVersion, now, index].join(' ')).slice(0, 32),
    time: toTimestamp(now),
    phase: after.phase,
    ...aboutRollout(after),
    ...item,
    message: printable(item.message, LONGEST_MESSAGE),
  }));
  return { fresh, announced };
}

/** The target, the build that it replaces, and its share of new workflows. */
export function aboutRollout({ targetVersion, history }: WorkerDeploymentStatus): RolloutLabels {
  return {
    buildID: targetVersion?.buildID,
    previousBuildID: history?.rollouts.at(-1)?.previousBuildID,
    percentage: targetVersion && (targetVersion.status === 'Current' ? 100 : (targetVersion.rampPercentage ?? 0)),
  };
}
