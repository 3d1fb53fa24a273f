import { jitteredBackoff } from '../../support/clock.ts';
import { announce } from '../announce.ts';
import type { ClusterView } from '../cluster.ts';
import type { Pass } from './observe.ts';

const FIRST_WAIT_MS = 200;
const LONGEST_WAIT_MS = 15_000;
/** A burst of edits accounts for a few. */
const TIMES_WITHOUT_BACKOFF = 3;
/** By then the caches may be the cause. */
const TIMES_BEFORE_LISTING = 9;
const TIMES_BEFORE_WARNING = 10;

/** Ends a pass whose view was overtaken. Resolves to the time of the next. The status cannot tell, so an Event does. */
export async function startOver(
  { ports, cluster, memory }: Pass,
  { object }: ClusterView,
  because: string,
): Promise<number> {
  memory.forgetReading();
  const times = ++memory.startOvers;
  if (times === 1) memory.firstStartOverAt = ports.clock.now();
  // One list serves all the objects that the same restore has upset.
  if (times === TIMES_BEFORE_LISTING)
    for (const cache of [...cluster.caches, ...cluster.steering.caches]) cache.distrustWatches(memory.firstStartOverAt);
  if (times === TIMES_BEFORE_WARNING) {
    const message = `the status may be out of date: the controller has had to start over ${times} times in a row, the last because ${because}. Look for something that keeps writing to the object, or else restart the controller`;
    const occurrence = `${object.metadata.generation} ${object.status?.message}`;
    await announce(ports, object, { type: 'Warning', reason: 'PassKeepsRestarting', message, occurrence });
  }
  const failures = Math.max(times - TIMES_WITHOUT_BACKOFF, 0) + 1;
  return memory.clock.now() + jitteredBackoff(memory.clock, failures, FIRST_WAIT_MS, LONGEST_WAIT_MS);
}
