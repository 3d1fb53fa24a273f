import { FINALIZER } from '../../api/names.ts';
import { controllerOf, FOREGROUND, hasFinalizer } from '../../kube/objects.ts';
import { isAsleep, sumOf, wantedPods } from '../../model/deployments.ts';
import { counted, listed } from '../../support/text.ts';
import type { Context } from '../core/context.ts';
import { periodAfter } from '../core/facts.ts';
import { awaitHandBack, foreignManager, handBackCommand, planClearRamp, planRouteChange } from '../core/routing.ts';
import type { Verdict } from '../core/verdict.ts';
import { hasDeployments, type Version } from '../core/versions.ts';
import { fateOf } from '../retirement/fate.ts';
import { oldestFirst, planRecordDeletion, type RecordBlocker } from '../retirement/records.ts';
import type { Fate } from '../retirement/sunset.ts';
import { isReceiving } from '../retirement/workflow-move.ts';
import { combined, type WorkerChanges } from '../workers/changes.ts';
import { planConfigFinalizers } from '../workers/held-config.ts';
import { planRevisions } from '../workers/revisions.ts';
import { planWorkers } from '../workers/workers.ts';
import { type AutoUpgradeHold, awaitAutoUpgrade, fateUnder, findAutoUpgradeHold } from './auto-upgrade.ts';
import { awaitCopies, awaitReleaseOfCopies, deleteTemplates, mentioningCopies } from './copy-deletion.ts';
import { blocked, deleting, planFinalizerRemoval, planRelease, WAY_OUT, waitingForFinalizers } from './finalizers.ts';

/** A terminating namespace loses its pods and Secrets at once, so waiting longer would only keep it from going. */
const TERMINATING_NAMESPACE_MS = 10 * 60_000;

export interface Deletion {
  /** Absent while Temporal cannot be read, which the status then explains. */
  verdict?: Verdict;
  fates: Map<Version, Fate>;
  workers: WorkerChanges;
}

/** Takes the object apart in order: routing, workflows, pods, records, templates, and our finalizer last. */
export function planDeletion(context: Context): Deletion {
  const { object } = context.snapshot;
  const hold = findAutoUpgradeHold(context);
  const fates = new Map(
    context.versions.map((version) => [version, fateUnder(hold, version, fateOf(context, version, true))]),
  );
  if (!hasFinalizer(object, FINALIZER)) return { fates, workers: combined([]), verdict: waitingForFinalizers(context) };

  const namespaceGoing = context.facts.ask('namespaceTerminating', null, { everyMs: 16_000 }).value ?? false;
  // The garbage collector would delete whatever we bring back. Our own finalizer keeps the foreground promise.
  const cascading = hasFinalizer(object, FOREGROUND);
  if (cascading)
    planFinalizerRemoval(context, FOREGROUND, 'take the foreground deletion over from the garbage collector');
  const mayCreate = !cascading && !namespaceGoing;
  const changes = [...fates].map(([version, fate]) => {
    const hasWork = fate.pinned !== 0 || (version === hold?.keeper && !!hold.stranded) || isReceiving(context, version);
    const needed = (context.deletion !== 'Immediate' && hasWork) || foreignManager(context) !== undefined;
    return planWorkers(context, version, fate, mayCreate && needed);
  });
  return {
    fates,
    workers: combined(changes),
    verdict: planNextStage(context, fates, { namespaceGoing, mayCreate, hold }),
  };
}

function planNextStage(
  context: Context,
  fates: Map<Version, Fate>,
  { namespaceGoing, mayCreate, hold }: { namespaceGoing: boolean; mayCreate: boolean; hold?: AutoUpgradeHold },
): Verdict | undefined {
  if (context.deletion === 'Orphan') return planOrphaning(context);
  if (namespaceGoing && context.reached(requestedAt(context) + TERMINATING_NAMESPACE_MS)) return giveUp(context);
  const verdict =
    awaitAutoUpgrade(context, hold) ??
    resetRouting(context) ??
    awaitWorkflows(context, fates) ??
    awaitPods(context) ??
    deleteRecords(context) ??
    awaitChildren(context) ??
    (isTemporalClean(context) ? (awaitCopies(context) ?? deleteTemplates(context, requestedAt(context))) : undefined);
  if (!verdict && isTemporalClean(context)) return planRelease(context, 'delete');
  planRevisions(context, fates, mayCreate);
  planConfigFinalizers(context, fates);
  return mentioningCopies(context, verdict);
}

