import type { Clock } from '../../../src/support/clock.ts';
import type { Poller, TaskQueue, VersionName } from '../../../src/temporal/model.ts';
import { between } from '../random.ts';

/** Its `buildID` is empty when it is unversioned. */
export interface Worker extends VersionName {
  identity: string;
  /** Whether the workflows that it runs fail. */
  fails?: boolean;
  /** Whether it fails the task of any workflow that another build has run. */
  cannotReplay?: boolean;
}

interface Poll {
  worker: Worker;
  queue: TaskQueue;
  startedAt: number;
  stoppedAt?: number;
}

/** The server holds a refused poll this long. */
const REFUSAL_MS = 5_000;

export const isSameQueue = (a: TaskQueue, b: TaskQueue) => a.name === b.name && a.type === b.type;
export const isSameVersion = (a: VersionName, b: VersionName) =>
  a.buildID === b.buildID && a.deploymentName === b.deploymentName;

/** Who polls, and who is still listed although it has stopped. */
export class Pollers {
  private polls: Poll[] = [];
  private readonly unversioned: Poll[] = [];

  constructor(
    private readonly clock: Clock,
    private readonly lingerMs: number,
    /** False when there is no room for the version. */
    private readonly register: (version: VersionName, queue: TaskQueue) => boolean,
  ) {}

  /** Queues register one by one, and a refused worker keeps trying. Returns the way to stop. */
  start(worker: Worker, queues: TaskQueue[]) {
    const { clock } = this;
    const own: Poll[] = [];
    let stopped = false;
    const attempt = (queue: TaskQueue) => {
      if (stopped) return;
      if (worker.buildID && !this.register(worker, queue)) return void clock.after(REFUSAL_MS, () => attempt(queue));
      own.push({ worker, queue, startedAt: clock.now() });
      if (!worker.buildID) this.unversioned.push(own.at(-1)!);
      this.polls.push(own.at(-1)!);
    };
    for (const queue of queues) clock.after(between(clock, 0, 800), () => attempt(queue));
    return () => {
      stopped = true;
      for (const poll of own) poll.stoppedAt ??= clock.now();
    };
  }

  /** A server that has lost its data learns of each live worker again at its next poll. */
  registerAgain() {
    const attempt = (poll: Poll) => {
      if (!poll.stoppedAt && !this.register(poll.worker, poll.queue)) this.clock.after(REFUSAL_MS, () => attempt(poll));
    };
    for (const poll of this.polls.filter(({ worker }) => worker.buildID))
      this.clock.after(between(this.clock, 0, 20_000), () => attempt(poll));
  }

  on(queue: TaskQueue): Poller[] {
    return this.listed()
      .filter((poll) => isSameQueue(poll.queue, queue))
      .map(({ worker: { identity, deploymentName, buildID }, stoppedAt }) => ({
        identity,
        lastSeenAt: stoppedAt ?? this.clock.now(),
        version: buildID ? { deploymentName, buildID } : undefined,
      }));
  }

  /** Until when the last unversioned worker is or was listed. */
  unversionedListedUntil() {
    return Math.max(...this.unversioned.map(({ stoppedAt = Infinity }) => stoppedAt + this.lingerMs));
  }

  /** Since when an unversioned worker has been polling, if one is. */
  unversionedSince() {
    return Math.min(...this.unversioned.flatMap(({ startedAt, stoppedAt }) => (stoppedAt ? [] : startedAt)));
  }

  areListedFor(version: VersionName) {
    return this.listed().some(({ worker }) => isSameVersion(worker, version));
  }

  /** One that would take a workflow task of the version now. */
  workerFor(version: VersionName) {
    return this.polls.find(
      ({ worker, queue, stoppedAt }) => !stoppedAt && queue.type === 'workflow' && isSameVersion(worker, version),
    )?.worker;
  }

  private listed() {
    const now = this.clock.now();
    return (this.polls = this.polls.filter(({ stoppedAt = now }) => now - stoppedAt < this.lingerMs));
  }
}
