import { outputOf, run } from '../run-program.ts';

export const ARCHITECTURES = ['amd64', 'arm64'] as const;
export type Architecture = (typeof ARCHITECTURES)[number];
export const NATIVE: Architecture = process.arch === 'arm64' ? 'arm64' : 'amd64';

export interface ImageBuild {
  name: string;
  architectures: readonly Architecture[];
  /** In place of the Dockerfile's own base. */
  base?: string;
  labels?: Record<string, string>;
}

/** Builds the Dockerfile into a manifest list of this name, in buildah's storage. */
export function buildImage({ name, architectures, base, labels = {} }: ImageBuild): void {
  removeList(name);
  const flags = Object.entries(labels).map(([key, value]) => `--label=${key}=${value}`);
  // Debian 12's buildah leaves this empty, and would then run the build stage on the target's architecture.
  flags.push(`--build-arg=BUILDPLATFORM=linux/${NATIVE}`);
  if (base) flags.push(`--build-arg=BASE=${base}`);
  if (base?.startsWith('localhost/')) flags.push('--pull-never');
  for (const architecture of architectures)
    run(['buildah', 'build', `--platform=linux/${architecture}`, `--manifest=${name}`, ...flags, '.']);
}

/** Makes a container from a local image, and returns its name. */
export function containerOf(image: string, architecture = NATIVE): string {
  return outputOf(['buildah', 'from', '--pull-never', `--platform=linux/${architecture}`, image]);
}

/** The digest of the lowest layer of a local image for one architecture. */
export function baseLayerOf(image: string, architecture: Architecture): string {
  const container = containerOf(image, architecture);
  try {
    return outputOf(['buildah', 'inspect', '--format={{index .OCIv1.RootFS.DiffIDs 0}}', container]);
  } finally {
    outputOf(['buildah', 'rm', container]);
  }
}

/** Removes an earlier build's manifest list, to which buildah would otherwise add. */
export function removeList(name: string): void {
  const names = outputOf(['buildah', 'images', '--format={{.Name}}:{{.Tag}}']).split('\n');
  if (names.includes(name) || names.includes(`${name}:latest`)) run(['buildah', 'manifest', 'rm', name]);
}
