import { setMaxListeners } from 'node:events';
import { rm } from 'node:fs/promises';
import { join } from 'node:path';
import type { Volume } from 'kubernetes-types/core/v1';
import { sleep, systemClock } from '../../support/clock.ts';
import { messageOf } from '../../support/errors.ts';
import { ContainerRunner, type PodContext, RETRY_MS } from './container-runner.ts';
import type { PodReport } from './pod-status.ts';
import { volumeFiles, volumesOf, writeVolume } from './volumes.ts';

export interface PodRunnerOptions extends Omit<PodContext, 'volumes' | 'kill'> {
  /** A kubelet reports this in an Event, and leaves the containers at `ContainerCreating`. */
  onFailedMount(message: string): void;
}

/** Runs one pod from its creation: volumes, then init containers in order, then the rest together. */
export class PodRunner {
  private readonly terminating = new AbortController();
  private readonly killing = new AbortController();
  private readonly volumes = new Map<string, string>();
  private readonly containers: ContainerRunner[];
  private readonly startedAt = Date.now();
  private initialized: boolean;
  private finished = false;
  private killAt = Infinity;
  private cancelKill = () => {};
  private readonly ended: Promise<void>;

  constructor(private readonly options: PodRunnerOptions) {
    const { initContainers = [], containers } = options.pod.spec;
    // Each container listens to both.
    setMaxListeners(0, this.terminating.signal, this.killing.signal);
    const context = { ...options, volumes: this.volumes, kill: this.killing.signal };
    this.containers = [
      ...initContainers.map((one) => new ContainerRunner(context, one, one.restartPolicy ? 'sidecar' : 'init')),
      ...containers.map((one) => new ContainerRunner(context, one, 'main')),
    ];
    this.initialized = initContainers.length === 0;
    this.ended = this.run();
  }

  report(): PodReport {
    const { startedAt, initialized, finished } = this;
    const containers = new Map(this.containers.map(({ container, report }) => [container.name, report]));
    return { startedAt, initialized, finished, containers };
  }

  /** SIGTERM now and SIGKILL after the grace period. A later call can only bring the kill forward. */
  terminate(graceMs: number): void {
    this.terminating.abort();
    if (this.finished || Date.now() + graceMs >= this.killAt) return;
    this.killAt = Date.now() + graceMs;
    this.cancelKill();
    this.cancelKill = systemClock.after(graceMs, () => this.killing.abort());
  }

  /** Terminates the pod and removes its files. */
  async remove(graceMs: number): Promise<void> {
    this.terminate(graceMs);
    await this.ended;
    await rm(this.options.directory, { recursive: true, force: true, maxRetries: 3 });
  }

  private async run(): Promise<void> {
    const { signal } = this.terminating;
    for (const volume of volumesOf(this.options.pod)) await this.mount(volume);

    // Sidecars are stopped last, since the other containers may need them while they shut down.
    const sidecarsDone = new AbortController();
    setMaxListeners(0, sidecarsDone.signal);
    const sidecars: Promise<boolean>[] = [];
    if (await this.initialize((sidecar) => sidecars.push(sidecar.run(sidecarsDone.signal)))) {
      this.initialized = true;
      this.options.onChange();
      await Promise.all(this.containers.filter(({ role }) => role === 'main').map((main) => main.run(signal)));
    }
    if (sidecars.length > 0) this.terminate((this.options.pod.spec.terminationGracePeriodSeconds ?? 30) * 1000);
    sidecarsDone.abort();
    await Promise.all(sidecars);

    this.finished = true;
    this.cancelKill();
    this.options.onChange();
  }

  private async initialize(startSidecar: (sidecar: ContainerRunner) => void): Promise<boolean> {
    const { signal } = this.terminating;
    const terminated = new Promise((resolve) => signal.addEventListener('abort', resolve));
    for (const container of this.containers) {
      if (signal.aborted) return false;
      if (container.role === 'init' && !(await container.run(signal))) return false;
      if (container.role === 'sidecar') {
        startSidecar(container);
        await Promise.race([container.started, terminated]);
      }
    }
    return true;
  }

  private async mount(volume: Volume): Promise<void> {
    const { pod, references } = this.options;
    const { signal } = this.terminating;
    const directory = join(this.options.directory, 'volumes', volume.name);
    for (let reported: string | undefined; !signal.aborted; await sleep(systemClock, RETRY_MS, signal)) {
      try {
        await writeVolume(directory, await volumeFiles(pod, volume, references));
        this.volumes.set(volume.name, directory);
        return;
      } catch (error) {
        const message = `MountVolume.SetUp failed for volume "${volume.name}" : ${messageOf(error)}`;
        if (message !== reported) this.options.onFailedMount(message);
        reported = message;
      }
    }
  }
}
