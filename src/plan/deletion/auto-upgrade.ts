import { groupOf, hasAvailablePods } from '../../model/deployments.ts';
import { counted, listed } from '../../support/text.ts';
import type { Fault } from '../../temporal/model.ts';
import type { Context } from '../core/context.ts';
import { periodAfter } from '../core/facts.ts';
import { podTrouble } from '../core/pod-trouble.ts';
import { workflowQueuesOf } from '../core/private-queues.ts';
import { foreignManager, planClearRamp, planRouteChange } from '../core/routing.ts';
import type { Verdict } from '../core/verdict.ts';
import { hasTemplates, type Version } from '../core/versions.ts';
import { type Fate, needsWorkers } from '../retirement/sunset.ts';
import { hasOtherWorkers } from '../rollout/dropped-queues.ts';
import { deleting } from './finalizers.ts';

// Temporal calls a build drained whatever auto-upgrade workflows it has, because they follow the routing. A deletion
// ends the routing, so it must wait for them, unless other workers take their queues over.

const LONGEST_COUNT_PERIOD_MS = 32_000;

/** The build that stays current for auto-upgrade workflows that have nowhere else to go. */
export interface AutoUpgradeHold {
  keeper: Version;
  /** Absent while it is not known whether there are any. */
  stranded?: { count: number; queues: string[] };
  fault?: Fault;
}

export function findAutoUpgradeHold(context: Context): AutoUpgradeHold | undefined {
  const { facts, temporalName, now } = context;
  const keeper = context.deletion === 'Drain' && context.temporal ? keeperOf(context) : undefined;
  if (!keeper) return undefined;
  const waitedMs = now - (context.deletionRequestedAt ?? now);
  const everyMs = periodAfter(waitedMs, LONGEST_COUNT_PERIOD_MS);
  const holding = (hold: Omit<AutoUpgradeHold, 'keeper'>) => {
    context.wakeAt(facts.endOfPeriod(everyMs));
    return { keeper, ...hold };
  };

  // The count must be fresh while there are workers to lose by it.
  const freshness = keeper.deployments.length > 0 ? {} : { everyMs };
  const selection = { deploymentName: temporalName, state: 'open', behavior: 'AutoUpgrade' } as const;
  const all = facts.ask('count', selection, freshness);
  if (!all.known) return holding({ fault: all.fault });
  if (all.value.open === 0) return undefined;

  const detail = facts.ask('version', { buildID: keeper.buildID }, { everyMs: LONGEST_COUNT_PERIOD_MS });
  if (!detail.value) return holding({ fault: detail.fault });
  const names = workflowQueuesOf(detail.value);
  const takenOver = names.map((name) => hasOtherWorkers(context, { name, type: 'workflow' }));
  if (takenOver.includes(undefined)) return holding({});
  const queues = names.filter((_, index) => !takenOver[index]);
  if (queues.length === 0) return undefined;
  const unserved = facts.ask('count', { ...selection, queues }, freshness);
  if (!unserved.known) return holding({ fault: unserved.fault });
  return unserved.value.open > 0 ? holding({ stranded: { count: unserved.value.open, queues } }) : undefined;
}

/** Counts lag, so a workflow can turn up after the routing was reset. The last current build then comes back. */
function keeperOf({ current, versions }: Context): Version | undefined {
  const servedBefore = versions.filter((version) => version.record && hasTemplates(version) && version.lastCurrentAt);
  const [lastCurrent] = servedBefore.sort((a, b) => (b.lastCurrentAt ?? 0) - (a.lastCurrentAt ?? 0));
  return current ?? lastCurrent ?? versions.find(({ status }) => status === 'Ramping');
}

/** The keeper serves if it is needed. While that is not known, nothing is taken from it. */
export function fateUnder(hold: AutoUpgradeHold | undefined, version: Version, fate: Fate): Fate {
  if (version !== hold?.keeper) return fate;
  if (!hold.stranded) return needsWorkers(fate) ? fate : { ...fate, workers: 'leave' };
  return { workers: 'serve', pinned: fate.pinned, waitingFor: 'auto-upgrade workflows to close' };
}

export function awaitAutoUpgrade(context: Context, hold: AutoUpgradeHold | undefined): Verdict | undefined {
  if (!hold) return undefined;
  const { keeper, stranded, fault } = hold;
  // A first build has its workflows by its ramp alone.
  const isFirstBuild = keeper.status === 'Ramping' && !keeper.lastCurrentAt;
  if (context.temporal?.routing.ramp && !isFirstBuild) planClearRamp(context, 'the WorkerDeployment is being deleted');
  if (!stranded) {
    const failing = fault && fault.kind !== 'busy' ? `, which fails: ${fault.message}` : '';
    return deleting(
      'WaitingForWorkflows',
      `waiting for a count of its auto-upgrade workflows and their workers${failing}. To stop waiting, set spec.deletionPolicy to Immediate`,
    );
  }
  const standing =
    keeper.status === 'Current' || isFirstBuild
      ? `stays ${keeper.status.toLowerCase()}`
      : planComeback(context, keeper);
  const message = `build ${keeper.buildID} ${standing}, because ${counted(stranded.count, 'open auto-upgrade workflow')} on ${listed(stranded.queues)} would have no worker. Let them close and start no more, run unversioned workers or another deployment's on those queues, or set spec.deletionPolicy to Immediate to abandon them`;
  context.notices.push({ type: 'Warning', reason: 'AutoUpgradeWorkflowsOpen', message, occurrence: '' });
  return deleting('WaitingForWorkflows', message);
}

function planComeback(context: Context, keeper: Version): string {
  const { buildID, deployments, savedGroups } = keeper;
  const available = deployments.filter(hasAvailablePods).map(groupOf);
  if (available.length === 0 || available.length < Math.max(deployments.length, savedGroups.length)) {
    const trouble = podTrouble(context, keeper, Infinity);
    return `must become current again once its pods are available${trouble ? ` (${trouble})` : ''}`;
  }
  const why = `make build ${buildID} current again: auto-upgrade workflows are still open`;
  planRouteChange(context, { buildID, ignoreMissingTaskQueues: true, why, event: 'RoutingRestored' });
  const manager = foreignManager(context);
  return manager ? `must become current again, which only ${manager} can do` : 'is being made current again';
}
