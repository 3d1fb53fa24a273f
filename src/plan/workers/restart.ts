import type { RestartStatus } from '../../api/old-build-status.ts';
import { type Deployment, hasStalled, isRolledOut } from '../../model/deployments.ts';
import { restartMarkOf } from '../../render/pod-template.ts';
import { printable } from '../../support/text.ts';
import { fromTimestamp } from '../../support/time.ts';
import type { Context } from '../core/context.ts';
import { podAccess } from '../core/pod-access.ts';
import { podTrouble } from '../core/pod-trouble.ts';
import type { Verdict } from '../core/verdict.ts';
import type { Version } from '../core/versions.ts';

// Does what `kubectl rollout restart` does, one build at a time. The mark comes from the command, so the Deployments
// themselves show how far it has got, and a repeated pass restarts nothing twice.

export function obstacleToRestart(context: Context, version: Version, refreshConnection: boolean): string | undefined {
  const { buildID, deployments, record } = version;
  if (deployments.length === 0) return `build ${buildID} has no Deployment`;
  const paused = deployments.find(({ spec }) => spec?.paused);
  if (paused) return `Deployment ${paused.metadata.name} is paused`;
  // Its workflows would be left on the server that it polls now.
  if (
    refreshConnection &&
    !record &&
    (version !== context.target || version.missingSince !== undefined || version.elsewhere)
  )
    return `Temporal at ${context.snapshot.connection?.endpoint.hostPort} does not list build ${buildID}`;
  return undefined;
}

/** Goes on to the next build once the pods of one have all been replaced. */
export function planRestart(context: Context): void {
  const { restart, versions } = context;
  if (!restart) return;
  if (context.isLettingGo) return void (context.restart = undefined);
  const isDone = (deployment: Deployment) =>
    restartMarkOf(deployment.spec?.template) === restart.at && isRolledOut(deployment);
  const left = restart.builds.flatMap(
    (buildID) => versions.find((version) => version.buildID === buildID && !version.deployments.every(isDone)) ?? [],
  );
  const [version] = left;
  if (!version) {
    context.restart = undefined;
    const message = 'the pods of every build in the restart have been replaced';
    context.notices.push({ type: 'Normal', reason: 'RestartComplete', message, occurrence: restart.at });
    return;
  }

  const build = `build ${version.buildID}`;
  const obstacle = obstacleNow(context, version, restart);
  const waitedMs = context.now - (fromTimestamp(restart.at) ?? 0);
  const trouble = podTrouble(context, version, waitedMs);
  const stalled = version.deployments.some(
    (live) => restartMarkOf(live.spec?.template) === restart.at && hasStalled(live),
  );
  let message = `the pods of ${build} are being replaced${trouble ? `: ${trouble}` : ''}`;
  if (obstacle || stalled) {
    const others = left.length > 1 ? ', or restart the other builds with --build' : '';
    message = `the restart waits at ${build}: ${obstacle ?? trouble ?? 'its new pods do not become available'}. Mend that${others}`;
    context.warn('RestartStalled', message, `${restart.at} ${version.buildID}`);
  }
  context.restart = { ...restart, builds: left.map(({ buildID }) => buildID), message: printable(message, 500) };
}

function obstacleNow(context: Context, version: Version, { refreshConnection = false }: RestartStatus) {
  // The status says so by itself when Temporal cannot be read.
  return obstacleToRestart(context, version, refreshConnection && !!context.temporal);
}

/** The restart, if it is this Deployment's turn and its new pods could connect. */
export function restartDue(
  context: Context,
  version: Version,
  deployment: Deployment,
): { restart?: RestartStatus; accessFault?: Verdict } {
  const { restart } = context;
  if (restart?.builds[0] !== version.buildID || restartMarkOf(deployment.spec?.template) === restart.at) return {};
  if (obstacleNow(context, version, restart)) return {};
  if (!restart.refreshConnection) return { restart };
  const { works, fault } = podAccess(context);
  return works ? { restart } : { accessFault: fault };
}
