import { existsSync, readdirSync } from 'node:fs';
import { copyFile, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { type BuildOptions, build } from 'esbuild';
import manifest from '../../package.json' with { type: 'json' };
import { COMMAND_BUNDLE } from '../command-bundle.ts';
import { NOTICES_FILE, notices } from './notices.ts';
import { bundledFiles, packagesOf } from './packages.ts';
import { PAGE_BUNDLE } from './page.ts';
import { SBOM_FILE, sbom } from './sbom.ts';

export type Edition = 'image' | 'plugin';

/** Writes an edition of the command into an empty directory, from which it runs with Node alone. */
export async function writeEdition(edition: Edition, directory: string): Promise<void> {
  // Files of an earlier build would be shipped, and be in neither the notices nor the SBOM.
  if (existsSync(directory) && readdirSync(directory).length > 0)
    throw new Error(`${directory} is not empty: remove it, or name another directory`);

  const files: string[] = [];
  for (const options of buildsOf(edition, directory)) {
    const { metafile } = await build({ ...options, metafile: true, logLevel: 'warning' });
    files.push(...bundledFiles(metafile));
  }
  const packages = packagesOf(files);
  await writeFile(join(directory, NOTICES_FILE), notices(packages));
  await writeFile(join(directory, SBOM_FILE), sbom(`shiftboss-${edition}`, packages));
  await writeFile(join(directory, 'package.json'), packageFile());
  await copyFile('LICENSE', join(directory, 'LICENSE'));
}

function buildsOf(edition: Edition, outdir: string): BuildOptions[] {
  const shiftboss = `src/cli/editions/${edition}.ts`;
  if (edition === 'image') return [{ ...COMMAND_BUNDLE, outdir, entryPoints: { shiftboss } }];
  return [
    { ...COMMAND_BUNDLE, outdir, entryPoints: { shiftboss, 'sandbox-reaper': 'src/sandbox/reaper.ts' } },
    { ...PAGE_BUNDLE, outdir: join(outdir, 'dashboard') },
  ];
}

/** The plugin has the whole package's name, so that installing either replaces the other. */
function packageFile(): string {
  const { name, version, description, license, type, engines } = manifest;
  const bin = Object.fromEntries(Object.keys(manifest.bin).map((command) => [command, 'shiftboss.js']));
  return `${JSON.stringify({ name, version, description, license, private: true, type, engines, bin }, null, 2)}\n`;
}
