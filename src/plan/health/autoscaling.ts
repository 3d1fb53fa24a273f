import { isDeepStrictEqual } from 'node:util';
import type { AutoscalingEntry } from '../../api/autoscaling.ts';
import { DEFAULT_GROUP, LABEL } from '../../api/names.ts';
import { listed, printable } from '../../support/text.ts';
import { fromTimestamp, toTimestamp } from '../../support/time.ts';
import { hasScalerTemplate } from '../core/attachments.ts';
import type { Context } from '../core/context.ts';
import type { ConditionState } from '../core/verdict.ts';
import { type Decision, rounded } from '../workers/autoscaling/decision.ts';
import { AUTOSCALING_STANDS_DOWN } from '../workers/autoscaling/policy.ts';
import type { WorkerChanges } from '../workers/changes.ts';

/** The figures change with every read, and each rewrite is a write to the API server. */
const REWRITE_MS = 30_000;
const PATIENCE_MS = 60_000;

export interface ScalingFindings {
  entries: AutoscalingEntry[];
  /** Those that have been held at their count for so long that a person should look. */
  blind: AutoscalingEntry[];
  /** Absent while the spec has no `autoscaling`. */
  condition?: ConditionState;
}

export function judgeAutoscaling(context: Context, { decisions }: WorkerChanges): ScalingFindings {
  const { desired, snapshot } = context;
  const groups = desired?.groups.filter(({ autoscaling }) => autoscaling) ?? [];
  const entries = decisions.flatMap((decision) => entryOf(context, decision) ?? []);
  const patienceMs = Math.min(PATIENCE_MS, snapshot.settings.settledIntervalMs);
  const blind = entries.filter(
    ({ state, time }) => state === 'Holding' && context.reached((fromTimestamp(time) ?? 0) + patienceMs),
  );
  const found = (condition?: ConditionState) => ({ entries, blind, condition });
  const problem = (reason: string, message: string, occurrence: string) => {
    context.warn(reason, message, occurrence);
    return found([false, reason, message]);
  };

  // The ServerSupport condition brings the Warning. Nothing is asleep there, so nothing is blind.
  if (context.temporal?.serverBefore130 && groups.length > 0)
    return { entries, blind: [], condition: [false, 'ServerTooOld', AUTOSCALING_STANDS_DOWN] };

  const [first] = blind;
  if (first) {
    const builds = listed([...new Set(blind.map(({ buildID }) => buildID))]);
    const message = `autoscaling holds the pods of build ${builds} as they are, because ${first.message}`;
    // The phase tells by itself when Temporal cannot be read at all.
    return context.temporal
      ? problem('BacklogUnknown', message, first.time)
      : found([false, 'BacklogUnknown', message]);
  }
  const rivalled = groups.filter(({ name }) => hasScalerTemplate(snapshot, name)).map(({ name }) => name);
  if (rivalled.length === 0) return found(groups.length > 0 ? [true, 'ScalingOnBacklog'] : undefined);
  const rivals =
    snapshot.attachments?.filter((attachment) =>
      rivalled.some((name) => hasScalerTemplate({ attachments: [attachment] }, name)),
    ) ?? [];
  const where = rivalled.includes(DEFAULT_GROUP) ? '' : ` in group ${listed(rivalled)}`;
  const message = `autoscaling stands down${where}, because WorkerResourceTemplate ${listed(rivals.map(({ name }) => name))} makes another autoscaler. Remove one of the two`;
  return problem('AnotherAutoscaler', message, message);
}

function entryOf({ reported, now }: Context, decision: Decision): AutoscalingEntry | undefined {
  const {
    version: { buildID },
    deployment,
    state,
    pods,
    why,
    sample,
    trend,
  } = decision;
  const workerGroup = deployment.metadata.labels?.[LABEL.group];
  const last = reported.autoscaling?.find((entry) => entry.buildID === buildID && entry.workerGroup === workerGroup);
  if (!state) return last;
  const entry: AutoscalingEntry = {
    buildID,
    workerGroup,
    state,
    replicas: pods,
    backlog: sample?.backlog,
    dispatchRate: sample && rounded(sample.dispatchRate),
    ratePerPod: trend ? (trend.tested && rounded(trend.ratePerPod)) || undefined : last?.ratePerPod,
    message: printable(why, 300),
    time: toTimestamp(now),
  };
  if (last?.state !== state || last.replicas !== pods || (sample && last.backlog === undefined)) return entry;
  // An entry that is Holding keeps its time, which then says since when.
  if (state === 'Holding') return { ...entry, time: last.time };
  const figuresOf = ({ backlog, dispatchRate, ratePerPod, message }: AutoscalingEntry) => [
    backlog,
    dispatchRate,
    ratePerPod,
    message,
  ];
  const recent = now - (fromTimestamp(last.time) ?? 0) < REWRITE_MS;
  return recent || isDeepStrictEqual(figuresOf(entry), figuresOf(last)) ? last : entry;
}
