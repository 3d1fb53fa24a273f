import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import type { Container, ContainerStateTerminated } from 'kubernetes-types/core/v1';
import { sleep, systemClock } from '../../support/clock.ts';
import { messageOf } from '../../support/errors.ts';
import { toTimestamp } from '../../support/time.ts';
import type { Supervisor } from '../supervisor.ts';
import { resolveEnvironment } from './environment.ts';
import { pullFailure } from './images.ts';
import { appendLine } from './log-file.ts';
import { ConfigError, type ContainerReport, type LivePod } from './model.ts';
import { mountsOf } from './mounts.ts';
import type { References } from './references.ts';
import type { StandIns } from './stand-ins.ts';
import { runProcess, runStandIn, type Workload } from './workloads.ts';

/** What the containers of one pod share. */
export interface PodContext {
  pod: LivePod;
  directory: string;
  /** The directory of each volume, by name. */
  volumes: Map<string, string>;
  references: References;
  supervisor: Supervisor;
  standIns: StandIns;
  kill: AbortSignal;
  logFile(container: string): string;
  onChange(): void;
}

/** A sidecar is an init container with `restartPolicy: Always`. */
export type Role = 'init' | 'sidecar' | 'main';

export const RETRY_MS = 500;
const FIRST_BACKOFF_MS = 500;
const LONGEST_BACKOFF_MS = 10_000;
const LONGEST_MESSAGE_BYTES = 4096;

/** Takes one container through its states, restarts included. */
export class ContainerRunner {
  report: ContainerReport;
  private markStarted = () => {};
  /** Resolves when the container first runs. */
  readonly started = new Promise<void>((resolve) => {
    this.markStarted = resolve;
  });

  constructor(
    private readonly context: PodContext,
    readonly container: Container,
    readonly role: Role,
  ) {
    const reason = context.pod.spec.initContainers?.length ? 'PodInitializing' : 'ContainerCreating';
    this.report = { state: { waiting: { reason } }, lastState: {}, ready: false, restartCount: 0 };
  }

  /** Stands for the file in which a container leaves its termination message. */
  private get messageFile(): string {
    return join(this.context.directory, 'containers', this.container.name, 'termination-log');
  }

  /** Resolves when the container will not run again, to whether its last run succeeded. */
  async run(terminate: AbortSignal): Promise<boolean> {
    let last: ContainerStateTerminated | undefined;
    let stateBeforeLast = this.report.lastState;
    for (let runs = 0, backoffMs = FIRST_BACKOFF_MS; ; runs++) {
      const workload = await this.prepare(terminate);
      // Checked in the same tick as the start, since a listener added to an aborted signal never fires.
      if (!workload || terminate.aborted) break;
      const startedAt = Date.now();
      stateBeforeLast = this.report.lastState;
      this.update({ state: { running: { startedAt: toTimestamp(startedAt) } }, restartCount: runs });
      this.markStarted();
      last = {
        ...(await this.execute(workload)),
        startedAt: toTimestamp(startedAt),
        finishedAt: toTimestamp(Date.now()),
      };
      if (terminate.aborted || !this.restartsAfter(last.exitCode)) break;

      if (Date.now() - startedAt > 2 * LONGEST_BACKOFF_MS) backoffMs = FIRST_BACKOFF_MS;
      const { name } = this.container;
      const message = `back-off ${backoffMs / 1000}s restarting failed container=${name} pod=${this.context.pod.metadata.name}`;
      const waiting = { reason: 'CrashLoopBackOff', message };
      this.update({ state: { waiting }, lastState: { terminated: last }, ready: false });
      await sleep(systemClock, backoffMs, terminate);
      backoffMs = Math.min(backoffMs * 2, LONGEST_BACKOFF_MS);
    }
    const succeeded = last?.exitCode === 0;
    // The kubelet calls a completed init container ready.
    const ready = succeeded && this.role === 'init';
    if (last) this.update({ state: { terminated: last }, lastState: stateBeforeLast, ready });
    return succeeded;
  }

  /** Waits until the container can start. Undefined when the pod is terminated first. */
  private async prepare(terminate: AbortSignal): Promise<Workload | undefined> {
    const { container } = this;
    const { pod, references, volumes, directory, kill } = this.context;
    for (let attempts = 0; !terminate.aborted; attempts++) {
      const pullError = pullFailure(container.image);
      if (pullError) {
        if (attempts < 2) this.wait('ErrImagePull', pullError);
        else this.wait('ImagePullBackOff', `Back-off pulling image "${container.image}": ErrImagePull: ${pullError}`);
      } else {
        try {
          const env = new Map([
            ['HOSTNAME', pod.metadata.name],
            ...(await resolveEnvironment(pod, container, references)),
          ]);
          return {
            container,
            env,
            mounts: [
              { mountPath: container.terminationMessagePath ?? '/dev/termination-log', hostPath: this.messageFile },
              ...mountsOf(container, volumes, env),
            ],
            scratch: join(directory, 'containers', container.name),
            logFile: this.context.logFile(container.name),
            terminate,
            kill,
            onReady: (ready) => this.update({ ready: ready && this.role !== 'init' }),
          };
        } catch (error) {
          // Anything else means that the API server is away, which is no fault of the pod.
          if (error instanceof ConfigError) this.wait('CreateContainerConfigError', error.message);
        }
      }
      await sleep(systemClock, RETRY_MS, terminate);
    }
    return undefined;
  }

  private async execute(workload: Workload): Promise<ContainerStateTerminated> {
    try {
      const exitCode = await this.exitCodeOf(workload);
      const written = await readFile(this.messageFile).catch(() => undefined);
      return {
        exitCode,
        reason: exitCode === 0 ? 'Completed' : 'Error',
        message: written?.subarray(-LONGEST_MESSAGE_BYTES).toString(),
      };
    } catch (error) {
      // Node's message for a NUL byte quotes the value, which may come from a Secret.
      const message = messageOf(error).replace(/ Received .*/s, '');
      appendLine(workload.logFile, message);
      return { exitCode: 128, reason: 'StartError', message };
    }
  }

  private async exitCodeOf(workload: Workload): Promise<number> {
    if (this.container.command?.length) return runProcess(workload, this.context.supervisor);
    return this.role === 'init' ? 0 : runStandIn(workload, this.context.standIns);
  }

  private restartsAfter(exitCode: number): boolean {
    if (this.role === 'sidecar') return true;
    const { restartPolicy = 'Always' } = this.context.pod.spec;
    if (exitCode !== 0) return restartPolicy !== 'Never';
    return restartPolicy === 'Always' && this.role === 'main';
  }

  private wait(reason: string, message: string): void {
    this.update({ state: { waiting: { reason, message } } });
  }

  private update(change: Partial<ContainerReport>): void {
    this.report = { ...this.report, ...change };
    this.context.onChange();
  }
}
