import type { Answer } from '../../plan/core/facts.ts';
import type { FieldWrites } from '../../plan/core/field-writes.ts';
import type { Probe, Refusal, Sweep, TemporalReading } from '../../plan/core/snapshot.ts';
import type { Trend } from '../../plan/core/trend.ts';
import type { AccessFinding } from '../../status/connection.ts';
import type { Failure } from '../../status/verdict.ts';
import type { Endpoint, VersionRecord } from '../../temporal/model.ts';
import type { WorkflowSigns } from '../../temporal/workflows/model.ts';
import { NO_KEYS } from '../connection/keyring.ts';
import type { TemporalClock } from './temporal-clock.ts';

/** What the passes of one WorkerDeployment hand on, to save calls or to shrink sooner. Losing it at any moment is safe. */
export class Memory {
  /** The credentials that the reading was made with. */
  keys = NO_KEYS;
  /** For the status of the Connection, as it was then. */
  access?: { connection: { uid: string; generation?: number }; finding: AccessFinding };

  reading?: TemporalReading;
  /** Until then, and while the spec is the same, a pass caused by a Kubernetes event reuses the reading. */
  readingExpiresAt = 0;
  /** Until then, an expired reading is renewed without a call if `isListed`. */
  describeBy = 0;
  /** Whether the namespace's latest List came after the reading, and agreed with it. */
  isListed = false;
  readingGeneration?: number;
  readCount = 0;
  unreadableSince?: number;
  vanishedSince?: number;
  /** Versions that have drained, although the deployment's summary still says Draining. */
  unstuck: VersionRecord[] = [];
  answers = new Map<string, Answer>();

  refusals = new Map<string, Refusal>();
  probe?: Probe;
  metadataFailedAt?: number;
  ledgerFailedAt?: number;
  /** What we last wrote as the ledger, and how often in a row. */
  lastLedger?: { digest: string; times: number };
  fieldWrites: FieldWrites = new Map();
  sweep?: Sweep;
  trends = new Map<string, Trend>();
  failure?: Failure;
  /** The last plan's actions, and in how many passes in a row they have come up again. */
  lastActions = '';
  repeats = 0;
  /** How many passes in a row have ended without a report. */
  startOvers = 0;
  /** When the first of those ended, on our own clock. */
  firstStartOverAt = 0;

  /** Since when a change of the status has been kept back. */
  statusHeldSince?: number;

  noticesTold = new Set<string>();
  /** The last List entry that made us look. The List can lag for long, and one look is enough. */
  lastDrift = '';
  listRefused = false;
  /** Its workflow queues, and what the last look at the namespace found there or on its builds. */
  queues: string[] = [];
  signs?: WorkflowSigns;

  constructor(
    readonly uid: string,
    readonly endpoint: Endpoint | undefined,
    readonly clock: TemporalClock,
  ) {}

  /** What the planner may know of it. */
  get forPlanner() {
    const { answers, refusals, probe, metadataFailedAt, ledgerFailedAt, fieldWrites, sweep, trends, signs } = this;
    return { answers, refusals, probe, metadataFailedAt, ledgerFailedAt, fieldWrites, sweep, trends, signs };
  }

  /** Makes the next pass read Temporal. */
  forgetReading(): void {
    this.reading = undefined;
  }
}
