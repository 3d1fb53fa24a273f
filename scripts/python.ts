import { execFileSync } from 'node:child_process';
import { existsSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { findPackages } from '../src/sandbox/programs/find.ts';

export const PYTHON_EXAMPLE = resolve(import.meta.dirname, '../examples/python-worker');
const LINTER = 'ruff==0.17.8';
const INSTALL_TIMEOUT_MS = 300_000;

/** Resolves to the programs of a virtual environment with the Python example's packages and its linter, installed at first use. */
export async function findPythonPrograms(): Promise<{ python: string; ruff: string }> {
  const home = resolve(import.meta.dirname, '../node_modules/.cache/python');
  const [python, ruff, stamp] = [join(home, 'bin/python'), join(home, 'bin/ruff'), join(home, 'installed.txt')];
  const wanted = [...readFileSync(join(PYTHON_EXAMPLE, 'requirements.txt'), 'utf8').trim().split('\n'), LINTER];
  if (existsSync(stamp) && readFileSync(stamp, 'utf8') === wanted.join('\n')) return { python, ruff };

  const python3 = { id: 'python-3.12', programs: ['python3' as never], condaSpec: 'python=3.12', downloads: [] };
  const [base = 'python3'] = Object.values<string>(await findPackages([python3], { onProgress: console.log }));
  const options = { stdio: 'inherit', timeout: INSTALL_TIMEOUT_MS } as const;
  rmSync(home, { recursive: true, force: true });
  execFileSync(base, ['-m', 'venv', home], options);
  execFileSync(python, ['-m', 'pip', 'install', '--quiet', '--disable-pip-version-check', ...wanted], options);
  writeFileSync(stamp, wanted.join('\n'));
  return { python, ruff };
}
