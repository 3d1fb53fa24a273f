import type { ReplayCheck, ReplayFailure } from '../../api/replay.ts';
import type { ReplayResult } from '../../model/replay-job.ts';
import { CAUSES, type Cause, FAILURES, isCause, type Result } from '../../model/replay-outcome.ts';
import { counted, listed, printable } from '../../support/text.ts';

// What the results of a check's pods come to, and the words for it.

export type Findings = Pick<ReplayCheck, 'selected' | 'causes' | 'failures' | 'fault'>;
export type Ending = Findings & { state: 'Passed' | 'Failed' | 'Inconclusive'; message: string };

const MOST_FAILURES = 100;

const entriesOf = ({ causes = {} }: Findings) =>
  Object.entries(causes).flatMap(([cause, count]): [Cause, number][] =>
    isCause(cause) && count > 0 ? [[cause, count]] : [],
  );

export function countOf(findings: Findings, ...results: readonly Result[]): number {
  return entriesOf(findings).reduce((sum, [cause, count]) => sum + (results.includes(CAUSES[cause][0]) ? count : 0), 0);
}

/** A tenant can make a pod say anything, so its text is cleaned here. */
export function merged(results: ReplayResult[], lack?: string): Findings {
  const causes: Record<string, number> = {};
  for (const [cause, count] of results.flatMap(entriesOf)) causes[cause] = (causes[cause] ?? 0) + count;
  const failures = results.flatMap((result) => result.failures).slice(0, MOST_FAILURES);
  const fault = results.find((result) => result.fault)?.fault ?? lack;
  return {
    fault: fault && printable(fault, 500),
    selected: results.reduce((sum, { selected }) => sum + selected, 0),
    causes,
    failures: failures.map(({ workflowType, workflowID, runID, cause, eventID }) => ({
      workflowType: workflowType && printable(workflowType, 100),
      workflowID: workflowID && printable(workflowID, 200),
      runID: printable(runID, 64),
      cause,
      eventID,
    })),
  };
}

/** Takes the runs that fail on the build where they run now out of the failures. */
export function excusing(findings: Findings, onBaseline: ReplayResult[]): Findings {
  const broken = new Set(onBaseline.flatMap(({ failures }) => failures.map(({ runID }) => runID)));
  const { failures = [] } = findings;
  const causes = { ...findings.causes };
  for (const { cause } of failures.filter(({ runID }) => broken.has(runID))) {
    causes[cause] = (causes[cause] ?? 1) - 1;
    causes.brokenAlready = (causes.brokenAlready ?? 0) + 1;
  }
  return {
    selected: findings.selected,
    fault: findings.fault,
    causes,
    failures: failures.filter(({ runID }) => !broken.has(runID)),
  };
}

export function endingOf(findings: Findings): Ending {
  const { fault, failures = [], selected = 0, causes = {} } = findings;
  const [passed, failed] = [countOf(findings, 'Compatible'), countOf(findings, ...FAILURES)];
  const tried = entriesOf(findings).reduce((sum, [, count]) => sum + count, 0);
  const ofAll = `of ${counted(tried, 'workflow')}${selected > tried ? ` (a sample of ${selected})` : ''}`;
  const ending = (state: Ending['state'], message: string) => ({
    ...findings,
    state,
    message: printable(message, 900),
  });

  if (failures[0])
    return ending('Failed', `${failed} ${ofAll} did not replay, such as ${describeFailure(failures[0])}`);
  if (fault) return ending('Inconclusive', fault);
  if (failed > 0)
    return ending(
      'Inconclusive',
      `${failed} ${ofAll} did not replay, but all that were tried on the build where they run now fail there too`,
    );
  if (tried === (causes.notBegun ?? 0) + (causes.gone ?? 0)) return ending('Passed', 'there is no workflow to replay');
  const state = passed === 0 || countOf(findings, 'Inconclusive') > 0 ? 'Inconclusive' : 'Passed';
  return ending(state, `${passed} ${ofAll} replayed${describeRest(findings)}`);
}

/** Each other end that workflows came to, after a semicolon. */
export function describeRest(findings: Findings): string {
  const others = entriesOf(findings).filter(([cause]) => cause !== 'replays');
  return others.length > 0
    ? `; ${listed(
        others.map(([cause, count]) => `for ${count}, ${CAUSES[cause][1]}`),
        4,
        '; ',
      )}`
    : '';
}

export function describeFailure({ workflowType, workflowID, runID, cause, eventID }: ReplayFailure): string {
  const name = workflowID === undefined ? `run ${runID}` : `${workflowType} ${workflowID}`;
  return `${name}${eventID ? ` at event ${eventID}` : ''}${isCause(cause) ? `, where ${CAUSES[cause][1]}` : ''}`;
}
