import type { TemporalStep } from '../../plan/core/actions.ts';
import type { Sweep } from '../../plan/core/snapshot.ts';
import { forEachAtOnce } from '../../support/concurrency.ts';
import { messageOf } from '../../support/errors.ts';
import { isFault, TemporalError, TooLarge } from '../../temporal/errors.ts';
import type { Page, TemporalGateway, VersionName } from '../../temporal/gateway.ts';
import type { OpenWorkflow } from '../../temporal/model.ts';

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

/** Re-pins the next page of workflows. The sweep goes on past one that cannot be moved. Never rejects. */
export async function moveWorkflows(
  gateway: TemporalGateway,
  deploymentName: string,
  { nonce, buildID, toBuildID, taskQueues }: TemporalStep & { kind: 'moveWorkflows' },
  earlier: SweepInProgress | undefined,
  now: () => number,
): Promise<SweepInProgress> {
  const sweep: SweepInProgress = earlier?.nonce === nonce ? { ...earlier } : { nonce, at: 0 };
  const deadline = now() + LONGEST_BATCH_MS;
  const mayPass = (error: unknown) => isFault(error, 'busy') && now() - (sweep.busySince ??= now()) < BUSY_TOO_LONG_MS;
  const move = async (workflow: OpenWorkflow) => {
    if (now() > deadline) return;
    try {
      if (!taskQueues.includes(workflow.taskQueue))
        throw new TemporalError('refused', `build ${toBuildID} does not poll its task queue ${workflow.taskQueue}`);
      await gateway.repin(workflow, { deploymentName, buildID: toBuildID });
      sweep.busySince = undefined;
    } catch (error) {
      // The next sweep meets it again.
      if (!mayPass(error)) sweep.failure ??= `workflow ${workflow.workflowID} cannot be moved: ${messageOf(error)}`;
    }
  };
  try {
    const page = { size: BATCH_SIZE, token: sweep.token };
    const { workflows, next } = await listWhatFits(gateway, { deploymentName, buildID }, page);
    await forEachAtOnce(workflows, AT_ONCE, move);
    sweep.token = next;
  } catch (error) {
    if (mayPass(error)) return { ...sweep, at: now() };
    sweep.failure ??= `its workflows cannot be listed: ${messageOf(error)}`;
    sweep.token = undefined;
  }
  if (sweep.token) return { ...sweep, at: now() };
  return { nonce, at: now(), lastFailure: sweep.failure, busySince: sweep.busySince };
}

/** A list carries each workflow's memo, of up to 2 MB, so a page may be too large for one reply. */
async function listWhatFits(
  gateway: TemporalGateway,
  version: VersionName,
  page: Page,
): ReturnType<TemporalGateway['listOpen']> {
  try {
    return await gateway.listOpen({ version }, page, 'housekeeping');
  } catch (error) {
    if (!(error instanceof TooLarge) || page.size === 1) throw error;
    return listWhatFits(gateway, version, { ...page, size: Math.ceil(page.size / 5) });
  }
}
