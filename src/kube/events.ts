import type { Clock } from '../support/clock.ts';
import { messageOf } from '../support/errors.ts';
import { sha256Hex } from '../support/hash.ts';
import type { Log } from '../support/log.ts';
import { toTimestamp } from '../support/time.ts';
import type { KubeClient } from './client.ts';
import { hasStatus } from './errors.ts';
import { type KubeObject, keyOf } from './objects.ts';
import { events } from './resources.ts';

export interface EventInput {
  type: 'Normal' | 'Warning';
  reason: string;
  message: string;
  /** Names the occurrence. The same one is recorded once, also across a restart. */
  occurrence: string;
  annotations?: Record<string, string | undefined>;
}

/** Resolves to false if the occurrence has been recorded before. Never rejects: a lost Event must not stop the work. */
export async function recordEvent(
  { kube, clock, log }: { kube: KubeClient; clock: Clock; log: Log },
  component: string,
  object: KubeObject,
  { type, reason, message, occurrence, annotations }: EventInput,
): Promise<boolean> {
  const { name, namespace, uid } = object.metadata;
  const digest = sha256Hex([uid, reason, occurrence].join('\n'));
  const time = toTimestamp(clock.now());
  try {
    await kube.create(
      events,
      { namespace },
      {
        metadata: { name: `${name.slice(0, 200).replace(/[.-]+$/, '')}.${digest.slice(0, 16)}`, annotations },
        involvedObject: { apiVersion: object.apiVersion, kind: object.kind, namespace, name, uid },
        source: { component },
        type,
        reason,
        message,
        count: 1,
        firstTimestamp: time,
        lastTimestamp: time,
      },
    );
  } catch (error) {
    if (hasStatus(error, 409)) return false;
    log.debug({ object: keyOf(object.metadata), reason, error: messageOf(error) }, 'cannot record an Event');
  }
  return true;
}
