import type { Command } from '../../api/command.ts';
import type { ReplayCheck } from '../../api/replay.ts';
import { describeDeed } from '../../model/requesters.ts';
import { counted, listed } from '../../support/text.ts';
import { toExactTimestamp } from '../../support/time.ts';
import type { Context } from '../core/context.ts';
import type { Version } from '../core/versions.ts';
import { checkReplay, queuesOf, templatesOf } from '../replays/check.ts';
import { isUnderWay } from '../replays/pods.ts';
import type { Order, Reply } from './reply.ts';

// What operators can ask of replay checks.

/** Those that a rollout or a change in place waits for, or was stopped by. */
export function checksInTheWay({ replays, target }: Context): ReplayCheck[] {
  const holds = ({ purpose }: ReplayCheck) =>
    purpose === 'Change' || (purpose === 'Rollout' && target?.status !== 'Current');
  return replays.all.filter((check) => holds(check) && check.state !== 'Passed' && check.state !== 'Skipped');
}

export function skipReplay(context: Context, command: Order): Reply {
  const checks = checksInTheWay(context);
  if (checks.length === 0) return { refused: 'no replay check is in the way' };
  for (const check of checks)
    context.replays.note({
      ...check,
      state: 'Skipped',
      since: toExactTimestamp(context.now),
      message: describeDeed(command, 'skipped it'),
    });
  context.storeBeforeActing();
  const builds = listed([...new Set(checks.map(({ buildID }) => buildID))]);
  return {
    message: `${counted(checks.length, 'replay check')} of build ${builds} skipped. Workflows that do not replay there will be stuck`,
  };
}

/** The auto-upgrade workflows that have run on the target must replay on the build that an undo goes back to. */
export function checkUndo(context: Context, { nonce, buildID }: Command, earlier: Version): ReplayCheck | undefined {
  const left = { deploymentName: context.temporalName, buildID };
  const check = checkReplay(context, {
    purpose: 'Undo',
    version: earlier,
    key: nonce,
    templates: () => templatesOf(context, earlier),
    baseline: () => templatesOf(context, context.target),
    // The earlier build may have lost its record, or lack a queue that these workflows are on.
    queues: () => context.target && queuesOf(context, context.target),
    selections: () => [{ version: left, behavior: 'AutoUpgrade', state: 'open' }],
    takesAll: true,
  });
  return isUnderWay(check) ? undefined : check;
}
