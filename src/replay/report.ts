import { CAUSES, type Cause, isFailure, RESULTS, type Result, resultOf } from '../model/replay-outcome.ts';
import type { Checked } from './check.ts';

export type Counts = Record<Result, number>;

export interface Finding {
  workflowType: string;
  workflowID: string;
  runID: string;
  result: Result;
  cause: Cause;
  explanation: string;
  eventID?: number;
  /** Only on request. */
  text?: string;
}

/** What `shiftboss replay -o json` prints. */
export interface Report {
  passed: boolean;
  sdk?: string;
  /** How many workflows the selection has, of which these may be a sample. */
  selected: number;
  counts: Counts;
  types: { workflowType: string; counts: Counts }[];
  /** Every run that did not simply replay, failures first. */
  findings: Finding[];
}

function countsOf(checked: Checked[]): Counts {
  const entries = RESULTS.map((result) => [result, checked.filter((one) => resultOf(one) === result).length]);
  return Object.fromEntries(entries) as Counts;
}

const gravity = (checked: Checked) => (isFailure(checked) ? 2 : Number(resultOf(checked) === 'Inconclusive'));

export function reportOf(checked: Checked[], about: { selected: number; sdk?: string; withText?: boolean }): Report {
  const { selected, sdk, withText } = about;
  const counts = countsOf(checked);
  const types = [...new Set(checked.map(({ run }) => run.type))].sort().map((workflowType) => ({
    workflowType,
    counts: countsOf(checked.filter(({ run }) => run.type === workflowType)),
  }));
  const findings = checked
    .filter(({ cause }) => cause !== 'replays')
    .sort(
      (a, b) =>
        gravity(b) - gravity(a) ||
        Number(!!b.eventID) - Number(!!a.eventID) ||
        a.run.workflowID.localeCompare(b.run.workflowID),
    )
    .map(({ run: { type, workflowID, runID }, cause, eventID, text }) => {
      const [result, explanation] = CAUSES[cause];
      return {
        workflowType: type,
        workflowID,
        runID,
        result,
        cause,
        explanation,
        eventID,
        text: withText ? text : undefined,
      };
    });
  const passed = counts.Compatible > 0 && counts.Compatible + counts.Skipped === checked.length;
  return { passed, sdk, selected, counts, types, findings };
}
