import type { Desired } from '../api/desired.ts';
import type { TestWorkflow } from '../api/worker-deployment-status.ts';
import type { TaskQueue } from '../temporal/model.ts';
import type { Context } from './context.ts';
import { underDeadline } from './deadline.ts';
import { planGate } from './gate.ts';
import { isPolling } from './pollers.ts';
import { checkReadiness } from './readiness.ts';
import { isFastRollback } from './rollback.ts';
import { foreignManager, handBackCommand, planMove } from './routing.ts';
import { nextMove } from './steps.ts';
import { rollingOut, type Verdict } from './verdict.ts';
import type { Version } from './versions.ts';

/** Where the target stands. */
export interface Progress {
  verdict: Verdict;
  queues?: TaskQueue[];
  gateRuns?: TestWorkflow[];
  /** Set while the progress deadline is running. */
  waitingSince?: number;
  /** When the routing is next due to change. */
  nextMoveAt?: number;
}

/** The shared List shows changes of routing, but not of the manager. */
const RECHECK_MANAGER_MS = 8_000;

/** Moves traffic toward a target that is not current yet. */
export function planRollout(context: Context, target: Version, desired: Desired): Progress {
  const readiness = checkReadiness(context, target, desired);
  const { queues } = readiness;
  if (!readiness.ready) {
    return {
      queues,
      ...(readiness.timed ? underDeadline(context, target, desired, readiness) : { verdict: readiness.verdict }),
    };
  }

  const manual = desired.strategy === 'Manual';
  const rollback = !manual && isFastRollback(target, context.versions, desired.rollbackWindowMs, context.now);
  const { gate } = desired;
  const gated = gate && !rollback ? planGate(context, target, { ...desired, gate }, readiness) : undefined;
  const known = { queues, gateRuns: gated?.runs };
  if (gated?.verdict) return { ...known, verdict: gated.verdict };
  if (manual || foreignManager(context)) return { ...known, verdict: leftToHuman(context, target, manual) };

  const stepwise =
    desired.strategy === 'Progressive' && !rollback && hasTrafficToTakeOver(context, target, readiness.queues);
  const ramp = target.status === 'Ramping' ? context.temporal?.routing.ramp : undefined;
  const move = nextMove(stepwise ? desired.steps : [], ramp, context.now);
  const build = `build ${target.buildID}`;
  const change = { buildID: target.buildID, ignoreMissingTaskQueues: desired.allowRemovedTaskQueues };
  const atStep = (index: number, percentage: number | undefined) =>
    `${percentage}%, step ${index + 1} of ${desired.steps.length}`;
  const moving = (message: string) => ({
    ...known,
    verdict: rollingOut(ramp ? 'Ramping' : 'WaitingForPromotion', message),
  });
  switch (move.kind) {
    case 'promote':
      planMove(context, {
        ...change,
        why: `make ${build} current${rollback ? ' again, skipping any gate and steps' : ''}`,
        event: rollback ? 'RolledBack' : 'Promoted',
      });
      return moving(`${build} is being made current`);
    case 'ramp':
      planMove(context, {
        ...change,
        percentage: move.percentage,
        why: `ramp ${build} to ${atStep(move.index, move.percentage)}`,
        event: 'Ramped',
      });
      return moving(`${build} is moving to ${atStep(move.index, move.percentage)}`);
    case 'hold':
      context.wakeAt(move.until ?? context.now + RECHECK_MANAGER_MS);
      return { ...moving(`${build} at ${atStep(move.index, ramp?.percentage)}`), nextMoveAt: move.until };
  }
}

/** With no current build, a ramp leaves the rest of the traffic to unversioned workers, so they must cover every queue. */
function hasTrafficToTakeOver(context: Context, target: Version, queues: TaskQueue[]): boolean {
  if (context.current || target.status === 'Ramping') return true;
  const pollers = queues
    .filter(({ type }) => type !== 'nexus')
    .map((queue) => context.facts.ask('pollers', queue, { essential: true }));
  return pollers.length > 0 && pollers.every(({ value = [] }) => isPolling(context, value, undefined));
}

function leftToHuman(context: Context, { buildID, status }: Version, manual: boolean): Verdict {
  const { temporal, temporalName, snapshot } = context;
  const ramping = status === 'Ramping';
  const state = `build ${buildID} is ${ramping ? `at ${temporal?.routing.ramp?.percentage}%` : 'ready'}`;
  if (!manual) {
    context.wakeAt(context.facts.endOfPeriod(RECHECK_MANAGER_MS));
    const message = `${state}, but ${temporal?.manager} manages the routing. To hand it back, run ${handBackCommand(context)}`;
    return { phase: 'Paused', reason: 'ManagedElsewhere', message };
  }
  // Someone is likely to be waiting for the answer, which the shared List would give only twice a minute.
  context.wakeAt(context.facts.endOfPeriod(RECHECK_MANAGER_MS));
  const release = temporal?.manager === snapshot.settings.identity ? `${handBackCommand(context)}, then ` : '';
  const message = `${state} and the strategy is Manual. To promote it, run ${release}\`temporal worker deployment set-current-version --deployment-name ${temporalName} --build-id ${buildID}\``;
  return { phase: 'Paused', reason: ramping ? 'Ramping' : 'WaitingForPromotion', message };
}
