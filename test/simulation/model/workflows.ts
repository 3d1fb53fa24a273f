import type { Clock } from '../../../src/support/clock.ts';
import type { VersionName } from '../../../src/temporal/gateway.ts';
import type { QueueUse, WorkflowCounts, WorkflowRun, WorkflowScope } from '../../../src/temporal/model.ts';
import { WORKFLOW_QUEUE } from './pod.ts';
import { isSameVersion, type Pollers } from './pollers.ts';

export interface Workflow extends WorkflowRun, VersionName {
  workflowID: string;
  /** Whether the routing chose its build, or the controller, or somebody's override. */
  pinnedBy: 'routing' | 'controller' | 'override';
  startedAt: number;
  closedAt?: number;
  /** From then on it has a task waiting, until a worker takes it. */
  dueAt: number;
  /** The build that is running an activity of it until `dueAt`, where the rest wait on a timer. */
  workingOn?: string;
  /** Each build that it was moved away from, and when. */
  left: { buildID: string; at: number }[];
  taskQueue?: string;
}

const RETRY_TASK_MS = 5_000;
const RATE_SPAN_MS = 30_000;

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
    const works = durationMs < Infinity && this.all.length % 2 === 0 && this.pollers.workerFor(version);
    const times = { startedAt: clock.now(), dueAt: clock.now() + durationMs, left: [] };
    const workflow: Workflow = {
      ...identity,
      ...times,
      status: 'Running',
      workingOn: works ? version.buildID : undefined,
      ...more,
    };
    this.all.push(workflow);
    const finish = () => {
      const worker = this.pollers.workerFor(workflow);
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
    return this.listPinned(deploymentName, buildIDs).length;
  }

  /** Oldest first. */
  listPinned(deploymentName: string, buildIDs: string[]) {
    return this.visible(deploymentName).filter(
      ({ buildID, left, closedAt }) =>
        buildIDs.includes(left.find(({ at }) => !this.hasShown(at))?.buildID ?? buildID) && !this.hasShown(closedAt),
    );
  }

  queuesInUse({ names, withinMs, exceptIDPrefix }: QueueUse) {
    const users = this.all.filter(
      ({ workflowID, startedAt, closedAt = Infinity }) =>
        this.hasShown(startedAt) && closedAt >= this.clock.now() - withinMs && !workflowID.startsWith(exceptIDPrefix),
    );
    return users.map(({ taskQueue = WORKFLOW_QUEUE.name }) => taskQueue).filter((name) => names.includes(name));
  }

  repin(workflow: Workflow, buildID: string) {
    if (workflow.status !== 'Running' || workflow.buildID === buildID) return;
    workflow.left.push({ buildID: workflow.buildID, at: this.clock.now() });
    workflow.buildID = buildID;
  }

  isWaiting = ({ status, dueAt }: Workflow) => status === 'Running' && dueAt <= this.clock.now();
  isAtWork = (workflow: Workflow) => workflow.status === 'Running' && !!workflow.workingOn && !this.isWaiting(workflow);

  /** Of a version's workflow queue. A task is dispatched at each start and each end. */
  load(version: VersionName) {
    const own = this.all.filter((workflow) => isSameVersion(workflow, version));
    const recent = own
      .flatMap(({ startedAt, closedAt = 0 }) => [startedAt, closedAt])
      .filter((at) => this.clock.now() - at < RATE_SPAN_MS);
    const rate = recent.length / (RATE_SPAN_MS / 1000);
    const dueTimes = own.filter(this.isWaiting).map(({ dueAt }) => dueAt);
    const backlogAgeMs = this.clock.now() - Math.min(this.clock.now(), ...dueTimes);
    return { backlog: dueTimes.length, backlogAgeMs, addRate: rate, dispatchRate: rate };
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
