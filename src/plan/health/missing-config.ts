import { conditionOf } from '../../model/conditions.ts';
import { configUsedBy } from '../../render/config-references.ts';
import { listed } from '../../support/text.ts';
import { fromTimestamp } from '../../support/time.ts';
import type { Context } from '../core/context.ts';
import type { ConditionState } from '../core/verdict.ts';
import { isRegistered, type Version } from '../core/versions.ts';
import { type Fate, needsWorkers } from '../retirement/sunset.ts';
import {
  distinctConfig,
  LONGEST_CONFIG_PERIOD_MS,
  lookUpConfig,
  nameOfConfig,
  nextTemplatesOf,
} from '../workers/held-config.ts';

export interface ConfigFindings {
  /** As "ConfigMap settings". */
  missing: Map<Version, string[]>;
  /** Absent while no build refers to any. */
  condition?: ConditionState;
}

/** Finds what a running pod would miss only at its next start. A build that never ran tells by itself. */
export function findMissingConfig(context: Context, fates: Map<Version, Fate>): ConfigFindings {
  const missing = new Map<Version, string[]>();
  const messages: string[] = [];
  const last = conditionOf(context.reported, 'ConfigPresent');
  let unreadable: string | undefined;
  let used = false;
  for (const [version, fate] of fates) {
    if (!needsWorkers(fate) || !isRegistered(version)) continue;
    const required = distinctConfig(
      (nextTemplatesOf(context, version) ?? []).flatMap(configUsedBy).filter(({ optional }) => !optional),
    );
    const gone = required.flatMap((ref) => {
      const wasMissing = version.reported?.missingConfig?.includes(nameOfConfig(ref));
      const recent = lookUpConfig(context, ref);
      // An earlier look may have come just before it, in the same apply.
      const { known, value, fault } =
        recent.known && !recent.value && !wasMissing ? context.facts.ask('config', ref) : recent;
      if (fault) unreadable ??= `${nameOfConfig(ref)} cannot be read: ${fault.message}`;
      return (known ? !value : wasMissing) ? nameOfConfig(ref) : [];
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
    if (since !== undefined && context.reached(since + LONGEST_CONFIG_PERIOD_MS))
      context.warn('ConfigUnreadable', unreadable, String(since));
    return { missing, condition: [false, 'ConfigUnreadable', unreadable] };
  }
  return { missing, condition: used ? [true, 'ConfigPresent'] : undefined };
}
