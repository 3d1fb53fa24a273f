import type { VersionName } from '../../../temporal/model.ts';
import {
  type Inspection,
  ON_TRIAL,
  type Survey,
  stuckOn,
  type TypeFigures,
} from '../../../temporal/workflows/model.ts';

/** How the workflows of one build are doing. Whatever comes from a sample is scaled up, and so need not be whole. */
export interface Side {
  started: number;
  completed: number;
  failed: number;
  stuck: number;
  /** `stuck` was estimated from `inspected` of `open`. */
  open: number;
  inspected: number;
  durations: TypeFigures['durations'];
  /** Some that failed or are stuck. */
  troubled: Inspection[];
  /** Some that are open, with no error. */
  waiting: Inspection[];
}

/** The two builds on one workflow type, or with no `type` on several. */
export interface Comparison {
  type?: string;
  target: Side;
  baseline: Side;
}

/** What a measurement is about. */
export interface Trial {
  target: VersionName;
  /** Absent for unversioned workers. */
  baselineBuildID?: string;
  /** The build is current, and is compared with its predecessor's last workflows. */
  baselineIsPast: boolean;
  since: number;
  /** The target's share of new workflows now, and the least that it has had since `since`. */
  percentage: number;
  leastPercentage: number;
  /** For how long it has had its present share. */
  heldMs: number;
}

const NOTHING: Side = {
  started: 0,
  completed: 0,
  failed: 0,
  stuck: 0,
  open: 0,
  inspected: 0,
  durations: [],
  troubled: [],
  waiting: [],
};

export function isMovingTo({ movingTo }: Inspection, { deploymentName, buildID }: VersionName): boolean {
  return movingTo?.buildID === buildID && movingTo.deploymentName === deploymentName;
}

/** Puts each workflow on the side of the build that has its task, which Temporal's counts do not. */
export function compareByType(survey: Survey, { target, baselineBuildID, baselineIsPast }: Trial): Comparison[] {
  const types = new Set([...survey.target, ...survey.versionless, ...survey.baseline].map(({ type }) => type));
  const staysAway = (workflow: Inspection) => !isMovingTo(workflow, target);
  return [...types].map((type) => {
    const [own, baseline, versionless] = [survey.target, survey.baseline, survey.versionless].map((cohort) =>
      cohort.find((figures) => figures.type === type),
    );
    const arriving = failingFirstTask(versionless, target);
    const sides = { type, target: sumOfSides([sideOf(own, () => true), arriving]) };
    if (baselineIsPast) return { ...sides, baseline: sideOf(baseline, staysAway) };
    if (baselineBuildID === undefined) {
      const all = sideOf(versionless, staysAway);
      const unversioned = { ...all, started: all.started - arriving.started, failed: all.failed - arriving.failed };
      return { ...sides, baseline: unversioned };
    }
    const arrivingThere = failingFirstTask(versionless, { ...target, buildID: baselineBuildID });
    return { ...sides, baseline: sumOfSides([sideOf(baseline, staysAway), arrivingThere]) };
  });
}

function sideOf(figures: TypeFigures | undefined, isToBlame: (workflow: Inspection) => boolean): Side {
  if (!figures) return NOTHING;
  const { started, completed, failed, open, durations, inspected, failures } = figures;
  const stuck = inspected.filter((workflow) => stuckOn(workflow, ON_TRIAL) && isToBlame(workflow));
  return {
    started,
    completed,
    failed,
    stuck: scaled(stuck, inspected, open),
    open,
    inspected: inspected.length,
    durations,
    troubled: [...stuck, ...failures],
    waiting: inspected.filter((workflow) => workflow.status === 'Running' && !stuckOn(workflow, ON_TRIAL)),
  };
}

/** A workflow gets its version by finishing a task. One that cannot would make the worst build look merely idle. */
function failingFirstTask(versionless: TypeFigures | undefined, version: VersionName): Side {
  if (!versionless) return NOTHING;
  const { inspected, failures } = versionless;
  const stuckHere = inspected.filter((one) => isMovingTo(one, version) && stuckOn(one, ON_TRIAL) === 'task');
  const timedOutHere = failures.filter((one) => isMovingTo(one, version));
  const stuck = scaled(stuckHere, inspected, versionless.open);
  const failed = scaled(timedOutHere, failures, versionless.failed);
  const troubled = [...stuckHere, ...timedOutHere];
  return { ...NOTHING, started: stuck + failed, failed, stuck, open: stuck, inspected: stuckHere.length, troubled };
}

/** A list and a count are of different moments, so the sample can be the larger. */
function scaled(found: unknown[], sample: unknown[], population: number): number {
  return found.length > 0 ? (found.length / sample.length) * population : 0;
}

export function sumOfSides(sides: Side[]): Side {
  return sides.reduce(
    (sum, side) => ({
      started: sum.started + side.started,
      completed: sum.completed + side.completed,
      failed: sum.failed + side.failed,
      stuck: sum.stuck + side.stuck,
      open: sum.open + side.open,
      inspected: sum.inspected + side.inspected,
      durations: [...sum.durations, ...side.durations],
      troubled: [...sum.troubled, ...side.troubled],
      waiting: [...sum.waiting, ...side.waiting],
    }),
    NOTHING,
  );
}
