import type { Group } from '../api/desired.ts';
import type { DeploymentChange } from './actions.ts';
import type { Deployment } from './snapshot.ts';
import type { Fate } from './sunset.ts';
import type { Version } from './versions.ts';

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
};
