import { spawn } from 'node:child_process';
import { createInterface } from 'node:readline';
import { setTimeout as delay } from 'node:timers/promises';
import { messageOf } from '../support/errors.ts';

const LINES_KEPT = 15;
const STOP_GRACE_MS = 2_000;

export interface WorkerProcess {
  /** Aborts when the process has ended, with the words for how. */
  ended: AbortSignal;
  lastLines: string[];
  stop(): Promise<void>;
}

/** The caller's environment, pointed at the stand-in and without its way into the real server. */
export function workerEnvironment(
  env: NodeJS.ProcessEnv,
  address: string,
  names: Record<string, string>,
): NodeJS.ProcessEnv {
  const kept = Object.entries(env).filter(([name]) => !/^TEMPORAL_(API_KEY|TLS)/.test(name));
  const noProxy = [env.NO_PROXY || env.no_proxy, '127.0.0.1'].filter(Boolean).join(',');
  return {
    ...Object.fromEntries(kept),
    ...names,
    TEMPORAL_ADDRESS: address,
    TEMPORAL_TLS: 'false',
    NO_PROXY: noProxy,
    no_proxy: noProxy,
  };
}

/** Starts the worker in a process group of its own, since a command such as `npm start` leaves the work to a child. */
export function startWorker(
  [program = '', ...args]: string[],
  env: NodeJS.ProcessEnv,
  onLine: (line: string) => void,
): WorkerProcess {
  const child = spawn(program, args, { env, detached: true, stdio: ['ignore', 'pipe', 'pipe'] });
  const ending = new AbortController();
  child.on('error', (error) => ending.abort(`ended with the error "${messageOf(error)}"`));
  // A moment later, so that its last words have been read.
  child.on('exit', (code, signal) =>
    setTimeout(() => ending.abort(`ended with ${signal ?? `exit code ${code}`}`), 100),
  );

  const lastLines: string[] = [];
  for (const input of [child.stdout, child.stderr]) {
    createInterface({ input }).on('line', (line) => {
      lastLines.push(line);
      lastLines.splice(0, lastLines.length - LINES_KEPT);
      onLine(line);
    });
  }

  const signalGroup = (signal: NodeJS.Signals) => {
    try {
      if (child.pid) process.kill(-child.pid, signal);
    } catch {
      // The group is empty.
    }
  };
  const kill = () => signalGroup('SIGKILL');
  process.once('exit', kill);
  return {
    ended: ending.signal,
    lastLines,
    async stop() {
      signalGroup('SIGTERM');
      await delay(STOP_GRACE_MS, undefined, { signal: ending.signal }).catch(() => {});
      kill();
      process.off('exit', kill);
      for (const output of [child.stdout, child.stderr]) output.destroy();
    },
  };
}
