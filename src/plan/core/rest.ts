import type { Context } from './context.ts';
import { isInLongDrain } from './long-drain.ts';
import { foreignManager } from './routing.ts';
import { hasDeployments, type Version } from './versions.ts';

const CHECKS_PER_DESCRIBE = 4;

/**
 * When the deployment must next be described. An object at rest waits for nothing that only a Describe would show: the
 * manager, the drainage, or the old records. For its other checks, the namespace's List will do.
 */
export function nextDescribeAt(context: Context, isRunningUnhindered: boolean): number {
  const { facts, snapshot, target, versions, now } = context;
  const isQuiet = (version: Version) => version === target || isInLongDrain(context, version) || isGone(version);
  const isAtRest = isRunningUnhindered && !context.hasActions() && !foreignManager(context) && versions.every(isQuiet);
  if (!isAtRest || isReadingContradicted(context)) return now;
  return facts.endOfPeriod(snapshot.settings.settledIntervalMs * CHECKS_PER_DESCRIBE);
}

const isGone = (version: Version) => !hasDeployments(version) && version.status !== 'Draining';

/** The List comes from the visibility store, which can stall, or be left out of a restore. The version's own word cannot. */
function isReadingContradicted({ facts, snapshot: { temporal }, target }: Context): boolean {
  if (!target || temporal.outcome !== 'read') return false;
  const about = { buildID: target.buildID };
  const isLater = (facts.answeredAt('version', about) ?? 0) > (temporal.at ?? 0);
  return isLater && facts.lastKnown('version', about)?.record.status !== 'Current';
}
