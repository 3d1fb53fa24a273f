import { readFileSync } from 'node:fs';
import { parse } from 'yaml';

/** The names under which one version is published. */
export interface Release {
  tag: string;
  version: string;
  /** The repository's page. */
  homepage: string;
  /** Without its tag. */
  imageRepository: string;
  image: string;
  /** Where `helm push` puts the chart. */
  chartRegistry: string;
}

export const PLAIN_CONTROLLER = 'deploy/controller/controller.generated.yaml';

/** An image's tag cannot hold the `+` of a build suffix. */
const TAG = /^v(\d+\.\d+\.\d+(-[0-9A-Za-z.-]+)?)$/;
const REPOSITORY = /^([\w-]+)\/[\w.-]+$/;

export function planRelease(tag: string, repository: string, registry: string): Release {
  const version = TAG.exec(tag)?.[1];
  if (!version) throw new Error(`the tag must look like v1.2.3 or v1.2.3-rc.1, and is "${tag}"`);
  // Registries take only lower case.
  const owner = REPOSITORY.exec(repository)?.[1]?.toLowerCase();
  if (!owner) throw new Error('name the GitHub repository with --repository OWNER/NAME');
  const imageRepository = `${registry}/${owner}/shiftboss`;
  return {
    tag,
    version,
    homepage: `https://github.com/${repository}`,
    imageRepository,
    image: `${imageRepository}:${tag}`,
    chartRegistry: `oci://${registry}/${owner}/charts`,
  };
}

/** Every place in the checkout that states the version, with what it says. */
export function statedVersions(): Record<string, string | undefined> {
  const versionIn = (path: string) => (JSON.parse(readFileSync(path, 'utf8')) as { version?: string }).version;
  const chart = parse(readFileSync('charts/shiftboss/Chart.yaml', 'utf8')) as { version?: string; appVersion?: string };
  return {
    'package.json': versionIn('package.json'),
    'package-lock.json': versionIn('package-lock.json'),
    "Chart.yaml's version": chart.version,
    "Chart.yaml's appVersion": chart.appVersion,
    [PLAIN_CONTROLLER]: /image: shiftboss:v(\S+)/.exec(readFileSync(PLAIN_CONTROLLER, 'utf8'))?.[1],
  };
}

export function requireVersion({ tag, version }: Release, found: Record<string, string | undefined>): void {
  const wrong = Object.entries(found).filter(([, stated]) => stated !== version);
  if (wrong.length === 0) return;
  const lines = wrong.map(([place, stated]) => `  ${place} says ${stated ?? 'nothing'}`);
  throw new Error([`the tag is ${tag}, but:`, ...lines, 'See docs/contributing/releasing.md.'].join('\n'));
}
