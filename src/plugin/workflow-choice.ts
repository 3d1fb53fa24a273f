import type { WorkflowFilter } from '../api/old-build-status.ts';
import type { WorkerDeployment } from '../api/worker-deployment.ts';
import { reportedEntries } from '../model/builds.ts';
import type { FilterOptions } from './options.ts';

/** Absent when no flag narrows the choice, so that an older controller still understands the command. */
export function filterOf({ type, id, stuck }: FilterOptions): WorkflowFilter | undefined {
  return type === undefined && !id && !stuck ? undefined : { type, workflowIDs: id, stuck };
}

/** The word "current" stands for the build that is current now, unless a build has that very ID. */
export function resolveBuild({ metadata, status }: WorkerDeployment, word: string): string {
  if (word !== 'current' || reportedEntries(status).some(({ buildID }) => buildID === word)) return word;
  if (status?.currentVersion) return status.currentVersion.buildID;
  // A deletion takes the routing away first.
  const [last] = reportedEntries(status).sort((a, b) =>
    (b.lastCurrentTime ?? '').localeCompare(a.lastCurrentTime ?? ''),
  );
  if (metadata.deletionTimestamp && last?.lastCurrentTime) return last.buildID;
  throw new Error(`${metadata.name} has no current build; name one from \`shiftboss history\``);
}
