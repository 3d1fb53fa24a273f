import { createHash } from 'node:crypto';
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';

export const sha256Of = (path: string) => createHash('sha256').update(readFileSync(path)).digest('hex');

/** The checksums of a directory's files, as `sha256sum --check` reads them. */
export function checksums(directory: string): string {
  const names = readdirSync(directory).sort();
  return names.map((name) => `${sha256Of(join(directory, name))}  ${name}\n`).join('');
}
