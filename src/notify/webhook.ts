import { createHmac } from 'node:crypto';
import { API_VERSION } from '../api/names.ts';
import type { Message } from './message.ts';

const SECRET_PREFIX = 'whsec_';
const SHORTEST_KEY_BYTES = 24;

/** A CloudEvent in structured mode. Receivers drop repeats by its `source` and `id`. */
export function cloudEvent({ id, type, time, ...data }: Message): object {
  const { cluster, namespace, name } = data;
  const inCluster = `/apis/${API_VERSION}/namespaces/${namespace}/workerdeployments${name ? `/${name}` : ''}`;
  return {
    specversion: '1.0',
    id,
    source: `${cluster ? `/clusters/${encodeURIComponent(cluster)}` : ''}${inCluster}`,
    type: `dev.shiftboss.${type}`,
    subject: data.buildID,
    time,
    datacontenttype: 'application/json',
    data,
  };
}

/** The headers of Standard Webhooks. While a secret is rotated there are two, and each signs. */
export function signatureHeaders(id: string, body: string, secrets: string | undefined, now: number) {
  const timestamp = String(Math.floor(now / 1000));
  const sign = (key: Buffer) => `v1,${createHmac('sha256', key).update(`${id}.${timestamp}.${body}`).digest('base64')}`;
  return { 'webhook-id': id, 'webhook-timestamp': timestamp, 'webhook-signature': keysIn(secrets).map(sign).join(' ') };
}

function keysIn(secrets = ''): Buffer[] {
  const words = secrets.trim().split(/\s+/);
  const keys = words.map((word) => Buffer.from(word.slice(SECRET_PREFIX.length), 'base64'));
  const isWellFormed = words.every((word) => /^whsec_[A-Za-z0-9+/]+=*$/.test(word));
  if (isWellFormed && keys.every((key) => key.length >= SHORTEST_KEY_BYTES)) return keys;
  throw new Error(
    'its key signingSecret is missing or malformed. Make one with: echo whsec_$(openssl rand -base64 32)',
  );
}
