import { ask } from '../ask.ts';
import { renderData } from '../data.ts';
import type { WorkflowsOptions } from '../options.ts';
import { renderTable } from '../screen/table.ts';
import { since } from '../../view/time.ts';
import type { Session } from '../session.ts';
import { wantsColour, warn } from '../terminal.ts';
import { filterOf, resolveBuild } from '../workflow-choice.ts';

const HEADINGS = ['WORKFLOW ID', 'TYPE', 'TASK QUEUE', 'AGE', 'RUN ID'];

export async function listWorkflows(session: Session, name: string, options: WorkflowsOptions): Promise<boolean> {
  const { limit, output, stuck } = options;
  let buildID = options.build;
  const answer = await ask(session, name, options, (object) => {
    buildID = resolveBuild(object, options.build);
    return { verb: 'workflows', buildID, limit, only: filterOf(options) };
  });
  const { message, pinned = 0, workflows = [] } = answer;
  if (output) {
    process.stdout.write(renderData({ buildID, pinned, workflows }, output));
    return true;
  }
  const rows = workflows.map(({ workflowID, type, taskQueue, startedAt, runID, problem }) => [
    workflowID,
    type,
    taskQueue,
    since(startedAt, Date.now()),
    runID,
    ...(stuck ? [problem] : []),
  ]);
  const headings = stuck ? [...HEADINGS, 'PROBLEM'] : HEADINGS;
  if (rows.length > 0) process.stdout.write(renderTable(headings, rows, wantsColour()));
  warn(`${message}${pinned > rows.length ? `; these are the oldest ${rows.length}` : ''}`);
  return true;
}
