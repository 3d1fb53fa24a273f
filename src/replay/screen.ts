import { FAILURES } from '../model/replay-outcome.ts';
import { paint, styled } from '../plugin/screen/paint.ts';
import { renderTable } from '../plugin/screen/table.ts';
import { counted } from '../support/text.ts';
import type { Counts, Finding, Report } from './report.ts';

const HEADINGS = ['WORKFLOW TYPE', 'COMPATIBLE', 'FAILED', 'INCONCLUSIVE', 'SKIPPED', 'FIRST FAILURE'];
const MOST_LINES_OF_TEXT = 12;

const failedIn = (counts: Counts) => FAILURES.reduce((sum, result) => sum + counts[result], 0);
const isFailed = ({ result }: Finding) => FAILURES.some((failure) => failure === result);

function whereOf({ workflowID, runID, eventID }: Finding): string {
  return `${workflowID} (run ${runID})${eventID ? ` at event ${eventID}` : ''}`;
}

export function renderReport(report: Report, colour: boolean): string {
  const rows = report.types.map(({ workflowType, counts }) => {
    const first = report.findings.find((finding) => finding.workflowType === workflowType && isFailed(finding));
    const failed = failedIn(counts);
    const numbers = [
      `${counts.Compatible}`,
      styled(failed > 0 ? 'red' : undefined, `${failed}`),
      `${counts.Inconclusive}`,
      `${counts.Skipped}`,
    ];
    return [workflowType, ...numbers, first && whereOf(first)];
  });
  const lines = [...explanationsOf(report), styled(report.passed ? 'green' : 'red', conclusionOf(report))];
  return `${renderTable(HEADINGS, rows, colour)}\n${lines.map((line) => `${paint(line, colour)}\n`).join('')}`;
}

/** One for each cause in each type. */
function explanationsOf({ findings }: Report): string[] {
  const alike = new Map<string, Finding[]>();
  for (const finding of findings) {
    const key = `${finding.cause} ${finding.workflowType}`;
    alike
      .set(key, alike.get(key) ?? [])
      .get(key)
      ?.push(finding);
  }
  return [...alike.values()].flatMap(([first, ...more]) => {
    if (!first) return [];
    const which = `${first.workflowType} ${first.workflowID}${more.length > 0 ? ` and ${more.length} more` : ''}`;
    const quoted = first.text?.split('\n').filter(Boolean).slice(0, MOST_LINES_OF_TEXT) ?? [];
    return [`${first.result}: ${which}: ${first.explanation}.`, ...quoted.map((line) => `    ${line}`)];
  });
}

function conclusionOf({ passed, counts, selected }: Report): string {
  const [failed, tried] = [failedIn(counts), Object.values(counts).reduce((sum, count) => sum + count)];
  const sample = selected > tried ? `, in a sample of ${tried} out of ${selected}` : '';
  if (passed) return `Passed: ${counted(counts.Compatible, 'workflow')} replayed${sample}.`;
  if (failed > 0) return `Failed: ${counted(failed, 'workflow')} did not replay${sample}.`;
  if (counts.Inconclusive > 0)
    return `Inconclusive: ${counted(counts.Inconclusive, 'workflow')} could not be judged${sample}.`;
  return 'Inconclusive: every workflow was skipped, so nothing was replayed.';
}
