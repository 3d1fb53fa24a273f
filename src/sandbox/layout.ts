import { existsSync } from 'node:fs';
import { createRequire } from 'node:module';
import { join } from 'node:path';
import { fileURLToPath, pathToFileURL } from 'node:url';
import { DIST, RUNS_FROM_SOURCE } from '../support/dist.ts';

/** A container `command` that runs the worker in examples/worker. */
export function exampleWorkerCommand(): string[] {
  const script = join(DIST, 'example-worker', 'worker.js');
  if (!existsSync(script)) throw new Error(`${script} is missing: run \`npm run build\``);
  return [process.execPath, script];
}

export function reaperArguments(): string[] {
  if (!RUNS_FROM_SOURCE) return [join(DIST, 'sandbox-reaper.js')];
  return [
    '--import',
    pathToFileURL(createRequire(import.meta.url).resolve('tsx')).href,
    fileURLToPath(new URL('reaper.ts', import.meta.url)),
  ];
}
