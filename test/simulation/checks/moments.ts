import type { Routing } from '../../../src/temporal/model.ts';
import type { World } from '../world.ts';

export interface Moment {
  object: any;
  deployments: any[];
  routing: Routing;
}

/**
 * No call reads one system and writes the other at once, so a write is judged by the states that the world has been in
 * since its pass began. A view from before that excuses nothing.
 */
export class Moments {
  private past: (Moment & { endedAt: number })[] = [];
  /** Kubernetes tells of a change after it, and Temporal before, so only Kubernetes' side has to be remembered. */
  private present: Omit<Moment, 'routing'>;

  constructor(private readonly world: World) {
    this.present = this.look();
  }

  /** Call it after the checks have subscribed, so that they see the world as it was before each change. */
  follow() {
    const { api, temporal } = this.world;
    api.listeners.add(({ kind }) => (kind === 'WorkerDeployment' || kind === 'Deployment') && this.moveOn());
    temporal.listeners.add(({ kind }) => kind === 'route' && this.moveOn());
  }

  get passStartedAt() {
    return this.world.process?.passes[0] ?? this.world.clock.now();
  }

  some(holds: (moment: Moment) => unknown) {
    const { passStartedAt } = this;
    return (
      !!holds({ ...this.present, routing: this.routing() }) ||
      this.past.some((moment) => moment.endedAt >= passStartedAt && holds(moment))
    );
  }

  private moveOn() {
    const { passStartedAt } = this;
    this.past = this.past.filter(({ endedAt }) => endedAt >= passStartedAt);
    this.past.push({ ...this.present, routing: this.routing(), endedAt: this.world.clock.now() });
    this.present = this.look();
  }

  private look() {
    return { object: this.world.object, deployments: this.world.deployments };
  }

  private routing() {
    return this.world.inTemporal?.routing ?? {};
  }
}

/** By group name. */
export function groupsOf({ spec }: any): [string, any][] {
  return spec.workerGroups?.map(({ name, deployment }: any) => [name, deployment]) ?? [['default', spec.deployment]];
}

export const isAutoscaled = (object: any) => !!object && !!(object.spec.workerGroups?.[0] ?? object.spec).autoscaling;

export const wantsNoPods = (object: any) => !!object && groupsOf(object).every(([, { replicas }]) => replicas === 0);

export function pendingCommand(object: any) {
  const command = JSON.parse(object?.metadata.annotations?.['shiftboss/command'] ?? 'null');
  return command && command.nonce !== object.status.lastCommand?.nonce ? command : undefined;
}
