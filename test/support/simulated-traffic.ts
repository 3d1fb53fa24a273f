import type { TemporalGateway } from '../../src/temporal/gateway.ts';
import type { Inspection, ListedWorkflow, WorkflowSelection } from '../../src/temporal/workflows/model.ts';
import { matches } from '../simulation/model/selection.ts';

// Workflows by the thousand, behind the calls that a survey makes. Their fates are drawn when they start.

export const DEPLOYMENT = 'shop/orders';
export const [CURRENT, TARGET] = ['old', 'new'];
const MARKED_AFTER_MS = 55_000;
const ACTIVITY_TIMEOUT_MS = 10_000;
const WAKE_EVERY_MS = 10 * 60_000;

/** How one build runs one type. Each number but `slowdown` is a chance. */
export interface Conduct {
  fails?: number;
  failsFirstTask?: number;
  /** Of each attempt. At 1 the activity retries for ever. */
  activityFails?: number;
  activityTimesOut?: boolean;
  /** It stays open with no error. */
  hangs?: number;
  slowdown?: number;
}

export interface Traffic {
  types: { name: string; share: number; medianMs: number }[];
  conduct(buildID: string, type: string): Conduct;
  /** Auto-upgrade workflows from before the ramp. Each has a task every ten minutes, at random. */
  sleepers?: number;
  targetCannotReplay?: boolean;
}

interface Run extends ListedWorkflow {
  endsAt: number;
  ending: 'completed' | 'failed';
  activityFailures: number;
  timesOut?: boolean;
  stuck?: { on: string; since: number; nonDeterministic: boolean };
  /** For a sleeper: its place in the ramp, from 0 to 100. */
  place?: number;
}

export class SimulatedTraffic {
  now = 0;
  private nextStart = 0;
  private readonly runs: Run[] = [];
  private ending: Run[] = [];
  private readonly sleepers: Run[] = [];
  /** Runs that differ only in their times, oldest first, so that a query need not go through them all. */
  private readonly buckets = new Map<string, Run[]>();

  constructor(
    private readonly traffic: Traffic,
    private readonly perMs: number,
    private readonly random: () => number,
  ) {
    for (let count = 0; count < (traffic.sleepers ?? 0); count++)
      this.sleepers.push(this.add('followOrder', -3_600_000, CURRENT, { autoUpgrade: true, place: random() * 100 }));
  }

  advance(to: number, percentage: number) {
    const { random } = this;
    for (; this.nextStart < to; this.nextStart -= Math.log(1 - random()) / this.perMs)
      this.start(random() * 100 < percentage ? TARGET : CURRENT);
    for (const sleeper of this.sleepers) {
      if (sleeper.stuck || sleeper.place! >= percentage || random() >= (to - this.now) / WAKE_EVERY_MS) continue;
      const since = this.now + random() * (to - this.now);
      if (this.traffic.targetCannotReplay) sleeper.stuck = { on: TARGET, since, nonDeterministic: true };
      else this.change(sleeper, { version: { deploymentName: DEPLOYMENT, buildID: TARGET } });
    }
    for (const run of this.ending) if (run.endsAt <= to) this.change(run, { state: run.ending, closedAt: run.endsAt });
    this.ending = this.ending.filter(({ state }) => state === 'open');
    for (const run of this.sleepers) run.marked = !!run.stuck && to - run.stuck.since > MARKED_AFTER_MS;
    this.now = to;
  }

  readonly gateway = {
    count: async (selection) => {
      const counts = { started: 0, open: 0, completed: 0, failed: 0, stopped: 0 };
      for (const bucket of this.bucketsFor(selection)) {
        let size = 0;
        for (const { startedAt } of bucket) size += Number(startedAt <= selection.startedBy!);
        counts.started += size;
        counts[bucket[0]!.state] += size;
      }
      return counts;
    },
    list: async (selection, { size }) => {
      const found: Run[] = [];
      for (const bucket of this.bucketsFor(selection)) {
        const enough = found.length + size + 1;
        for (let at = bucket.length - 1; at >= 0 && found.length < enough; at--)
          if (isInSpan(bucket[at]!, selection)) found.push(bucket[at]!);
      }
      found.sort((a, b) => (b.closedAt ?? 1e12 + b.startedAt) - (a.closedAt ?? 1e12 + a.startedAt));
      return { workflows: found.slice(0, size), next: found.length > size ? 'more' : undefined };
    },
    inspect: async ({ workflowID }) => this.inspection(this.runs[Number(workflowID)]!),
    lastFailure: async ({ workflowID }) => ({ nonDeterministic: false, ...this.runs[Number(workflowID)]!.stuck }),
  } as TemporalGateway;

