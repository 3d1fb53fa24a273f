import type { Deployment } from '../../model/deployments.ts';
import type { Verdict } from '../core/verdict.ts';
import type { Version } from '../core/versions.ts';
import type { Decision } from './autoscaling/decision.ts';

/** What this pass does to the workers. The policies that need it take it as an argument, so they cannot run first. */
export interface WorkerChanges {
  /** The Deployments that are changing, or whose change waits for a fact. Their pods say nothing of the next ones. */
  unsettled: Deployment[];
  /** The Deployments that get another pod template. */
  replacingPods: Deployment[];
  /** The Deployments that get an override, or another one. */
  gettingOverride: Deployment[];
  /** What autoscaling made of each Deployment that it sizes. */
  decisions: Decision[];
  /** Why the overrides of a build cannot be applied. */
  refusedOverrides: { version: Version; message: string }[];
  /** Changes in place that wait for their replay check, or have failed it. */
  heldChanges: { version: Version; verdict: Verdict }[];
  /** Why pods that were due to get today's connection could not use it. */
  accessFault?: Verdict;
}

export function combined(changes: Partial<WorkerChanges>[]): WorkerChanges {
  return {
    unsettled: changes.flatMap(({ unsettled = [] }) => unsettled),
    replacingPods: changes.flatMap(({ replacingPods = [] }) => replacingPods),
    gettingOverride: changes.flatMap(({ gettingOverride = [] }) => gettingOverride),
    decisions: changes.flatMap(({ decisions = [] }) => decisions),
    refusedOverrides: changes.flatMap(({ refusedOverrides = [] }) => refusedOverrides),
    heldChanges: changes.flatMap(({ heldChanges = [] }) => heldChanges),
    accessFault: changes.find(({ accessFault }) => accessFault)?.accessFault,
  };
}
