import { type Holders, IN_SERVICE, MOST_WORKFLOWS_INSPECTED, stuckOn, type WorkflowSelection } from './model.ts';
import { distinct, type WorkflowReader } from './reader.ts';

/** The stuck ones among a selection of open workflows. Those that Temporal has marked are looked at first, then the newest. */
export async function findStuck(reader: WorkflowReader, selection: WorkflowSelection, most: number): Promise<Holders> {
  const page = { size: MOST_WORKFLOWS_INSPECTED };
  const [{ open }, marked, newest] = await Promise.all([
    reader.count(selection),
    reader.list({ ...selection, marked: true }, page),
    reader.list(selection, page),
  ]);
  const listed = distinct([...marked.workflows, ...newest.workflows]).slice(0, MOST_WORKFLOWS_INSPECTED);
  const inspections = (await reader.inspect(listed)).filter((one) => stuckOn(one, IN_SERVICE));
  const stuck = listed
    .map((workflow) => ({ ...workflow, inspection: inspections.find(({ runID }) => runID === workflow.runID) }))
    .filter(({ inspection }) => inspection);
  const oldest = stuck.sort((a, b) => a.startedAt - b.startedAt).slice(0, most);
  await reader.explain(oldest.flatMap(({ inspection }) => (inspection?.taskAttempt ? inspection : [])));
  return { total: stuck.length, uninspected: Math.max(open - listed.length, 0) || undefined, oldest };
}
