import type { TemporalStep } from '../plan/actions.ts';
import type { Sweep } from '../plan/snapshot.ts';
import { forEachAtOnce } from '../support/concurrency.ts';
import { faultOf, TemporalError } from '../temporal/errors.ts';
import type { TemporalGateway } from '../temporal/gateway.ts';
import type { OpenWorkflow } from '../temporal/model.ts';

const BATCH_SIZE = 50;
const AT_ONCE = 5;
/** A batch is cut short after this, since the object's rollout waits for it. */
const LONGEST_BATCH_MS = 5_000;

/** Re-pins the next page of workflows. The sweep goes on past one that cannot be moved. Never rejects. */
export async function moveWorkflows(
  gateway: TemporalGateway,
  deploymentName: string,
  { nonce, buildID, toBuildID, taskQueues }: TemporalStep & { kind: 'moveWorkflows' },
  earlier: Sweep | undefined,
  now: () => number,
): Promise<Sweep> {
  const sweep: Sweep = earlier?.nonce === nonce ? { ...earlier } : { nonce, at: 0 };
  const deadline = now() + LONGEST_BATCH_MS;
  const move = async (workflow: OpenWorkflow) => {
    if (now() > deadline) return;
    try {
      if (!taskQueues.includes(workflow.taskQueue))
        throw new TemporalError('refused', `build ${toBuildID} does not poll its task queue ${workflow.taskQueue}`);
      await gateway.repin(workflow, { deploymentName, buildID: toBuildID });
    } catch (error) {
      const { kind, message } = faultOf(error);
      // The next sweep meets it again.
      if (kind !== 'busy') sweep.failure ??= `workflow ${workflow.workflowID} cannot be moved: ${message}`;
    }
  };
  try {
    const page = { size: BATCH_SIZE, token: sweep.token };
    const { workflows, next } = await gateway.listOpen({ version: { deploymentName, buildID } }, page, 'housekeeping');
    await forEachAtOnce(workflows, AT_ONCE, move);
    sweep.token = next;
  } catch (error) {
    const { kind, message } = faultOf(error);
    if (kind === 'busy') return { ...sweep, at: now() };
    sweep.failure ??= `its workflows cannot be listed: ${message}`;
    sweep.token = undefined;
  }
  return sweep.token ? { ...sweep, at: now() } : { nonce, at: now(), lastFailure: sweep.failure };
}
