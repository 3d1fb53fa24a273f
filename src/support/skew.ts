/** Clocks that differ by less are taken to agree. */
const TOLERANCE_MS = 5_000;

/** How far another clock is ahead of ours, at least and at most. */
export interface SkewBounds {
  least: number;
  most: number;
}

/** A moment that the other clock called `theirs` lay between two of our own times. */
export function boundsOf(theirs: number, notBefore: number, notAfter: number): SkewBounds {
  return { least: theirs - notAfter, most: theirs - notBefore };
}

export function fits(skewMs: number, { least, most }: SkewBounds): boolean {
  return skewMs >= least - TOLERANCE_MS && skewMs <= most + TOLERANCE_MS;
}

/** The skew to go by, in whole seconds. It changes only when it must, and then errs toward a wait that is too long. */
export function correctedSkew(skewMs: number, bounds: SkewBounds): number {
  if (fits(skewMs, bounds)) return skewMs;
  // A bound on one side alone would let almost any clock pass as right.
  const agrees = Number.isFinite(bounds.most) ? fits(0, bounds) : Math.abs(bounds.least) <= TOLERANCE_MS;
  return agrees ? 0 : Math.floor(bounds.least / 1000) * 1000;
}
