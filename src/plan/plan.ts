import type { WorkerDeploymentStatus } from '../api/worker-deployment-status.ts';
import type { Notice } from '../model/notice.ts';
import { toTimestamp } from '../support/time.ts';
import { planCommands } from './commands/commands.ts';
import { workerSecretFault } from './core/access.ts';
import type { Action } from './core/actions.ts';
import { Context, type Situation } from './core/context.ts';
import type { Question } from './core/facts.ts';
import { nextDescribeAt } from './core/rest.ts';
import type { Snapshot } from './core/snapshot.ts';
import type { ConditionState, Progress, Verdict } from './core/verdict.ts';
import type { Version } from './core/versions.ts';
import { planDeletion } from './deletion/deletion.ts';
import { planOwnFinalizer } from './deletion/finalizers.ts';
import { judgeAutoscaling, type ScalingFindings } from './health/autoscaling.ts';
import { noteClockSkew } from './health/clocks.ts';
import { type ConfigFindings, findMissingConfig } from './health/missing-config.ts';
import { findOutages, type Outage } from './health/outages.ts';
import { judgeOverrides, type OverrideFindings } from './health/overrides.ts';
import { judgeServerSupport } from './health/server-support.ts';
import { noteIneffectiveFields, noteOwnVariables, noteReplicasBesideScaler } from './health/spec-notices.ts';
import { judgeWorkflowHealth, type WorkflowHealth } from './health/workflows.ts';
import { copyOfHistory } from './history/copy.ts';
import { planHistory } from './history/history.ts';
import { concludeReplays } from './replays/pods.ts';
import { ineligibleLimitReached } from './retirement/capacity.ts';
import { fateOf } from './retirement/fate.ts';
import { planEndOfGateRuns } from './retirement/gate-runs.ts';
import { planPruning, versionsInTheWay, whileMakingRoom } from './retirement/pruning.ts';
import type { RecordBlocker } from './retirement/records.ts';
import { type Fate, sunsetOf } from './retirement/sunset.ts';
import { planWorkflowMove } from './retirement/workflow-move.ts';
import { planProgress, planUnwantedRamp } from './rollout/dispatch.ts';
import { decidedAtOf, recallHold } from './rollout/holds.ts';
import { planLedger } from './rollout/ledger.ts';
import { noticeLoss } from './rollout/recovery.ts';
import { combined, type WorkerChanges } from './workers/changes.ts';
import { withHeldChanges } from './workers/checked-change.ts';
import { planConfigFinalizers } from './workers/held-config.ts';
import { planRestart } from './workers/restart.ts';
import { planRevisions } from './workers/revisions.ts';
import { planWorkers } from './workers/workers.ts';

/** What the policies for a living object, or for one that is being deleted, found. */
interface Decided {
  fates: Map<Version, Fate>;
  workers: WorkerChanges;
  /** Absent when nothing can be said of the target, for want of a valid spec or of Temporal. */
  progress?: Progress;
  /** Absent when pruning did not get its turn. */
  blockers?: RecordBlocker[];
}

export interface Plan extends Decided {
  situation: Situation;
  /** The state that lives in the status, as it is to be written. */
  stored: Pick<
    WorkerDeploymentStatus,
    | 'rollout'
    | 'replay'
    | 'decidedAt'
    | 'recovery'
    | 'restart'
    | 'move'
    | 'heldConfig'
    | 'lastCommand'
    | 'answeredAnnotation'
    | 'history'
    | 'freeze'
  >;
  outages: Outage[];
  workflows: WorkflowHealth;
  overrides: OverrideFindings;
  config: ConfigFindings;
  scaling: ScalingFindings;
  serverSupport: ConditionState | null | undefined;
  /** Why pods cannot use their own credentials, while the controller can use its. */
  podAccessFault?: Verdict;
  notices: readonly Notice[];
  asides: readonly string[];
  /** In the order to run them. */
  actions: Action[];
  /** Facts that the plan lacked. Until they are answered it is cautious, and with an essential one open it is void. */
  questions: Question[];
  /** The keys of all the facts that it asked for. */
  factsUsed: ReadonlySet<string>;
  wakeAt: number;
  /** Until then, the namespace's List may stand in for a Describe, as long as it agrees with the last one. */
  describeBy: number;
}

