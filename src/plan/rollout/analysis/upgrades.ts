import { counted } from '../../../support/text.ts';
import type { VersionName } from '../../../temporal/model.ts';
import { type Inspection, ON_TRIAL, stuckOn } from '../../../temporal/workflows/model.ts';
import { culpritAmong } from '../../core/culprit.ts';
import { isMovingTo, type Trial } from './evidence.ts';
import type { Finding } from './finding.ts';

const ENOUGH = 3;

/**
 * The rule about workflows that began elsewhere, and got stuck on reaching the target. Nothing shows how many of them had
 * a task, so there is no rate. A few are proof, unless those that stay away get stuck as well.
 */
export function judgeUpgrades(upgrading: Inspection[], trial: Trial): Finding | undefined {
  const { target, since, percentage } = trial;
  // One that was stuck before the ramp takes its trouble along. Only a task's history tells, and not an activity's.
  const isNew = (one: Inspection) =>
    stuckOn(one, ON_TRIAL) === 'activity' || (one.failure?.since ?? -Infinity) >= since;
  const { arrived, stayed } = divide(upgrading.filter(isNew), target);
  // Trouble that both builds share would reach them as the ramp divides the workflows.
  const odds = percentage / (100 - percentage);
  const neededBeside = ({ length }: Inspection[]) => ENOUGH + (length > 0 ? ENOUGH * length * odds : 0);

  const unreplayable = cannotReplay(arrived);
  // Any other error may come from the data, and so takes up to twice as many.
  const isProven =
    unreplayable.length >= neededBeside(cannotReplay(stayed)) ||
    arrived.length >= neededBeside(stayed) + ENOUGH * Math.min(odds, 1);
  const isSuspect = unreplayable.length > 0 || (arrived.length >= ENOUGH && stayed.length === 0);
  if (!isProven && !isSuspect) return judgeUndated(upgrading, trial);
  const others = stayed.length > 0 ? `, as did ${stayed.length} that stayed` : '';
  return {
    result: isProven ? 'Failed' : 'Inconclusive',
    message: `at least ${counted(arrived.length, 'open workflow')} got stuck on moving to the build${others}`,
    culprit: culpritAmong(unreplayable.length > 0 ? unreplayable : arrived, ON_TRIAL),
  };
}

/** A flood of signals can hide when a workflow began to fail. Several such, on the target alone, must not pass. */
function judgeUndated(upgrading: Inspection[], { target }: Trial): Finding | undefined {
  const undated = cannotReplay(upgrading).filter(({ failure }) => failure?.since === undefined);
  const { arrived, stayed } = divide(undated, target);
  if (arrived.length < ENOUGH || stayed.length > 0) return undefined;
  const message = `at least ${arrived.length} open workflows are stuck on the build, and may have been so before`;
  return { result: 'Inconclusive', message, culprit: culpritAmong(arrived, ON_TRIAL) };
}

/** Those that the target has, and those of the same types that it has not. */
function divide(workflows: Inspection[], target: VersionName) {
  const arrived = workflows.filter((one) => isMovingTo(one, target) || (!one.movingTo && one.ranOn === target.buildID));
  const stayed = workflows.filter((one) => !arrived.includes(one) && arrived.some(({ type }) => type === one.type));
  return { arrived, stayed };
}

const cannotReplay = (workflows: Inspection[]) => workflows.filter(({ failure }) => failure?.nonDeterministic);
