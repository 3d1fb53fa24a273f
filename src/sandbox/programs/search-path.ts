import { accessSync, constants, realpathSync, statSync } from 'node:fs';
import { delimiter, resolve } from 'node:path';

export function findOnPath(name: string, path = ''): string | undefined {
  return findAllOnPath(name, path)[0];
}

/** In the order of PATH. A file that several directories lead to is listed once. */
export function findAllOnPath(name: string, path = ''): string[] {
  const directories = path.split(delimiter).filter((directory) => directory !== '');
  const files = directories.map((directory) => resolve(directory, name)).filter(isExecutable);
  const targets = files.map((file) => realpathSync(file));
  return files.filter((file, index) => targets.indexOf(realpathSync(file)) === index);
}

export function isExecutable(file: string): boolean {
  try {
    accessSync(file, constants.X_OK);
    return statSync(file).isFile();
  } catch {
    return false;
  }
}
