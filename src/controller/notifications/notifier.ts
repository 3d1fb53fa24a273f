import { temporalNameOf } from '../../api/names.ts';
import type { Destination, Notification } from '../../api/notifications.ts';
import type { WorkerDeployment } from '../../api/worker-deployment.ts';
import { namespaces } from '../../kube/resources.ts';
import { deploymentURL } from '../../model/culprit.ts';
import { type Delivery, subscriptionsOf, whyNotAllowed } from '../../model/subscriptions.ts';
import type { Message } from '../../notify/message.ts';
import { messageOf } from '../../support/errors.ts';
import type { Cluster } from '../cluster.ts';
import type { Ports } from '../ports.ts';
import { Sender } from './sender.ts';

/** A namespace's annotations are not watched, and a correction there must be noticed. */
const REREAD_MS = 30_000;
/** Most deliveries then reach the status with a write that was due anyway. */
const REPORT_AFTER_MS = 1_000;
/** Objects that wait for one destination take turns at random, so that a message that it chokes on holds up no other's. */
const TURN_JITTER_MS = 250;

export interface NotifierSettings {
  destinations?: Destination[];
  /** Where the destinations' Secrets are. */
  homeNamespace: string;
  clusterName?: string;
}

/** Where the notifications of one WorkerDeployment must go, and have gone. */
interface Route {
  names: string[];
  /** Why `names` may be incomplete. */
  problem?: string;
  /** By the ID of each notification that the status had when `names` was read. */
  sent: Map<string, Set<string>>;
}

/** The key of the work of one destination for one WorkerDeployment. */
const laneKey = (destination: string, key: string) => `${destination} ${key}`;
export const destinationOf = (key: string) => key.split(' ')[0] ?? '';

/**
 * Delivers the notifications that the statuses hold, outside the passes. It writes nothing itself: a pass learns from
 * `deliveriesOf` what is done, and takes that out of the status. So memory is bounded by the statuses.
 */
export class Notifier {
  readonly senders: ReadonlyMap<string, Sender>;
  private readonly routes = new Map<string, Route>();
  private readonly reportsDue = new Set<string>();

  constructor(
    private readonly ports: Ports,
    readonly settings: NotifierSettings,
    private readonly cluster: Cluster,
    private readonly wake: { workerDeployment(key: string): void; lane(key: string): void },
  ) {
    const { destinations = [], homeNamespace } = settings;
    this.senders = new Map(destinations.map((one) => [one.name, new Sender(ports, one, homeNamespace)]));
  }

  /** Finds out who subscribes to an object, and starts their lanes. */
  async route(key: string): Promise<number | undefined> {
    const object = this.cluster.workerDeployments.get(key);
    const notifications = object?.status?.notifications;
    if (!object || !notifications) return void this.routes.delete(key);
    const subscriptions = await this.subscriptionsOf(object);
    const before = this.routes.get(key)?.sent;
    const sent = new Map(notifications.map(({ id, sentTo }) => [id, before?.get(id) ?? new Set(sentTo)]));
    this.routes.set(key, { ...subscriptions, sent });
    for (const name of subscriptions.names) if (this.senders.has(name)) this.wake.lane(laneKey(name, key));
    this.reportSoon(key);
    return this.ports.clock.now() + REREAD_MS;
  }

  /** Sends an object's oldest notification that a destination lacks. */
  async deliver(lane: string): Promise<number | undefined> {
    const { clock } = this.ports;
    const [name = '', key = ''] = lane.split(' ');
    const [sender, route, object] = [
      this.senders.get(name),
      this.routes.get(key),
      this.cluster.workerDeployments.get(key),
    ];
    if (!sender || !route || !object || this.whyNotAllowed(name, object)) return undefined;
    const next = object.status?.notifications?.find((one) => this.awaited(one, route)?.includes(name));
    if (!next) return undefined;

    if (clock.now() >= sender.readyAt) {
      const problem = await sender.send(this.messageOf(object, next));
      if (!problem) route.sent.get(next.id)?.add(name);
    }
    this.reportSoon(key);
    const waitMs = sender.readyAt - clock.now();
    return waitMs > 0 ? sender.readyAt + clock.random() * TURN_JITTER_MS : clock.now();
  }

  deliveriesOf(key: string): Map<string, Delivery> | undefined {
    const [route, object] = [this.routes.get(key), this.cluster.workerDeployments.get(key)];
    if (!route || !object) return undefined;
    const entries = (object.status?.notifications ?? []).flatMap((notification): [string, Delivery][] => {
      const awaited = this.awaited(notification, route);
      if (!awaited) return [];
      const problems = awaited.map((name) => this.whyNotAllowed(name, object) ?? this.senders.get(name)?.problem);
      // What an earlier leader found stands until we know better.
      const problem = [route.problem, ...problems, notification.problem].find((text) => text !== undefined);
      const sentTo = [...(route.sent.get(notification.id) ?? [])];
      return [[notification.id, { sentTo, problem, isDone: awaited.length === 0 && !route.problem }]];
    });
    return new Map(entries);
  }

  /** The destinations that still lack a notification. Undefined for one that is newer than the route. */
  private awaited({ id, type }: Notification, { names, sent }: Route): string[] | undefined {
    const have = sent.get(id);
    const wants = (name: string) =>
      this.senders.get(name)?.destination.notifications?.some((one) => one === type) ?? true;
    return have && names.filter((name) => !have.has(name) && wants(name));
  }

  private whyNotAllowed(name: string, { metadata }: WorkerDeployment): string | undefined {
    return whyNotAllowed(this.settings.destinations, name, metadata.namespace ?? '');
  }

  private async subscriptionsOf(object: WorkerDeployment): Promise<Omit<Route, 'sent'>> {
    const name = object.metadata.namespace ?? '';
    try {
      return { names: subscriptionsOf(object, await this.ports.kube.get(namespaces, { name })) };
    } catch (error) {
      const problem = `the subscriptions of namespace ${name} cannot be read: ${messageOf(error)}`;
      return { names: subscriptionsOf(object), problem };
    }
  }

  private messageOf(
    { metadata, status }: WorkerDeployment,
    { sentTo: _to, problem: _problem, ...rest }: Notification,
  ): Message {
    const { namespace = '', name } = metadata;
    const link = status?.temporalURL && deploymentURL(status.temporalURL, temporalNameOf(metadata));
    return { ...rest, cluster: this.settings.clusterName, namespace, name, link };
  }

  /** Wakes the object's pass, if its status is behind by then. */
  private reportSoon(key: string): void {
    if (this.reportsDue.has(key)) return;
    this.reportsDue.add(key);
    this.ports.clock.after(REPORT_AFTER_MS, () => {
      this.reportsDue.delete(key);
      const deliveries = this.deliveriesOf(key);
      const isBehind = ({ id, sentTo = [], problem }: Notification) => {
        const delivery = deliveries?.get(id);
        return (
          !!delivery && (delivery.isDone || delivery.problem !== problem || delivery.sentTo.length !== sentTo.length)
        );
      };
      if (this.cluster.workerDeployments.get(key)?.status?.notifications?.some(isBehind))
        this.wake.workerDeployment(key);
    });
  }
}
