import { planCommand } from './commands/commands.ts';
import { type Action, isTemporalStep } from './core/actions.ts';
import { Context } from './core/context.ts';
import type { Question } from './core/facts.ts';
import type { Snapshot } from './core/snapshot.ts';
import type { ConditionState, Progress } from './core/verdict.ts';
import type { Version } from './core/versions.ts';
import { planDeletion } from './deletion/deletion.ts';
import { planOwnFinalizer } from './deletion/finalizers.ts';
import { judgeAutoscaling, type ScalingFindings } from './health/autoscaling.ts';
import { type ConfigFindings, findMissingConfig } from './health/missing-config.ts';
import { findOutages, type Outage } from './health/outages.ts';
import { judgeOverrides, type OverrideFindings } from './health/overrides.ts';
import { judgeServerSupport } from './health/server-support.ts';
import { noteIneffectiveFields, noteOwnVariables, noteReplicasBesideScaler } from './health/spec-notices.ts';
import { ineligibleLimitReached } from './retirement/capacity.ts';
import { fateOf } from './retirement/fate.ts';
import { planPruning, versionsInTheWay, whileMakingRoom } from './retirement/pruning.ts';
import type { RecordBlocker } from './retirement/records.ts';
import type { Fate } from './retirement/sunset.ts';
import { planWorkflowMove } from './retirement/workflow-move.ts';
import { planProgress, planUnwantedRamp } from './rollout/dispatch.ts';
import { planConfigFinalizers } from './workers/held-config.ts';
import { planRestart } from './workers/restart.ts';
import { planRevisions } from './workers/revisions.ts';
import { planWorkers } from './workers/workers.ts';

/** What the policies found. */
interface Findings {
  fates: Map<Version, Fate>;
  /** Absent when nothing can be said of the target, for want of a valid spec or of Temporal. */
  progress?: Progress;
  /** Absent when pruning did not get its turn. */
  blockers?: RecordBlocker[];
}

export interface Plan extends Findings {
  context: Context;
  outages: Outage[];
  overrides: OverrideFindings;
  config: ConfigFindings;
  scaling: ScalingFindings;
  serverSupport: ConditionState | null | undefined;
  /** In the order to run them. */
  actions: Action[];
  /** Facts that the plan lacked. Until they are answered it is cautious, and with an essential one open it is void. */
  questions: Question[];
  wakeAt: number;
}

/** Decides everything that one pass does. Pure: the same snapshot always gives the same plan. */
export function plan(snapshot: Snapshot): Plan {
  const context = new Context(snapshot);
  context.wakeAt(context.facts.endOfPeriod(snapshot.settings.settledIntervalMs));
  planCommand(context);
  planRestart(context);
  const findings = context.deletion ? planDying(context) : planLiving(context);
  planWorkflowMove(context);
  const scaling = judgeAutoscaling(context);
  const outages = findOutages(context, findings, scaling.blind);
  const config = findMissingConfig(context, findings.fates);
  const overrides = judgeOverrides(context);
  const serverSupport = judgeServerSupport(context);
  // A Temporal write may have to wait its turn, and should not hold up the rest.
  const ordered = context.actions.toSorted((a, b) => Number(isTemporalStep(a)) - Number(isTemporalStep(b)));
  const actions = context.uncommitted ? [] : ordered;
  return {
    ...findings,
    context,
    outages,
    overrides,
    config,
    scaling,
    serverSupport,
    actions,
    questions: [...context.facts.open.values()],
    wakeAt: context.nextWake,
  };
}

/** The questions to answer before planning again. With none, the plan stands. `retrying`: its last actions failed. */
export function nextQuestions({ questions, actions, context }: Plan, retrying: boolean): Question[] {
  const essential = questions.filter((question) => question.essential);
  // Housekeeping may have to wait for its budget, and a rollout's next move must not wait with it.
  const routeChangeIsDue = !context.deletion && !retrying && actions.some(({ kind }) => kind === 'route');
  return essential.length > 0 || routeChangeIsDue ? essential : questions;
}

function planDying(context: Context): Findings {
  const { fates, verdict } = planDeletion(context);
  return { fates, progress: verdict && { verdict }, blockers: [] };
}

function planLiving(context: Context): Findings {
  const { desired, temporal, target } = context;
  planOwnFinalizer(context);
  noteIneffectiveFields(context);
  noteReplicasBesideScaler(context);
  noteOwnVariables(context);

  const inTheWay = versionsInTheWay(context);
  const overLimit = ineligibleLimitReached(context);
  const fates = new Map(
    context.versions.map((version) => [version, fateOf(context, version, inTheWay.includes(version))]),
  );
  const unsettled = [...fates].flatMap(
    ([version, fate]) => planWorkers(context, version, fate, !(overLimit && version === target)).unsettled,
  );
  planRevisions(context, fates, true);
  planConfigFinalizers(context, fates);

  planUnwantedRamp(context);

  const progress = overLimit ? { verdict: overLimit } : planProgress(context, { unsettled });
  const blockers = desired && temporal && planPruning(context, { desired, progress, inTheWay, fates });
  return { fates, blockers, progress: progress && whileMakingRoom(context, progress, inTheWay) };
}
