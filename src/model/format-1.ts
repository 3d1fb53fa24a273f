import type { CopyEntry } from '../api/resource-template.ts';
import type { DeprecatedEntry, WorkerDeploymentStatus } from '../api/worker-deployment-status.ts';
import { conditionOf } from './conditions.ts';

// The first release stored these facts only inside sentences. Each reader prefers the field, and falls back on that
// release's exact words. Nothing else may read a message, so today's messages are free to change.

export function pollerTroubleOf(status: WorkerDeploymentStatus): string | undefined {
  const sentence = conditionOf(status, 'Progressing')?.message ?? '';
  return status.targetVersion?.pollerTrouble ?? /, but (no worker.*? logs)/.exec(sentence)?.[1];
}

export function registrationFaultOf(status: WorkerDeploymentStatus): string | undefined {
  if (conditionOf(status, 'Stalled')?.reason !== 'VersionLimitReached') return undefined;
  return status.targetVersion?.registrationFault ?? status.message?.split('. Also, ')[0];
}

export function starvedQueueOf(entry: DeprecatedEntry | undefined): string | undefined {
  return entry?.starvedQueue ?? /queue .+, where tasks are waiting|a workflow queue/.exec(entry?.outage ?? '')?.[0];
}

export function afterWaitOf({ afterWait, waitingFor = '' }: DeprecatedEntry): string | undefined {
  if (afterWait) return afterWait;
  if (waitingFor.includes('scaledownDelay')) return 'ScaleDown';
  if (waitingFor.includes('deleteDelay')) return 'Delete';
  return waitingFor.endsWith('to close') ? 'Retire' : undefined;
}

export function isDeletionRefused(entry: CopyEntry | undefined): boolean {
  return entry?.deletionRefused ?? entry?.applyError?.startsWith('not permitted to delete') ?? false;
}
