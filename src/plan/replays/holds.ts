import type { ReplayCheck } from '../../api/replay.ts';
import type { Context } from '../core/context.ts';
import { degraded, rollingOut, type Verdict } from '../core/verdict.ts';
import { isUnderWay } from './pods.ts';

/** Why a rollout or a change in place has to wait for its check. Undefined when it may go on. */
export function holdOf(context: Context, check: ReplayCheck): Verdict | undefined {
  const { state, purpose, buildID, message } = check;
  const subject = purpose === 'Change' ? `the change to the pods of build ${buildID}` : `build ${buildID}`;
  const waysOut = `run ${context.commandLine('retry')} to check again, or ${context.commandLine('skip-replay')} to go on regardless`;
  if (isUnderWay(check)) return rollingOut('Replaying', `${subject} is waiting for its replay check: ${message}`);
  if (state === 'Failed')
    return degraded('ReplayFailed', `${subject} failed its replay check: ${message}. Ship a fix or revert, ${waysOut}`);
  if (state !== 'Inconclusive') return undefined;

  const noVerdict = `the replay check of ${subject} has reached no verdict: ${message}`;
  if (context.desired?.replay?.onInconclusive !== 'Promote')
    return { phase: 'Paused', reason: 'ReplayInconclusive', message: `${noVerdict}. Mend that and ${waysOut}` };
  const goingOn = `${noVerdict}. It goes on, because rollout.replay.onInconclusive is Promote`;
  context.notices.push({
    type: 'Warning',
    reason: 'ReplayInconclusive',
    message: goingOn,
    occurrence: `${check.id} ${check.since}`,
  });
  return undefined;
}
