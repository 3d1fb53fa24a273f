import { isAnswered } from '../../../src/model/commands.ts';
import type { Routing } from '../../../src/temporal/model.ts';
import type { World } from '../world.ts';

const KINDS = ['WorkerDeployment', 'Deployment', 'RolloutCommand', 'RolloutFreeze'];

export interface Moment {
  object: any;
  deployments: any[];
  commands: any[];
  isFrozen: boolean;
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
  private readonly handRoutings = new Map<string, number>();

  constructor(private readonly world: World) {
    this.present = this.look();
  }

  /** Call it after the checks have subscribed, so that they see the world as it was before each change. */
  follow() {
    const { api, temporal, lossListeners, clock } = this.world;
    api.listeners.add(({ kind }) => KINDS.includes(kind) && this.moveOn());
    temporal.listeners.add((change) => {
      if (change.kind !== 'route') return;
      if (!this.world.controllerIsActing) this.handRoutings.set(change.buildID, clock.now());
      this.moveOn();
    });
    // A restore changes the routing or the objects, and tells neither system's listeners.
    lossListeners.add(() => {
      this.moveOn();
      clock.after(0, () => this.moveOn());
    });
  }

  get passStartedAt() {
    return this.world.process?.passes[0] ?? this.world.clock.now();
  }

  /** When a person sent traffic to that build, if they have since the pass began. */
  routedByHandAt(buildID: string) {
    const routedAt = this.handRoutings.get(buildID) ?? -Infinity;
    return routedAt >= this.passStartedAt ? routedAt : undefined;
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
    const { object, deployments, commands, api } = this.world;
    return { object, deployments, commands, isFrozen: api.list('RolloutFreeze').length > 0 };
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

/** The verbs of the commands that have no answer yet. */
export function pendingVerbs({ object, commands }: Pick<Moment, 'object' | 'commands'>): string[] {
  const annotated = JSON.parse(object?.metadata.annotations?.['shiftboss/command'] ?? 'null');
  const isOpen = annotated && annotated.nonce !== object.status.lastCommand?.nonce;
  return [
    ...(isOpen ? [annotated.verb] : []),
    ...commands.filter((one) => !isAnswered(one)).map(({ spec }) => spec.verb),
  ];
}
