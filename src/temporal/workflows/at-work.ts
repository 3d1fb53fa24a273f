import type { VersionName } from '../model.ts';
import { MOST_WORKFLOWS_INSPECTED } from './model.ts';
import type { WorkflowReader } from './reader.ts';

const AT_ONCE = 20;

/** The ID of a workflow that one of the build's workers is working on, if any. Undefined when they are too many to ask. */
export async function findWorkflowAtWork(
  reader: WorkflowReader,
  version: VersionName,
): Promise<{ workflowID?: string } | undefined> {
  const page = { size: MOST_WORKFLOWS_INSPECTED + 1 };
  const { workflows, next } = await reader.list({ version, state: 'open' }, page);
  if (next || workflows.length > MOST_WORKFLOWS_INSPECTED) return undefined;
  for (let start = 0; start < workflows.length; start += AT_ONCE) {
    const batch = await reader.inspect(workflows.slice(start, start + AT_ONCE));
    const found = batch.find(({ status, atWork }) => status === 'Running' && atWork);
    if (found) return { workflowID: found.workflowID };
  }
  return {};
}
