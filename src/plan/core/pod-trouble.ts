import { conditionOf } from '../../model/conditions.ts';
import { hasAvailablePods } from '../../model/deployments.ts';
import { listed } from '../../support/text.ts';
import type { Context } from './context.ts';
import { type FactSheet, type PodFacts, periodAfter } from './facts.ts';
import type { Snapshot } from './snapshot.ts';
import type { Version } from './versions.ts';

export function podTrouble(context: Context, { buildID, deployments }: Version, waitedMs: number): string | undefined {
  const ofDeployments = deployments.flatMap((deployment) => {
    if (deployment.spec?.paused) return [`Deployment ${deployment.metadata.name} is paused`];
    const failure = conditionOf(deployment.status, 'ReplicaFailure');
    // Each attempt has another pod name.
    return failure?.status === 'True'
      ? [`pods cannot be created: ${failure.message?.replace(/^pods "[^"]*" is /, '')}`]
      : [];
  });
  const ofPods = podsAfter(context, waitedMs).flatMap((pod) => (pod.buildID === buildID && pod.trouble) || []);
  return listed([...new Set([...ofDeployments, ...ofPods])].sort(), 2, '; ') || undefined;
}

/** The object's pods, looked at less often as a wait for them drags on. None while they cannot be read. */
export function podsAfter(context: Context, waitedMs: number): PodFacts[] {
  return podsIn(context.snapshot, context.facts, periodAfter(waitedMs, 32_000));
}

export function podsIn({ deployments }: Snapshot, facts: FactSheet, everyMs: number): PodFacts[] {
  const availableDeployments = deployments.filter(hasAvailablePods).length;
  return facts.ask('pods', { availableDeployments }, { everyMs }).value ?? [];
}
