/** What the samples so far have shown. Without it the window starts again, which only delays a shrink. */
export interface Trend {
  at: number;
  /** The count that we left. Any other means that somebody else has changed it. */
  pods: number;
  /** The needs within the window that no later one has matched, so the highest first. */
  needs: { at: number; pods: number }[];
  /** The most ready pods that the rates may still reflect. */
  servedBy: { at: number; pods: number };
  /** The highest rate that one pod has managed, but no more than `ceiling`. Long tasks that fill free slots inflate it. */
  ratePerPod: number;
  ceiling: number;
  /** The highest that one has kept up with for a whole window. */
  provenPerPod: number;
  /** The samples since the count last changed or a task last waited, up to a window of them. */
  calm?: { since: number; rates: number; samples: number };
  /** Whether a backlog has ever shown the pods' limit. */
  tested: boolean;
  /** The last shrink, until it has proved safe. */
  shrunk?: { at: number; from: number; rate: number };
  /** Since when no task has come or gone. */
  quietSince?: number;
}
