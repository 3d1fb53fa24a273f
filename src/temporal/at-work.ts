import type { TemporalGateway, VersionName } from './gateway.ts';
import { MOST_WORKFLOWS_INSPECTED } from './model.ts';

const AT_ONCE = 20;

/** The ID of a workflow that one of the build's workers is working on, if any. Undefined when they are too many to ask. */
export async function findWorkflowAtWork(
  gateway: TemporalGateway,
  version: VersionName,
): Promise<{ workflowID?: string } | undefined> {
  const page = { size: MOST_WORKFLOWS_INSPECTED + 1 };
  const { workflows, next } = await gateway.listOpen({ version, withUnpinned: true }, page, 'housekeeping');
  if (next || workflows.length > MOST_WORKFLOWS_INSPECTED) return undefined;
  for (let start = 0; start < workflows.length; start += AT_ONCE) {
    const batch = workflows.slice(start, start + AT_ONCE);
    const atWork = await Promise.all(batch.map((workflow) => gateway.isAtWork(workflow)));
    const found = batch.find((_, index) => atWork[index]);
    if (found) return { workflowID: found.workflowID };
  }
  return {};
}
