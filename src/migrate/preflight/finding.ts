export interface Finding {
  /** A hazard fails the check. A change will happen, and restarts nothing. */
  level: 'hazard' | 'change' | 'ok';
  message: string;
}

export const hazard = (message: string): Finding => ({ level: 'hazard', message });
export const change = (message: string): Finding => ({ level: 'change', message });
export const ok = (message: string): Finding => ({ level: 'ok', message });
