import type { Deployment } from '../../../model/deployments.ts';
import { counted } from '../../../support/text.ts';
import type { Trend } from '../../core/trend.ts';
import type { Version } from '../../core/versions.ts';
import type { Sample } from './size.ts';

/** What `autoscaling` makes of one Deployment in one pass. */
export interface Decision {
  version: Version;
  deployment: Deployment;
  pods: number;
  /** Absent when the pass had no time to look, and the last decision stands. */
  state?: 'Steady' | 'AtMaximum' | 'Shrinking' | 'Busy' | 'Asleep' | 'Holding';
  why: string;
  sample?: Sample;
  /** It rests on nothing running on the build, which only a live look can show. */
  guarded?: boolean;
  trend?: Trend;
}

export const rounded = (rate: number) => Number(rate.toPrecision(3));

/** For the Event of a change. */
export function groundsOf({ sample, why }: Decision): string {
  return sample
    ? `${counted(sample.backlog, 'task')} waiting, ${rounded(sample.dispatchRate)} a second dispatched`
    : why;
}
