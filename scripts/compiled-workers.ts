import { execFileSync } from 'node:child_process';
import { mkdirSync, readFileSync } from 'node:fs';
import { delimiter, join, resolve } from 'node:path';
import { findPackages } from '../src/sandbox/programs/find.ts';

// The Go and Java test workers. Each compiler comes from PATH, or else from conda-forge.

export const TEST_WORKERS = resolve(import.meta.dirname, '../test/workers');
const OUTPUT = resolve(import.meta.dirname, '../node_modules/.cache/workers');
const TIMEOUT_MS = 600_000;

async function programsOf(id: string, ...programs: string[]) {
  const from = { id, programs: programs as never[], condaSpec: id, downloads: [] };
  const paths = await findPackages([from], { onProgress: console.log });
  return programs.map((name) => paths[name] ?? name);
}

function run(language: string, program = '', ...args: string[]): string {
  mkdirSync(OUTPUT, { recursive: true });
  const env = { ...process.env, CGO_ENABLED: '0' };
  return execFileSync(program, args, { cwd: join(TEST_WORKERS, language), env, encoding: 'utf8', timeout: TIMEOUT_MS });
}

/** Resolves to the worker's command. */
export async function buildGoWorker(): Promise<string[]> {
  const [go] = await programsOf('go', 'go');
  run('go', go, 'build', '-buildvcs=false', '-o', join(OUTPUT, 'go-worker'));
  return [join(OUTPUT, 'go-worker')];
}

export async function lintGoWorker(): Promise<void> {
  const [go, gofmt] = await programsOf('go', 'go', 'gofmt');
  const differences = run('go', gofmt, '-d', '.');
  if (differences) throw new Error(differences);
  run('go', go, 'vet');
}

/** Resolves to the worker's command. The compiler is its linter too. */
export async function buildJavaWorker(): Promise<string[]> {
  const [mvn, javac, java = 'java'] = await programsOf('maven', 'mvn', 'javac', 'java');
  const list = join(OUTPUT, 'classpath.txt');
  run('java', mvn, '--quiet', '--batch-mode', 'dependency:build-classpath', `-Dmdep.outputFile=${list}`);
  const classpath = [OUTPUT, readFileSync(list, 'utf8')].join(delimiter);
  // The warnings left out are about the SDK's own files.
  run('java', javac, '-Xlint:all,-classfile,-path', '-Werror', '-cp', classpath, '-d', OUTPUT, 'OrderWorker.java');
  return [java, '-XX:TieredStopAtLevel=1', '-cp', classpath, 'OrderWorker'];
}
