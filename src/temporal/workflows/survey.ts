import { type Cohort, figuresOf, inState, ofType, readCohort, typesOf } from './cohort.ts';
import {
  IN_SERVICE,
  type Inspection,
  type ListedWorkflow,
  MOST_WORKFLOWS_LISTED,
  ON_TRIAL,
  type Survey,
  type SurveyRequest,
  stuckOn,
  type WorkflowSelection,
} from './model.ts';
import { distinct, latestRunOf, type WorkflowReader } from './reader.ts';

/** Younger workflows have had no time to finish, fail or show in a list, and would only dilute the figures. */
const LEAST_AGE_MS = 2_000;
/** In a large cohort each type costs a count. */
const MOST_TYPES_COUNTED = 5;
const UPGRADING_SAMPLE = 60;
const MARKED_SAMPLE = 20;
const MOST_HISTORIES_READ = 20;

/** Finds out how a build's new workflows are doing, and those of the build that it replaces. */
export async function surveyWorkflows(
  reader: WorkflowReader,
  deploymentName: string,
  request: SurveyRequest,
  now: number,
): Promise<Survey> {
  const { buildID, baselineBuildID, baselineIsPast, queues, since, ignoreTypes, exceptIDPrefix } = request;
  const common = { exceptTypes: ignoreTypes, exceptIDPrefix };
  const present = { ...common, startedFrom: since, startedBy: now - LEAST_AGE_MS };
  const past = { ...common, startedFrom: since - (now - since), startedBy: since };
  const ofBuild = (id: string | undefined) =>
    id === undefined ? { versionlessOn: queues } : { version: { deploymentName, buildID: id } };

  const readingVersionless = readCohort(reader, { ...ofBuild(undefined), ...present });
  const baselineIsVersionless = baselineBuildID === undefined && !baselineIsPast;
  const [target, baseline, versionless, upgrading] = await Promise.all([
    readCohort(reader, { ...ofBuild(buildID), ...present }),
    baselineIsVersionless
      ? undefined
      : readCohort(reader, { ...ofBuild(baselineBuildID), ...(baselineIsPast ? past : present) }),
    readingVersionless,
    findStuckUpgrading(reader, deploymentName, request),
  ]);

  const allWhole = [target, baseline, versionless].every((cohort) => cohort?.isWhole ?? true);
  const types = mostSuspectFirst([target, versionless]).slice(0, allWhole ? undefined : MOST_TYPES_COUNTED);
  const [ofTarget = [], ofBaseline = [], ofVersionless = []] = await Promise.all(
    [target, baseline, versionless].map(async (cohort) => cohort && figuresOf(reader, cohort, types)),
  );
  await reader.explain([...examplesIn(target), ...examplesIn(versionless)]);
  return { target: ofTarget, baseline: ofBaseline, versionless: ofVersionless, upgrading };
}

/**
 * The cohorts leave out workflows that began earlier and follow the routing: auto-upgrade ones, those of unversioned
 * workers, and those that wait for their first task. One that cannot replay on the new build even keeps its old version.
 */
async function findStuckUpgrading(
  reader: WorkflowReader,
  deploymentName: string,
  { queues, since, suspects, ignoreTypes, exceptIDPrefix }: SurveyRequest,
): Promise<Inspection[]> {
  const open = { state: 'open', exceptTypes: ignoreTypes, exceptIDPrefix } as const;
  const samples = await Promise.all([
    sampleWithMarked(reader, { ...open, deploymentName, behavior: 'AutoUpgrade' }),
    sampleWithMarked(reader, { ...open, versionlessOn: queues, startedBy: since }),
  ]);
  const inspected = distinct(await reader.inspect([...suspects.map(latestRunOf), ...samples.flat()]));
  const judged = inspected.filter(({ type }) => !ignoreTypes.includes(type));
  const onTask = judged.filter((one) => stuckOn(one, ON_TRIAL) === 'task').slice(0, MOST_HISTORIES_READ);
  await reader.explain(onTask);
  // There is no rate here to even out passing failures, so an activity must have failed for longer.
  return [...onTask, ...judged.filter((one) => stuckOn(one, ON_TRIAL) === 'activity' && stuckOn(one, IN_SERVICE))];
}

/** Temporal's mark takes a minute to appear. Until then only a Describe tells. */
async function sampleWithMarked(reader: WorkflowReader, selection: WorkflowSelection): Promise<ListedWorkflow[]> {
  const page = { size: MOST_WORKFLOWS_LISTED };
  const { workflows, next } = await reader.list(selection, page);
  const marked = next
    ? (await reader.list({ ...selection, marked: true }, page)).workflows
    : workflows.filter((workflow) => workflow.marked);
  const unmarked = workflows.filter((workflow) => !workflow.marked);
  return [...reader.sample(unmarked, UPGRADING_SAMPLE), ...reader.sample(marked, MARKED_SAMPLE)];
}

/** Types with workflows in trouble come first, then those that have completed none, and then the busiest. */
function mostSuspectFirst(cohorts: Cohort[]): string[] {
  const seen = cohorts.flatMap((cohort) => cohort.seen);
  const stuck = cohorts.flatMap(({ inspected }) => inspected).filter((one) => stuckOn(one, ON_TRIAL));
  const ranked = typesOf(seen).map((type) => {
    const own = ofType(seen, type);
    const troubled = inState(own, 'failed').length + ofType(stuck, type).length;
    const completesNone = Number(inState(own, 'completed').length === 0);
    // Weighed by their share, so that a few failures of a rare type outrank the everyday ones of a busy type.
    return { type, trouble: (troubled * troubled) / own.length, completesNone, size: own.length };
  });
  return ranked
    .sort((a, b) => b.trouble - a.trouble || b.completesNone - a.completesNone || b.size - a.size)
    .map(({ type }) => type);
}

/** For each of the first few types in trouble, one workflow whose history names the error. */
function examplesIn({ inspected, failures }: Cohort): Inspection[] {
  const stuck = inspected.filter((one) => stuckOn(one, ON_TRIAL) === 'task');
  return [stuck, failures].flatMap((troubled) =>
    typesOf(troubled)
      .slice(0, MOST_TYPES_COUNTED)
      .flatMap((type) => ofType(troubled, type).slice(0, 1)),
  );
}
