import * as z from 'zod';
import { replayFailure } from '../api/replay.ts';
import type { VersionName } from '../temporal/model.ts';
import type { WorkflowSelection } from '../temporal/workflows/model.ts';
import { isCause } from './replay-outcome.ts';

// What the controller asks of the checker in a throwaway pod, and what comes back as that container's termination message.

export const JOB_VARIABLE = 'SHIFTBOSS_REPLAY_JOB';
export const RESULT_VARIABLE = 'SHIFTBOSS_REPLAY_RESULT';
export const CHECKER = 'shiftboss-replay';
/** The kubelet keeps no more of a termination message, and only its beginning in a pod of over three containers. */
const LARGEST_RESULT_BYTES = 4096;

export interface ReplayJob {
  /** On loopback, for the stand-in. */
  port: number;
  /** The workflow queues that the build is known to poll. This pod's worker may poll only some. */
  queues: string[];
  selections: WorkflowSelection[];
  onlyStuck?: boolean;
  most: number;
  timeoutMs: number;
  /** Each workflow that passes is pinned to this build. */
  moveTo?: VersionName;
}

const knownCause = z.string().refine((word): boolean => isCause(word));

const replayResult = z.object({
  /** Why the check could not be made, in the checker's own words. */
  fault: z.string().optional(),
  /** Indexes into the job's queues. */
  polled: z.array(z.int()),
  selected: z.int().min(0),
  causes: z.record(knownCause, z.int().min(0)),
  /** As many as fit. */
  failures: z.array(replayFailure.extend({ cause: knownCause })),
});

export type ReplayResult = z.output<typeof replayResult>;

export const faultyResult = (fault: string): ReplayResult => ({
  fault,
  polled: [],
  selected: 0,
  causes: {},
  failures: [],
});

/** The counts come first, and then a line for each failure, so that a message which is cut short loses only some of those. */
export function writeResult({ failures, ...counts }: ReplayResult): string {
  const lines = failures.map(({ runID, cause, ...rest }) =>
    JSON.stringify(rest.workflowID === undefined ? [runID, cause] : [runID, cause, rest]),
  );
  let text = `${JSON.stringify(counts)}\n`;
  for (const line of lines) if (Buffer.byteLength(text + line) < LARGEST_RESULT_BYTES) text += `${line}\n`;
  return text;
}

export function readResult(message = ''): ReplayResult {
  try {
    const [counts, ...lines] = message
      .split('\n')
      .slice(0, -1)
      .map((line) => JSON.parse(line) as unknown);
    const failures = (lines as [unknown, unknown, object?][]).map(([runID, cause, rest]) => ({
      ...rest,
      runID,
      cause,
    }));
    return replayResult.parse({ ...(counts as object), failures });
  } catch {
    return faultyResult('the checker ended with no result that can be read');
  }
}
