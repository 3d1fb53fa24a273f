import { COMMAND_ANNOTATION, type CommandReading, readCommand } from '../../api/command.ts';
import type { Requester } from '../../api/history.ts';
import type { RolloutCommand } from '../../api/rollout-command.ts';
import { commandIn, nonceOf, requesterOf } from '../../model/commands.ts';
import { sha256Hex } from '../../support/hash.ts';
import type { Context } from '../core/context.ts';

/** A command in one form, whether it came as a RolloutCommand or in the annotation. */
export interface Received {
  nonce: string;
  reading: CommandReading;
  requester: Requester;
  /** Absent for the annotation. */
  object?: RolloutCommand;
}

/** Anybody who may edit the object can write any name here, so none is verified. */
export function commandInAnnotation({ snapshot }: Context): Received | undefined {
  const annotation = snapshot.object.metadata.annotations?.[COMMAND_ANNOTATION];
  if (annotation === undefined) return undefined;
  const reading = readCommand(annotation);
  const { command } = reading;
  const nonce = command ? command.nonce : (reading.nonce ?? sha256Hex(annotation).slice(0, 16));
  return { nonce, reading, requester: { requestedBy: command?.requestedBy, reason: command?.reason } };
}

export function commandInObject(object: RolloutCommand): Received {
  return { nonce: nonceOf(object), reading: commandIn(object), requester: requesterOf(object), object };
}
