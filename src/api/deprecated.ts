import type { KubeObject } from '../kube/objects.ts';
import type { Condition } from './fields.ts';
import type { WorkerDeployment } from './worker-deployment.ts';

// The kinds that Temporal's Go controller renamed in v1.7. We have no CRDs for them, and only help them retire.

export const OLD_WORKER_KIND = 'TemporalWorkerDeployment';
export const OLD_CONNECTION_KIND = 'TemporalConnection';

export const MIGRATION_GUARD = 'temporal.io/migration-guard';
export const MIGRATED_LABEL = 'temporal.io/migrated-to-wd';

/** Its spec is the older form of a WorkerDeployment's. */
export type OldWorker = WorkerDeployment;

export interface OldConnection extends KubeObject {
  status?: { conditions?: Condition[] };
}
