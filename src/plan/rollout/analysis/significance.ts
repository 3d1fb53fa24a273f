/** How many workflows were looked at, and how many of them were bad. Either may be an estimate. */
export interface Sample {
  size: number;
  bad: number;
}

/** How rarely chance alone may give a difference, for it to count. Measurements repeat, so the first is strict. */
export const CLEAR = 0.0005;
export const LIKELY = 0.025;

/** With enough traffic any difference is significant. It must also be large. */
const LEAST_ODDS_RATIO = 2;

export const rateOf = ({ size, bad }: Sample) => (size > 0 ? bad / size : 0);

export function isWorse(target: Sample, baseline: Sample, certainty: number): boolean {
  const [ours, theirs] = [rateOf(target), rateOf(baseline)];
  if (ours <= theirs || ours * (1 - theirs) < LEAST_ODDS_RATIO * theirs * (1 - ours)) return false;
  return chanceOf(whole(target), whole(baseline)) < certainty;
}

const whole = ({ size, bad }: Sample): Sample => ({ size: Math.round(size), bad: Math.round(bad) });

/**
 * Fisher's exact test: the chance that so many of the bad ones would fall to the target if the builds were alike.
 * The usual approximations take one or two failures of a rare type for proof.
 */
function chanceOf(target: Sample, baseline: Sample): number {
  const allBad = target.bad + baseline.bad;
  const logWays = logChoose(target.size + baseline.size, allBad);
  let chance = 0;
  for (let here = target.bad; here <= Math.min(allBad, target.size); here++) {
    const term = Math.exp(logChoose(target.size, here) + logChoose(baseline.size, allBad - here) - logWays);
    chance += term;
    // Each term is smaller than the last, by ever more.
    if (term <= chance / 1e6) break;
  }
  return chance;
}

const logChoose = (all: number, some: number) => logFactorial(all) - logFactorial(some) - logFactorial(all - some);

/** Stirling's series, which is off by less than one part in a thousand. */
function logFactorial(n: number): number {
  return n < 2 ? 0 : n * Math.log(n) - n + Math.log(2 * Math.PI * n) / 2 + 1 / (12 * n);
}
