import { join } from 'node:path';
import { type Sandbox, startSandbox, type VersionChoice } from '../sandbox/sandbox.ts';
import { failureOf } from '../sandbox/servers/server.ts';
import { describeExit } from '../sandbox/supervisor.ts';

export interface SandboxCommandOptions extends VersionChoice {
  manifests: object[];
  /** What the user types to run this program, such as `kubectl shiftboss`. */
  commandName?: string;
  controllerCommand?: (kubeconfig: string) => string[];
}

const STOP_SIGNALS = ['SIGINT', 'SIGTERM', 'SIGHUP'] as const;

/** Keeps a sandbox running until it is interrupted. Rejects if a server or the controller ends first. */
export async function runSandbox(options: SandboxCommandOptions): Promise<void> {
  const { manifests, commandName = 'shiftboss', controllerCommand, ...versions } = options;
  // Until the handlers below are in place a signal ends this process, and the sandbox cleans up by itself.
  const sandbox = await startSandbox({ ...versions, manifests, onProgress: (line) => console.error(line) });
  let onSignal = () => {};
  const interrupted = new Promise<undefined>((resolve) => {
    onSignal = () => resolve(undefined);
  });
  try {
    const hasConnection = manifests.some(definesConnection);
    if (hasConnection) await createConnection(sandbox);
    const failures = [sandbox.crashed];
    if (controllerCommand) {
      const controller = sandbox.spawn('controller', controllerCommand(sandbox.kubeconfig));
      failures.push(controller.exited.then((exit) => failureOf('the controller', describeExit(exit), controller)));
    }
    for (const signal of STOP_SIGNALS) process.on(signal, onSignal);
    console.log(instructions(sandbox, commandName, hasConnection));
    const failure = await Promise.race([interrupted, ...failures]);
    if (failure) throw failure;
  } finally {
    // A second Ctrl-C then ends this process at once.
    for (const signal of STOP_SIGNALS) process.off(signal, onSignal);
    await sandbox.stop();
  }
}

function definesConnection(manifest: object): boolean {
  return (manifest as { metadata?: { name?: string } }).metadata?.name === 'connections.temporal.io';
}

async function createConnection(sandbox: Sandbox): Promise<void> {
  const connection = {
    apiVersion: 'temporal.io/v1alpha1',
    kind: 'Connection',
    metadata: { namespace: 'default', name: 'temporal' },
    spec: { hostPort: sandbox.temporalAddress },
  };
  await sandbox.kubectl(['apply', '--filename=-'], { input: JSON.stringify(connection) });
}

function instructions(sandbox: Sandbox, commandName: string, hasConnection: boolean): string {
  const { kubeconfig, temporalAddress, programs, directory } = sandbox;
  return [
    '',
    'The sandbox is running. To use it from another terminal:',
    '',
    `  export KUBECONFIG=${quoted(kubeconfig)}`,
    `  export TEMPORAL_ADDRESS=${temporalAddress}`,
    `  alias kubectl=${quoted(quoted(programs.kubectl))}`,
    `  alias temporal=${quoted(quoted(programs.temporal))}`,
    '',
    'To see it in a browser:',
    '',
    `  ${commandName} dashboard --kubeconfig ${quoted(kubeconfig)}`,
    '',
    ...(hasConnection ? ['The Connection "temporal" in namespace "default" points at this Temporal server.'] : []),
    "A container's `command` runs on this machine, as you. A container without one gets a stand-in poller.",
    `Logs are in ${join(directory, 'logs')}, and those of pods under pods/ there.`,
    'Press Ctrl-C to stop the sandbox and delete everything in it.',
  ].join('\n');
}

function quoted(word: string): string {
  return /^[\w./:-]+$/.test(word) ? word : `'${word.replaceAll("'", "'\\''")}'`;
}
