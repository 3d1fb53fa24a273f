import { atMost, type Row } from '../table.ts';
import { controllerCalls, type Round } from './edit.ts';

const MEGABYTES_BY_SIZE: Record<number, number> = { 30: 130, 300: 175 };
/** Each round leaves one more old build of every object to keep in mind, and a garbage collector has moods. */
const FLAT_PERCENTAGE = 10;
/** An object keeps ten past rollouts, and by default ten old templates. */
const ROUNDS_TO_FILL_HISTORIES = 11;

export interface FleetHistory {
  size: number;
  rounds: Round[];
  /** Over the whole life of the process that made the rounds. */
  peakMegabytes: number;
}

export function memoryRows({ size, rounds, peakMegabytes }: FleetHistory): Row[] {
  const peak = { measure: 'RSS: peak', fleet: size, ...atMost(peakMegabytes, MEGABYTES_BY_SIZE[size], ' MB', 0) };
  // The first round has no old builds to retire, so it is lighter work.
  const all = rounds.slice(1);
  const full = rounds.slice(ROUNDS_TO_FILL_HISTORIES - 1);
  return [peak, ...riseRows(size, all, 'from the second round'), ...riseRows(size, full, 'with full histories')];
}

/** How much more memory the last of the rounds took than the first. */
function riseRows(fleet: number, rounds: Round[], when: string): Row[] {
  const highest = rounds.map(({ highestMegabytes }) => highestMegabytes);
  const [first, ...later] = highest;
  const last = later.at(-1);
  if (first === undefined || last === undefined) return [];
  const rise = atMost(100 * (last / first - 1), FLAT_PERCENTAGE, '%', 1);
  const figure = `${rise.figure} (${highest.map((megabytes) => megabytes.toFixed(0)).join(', ')} MB)`;
  return [{ measure: `RSS: rise over ${fleet * later.length} rollouts, ${when}`, fleet, ...rise, figure }];
}

/** Whether the cost of editing every object at once grows faster than the fleet. */
export function growthRows(small: FleetHistory, large: FleetHistory): Row[] {
  const [few, many] = [small.rounds.at(-1), large.rounds.at(-1)];
  if (!few || !many) return [];
  const factors = {
    time: many.retiredSeconds / few.retiredSeconds,
    calls: controllerCalls(many) / controllerCalls(few),
    'peak RSS': large.peakMegabytes / small.peakMegabytes,
  };
  return Object.entries(factors).map(([cost, factor]) => ({
    measure: `Growth, all edited at once: ${cost}`,
    fleet: `${small.size} → ${large.size}`,
    ...atMost(factor, Number((large.size / small.size).toFixed(2)), '×', 1),
  }));
}
