import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { open, readFile } from 'node:fs/promises';
import { fileURLToPath } from 'node:url';
import type { Job } from './plan.ts';
import { type Report, type Result, resultOf } from './results.ts';

const ROOT = fileURLToPath(new URL('../..', import.meta.url));
const FILE_WITHIN_MS = 20 * 60_000;

export const pathOf = (file: string) => `${ROOT}test/e2e/${file}.test.ts`;

/** Runs one test file in a Vitest of its own, since the versions reach the sandbox through the environment. */
export async function runFile({ row, file }: Job, logFile: string): Promise<Result> {
  const reportFile = `${logFile}.json`;
  const reporters = ['--reporter=verbose', '--reporter=json', `--outputFile.json=${reportFile}`];
  const env = {
    ...process.env,
    NO_COLOR: '1',
    SHIFTBOSS_KUBERNETES_VERSION: row.kubernetesVersion,
    SHIFTBOSS_TEMPORAL_CLI: row.temporalCli,
  };
  const log = await open(logFile, 'w');
  const startedAt = Date.now();
  const vitest = spawn(process.execPath, ['node_modules/vitest/vitest.mjs', 'run', pathOf(file), ...reporters], {
    cwd: ROOT,
    env,
    stdio: ['ignore', log.fd, log.fd],
    timeout: FILE_WITHIN_MS,
  });
  await once(vitest, 'exit').finally(() => log.close());
  const report = await readFile(reportFile, 'utf8').then(
    (text) => JSON.parse(text) as Report,
    () => undefined,
  );
  return resultOf(report, vitest.exitCode === 0, Date.now() - startedAt);
}
