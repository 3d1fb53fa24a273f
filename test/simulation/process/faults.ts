export type System = 'kubernetes' | 'temporal';

/** What is wrong between the controller and the two systems. Times say until when, and counts how many more. */
export class Faults {
  downUntil = { kubernetes: 0, temporal: 0 };
  slowUntil = 0;
  countsFailUntil = 0;
  /** By kind. */
  watchHeldUntil: Record<string, number> = {};
  /** How long the controller may hold back a status that shows mere progress. */
  patienceMs = 0;
  refusedCalls = 0;
  lostReplies = 0;
  /** The position of the item that the next such answer lacks. */
  omit: { summary?: number; listEntry?: number } = {};
}
