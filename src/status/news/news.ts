import type { Notification, NotificationType } from '../../api/notifications.ts';

/** What is particular to one notification. The rest comes from the status. */
export type News = Pick<Notification, 'reason' | 'message'> & Partial<Notification> & { type: NotificationType };
