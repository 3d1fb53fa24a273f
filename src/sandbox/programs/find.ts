import { homedir } from 'node:os';
import { join, resolve } from 'node:path';
import { messageOf } from '../../support/errors.ts';
import { catalog, MAKERS, type Package, type Programs, type ReleaseHosts } from './catalog.ts';
import { cachedPath, ensureInstalled } from './install.ts';
import { findOnPath, isExecutable } from './search-path.ts';

export interface FindOptions {
  onProgress?: (line: string) => void;
  /** Supplies `PATH` and `XDG_CACHE_HOME`. This process's own unless given. */
  env?: NodeJS.ProcessEnv;
  releaseHosts?: ReleaseHosts;
}

/** Finds each program on PATH or in the user's cache, and installs into the cache those that are in neither. */
export async function findPrograms(options: FindOptions = {}): Promise<Programs> {
  return (await findPackages(
    catalog(options.releaseHosts ?? MAKERS, process.platform, process.arch),
    options,
  )) as Programs;
}

/** The same for any packages. Resolves to the path of each program. */
export async function findPackages(
  packages: Package[],
  { env = process.env, onProgress }: FindOptions = {},
): Promise<Record<string, string>> {
  const cache = cacheDirectory(env);
  const locate = (from: Package) =>
    from.programs.map((name) => [name, findOnPath(name, env.PATH) ?? cachedPath(cache, from, name)] as const);
  const isMissing = (from: Package) => locate(from).some(([, path]) => !isExecutable(path));

  for (const wanted of packages.filter(isMissing)) {
    try {
      await ensureInstalled(wanted, { cache, env, onProgress });
    } catch (error) {
      const failure = `cannot install ${wanted.programs.join(' and ')}:\n${messageOf(error)}`;
      throw new Error(`${failure}\n${whatToInstall(packages.filter(isMissing))}`, { cause: error });
    }
  }
  return Object.fromEntries(packages.flatMap(locate));
}

function cacheDirectory({ XDG_CACHE_HOME }: NodeJS.ProcessEnv): string {
  const usual = join(homedir(), process.platform === 'darwin' ? 'Library/Caches' : '.cache');
  return resolve(XDG_CACHE_HOME || usual, 'shiftboss', 'programs');
}

function whatToInstall(missing: Package[]): string {
  return [
    `The sandbox needs these on PATH: ${missing.flatMap(({ programs }) => programs).join(', ')}. To install them:`,
    `  micromamba create -p ~/shiftboss-programs -c conda-forge ${missing.map(({ condaSpec }) => condaSpec).join(' ')}`,
    '  export PATH=~/shiftboss-programs/bin:$PATH',
  ].join('\n');
}
