import type { RolloutCommand } from '../../api/rollout-command.ts';
import { hasStatus } from '../../kube/errors.ts';
import { isTerminating } from '../../kube/objects.ts';
import { requesterOf } from '../../model/commands.ts';
import { describeDeed } from '../../model/requesters.ts';
import { freezeIn } from '../../model/freeze.ts';
import { rolloutFreezes } from '../../model/resources.ts';
import { listed } from '../../support/text.ts';
import { accepted, type CommandWriter, refused, type Result } from './status.ts';

// Both verbs can be run twice with no harm, as after a crash before the answer.

const FREEZE_NAME = 'freeze';

export async function freeze({ ports, cluster }: CommandWriter, command: RolloutCommand): Promise<Result> {
  const { namespace } = command.metadata;
  if (cluster.steering.freezes.stateIn(namespace) === 'forbidden')
    return refused(
      `the controller may not list RolloutFreezes in namespace ${namespace}, so none would hold. Give it the chart's rights`,
    );
  const effect = 'No rollout there goes on until `shiftboss thaw`, while abort and undo still work';
  try {
    const manifest = { metadata: { name: FREEZE_NAME }, spec: requesterOf(command) };
    cluster.steering.freezes.record(await ports.kube.create(rolloutFreezes, { namespace }, manifest));
    return accepted(`namespace ${namespace} is frozen. ${effect}`);
  } catch (error) {
    if (!hasStatus(error, 409)) throw error;
    const standing = freezeIn((await ports.kube.list(rolloutFreezes, { namespace })).items);
    if (!standing) throw error;
    return accepted(
      `namespace ${namespace} is frozen already: ${describeDeed(standing, `froze it at ${standing.since}`)}. ${effect}`,
    );
  }
}

export async function thaw({ ports: { kube } }: CommandWriter, command: RolloutCommand): Promise<Result> {
  const { namespace } = command.metadata;
  const { items } = await kube.list(rolloutFreezes, { namespace });
  if (items.length === 0) return accepted(`namespace ${namespace} is not frozen`);
  for (const { metadata } of items)
    await kube.delete(rolloutFreezes, metadata, { preconditions: { uid: metadata.uid } });
  const held = (await kube.list(rolloutFreezes, { namespace })).items.filter(isTerminating);
  if (held.length > 0)
    return refused(`a finalizer keeps RolloutFreeze ${listed(held.map(({ metadata }) => metadata.name))}; remove that`);
  return accepted(`namespace ${namespace} is thawed, and its rollouts go on`);
}
