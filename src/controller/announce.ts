import { EVENT_ANNOTATION } from '../api/names.ts';
import { recordEvent } from '../kube/events.ts';
import { type KubeObject, keyOf } from '../kube/objects.ts';
import type { Notice } from '../model/notice.ts';
import { printable } from '../support/text.ts';
import type { Ports } from './ports.ts';

/** Event filters written for Temporal's Go controller match on this. */
const EVENT_SOURCE = 'temporal-worker-controller';
const LONGEST_EVENT_MESSAGE = 1024;

/**
 * The one outlet for notices. Each becomes an Event, a log line and a count, unless its occurrence has been told before.
 * `rolloutMs` is how long the object's rollout has run, if it has one. Never rejects.
 */
export async function announce(ports: Ports, object: KubeObject, notice: Notice, rolloutMs = 0): Promise<void> {
  const { type, reason, about } = notice;
  const message = printable(notice.message, LONGEST_EVENT_MESSAGE);
  const annotations =
    about?.buildID === undefined
      ? undefined
      : {
          [EVENT_ANNOTATION.build]: about.buildID,
          [EVENT_ANNOTATION.previousBuild]: about.previousBuildID,
          [EVENT_ANNOTATION.percentage]: about.percentage?.toString(),
        };
  const isNew = await recordEvent(ports, EVENT_SOURCE, object, { ...notice, message, annotations });
  if (!isNew) return;
  ports.log[type === 'Warning' ? 'warn' : 'info']({ object: keyOf(object.metadata), reason }, message);
  ports.telemetry.event(object.metadata, reason, rolloutMs);
}
