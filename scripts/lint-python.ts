import { spawnSync } from 'node:child_process';
import { findPythonPrograms, PYTHON_EXAMPLE } from './python.ts';

const { ruff } = await findPythonPrograms();
for (const command of [['check'], ['format', '--check']]) {
  const { status } = spawnSync(ruff, [...command, '--no-cache', PYTHON_EXAMPLE], { stdio: 'inherit', timeout: 60_000 });
  if (status !== 0) process.exitCode = 1;
}
