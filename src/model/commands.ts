import { COMMAND_ANNOTATION, type Command, type CommandReading, parseCommand, readCommand } from '../api/command.ts';
import type { Requester } from '../api/history.ts';
import type { RolloutCommand, RolloutCommandStatus } from '../api/rollout-command.ts';
import type { LastCommand } from '../api/rollout-status.ts';
import type { WorkerDeployment } from '../api/worker-deployment.ts';
import type { WorkerDeploymentStatus } from '../api/worker-deployment-status.ts';
import { commandsIn } from './history.ts';

// Readers of commands, for the controller and for those who send them.

/** A restore keeps both parts and not the UID. A name that is used again has another time. */
export function nonceOf({ metadata, spec }: RolloutCommand): string {
  return `${metadata.name.slice(0, 80)}@${spec.expiresAt}`.slice(0, 128);
}

/** The object in the form that the annotation has, so that one code runs both. */
export function commandIn(object: RolloutCommand): CommandReading {
  const { workerDeployment: _name, expiresAt: _time, ...fields } = object.spec;
  return parseCommand({ ...fields, nonce: nonceOf(object) }, 'spec');
}

export function requesterOf({ spec, status }: RolloutCommand): Requester {
  return { requestedBy: spec.requestedBy, verified: status?.verified, reason: spec.reason };
}

export const isPending = ({ status }: RolloutCommand) => status?.state === 'Pending';
export const isRefused = ({ status }: RolloutCommand) => status?.state === 'Refused';
export const isAnswered = (command: RolloutCommand) => command.status?.state === 'Accepted' || isRefused(command);

export type Answer = Pick<LastCommand, 'accepted' | 'message' | 'time' | 'pinned' | 'workflows'>;

export function statusWith({ accepted, message, time, pinned, workflows }: Answer): RolloutCommandStatus {
  return { state: accepted ? 'Accepted' : 'Refused', message, time, pinned, workflows };
}

/** Undefined until the controller has answered. */
export function answerIn(object: RolloutCommand): LastCommand | undefined {
  if (!isAnswered(object)) return undefined;
  const { state, message = '', time = '', pinned, workflows } = object.status ?? {};
  const answer = { accepted: state === 'Accepted', message, time, pinned, workflows };
  return { nonce: nonceOf(object), verb: object.spec.verb, ...requesterOf(object), ...answer };
}

/** The answer that a WorkerDeployment still holds for that command. */
export function answerTo(nonce: string, status: WorkerDeploymentStatus | undefined): LastCommand | undefined {
  return [status?.lastCommand, ...commandsIn(status?.history)].find((answer) => answer?.nonce === nonce);
}

/** The annotation's command, until the controller answers it. One without a nonce has no sender waiting, and does not count. */
export function unansweredAnnotation(object: WorkerDeployment): { nonce: string; verb?: string } | undefined {
  const annotation = object.metadata.annotations?.[COMMAND_ANNOTATION];
  if (annotation === undefined) return undefined;
  const reading = readCommand(annotation);
  const nonce = reading.command ? reading.command.nonce : reading.nonce;
  if (nonce === undefined || nonce === object.status?.answeredAnnotation || answerTo(nonce, object.status))
    return undefined;
  return { nonce, verb: reading.command?.verb };
}

export const describeExpiry = ({ spec }: RolloutCommand) =>
  `it expired at ${spec.expiresAt}, before it could be carried out`;

export const onlyReads = (command: Command) =>
  command.verb === 'workflows' || ('dryRun' in command && !!command.dryRun);

/** Such a command can wait minutes for its replay check. */
export const isChecked = (command: Command | undefined) => !!command && 'check' in command && !!command.check;
