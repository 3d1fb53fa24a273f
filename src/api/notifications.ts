import * as z from 'zod';
import { dnsLabel, timestamp } from './fields.ts';

export const NOTIFICATION_TYPES = [
  'started',
  'waiting',
  'promoted',
  'aborted',
  'rolledBack',
  'outage',
  'nearCap',
  'deletionBlocked',
  'recovered',
] as const;

export type NotificationType = (typeof NOTIFICATION_TYPES)[number];

/** Where notifications can go. Only the administrator names these, so that no tenant can aim the controller at an address. */
export const destination = z.strictObject({
  name: dnsLabel().max(63),
  type: z.enum(['slack', 'teams', 'webhook']),
  /** In the controller's own namespace. It has the key `url`, and for a webhook `signingSecret`. */
  secret: z.string().regex(/^[a-z0-9]([-a-z0-9.]{0,251}[a-z0-9])?$/),
  /** All when absent. */
  notifications: z.array(z.enum(NOTIFICATION_TYPES)).min(1).optional(),
  /** Those that may subscribe. All when absent. */
  namespaces: z.array(dnsLabel()).min(1).optional(),
});

const text = (description: string) => z.string().optional().describe(description);

const notification = z.object({
  id: z.string().describe('The same on each attempt.'),
  type: z.string().describe(`${NOTIFICATION_TYPES.join(', ')}.`),
  time: timestamp().describe('When it happened.'),
  reason: z.string().describe('The cause, as one word.'),
  message: z.string().describe('What happened.'),
  phase: text('The phase at that time.'),
  buildID: text('The build that it is about.'),
  previousBuildID: text('The build that was current before that one.'),
  percentage: z.number().optional().describe("The build's share of new workflows."),
  sentTo: z.array(z.string()).optional().describe('The destinations that have it.'),
  problem: text('Why another does not.'),
});

/** It lives in the status, so that a notification is stored in the same write as what it tells of. */
export const outbox = z.array(notification);

/** A fault that has had its notification. A graver one can hide it in the phase, and its end must still be told. */
export const announcedTrouble = z.object({
  kind: z.string().describe('outage, degraded, waiting, nearCap or deletionBlocked.'),
  reason: z.string().describe('The cause, as one word.'),
  message: z.string().describe('What was said of it.'),
  buildID: text('The build, when it is about one.'),
});

export type AnnouncedTrouble = z.output<typeof announcedTrouble>;
export type Destination = z.output<typeof destination>;
export type Notification = z.output<typeof notification>;
