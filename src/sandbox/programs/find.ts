import { homedir } from 'node:os';
import { join, resolve } from 'node:path';
import { messageOf } from '../../support/errors.ts';
import { catalog, MAKERS, type Package, type Platform, type Programs, type ReleaseHosts } from './catalog.ts';
import { cachedPath, ensureInstalled } from './install.ts';
import { findAllOnPath, isExecutable } from './search-path.ts';
import {
  DEFAULT_KUBERNETES,
  kubernetesServerVersion,
  type Misfit,
  parseKubernetesVersion,
  supportedServerMisfit,
  temporalMisfit,
} from './versions.ts';

export interface VersionChoice {
  /** Such as `1.30` or `1.30.3`. Else `SHIFTBOSS_KUBERNETES_VERSION`, else that of a server on PATH, else the default. */
  kubernetesVersion?: string;
  /** A version of the Temporal CLI, or the path of a `temporal` program. Else `SHIFTBOSS_TEMPORAL_CLI`. */
  temporalCli?: string;
}

export interface FindOptions extends VersionChoice {
  onProgress?: (line: string) => void;
  /** Supplies `PATH`, `XDG_CACHE_HOME` and the choice of versions. This process's own unless given. */
  env?: NodeJS.ProcessEnv;
  releaseHosts?: ReleaseHosts;
  platform?: Platform;
}

const CLI_VERSION = /^v?(\d+\.\d+\.\d+[\w.-]*)$/;

/** Finds each program on PATH or in the user's cache, and installs into the cache those that are in neither. */
export async function findPrograms(options: FindOptions = {}): Promise<Programs> {
  const { env = process.env, releaseHosts = MAKERS, platform = { os: process.platform, arch: process.arch } } = options;
  const kubernetes = await chooseKubernetes(options.kubernetesVersion ?? env.SHIFTBOSS_KUBERNETES_VERSION, env);
  const temporal = options.temporalCli ?? env.SHIFTBOSS_TEMPORAL_CLI ?? '';
  const temporalCli = CLI_VERSION.exec(temporal)?.[1];
  const given = temporal && !temporalCli ? { temporal: givenProgram(temporal) } : {};

  const packages = catalog(releaseHosts, platform, { kubernetes, temporalCli });
  const notGiven = packages.filter(({ programs }) => !programs.some((name) => name in given));
  const programs = { ...(await findPackages(notGiven, options)), ...given } as Programs;
  const reason = temporal && (await reasonAgainst(programs.temporal, temporalMisfit()));
  if (reason) throw new Error(`the sandbox cannot use ${programs.temporal} as its Temporal CLI: ${reason}`);
  return programs;
}

/** The same for any packages. Resolves to the path of each program. */
export async function findPackages(
  packages: Package[],
  { env = process.env, onProgress }: FindOptions = {},
): Promise<Record<string, string>> {
  const cache = cacheDirectory(env);
  const paths: Record<string, string> = {};
  for (const from of packages) {
    for (const name of from.programs)
      paths[name] = (await firstFitOnPath(name, from.misfit, env, onProgress)) ?? cachedPath(cache, from, name);
  }
  const isMissing = (from: Package) => from.programs.some((name) => !isExecutable(paths[name] ?? ''));

  for (const wanted of packages.filter(isMissing)) {
    try {
      await ensureInstalled(wanted, { cache, env, onProgress });
    } catch (error) {
      const failure = `cannot install ${wanted.programs.join(' and ')}:\n${messageOf(error)}`;
      const advice = wanted.advice ?? whatToInstall(packages.filter((from) => isMissing(from) && !from.advice));
      throw new Error(`${failure}\n${advice}`, { cause: error });
    }
  }
  return paths;
}

async function chooseKubernetes(asked: string | undefined, env: NodeJS.ProcessEnv): Promise<string> {
  if (asked) return parseKubernetesVersion(asked);
  // A server that is passed over here is reported when its package is looked for.
  const onPath = await firstFitOnPath('kube-apiserver', supportedServerMisfit, env);
  return onPath ? kubernetesServerVersion(onPath) : DEFAULT_KUBERNETES;
}

function givenProgram(path: string): string {
  if (isExecutable(path)) return resolve(path);
  const fix = 'give a version such as 1.7.0, or the path of a `temporal` program';
  throw new Error(`the Temporal CLI ${JSON.stringify(path)} is neither a version nor a program: ${fix}`);
}

async function firstFitOnPath(
  name: string,
  misfit: Misfit | undefined,
  env: NodeJS.ProcessEnv,
  onProgress?: (line: string) => void,
): Promise<string | undefined> {
  for (const path of findAllOnPath(name, env.PATH)) {
    const reason = misfit && (await reasonAgainst(path, misfit));
    if (!reason) return path;
    onProgress?.(`Not using ${path}: ${reason}`);
  }
  return undefined;
}

function reasonAgainst(path: string, misfit: Misfit): Promise<string | undefined> {
  return misfit(path).catch((error: unknown) => `its version is unknown (${messageOf(error).split('\n')[0]})`);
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
