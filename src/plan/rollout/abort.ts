import type { Context } from '../core/context.ts';
import { foreignManager } from '../core/routing.ts';
import { degraded, type Verdict } from '../core/verdict.ts';

/** Only records the decision. The next pass clears the ramp, so a crash in between cannot bring the build back. */
export function abort(context: Context, by: 'Analysis' | 'Gate' | 'Replay' | 'Deadline', message: string): Verdict {
  context.rolloutState.abort(by, message);
  return abortedVerdict(context);
}

/** `goingBack` says how far an undo has got. */
export function abortedVerdict(context: Context, goingBack?: string): Verdict {
  const { rollout, target } = context;
  const manager = foreignManager(context);
  const { message, heldOn, toUnversioned } = rollout.aborted ?? {};
  const sentences = [`the rollout of build ${target?.buildID} is aborted: ${message}`];
  if (goingBack) sentences.push(`Going back: ${goingBack}`);
  else if (heldOn) sentences.push(`The routing is held on build ${heldOn}`);
  else if (toUnversioned) sentences.push('The routing is held on unversioned workers');
  else if (target?.status === 'Current')
    sentences.push('It has become current all the same; `shiftboss undo` goes back');
  else if (target?.status === 'Ramping' && manager)
    sentences.push(`It keeps its share while ${manager} manages the routing`);
  sentences.push(`Ship another build, or run ${context.commandLine('retry')}`);
  return degraded('RolloutAborted', sentences.join('. '));
}
