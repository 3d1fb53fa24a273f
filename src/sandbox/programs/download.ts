import { execFile } from 'node:child_process';
import { createHash } from 'node:crypto';
import { createReadStream, createWriteStream } from 'node:fs';
import { chmod, mkdir, rename, rm } from 'node:fs/promises';
import { join, posix } from 'node:path';
import { pipeline } from 'node:stream/promises';
import { promisify } from 'node:util';
import { messageOf } from '../../support/errors.ts';
import type { Download } from './catalog.ts';

/** Puts a released program in `prefix/bin`. Nothing is unpacked or made executable before its checksum matches. */
export async function installDownload({ url, checksumsUrl, program, member }: Download, prefix: string): Promise<void> {
  const fileName = posix.basename(url);
  const expected = checksumFor(fileName, await fetchFrom(checksumsUrl, 60_000, (response) => response.text()));
  if (!expected) throw new Error(`${checksumsUrl} has no SHA-256 checksum for ${fileName}`);

  const scratch = join(prefix, 'download');
  const file = join(scratch, fileName);
  await mkdir(scratch, { recursive: true });
  await fetchFrom(url, 15 * 60_000, (response) => pipeline(response.body ?? [], createWriteStream(file)));
  const actual = await sha256Of(file);
  if (actual !== expected) throw new Error(`${url} has SHA-256 ${actual}, but its maker published ${expected}`);

  if (member) await promisify(execFile)('tar', ['-xof', file, '-C', scratch, member], { timeout: 5 * 60_000 });
  const installed = join(prefix, 'bin', program);
  await mkdir(join(prefix, 'bin'), { recursive: true });
  await rename(member ? join(scratch, member) : file, installed);
  await chmod(installed, 0o755);
  await rm(scratch, { recursive: true });
}

/** Reads `sha256sum` output, or a file that holds one digest and nothing else. */
export function checksumFor(fileName: string, checksums: string): string | undefined {
  const lines = checksums.trim().split('\n');
  for (const line of lines) {
    const [, digest, name] = /^([0-9a-f]{64})(?:\s+\*?(?:\.\/)?(.+))?$/i.exec(line.trim()) ?? [];
    if (name === fileName || (name === undefined && lines.length === 1)) return digest?.toLowerCase();
  }
  return undefined;
}

async function fetchFrom<T>(url: string, timeoutMs: number, read: (response: Response) => Promise<T>): Promise<T> {
  try {
    const response = await fetch(url, { signal: AbortSignal.timeout(timeoutMs) });
    if (response.ok) return await read(response);
    await response.body?.cancel();
    throw new Error(`HTTP ${response.status}`);
  } catch (error) {
    // `fetch` says only "fetch failed", and keeps the reason in the cause.
    const reason = error instanceof Error && error.cause ? error.cause : error;
    throw new Error(`cannot download ${url}: ${messageOf(reason)}`, { cause: error });
  }
}

async function sha256Of(file: string): Promise<string> {
  const hash = createHash('sha256');
  await pipeline(createReadStream(file), hash);
  return hash.digest('hex');
}
