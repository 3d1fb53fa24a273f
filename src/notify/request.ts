import type { Destination } from '../api/notifications.ts';
import type { Message } from './message.ts';
import { slackBody } from './slack.ts';
import { teamsBody } from './teams.ts';
import { cloudEvent, signatureHeaders } from './webhook.ts';

export interface Request {
  /** For Slack and Teams this is the credential, so no message may show any of it. */
  url: URL;
  headers: Record<string, string>;
  body: string;
}

/** What a destination's Secret holds. */
export interface Address {
  url?: string;
  signingSecret?: string;
}

/** Throws, saying what is wrong with the Secret. */
export function requestFor(type: Destination['type'], address: Address, message: Message, now: number): Request {
  const url = urlIn(address);
  if (type !== 'webhook') {
    const body = JSON.stringify(type === 'slack' ? slackBody(message) : teamsBody(message));
    return { url, body, headers: { 'content-type': 'application/json; charset=utf-8' } };
  }
  const body = JSON.stringify(cloudEvent(message));
  const signature = signatureHeaders(message.id, body, address.signingSecret, now);
  return { url, body, headers: { 'content-type': 'application/cloudevents+json; charset=utf-8', ...signature } };
}

function urlIn({ url }: Address): URL {
  const text = url?.trim();
  if (!text) throw new Error('it has no key url');
  if (!/^https?:\/\/\S+$/.test(text) || !URL.canParse(text))
    throw new Error('its key url must hold one URL that begins with https:// or http://, as UTF-8 and without quotes');
  return new URL(text);
}
