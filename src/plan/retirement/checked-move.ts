import type { MoveStatus, WorkflowFilter } from '../../api/old-build-status.ts';
import type { ReplayCheck } from '../../api/replay.ts';
import { openPinnedTo, type WorkflowSelection } from '../../temporal/workflows/model.ts';
import type { Context } from '../core/context.ts';
import { checkReplay, queuesOf, templatesOf } from '../replays/check.ts';
import { countOf, describeFailure, describeRest } from '../replays/findings.ts';
import { isUnderWay } from '../replays/pods.ts';

// In a checked move the throwaway pod moves each workflow itself, right after its replay. No list of them has to come back.

/**
 * Replays every workflow of a move on its destination, and moves those that pass. Undefined until it ends.
 * `served` gives the queues on which the destination has workers. Without it, this is a dry run.
 */
export function checkMove(
  context: Context,
  { nonce, from, to, only }: Pick<MoveStatus, 'nonce' | 'from' | 'to' | 'only'>,
  served?: () => string[] | undefined,
): ReplayCheck | undefined {
  const destination = context.versionNamed(to);
  if (!destination) return undefined;
  const check = checkReplay(context, {
    purpose: 'Move',
    version: destination,
    key: nonce,
    templates: () => templatesOf(context, destination),
    // Whoever is to blame, a workflow that fails stays.
    baseline: () => [],
    queues: served ?? (() => queuesOf(context, destination)),
    selections: () => [selectionOf(context, from, only)],
    onlyStuck: only?.stuck,
    moveTo: served ? { deploymentName: context.temporalName, buildID: to } : undefined,
    takesAll: true,
  });
  return isUnderWay(check) ? undefined : check;
}

/** The open workflows of a build that a filter may match. No query tells whether one is stuck. */
export function selectionOf({ temporalName }: Context, buildID: string, only: WorkflowFilter = {}): WorkflowSelection {
  const types = only.type === undefined ? undefined : [only.type];
  return { ...openPinnedTo({ deploymentName: temporalName, buildID }), types, workflowIDs: only.workflowIDs };
}

/** Why the workflows that a check has left stay. Undefined when it left none. */
export function whyTheyStay(check: ReplayCheck): string | undefined {
  const [failure] = check.failures ?? [];
  const rest = describeRest(check).slice('; '.length);
  if (failure) return `${rest}. One is ${describeFailure(failure)}`;
  return check.state === 'Passed' ? rest || undefined : check.message;
}

export function describeCheckedMove(check: ReplayCheck): string {
  const why = whyTheyStay(check);
  return `${countOf(check, 'Compatible')} could move${why ? `; ${why}` : ''}`;
}
