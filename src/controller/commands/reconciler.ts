import { FORGED_NAME } from '../../api/admission-policy.ts';
import { formatDuration } from '../../api/duration.ts';
import { longestLifeMs, type RolloutCommand } from '../../api/rollout-command.ts';
import { hasStatus, KubeError } from '../../kube/errors.ts';
import { keyOf } from '../../kube/objects.ts';
import { describeExpiry, isAnswered, isPending } from '../../model/commands.ts';
import { rolloutCommands, workerDeployments } from '../../model/resources.ts';
import { messageOf } from '../../support/errors.ts';
import { fromTimestamp } from '../../support/time.ts';
import type { Cluster } from '../cluster.ts';
import type { Ports } from '../ports.ts';
import { freeze, thaw } from './freeze.ts';
import { answer, refused, type Result, writeCommandStatus } from './status.ts';

/** So that whoever sent a command can still read its answer. */
const KEPT_MS = 10 * 60_000;
const RECHECK_MS = 200;
/** The sender's idea of the cluster's time may be a little off. */
const LEEWAY_MS = 60_000;

const timeOf = (timestamp: string | undefined) => fromTimestamp(timestamp) ?? 0;

/**
 * Looks after the RolloutCommands of a namespace, in the order in which they came. It admits each, runs `freeze` and
 * `thaw`, and cleans up. A command for a WorkerDeployment is run by that object's pass, once it is admitted.
 */
export class CommandReconciler {
  constructor(
    readonly ports: Ports,
    readonly cluster: Cluster,
    /** Takes the key of a command. A slow destination must not keep other commands waiting. */
    private readonly startNotifyTest: (key: string) => void,
  ) {}

  async reconcile(namespace: string): Promise<number | undefined> {
    const { kube, clock } = this.ports;
    const commands = this.cluster.steering.commandsIn(namespace);
    try {
      for (const command of commands)
        if (!isAnswered(command) && clock.now() < endOf(command)) await this.takeUp(command);
      for (const { metadata } of commands.filter((command) => endOf(command) <= clock.now()))
        await kube.delete(rolloutCommands, metadata, { preconditions: { uid: metadata.uid } });
    } catch (error) {
      if (hasStatus(error, 409)) return clock.now() + RECHECK_MS;
      throw error;
    }
    const ends = commands.map(endOf).filter((end) => end > clock.now());
    return ends.length > 0 ? ends.reduce((a, b) => Math.min(a, b)) : undefined;
  }

  private async takeUp(command: RolloutCommand): Promise<void> {
    const { namespace } = command.metadata;
    const { workerDeployment: name, expiresAt } = command.spec;
    if (name && !this.cluster.workerDeployments.get(keyOf({ namespace, name }))) {
      // One that exists is another shard's, or is about to reach our cache.
      if (await this.ports.kube.get(workerDeployments, { namespace, name })) return;
      return answer(this, command, refused(`WorkerDeployment ${name} does not exist in namespace ${namespace}`));
    }
    if (timeOf(expiresAt) > timeOf(command.metadata.creationTimestamp) + longestLifeMs(command.spec) + LEEWAY_MS)
      return answer(
        this,
        command,
        refused(`spec.expiresAt is over ${formatDuration(longestLifeMs(command.spec))} away; give an earlier time`),
      );

    const admitted = isPending(command) ? command : await this.admit(command);
    if (admitted && !name) await this.runOnNamespace(admitted);
  }

  private async admit(command: RolloutCommand): Promise<RolloutCommand | undefined> {
    const verified = await this.isForgeryRefused(command);
    return writeCommandStatus(this, command.metadata, { state: 'Pending', verified });
  }

  /** Tries a forgery as a dry run. That shows whether the policy is in force here, whatever its name or its binding. */
  private async isForgeryRefused({ metadata: { namespace }, spec }: RolloutCommand): Promise<boolean> {
    const forgery = { metadata: { generateName: 'forgery-' }, spec: { ...spec, requestedBy: 'somebody else' } };
    try {
      await this.ports.kube.create(rolloutCommands, { namespace, dryRun: 'All' }, forgery);
      return false;
    } catch (error) {
      return messageOf(error).includes(FORGED_NAME);
    }
  }

  private async runOnNamespace(command: RolloutCommand): Promise<void> {
    const { verb, expiresAt } = command.spec;
    if (verb === 'notifyTest') return this.startNotifyTest(keyOf(command.metadata));
    // The cache may lack a withdrawal, or another shard's answer.
    const live = await this.ports.kube.get(rolloutCommands, command.metadata);
    if (!live || !isPending(live)) return;
    const hasExpired = timeOf(expiresAt) <= this.ports.clock.now();
    const result = hasExpired ? refused(describeExpiry(command)) : await this.run(live);
    await answer(this, live, result);
  }

  private async run(command: RolloutCommand): Promise<Result> {
    try {
      return await (command.spec.verb === 'freeze' ? freeze : thaw)(this, command);
    } catch (error) {
      if (!(error instanceof KubeError) || (error.transient && !hasStatus(error, 404))) throw error;
      return refused(`${error.message}. The controller needs the RolloutFreeze CRD, and the chart's rights for it`);
    }
  }
}

/** When a command is deleted. Never before it expires, since one that Git or a backup brought back could then run again. */
function endOf({ metadata, spec, status }: RolloutCommand): number {
  const createdAt = timeOf(metadata.creationTimestamp);
  const expiresAt = Math.min(timeOf(spec.expiresAt), createdAt + longestLifeMs(spec) + LEEWAY_MS);
  if (status?.time) return Math.max(timeOf(status.time) + KEPT_MS, expiresAt);
  return Math.max(createdAt, expiresAt) + KEPT_MS;
}
