/** The rollout that a notice or a notification belongs to. */
export interface RolloutLabels {
  buildID?: string;
  previousBuildID?: string;
  /** The build's share of new workflows. */
  percentage?: number;
}

/** Something worth one Event that does not decide the phase. */
export interface Notice {
  type: 'Normal' | 'Warning';
  reason: string;
  message: string;
  /** It is told once for each value of this. */
  occurrence: string;
  about?: RolloutLabels;
}
