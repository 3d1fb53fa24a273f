/** Counts by name. */
export type Tally = ReadonlyMap<string, number>;

export function total(tally: Tally): number {
  return [...tally.values()].reduce((sum, count) => sum + count, 0);
}

export function increase(before: Tally, after: Tally): Tally {
  const changes = [...after].map(([name, count]) => [name, count - (before.get(name) ?? 0)] as const);
  return new Map(changes.filter(([, count]) => count > 0));
}

export function itemised(tally: Tally): string {
  const largestFirst = [...tally].sort(([, a], [, b]) => b - a);
  return largestFirst.map(([name, count]) => `${count} ${name}`).join(', ') || 'none';
}
