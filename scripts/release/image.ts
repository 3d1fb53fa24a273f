import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import manifest from '../../package.json' with { type: 'json' };
import { SBOM_FILE } from '../bundle/sbom.ts';
import { ARCHITECTURES, baseLayerOf, buildImage, containerOf } from '../image/buildah.ts';
import { outputOf, run } from '../run-program.ts';
import { type Release, requireVersion } from './plan.ts';

/** The image's name in buildah's storage. */
const localName = ({ tag }: Release) => `localhost/shiftboss:${tag}`;

/** Builds the image for each architecture, and writes its SBOM into the directory. */
export function buildReleaseImage(release: Release, directory: string, base?: string): void {
  const labels = {
    // GitHub's registry links a package to the repository that this names.
    'org.opencontainers.image.source': release.homepage,
    'org.opencontainers.image.version': release.version,
    'org.opencontainers.image.revision': outputOf(['git', 'rev-parse', 'HEAD']),
    'org.opencontainers.image.licenses': manifest.license,
  };
  buildImage({ name: localName(release), architectures: ARCHITECTURES, base, labels });
  // buildah can label one architecture's base as another's, and such an image would fail only on its nodes.
  const bases = new Set(ARCHITECTURES.map((architecture) => baseLayerOf(localName(release), architecture)));
  if (bases.size < ARCHITECTURES.length)
    throw new Error(`the images for ${ARCHITECTURES.join(' and ')} have the same base`);

  const container = containerOf(localName(release));
  const inImage = (...command: string[]) => outputOf(['buildah', 'run', container, '--', ...command]);
  try {
    requireVersion(release, { 'the image': inImage('node', '/app/shiftboss.js', '--version') });
    writeFileSync(join(directory, 'shiftboss-image.cdx.json'), `${inImage('cat', `/app/${SBOM_FILE}`)}\n`);
  } finally {
    outputOf(['buildah', 'rm', container]);
  }
}

export function pushImage(release: Release): void {
  run(['buildah', 'manifest', 'push', '--all', localName(release), `docker://${release.image}`]);
}
