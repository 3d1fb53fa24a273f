import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { setTimeout as delay } from 'node:timers/promises';
import { messageOf } from '../../support/errors.ts';
import { describeExit, type Launch, type SandboxProcess, type Supervisor } from '../supervisor.ts';

export interface ServerSpec extends Launch {
  name: string;
  /** Rejects until the server is ready. Has a deadline of its own. */
  check(): Promise<void>;
}

export interface ServerHost {
  supervisor: Supervisor;
  directory: string;
  /** A server that was ready has ended without being asked to. */
  onCrash(error: Error): void;
}

/** The programs' heaps are small, so at Go's default pace they would spend much of their time collecting garbage. */
export const COLLECT_LESS_OFTEN = { GOGC: '300' };

const READY_WITHIN_MS = 120_000;
const MOST_ATTEMPTS = 3;
// Left to themselves, the servers wait up to a minute for open watches and long polls.
const STOP_GRACE_MS = 1_000;

/** One program that can be stopped and started again. Both are safe to repeat, and take effect in the order called. */
export class Server {
  private process: SandboxProcess | undefined;
  private lastChange: Promise<unknown> = Promise.resolve();

  constructor(
    private readonly host: ServerHost,
    private readonly spec: ServerSpec,
  ) {}

  start(): Promise<void> {
    return this.inTurn(async () => {
      // Temporal picks its internal ports itself, and exits when it loses a race for one.
      for (let attempt = 1; !this.process; attempt++) {
        const failure = await this.attemptStart();
        if (failure && attempt === MOST_ATTEMPTS) throw failure;
      }
    });
  }

  stop(): Promise<void> {
    return this.inTurn(async () => {
      const { process } = this;
      this.process = undefined;
      await process?.stop(STOP_GRACE_MS);
    });
  }

  private inTurn(change: () => Promise<void>): Promise<void> {
    const result = this.lastChange.then(change);
    this.lastChange = result.catch(() => {});
    return result;
  }

  /** Resolves to an error when the program exits early, and rejects when it hangs. */
  private async attemptStart(): Promise<Error | undefined> {
    const { supervisor, directory } = this.host;
    const { name } = this.spec;
    const process = supervisor.start({ cwd: directory, ...this.spec }, join(directory, 'logs', `${name}.log`));
    let ending: string | undefined;
    void process.exited.then(async (exit) => {
      ending = describeExit(exit);
      if (this.process !== process) return;
      this.process = undefined;
      this.host.onCrash(await failureOf(name, ending, process));
    });
    for (const deadline = Date.now() + READY_WITHIN_MS; ; await delay(50)) {
      const obstacle = await this.spec.check().then(() => undefined, messageOf);
      if (ending) return failureOf(name, ending, process);
      if (obstacle === undefined) break;
      if (Date.now() < deadline) continue;
      await process.stop(0);
      throw await failureOf(name, `was not ready within ${READY_WITHIN_MS / 1000}s (${obstacle})`, process);
    }
    this.process = process;
    return undefined;
  }
}

/** Quotes the log, since it is removed with the sandbox. */
export async function failureOf(name: string, what: string, { logFile }: SandboxProcess): Promise<Error> {
  const log = await readFile(logFile, 'utf8').catch(() => '');
  const lines = log.trimEnd().split('\n').slice(-15);
  return new Error(`${name} ${what}. Its log ends:\n${lines.map((line) => line.slice(0, 500)).join('\n')}`);
}
