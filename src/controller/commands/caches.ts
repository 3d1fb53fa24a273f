import type { RolloutCommand, RolloutFreeze } from '../../api/rollout-command.ts';
import type { WorkerDeployment } from '../../api/worker-deployment.ts';
import { isNewer, WatchCache } from '../../kube/cache.ts';
import { keyOf } from '../../kube/objects.ts';
import { isPending, isRefused } from '../../model/commands.ts';
import { rolloutCommands, rolloutFreezes } from '../../model/resources.ts';
import type { Snapshot } from '../../plan/core/snapshot.ts';
import type { Ports } from '../ports.ts';

/** An install with CRDs or rights of its own may get these kinds later. Until then the annotation does their work. */
const RETRY_MS = 5_000;

export interface SteeringListener {
  workerDeployment: (key: string) => void;
  /** The commands of a namespace. */
  commands: (namespace: string) => void;
  /** Every WorkerDeployment of a namespace, or of all. */
  namespace: (namespace: string | undefined) => void;
}

/** The watched RolloutCommands and RolloutFreezes. */
export class Steering {
  readonly commands: WatchCache<RolloutCommand>;
  readonly freezes: WatchCache<RolloutFreeze>;

  constructor(ports: Ports, changed: SteeringListener) {
    const optional = { retryMs: RETRY_MS, onArrival: changed.namespace };
    this.commands = new WatchCache({
      ...ports,
      resource: rolloutCommands,
      optional,
      indexBy: ({ metadata }) => metadata.namespace,
      onChange(before, after) {
        const command = after ?? before;
        if (!command) return;
        const { namespace = '' } = command.metadata;
        const name = command.spec.workerDeployment;
        changed.commands(namespace);
        if (name && isPending(command)) changed.workerDeployment(keyOf({ namespace, name }));
      },
    });
    this.freezes = new WatchCache({
      ...ports,
      resource: rolloutFreezes,
      optional,
      indexBy: ({ metadata }) => metadata.namespace,
      onChange: (before, after) => changed.namespace((after ?? before)?.metadata.namespace ?? ''),
    });
  }

  get caches() {
    return [this.commands, this.freezes];
  }

  /** Those that wait are in the order of their arrival, since nothing writes one between its admission and its answer. */
  commandsIn(namespace: string): RolloutCommand[] {
    return this.commands
      .indexed(namespace)
      .sort((a, b) => (isNewer(a.metadata.resourceVersion, b.metadata.resourceVersion) ? 1 : -1));
  }

  hasCommandFor({ metadata: { namespace = '', name } }: WorkerDeployment): boolean {
    return this.commands.indexed(namespace).some((command) => isWaitingFor(name, command));
  }

  viewFor({
    metadata: { namespace = '', name },
    status,
  }: WorkerDeployment): Pick<Snapshot, 'commands' | 'freezes' | 'lastThaw'> {
    const all = this.commandsIn(namespace);
    const waiting = all.filter((command) => isWaitingFor(name, command));
    const endsFreeze = (command: RolloutCommand) =>
      command.spec.verb === 'thaw' &&
      !isRefused(command) &&
      (command.metadata.creationTimestamp ?? '') >= (status?.freeze?.since ?? '');
    return {
      commands: this.commands.stateIn(namespace) === 'listed' ? waiting : undefined,
      freezes: this.freezes.stateIn(namespace) === 'forbidden' ? undefined : this.freezes.indexed(namespace),
      lastThaw: all.find(endsFreeze),
    };
  }
}

const isWaitingFor = (name: string, command: RolloutCommand) =>
  isPending(command) && command.spec.workerDeployment === name;
