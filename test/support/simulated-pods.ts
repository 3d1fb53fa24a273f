import type { Trend } from '../../src/plan/core/trend.ts';
import { type Bounds, resized, size } from '../../src/plan/workers/autoscaling/size.ts';
import { seededRandom } from './seeded.ts';

// A task queue and its pods, around the real sizing rule. Times are in seconds.

const POLL = 4;
const RATE_SPAN = 30;
export const [HOUR, DAY] = [3_600, 86_400];

export interface Fleet {
  bounds: Bounds;
  pods: number;
  /** From being asked for until it polls. */
  startUp: number;
  /** A pod runs this many tasks at once, each for this long. */
  slots: number;
  taskTime: number;
  /** An old build keeps every pod while a task runs. */
  draining?: boolean;
}

/** Calls `arrivals` for each poll, and returns the pod count after each. */
export function simulate(fleet: Fleet, duration: number, arrivals: (from: number, to: number) => number) {
  const { bounds, startUp, slots, taskTime, draining } = fleet;
  let readyAt = Array.from({ length: fleet.pods }, () => 0);
  let running: { until: number; tasks: number }[] = [];
  let recent: { at: number; added: number; dispatched: number }[] = [];
  let trend: Trend | undefined;
  let backlog = 0;
  const counts: number[] = [];
  const backlogs: number[] = [];
  for (let now = POLL; now <= duration; now += POLL) {
    const added = arrivals(now - POLL, now);
    // Nothing changes while it sleeps and no task comes, which is most of the time.
    if (readyAt.length + backlog + added + recent.length === 0) {
      counts.push(0);
      backlogs.push(0);
      continue;
    }
    const ready = readyAt.filter((time) => time <= now).length;
    running = running.filter(({ until }) => until > now);
    const free = Math.max(ready * slots - running.reduce((sum, { tasks }) => sum + tasks, 0), 0);
    // Short tasks use a slot several times between two polls.
    const dispatched = Math.min(backlog + added, Math.floor(free * Math.max(POLL / taskTime, 1)));
    if (dispatched > 0 && taskTime > POLL) running.push({ until: now + taskTime, tasks: dispatched });
    backlog += added - dispatched;
    if (added + dispatched > 0) recent.push({ at: now, added, dispatched });
    recent = recent.filter(({ at }) => now - at <= RATE_SPAN);
    const rate = (field: 'added' | 'dispatched') =>
      recent.reduce((sum, past) => sum + past[field], 0) / (RATE_SPAN + POLL / 2);

    const sample = {
      at: now * 1000,
      pods: readyAt.length,
      ready,
      backlog,
      addRate: rate('added'),
      dispatchRate: rate('dispatched'),
    };
    const sizing = size(bounds, sample, trend);
    const pods = draining && running.length > 0 ? Math.max(sizing.pods, sample.pods) : sizing.pods;
    trend = resized(sizing.trend, sample, pods);
    if (pods !== readyAt.length) readyAt = Array.from({ length: pods }, (_, index) => readyAt[index] ?? now + startUp);
    counts.push(pods);
    backlogs.push(backlog);
  }
  return { counts, backlogs, podHours: (counts.reduce((sum, pods) => sum + pods, 0) * POLL) / HOUR };
}

/** Arrivals at a rate that varies by up to a fifth from one poll to the next. */
export function noisy(rateAt: (time: number) => number, seed: number) {
  const random = seededRandom(seed);
  return (from: number, to: number) => Math.floor(rateAt(from) * (to - from) * (0.8 + 0.4 * random()) + random());
}

/**
 * A week with three deploys a day, in the steady state: each of 21 builds is current for 8 hours, and then drains for
 * a week. A workflow lasts a week, and wakes for a 20 s activity at three random times and at its end.
 */
export function weekOfDraining(workflowsPerBuild: number, windowMs: number, builds = 21) {
  const random = seededRandom(workflowsPerBuild);
  const bounds = { fewest: 0, most: 10, backlogPerPod: 20, windowMs };
  const totals = { podHours: 0, fixedPodHours: 0, tasksLeft: 0 };
  for (let build = 0; build < builds; build++) {
    const starts = Array.from({ length: workflowsPerBuild }, () => -8 * HOUR * random());
    const wakes = starts
      .flatMap((start) => [random(), random(), random(), 1].map((part) => start + part * 7 * DAY))
      .filter((time) => time >= 0)
      .sort((a, b) => b - a);
    const drainedAt = wakes[0]! + 120;
    const due = (_: number, to: number) => {
      let tasks = 0;
      for (; wakes.length > 0 && wakes.at(-1)! < to; wakes.pop()) tasks++;
      return tasks;
    };
    const run = simulate({ bounds, pods: 1, startUp: 30, slots: 100, taskTime: 20, draining: true }, drainedAt, due);
    totals.podHours += run.podHours;
    totals.fixedPodHours += drainedAt / HOUR;
    totals.tasksLeft += run.backlogs.at(-1)! + wakes.length;
  }
  return { ...totals, saved: 1 - totals.podHours / totals.fixedPodHours };
}
