// Runs the core of the end-to-end suite on each Kubernetes and Temporal version. docs/reference/versions.md has the results.
import { existsSync } from 'node:fs';
import { mkdtemp } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { basename, join } from 'node:path';
import { Command } from 'commander';
import { roughly } from '../src/view/time.ts';
import { findPrograms } from '../src/sandbox/programs/find.ts';
import { temporalServerVersion } from '../src/sandbox/programs/versions.ts';
import { forEachAtOnce } from '../src/support/concurrency.ts';
import { messageOf } from '../src/support/errors.ts';
import installTestPrograms from '../test/support/global-setup.ts';
import { CORE, jobsFor, type Row, rowsFor, type Selection } from './versions/plan.ts';
import { type RowResults, tableOf } from './versions/results.ts';
import { pathOf, runFile } from './versions/run-file.ts';

interface Options extends Selection {
  only?: string[];
  also?: string[];
  jobs: string;
}

/** Installs a row's programs. A row that cannot have them starts out with that failure. */
async function prepare(row: Row): Promise<RowResults> {
  const kubernetes = row.kubernetesVersion;
  try {
    const { temporal } = await findPrograms({ ...row, onProgress: console.log });
    return { kubernetes, temporal: await temporalServerVersion(temporal), results: [] };
  } catch (error) {
    const results = [{ passed: 0, skipped: 0, failures: [messageOf(error)], ms: 0 }];
    return { kubernetes, temporal: row.temporalCli || 'default', results };
  }
}

/** Resolves to whether everything passed. */
async function testVersions({ only = CORE, also = [], jobs: atOnce, ...selection }: Options): Promise<boolean> {
  if (!/^[1-9]\d*$/.test(atOnce)) throw new Error('--jobs must be a whole number, 1 or more');
  const files = [...also, ...only].map((file) => basename(file, '.test.ts'));
  const missing = files.map(pathOf).find((path) => !existsSync(path));
  if (missing) throw new Error(`there is no ${missing}: name files of test/e2e`);

  const startedAt = Date.now();
  // Each Vitest would install what is missing, and several at once would undo each other's work.
  await installTestPrograms();
  const table = new Map<Row, RowResults>();
  for (const row of rowsFor(selection)) table.set(row, await prepare(row));
  const ready = [...table].filter(([, { results }]) => results.length === 0).map(([row]) => row);
  const jobs = jobsFor(ready, files);
  const logs = await mkdtemp(join(tmpdir(), 'shiftboss-versions-'));
  console.log(`Running ${jobs.length} test files, ${atOnce} at a time. Logs are in ${logs}`);

  await forEachAtOnce(jobs, Number(atOnce), async (job) => {
    const { kubernetes, temporal, results } = table.get(job.row) as RowResults;
    const logFile = join(logs, `${jobs.indexOf(job) + 1}-${job.file}-${kubernetes}-${temporal}.log`);
    const { failures, ...result } = await runFile(job, logFile);
    results.push({ ...result, failures: failures.map((failure) => `${failure} (${logFile})`) });
    const counts = `${result.passed} passed, ${failures.length} failed, in ${roughly(result.ms)}`;
    console.log(`${job.file} on Kubernetes ${kubernetes} and Temporal ${temporal}: ${counts}`);
  });

  const failures = [...table.values()].flatMap(({ kubernetes, temporal, results }) =>
    results
      .flatMap((result) => result.failures)
      .map((failure) => `FAILED on ${kubernetes} and ${temporal}: ${failure}`),
  );
  console.log(['', tableOf([...table.values()]), ...failures, `Took ${roughly(Date.now() - startedAt)}.`].join('\n'));
  return failures.length === 0;
}

const options = new Command('npm run test:versions --')
  .description('Runs the core of the end-to-end suite on every tested version, or on those that are named.')
  .option('--kubernetes <version...>', 'a row for each of these Kubernetes versions, such as 1.30')
  .option('--temporal <cli...>', 'a row for each of these Temporal CLIs: a path, a version, or `older`')
  .option('--all', 'the standard rows too')
  .option('--only <file...>', 'these files of test/e2e in place of the core, such as `rollout`')
  .option('--also <file...>', 'these files too')
  .option('--jobs <number>', 'how many files run at once', '3')
  .parse()
  .opts<Options>();

try {
  process.exitCode = (await testVersions(options)) ? 0 : 1;
} catch (error) {
  console.error(messageOf(error));
  process.exitCode = 1;
}