  private start(buildID: string) {
    const { random, traffic, nextStart: startedAt } = this;
    let lot = random();
    const { name, medianMs } = traffic.types.find(({ share }) => (lot -= share) < 0) ?? traffic.types[0]!;
    const conduct = traffic.conduct(buildID, name);
    const { fails = 0, failsFirstTask = 0, activityFails = 0, hangs = 0, slowdown = 1 } = conduct;
    if (random() < failsFirstTask)
      return void this.add(name, startedAt, undefined, {
        stuck: { on: buildID, since: startedAt, nonDeterministic: false },
      });
    let activityFailures = activityFails === 1 ? Infinity : 0;
    while (activityFailures < Infinity && random() < activityFails) activityFailures++;
    // Durations are log-normal. One in twenty is over five times its median.
    const spread = Math.exp(Math.sqrt(-2 * Math.log(1 - random())) * Math.cos(2 * Math.PI * random()));
    const workMs = random() < hangs ? Infinity : medianMs * spread * slowdown;
    const run = this.add(name, startedAt, buildID, {
      activityFailures,
      timesOut: conduct.activityTimesOut,
      endsAt: startedAt + attemptAt(activityFailures + 1, false) + workMs,
      ending: random() < fails ? 'failed' : 'completed',
    });
    if (run.endsAt < 86_400_000) this.ending.push(run);
  }

  private add(type: string, startedAt: number, buildID: string | undefined, more: Partial<Run>) {
    const id = String(this.runs.length);
    const run: Run = {
      workflowID: id,
      runID: id,
      type,
      taskQueue: 'orders',
      startedAt,
      closedAt: undefined,
      state: 'open',
      version: buildID ? { deploymentName: DEPLOYMENT, buildID } : undefined,
      autoUpgrade: false,
      marked: false,
      endsAt: Infinity,
      ending: 'completed',
      activityFailures: 0,
      timesOut: undefined,
      stuck: undefined,
      place: undefined,
    };
    this.runs.push(Object.assign(run, more));
    this.bucketOf(run).push(run);
    return run;
  }

  private change(run: Run, change: Partial<Run>) {
    const bucket = this.bucketOf(run);
    bucket.splice(bucket.indexOf(run), 1);
    this.bucketOf(Object.assign(run, change)).push(run);
  }

  private bucketOf({ version, type, state }: Run) {
    const key = `${version?.buildID} ${type} ${state}`;
    if (!this.buckets.has(key)) this.buckets.set(key, []);
    return this.buckets.get(key)!;
  }

  private bucketsFor(selection: WorkflowSelection) {
    const timeless = {
      ...selection,
      marked: false,
      startedBy: Infinity,
      startedFrom: selection.startedFrom ?? -Infinity,
    };
    return [...this.buckets.values()].filter(([first]) => first && matches(first, timeless));
  }

  private inspection(run: Run): Inspection {
    const { workflowID, runID, type, state, stuck, activityFailures, timesOut = false } = run;
    let attempt = 1;
    while (attempt <= activityFailures && run.startedAt + attemptAt(attempt + 1, timesOut) <= this.now) attempt++;
    const isRetrying = state === 'open' && attempt > 1 && attempt <= activityFailures;
    return {
      workflowID,
      runID,
      type,
      status: state === 'open' ? 'Running' : state === 'failed' ? 'Failed' : 'Completed',
      memo: {},
      ranOn: run.version?.buildID,
      autoUpgrade: run.autoUpgrade,
      movingTo: stuck && { deploymentName: DEPLOYMENT, buildID: stuck.on },
      taskAttempt: stuck ? 2 : 0,
      // The server counts an attempt from when the one before has failed.
      retrying: isRetrying ? { type: 'charge', attempt: attempt + Number(!timesOut), timedOut: timesOut } : undefined,
      atWork: false,
      activityQueues: [],
    };
  }
}

/** When an attempt begins, under Temporal's default retry policy. */
const attemptAt = (attempt: number, timesOut: boolean) =>
  1000 * (2 ** (attempt - 1) - 1) + (timesOut ? (attempt - 1) * ACTIVITY_TIMEOUT_MS : 0);

const isInSpan = (run: Run, { startedBy = Infinity, marked }: WorkflowSelection) =>
  run.startedAt <= startedBy && (!marked || run.marked);
