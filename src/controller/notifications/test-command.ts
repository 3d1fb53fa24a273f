import { NOTIFY_ANNOTATION } from '../../api/names.ts';
import type { RolloutCommand } from '../../api/rollout-command.ts';
import { namespaces } from '../../kube/resources.ts';
import { describeExpiry, isPending, requesterOf } from '../../model/commands.ts';
import { describeDeed } from '../../model/requesters.ts';
import { workerDeployments } from '../../model/resources.ts';
import { subscriptionsOf, whyNotAllowed } from '../../model/subscriptions.ts';
import { type Message, TEST } from '../../notify/message.ts';
import { printable } from '../../support/text.ts';
import { fromTimestamp, toTimestamp } from '../../support/time.ts';
import { accepted, answer, type CommandWriter, refused, type Result } from '../commands/status.ts';
import type { Notifier } from './notifier.ts';

/** Runs the `notifyTest` command of that key: one attempt for each destination, whose result is the answer. */
export async function runNotifyTest(writer: CommandWriter, notifier: Notifier, key: string): Promise<undefined> {
  const command = writer.cluster.steering.commands.get(key);
  if (command && isPending(command)) await answer(writer, command, await resultOf(writer, notifier, command));
}

async function resultOf(writer: CommandWriter, notifier: Notifier, command: RolloutCommand): Promise<Result> {
  const { namespace = '', uid } = command.metadata;
  const { destination, expiresAt } = command.spec;
  const now = writer.ports.clock.now();
  if ((fromTimestamp(expiresAt) ?? 0) <= now) return refused(describeExpiry(command));
  const names = destination ? [destination] : await subscriptionsIn(writer, namespace);
  if (names.length === 0)
    return refused(
      `nothing in namespace ${namespace} has the annotation ${NOTIFY_ANNOTATION}. Add it, or name a destination`,
    );

  const sample: Message = {
    id: uid,
    type: TEST,
    time: toTimestamp(now),
    reason: 'NotifyTest',
    message: printable(`${describeDeed(requesterOf(command), 'asked for this sample')}. No rollout is concerned`, 1500),
    cluster: notifier.settings.clusterName,
    namespace,
  };
  const problems = await Promise.all(
    names.map(
      async (name) =>
        whyNotAllowed(notifier.settings.destinations, name, namespace) ?? notifier.senders.get(name)?.send(sample),
    ),
  );
  const lines = names.map((name, index) => problems[index] ?? `destination ${name} has taken the sample`);
  return (problems.some((problem) => problem) ? refused : accepted)(lines.join('; '));
}

async function subscriptionsIn({ ports }: CommandWriter, namespace: string): Promise<string[]> {
  // The cache lacks those of other shards.
  const { items } = await ports.kube.list(workerDeployments, { namespace, metadataOnly: true });
  return subscriptionsOf(await ports.kube.get(namespaces, { name: namespace }), ...items);
}
