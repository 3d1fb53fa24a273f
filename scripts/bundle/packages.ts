import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import type { Metafile } from 'esbuild';

/** An npm package that has code in a bundle. */
export interface BundledPackage {
  name: string;
  version: string;
  /** An SPDX expression, such as `MIT`. */
  license: string;
  author?: string;
  directory: string;
}

interface Manifest {
  name: string;
  version: string;
  license?: unknown;
  author?: string | { name?: string };
}

/** The last `node_modules` of a path names the package, since packages nest. */
const PACKAGE_DIRECTORY = /^.*node_modules\/(@[^/]+\/)?[^/]+/;

/** The source files that left code in the output. esbuild also reads files that it then shakes out whole. */
export function bundledFiles({ outputs }: Metafile): string[] {
  const inputs = Object.values(outputs).flatMap((output) => Object.entries(output.inputs));
  return inputs.filter(([, { bytesInOutput }]) => bytesInOutput > 0).map(([path]) => path);
}

/** The packages that these files belong to, each version once, in order of name. */
export function packagesOf(files: string[]): BundledPackage[] {
  const directories = new Set(files.flatMap((path) => PACKAGE_DIRECTORY.exec(path)?.[0] ?? []));
  const packages = new Map([...directories].map(readPackage).map((one) => [`${one.name} ${one.version}`, one]));
  return [...packages].sort(([a], [b]) => (a < b ? -1 : 1)).map(([, one]) => one);
}

function readPackage(directory: string): BundledPackage {
  const { name, version, license, author } = JSON.parse(
    readFileSync(join(directory, 'package.json'), 'utf8'),
  ) as Manifest;
  if (typeof license !== 'string') throw new Error(`${name} ${version} names no licence, so it cannot be bundled`);
  return { name, version, license, author: typeof author === 'object' ? author.name : author, directory };
}
