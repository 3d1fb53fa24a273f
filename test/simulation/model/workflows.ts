import type { Clock } from '../../../src/support/clock.ts';
import type { VersionName } from '../../../src/temporal/gateway.ts';
import type { WorkflowCounts, WorkflowRun, WorkflowScope } from '../../../src/temporal/model.ts';
import type { Pollers } from './pollers.ts';

export interface Workflow extends WorkflowRun, VersionName {
  workflowID: string;
  /** Whether the routing chose its build, or the controller, or somebody's override. */
  pinnedBy: 'routing' | 'controller' | 'override';
  startedAt: number;
  closedAt?: number;
}

const RETRY_TASK_MS = 5_000;

/** Pinned workflows, and the visibility store, which learns of each start and each end late. */
export class Workflows {
  readonly all: Workflow[] = [];

  constructor(
    private readonly clock: Clock,
    private readonly pollers: Pollers,
    readonly lagMs: number,
  ) {}

  get open() {
    return this.all.filter(({ status }) => status === 'Running');
  }

  /** It ends after `durationMs`, or as soon after that as its build has a worker. */
  start(version: VersionName, pinnedBy: Workflow['pinnedBy'], durationMs: number, more: Partial<Workflow> = {}) {
    const { clock } = this;
    const runID = `run-${this.all.length}`;
    const identity = { ...version, runID, workflowID: runID, memo: {}, pinnedBy };
    const workflow: Workflow = { ...identity, status: 'Running', startedAt: clock.now(), ...more };
    this.all.push(workflow);
    const finish = () => {
      const worker = this.pollers.workerFor(version);
      if (worker) this.close(workflow, worker.fails ? 'Failed' : 'Completed');
      else if (workflow.status === 'Running') clock.after(RETRY_TASK_MS, finish);
    };
    if (durationMs < Infinity) clock.after(durationMs, finish);
  }

  close(workflow: Workflow, status: Workflow['status']) {
    if (workflow.status === 'Running') Object.assign(workflow, { status, closedAt: this.clock.now() });
  }

  latest(workflowID: string) {
    return this.all.findLast((workflow) => workflow.workflowID === workflowID);
  }

  countPinned(deploymentName: string, buildIDs: string[]) {
    return this.visible(deploymentName).filter(
      ({ buildID, closedAt }) => buildIDs.includes(buildID) && !this.hasShown(closedAt),
    ).length;
  }

  /** Every workflow of the model has a version, and none is stuck. */
  count(deploymentName: string, scope: WorkflowScope): WorkflowCounts {
    const { since, until = Infinity } = scope;
    const started = this.visible(deploymentName).filter(
      ({ buildID, startedAt }) =>
        'buildID' in scope && buildID === scope.buildID && startedAt >= since && startedAt < until,
    );
    const failed = started.filter(({ status, closedAt }) => status === 'Failed' && this.hasShown(closedAt));
    return { started: started.length, failed: failed.length, stuck: 0 };
  }

  private visible(deploymentName: string) {
    return this.all.filter(
      (workflow) => workflow.deploymentName === deploymentName && this.hasShown(workflow.startedAt),
    );
  }

  private hasShown(time = Infinity) {
    return time + this.lagMs <= this.clock.now();
  }
}
