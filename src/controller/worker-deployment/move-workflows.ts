import type { TemporalStep } from '../../plan/core/actions.ts';
import type { Sweep } from '../../plan/core/snapshot.ts';
import { forEachAtOnce } from '../../support/concurrency.ts';
import { messageOf } from '../../support/errors.ts';
import { isFault, TemporalError } from '../../temporal/errors.ts';
import type { TemporalGateway } from '../../temporal/gateway.ts';
import { IN_SERVICE, type ListedWorkflow, stuckOn } from '../../temporal/workflows/model.ts';
import { WorkflowReader } from '../../temporal/workflows/reader.ts';

const BATCH_SIZE = 50;
const AT_ONCE = 5;
/** A batch is cut short after this, since the object's rollout waits for it. */
const LONGEST_BATCH_MS = 5_000;
/** Being turned away is no news, until no workflow has moved for this long. */
const BUSY_TOO_LONG_MS = 30_000;

interface SweepInProgress extends Sweep {
  /** When Temporal or the budget first turned a call away, since a workflow last moved. */
  busySince?: number;
}

type Step = TemporalStep & { kind: 'moveWorkflows' };

/** Re-pins or unpins the next page of workflows. The sweep goes on past one that cannot be changed. Never rejects. */
export async function moveWorkflows(
  gateway: TemporalGateway,
  deploymentName: string,
  step: Step,
  earlier: SweepInProgress | undefined,
  now: () => number,
): Promise<SweepInProgress> {
  const { nonce } = step;
  const sweep: SweepInProgress = earlier?.nonce === nonce ? { ...earlier } : { nonce, at: 0 };
  const deadline = now() + LONGEST_BATCH_MS;
  const mayPass = (error: unknown) => isFault(error, 'busy') && now() - (sweep.busySince ??= now()) < BUSY_TOO_LONG_MS;
  const batch = { examined: 0, notYetRun: 0, changed: 0, missedSome: false };
  const visit = async (workflow: ListedWorkflow) => {
    batch.missedSome ||= now() > deadline;
    if (now() > deadline) return;
    try {
      const outcome = await change(gateway, deploymentName, step, workflow);
      if (outcome) batch[outcome]++;
      batch.examined++;
      sweep.busySince = undefined;
    } catch (error) {
      if (mayPass(error)) batch.missedSome = true;
      // The next sweep meets it again.
      else sweep.failure ??= `workflow ${workflow.workflowID} cannot be moved: ${messageOf(error)}`;
    }
  };
  try {
    const page = { size: BATCH_SIZE, token: sweep.token };
    const { workflows, next } = await new WorkflowReader(gateway, 'housekeeping').list(step.selection, page);
    await forEachAtOnce(workflows, AT_ONCE, visit);
    sweep.changed = (sweep.changed ?? 0) + batch.changed;
    // The same page is taken again, so that a sweep which ends has left none out.
    if (batch.missedSome) return { ...sweep, at: now() };
    sweep.examined = (sweep.examined ?? 0) + batch.examined;
    sweep.notYetRun = (sweep.notYetRun ?? 0) + batch.notYetRun;
    sweep.token = next;
  } catch (error) {
    if (mayPass(error)) return { ...sweep, at: now() };
    sweep.failure ??= `its workflows cannot be listed: ${messageOf(error)}`;
    sweep.token = undefined;
  }
  if (sweep.token) return { ...sweep, at: now() };
  const { failure, busySince, changed, notYetRun } = sweep;
  const ended = { nonce, at: now(), lastFailure: failure, busySince, changed };
  return failure ? ended : { ...ended, isDone: true, notYetRun: notYetRun || undefined };
}

/** Resolves to the figure of the sweep that the workflow counts for, if any. */
async function change(
  gateway: TemporalGateway,
  deploymentName: string,
  { buildID, onlyStuck, to }: Step,
  workflow: ListedWorkflow,
): Promise<'changed' | 'notYetRun' | undefined> {
  if (onlyStuck || !to) {
    const inspection = await gateway.inspect(workflow, 'housekeeping');
    if (!inspection || (onlyStuck && !stuckOn(inspection, IN_SERVICE))) return undefined;
    if (!to && inspection.pinnedTo !== buildID) return undefined;
    // Without its override a pinned workflow belongs to the build that last ran it, whose workers may be gone.
    if (!to && !inspection.autoUpgrade && inspection.ranOn !== buildID) return 'notYetRun';
  }
  if (to && !to.taskQueues.includes(workflow.taskQueue))
    throw new TemporalError('refused', `build ${to.buildID} does not poll its task queue ${workflow.taskQueue}`);
  await gateway.repin(workflow, to && { deploymentName, buildID: to.buildID });
  return 'changed';
}
