import { randomUUID } from 'node:crypto';
import { OWN_API_VERSION } from '../../api/names.ts';
import { longestLifeMs, type RolloutCommand, type RolloutCommandSpec } from '../../api/rollout-command.ts';
import type { LastCommand } from '../../api/rollout-status.ts';
import { hasStatus, KubeError } from '../../kube/errors.ts';
import type { ObjectName } from '../../kube/objects.ts';
import { answerIn, isPending } from '../../model/commands.ts';
import { asTyped } from '../../model/requesters.ts';
import { rolloutCommands } from '../../model/resources.ts';
import { sleep, systemClock } from '../../support/clock.ts';
import { messageOf } from '../../support/errors.ts';
import { toTimestamp } from '../../support/time.ts';
import { followObject } from '../follow.ts';
import type { Session } from '../session.ts';

export interface Waiting {
  /** Gives up waiting. Its reason says why. */
  signal: AbortSignal;
  /** How long the command may wait to be carried out. 0 is as long as the controller allows. */
  timeoutMs: number;
  onWait(reason: string): void;
}

const RETRY_MS = 500;
/** Clocks that are taken to agree can still differ by some seconds. */
const SHORTEST_LIFE_MS = 10_000;

/**
 * Creates a RolloutCommand, and resolves to the controller's answer. Otherwise it rejects: with a KubeError when the API
 * server has refused it, and else saying whether it can still run.
 */
export async function sendByObject(
  session: Session,
  request: Omit<RolloutCommandSpec, 'expiresAt'>,
  waiting: Waiting,
): Promise<LastCommand> {
  const { kube, clock, namespace } = session;
  const lifeMs = Math.min(Math.max(waiting.timeoutMs || Infinity, SHORTEST_LIFE_MS), longestLifeMs(request));
  const spec = { ...request, expiresAt: toTimestamp(clock.now() + lifeMs) };
  const name = { namespace, name: `${spec.verb.toLowerCase()}-${randomUUID().slice(0, 8)}` };
  const created = await create(session, name, spec, waiting);
  const answer =
    created &&
    (await followObject<LastCommand | 'gone', RolloutCommand>(
      { kube, resource: rolloutCommands, name },
      {
        signal: waiting.signal,
        from: created,
        onState: (command) => (command ? answerIn(command) : 'gone'),
        onTrouble: ({ message }) => waiting.onWait(message),
      },
    ));
  if (answer === 'gone')
    throw new Error(`the ${asTyped(spec.verb)} command was deleted before it was answered. ${whereToLook(spec, name)}`);
  return answer ?? withdraw(session, name, spec, String(waiting.signal.reason));
}

/** Undefined when the wait ends first. The name stays the same, so that a write whose answer was lost is not made twice. */
async function create(
  { kube }: Session,
  { namespace, name }: ObjectName,
  spec: RolloutCommandSpec,
  waiting: Waiting,
): Promise<RolloutCommand | undefined> {
  const metadata = { name, labels: { 'velero.io/exclude-from-backup': 'true' } };
  let isStored = false;
  while (!waiting.signal.aborted) {
    try {
      if (isStored) return await kube.get(rolloutCommands, { namespace, name });
      return await kube.create(rolloutCommands, { namespace }, { apiVersion: OWN_API_VERSION, metadata, spec });
    } catch (error) {
      if (!(error instanceof KubeError && error.transient) || hasStatus(error, 404)) throw error;
      if (hasStatus(error, 409)) isStored = true;
      else waiting.onWait(error.message);
      await sleep(systemClock, RETRY_MS, waiting.signal);
    }
  }
  return undefined;
}

/** Resolves if the answer came just in time. The operator role may not delete commands, and relies on their expiry. */
async function withdraw(
  { kube }: Session,
  name: ObjectName,
  spec: RolloutCommandSpec,
  why: string,
): Promise<LastCommand> {
  const command = `the ${asTyped(spec.verb)} command`;
  let live: RolloutCommand | undefined;
  try {
    live = await kube.get(rolloutCommands, name);
    const answer = live && answerIn(live);
    if (answer) return answer;
    if (live)
      await kube.delete(rolloutCommands, name, { preconditions: { resourceVersion: live.metadata.resourceVersion } });
  } catch (error) {
    const cause = hasStatus(error, 403) ? 'you may not delete it' : messageOf(error);
    throw new Error(
      `${why} with no answer, and ${command} could not be withdrawn (${cause}). It cannot run after ${spec.expiresAt}. Is the controller running? ${whereToLook(spec, name)}`,
    );
  }
  if (!live) throw new Error(`${why}: no answer from the API server. Nothing was sent`);
  if (isPending(live))
    throw new Error(
      `${why} with no answer, so ${command} was withdrawn. The controller had taken it up. ${whereToLook(spec, name)}`,
    );
  throw new Error(
    `${why} with no answer, so ${command} was withdrawn and cannot run later. Is the controller running?`,
  );
}

function whereToLook({ workerDeployment }: RolloutCommandSpec, { namespace }: ObjectName): string {
  const command = workerDeployment
    ? `shiftboss history ${workerDeployment}`
    : 'kubectl get rolloutcommands,rolloutfreezes';
  return `To see whether it ran: ${command} -n ${namespace}`;
}
