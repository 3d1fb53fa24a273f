import { execFile } from 'node:child_process';
import { promisify } from 'node:util';
import { messageOf } from '../../support/errors.ts';
import { findOnPath } from './search-path.ts';

const INSTALL_WITHIN_MS = 15 * 60_000;

/** Installs a package from conda-forge under `prefix`, which must not exist yet. */
export async function installWithConda(spec: string, prefix: string, env: NodeJS.ProcessEnv): Promise<void> {
  const tool = ['micromamba', 'mamba', 'conda'].map((name) => findOnPath(name, env.PATH)).find(Boolean);
  if (!tool) throw new Error('none of micromamba, mamba and conda is on PATH');
  const args = ['create', '--yes', '--quiet', '--prefix', prefix, '--override-channels', '-c', 'conda-forge', spec];
  try {
    await promisify(execFile)(tool, args, { env, timeout: INSTALL_WITHIN_MS, maxBuffer: 64 * 2 ** 20 });
  } catch (error) {
    throw new Error(messageOf(error).trim().split('\n').slice(-8).join('\n    '), { cause: error });
  }
}
