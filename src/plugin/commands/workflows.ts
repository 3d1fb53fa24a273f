import { ask } from '../ask.ts';
import { renderData } from '../data.ts';
import type { WorkflowsOptions } from '../options.ts';
import { renderTable } from '../screen/table.ts';
import { since } from '../screen/time.ts';
import type { Session } from '../session.ts';
import { wantsColour, warn } from '../terminal.ts';

const HEADINGS = ['WORKFLOW ID', 'TYPE', 'TASK QUEUE', 'AGE', 'RUN ID'];

export async function listWorkflows(session: Session, name: string, options: WorkflowsOptions): Promise<boolean> {
  const { build: buildID, limit, timeout, output } = options;
  const {
    message,
    pinned = 0,
    workflows = [],
  } = await ask(session, name, timeout, () => ({ verb: 'workflows', buildID, limit }));
  if (output) {
    process.stdout.write(renderData({ buildID, pinned, workflows }, output));
    return true;
  }
  const rows = workflows.map(({ workflowID, type, taskQueue, startedAt, runID }) => [
    workflowID,
    type,
    taskQueue,
    since(startedAt, Date.now()),
    runID,
  ]);
  if (rows.length > 0) process.stdout.write(renderTable(HEADINGS, rows, wantsColour()));
  warn(`${message}${pinned > rows.length ? `; these are the oldest ${rows.length}` : ''}`);
  return true;
}
