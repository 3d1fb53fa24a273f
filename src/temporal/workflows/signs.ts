import { LEAST_OPEN_MS } from './census.ts';
import { IN_SERVICE, type ListedWorkflow, stuckOn, type WorkflowSigns } from './model.ts';
import type { WorkflowReader } from './reader.ts';

const PAGE_SIZE = 100;
const SAMPLE_SIZE = 3;

/**
 * Looks at the open workflows of a whole namespace, so that a deployment with none need not look for itself. It costs one
 * call when there are none, and at most five however many there are. Resolves to the signs for a deployment.
 */
export async function lookForSigns(
  reader: WorkflowReader,
  now: number,
): Promise<(deploymentName: string, queues: string[]) => WorkflowSigns> {
  const open = { state: 'open', startedBy: now - LEAST_OPEN_MS } as const;
  const { workflows, next } = await reader.list(open, { size: PAGE_SIZE });
  const marked = next
    ? (await reader.list({ ...open, marked: true }, { size: PAGE_SIZE })).workflows
    : workflows.filter((workflow) => workflow.marked);
  // No mark shows an activity that retries.
  const inspected = await reader.inspect(reader.sample(workflows, SAMPLE_SIZE));
  const stuckRuns = inspected.filter((one) => stuckOn(one, IN_SERVICE)).map(({ runID }) => runID);
  const stuck = [...marked, ...workflows.filter(({ runID }) => stuckRuns.includes(runID))];

  return (deploymentName, queues) => {
    const isOwn = ({ version, taskQueue }: ListedWorkflow) =>
      version ? version.deploymentName === deploymentName : queues.includes(taskQueue);
    const own = workflows.filter(isOwn);
    const builds = next ? undefined : [...new Set(own.flatMap(({ version }) => version?.buildID ?? []))];
    return { open: !!next || own.length > 0, stuck: stuck.some(isOwn), builds };
  };
}
