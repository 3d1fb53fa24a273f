import { counted } from '../../../support/text.ts';
import { type Inspection, ON_TRIAL } from '../../../temporal/workflows/model.ts';
import { culpritAmong } from '../../core/culprit.ts';
import { isMovingTo, type Trial } from './evidence.ts';
import type { Finding } from './finding.ts';

const ENOUGH = 3;

/**
 * The rule about auto-upgrade workflows that ran on another build, and got stuck on their way to the target. Nothing shows
 * how many made it, so there is no rate. A few are proof, unless those that stay get stuck as well.
 */
export function judgeUpgrades(upgrading: Inspection[], { target, since, percentage }: Trial): Finding | undefined {
  // One that was stuck before the ramp takes its trouble along.
  const newlyStuck = upgrading.filter(({ failure }) => (failure?.since ?? -Infinity) >= since);
  const arrived = newlyStuck.filter((workflow) => isMovingTo(workflow, target));
  const stayed = newlyStuck.filter(
    (workflow) => !arrived.includes(workflow) && arrived.some(({ type }) => type === workflow.type),
  );
  const cannotReplay = (workflows: Inspection[]) => workflows.filter(({ failure }) => failure?.nonDeterministic);
  // Trouble that both builds share would reach them as the ramp divides the workflows.
  const odds = percentage / (100 - percentage);
  const isProof = (here: number, there: number) => here >= ENOUGH + (there > 0 ? ENOUGH * there * odds : 0);

  const unreplayable = cannotReplay(arrived);
  // Any other error may come from the data, so it is taken that one more has it on the other side.
  const isProven =
    isProof(unreplayable.length, cannotReplay(stayed).length) || isProof(arrived.length, stayed.length + 1);
  if (unreplayable.length === 0 && arrived.length < ENOUGH) return undefined;
  const others = stayed.length > 0 ? `, as did ${stayed.length} that stayed` : '';
  return {
    result: isProven ? 'Failed' : 'Inconclusive',
    message: `at least ${counted(arrived.length, 'auto-upgrade workflow')} got stuck on moving to the build${others}`,
    culprit: culpritAmong(unreplayable.length > 0 ? unreplayable : arrived, ON_TRIAL),
  };
}
