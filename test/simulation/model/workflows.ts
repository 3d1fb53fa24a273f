import type { Clock } from '../../../src/support/clock.ts';
import type { QueueUse, Routing, VersionName } from '../../../src/temporal/model.ts';
import type { Inspection, RetryingActivity } from '../../../src/temporal/workflows/model.ts';
import { WORKFLOW_QUEUE } from './pod.ts';
import { isSameVersion, type Pollers } from './pollers.ts';

/** Its `buildID` is empty while it has no version. */
export interface Workflow extends Pick<Inspection, 'workflowID' | 'runID' | 'status' | 'memo'>, VersionName {
  type: string;
  /** Whether the routing chose its build, or the controller, or somebody's override. Absent when it follows the routing. */
  pinnedBy?: 'routing' | 'controller' | 'override';
  startedAt: number;
  closedAt?: number;
  /** From then on it has a task waiting, until a worker takes it. */
  dueAt: number;
  /** The build that is running an activity of it until `dueAt`, where the rest wait on a timer. */
  workingOn?: string;
  /** Each build that it was moved away from, and when. */
  left: { buildID: string; at: number }[];
  taskQueue?: string;
  /** Set while a move's override is on it: the build that last ran it. */
  ranOn?: string;
  /** Set while the build that has its task cannot replay it. */
  stuck?: { on: string; since: number };
  retrying?: RetryingActivity;
}

const RETRY_TASK_MS = 5_000;
const RATE_SPAN_MS = 30_000;

/** The workflows of one namespace. The visibility store learns of each start, move and end late. */
export class Workflows {
  readonly all: Workflow[] = [];

  constructor(
    private readonly clock: Clock,
    private readonly pollers: Pollers,
    readonly lagMs: number,
    private readonly routingOf: (deploymentName: string) => Routing,
  ) {}

  /** The open ones that are pinned. */
  get open() {
    return this.all.filter(({ status, pinnedBy }) => status === 'Running' && pinnedBy);
  }

  /** The open ones that follow the routing: auto-upgrade workflows, and those of unversioned workers. */
  get unpinned() {
    return this.all.filter(({ status, pinnedBy }) => status === 'Running' && !pinnedBy);
  }

  /** It ends after `durationMs`, or as soon after that as its build has a worker. */
  start(version: VersionName, pinnedBy: Workflow['pinnedBy'], durationMs: number, more: Partial<Workflow> = {}) {
    const { clock } = this;
    const runID = `run-${this.all.length}`;
    const identity = { ...version, runID, workflowID: runID, memo: {}, pinnedBy, type: 'placeOrder' };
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
    if (durationMs < Infinity) clock.after(durationMs, () => this.runTask(workflow, true));
    return workflow;
  }

  /** Gives it a task, which waits until a worker has finished it. */
  runTask(workflow: Workflow, isLast = false) {
    if (workflow.status !== 'Running') return;
    const buildID = workflow.pinnedBy ? workflow.buildID : this.routedBuildOf(workflow);
    const worker = this.pollers.workerFor({ ...workflow, buildID });
    if (worker?.cannotReplay && buildID !== workflow.buildID)
      workflow.stuck = { on: buildID, since: workflow.stuck?.since ?? this.clock.now() };
    else if (worker) {
      Object.assign(workflow, { stuck: undefined, ranOn: workflow.ranOn && buildID });
      this.moveTo(workflow, buildID);
      if (isLast) this.close(workflow, worker.fails ? 'Failed' : 'Completed');
      return;
    }
    this.clock.after(RETRY_TASK_MS, () => this.runTask(workflow, isLast));
  }

  /** Empty for unversioned workers. A workflow's place in a ramp never changes. */
  routedBuildOf({ deploymentName, runID }: Workflow) {
    const { current = '', ramp } = this.routingOf(deploymentName);
    return ramp && (Number(runID.slice(4)) * 37) % 100 < ramp.percentage ? ramp.buildID : current;
  }

  close(workflow: Workflow, status: Workflow['status']) {
    if (workflow.status === 'Running') Object.assign(workflow, { status, closedAt: this.clock.now() });
  }

  latest(workflowID: string) {
    return this.all.findLast((workflow) => workflow.workflowID === workflowID);
  }

  countPinned(deploymentName: string, buildIDs: string[]) {
    return this.all.filter(
      (workflow) =>
        workflow.deploymentName === deploymentName &&
        workflow.pinnedBy &&
        this.hasShown(workflow.startedAt) &&
        !this.hasShown(workflow.closedAt) &&
        buildIDs.includes(this.shownBuildOf(workflow)),
    ).length;
  }

  shownBuildOf({ buildID, left }: Workflow) {
    return left.find(({ at }) => !this.hasShown(at))?.buildID ?? buildID;
  }

  queuesInUse({ names, withinMs, exceptIDPrefix }: QueueUse) {
    const users = this.all.filter(
      ({ workflowID, startedAt, closedAt = Infinity }) =>
        this.hasShown(startedAt) && closedAt >= this.clock.now() - withinMs && !workflowID.startsWith(exceptIDPrefix),
    );
    return users.map(({ taskQueue = WORKFLOW_QUEUE.name }) => taskQueue).filter((name) => names.includes(name));
  }

  /** With no build ID it loses its override, and belongs again to the build that last ran it. */
  repin(workflow: Workflow, buildID: string | undefined) {
    if (workflow.status !== 'Running') return;
    const ranOn = workflow.ranOn ?? workflow.buildID;
    workflow.ranOn = buildID && ranOn;
    this.moveTo(workflow, buildID ?? ranOn);
  }

  private moveTo(workflow: Workflow, buildID: string) {
    if (workflow.buildID === buildID) return;
    workflow.left.push({ buildID: workflow.buildID, at: this.clock.now() });
    workflow.buildID = buildID;
  }

  isWaiting = ({ status, dueAt }: Workflow) => status === 'Running' && dueAt <= this.clock.now();
  isAtWork = (workflow: Workflow) => workflow.status === 'Running' && !!workflow.workingOn && !this.isWaiting(workflow);

  /** Of a version's workflow queue. A task is dispatched at each start and each end. */
  load(version: VersionName) {
    const own = this.all.filter((workflow) => workflow.pinnedBy && isSameVersion(workflow, version));
    const recent = own
      .flatMap(({ startedAt, closedAt = 0 }) => [startedAt, closedAt])
      .filter((at) => this.clock.now() - at < RATE_SPAN_MS);
    const rate = recent.length / (RATE_SPAN_MS / 1000);
    const dueTimes = own.filter(this.isWaiting).map(({ dueAt }) => dueAt);
    const backlogAgeMs = this.clock.now() - Math.min(this.clock.now(), ...dueTimes);
    return { backlog: dueTimes.length, backlogAgeMs, addRate: rate, dispatchRate: rate };
  }

  hasShown(time = Infinity) {
    return time + this.lagMs <= this.clock.now();
  }
}
