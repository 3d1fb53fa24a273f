import { renderTable } from '../../src/plugin/screen/table.ts';
import { roughly } from '../../src/view/time.ts';

/** The part of Vitest's JSON report that is read here. */
export interface Report {
  testResults: { message: string; assertionResults: { status: string; fullName: string }[] }[];
}

export interface Result {
  passed: number;
  skipped: number;
  /** The name of each test that failed, or what else went wrong. */
  failures: string[];
  ms: number;
}

export interface RowResults {
  kubernetes: string;
  temporal: string;
  results: Result[];
}

/** A run that broke outside any test, or that ran none, counts as one failure. */
export function resultOf(report: Report | undefined, exitedWell: boolean, ms: number): Result {
  const tests = report?.testResults.flatMap(({ assertionResults }) => assertionResults) ?? [];
  const passed = tests.filter(({ status }) => status === 'passed').length;
  const failures = tests.filter(({ status }) => status === 'failed').map(({ fullName }) => fullName);
  const skipped = tests.length - passed - failures.length;
  if (failures.length === 0 && (!exitedWell || passed === 0)) {
    const [firstLine] = report?.testResults[0]?.message.split('\n') ?? [];
    failures.push(firstLine || (exitedWell ? 'no test ran' : 'the run broke outside any test'));
  }
  return { passed, skipped, failures, ms };
}

export function tableOf(rows: RowResults[]): string {
  const cells = rows.map(({ kubernetes, temporal, results }) => {
    const sum = (part: (result: Result) => number) => results.reduce((total, result) => total + part(result), 0);
    const counts = [sum((one) => one.passed), sum((one) => one.failures.length), sum((one) => one.skipped)];
    return [kubernetes, temporal, ...counts.map(String), roughly(sum((one) => one.ms))];
  });
  return renderTable(['KUBERNETES', 'TEMPORAL', 'PASSED', 'FAILED', 'SKIPPED', 'TIME'], cells, false);
}
