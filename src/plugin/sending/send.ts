import { randomUUID } from 'node:crypto';
import type { Request } from '../../api/command.ts';
import type { NAMESPACE_VERBS } from '../../api/rollout-command.ts';
import type { LastCommand } from '../../api/rollout-status.ts';
import type { WorkerDeployment } from '../../api/worker-deployment.ts';
import { hasStatus, KubeError } from '../../kube/errors.ts';
import { isObserved } from '../../model/builds.ts';
import { asTyped } from '../../model/requesters.ts';
import { messageOf } from '../../support/errors.ts';
import { follow } from '../follow.ts';
import { notFound } from '../lookup.ts';
import type { Session } from '../session.ts';
import { NOT_OBSERVED } from './annotation.ts';
import { sendByAnnotation } from './by-annotation.ts';
import { sendByObject, type Waiting } from './by-object.ts';
import { userName } from './user.ts';

export interface Sending extends Waiting {
  /** Called once, with the first state that the controller has caught up with. */
  compose(object: WorkerDeployment): Request;
}

const isShut = (error: unknown) => hasStatus(error, 403) || hasStatus(error, 404);

/**
 * The one way in which the plugin and the dashboard send a command. It is a RolloutCommand where the controller takes
 * those and the user may create them, and the annotation elsewhere. Resolves to the answer, which may be a refusal.
 */
export async function sendCommand(session: Session, name: string, sending: Sending): Promise<LastCommand> {
  const waiting = { ...sending, onWait: withoutRepeats((reason) => sending.onWait(reason)) };
  const object = await awaitObserved(session, name, waiting);
  const { uid, namespace } = object.metadata;
  const { takesRolloutCommands, history } = object.status ?? {};
  const request = { uid, ...sending.compose(object) };
  let requestedBy: string | undefined;
  let refusal: unknown;
  try {
    requestedBy = await userName(session.kube);
    if (takesRolloutCommands)
      return await sendByObject(session, { ...request, workerDeployment: name, requestedBy }, waiting);
  } catch (error) {
    if (!isShut(error)) throw error;
    refusal = error;
  }

  // An earlier release of the controller refuses the fields that it does not know.
  const keepsHistory = !!(history ?? takesRolloutCommands);
  const signature = keepsHistory ? { requestedBy } : { reason: undefined };
  if (!keepsHistory && request.reason)
    waiting.onWait('the controller is an earlier release, which will not record the reason');
  const compose = () => ({ ...request, ...signature, nonce: randomUUID() });
  return sendByAnnotation(session.kube, { namespace, name }, { ...waiting, compose }).catch((error: unknown) => {
    if (!refusal || !hasStatus(error, 403)) throw error;
    throw forbidden(refusal, namespace);
  });
}

export interface NamespaceRequest {
  verb: (typeof NAMESPACE_VERBS)[number];
  destination?: string;
  reason?: string;
}

/** These verbs have no annotation to fall back on. */
export async function sendNamespaceCommand(
  session: Session,
  request: NamespaceRequest,
  waiting: Waiting,
): Promise<LastCommand> {
  const spec = { ...request, requestedBy: await userName(session.kube) };
  try {
    return await sendByObject(session, spec, {
      ...waiting,
      onWait: withoutRepeats((reason) => waiting.onWait(reason)),
    });
  } catch (error) {
    if (hasStatus(error, 403)) throw forbidden(error, session.namespace);
    if (hasStatus(error, 404) && !messageOf(error).startsWith('namespaces'))
      throw new Error(`${asTyped(request.verb)} needs the RolloutCommand CRD. Upgrade the CRDs and the controller`);
    throw error;
  }
}

const forbidden = (refusal: unknown, namespace: string | undefined) =>
  new KubeError(403, `${messageOf(refusal)}. Ask for the chart's operator role in namespace ${namespace}`);

async function awaitObserved({ kube, namespace }: Session, name: string, waiting: Waiting): Promise<WorkerDeployment> {
  let obstacle = 'no answer from the API server';
  const wait = (reason: string) => {
    obstacle = reason;
    waiting.onWait(reason);
    return undefined;
  };
  const object = await follow<WorkerDeployment | 'gone'>(
    kube,
    { namespace, name },
    {
      signal: waiting.signal,
      onState(state) {
        if (!state) return 'gone';
        return isObserved(state) ? state : wait(NOT_OBSERVED);
      },
      onTrouble: ({ message }) => wait(message),
    },
  );
  if (object === 'gone') throw new Error(notFound({ namespace, name }));
  if (!object) throw new Error(`${String(waiting.signal.reason)}: ${obstacle}. Nothing was sent`);
  return object;
}

export function withoutRepeats(tell: (text: string) => void): (text: string) => void {
  let last: string | undefined;
  return (text) => {
    if (text !== last) tell(text);
    last = text;
  };
}
