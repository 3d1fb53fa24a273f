import type { TemporalGateway } from '../../../src/temporal/gateway.ts';
import type { TaskQueue, VersionName } from '../../../src/temporal/model.ts';

/** What differs between releases of the server. */
export interface Traits {
  /** It has the calls that make a deployment and a version with no poller. */
  createsVersions: boolean;
  /** It is 1.29, which differs in several smaller ways. */
  before130: boolean;
  /** Pinning a workflow to a drained version makes it drain again. */
  reopensDrained: boolean;
}

/** The model or the real server, as one test of the contract sees it. */
export interface Subject {
  traits: Traits;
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

export const SERVER = { maxVersions: 2, pollerLingerMs: 4_000, drainageMs: 1_000, idleQueueMs: 10_000 };
