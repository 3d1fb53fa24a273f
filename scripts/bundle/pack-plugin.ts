import { copyFile, mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import manifest from '../../package.json' with { type: 'json' };
import { outputOf } from '../run-program.ts';
import { writeEdition } from './editions.ts';

export const PLUGIN_ARCHIVE = `kubectl-shiftboss-${manifest.version}.tgz`;

/** Packs the plugin into a directory, as one archive that both npm and krew install. Resolves to its path. */
export async function packPlugin(directory: string): Promise<string> {
  const staging = await mkdtemp(join(tmpdir(), 'shiftboss-plugin-'));
  try {
    await writeEdition('plugin', staging);
    const packed = outputOf(['npm', 'pack', '--loglevel=warn'], staging);
    const archive = join(directory, PLUGIN_ARCHIVE);
    await copyFile(join(staging, packed), archive);
    return archive;
  } finally {
    await rm(staging, { recursive: true, force: true });
  }
}
