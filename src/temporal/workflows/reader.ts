import { forEachAtOnce } from '../../support/concurrency.ts';
import { TooLarge } from '../errors.ts';
import type { Page, Priority, TemporalGateway, WorkflowPage } from '../gateway.ts';
import type { Execution, Inspection, ListedWorkflow, WorkflowCounts, WorkflowSelection } from './model.ts';

const AT_ONCE = 10;

/** Reads many workflows at one priority. */
export class WorkflowReader {
  constructor(
    private readonly gateway: TemporalGateway,
    private readonly priority: Priority,
    private readonly random: () => number = () => 0,
  ) {}

  count(selection: WorkflowSelection): Promise<WorkflowCounts> {
    return this.gateway.count(selection, this.priority);
  }

  /** A list carries each workflow's memo, of up to 2 MB, so a page may have to be smaller than was asked. */
  async list(selection: WorkflowSelection, page: Page): Promise<WorkflowPage> {
    try {
      return await this.gateway.list(selection, page, this.priority);
    } catch (error) {
      if (!(error instanceof TooLarge) || page.size === 1) throw error;
      return this.list(selection, { ...page, size: Math.ceil(page.size / 5) });
    }
  }

  /** In the given order. Runs that no longer exist are left out. */
  async inspect(executions: Execution[]): Promise<Inspection[]> {
    const found = new Map<Execution, Inspection | undefined>();
    await forEachAtOnce(executions, AT_ONCE, async (execution) => {
      found.set(execution, await this.gateway.inspect(execution, this.priority));
    });
    return executions.flatMap((execution) => found.get(execution) ?? []);
  }

  /** Fills in the `failure` of each. */
  explain(inspections: Inspection[]): Promise<void> {
    return forEachAtOnce(inspections, AT_ONCE, async (inspection) => {
      try {
        inspection.failure = await this.gateway.lastFailure(inspection, this.priority);
      } catch (error) {
        // Events carry their payloads. The workflow is no less stuck for our not knowing why.
        if (!(error instanceof TooLarge)) throw error;
      }
    });
  }

  /** A random sample that takes from each type in turn, so that a busy type does not crowd out a rare one. */
  sample(workflows: ListedWorkflow[], size: number): ListedWorkflow[] {
    const taken = new Map<string, number>();
    return workflows
      .map((workflow) => ({ workflow, lot: this.random() }))
      .sort((a, b) => a.lot - b.lot)
      .map(({ workflow }) => {
        const turn = taken.get(workflow.type) ?? 0;
        taken.set(workflow.type, turn + 1);
        return { workflow, turn };
      })
      .sort((a, b) => a.turn - b.turn)
      .slice(0, size)
      .map(({ workflow }) => workflow);
  }
}

/** Each run once, at its first place. */
export function distinct<T extends Execution>(runs: T[]): T[] {
  return [...new Map(runs.map((run) => [run.runID, run])).values()];
}

export const latestRunOf = (workflowID: string): Execution => ({ workflowID, runID: '' });
