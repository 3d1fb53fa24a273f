import type { ReplayCheck } from '../../api/replay.ts';

/** The one owner of `status.replay.checks`. A check lasts for as long as each pass asks for it. */
export class ReplayChecks {
  private readonly checks: Map<string, ReplayCheck>;
  private readonly asked = new Set<string>();

  constructor(stored: ReplayCheck[] = []) {
    this.checks = new Map(stored.map((check) => [check.id, check]));
  }

  get all(): ReplayCheck[] {
    return [...this.checks.values()];
  }

  ask(id: string): ReplayCheck | undefined {
    this.asked.add(id);
    return this.checks.get(id);
  }

  /** A rollout has one check, so a new one takes the place of the last. */
  note(check: ReplayCheck): void {
    if (check.purpose === 'Rollout') for (const other of this.all) if (other.purpose === 'Rollout') this.forget(other);
    this.checks.set(check.id, check);
  }

  forget({ id }: ReplayCheck): void {
    this.checks.delete(id);
  }

  toStore(mayBeNeeded: (check: ReplayCheck) => boolean): ReplayCheck[] {
    return this.all
      .filter((check) => this.asked.has(check.id) || mayBeNeeded(check))
      .sort((a, b) => (a.id < b.id ? -1 : 1));
  }
}
