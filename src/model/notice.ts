/** Something worth one Event that does not decide the phase. */
export interface Notice {
  type: 'Normal' | 'Warning';
  reason: string;
  message: string;
  /** It is told once for each value of this. */
  occurrence: string;
}
