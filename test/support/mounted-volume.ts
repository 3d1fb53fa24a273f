import { existsSync, mkdirSync, mkdtempSync, renameSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';

/** Writes or rotates a volume as the kubelet does: each file is a link through `..data`, which is swapped at once. */
export function mountVolume(directory: string, files: Record<string, string>): void {
  mkdirSync(directory, { recursive: true });
  const content = mkdtempSync(join(directory, '..content'));
  for (const [name, text] of Object.entries(files)) writeFileSync(join(content, name), text);
  symlinkSync(content, join(directory, '..data_tmp'));
  renameSync(join(directory, '..data_tmp'), join(directory, '..data'));
  for (const name of Object.keys(files))
    if (!existsSync(join(directory, name))) symlinkSync(join('..data', name), join(directory, name));
}
