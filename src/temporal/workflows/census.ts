import {
  type BuildCensus,
  type CensusRequest,
  IN_SERVICE,
  type ListedWorkflow,
  MOST_WORKFLOWS_LISTED,
  stuckOn,
  type WorkflowSelection,
} from './model.ts';
import { distinct, type WorkflowReader } from './reader.ts';

/** Most workflows come and go within moments. Counting those would change the status at every look. */
export const LEAST_OPEN_MS = 30_000;
const SAMPLE_SIZE = 20;
const MARKED_SAMPLE = 3;
/** Where one list cannot hold all the workflows, each build costs calls of its own. */
const MOST_BUILDS_COUNTED = 8;

/** Each build's open workflows. With few of them and no `inspect` it costs one call. Builds with none are left out. */
export async function takeCensus(
  reader: WorkflowReader,
  deploymentName: string,
  request: CensusRequest,
  now: number,
): Promise<BuildCensus[]> {
  const { buildIDs, queues, exceptIDPrefix } = request;
  const open: WorkflowSelection = { state: 'open', startedBy: now - LEAST_OPEN_MS, exceptIDPrefix };
  const versionlessOn = queues.length > 0 ? queues : undefined;
  const page = await reader.list({ ...open, deploymentName, versionlessOn }, { size: MOST_WORKFLOWS_LISTED });
  const listedBuilds = page.workflows.map(({ version }) => version?.buildID);
  const census: BuildCensus[] = [];

  if (!page.next) {
    for (const buildID of new Set(listedBuilds)) {
      const own = page.workflows.filter(({ version }) => version?.buildID === buildID);
      census.push({ buildID, ...countsOf(own), inspected: await inspectSome(reader, own, request) });
    }
    return census;
  }

  // One build after the other, since a burst of calls would use up the namespace's budget.
  const builds = [...new Set([...(versionlessOn ? [undefined] : []), ...buildIDs, ...listedBuilds])];
  for (const buildID of builds.slice(0, MOST_BUILDS_COUNTED)) {
    const owner = buildID === undefined ? { versionlessOn } : { version: { deploymentName, buildID } };
    const counted = await countBuild(reader, { ...open, ...owner }, request);
    if (counted.open > 0) census.push({ buildID, ...counted });
  }
  return census;
}

async function countBuild(
  reader: WorkflowReader,
  selection: WorkflowSelection,
  request: CensusRequest,
): Promise<BuildCensus> {
  const size = MOST_WORKFLOWS_LISTED;
  const { workflows, next } = await reader.list(selection, { size });
  if (!next) return { ...countsOf(workflows), inspected: await inspectSome(reader, workflows, request) };
  const count = async (more: WorkflowSelection) => (await reader.count({ ...selection, ...more })).open;
  const counts = {
    open: await count({}),
    autoUpgrade: await count({ behavior: 'AutoUpgrade' }),
    marked: await count({ marked: true }),
  };
  const marked = counts.marked > 0 ? (await reader.list({ ...selection, marked: true }, { size })).workflows : [];
  const workflowIDs = request.suspects;
  const suspects = workflowIDs.length > 0 ? (await reader.list({ ...selection, workflowIDs }, { size })).workflows : [];
  return { ...counts, inspected: await inspectSome(reader, distinct([...workflows, ...marked, ...suspects]), request) };
}

function countsOf(workflows: ListedWorkflow[]) {
  return {
    open: workflows.length,
    autoUpgrade: workflows.filter(({ autoUpgrade }) => autoUpgrade).length,
    marked: workflows.filter(({ marked }) => marked).length,
  };
}

/** Those that were stuck last time come first, so that the finding does not change with the sample. */
async function inspectSome(
  reader: WorkflowReader,
  workflows: ListedWorkflow[],
  { inspect, glance, suspects }: CensusRequest,
): Promise<BuildCensus['inspected']> {
  const marked = workflows.filter((workflow) => workflow.marked);
  const unmarked = workflows.filter((workflow) => !workflow.marked);
  const isGlancedAt = !!glance?.buildIDs.includes(workflows[0]?.version?.buildID ?? '');
  const size = inspect || (isGlancedAt && glance?.isWhole) ? SAMPLE_SIZE : Number(isGlancedAt);
  const chosen = distinct([
    ...suspects.flatMap((id) => workflows.filter(({ workflowID }) => workflowID === id)),
    ...reader.sample(marked, MARKED_SAMPLE),
    ...reader.sample(unmarked, size),
  ]);
  const inspected = await reader.inspect(chosen);
  await reader.explain(inspected.filter((one) => stuckOn(one, IN_SERVICE) === 'task').slice(0, 1));
  return inspected.map((one) => ({ ...one, marked: marked.some(({ runID }) => runID === one.runID) }));
}
