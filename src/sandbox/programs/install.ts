import { mkdir, mkdtemp, readdir, rename, rm } from 'node:fs/promises';
import { join } from 'node:path';
import { messageOf } from '../../support/errors.ts';
import type { Package, ProgramName } from './catalog.ts';
import { installWithConda } from './conda.ts';
import { installDownload } from './download.ts';
import { isExecutable } from './search-path.ts';

export interface Installer {
  cache: string;
  env: NodeJS.ProcessEnv;
  onProgress?: (line: string) => void;
}

export function cachedPath(cache: string, { id }: Package, program: ProgramName): string {
  return join(cache, id, 'bin', program);
}

/** Installs the package unless the cache has it. It appears there whole or not at all. */
export async function ensureInstalled(wanted: Package, installer: Installer): Promise<void> {
  const { cache, onProgress } = installer;
  const home = join(cache, wanted.id);
  if (missingFrom(home, wanted).length === 0) return;
  await mkdir(cache, { recursive: true });
  onProgress?.(`Installing ${wanted.programs.join(' and ')} into ${home} (first run only)`);
  const unlock = await lockCache(cache);
  try {
    // Another process may have installed it while we waited.
    if (missingFrom(home, wanted).length === 0) return;
    const staging = await freshStaging(cache);
    try {
      const prefix = await installFromAnySource(wanted, staging, installer);
      await rm(home, { recursive: true, force: true });
      // These are Go programs, which hold no reference to where they were installed.
      await rename(prefix, home);
    } finally {
      await rm(staging, { recursive: true, force: true });
    }
  } finally {
    await unlock();
  }
}

async function installFromAnySource(wanted: Package, staging: string, { env }: Installer): Promise<string> {
  const sources: Record<string, (prefix: string) => Promise<void>> = {
    'conda-forge': (prefix) => installWithConda(wanted.condaSpec, prefix, env),
    async release(prefix) {
      if (wanted.downloads.length === 0) throw new Error('its maker publishes no build for this platform');
      for (const download of wanted.downloads) await installDownload(download, prefix);
    },
  };
  const failures: string[] = [];
  for (const [source, install] of Object.entries(sources)) {
    const prefix = join(staging, source);
    try {
      await install(prefix);
      const missing = missingFrom(prefix, wanted);
      if (missing.length === 0) return prefix;
      failures.push(`  ${source}: the package lacks ${missing.join(' and ')}`);
    } catch (error) {
      failures.push(`  ${source}: ${messageOf(error)}`);
    }
  }
  throw new Error(failures.join('\n'));
}

function missingFrom(prefix: string, { programs }: Package): ProgramName[] {
  return programs.filter((program) => !isExecutable(join(prefix, 'bin', program)));
}

/** Also clears away what interrupted installs left. */
async function freshStaging(cache: string): Promise<string> {
  const leftovers = (await readdir(cache)).filter((name) => name.startsWith('staging-'));
  for (const name of leftovers) await rm(join(cache, name), { recursive: true, force: true, maxRetries: 3 });
  return mkdtemp(join(cache, 'staging-'));
}

async function lockCache(cache: string): Promise<() => Promise<void>> {
  // Loaded late, because importing it installs signal handlers.
  const { default: lockfile } = await import('proper-lockfile');
  return lockfile.lock(cache, {
    lockfilePath: join(cache, 'install.lock'),
    // The holder refreshes the lock, so only one that was killed lets it go stale.
    stale: 30_000,
    retries: { retries: 3_600, factor: 1, minTimeout: 500 },
  });
}
