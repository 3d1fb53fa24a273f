import { type ChildProcess, spawn } from 'node:child_process';
import { closeSync, mkdirSync, openSync } from 'node:fs';
import { dirname } from 'node:path';
import type { Writable } from 'node:stream';
import { text } from 'node:stream/consumers';
import { reaperArguments } from './layout.ts';
import { signalGroup } from './process-group.ts';

export interface Exit {
  code: number | null;
  signal: NodeJS.Signals | null;
}

export interface SandboxProcess {
  pid: number;
  /** Holds standard output and standard error. */
  logFile: string;
  /** Never rejects. A command that does not exist exits with 127. */
  exited: Promise<Exit>;
  kill(signal?: NodeJS.Signals): void;
  /** SIGTERM, then SIGKILL after the grace period (10 s unless given). */
  stop(graceMs?: number): Promise<void>;
}

export interface Launch {
  command: string[];
  /** Added to the few variables that every process inherits. */
  env?: Record<string, string>;
  cwd?: string;
}

type Stdio = 'ignore' | 'pipe' | number;

// Anything else could point a process at the user's real cluster or Temporal server.
const INHERITED = ['PATH', 'HOME', 'USER', 'LOGNAME', 'LANG', 'LC_ALL', 'TZ', 'TMPDIR'];

// The child announces itself while it holds the reaper's pipe open, so there is no instant at which our death
// would leave it running and unknown.
const ANNOUNCE_THEN_RUN = 'echo "+$$" >&3 && exec "$@" 3>&-';

/** Starts processes, each in a group of its own. None of them, nor the directory, outlives this process. */
export class Supervisor {
  private readonly running = new Map<number, Promise<Exit>>();
  private readonly toReaper: Writable;
  private readonly reaped: Promise<unknown>;
  private closed = false;

  constructor(directory: string) {
    const reaper = spawn(process.execPath, [...reaperArguments(), directory], {
      // Out of reach of the terminal's Ctrl-C.
      detached: true,
      stdio: ['pipe', 'ignore', 'ignore'],
      env: inheritedEnvironment(),
    });
    this.toReaper = reaper.stdin.on('error', () => {});
    this.reaped = new Promise((resolve) => reaper.on('exit', resolve).on('error', resolve));
  }

  start(launch: Launch, logFile: string): SandboxProcess {
    this.refuseWhenClosed();
    mkdirSync(dirname(logFile), { recursive: true });
    const log = openSync(logFile, 'a');
    try {
      const { child, pid, exited } = this.launch(launch, ['ignore', log, log]);
      return {
        pid,
        logFile,
        exited,
        kill: (signal) => void child.kill(signal),
        async stop(graceMs = 10_000) {
          child.kill('SIGTERM');
          const timer = setTimeout(() => child.kill('SIGKILL'), graceMs);
          await exited;
          clearTimeout(timer);
        },
      };
    } finally {
      closeSync(log);
    }
  }

  /** Resolves to standard output. Rejects, quoting standard error, unless the command exits with 0 in time. */
  async run(launch: Launch, { input, timeoutMs }: { input?: string; timeoutMs: number }): Promise<string> {
    this.refuseWhenClosed();
    const { child, exited } = this.launch(launch, ['pipe', 'pipe', 'pipe']);
    // A command may exit without reading its input.
    child.stdin?.on('error', () => {}).end(input);
    const timer = setTimeout(() => child.kill('SIGKILL'), timeoutMs);
    const [stdout, stderr, { code, signal }] = await Promise.all([
      child.stdout ? text(child.stdout) : '',
      child.stderr ? text(child.stderr) : '',
      exited,
    ]).finally(() => clearTimeout(timer));
    if (code === 0) return stdout;
    const outcome = child.killed ? `did not finish within ${timeoutMs / 1000}s` : describeExit({ code, signal });
    throw new Error(`${outcome}: ${stderr.trim()}`);
  }

  /** Kills whatever still runs, and removes the directory. */
  async close(): Promise<void> {
    this.closed = true;
    for (const pid of this.running.keys()) signalGroup(pid, 'SIGKILL');
    await Promise.all(this.running.values());
    this.toReaper.end();
    await this.reaped;
  }

  private refuseWhenClosed(): void {
    if (this.closed) throw new Error('the sandbox has stopped');
  }

  private launch({ command, env = {}, cwd }: Launch, stdio: Stdio[]) {
    // The shell drops variables with names like `app.mode`, so `env` puts them back.
    const unusual = Object.entries(env).filter(([name]) => !/^[A-Za-z_]\w*$/.test(name));
    const restore = unusual.length > 0 ? ['/usr/bin/env', '--', ...unusual.map((entry) => entry.join('='))] : [];
    const child: ChildProcess = spawn('/bin/sh', ['-c', ANNOUNCE_THEN_RUN, 'sandbox', ...restore, ...command], {
      cwd,
      env: { ...inheritedEnvironment(), ...env },
      detached: true,
      stdio: [...stdio, this.toReaper],
    });
    // A failed spawn leaves no pid, which is reported below.
    child.on('error', () => {});
    const { pid } = child;
    if (pid === undefined) throw new Error(`cannot start ${command[0]} in ${cwd ?? process.cwd()}`);
    const exited = new Promise<Exit>((resolve) => {
      child.on('exit', (code, signal) => {
        // As in a container, the end of the first process is the end of all.
        signalGroup(pid, 'SIGKILL');
        this.toReaper.write(`-${pid}\n`);
        this.running.delete(pid);
        resolve({ code, signal });
      });
    });
    this.running.set(pid, exited);
    return { child, pid, exited };
  }
}

export function describeExit({ code, signal }: Exit): string {
  return signal ? `was killed by ${signal}` : `exited with code ${code}`;
}

function inheritedEnvironment(): NodeJS.ProcessEnv {
  return Object.fromEntries(Object.entries(process.env).filter(([name]) => INHERITED.includes(name)));
}
