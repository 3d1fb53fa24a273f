import { existsSync } from 'node:fs';
import { createRequire } from 'node:module';
import { basename, dirname, join } from 'node:path';
import { fileURLToPath, pathToFileURL } from 'node:url';

// This module runs from src/sandbox/ under tsx and vitest, and from dist/ or dist/chunks/ once bundled.
const here = dirname(fileURLToPath(import.meta.url));
const fromSource = import.meta.url.endsWith('.ts');
const dist = fromSource ? join(here, '..', '..', 'dist') : basename(here) === 'chunks' ? dirname(here) : here;

/** A container `command` that runs the worker in examples/worker. */
export function exampleWorkerCommand(): string[] {
  const script = join(dist, 'example-worker', 'worker.js');
  if (!existsSync(script)) throw new Error(`${script} is missing: run \`npm run build\``);
  return [process.execPath, script];
}

export function reaperArguments(): string[] {
  if (!fromSource) return [join(dist, 'sandbox-reaper.js')];
  return ['--import', pathToFileURL(createRequire(import.meta.url).resolve('tsx')).href, join(here, 'reaper.ts')];
}
