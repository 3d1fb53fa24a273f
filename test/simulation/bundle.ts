import { mkdtemp, readFile, rm } from 'node:fs/promises';
import { createRequire } from 'node:module';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath, pathToFileURL } from 'node:url';
import { build, type Plugin } from 'esbuild';

export type Simulation = typeof import('./search.ts');

/** A change to the source, made only in the bundle. */
export interface Mutation {
  /** From the root of the repository. */
  file: string;
  from: string;
  to: string;
}

const fromRoot = (path: string) => fileURLToPath(new URL(`../../${path}`, import.meta.url));

export function loadSimulation(...mutations: Mutation[]): Promise<Simulation> {
  return loadBundled('test/simulation/search.ts', mutations);
}

/**
 * Loads a module and all that it imports as one bundle. That runs much faster than under tsx or Vitest, which wrap
 * every closure or import, and it lets a test take a safeguard out with no switch in the controller.
 */
export async function loadBundled<T>(entry: string, mutations: Mutation[] = []): Promise<T> {
  const directory = await mkdtemp(join(tmpdir(), 'shiftboss-simulation-'));
  const outfile = join(directory, 'simulation.cjs');
  try {
    const entryPoints = [fromRoot(entry)];
    const define = { 'import.meta.url': JSON.stringify(pathToFileURL(fromRoot(entry))) };
    await build({ entryPoints, outfile, define, bundle: true, platform: 'node', plugins: [await mutating(mutations)] });
    return createRequire(import.meta.url)(outfile);
  } finally {
    await rm(directory, { recursive: true });
  }
}

async function mutating(mutations: Mutation[]): Promise<Plugin> {
  const sources = new Map<string, string>();
  for (const { file, from, to } of mutations) {
    const parts = (sources.get(fromRoot(file)) ?? (await readFile(fromRoot(file), 'utf8'))).split(from);
    if (parts.length !== 2) throw new Error(`${file} has this ${parts.length - 1} times, and not once: ${from}`);
    sources.set(fromRoot(file), parts.join(to));
  }
  return {
    name: 'mutations',
    setup: (bundler) =>
      bundler.onLoad({ filter: /\.ts$/ }, ({ path }) =>
        sources.has(path) ? { contents: sources.get(path), loader: 'ts' } : undefined,
      ),
  };
}
