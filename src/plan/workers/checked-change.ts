import type { PodTemplateSpec } from 'kubernetes-types/core/v1';
import { gateIDPrefix } from '../../api/names.ts';
import { groupOf } from '../../model/deployments.ts';
import { sha256Hex } from '../../support/hash.ts';
import type { Context } from '../core/context.ts';
import type { Progress, Verdict } from '../core/verdict.ts';
import { getsTraffic } from '../core/versions.ts';
import { checkReplay, followingTraffic, queuesOf } from '../replays/check.ts';
import { holdOf } from '../replays/holds.ts';
import type { WorkerChanges } from './changes.ts';
import type { Live } from './workload.ts';

/** Why new code must not replace a build's pods yet: its open workflows have to replay on it first. */
export function holdOfChange(
  context: Context,
  { deployment, version }: Live,
  next: PodTemplateSpec,
): Verdict | undefined {
  const { desired, temporalName, snapshot } = context;
  // A mistake elsewhere in the spec must not let an override through unchecked.
  if (!(desired ? desired.replay : snapshot.object.spec?.rollout?.replay)) return undefined;
  const own = {
    version: { deploymentName: temporalName, buildID: version.buildID },
    state: 'open',
    exceptIDPrefix: gateIDPrefix(temporalName),
  } as const;
  const check = checkReplay(context, {
    purpose: 'Change',
    version,
    key: [groupOf(deployment), next.spec],
    templates: () => [next],
    baseline: () => [deployment.spec?.template ?? {}],
    queues: () => queuesOf(context, version),
    selections: (queues) =>
      getsTraffic(version) ? [{ ...own, behavior: 'Pinned' }, ...followingTraffic(context, queues)] : [own],
    isPartial: version.deployments.length > 1,
  });
  return holdOf(context, check);
}

/** A held change of the target is the news, since the spec is not met. That of another build is an aside. */
export function withHeldChanges(
  context: Context,
  progress: Progress | undefined,
  { heldChanges }: WorkerChanges,
): Progress | undefined {
  const ofTarget = context.rollout.aborted ? undefined : heldChanges.find(({ version }) => version === context.target);
  for (const { verdict } of heldChanges.filter((held) => held !== ofTarget || !progress))
    context.warn(verdict.reason, verdict.message, verdict.phase !== 'RollingOut' && sha256Hex(verdict.message));
  return ofTarget && progress ? { ...progress, verdict: ofTarget.verdict, waitingSince: undefined } : progress;
}
