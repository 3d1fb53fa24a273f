// Lints the example and test workers that are not in TypeScript.
import { spawnSync } from 'node:child_process';
import { join } from 'node:path';
import { buildJavaWorker, lintGoWorker, TEST_WORKERS } from './compiled-workers.ts';
import { findPythonPrograms, PYTHON_EXAMPLE } from './python.ts';

const { ruff } = await findPythonPrograms();
const python = ['--no-cache', PYTHON_EXAMPLE, join(TEST_WORKERS, 'python')];
for (const command of [['check'], ['format', '--check']]) {
  const { status } = spawnSync(ruff, [...command, ...python], { stdio: 'inherit', timeout: 60_000 });
  if (status !== 0) process.exitCode = 1;
}
await lintGoWorker();
await buildJavaWorker();
