import { fromTimestamp } from '../support/time.ts';

const UNITS = [
  ['d', 86_400],
  ['h', 3_600],
  ['m', 60],
  ['s', 1],
] as const;

/** In its largest unit and the next, as `4m12s` or `3d2h`. */
export function roughly(ms: number): string {
  const seconds = Math.max(Math.round(ms / 1000), 0);
  const largest = UNITS.findIndex(([, size]) => seconds >= size);
  if (largest < 0) return '0s';
  const parts = UNITS.map(([unit, size], index) => {
    const amount = Math.floor((seconds % (UNITS[index - 1]?.[1] ?? Infinity)) / size);
    return amount > 0 ? `${amount}${unit}` : '';
  });
  return parts.slice(largest, largest + 2).join('');
}

export function since(timestamp: string | undefined, now: number): string {
  const time = fromTimestamp(timestamp);
  return time === undefined ? '?' : roughly(now - time);
}

export function timeLeft(timestamp: string, now: number): string {
  const left = (fromTimestamp(timestamp) ?? now) - now;
  return left > 0 ? `${roughly(left)} left` : 'time is up';
}

export function lasted(from: string, to: string): string {
  return since(from, fromTimestamp(to) ?? 0);
}
