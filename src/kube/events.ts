import { createHash } from 'node:crypto';
import type { Clock } from '../support/clock.ts';
import { messageOf } from '../support/errors.ts';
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
}

export class EventRecorder {
  constructor(
    private readonly ports: { kube: KubeClient; clock: Clock; log: Log },
    private readonly component: string,
  ) {}

  /** Logs the Event too. Never rejects: a lost Event must not stop the work that it is about. */
  async record(object: KubeObject, { type, reason, message, occurrence }: EventInput): Promise<void> {
    const { kube, clock, log } = this.ports;
    const { name, namespace, uid } = object.metadata;
    const digest = createHash('sha256').update([uid, reason, occurrence].join('\n')).digest('hex');
    const time = toTimestamp(clock.now());
    const fields = { object: keyOf(object.metadata), reason };
    try {
      await kube.create(
        events,
        { namespace },
        {
          metadata: { name: `${name.slice(0, 200).replace(/[.-]+$/, '')}.${digest.slice(0, 16)}` },
          involvedObject: { apiVersion: object.apiVersion, kind: object.kind, namespace, name, uid },
          source: { component: this.component },
          type,
          reason,
          message,
          count: 1,
          firstTimestamp: time,
          lastTimestamp: time,
        },
      );
    } catch (error) {
      if (hasStatus(error, 409)) return;
      log.debug({ ...fields, error: messageOf(error) }, 'cannot record an Event');
    }
    log[type === 'Warning' ? 'warn' : 'info'](fields, message);
  }
}
