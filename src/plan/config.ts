import type { PodTemplateSpec } from 'kubernetes-types/core/v1';
import type { ConfigRef } from '../api/care-status.ts';
import { configUsedBy } from '../render/config-references.ts';
import { holdFinalizer } from '../render/names.ts';
import { baseTemplateOf } from '../render/override.ts';
import { listed } from '../support/text.ts';
import { fromTimestamp } from '../support/time.ts';
import type { Context } from './context.ts';
import { periodAfter } from './facts.ts';
import { groupOf } from './pods.ts';
import { type Fate, needsWorkers } from './sunset.ts';
import type { Finding } from './verdict.ts';
import { hasDeployments, isRegistered, savedTemplates, type Version } from './versions.ts';

// ConfigMaps and Secrets are read by name, since a watch would need the right to list them all.

const SHORTEST_PERIOD_MS = 4_000;
const LONGEST_PERIOD_MS = 64_000;

export interface ConfigFindings {
  /** As "ConfigMap settings". */
  missing: Map<Version, string[]>;
  /** Absent while no build refers to any. */
  condition?: Finding;
}

const nameOf = ({ kind, name }: ConfigRef) => `${kind} ${name}`;

function distinct(refs: ConfigRef[]): ConfigRef[] {
  const byName = new Map(refs.map(({ kind, name }) => [nameOf({ kind, name }), { kind, name }]));
  return [...byName].sort(([a], [b]) => (a < b ? -1 : 1)).map(([, ref]) => ref);
}

/** Pruning comes with a rollout, so this looks often just after one began, and rarely once no old build is left. */
function lookUp(context: Context, ref: ConfigRef) {
  const { versions, reported, snapshot, now, deletion } = context;
  const { settledIntervalMs } = snapshot.settings;
  const lacking = reported.conditions?.some(({ type, status }) => type === 'ConfigPresent' && status === 'False');
  const settled = versions.filter(hasDeployments).length === 1 && reported.phase === 'Running' && !lacking && !deletion;
  const since = fromTimestamp(snapshot.object.metadata.deletionTimestamp) ?? context.rolloutStartedAt;
  const periodMs = Math.max(periodAfter(now - since, LONGEST_PERIOD_MS), SHORTEST_PERIOD_MS);
  return context.facts.ask('config', ref, {
    everyMs: settled ? settledIntervalMs : Math.min(periodMs, settledIntervalMs),
  });
}

/** What a new pod of the build would be made from. */
function templatesOf(version: Version): PodTemplateSpec[] {
  const live = version.deployments.flatMap((deployment) =>
    deployment.spec ? [[groupOf(deployment), deployment.spec.template] as const] : [],
  );
  return [...new Map([...savedTemplates(version), ...live]).values()];
}

/** Finds what a running pod would miss only at its next start. A build that never ran tells by itself. */
export function findMissingConfig(context: Context, fates: Map<Version, Fate>): ConfigFindings {
  const missing = new Map<Version, string[]>();
  const messages: string[] = [];
  const last = context.reported.conditions?.find(({ type }) => type === 'ConfigPresent');
  let unreadable: string | undefined;
  let used = false;
  for (const [version, fate] of fates) {
    if (!needsWorkers(fate) || !isRegistered(version)) continue;
    const required = distinct(
      templatesOf(version)
        .flatMap(configUsedBy)
        .filter(({ optional }) => !optional),
    );
    const gone = required.flatMap((ref) => {
      const wasMissing = version.reported?.missingConfig?.includes(nameOf(ref));
      const recent = lookUp(context, ref);
      // An earlier look may have come just before it, in the same apply.
      const { known, value, fault } =
        recent.known && !recent.value && !wasMissing ? context.facts.ask('config', ref) : recent;
      if (fault) unreadable ??= `${nameOf(ref)} cannot be read: ${fault.message}`;
      return (known ? !value : wasMissing) ? nameOf(ref) : [];
    });
    used ||= required.length > 0;
    if (gone.length === 0) continue;
    const message = `build ${version.buildID} needs ${listed(gone)}, which no longer exists, so its next pod may not start. Restore that, or refer to another in spec.versionOverrides`;
    const isNew = gone.some((name) => !version.reported?.missingConfig?.includes(name));
    context.warn('ConfigMissing', message, isNew && `${version.buildID} ${last?.lastTransitionTime} ${gone.join()}`);
    missing.set(version, gone);
    messages.push(message);
  }
  if (messages.length > 0) return { missing, condition: [false, 'ConfigMissing', listed(messages, 3, '; ')] };
  if (unreadable) {
    const since = last?.reason === 'ConfigUnreadable' ? fromTimestamp(last.lastTransitionTime) : undefined;
    // An API server that has just started refuses everybody for a moment.
    if (since !== undefined && context.reached(since + LONGEST_PERIOD_MS))
      context.warn('ConfigUnreadable', unreadable, String(since));
    return { missing, condition: [false, 'ConfigUnreadable', unreadable] };
  }
  return { missing, condition: used ? [true, 'ConfigPresent'] : undefined };
}

/** Holds what the builds with workers use, under `sunset.holdConfig`, and lets go of the rest. */
export function planHolds(context: Context, fates: Map<Version, Fate>): void {
  const { snapshot, target, desired, deletion } = context;
  // Read as stored, so that a mistake elsewhere in the spec lets go of nothing.
  if (!snapshot.object.spec?.sunset?.holdConfig || deletion === 'Orphan') return holdOnly(context, []);
  const templates = [...fates].flatMap(([version, fate]) => [
    ...(needsWorkers(fate) ? templatesOf(version) : []),
    // Removing an override goes back to what it replaced.
    ...version.deployments.flatMap((deployment) => [deployment.spec?.template, baseTemplateOf(deployment)]),
    ...version.leaving.map(({ spec }) => spec?.template),
    ...((version === target && needsWorkers(fate) && desired?.groups.map(({ template }) => template)) || []),
  ]);
  holdOnly(context, distinct(templates.flatMap((template) => (template ? configUsedBy(template) : []))));
}

/** The status lists an object from before it gets the finalizer until after it has lost it, so that none is forgotten. */
export function holdOnly(context: Context, needed: ConfigRef[]): void {
  const finalizer = holdFinalizer(context.snapshot.object.metadata.name);
  const stored = context.reported.heldConfig ?? [];
  const isIn = (refs: ConfigRef[], ref: ConfigRef) => refs.some((other) => nameOf(other) === nameOf(ref));
  context.heldConfig = distinct([...needed, ...stored]).filter((ref) => {
    const held = isIn(needed, ref);
    if (!isIn(stored, ref)) {
      context.wakeAt(context.now + 1);
      return true;
    }
    const { known, value } = lookUp(context, ref);
    const isHeld = value?.finalizers.includes(finalizer) ?? false;
    // Kubernetes takes no new finalizer on an object that is being deleted.
    if (value && isHeld !== held && !(held && value.deleting)) {
      const why = held ? `hold ${nameOf(ref)} for the builds that use it` : `release ${nameOf(ref)}`;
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
