import type { Version } from '../core/versions.ts';

/** Whether the target was current a short while ago and was not left for being bad, so that it needs no second trial. */
export function isFastRollback(target: Version, versions: Version[], windowMs: number, now: number): boolean {
  const { lastCurrentAt, record } = target;
  if (lastCurrentAt === undefined || !record) return false;
  // A record that was made anew no longer tells whether the builds after it were newer.
  if (record.lastCurrentAt === undefined && record.createdAt > lastCurrentAt + 1000) return false;
  const successors = versions.filter((version) => (version.lastCurrentAt ?? 0) > lastCurrentAt && version !== target);
  // Going back to an older build is a verdict on this one.
  if (successors.some((successor) => (successor.record?.createdAt ?? Infinity) < record.createdAt)) return false;
  // Its own deactivation time may come from a later ramp, and a successor's record may have been pruned.
  const stoppedAt = Math.min(
    record.deactivatedAt ?? Infinity,
    ...successors.map((successor) => successor.lastCurrentAt ?? Infinity),
  );
  return stoppedAt < Infinity && windowMs > 0 && now - stoppedAt < windowMs;
}
