import type { Trace } from './histories.ts';
import type { Start } from './traffic.ts';

/** The moment at which a build's Deployment was seen scaled to zero, or deleted with pods. */
export interface Stop {
  build: string;
  at: number;
}

export interface Builds {
  /** Those that failed their gate. */
  rejected: Set<string>;
  stops: Stop[];
}

/** What is wrong with one start. `trace` is absent when Temporal has no such workflow. */
export function violationsOf({ acknowledged }: Start, trace: Trace | undefined, { rejected, stops }: Builds): string[] {
  if (!trace) return acknowledged ? ['its start was acknowledged, but Temporal has no such workflow'] : [];
  const [first] = trace.tasks;
  if (!first) return ['no worker completed a task of it'];
  const { build } = first;
  const { completedAt = Infinity } = trace;
  const strays = trace.tasks.filter((task) => task.build !== build);
  // The controller brings lost workers back, so a workflow can finish although it was stranded for a while.
  const stranding = stops.filter((stop) => stop.build === build && stop.at > first.at && stop.at < completedAt);
  return [
    completedAt === Infinity && `it is pinned to ${build}, and did not complete`,
    completedAt < Infinity && trace.tasks.every(({ kind }) => kind !== 'activity') && 'it completed with no activity',
    !trace.pinned && 'it was not pinned',
    rejected.has(build) && `it ran on ${build}, which should have had no traffic`,
    ...strays.map((task) => `it is pinned to ${build}, but ${task.build} ran one of its ${task.kind} tasks`),
    ...stranding.map(({ at }) => `${build} lost its workers at ${new Date(at).toISOString()}, while it was open`),
  ].filter((violation) => violation !== false);
}
