import type { Check, Tally } from '../../../api/rollout-status.ts';
import { counted } from '../../../support/text.ts';

/** Workflows started since the ramp began. */
export interface Evidence {
  target: Tally;
  baseline: Tally;
  /** Those that fail before finishing a first task. They carry no version, so either build may be at fault. */
  unattributed: number;
  /** The same in as long a time before the ramp. */
  unattributedBefore: number;
  /** How many of all these the ramp should have sent to the target. */
  routed: number;
}

/** In standard deviations: about one chance in a thousand. */
const CLEAR = 3.1;
/** With enough traffic any difference is significant. It must also be large. */
const LEAST_ODDS_RATIO = 2;

export function judgeWorkflows(
  evidence: Evidence,
  { maxFailurePercentage, minSample }: { maxFailurePercentage: number; minSample: number },
): Check {
  const { likely, possible } = targetsShareOfUnattributed(evidence);
  const target = plusFailed(evidence.target, likely);
  const baseline = plusFailed(evidence.baseline, evidence.unattributed - likely);
  const overLimit = (tally: Tally) => 100 * rateOf(tally) > maxFailurePercentage;
  const numbers = `${target.failed} of ${counted(target.started, 'workflow')} failed (${percentageOf(target)}%; limit ${maxFailurePercentage}%), against ${baseline.failed} of ${baseline.started} (${percentageOf(baseline)}%) on the current build`;
  const check = (result: string, message: string): Check => ({
    name: 'workflows',
    result,
    message,
    value: percentageOf(target),
    target,
    baseline,
  });

  if (overLimit(target) && isClearlyWorse(target, baseline)) return check('Failed', numbers);
  if (target.started < minSample)
    return check(
      'Inconclusive',
      `only ${target.started} of the ${counted(minSample, 'workflow')} needed have started on the build`,
    );
  if (overLimit(target)) {
    return check(
      'Inconclusive',
      `${numbers}, ${overLimit(baseline) ? 'so both builds are failing and this one is not clearly worse' : 'which is not yet clearly worse'}`,
    );
  }
  if (overLimit(plusFailed(evidence.target, possible))) {
    return check(
      'Inconclusive',
      `${counted(evidence.unattributed, 'workflow')} cannot finish a first task, and it is not yet clear on which build`,
    );
  }
  return check('Passed', numbers);
}

/** A build that fails its first tasks shows as having less traffic than the ramp sent it. */
function targetsShareOfUnattributed({ target, baseline, unattributed, unattributedBefore, routed }: Evidence) {
  const share = routed / Math.max(target.started + baseline.started + unattributed, 1);
  const noiseAmong = (workflows: number) => Math.sqrt(Math.max(workflows * share * (1 - share), 0));
  const attributed = target.started + baseline.started;
  const shortfall = routed - target.started;
  const inProportion = share * unattributed;
  const ofTheNew = (count: number) =>
    Math.round(Math.max(Math.min(unattributed - unattributedBefore, count), inProportion));
  return {
    likely: shortfall - inProportion > CLEAR * noiseAmong(attributed) ? ofTheNew(shortfall) : Math.round(inProportion),
    possible: ofTheNew(shortfall + 2 * noiseAmong(attributed + unattributed)),
  };
}

/** A one-sided likelihood-ratio test, which unlike the usual z-test holds up on a handful of failures. */
function isClearlyWorse(target: Tally, baseline: Tally): boolean {
  const [ours, theirs] = [rateOf(target), rateOf(baseline)];
  if (ours <= theirs || ours * (1 - theirs) < LEAST_ODDS_RATIO * theirs * (1 - ours)) return false;
  const pooled = { started: target.started + baseline.started, failed: target.failed + baseline.failed };
  return 2 * (logLikelihood(target) + logLikelihood(baseline) - logLikelihood(pooled)) > CLEAR ** 2;
}

function logLikelihood({ started, failed }: Tally): number {
  const term = (count: number) => (count > 0 ? count * Math.log(count / started) : 0);
  return term(failed) + term(started - failed);
}

const plusFailed = ({ started, failed }: Tally, more: number): Tally => ({
  started: started + more,
  failed: failed + more,
});
const rateOf = ({ started, failed }: Tally) => (started > 0 ? failed / started : 0);
const percentageOf = (tally: Tally) => Math.round(rateOf(tally) * 1000) / 10;
