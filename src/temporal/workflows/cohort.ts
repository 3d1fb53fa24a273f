import {
  type Inspection,
  type ListedWorkflow,
  MOST_WORKFLOWS_LISTED,
  type TypeFigures,
  type WorkflowCounts,
  type WorkflowSelection,
  type WorkflowState,
} from './model.ts';
import { distinct, type WorkflowReader } from './reader.ts';

// A cohort is the workflows that started on one build in one span of time. Temporal groups a count only by status,
// so the types have to be found in lists.

const SAMPLE_SIZE = 40;
const MOST_FAILURES_INSPECTED = 9;
/** A type that fills this share of the first page is left out of the next, so that the rare types show. */
const FREQUENT = 0.1;

export interface Cohort {
  selection: WorkflowSelection;
  /** All of them if `isWhole`, and otherwise some of each kind. */
  seen: ListedWorkflow[];
  isWhole: boolean;
  inspected: Inspection[];
  failures: Inspection[];
}

type Span = Required<Pick<WorkflowSelection, 'startedFrom' | 'startedBy'>>;

/** A small cohort costs one list, and a large one three to five. */
export async function readCohort(reader: WorkflowReader, selection: WorkflowSelection & Span): Promise<Cohort> {
  const first = await reader.list(selection, { size: MOST_WORKFLOWS_LISTED });
  const isWhole = !first.next;
  const further = isWhole ? [] : furtherSelections(selection, first.workflows);
  const pages = await Promise.all(further.map((one) => reader.list(one, { size: MOST_WORKFLOWS_LISTED / 2 })));
  const seen = distinct([first, ...pages].flatMap(({ workflows }) => workflows));
  const [inspected, failures] = await Promise.all([
    reader.inspect(reader.sample(inState(seen, 'open'), SAMPLE_SIZE)),
    reader.inspect(reader.sample(inState(seen, 'failed'), MOST_FAILURES_INSPECTED)),
  ]);
  return { selection, seen, isWhole, inspected, failures };
}

/** What the first page of a large cohort hides. */
function furtherSelections(selection: WorkflowSelection & Span, page: ListedWorkflow[]): WorkflowSelection[] {
  const { exceptTypes = [], startedFrom, startedBy } = selection;
  const frequent = typesOf(page).filter((type) => ofType(page, type).length >= FREQUENT * page.length);
  const rare = { ...selection, exceptTypes: [...exceptTypes, ...frequent] };
  const failed: WorkflowSelection = { ...selection, state: 'failed' };
  if (page.some(({ state }) => state !== 'open')) return [rare, failed];
  // The newest open ones may all be too young to have got stuck.
  const older: WorkflowSelection = { ...selection, state: 'open', startedBy: (startedFrom + startedBy) / 2 };
  return [rare, failed, older, { ...selection, state: 'completed' }];
}

/** The figures of each of these types, and then those of all the others together, if there are any. */
export async function figuresOf(reader: WorkflowReader, cohort: Cohort, types: string[]): Promise<TypeFigures[]> {
  const { selection, seen, isWhole, inspected, failures } = cohort;
  const figuresFor = async (type: string | undefined): Promise<TypeFigures> => {
    const belongs = (workflow: { type: string }) =>
      type === undefined ? !types.includes(workflow.type) : workflow.type === type;
    const narrowed =
      type === undefined ? { exceptTypes: [...(selection.exceptTypes ?? []), ...types] } : { types: [type] };
    const listed = seen.filter(belongs);
    return {
      type,
      ...(isWhole ? countsOf(listed) : await reader.count({ ...selection, ...narrowed })),
      durations: inState(listed, 'completed').map(({ workflowID, startedAt, closedAt = startedAt }) => ({
        workflowID,
        ms: closedAt - startedAt,
      })),
      inspected: inspected.filter(belongs),
      failures: failures.filter(belongs),
    };
  };
  const figures = await Promise.all([...types, undefined].map(figuresFor));
  return figures.filter(({ started }) => started > 0);
}

function countsOf(workflows: ListedWorkflow[]): WorkflowCounts {
  const count = (state: WorkflowState) => inState(workflows, state).length;
  return { started: workflows.length, open: count('open'), completed: count('completed'), failed: count('failed') };
}

export const typesOf = (workflows: { type: string }[]) => [...new Set(workflows.map(({ type }) => type))];
export const ofType = <T extends { type: string }>(workflows: T[], type: string) =>
  workflows.filter((workflow) => workflow.type === type);
export const inState = (workflows: ListedWorkflow[], state: WorkflowState) =>
  workflows.filter((workflow) => workflow.state === state);
