import type { AnnouncedTrouble, NotificationType } from '../../api/notifications.ts';
import type { WorkerDeploymentStatus } from '../../api/worker-deployment-status.ts';
import { conditionOf } from '../../model/conditions.ts';
import { troublesOf } from '../../model/troubles.ts';
import { printable } from '../../support/text.ts';
import type { News } from './news.ts';

const LONGEST_REMEMBERED = 300;
const MOST_ANNOUNCED = 20;

/** An abort has a notification of its own, and the other kinds are left to alerts. */
const TYPE_OF_TROUBLE: Record<string, NotificationType | undefined> = {
  outage: 'outage',
  degraded: 'waiting',
  waiting: 'waiting',
  nearCap: 'nearCap',
  deletionBlocked: 'deletionBlocked',
};

const isOfRollout = ({ kind }: AnnouncedTrouble) => kind === 'waiting' || kind === 'degraded';

function isSame(a: AnnouncedTrouble, b: AnnouncedTrouble): boolean {
  return a.kind === b.kind && a.buildID === b.buildID && (!isOfRollout(a) || a.reason === b.reason);
}

/** The faults that have begun or ended, and those that are announced afterwards. */
export function newsOfTroubles(before: WorkerDeploymentStatus, after: WorkerDeploymentStatus) {
  const present = troublesOf(after)
    .filter(({ kind }) => TYPE_OF_TROUBLE[kind])
    .slice(0, MOST_ANNOUNCED);
  // The news of another attempt, or of an abort, says enough of what held the last one.
  const known = (before.announced ?? []).filter((old) => !isOfRollout(old) || attemptOf(before) === attemptOf(after));
  const gone = known.filter((old) => !present.some((trouble) => isSame(old, trouble)));
  const isReplaced = (old: AnnouncedTrouble) =>
    present.some(({ kind, buildID }) => kind === old.kind && buildID === old.buildID);
  const over = gone.filter((old) => isReplaced(old) || !mayBeHidden(old, after));
  const raised = present.filter((trouble) => !known.some((old) => isSame(old, trouble)));
  const news = [
    ...over
      .filter((old) => old.kind !== 'waiting' && !isReplaced(old))
      .map((old) => newsOf('recovered', { ...old, message: `this is over: ${old.message}` })),
    ...raised.map((trouble) => newsOf(TYPE_OF_TROUBLE[trouble.kind] ?? 'waiting', trouble)),
  ];
  const remembered = raised.map((trouble) => ({ ...trouble, message: printable(trouble.message, LONGEST_REMEMBERED) }));
  return { news, announced: [...known.filter((old) => !over.includes(old)), ...remembered] };
}

const attemptOf = ({ targetVersion, rollout }: WorkerDeploymentStatus) =>
  `${targetVersion?.buildID} ${rollout?.retries} ${!!rollout?.aborted}`;

/** Whether a fault that no longer shows may still be there. */
function mayBeHidden({ kind }: AnnouncedTrouble, after: WorkerDeploymentStatus): boolean {
  const isBlind = conditionOf(after, 'ConnectionHealthy')?.status !== 'True';
  if (kind === 'outage' || kind === 'nearCap') return isBlind;
  if (kind === 'waiting') return after.phase === 'Unknown';
  // An edit starts the wait for pods again, which does not mend them.
  return kind === 'degraded' && (isBlind || after.phase === 'Deleting' || !!after.rollout?.waitingSince);
}

function newsOf(type: NotificationType, { reason, message, buildID }: AnnouncedTrouble): News {
  return { type, reason, message, ...(buildID && { buildID, previousBuildID: undefined, percentage: undefined }) };
}
