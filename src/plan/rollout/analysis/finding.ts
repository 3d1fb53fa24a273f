import type { Culprit } from '../../../api/workflow-status.ts';
import { counted, printable } from '../../../support/text.ts';
import type { Trial } from './evidence.ts';

/** What one rule of the workflow check has to say. */
export interface Finding {
  result: 'Passed' | 'Failed' | 'Inconclusive';
  message: string;
  culprit?: Culprit;
}

/** As in "3 placeOrder workflows". */
export function workflowsOf(count: number, type: string | undefined): string {
  return counted(Math.round(count), type === undefined ? 'workflow' : `${printable(type, 100)} workflow`);
}

export function onBaseline({ baselineBuildID, baselineIsPast }: Trial): string {
  if (baselineBuildID === undefined) return 'on unversioned workers';
  return baselineIsPast ? 'on the previous build' : 'on the current build';
}
