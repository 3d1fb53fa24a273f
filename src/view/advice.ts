import type { WorkerDeployment } from '../api/worker-deployment.ts';
import { isObserved } from '../model/builds.ts';
import { conditionOf } from '../model/conditions.ts';
import { type Trouble, troublesOf } from '../model/troubles.ts';
import { commandFor, isManagedElsewhere, nextInRouting } from './next.ts';
import { targetGetsTraffic } from './traffic.ts';

const NOTHING = 'Nothing is needed.';

/** The next step for the whole object, as a sentence. The status's message gives the cause. */
export function adviceFor(object: WorkerDeployment): string {
  const { metadata, status } = object;
  if (!status?.phase) return 'Check that the controller is running, and that it watches this namespace.';
  if (!isObserved(object))
    return 'The controller has yet to see the last edit. If that lasts, check that it is running.';
  const [trouble] = troublesOf(status);
  const forTrouble = trouble && adviceForTrouble(object, trouble);
  if (forTrouble) return forTrouble;
  if (metadata.deletionTimestamp) return whileDeleting(object);
  const target = status.targetVersion;
  const next = target && nextInRouting(object, target);
  return next ? `Build ${target.buildID} ${next}.` : NOTHING;
}

/** Undefined where the rollout's own next step says it best. */
function adviceForTrouble(object: WorkerDeployment, { kind, reason, buildID }: Trouble): string | undefined {
  const command = (verb: string) => commandFor(object, verb);
  switch (kind) {
    case 'outage':
      return !buildID
        ? 'Check that Temporal is up, and that the controller can reach it. The workers keep running meanwhile.'
        : `Look at the pods of build ${buildID}, and at their logs. Its workflows wait meanwhile.`;
    case 'aborted':
      return afterAbort(object);
    case 'degraded':
      return 'Mend the cause above, or revert the spec. The rollout does not go on until then.';
    case 'deletionBlocked':
      return 'Mend the cause above, or set spec.deletionPolicy to Orphan to leave the workers running.';
    case 'stuck':
      return 'Look at the stuck workflows. Ship a fix, and move those that are pinned to the broken build.';
    case 'waiting':
      if (reason === 'AnalysisInconclusive')
        return `Wait for more traffic, mend the query, or run ${command('promote')}.`;
      return reason === 'ReplayInconclusive'
        ? `Mend the cause and run ${command('retry')}, or run ${command('skip-replay')}.`
        : undefined;
    case 'nearCap':
      return 'Set or lower sunset.minVersionsToKeep, so that old records are pruned before they block a rollout.';
    case 'warning':
      return object.status?.phase === 'Running'
        ? 'Mend what the warning names. The current build keeps its traffic.'
        : undefined;
  }
}

function afterAbort(object: WorkerDeployment): string {
  if (!targetGetsTraffic(object.status)) return `Ship a fix, revert the spec, or run ${commandFor(object, 'retry')}.`;
  return isManagedElsewhere(object)
    ? `Have the routing handed back, or run ${commandFor(object, 'claim')}. The build keeps its traffic until then.`
    : 'The build keeps its traffic until the routing has changed. If that lasts, mend what it waits for.';
}

function whileDeleting({ status }: WorkerDeployment): string {
  if (conditionOf(status, 'Deleting')?.reason !== 'WaitingForWorkflows')
    return 'The deletion goes on by itself once that is done.';
  return status?.currentVersion
    ? 'Stop whatever starts these workflows, since new ones still reach the current build. The deletion goes on when none is open.'
    : 'The deletion goes on when those workflows have closed. Their workers stay until then.';
}
