import type { PodTemplateSpec } from 'kubernetes-types/core/v1';
import type { ConfigRef } from '../../api/old-build-status.ts';
import { conditionOf } from '../../model/conditions.ts';
import { configUsedBy } from '../../render/config-references.ts';
import { holdFinalizer } from '../../render/names.ts';
import { baseTemplateOf } from '../../render/override.ts';
import type { Context } from '../core/context.ts';
import { periodAfter } from '../core/facts.ts';
import { templatesOfLostGroups } from '../core/saved-templates.ts';
import { hasDeployments, type Version } from '../core/versions.ts';
import { type Fate, needsWorkers } from '../retirement/sunset.ts';

// ConfigMaps and Secrets are read by name, since a watch would need the right to list them all.

const SHORTEST_PERIOD_MS = 4_000;
export const LONGEST_CONFIG_PERIOD_MS = 64_000;

export const nameOfConfig = ({ kind, name }: ConfigRef) => `${kind} ${name}`;

export function distinctConfig(refs: ConfigRef[]): ConfigRef[] {
  const byName = new Map(refs.map(({ kind, name }) => [nameOfConfig({ kind, name }), { kind, name }]));
  return [...byName].sort(([a], [b]) => (a < b ? -1 : 1)).map(([, ref]) => ref);
}

/** Pruning comes with a rollout, so this looks often just after one began, and rarely once no old build is left. */
export function lookUpConfig(context: Context, ref: ConfigRef) {
  const { versions, reported, snapshot, now, deletion } = context;
  const { settledIntervalMs } = snapshot.settings;
  const lacking = conditionOf(reported, 'ConfigPresent')?.status === 'False';
  const settled = versions.filter(hasDeployments).length === 1 && reported.phase === 'Running' && !lacking && !deletion;
  const since = context.deletionRequestedAt ?? context.rolloutStartedAt;
  const periodMs = Math.max(periodAfter(now - since, LONGEST_CONFIG_PERIOD_MS), SHORTEST_PERIOD_MS);
  return context.facts.ask('config', ref, {
    everyMs: settled ? settledIntervalMs : Math.min(periodMs, settledIntervalMs),
  });
}

/** What a new pod of the build would be made from. Undefined until that is known. */
export function nextTemplatesOf(context: Context, version: Version): PodTemplateSpec[] | undefined {
  const saved = templatesOfLostGroups(context, version);
  return saved && [...saved.values(), ...version.deployments.flatMap(({ spec }) => spec?.template ?? [])];
}

/** Holds what the builds with workers use, under `sunset.holdConfig`, and lets go of the rest. */
export function planConfigFinalizers(context: Context, fates: Map<Version, Fate>): void {
  const { snapshot, target, desired, deletion } = context;
  // Read as stored, so that a mistake elsewhere in the spec lets go of nothing.
  if (!snapshot.object.spec?.sunset?.holdConfig || deletion === 'Orphan') return holdOnly(context, []);
  const next = [...fates].map(([version, fate]) => (needsWorkers(fate) ? nextTemplatesOf(context, version) : []));
  const others = [...fates].flatMap(([version, fate]) => [
    // Removing an override goes back to what it replaced.
    ...version.deployments.flatMap((deployment) => [deployment.spec?.template, baseTemplateOf(deployment)]),
    ...version.leaving.map(({ spec }) => spec?.template),
    ...((version === target && needsWorkers(fate) && desired?.groups.map(({ template }) => template)) || []),
  ]);
  const used = [...next.flat(), ...others].flatMap((template) => (template ? configUsedBy(template) : []));
  // A template that has not been read may use any of them.
  holdOnly(context, distinctConfig(next.includes(undefined) ? [...used, ...context.heldConfig] : used));
}

/** The status lists an object from before it gets the finalizer until after it has lost it, so that none is forgotten. */
export function holdOnly(context: Context, needed: ConfigRef[]): void {
  const finalizer = holdFinalizer(context.snapshot.object.metadata.name);
  const stored = context.reported.heldConfig ?? [];
  const isIn = (refs: ConfigRef[], ref: ConfigRef) => refs.some((other) => nameOfConfig(other) === nameOfConfig(ref));
  context.heldConfig = distinctConfig([...needed, ...stored, ...context.heldConfig]).filter((ref) => {
    const held = isIn(needed, ref);
    if (!isIn(stored, ref)) {
      context.wakeAt(context.now + 1);
      return true;
    }
    const { known, value } = lookUpConfig(context, ref);
    const isHeld = value?.finalizers.includes(finalizer) ?? false;
    // Kubernetes takes no new finalizer on an object that is being deleted.
    if (value && isHeld !== held && !(held && value.deleting)) {
      const why = held ? `hold ${nameOfConfig(ref)} for the builds that use it` : `release ${nameOfConfig(ref)}`;
      context.act({
        kind: 'holdConfig',
        config: ref,
        finalizer,
        held,
        why,
        event: held ? undefined : 'ConfigReleased',
      });
    }
    return held || isHeld || !known;
  });
}
