import { randomUUID } from 'node:crypto';
import type { Command } from '../api/command.ts';
import type { LastCommand } from '../api/rollout-status.ts';
import type { WorkerDeployment } from '../api/worker-deployment.ts';
import { sendCommand } from './send.ts';
import type { Session } from './session.ts';
import { warn } from './terminal.ts';
import { withPatience } from './timeout.ts';

type Unsigned<C> = C extends unknown ? Omit<C, 'nonce'> : never;
export type Request = Unsigned<Command>;

const AS_TYPED = new Map<string | undefined, string>([
  ['cancelMove', 'move --cancel'],
  ['skipReplay', 'skip-replay'],
]);

/** Sends one command, and resolves to the controller's answer if it accepts. What is allowed is the controller's to say. */
export async function ask(
  { kube, namespace }: Session,
  name: string,
  timeoutMs: number,
  compose: (object: WorkerDeployment) => Request,
): Promise<LastCommand> {
  const answer = await withPatience(timeoutMs, (signal) =>
    sendCommand(
      kube,
      { namespace, name },
      {
        signal,
        compose: (object) => ({ uid: object.metadata.uid, ...compose(object), nonce: randomUUID() }),
        onWait: (reason) => warn(`waiting: ${reason}`),
      },
    ),
  );
  if (!answer.accepted)
    throw new Error(`${AS_TYPED.get(answer.verb) ?? answer.verb ?? 'command'} refused: ${answer.message}`);
  return answer;
}
