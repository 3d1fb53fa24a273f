import { NOTIFY_ANNOTATION } from '../api/names.ts';
import type { Destination } from '../api/notifications.ts';
import type { KubeObject } from '../kube/objects.ts';
import { listed, printable } from '../support/text.ts';

const MOST_SUBSCRIPTIONS = 20;

/** How far one notification has got. */
export interface Delivery {
  sentTo: string[];
  problem?: string;
  isDone: boolean;
}

/** The names of the destinations that these WorkerDeployments and namespaces ask for. */
export function subscriptionsOf(...objects: (KubeObject | undefined)[]): string[] {
  const names = objects.flatMap((object) => object?.metadata.annotations?.[NOTIFY_ANNOTATION]?.split(/[\s,]+/) ?? []);
  return [...new Set(names)].filter((name) => name !== '').slice(0, MOST_SUBSCRIPTIONS);
}

export function openTo(destinations: Destination[] | undefined, namespace: string): Destination[] {
  return destinations?.filter(({ namespaces }) => namespaces?.includes(namespace) ?? true) ?? [];
}

/** Undefined when the namespace may use the destination of that name. */
export function whyNotAllowed(
  destinations: Destination[] | undefined,
  name: string,
  namespace: string,
): string | undefined {
  const names = openTo(destinations, namespace).map((destination) => destination.name);
  if (names.includes(name)) return undefined;
  // A webhook's URL is its credential, and must not be repeated in a status or an Event.
  const what = /^[\w-]+$/.test(name)
    ? `no destination "${printable(name, 63)}"`
    : 'no such destination, and takes names but no address';
  const fix =
    names.length > 0
      ? `Correct the annotation ${NOTIFY_ANNOTATION} to one of ${listed(names, 10)}`
      : "Ask the administrator to add one to the chart's notifications.destinations";
  return `namespace ${namespace} has ${what}. ${fix}`;
}
