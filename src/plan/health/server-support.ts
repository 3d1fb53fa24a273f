import type { Context } from '../core/context.ts';
import type { ConditionState } from '../core/verdict.ts';
import { AUTOSCALING_STANDS_DOWN, NO_BACKLOG_BY_BUILD } from '../workers/autoscaling/policy.ts';

const NO_MARKS =
  'the analysis finds stuck auto-upgrade workflows only among the newest 200, because Temporal before 1.30 does not mark them';

/** Says what the spec asks for that the server cannot give. Null when there is nothing, and undefined when that is unknown. */
export function judgeServerSupport(context: Context): ConditionState | null | undefined {
  const { desired, temporal, snapshot, notices } = context;
  if (!desired || !temporal) return undefined;
  if (!temporal.serverBefore130) return null;
  const sleepers = (snapshot.attachments ?? []).filter(({ scalesToZero }) => scalesToZero);
  const gaps = [
    desired.groups.some(({ autoscaling }) => autoscaling) && AUTOSCALING_STANDS_DOWN,
    ...sleepers.map(({ name }) => `template ${name} keeps a pod for each build, because ${NO_BACKLOG_BY_BUILD}`),
    desired.strategy === 'Progressive' && !!desired.analysis?.workflows && NO_MARKS,
  ].filter((gap) => gap !== false);
  if (gaps.length === 0) return null;
  const message = `${gaps.join('; ')}. Upgrade the server`;
  notices.push({ type: 'Warning', reason: 'ServerTooOld', message, occurrence: message });
  return [false, 'ServerTooOld', message];
}
