import type { WorkerDeployment } from '../api/worker-deployment.ts';
import type { WorkerDeploymentStatus } from '../api/worker-deployment-status.ts';
import { reportedEntries } from './builds.ts';
import { conditionOf } from './conditions.ts';

/** The kinds of thing that need a person, gravest first. */
export const TROUBLE_KINDS = [
  'outage',
  'aborted',
  'degraded',
  'deletionBlocked',
  'stuck',
  'waiting',
  'nearCap',
  'warning',
] as const;

export type TroubleKind = (typeof TROUBLE_KINDS)[number];

export interface Trouble {
  kind: TroubleKind;
  reason: string;
  message: string;
  /** Set when it is about one build. */
  buildID?: string;
}

/** Conditions that leave the phase alone. Each is trouble while it is False. */
const SIDE_CONDITIONS: [type: string, kind: TroubleKind][] = [
  ['WorkflowsHealthy', 'stuck'],
  ['VersionCapacity', 'nearCap'],
  ['OverridesApplied', 'warning'],
  ['ConfigPresent', 'warning'],
  ['Autoscaling', 'warning'],
  ['ServerSupport', 'warning'],
  ['NotificationsDelivered', 'warning'],
];

/** An override that is on its way needs nobody. */
const PASSING_REASONS = ['RollingPods', 'Replaying'];

/** What needs a person, gravest first. The list, the dashboard and the notifications all go by this. */
export function troublesOf(status: WorkerDeploymentStatus | undefined): Trouble[] {
  if (!status) return [];
  const outages = reportedEntries(status).flatMap(({ buildID, outage }): Trouble[] =>
    outage ? [{ kind: 'outage', reason: 'WorkersUnavailable', message: outage, buildID }] : [],
  );
  const sides = SIDE_CONDITIONS.flatMap(([type, kind]): Trouble[] => {
    const condition = conditionOf(status, type);
    if (condition?.status !== 'False' || PASSING_REASONS.includes(condition.reason)) return [];
    return [{ kind, reason: condition.reason, message: condition.message }];
  });
  // The target and the current build can be one.
  const distinctOutages = [
    ...new Map([...lostPollers(status), ...outages].map((outage) => [outage.buildID, outage])).values(),
  ];
  return [...distinctOutages, ...lostTemporal(status), ...ofPhase(status), ...sides].sort(
    (a, b) => gravityOf(b) - gravityOf(a),
  );
}

function lostPollers({ targetVersion: target }: WorkerDeploymentStatus): Trouble[] {
  if (!target?.pollerTrouble) return [];
  const message = `build ${target.buildID} is current, but ${target.pollerTrouble}`;
  return [{ kind: 'outage', reason: 'WaitingForPollers', message, buildID: target.buildID }];
}

/** By the condition, since an abort keeps the phase. A fault that needs a person to mend it is the phase's to tell. */
function lostTemporal(status: WorkerDeploymentStatus): Trouble[] {
  const condition = conditionOf(status, 'ConnectionHealthy');
  if (condition?.status !== 'False' || !condition.reason.startsWith('Temporal')) return [];
  const isInPhase = status.phase === 'Degraded' && conditionOf(status, 'Progressing')?.reason === condition.reason;
  return isInPhase ? [] : [{ kind: 'outage', reason: condition.reason, message: condition.message }];
}

/** Higher is graver, and no trouble is 0. */
export function gravityOf(trouble: Trouble | undefined): number {
  return trouble ? TROUBLE_KINDS.length - TROUBLE_KINDS.indexOf(trouble.kind) : 0;
}

/** Those that need a person first, gravest first. The order is otherwise kept. */
export function byAttention(objects: WorkerDeployment[]): WorkerDeployment[] {
  const weighed = objects.map((object) => ({ object, gravity: gravityOf(troublesOf(object.status)[0]) }));
  return weighed.sort((a, b) => b.gravity - a.gravity).map(({ object }) => object);
}

function ofPhase(status: WorkerDeploymentStatus): Trouble[] {
  const reason = conditionOf(status, 'Progressing')?.reason ?? '';
  const kind = kindOfPhase(status, reason);
  return kind ? [{ kind, reason, message: status.message ?? '' }] : [];
}

function kindOfPhase({ phase }: WorkerDeploymentStatus, reason: string): TroubleKind | undefined {
  switch (phase) {
    case 'Degraded':
      return reason === 'RolloutAborted' ? 'aborted' : 'degraded';
    case 'Paused':
      return 'waiting';
    case 'Deleting':
      return reason === 'Blocked' ? 'deletionBlocked' : undefined;
    default:
      return undefined;
  }
}
