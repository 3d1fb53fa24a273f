// The steps of .github/workflows/release.yaml. Only `push` sends anything anywhere.
import { mkdirSync, rmSync, writeFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { Argument, Command, Option } from 'commander';
import { messageOf } from '../src/support/errors.ts';
import { checksums } from './bundle/checksums.ts';
import { findHelm } from './chart/helm.ts';
import { chartArchive, writeChart, writeManifests, writePlugin } from './release/files.ts';
import { buildReleaseImage, pushImage } from './release/image.ts';
import { planRelease, type Release, requireVersion, statedVersions } from './release/plan.ts';
import { run } from './run-program.ts';

interface Options {
  repository?: string;
  registry: string;
  base?: string;
}

const OUTPUT = resolve('release');

async function build(release: Release, base: string | undefined): Promise<void> {
  rmSync(OUTPUT, { recursive: true, force: true });
  mkdirSync(OUTPUT);
  await writePlugin(release, OUTPUT);
  await writeChart(release, OUTPUT);
  writeManifests(release, OUTPUT);
  buildReleaseImage(release, OUTPUT, base);
  const sums = checksums(OUTPUT);
  writeFileSync(join(OUTPUT, 'SHA256SUMS'), sums);
  console.log(`Built ${release.image}, and these files in ${OUTPUT}:\n${sums}`);
}

/** The image goes first, so that no published chart names one that is missing. */
async function push(release: Release): Promise<void> {
  // The checksums are written last, so they also show that the build ended well.
  run(['sha256sum', '--check', '--quiet', 'SHA256SUMS'], OUTPUT);
  pushImage(release);
  run([await findHelm(), 'push', join(OUTPUT, chartArchive(release)), release.chartRegistry]);
}

await new Command('npm run release --')
  .addArgument(new Argument('<step>', 'build into release/, or push what was built').choices(['build', 'push']))
  .argument('<tag>', 'the git tag, such as v1.2.3')
  .addOption(new Option('--repository <owner/name>', 'the GitHub repository').env('GITHUB_REPOSITORY'))
  .option('--registry <host>', 'where the image and the chart go', 'ghcr.io')
  .option('--base <image>', "the image's base, in place of the Dockerfile's")
  .action(async (step: string, tag: string, { repository = '', registry, base }: Options) => {
    const release = planRelease(tag, repository, registry);
    requireVersion(release, statedVersions());
    await (step === 'build' ? build(release, base) : push(release));
  })
  .parseAsync()
  .catch((error: unknown) => {
    console.error(`release: ${messageOf(error)}`);
    process.exitCode = 1;
  });
