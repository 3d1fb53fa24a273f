import { readFile, stat } from 'node:fs/promises';
import { systemCodeOf } from './errors.ts';

const LARGEST_BYTES = 1 << 20;
const TIMEOUT_MS = 5_000;

/** A call on a mount that hangs cannot be cancelled, and keeps one of Node's four threads. So it is not made twice. */
const underWay = new Map<string, Promise<string>>();

/** Reads a file that somebody else mounts and rewrites, such as a key. An error never quotes the content. */
export function readMountedFile(path: string): Promise<string> {
  const reading = underWay.get(path) ?? readSmallFile(path).finally(() => underWay.delete(path));
  underWay.set(path, reading);
  return inTime(reading);
}

/** The same, but undefined when there is no such file. */
export async function readIfPresent(path: string): Promise<string | undefined> {
  try {
    return await readMountedFile(path);
  } catch (error) {
    if (systemCodeOf(error) === 'ENOENT') return undefined;
    throw error;
  }
}

/** Puts a deadline on a call to the file system. */
export async function inTime<T>(call: Promise<T>): Promise<T> {
  let timer: NodeJS.Timeout | undefined;
  const late = new Promise<never>((_, reject) => {
    timer = setTimeout(() => reject(new Error('the file system does not answer')), TIMEOUT_MS);
  });
  try {
    return await Promise.race([call, late]);
  } finally {
    clearTimeout(timer);
  }
}

async function readSmallFile(path: string): Promise<string> {
  const found = await stat(path);
  // Reading a pipe or a device might never end.
  if (!found.isFile()) throw new Error('it is not a regular file');
  if (found.size > LARGEST_BYTES) throw new Error('it is over 1 MiB');
  return readFile(path, 'utf8');
}
