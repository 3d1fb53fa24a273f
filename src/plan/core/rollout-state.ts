import type { AnalysisStatus, RolloutStatus } from '../../api/rollout-status.ts';
import { toExactTimestamp, toTimestamp } from '../../support/time.ts';

/** The one owner of `status.rollout`. Everything that can happen to it is a method here. */
export class RolloutState {
  private state: RolloutStatus;
  private decided = false;

  /** What is stored counts only for the build that it was stored for. */
  constructor(
    stored: RolloutStatus | undefined,
    buildID: string | undefined,
    private readonly now: number,
  ) {
    this.state = stored && stored.buildID === buildID ? stored : { buildID, startedAt: toTimestamp(now) };
  }

  get value(): Readonly<RolloutStatus> {
    return this.state;
  }

  /** Whether this pass has made a decision, which must be stored before anything is done about it. */
  get hasNewDecision(): boolean {
    return this.decided;
  }

  // Decisions.

  pause(): void {
    this.decide({ paused: true });
  }

  resume(): void {
    this.decide({ paused: undefined });
  }

  promote(how: Pick<RolloutStatus, 'promotedTo' | 'promotedStep'>): void {
    this.decide({ ...how, paused: undefined });
  }

  abort(by: 'Analysis' | 'Gate' | 'Replay' | 'Deadline' | 'Command', message: string): void {
    this.decide({ aborted: { time: toTimestamp(this.now), by, message } });
  }

  /** An undo is an abort that names the build to go back to, or none for unversioned workers. Its deadline starts now. */
  undo(heldOn: string | undefined, by: 'Undo' | 'Analysis', message: string): void {
    const time = toTimestamp(this.now);
    const aborted = { time, by, message, heldOn, toUnversioned: heldOn === undefined || undefined };
    this.decide({ startedAt: time, waitingSince: undefined, aborted });
  }

  /** Says whether the coming promotion is to be watched. After it, nothing would tell what the build replaced. */
  prepareWatch(watch: RolloutStatus['watch']): void {
    const stored = this.state.watch;
    const isStored = watch ? stored && stored.previous === watch.previous && !stored.since : !stored;
    if (!isStored) this.decide({ watch });
  }

  endWatch(): void {
    this.decide({ watch: undefined });
  }

  /** A retry forgets the attempt before it. A build that failed its watch may still be current, and is watched anew. */
  retry(): void {
    const { buildID, retries = 0, aborted } = this.state;
    const failedItsWatch = aborted?.by === 'Analysis' && (aborted.heldOn ?? aborted.toUnversioned);
    this.state = failedItsWatch ? { buildID, watch: { previous: aborted.heldOn } } : { buildID };
    this.decide({ startedAt: toTimestamp(this.now), retries: retries + 1 });
  }

  /** Takes on what was decided while the status was lost, or had been set back. */
  recall({ aborted, paused }: Pick<RolloutStatus, 'aborted' | 'paused'>): void {
    if (this.state.aborted && !aborted) this.retry();
    this.decide({ aborted, paused });
  }

  /** After Temporal has lost the routing, the build takes its steps again. What holds it still does. */
  startAgain(): void {
    const { buildID, retries, aborted, paused, pausedSince, watch, templateHash, replacesUnversioned } = this.state;
    // The evidence of an abort stays.
    if (!aborted) this.state = { buildID, retries, paused, pausedSince, watch, templateHash, replacesUnversioned };
    this.decide({ startedAt: toTimestamp(this.now), waitingSince: undefined });
  }

  // Observations.

  /** The target is current. What operators asked of its rollout must not apply again if the routing is moved by hand. */
  noteComplete(): void {
    const { buildID, startedAt, waitingSince, retries, analysis, replacesUnversioned, watch } = this.state;
    this.state = { buildID, startedAt, waitingSince, retries, analysis, replacesUnversioned };
    if (watch) this.update({ watch: { ...watch, since: watch.since ?? toExactTimestamp(this.now) } });
  }

  noteUnversionedWorkers(): void {
    this.update({ replacesUnversioned: true });
  }

  /** A custom build ID can get new code in mid-rollout. The old code's trial and promotions say nothing about it. */
  noteTemplates(templateHash: string | undefined): void {
    const earlier = this.state.templateHash;
    this.update({ templateHash });
    if (!earlier || !templateHash || earlier === templateHash) return;
    this.update({
      templateChangedAt: toExactTimestamp(this.now),
      analysis: undefined,
      promotedStep: undefined,
      promotedTo: undefined,
      pausedFor: undefined,
    });
  }

  notePaused(): void {
    this.update({ pausedSince: this.state.pausedSince ?? toExactTimestamp(this.now) });
  }

  /** `pausedFor` is absent when no step was under way. */
  notePauseEnded(pausedFor: RolloutStatus['pausedFor']): void {
    this.update({ pausedSince: undefined, pausedFor: pausedFor ?? this.state.pausedFor });
  }

  noteStep(step: RolloutStatus['step']): void {
    this.update({ step });
  }

  noteAnalysis(analysis: AnalysisStatus): void {
    this.update({ analysis });
  }

  noteBusyQueues(queues: NonNullable<RolloutStatus['busyQueues']>): void {
    this.update({ busyQueues: queues.length > 0 ? queues : undefined });
  }

  /** The state as the status will hold it. An aborted rollout is at no step, and is not paused. */
  toStore(waitingSince: string | undefined): RolloutStatus {
    const state = { ...this.state, waitingSince };
    return state.aborted
      ? { ...state, step: undefined, watch: undefined, paused: undefined, pausedSince: undefined }
      : state;
  }

  private decide(change: RolloutStatus): void {
    this.update(change);
    this.decided = true;
  }

  private update(change: RolloutStatus): void {
    this.state = { ...this.state, ...change };
  }
}
