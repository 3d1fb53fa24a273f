import type { Group } from '../../api/desired.ts';
import type { Deployment } from '../../model/deployments.ts';
import type { DeploymentChange } from '../core/actions.ts';
import type { Version } from '../core/versions.ts';
import type { Fate } from '../retirement/sunset.ts';
import type { WorkerChanges } from './changes.ts';

/** One group of one build. */
export interface Workload {
  version: Version;
  fate: Fate;
  /** Absent when the spec has no such group, or is invalid. */
  group?: Group;
  /** Absent when it is about to be created. */
  deployment?: Deployment;
}

export type Live = Workload & { deployment: Deployment };

/** One concern's share of a Deployment's update. Without `what` it is bookkeeping. */
export type Part = DeploymentChange & {
  what?: string;
  /** Set when a change of the pod template is wanted, and waits for a fact. */
  undecided?: boolean;
  /** Set when the new pod template may hold other code. */
  changesCode?: boolean;
  /** What later policies need to know, whether or not anything is written. */
  found?: Partial<WorkerChanges>;
};