/** Decides everything that one pass does. Pure: the same snapshot always gives the same plan. */
export function plan(snapshot: Snapshot): Plan {
  const context = new Context(snapshot);
  context.wakeAt(context.facts.endOfPeriod(snapshot.settings.settledIntervalMs));
  const lastDecidedAt = recallHold(context);
  noticeLoss(context);
  const command = planCommands(context);
  planRestart(context);
  const decided = context.deletion ? planDying(context) : planLiving(context);
  planWorkflowMove(context);
  planEndOfGateRuns(context, decided.fates);
  const decidedAt = decidedAtOf(context, lastDecidedAt);
  const replay = concludeReplays(context);
  const history = planHistory(context, command, isAtRest(decided));
  planLedger(context, decidedAt, copyOfHistory(context, history));
  noteClockSkew(context);

  const scaling = judgeAutoscaling(context, decided.workers);
  const health = {
    scaling,
    outages: findOutages(context, decided, scaling.blind),
    workflows: judgeWorkflowHealth(context, decided.fates),
    config: findMissingConfig(context, decided.fates),
    overrides: judgeOverrides(context, decided.workers),
    serverSupport: judgeServerSupport(context),
    podAccessFault: decided.workers.accessFault ?? workerSecretFault(snapshot),
  };
  return {
    ...decided,
    ...health,
    ...context.conclude(),
    situation: context,
    stored: { ...stateToStore(context, decided.progress), replay, decidedAt, history, recovery: context.recovery },
    notices: context.notices,
    asides: context.asides,
    questions: [...context.facts.open.values()],
    factsUsed: context.facts.used,
    describeBy: nextDescribeAt(
      context,
      decided.progress?.verdict.phase === 'Running' && decided.blockers?.length === 0,
    ),
  };
}

/** The questions to answer before planning again. With none, the plan stands. `retrying`: its last actions failed. */
export function nextQuestions({ questions, actions, situation }: Plan, retrying: boolean): Question[] {
  const essential = questions.filter((question) => question.essential);
  // Housekeeping may have to wait for its budget, and a change of routing must not wait with it.
  const routeChangeIsDue = !situation.deletion && !retrying && actions.some(({ kind }) => kind === 'route');
  return essential.length > 0 || routeChangeIsDue ? essential : questions;
}

/** What a pass would do to the Deployments alone, for `preflight`, which cannot ask Temporal. */
export function previewWorkers(snapshot: Snapshot): Pick<Plan, 'situation' | 'actions'> {
  const context = new Context(snapshot);
  for (const version of context.versions) planWorkers(context, version, sunsetOf(context, version, false), true);
  return { situation: context, actions: context.conclude().actions };
}

function isAtRest({ progress, workers }: Decided): boolean {
  const isServing = ['Running', 'ScalingUp', 'ScalingDown'].includes(progress?.verdict.phase ?? '');
  return isServing && workers.unsettled.length === 0;
}

function planDying(context: Context): Decided {
  const { fates, workers, verdict } = planDeletion(context);
  return { fates, workers, progress: verdict && { verdict }, blockers: [] };
}

/** Each policy takes what it needs of the earlier ones as an argument: fates, then workers, then routing, then pruning. */
function planLiving(context: Context): Decided {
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
  const workers = combined(
    [...fates].map(([version, fate]) => planWorkers(context, version, fate, !(overLimit && version === target))),
  );
  planRevisions(context, fates, true);
  planConfigFinalizers(context, fates);

  planUnwantedRamp(context);
  const progress = overLimit ? { verdict: overLimit } : planProgress(context, workers);
  const blockers = desired && temporal && planPruning(context, { desired, progress, inTheWay, fates });
  const shown = withHeldChanges(context, progress && whileMakingRoom(context, progress, inTheWay), workers);
  return { fates, workers, blockers, progress: shown };
}

function stateToStore(context: Context, progress: Progress | undefined): Plan['stored'] {
  const { target, deletion, rollout, rolloutState, specIsReported, restart, move, heldConfig, lastCommand } = context;
  const stillWaiting = specIsReported ? rollout.waitingSince : undefined;
  const waitingSince = progress ? toTimestamp(progress.waitingSince) : stillWaiting;
  return {
    rollout: target && !deletion ? rolloutState.toStore(waitingSince) : undefined,
    lastCommand,
    answeredAnnotation: context.answeredAnnotation,
    freeze: context.freeze,
    restart,
    move,
    heldConfig: heldConfig.length > 0 ? heldConfig : undefined,
  };
}
