import { mkdirSync, rmSync, statSync } from 'node:fs';
import { constants } from 'node:os';
import type { Container } from 'kubernetes-types/core/v1';
import { sleep, systemClock } from '../../support/clock.ts';
import type { Launch, Supervisor } from '../supervisor.ts';
import { type Environment, expand } from './environment.ts';
import { appendLine } from './log-file.ts';
import { type Mount, redirect } from './mounts.ts';
import { pollTargets } from './poll-targets.ts';
import { watchReadiness } from './probes.ts';
import type { StandIns } from './stand-ins.ts';

/** One run of a container, with everything it refers to resolved. */
export interface Workload {
  container: Container;
  env: Environment;
  mounts: Mount[];
  /** Stands for the container's own file system, and so is emptied before each run. */
  scratch: string;
  logFile: string;
  /** Aborts when the container should shut down. */
  terminate: AbortSignal;
  /** Aborts when its grace period is over. */
  kill: AbortSignal;
  onReady(ready: boolean): void;
}

/** Runs the container's command as a local process, and resolves to its exit code. */
export async function runProcess(workload: Workload, supervisor: Supervisor): Promise<number> {
  const { container, mounts, scratch, logFile, terminate, kill } = workload;
  rmSync(scratch, { recursive: true, force: true });
  mkdirSync(scratch, { recursive: true });
  const launch = launchOf(workload);
  const process = supervisor.start(launch, logFile);
  const ended = new AbortController();
  terminate.addEventListener('abort', () => process.kill('SIGTERM'), { signal: ended.signal });
  kill.addEventListener('abort', () => process.kill('SIGKILL'), { signal: ended.signal });

  const probed = {
    container,
    exec(words: string[], timeoutMs: number) {
      const command = words.map((word) => redirect(expand(word, workload.env), mounts));
      return supervisor.run({ ...launch, command }, { timeoutMs });
    },
    onReady: (ready: boolean) => workload.onReady(ready),
    log: (line: string) => appendLine(logFile, line),
  };
  // Not awaited: a probe in flight reports nothing once the process has ended.
  if (container.readinessProbe) void watchReadiness(container.readinessProbe, probed, ended.signal);
  else workload.onReady(true);

  const { code, signal } = await process.exited;
  ended.abort();
  return code ?? 128 + (signal ? constants.signals[signal] : 0);
}

/** Polls in the container's place until it is told to shut down. */
export async function runStandIn(workload: Workload, standIns: StandIns): Promise<number> {
  const { container, env, logFile, terminate } = workload;
  const log = (line: string) => appendLine(logFile, line);
  const { targets, summary } = pollTargets(env);
  log(`this container has no command, so a stand-in takes its place and ${summary}`);
  // A real worker takes a while to start, and without a readiness probe its pod is ready meanwhile.
  const startMs = Number(env.get('STAND_IN_START_MS') ?? 0);
  const started = startMs > 0 ? sleep(systemClock, startMs, terminate) : Promise.resolve();
  const memberships = started.then(() =>
    terminate.aborted ? [] : targets.map((target) => standIns.join(target, log)),
  );
  const terminated = new Promise((resolve) => terminate.addEventListener('abort', resolve, { once: true }));
  // There is nothing to probe, but the delay lets a manifest choose how slowly its pods start.
  const delaySeconds = container.readinessProbe?.initialDelaySeconds;
  if (delaySeconds) await sleep(systemClock, delaySeconds * 1000, terminate);
  if (!terminate.aborted) workload.onReady(true);
  await terminated;
  await Promise.all((await memberships).map((leave) => leave()));
  return 0;
}

function launchOf(workload: Workload): Launch {
  const { container, env, mounts, scratch } = workload;
  const workingDir = container.workingDir && redirect(container.workingDir, mounts);
  return {
    command: [
      ...(container.command ?? []).map((word) => commandWord(word, workload)),
      ...(container.args ?? []).map((word) => redirect(expand(word, env), mounts)),
    ],
    env: Object.fromEntries([...env].map(([name, value]) => [name, redirect(value, mounts)])),
    // A directory that exists only in the image is not here.
    cwd: workingDir && entryAt(workingDir)?.isDirectory() ? workingDir : scratch,
  };
}

/** A program or script on this machine stays reachable even when a mount, often /tmp, covers its path. */
function commandWord(word: string, { env, mounts }: Workload): string {
  const written = expand(word, env);
  const redirected = redirect(written, mounts);
  return redirected !== written && !entryAt(redirected) && entryAt(written)?.isFile() ? written : redirected;
}

function entryAt(path: string) {
  try {
    return statSync(path);
  } catch {
    return undefined;
  }
}
