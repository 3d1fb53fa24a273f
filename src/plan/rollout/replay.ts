import type { Desired } from '../../api/desired.ts';
import { buildHash } from '../../render/build-id.ts';
import type { Context } from '../core/context.ts';
import type { Verdict } from '../core/verdict.ts';
import type { Version } from '../core/versions.ts';
import { checkReplay, followingTraffic, queuesOf, templatesOf } from '../replays/check.ts';
import { holdOf } from '../replays/holds.ts';
import { patchesFor } from '../workers/overrides.ts';
import { abort } from './abort.ts';

/** Holds a build that is ready until the workflows that would move to it have replayed on it. */
export function awaitReplay(context: Context, target: Version, desired: Desired): Verdict | undefined {
  if (!desired.replay) return undefined;
  const check = checkReplay(context, {
    purpose: 'Rollout',
    version: target,
    key: [
      buildHash(desired.groups),
      desired.groups.map(({ name }) => patchesFor(context, target, name)),
      context.rollout.retries,
    ],
    templates: () => templatesOf(context, target),
    baseline: () => templatesOf(context, context.current),
    queues: () => queuesOf(context, target),
    selections: (queues) => followingTraffic(context, queues),
  });
  if (check.state === 'Inconclusive' && desired.replay.onInconclusive === 'Abort')
    return abort(context, 'Replay', `its replay check has reached no verdict: ${check.message}`);
  return holdOf(context, check);
}
