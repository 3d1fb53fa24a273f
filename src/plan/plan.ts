import { listed } from '../support/text.ts';
import { type Action, isTemporalStep } from './actions.ts';
import { scalerOf } from './attachments.ts';
import { judgeAutoscaling, type ScalingFindings } from './autoscaling/findings.ts';
import { ineligibleLimitReached } from './capacity.ts';
import { planCommand } from './commands.ts';
import { type ConfigFindings, findMissingConfig, planHolds } from './config.ts';
import { Context } from './context.ts';
import { planDeletion } from './deletion.ts';
import type { Question } from './facts.ts';
import { finalFateOf } from './fate.ts';
import { planOwnFinalizer } from './finalizers.ts';
import { planHeadroomForReturn } from './headroom.ts';
import { planMoving } from './move.ts';
import { findOutages, type Outage } from './outages.ts';
import { judgeOverrides, type OverrideFindings } from './override-findings.ts';
import { noteOwnVariables } from './own-variables.ts';
import { planProgress } from './progress.ts';
import type { Hold } from './records.ts';
import { planRestart } from './restart.ts';
import { planRetention, versionsInTheWay } from './retention.ts';
import { planRevisions } from './revisions.ts';
import type { Progress } from './rollout.ts';
import { foreignManager, planClearRamp } from './routing.ts';
import { judgeServerSupport } from './server-support.ts';
import type { Snapshot } from './snapshot.ts';
import type { Fate } from './sunset.ts';
import { type Finding, rollingOut } from './verdict.ts';
import type { Version } from './versions.ts';
import { planWorkers } from './workers.ts';

/** What the policies found. */
interface Findings {
  fates: Map<Version, Fate>;
  /** Absent when nothing can be said of the target, for want of a valid spec or of Temporal. */
  progress?: Progress;
  /** Absent when pruning did not get its turn. */
  holds?: Hold[];
}

export interface Plan extends Findings {
  context: Context;
  outages: Outage[];
  overrides: OverrideFindings;
  config: ConfigFindings;
  scaling: ScalingFindings;
  serverSupport: Finding | null | undefined;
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
  planMoving(context);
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
  const moveIsDue = !context.deletion && !retrying && actions.some(({ kind }) => kind === 'route');
  return essential.length > 0 || moveIsDue ? essential : questions;
}

function planDying(context: Context): Findings {
  const { fates, verdict } = planDeletion(context);
  return { fates, progress: verdict && { verdict }, holds: [] };
}

function planLiving(context: Context): Findings {
  const { desired, temporal, target } = context;
  planOwnFinalizer(context);
  noteIneffectiveFields(context);
  noteReplicasBesideScaler(context);
  noteOwnVariables(context);

  const inTheWay = versionsInTheWay(context);
  const heldBack = ineligibleLimitReached(context);
  const fates = new Map(
    context.versions.map((version) => [version, finalFateOf(context, version, inTheWay.includes(version))]),
  );
  const unsettled = [...fates].flatMap(
    ([version, fate]) => planWorkers(context, version, fate, !(heldBack && version === target)).unsettled,
  );
  planRevisions(context, fates, true);
  planHolds(context, fates);

  planUnwantedRamp(context);

  const progress = heldBack ? { verdict: heldBack } : planProgress(context, { unsettled });
  const holds = desired && temporal && planRetention(context, { desired, progress, inTheWay, fates });
  return { fates, holds, progress: progress && whileMakingRoom(context, progress, inTheWay) };
}

/** Traffic leaves a build that is no longer wanted at once, whatever the health of the one that is. */
function planUnwantedRamp(context: Context): void {
  const { temporal, desired, target, wanted, rollout } = context;
  const ramp = temporal?.routing.ramp;
  if (!ramp || ramp.buildID === wanted?.buildID) return;
  const ofTarget = ramp.buildID === target?.buildID;
  // Under Manual, a ramp is a person's unless a command says otherwise.
  if (!(desired && desired.strategy !== 'Manual') && !(rollout.aborted && (ofTarget || rollout.aborted.heldOn))) return;
  planClearRamp(context, ofTarget ? 'its rollout is aborted' : 'it is not the target');
  const ramping = context.versionNamed(ramp.buildID);
  if (ramping && !foreignManager(context)) planHeadroomForReturn(context, ramping);
}

/** A full deployment needs no person while pruning is making room, unless that takes too long. */
function whileMakingRoom(context: Context, progress: Progress, inTheWay: Version[]): Progress {
  const { verdict, waitingSince = context.now } = progress;
  if (verdict.reason !== 'VersionLimitReached' || inTheWay.length === 0) return progress;
  if (context.reached(waitingSince + (context.desired?.progressDeadlineMs ?? 0))) return progress;
  const message = `build ${context.wanted?.buildID} is waiting for room at Temporal's version limit: ${listed(inTheWay.map(({ buildID }) => `build ${buildID}`))} is being retired early, and its record can go once Temporal forgets its pollers`;
  return { ...progress, verdict: rollingOut('WaitingForPollers', message) };
}

function noteIneffectiveFields({ desired, specIsReported, notices }: Context): void {
  if (specIsReported) return;
  for (const message of desired?.ineffective ?? [])
    notices.push({ type: 'Warning', reason: 'FieldHasNoEffect', message, occurrence: message });
}

function noteReplicasBesideScaler({ desired, target, snapshot, notices }: Context): void {
  for (const { name, replicas } of desired?.groups ?? []) {
    const scaler = replicas && target && scalerOf(snapshot, target.buildID, name);
    if (!scaler) continue;
    const message = `replicas is ${replicas}, but ${scaler.kind} ${scaler.name} owns the count, so it is only what a build starts with. Remove replicas, or the autoscaler's WorkerResourceTemplate`;
    notices.push({ type: 'Warning', reason: 'ReplicasBesideAutoscaler', message, occurrence: `${name} ${replicas}` });
  }
}
