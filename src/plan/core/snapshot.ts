import type { Security } from '../../api/connection.ts';
import type { Destination } from '../../api/notifications.ts';
import type { RolloutCommand, RolloutFreeze } from '../../api/rollout-command.ts';
import type { WorkerDeployment } from '../../api/worker-deployment.ts';
import type { Deployment, Revision } from '../../model/deployments.ts';
import type { CheckerProgram } from '../../render/replay-pod.ts';
import type { DeploymentState, Endpoint, Fault } from '../../temporal/model.ts';
import type { WorkflowSigns } from '../../temporal/workflows/model.ts';
import type { Attachment } from './attachments.ts';
import type { Answers } from './facts.ts';
import type { FieldWrites } from './field-writes.ts';
import type { Trend } from './trend.ts';

/** The administrator's choices, the same for every WorkerDeployment. */
export interface Settings {
  identity: string;
  /** Earlier identities of this controller, from which the manager role may be taken. */
  predecessors: string[];
  version: string;
  defaultMinVersionsToKeep?: number;
  /** No new build is started while this many old ones are not yet eligible for deletion. */
  maxIneligibleVersions?: number;
  /** How often a settled WorkerDeployment is checked against Temporal. */
  settledIntervalMs: number;
  /** Only some namespaces are watched, and so no ClusterConnection is. */
  namespaced?: boolean;
  /** Absent unless the controller may make pods for replay checks. */
  checker?: CheckerProgram;
  destinations?: Destination[];
}

export type TemporalReading =
  /** `serial` tells one read from the next, so that a fact can be known to be no older than it. */
  | { outcome: 'read'; serial: number; at?: number; state: DeploymentState }
  | { outcome: 'failed'; fault: Fault; since: number }
  /** There is no Connection, or Temporal is no longer our business. */
  | { outcome: 'skipped' };

export interface Refusal {
  fault: Fault;
  times: number;
  at: number;
}

/** What came of trying to register the target ourselves. No fault means that there was room. */
export interface Probe {
  buildID: string;
  at: number;
  fault?: Fault;
}

/** How far a move has got in its sweep through the pinned workflows. */
export interface Sweep {
  nonce: string;
  /** When the last batch ended. */
  at: number;
  /** Where the next begins. Absent at the top. */
  token?: string;
  /** The first failure of this sweep, and that of the last whole one. */
  failure?: string;
  lastFailure?: string;
  /** Of this sweep: how many it has looked at, and how many of those `unpin` had to leave. */
  examined?: number;
  notYetRun?: number;
  /** Of all sweeps: how many were changed. */
  changed?: number;
  /** Set once a whole sweep has had no failure. */
  isDone?: boolean;
}

/** The Connection or ClusterConnection that an object refers to. */
export interface ConnectionInUse {
  endpoint: Endpoint;
  maxVersions: number;
  uiURL?: string;
  security?: Security;
  /** What is wrong with the Secret of `workerCredentials`. */
  workerFault?: Fault;
}

/** Everything that one pass decides from. */
export interface Snapshot {
  /** On Temporal's clock. */
  now: number;
  /** How far the cluster's clock is ahead of this process's, and Temporal's ahead of the cluster's. */
  skewMs?: { cluster: number; temporal: number };
  settings: Settings;
  object: WorkerDeployment;
  /** Absent while the Connection does not exist. */
  connection?: ConnectionInUse;
  /** Those with our name label that an object of our name owns, or that nobody does. */
  deployments: Deployment[];
  revisions: Revision[];
  /** Its WorkerResourceTemplates. */
  attachments?: Attachment[];
  /** Its RolloutCommands that wait for an answer, oldest first. Absent while that kind cannot be watched. */
  commands?: RolloutCommand[];
  /** Those of its namespace. Absent while they cannot be read. */
  freezes?: RolloutFreeze[];
  /** The command that ended the last freeze, while it is kept. */
  lastThaw?: RolloutCommand;
  temporal: TemporalReading;
  answers: Answers;
  // Losing these costs a few more calls, or delays a shrink.
  /** Refused deletes, by build ID. */
  refusals: ReadonlyMap<string, Refusal>;
  probe?: Probe;
  metadataFailedAt?: number;
  ledgerFailedAt?: number;
  fieldWrites?: FieldWrites;
  sweep?: Sweep;
  signs?: WorkflowSigns;
  /** How long what is not urgent may wait, because many other objects are in motion. */
  patienceMs?: number;
  /** By the UID of an autoscaled Deployment. */
  trends?: ReadonlyMap<string, Trend>;
}
