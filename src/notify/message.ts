import type { Notification, NotificationType } from '../api/notifications.ts';

/** A notification, with where it comes from. All of its text may be a user's. */
export interface Message extends Omit<Notification, 'sentTo' | 'problem'> {
  cluster?: string;
  namespace: string;
  /** The WorkerDeployment. A test has none. */
  name?: string;
  /** Its page in Temporal's UI. */
  link?: string;
}

/** `notify test` sends this type. */
export const TEST = 'test';

const HEADLINES: Record<NotificationType | typeof TEST, [icon: string, words: string]> = {
  started: ['🚀', 'rollout started'],
  waiting: ['⏸️', 'waiting for a person'],
  promoted: ['✅', 'promoted'],
  aborted: ['🛑', 'rollout aborted'],
  rolledBack: ['↩️', 'rolled back'],
  outage: ['🚨', 'outage'],
  nearCap: ['⚠️', 'near the cap on versions'],
  deletionBlocked: ['⚠️', 'deletion blocked'],
  recovered: ['✅', 'recovered'],
  test: ['🔔', 'test notification'],
};

export function titleOf({ type, namespace, name }: Message): string {
  // A later release may have stored a type that this one does not know.
  const [icon, words] = new Map(Object.entries(HEADLINES)).get(type) ?? ['🔔', type];
  return `${icon} ${name ? `${namespace}/${name}` : namespace}: ${words}`;
}

export function factsOf({ cluster, buildID, previousBuildID, percentage, phase, time }: Message): string[] {
  const facts = {
    Cluster: cluster,
    Build: buildID,
    'Previous build': previousBuildID,
    'New workflows': percentage === undefined ? undefined : `${percentage}%`,
    Phase: phase,
    Time: time,
  };
  return Object.entries(facts).flatMap(([label, value]) => (value ? `${label}: ${value}` : []));
}
