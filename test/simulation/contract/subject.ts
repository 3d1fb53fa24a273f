import type { TemporalGateway, VersionName } from '../../../src/temporal/gateway.ts';
import type { TaskQueue } from '../../../src/temporal/model.ts';

/** The model or the real server, as one test of the contract sees it. */
export interface Subject {
  /** Each has a write spacer of its own. */
  gateway: (identity: string) => TemporalGateway;
  /** Polls as `worker`, and finishes no task. Returns the way to stop. */
  poll: (version: VersionName, queues: TaskQueue[]) => () => void;
  terminate: (workflowID: string) => Promise<void>;
  /** Closes the version's own workflow. */
  makeUndeletable: (version: VersionName) => Promise<void>;
  now: () => number;
  sleep: (ms: number) => Promise<void>;
}

export const SERVER = { maxVersions: 2, pollerLingerMs: 4_000, drainageMs: 1_000 };
