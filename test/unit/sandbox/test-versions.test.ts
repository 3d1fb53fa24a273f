import { spawnSync } from 'node:child_process';
import { expect, test } from 'vitest';
import { CORE, jobsFor, OLDER_TEMPORAL_CLI, rowsFor, type Selection } from '../../../scripts/versions/plan.ts';
import { resultOf, tableOf } from '../../../scripts/versions/results.ts';

const rows = (selection: Selection) => rowsFor(selection).map((row) => Object.values(row).join(' ').trim());
const STANDARD = ['1.30.3', '1.31.4', '1.32.3', '1.33.4', '1.34.3', `1.34.3 ${OLDER_TEMPORAL_CLI}`];

test('rows that are named replace the standard ones, or are added to them', () => {
  expect(rows({})).toEqual(STANDARD);
  expect(rows({ kubernetes: ['1.31'], temporal: ['older'] })).toEqual(['1.31.4', STANDARD[5]]);
  expect(rows({ all: true, kubernetes: ['1.30'], temporal: ['/bin/t'] })).toEqual([...STANDARD, '1.34.3 /bin/t']);
});

test('each file runs on each row, but the Temporal contract once for each Temporal CLI', () => {
  const jobs = jobsFor(rowsFor({}), [...CORE, 'rollout']);
  const clisOf = (name: string) => jobs.filter(({ file }) => file === name).map(({ row }) => row.temporalCli);
  expect(clisOf('rollout')).toHaveLength(STANDARD.length);
  expect(clisOf('temporal-contract')).toEqual(['', OLDER_TEMPORAL_CLI]);
});

const report = (statuses: string[], message = '') => ({
  testResults: [{ message, assertionResults: statuses.map((status) => ({ status, fullName: `a ${status} test` })) }],
});

test.for([
  [report(['passed']), true, []],
  [report(['passed', 'failed']), false, ['a failed test']],
  [report(['skipped'], 'etcd exited\nits log'), false, ['etcd exited']],
  [report(['passed']), false, ['the run broke outside any test']],
  [undefined, false, ['the run broke outside any test']],
  [report(['skipped']), true, ['no test ran']],
] as const)('no run that went wrong counts as passed, case %#', ([given, exitedWell, failures]) => {
  expect(resultOf(given, exitedWell, 0).failures).toEqual(failures);
});

test("the table adds up a row's files", () => {
  const results = [
    resultOf(report(['passed', 'failed']), false, 50_000),
    resultOf(report(['passed', 'skipped']), true, 20_000),
  ];
  const [, row] = tableOf([{ kubernetes: '1.30.3', temporal: '1.31.0', results }]).split('\n');
  expect(row!.split(/ +/)).toEqual(['1.30.3', '1.31.0', '2', '1', '1', '1m10s']);
});

test('a row whose program is missing is in the table, and fails the command', () => {
  const args = ['--import=tsx', 'scripts/test-versions.ts', '--temporal', '/absent/one', '/absent/two'];
  const { status, stdout } = spawnSync(process.execPath, args, { encoding: 'utf8', timeout: 120_000 });
  expect(stdout).toMatch(/\/absent\/one +0 +1 +0.*\n.*\/absent\/two +0 +1 +0/);
  expect(stdout).toContain('is neither a version nor a program');
  expect(status).toBe(1);
});