const requestedAt = ({ deletionRequestedAt, now }: Context) => deletionRequestedAt ?? now;

/** An unreadable Temporal holds nothing of ours only if no worker of ours ever ran. */
function isTemporalClean({ temporal, reported, snapshot }: Context): boolean {
  if (temporal) return !temporal.exists;
  return !reported.versionCount && snapshot.deployments.length + snapshot.revisions.length === 0;
}

function planOrphaning(context: Context): Verdict {
  const owned = context.versions.some(({ deployments }) => deployments.some(controllerOf));
  if (owned || context.hasActions()) return deleting('WaitingForPods', 'releasing the Deployments, which keep running');
  return awaitReleaseOfCopies(context) ?? planRelease(context, 'orphan');
}

function giveUp(context: Context): Verdict {
  const records = context.temporal?.versions.map(({ buildID }) => buildID);
  const left = records ? `with ${counted(records.length, 'version record')} (${listed(records, 20)})` : 'unread';
  const message = `the namespace is being deleted and clean-up has not finished in 10m; Temporal deployment ${context.temporalName} is left ${left}`;
  context.notices.push({ type: 'Warning', reason: 'CleanupAbandoned', message, occurrence: '' });
  return planRelease(context, 'delete');
}

function resetRouting(context: Context): Verdict | undefined {
  const { current, ramp } = context.temporal?.routing ?? {};
  if (!current && !ramp) return undefined;
  const manager = foreignManager(context);
  if (manager) {
    awaitHandBack(context);
    return blocked(
      `${manager} manages the routing, so it cannot be reset. Run ${handBackCommand(context)} or ${context.commandLine('claim')}, or ${WAY_OUT}`,
    );
  }
  const versionless = context.reported.workflows?.find(({ buildID }) => buildID === undefined)?.open;
  if (versionless) {
    const message = `${counted(versionless, 'open workflow')} with no version, such as those that wait to start, will need an unversioned worker`;
    context.notices.push({ type: 'Warning', reason: 'QueuesWithoutWorkers', message, occurrence: 'deletion' });
  }
  if (ramp) planClearRamp(context, 'the WorkerDeployment is being deleted');
  const why = `send new workflows to unversioned workers instead of build ${current}: the WorkerDeployment is being deleted`;
  planRouteChange(context, { buildID: '', ignoreMissingTaskQueues: true, why, event: 'RoutingReset' });
  return deleting(
    'ResettingRouting',
    `taking new workflows away from build ${listed([current, ramp?.buildID].flatMap((buildID) => buildID || []))}`,
  );
}

function awaitWorkflows(context: Context, fates: Map<Version, Fate>): Verdict | undefined {
  if (context.deletion === 'Immediate') return noteAbandoned(context, fates);
  if (!context.temporal) return undefined;
  const waiting = [...fates].filter(
    ([{ deployments }, { workers, pinned }]) =>
      workers === 'drain' || (workers === 'leave' && (deployments.length > 0 || pinned !== 0)),
  );
  if (waiting.length === 0) return undefined;
  const waits = waiting.map(([{ buildID, deployments }, { waitingFor, pinned }]) => {
    const unserved =
      pinned && deployments.every((deployment) => wantedPods(deployment) === 0 && !isAsleep(deployment))
        ? ', and has no pods'
        : '';
    return `build ${buildID} waits for ${waitingFor ?? 'a count of its pinned workflows'}${unserved}`;
  });
  return deleting(
    'WaitingForWorkflows',
    `${listed(waits, 5, '; ')}. To stop waiting, set spec.deletionPolicy to Immediate`,
  );
}

