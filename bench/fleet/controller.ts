import type { Sandbox, SandboxProcess } from '../../src/sandbox/sandbox.ts';
import { failureOf } from '../../src/sandbox/servers/server.ts';
import { describeExit } from '../../src/sandbox/supervisor.ts';
import { type Usage, usageOf } from './process-usage.ts';

/** The process under test. Nothing but its command is known about it. */
export class Controller {
  private process: SandboxProcess | undefined;

  constructor(
    private readonly sandbox: Sandbox,
    private readonly command: string,
    private readonly kubeconfig: string,
    private readonly onCrash: (error: Error) => void,
  ) {}

  start(): void {
    const env = { KUBECONFIG: this.kubeconfig, POD_NAMESPACE: 'default', CONTROLLER_IDENTITY: 'fleet-benchmark' };
    // `exec` lets signals reach it, and `env` lets the command begin with variables.
    const process = this.sandbox.spawn('controller', ['sh', '-c', `exec env ${this.command}`], { env });
    this.process = process;
    void process.exited.then(async (exit) => {
      if (this.process === process) this.onCrash(await failureOf('the controller', describeExit(exit), process));
    });
  }

  async stop(): Promise<void> {
    const { process } = this;
    this.process = undefined;
    await process?.stop();
  }

  usage(): Usage {
    if (!this.process) throw new Error('the controller is not running');
    return usageOf(this.process.pid);
  }
}
