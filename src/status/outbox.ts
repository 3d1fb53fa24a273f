import type { Notification } from '../api/notifications.ts';
import type { WorkerDeploymentStatus } from '../api/worker-deployment-status.ts';
import { conditionOf } from '../model/conditions.ts';
import type { Notice } from '../model/notice.ts';
import { type Delivery, subscriptionsOf, whyNotAllowed } from '../model/subscriptions.ts';
import type { Situation } from '../plan/core/context.ts';
import type { ConditionState } from '../plan/core/verdict.ts';
import { asStored } from '../support/json.ts';
import { listed } from '../support/text.ts';
import { fromTimestamp } from '../support/time.ts';
import { conditionsFrom } from './conditions.ts';
import { notificationsOf } from './notifications.ts';

const MOST_WAITING = 20;
const GIVE_UP_AFTER_MS = 24 * 3_600_000;

/** By the ID of a notification. Losing them repeats some. */
type Deliveries = ReadonlyMap<string, Delivery> | undefined;

/** Adds the notifications to an otherwise whole status: those that still wait, and the new ones that it deserves. */
export function withOutbox(
  situation: Situation,
  rest: WorkerDeploymentStatus,
  deliveries: Deliveries,
): { status: WorkerDeploymentStatus; warnings: Notice[] } {
  const { snapshot, now } = situation;
  const { fresh, announced } = notificationsOf(situation, rest);
  const all = [...undelivered(situation, deliveries), ...fresh];
  const waiting = all.filter(({ time }) => now - (fromTimestamp(time) ?? 0) < GIVE_UP_AFTER_MS).slice(-MOST_WAITING);
  const fault = faultOf(situation, waiting);
  const added = asStored({
    notifications: waiting.length > 0 ? waiting : undefined,
    announced: announced.length > 0 ? announced : undefined,
    conditions: conditionsFrom({ NotificationsDelivered: fault }, { ...snapshot.object, status: rest }, now),
  }) as WorkerDeploymentStatus;
  const status = { ...rest, ...added };
  const dropped = all.filter((notification) => !waiting.includes(notification));
  return { status, warnings: [...warningOfFault(situation, fault), ...dropped.map(warningOfLoss)] };
}

function undelivered({ reported }: Situation, deliveries: Deliveries): Notification[] {
  return (reported.notifications ?? []).flatMap((notification) => {
    const delivery = deliveries?.get(notification.id);
    if (!delivery) return notification;
    const sentTo = delivery.sentTo.length > 0 ? delivery.sentTo : undefined;
    return delivery.isDone ? [] : { ...notification, sentTo, problem: delivery.problem };
  });
}

/** Null while there is nothing wrong, so that the condition goes. */
function faultOf({ snapshot: { object, settings } }: Situation, waiting: Notification[]): ConditionState | null {
  const { namespace = '' } = object.metadata;
  const mistakes = subscriptionsOf(object).flatMap(
    (name) => whyNotAllowed(settings.destinations, name, namespace) ?? [],
  );
  if (mistakes.length > 0) return [false, 'UnknownDestination', listed(mistakes, 2, '; ')];
  const problem = waiting.find((notification) => notification.problem)?.problem;
  return problem ? [false, 'DeliveryFailing', `notifications wait, because ${problem}`] : null;
}

function warningOfFault({ reported }: Situation, fault: ConditionState | null): Notice[] {
  if (!fault) return [];
  const [, reason, message = ''] = fault;
  if (conditionOf(reported, 'NotificationsDelivered')?.reason === reason) return [];
  const occurrence = `${message} ${reported.notifications?.[0]?.id}`;
  return [{ type: 'Warning', reason: 'NotificationFailed', message, occurrence }];
}

function warningOfLoss({ id, type, time, message }: Notification): Notice {
  const told = `gave up on delivering the ${type} notification of ${time}: ${message}`;
  return { type: 'Warning', reason: 'NotificationDropped', message: told, occurrence: id };
}
