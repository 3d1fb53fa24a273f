import type { RolloutCommand, RolloutCommandStatus } from '../../api/rollout-command.ts';
import { hasStatus } from '../../kube/errors.ts';
import type { ObjectName } from '../../kube/objects.ts';
import { type Answer, statusWith } from '../../model/commands.ts';
import { rolloutCommands } from '../../model/resources.ts';
import { printable } from '../../support/text.ts';
import { toTimestamp } from '../../support/time.ts';
import type { Cluster } from '../cluster.ts';
import type { Ports } from '../ports.ts';

export interface CommandWriter {
  ports: Ports;
  cluster: Cluster;
}

export type Result = Pick<Answer, 'accepted' | 'message'>;

export const accepted = (message: string): Result => ({ accepted: true, message });
export const refused = (message: string): Result => ({ accepted: false, message });

/** Resolves to the stored command, or to nothing when it has been withdrawn. */
export async function writeCommandStatus(
  { ports, cluster }: CommandWriter,
  { namespace, name, uid, resourceVersion }: ObjectName & { uid: string; resourceVersion?: string },
  status: RolloutCommandStatus,
): Promise<RolloutCommand | undefined> {
  try {
    const patch = { metadata: { uid, resourceVersion }, status };
    const stored = await ports.kube.patch(rolloutCommands, { namespace, name, subresource: 'status' }, patch);
    cluster.steering.commands.record(stored);
    return stored;
  } catch (error) {
    if (hasStatus(error, 404)) return undefined;
    throw error;
  }
}

/** Answers a command that no pass of a WorkerDeployment has run. It fails if another shard was first. */
export async function answer(writer: CommandWriter, { metadata, spec }: RolloutCommand, result: Result): Promise<void> {
  const { clock, log } = writer.ports;
  const message = printable(result.message, 4000);
  await writeCommandStatus(writer, metadata, statusWith({ ...result, message, time: toTimestamp(clock.now()) }));
  const { verb, requestedBy, reason } = spec;
  log.info({ namespace: metadata.namespace, verb, requestedBy, reason, accepted: result.accepted }, message);
}
