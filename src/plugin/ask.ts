import type { Request } from '../api/command.ts';
import type { LastCommand } from '../api/rollout-status.ts';
import type { WorkerDeployment } from '../api/worker-deployment.ts';
import { asTyped } from '../model/requesters.ts';
import type { CommandOptions } from './options.ts';
import { sendCommand } from './sending/send.ts';
import type { Session } from './session.ts';
import { warn } from './terminal.ts';
import { withPatience } from './timeout.ts';

/** Sends one command, and resolves to the controller's answer if it accepts. What is allowed is the controller's to say. */
export async function ask(
  session: Session,
  name: string,
  { timeout, reason }: CommandOptions,
  compose: (object: WorkerDeployment) => Request,
): Promise<LastCommand> {
  const answer = await withPatience(timeout, (signal) =>
    sendCommand(session, name, {
      signal,
      timeoutMs: timeout,
      compose: (object) => ({ ...compose(object), reason }),
      onWait: (obstacle) => warn(`waiting: ${obstacle}`),
    }),
  );
  return unlessRefused(answer);
}

export function unlessRefused(answer: LastCommand): LastCommand {
  if (!answer.accepted) throw new Error(`${asTyped(answer.verb ?? 'command')} refused: ${answer.message}`);
  return answer;
}
