import type { CommandRecord, History, PastRollout, RejectedBuild } from '../api/history.ts';

// Readers of `status.history`.

/** The verdict on a build that was judged bad, and has not been promoted since. */
export function rejectionOf(history: History | undefined, buildID: string | undefined): RejectedBuild | undefined {
  return history?.rejected?.find((rejected) => rejected.buildID === buildID);
}

export function describeRejection({ buildID, outcome, time }: RejectedBuild): string {
  return `build ${buildID} ${outcome === 'Failed' ? 'failed its rollout' : `was ${outcome.toLowerCase()}`} at ${time}`;
}

/** Oldest first. */
export function commandsIn(history: History | undefined): CommandRecord[] {
  return history?.rollouts.flatMap(({ commands = [] }) => commands) ?? [];
}

/** Whether it gave new code to the current build, under a custom build ID. */
export const isInPlace = ({ buildID, previousBuildID }: PastRollout) => buildID === previousBuildID;
