/** What must really happen in the histories, or their passing would mean nothing. */
export const HAPPENINGS = [
  'passes',
  'promotions',
  'ramps',
  'aborts',
  'commands accepted',
  'notifications delivered',
  'scale-downs',
  'workers brought back',
  'builds put to sleep',
  'overrides applied',
  'configuration released',
  'moves finished',
  'record deletions',
  'evictions',
  'stalls at the cap',
  'deletions finished',
  'deletions held for auto-upgrade',
  'returns to unversioned workers',
  'stuck workflows reported',
  'routing by a person',
  'objects made anew',
  'restores of etcd',
  'losses in Temporal',
  'holds at a loss',
  'current builds at a loss',
  'crashes',
  'crashes mid-plan',
  'lost replies',
  'stale watch events',
  'missing summaries',
  'long outages checked',
  'quiet spells checked',
  'lost pollers noticed',
  'races excused',
] as const;

export type Happening = (typeof HAPPENINGS)[number];
export type Tally = Partial<Record<Happening, number>>;

export function addTo(total: Tally, more: Tally) {
  for (const what of HAPPENINGS) total[what] = (total[what] ?? 0) + (more[what] ?? 0);
}
