const number = (digits: number) => `([0-9]{1,${digits}}([.][0-9]*)?|[.][0-9]+)`;

/**
 * Go's syntax without negative values, in the dialect that both CEL and JavaScript read. The bounds keep every match
 * within Go's range: CEL's `duration()` fails on overflow, and a failing rule would lock a stored object.
 */
export const DURATION_PATTERN = `^[+]?(0|(${number(5)}h|${number(7)}m|${number(9)}(s|ms|us|µs|μs|ns)){1,6})$`;

const DURATION = new RegExp(DURATION_PATTERN);
const UNIT_MS: Record<string, number> = { h: 3_600_000, m: 60_000, s: 1_000, ms: 1, ns: 1e-6 };
const MICROSECOND_MS = 1e-3;

/** Milliseconds, or undefined when the text is not a duration. */
export function parseDuration(text: string): number | undefined {
  if (!DURATION.test(text)) return undefined;
  let total = 0;
  for (const [, amount, unit = ''] of text.matchAll(/([0-9.]+)([^0-9.]+)/g)) {
    total += Number(amount) * (UNIT_MS[unit] ?? MICROSECOND_MS);
  }
  return total;
}

/** To whole seconds, as `1h30m`. */
export function formatDuration(ms: number): string {
  const seconds = Math.round(ms / 1000);
  const parts = { h: Math.floor(seconds / 3600), m: Math.floor(seconds / 60) % 60, s: seconds % 60 };
  const text = Object.entries(parts).map(([unit, amount]) => (amount > 0 ? `${amount}${unit}` : ''));
  return text.join('') || '0s';
}
