import { ENV } from '../../../src/api/names.ts';
import type { Clock } from '../../../src/support/clock.ts';
import type { TaskQueue } from '../../../src/temporal/model.ts';
import { between } from '../random.ts';
import type { TemporalServer } from './temporal-server.ts';

export const WORKFLOW_QUEUE: TaskQueue = { name: 'orders', type: 'workflow' };
export const ACTIVITY_QUEUE: TaskQueue = { name: 'orders', type: 'activity' };

/** The image tags that misbehave. Any other is a healthy worker. */
export const FLAWS = {
  slow: 'takes 20 s to become ready',
  unready: 'polls, but never passes its readiness probe',
  crashing: 'never becomes ready or polls',
  mute: 'is ready, but never polls',
  failing: 'fails its workflows and its metrics',
  forgetful: 'cannot replay what another build has run',
  narrow: 'does not poll for activities',
};

/** One worker process. Its image tag decides how it behaves, and its container's name what it polls. */
export class Pod {
  state: 'starting' | 'ready' | 'stopping' | 'gone' = 'starting';
  readonly tag: string;
  readonly buildID: string;
  private readonly deploymentName: string;
  private readonly queues: TaskQueue[];
  private readonly temporal: TemporalServer;
  stopPolling = () => {};

  constructor(
    readonly name: { namespace: string; name: string },
    readonly template: any,
    temporalAt: (address: string) => TemporalServer,
    private readonly clock: Clock,
    private readonly onChange: () => void,
  ) {
    const [{ name: role, image, env }] = template.spec.containers;
    const variable = (wanted: string) => env.find(({ name }: any) => name === wanted).value;
    this.temporal = temporalAt(variable(ENV.address));
    this.tag = image.split(':')[1];
    this.buildID = variable(ENV.buildID);
    this.deploymentName = variable(ENV.deploymentName);
    this.queues = [
      ...(role === 'activities' ? [] : [WORKFLOW_QUEUE]),
      ...(role === 'workflows' || this.tag === 'narrow' ? [] : [ACTIVITY_QUEUE]),
    ];
  }

  get isRunning() {
    return this.state === 'starting' || this.state === 'ready';
  }

  start(startupMs: number) {
    const { clock, tag, deploymentName, buildID } = this;
    if (tag === 'crashing') return;
    const readyInMs = tag === 'slow' ? 20_000 : startupMs;
    clock.after(readyInMs, () => tag !== 'unready' && this.isRunning && this.become('ready'));
    // The first poll may come before the probe passes, or after.
    clock.after(startupMs + between(clock, -200, 600), () => {
      if (tag === 'mute' || !this.isRunning) return;
      const worker = {
        identity: this.name.name,
        deploymentName,
        buildID,
        fails: tag === 'failing',
        cannotReplay: tag === 'forgetful',
      };
      this.stopPolling = this.temporal.pollers.start(worker, this.queues);
    });
  }

  stop() {
    if (!this.isRunning) return;
    this.state = 'stopping';
    this.onChange();
    this.clock.after(between(this.clock, 50, 3_000), () => {
      this.stopPolling();
      this.become('gone');
    });
  }

  toObject() {
    const { tag, state } = this;
    const crashed = { waiting: { reason: 'CrashLoopBackOff' } };
    const container = { name: 'worker', ready: state === 'ready', restartCount: tag === 'crashing' ? 3 : 0 };
    return {
      metadata: {
        ...this.name,
        labels: this.template.metadata.labels,
        deletionTimestamp: this.isRunning ? undefined : 'now',
      },
      status: { containerStatuses: [{ ...container, state: tag === 'crashing' ? crashed : { running: {} } }] },
    };
  }

  private become(state: Pod['state']) {
    this.state = state;
    this.onChange();
  }
}