function noteAbandoned(context: Context, fates: Map<Version, Fate>): undefined {
  const counts = [...fates].map(([{ buildID }, { pinned }]) => ({ buildID, pinned }));
  const total = counts.reduce((sum, { pinned = 0 }) => sum + pinned, 0);
  const certain = counts.every(({ pinned }) => pinned !== undefined);
  const builds = listed(counts.flatMap(({ buildID, pinned }) => (pinned ? `${pinned} on build ${buildID}` : [])));
  const amount = certain ? counted(total, 'pinned workflow') : 'pinned workflows that could not be counted';
  const selection = { deploymentName: context.temporalName, state: 'open', behavior: 'AutoUpgrade' } as const;
  const autoUpgrade = context.temporal && context.facts.ask('count', selection, { everyMs: 64_000 }).value?.open;
  const others = autoUpgrade
    ? `, and leaving ${counted(autoUpgrade, 'auto-upgrade workflow')} to any unversioned workers`
    : '';
  const message = `deletionPolicy is Immediate: abandoning ${amount}${builds && ` (${builds})`}${others}`;
  if (counts.length > 0)
    context.notices.push({
      type: certain && total === 0 && !autoUpgrade ? 'Normal' : 'Warning',
      reason: 'WorkflowsAbandoned',
      message,
      occurrence: '',
    });
  return undefined;
}

function awaitPods(context: Context): Verdict | undefined {
  // Under Drain, with Temporal unreadable, nothing is being stopped.
  if (!context.temporal && context.deletion === 'Drain') return undefined;
  const stopping = context.versions.filter(
    ({ deployments, leaving }) =>
      deployments.length > 0 || leaving.some((deployment) => hasFinalizer(deployment, FOREGROUND)),
  );
  if (stopping.length === 0) return undefined;
  const everyMs = periodAfter(context.now - requestedAt(context), 16_000);
  const held = context.facts.ask('heldObjects', null, { everyMs }).value ?? [];
  if (held.length > 0) return waitingForFinalizers(context, held);
  const running = sumOf(context.snapshot.deployments, 'replicas');
  const pods = running > 0 ? counted(running, 'pod') : 'the last pods';
  return deleting(
    'WaitingForPods',
    `waiting for ${pods} of build ${listed(stopping.map(({ buildID }) => buildID))} to stop`,
  );
}

function deleteRecords(context: Context): Verdict | undefined {
  if (!context.temporal?.exists) return undefined;
  const recorded = oldestFirst(context.versions.filter(({ record }) => record));
  if (recorded.length === 0) {
    context.act({
      kind: 'deleteTemporalDeployment',
      why: `delete Temporal deployment ${context.temporalName}`,
      event: 'TemporalDeploymentDeleted',
    });
    return deleting('DeletingVersions', `deleting Temporal deployment ${context.temporalName}`);
  }
  const abandon = context.deletion === 'Immediate';
  const blockers = planRecordDeletion(context, recorded, {
    why: 'the WorkerDeployment is being deleted',
    abandon,
    dueSince: () => requestedAt(context),
  });
  if (blockers.length < recorded.length)
    return deleting(
      'DeletingVersions',
      `deleting ${counted(recorded.length, 'version record')}: ${listed(recorded.map(({ buildID }) => buildID))}`,
    );

  const reasons = listed(
    blockers.map(({ buildID, message }) => `build ${buildID}: ${message}`),
    3,
    '; ',
  );
  const held = (by: RecordBlocker['heldBy']) => blockers.some(({ heldBy }) => heldBy === by);
  if (held('Manager')) {
    awaitHandBack(context);
    return blocked(`${reasons}. Run ${handBackCommand(context)} or ${context.commandLine('claim')}, or ${WAY_OUT}`);
  }
  if (held('Workflows'))
    return deleting('WaitingForWorkflows', `${reasons}. To stop waiting, set spec.deletionPolicy to Immediate`);
  if (held('Pollers'))
    return deleting(
      'WaitingForPollerExpiry',
      `${reasons}. Temporal forgets a poller 5 minutes after it stops; stop any worker that runs elsewhere`,
    );
  return blocked(`${reasons}. Mend that, or ${WAY_OUT}`);
}

function awaitChildren(context: Context): Verdict | undefined {
  return context.temporal && context.versions.some(hasDeployments) ? waitingForFinalizers(context) : undefined;
}
