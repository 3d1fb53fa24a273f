import { copyFileSync, cpSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { isMap, parseDocument } from 'yaml';
import { sha256Of } from '../bundle/checksums.ts';
import { KREW_FILE, krewManifest } from '../bundle/krew.ts';
import { PLUGIN_ARCHIVE, packPlugin } from '../bundle/pack-plugin.ts';
import { SBOM_FILE } from '../bundle/sbom.ts';
import { CHART, helm } from '../chart/helm.ts';
import { outputOf, run } from '../run-program.ts';
import { PLAIN_CONTROLLER, type Release, requireVersion } from './plan.ts';

export const chartArchive = ({ version }: Release) => `shiftboss-chart-${version}.tgz`;

/** Writes the plugin's archive, its SBOM and its krew manifest. */
export async function writePlugin(release: Release, directory: string): Promise<void> {
  const archive = await packPlugin(directory);
  await inTemporaryDirectory((unpacked) => {
    run(['tar', '--extract', `--file=${archive}`, '--strip-components=1'], unpacked);
    requireVersion(release, { 'the plugin': outputOf([join(unpacked, 'shiftboss.js'), '--version']) });
    copyFileSync(join(unpacked, SBOM_FILE), join(directory, 'shiftboss-plugin.cdx.json'));
  });
  const { homepage, tag } = release;
  const uri = `${homepage}/releases/download/${tag}/${PLUGIN_ARCHIVE}`;
  writeFileSync(join(directory, KREW_FILE), krewManifest({ uri, sha256: sha256Of(archive), homepage }));
}

/** Packs the chart with the release's image as its default. */
export async function writeChart(release: Release, directory: string): Promise<void> {
  await inTemporaryDirectory(async (work) => {
    const chart = join(work, 'shiftboss');
    cpSync(CHART, chart, { recursive: true });
    copyFileSync('LICENSE', join(chart, 'LICENSE'));
    const values = parseDocument(readFileSync(join(chart, 'values.yaml'), 'utf8'));
    const image = values.get('image');
    if (!isMap(image)) throw new Error("the chart's values.yaml has no `image`");
    image.set('repository', release.imageRepository);
    // That comment tells the reader of a checkout to build an image.
    image.commentBefore = undefined;
    writeFileSync(join(chart, 'values.yaml'), values.toString({ lineWidth: 0 }));
    await helm(['package', chart, `--destination=${work}`]);
    copyFileSync(join(work, `shiftboss-${release.version}.tgz`), join(directory, chartArchive(release)));
  });
  const rendered = await helm([
    'template',
    'shiftboss',
    join(directory, chartArchive(release)),
    '--kube-version=1.30.0',
  ]);
  if (!rendered.includes(`image: "${release.image}"`))
    throw new Error(`the packed chart does not run ${release.image}`);
}

/** Copies the plain manifests, with the release's image. The CRDs stay apart, so that deleting the rest keeps them. */
export function writeManifests({ tag, image }: Release, directory: string): void {
  const controller = readFileSync(PLAIN_CONTROLLER, 'utf8').replaceAll(`image: shiftboss:${tag}`, `image: ${image}`);
  writeFileSync(join(directory, 'shiftboss-controller.yaml'), controller);
  copyFileSync('deploy/crds/crds.generated.yaml', join(directory, 'shiftboss-crds.yaml'));
}

async function inTemporaryDirectory(work: (directory: string) => Promise<void> | void): Promise<void> {
  const directory = mkdtempSync(join(tmpdir(), 'shiftboss-release-'));
  try {
    await work(directory);
  } finally {
    rmSync(directory, { recursive: true, force: true });
  }
}
