import { type Cohort, figuresOf, inState, ofType, readCohort, typesOf } from './cohort.ts';
import {
  type Inspection,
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
    findStuckUpgrading(reader, { ...common, deploymentName, state: 'open', behavior: 'AutoUpgrade' }, request),
  ]);

  const allWhole = [target, baseline, versionless].every((cohort) => cohort?.isWhole ?? true);
  const types = mostSuspectFirst([target, versionless]).slice(0, allWhole ? undefined : MOST_TYPES_COUNTED);
  const [ofTarget = [], ofBaseline = [], ofVersionless = []] = await Promise.all(
    [target, baseline, versionless].map(async (cohort) => cohort && figuresOf(reader, cohort, types)),
  );
  await reader.explain([...upgrading, ...examplesIn(target), ...examplesIn(versionless)]);
  return { target: ofTarget, baseline: ofBaseline, versionless: ofVersionless, upgrading };
}

/**
 * A workflow that cannot replay on the new build keeps the old build's version, so the whole deployment is searched.
 * Temporal's mark takes a minute to appear. Until then only a Describe tells.
 */
async function findStuckUpgrading(
  reader: WorkflowReader,
  selection: WorkflowSelection,
  { buildID, suspects, ignoreTypes }: SurveyRequest,
): Promise<Inspection[]> {
  const page = await reader.list(selection, { size: MOST_WORKFLOWS_LISTED });
  const marked = page.next
    ? (await reader.list({ ...selection, marked: true }, { size: MOST_WORKFLOWS_LISTED })).workflows
    : page.workflows.filter((workflow) => workflow.marked);
  const others = page.workflows.filter((workflow) => !workflow.marked && workflow.version?.buildID !== buildID);
  const sample = [...reader.sample(others, UPGRADING_SAMPLE), ...reader.sample(marked, MARKED_SAMPLE)];
  const inspected = distinct(await reader.inspect([...suspects.map(latestRunOf), ...sample]));
  return inspected
    .filter(({ type }) => !ignoreTypes.includes(type))
    .filter((one) => one.ranOn !== undefined && one.ranOn !== buildID && stuckOn(one, ON_TRIAL) === 'task')
    .slice(0, MOST_HISTORIES_READ);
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
