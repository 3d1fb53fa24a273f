import { counted } from '../../support/text.ts';
import type { Context } from '../core/context.ts';
import { getsTraffic, type Version } from '../core/versions.ts';

const LATELY_MS = 10 * 60_000;

/**
 * Warns of auto-upgrade workflows that have run on a build which has just lost its traffic to an older one. Code is written
 * to replay older histories, not newer ones. Returns whether there are any.
 */
export function warnOfWorkflowsGoingBack(context: Context): boolean {
  const { facts, current, temporalName, notices } = context;
  if (!context.temporal || context.deletion) return false;
  const left = context.versions.filter((version) => hasJustBeenLeft(context, version));
  const counts = left.map(({ buildID, record }) => {
    const version = { deploymentName: temporalName, buildID };
    const selection = { version, state: 'open', behavior: 'AutoUpgrade' } as const;
    const open = facts.ask('count', selection, { everyMs: LATELY_MS }).value?.open ?? 0;
    const goal = current ? `build ${current.buildID}` : 'unversioned workers';
    const message = `build ${buildID} has run ${counted(open, 'auto-upgrade workflow')} that will go back to ${goal}. Any whose history cannot be replayed there gets stuck, and will be reported`;
    const occurrence = `${buildID} ${record?.deactivatedAt}`;
    if (open > 0) notices.push({ type: 'Warning', reason: 'AutoUpgradeGoingBack', message, occurrence });
    return open;
  });
  return counts.some((open) => open > 0);
}

function hasJustBeenLeft({ now, current, target, rollout }: Context, version: Version): boolean {
  const { record, deployments } = version;
  if (!record || getsTraffic(version) || deployments.length === 0) return false;
  if (now - (record.deactivatedAt ?? -Infinity) > LATELY_MS) return false;
  return (version === target && !!rollout.aborted) || record.createdAt > (current?.record?.createdAt ?? Infinity);
}
