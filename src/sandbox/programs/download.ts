import { execFile } from 'node:child_process';
import { createHash } from 'node:crypto';
import { createReadStream, createWriteStream } from 'node:fs';
import { chmod, mkdir, rename, rm } from 'node:fs/promises';
import type { IncomingMessage } from 'node:http';
import { join, posix } from 'node:path';
import { text } from 'node:stream/consumers';
import { pipeline } from 'node:stream/promises';
import { promisify } from 'node:util';
import { messageOf } from '../../support/errors.ts';
import { send } from '../../support/http.ts';
import { proxyFor, viaProxy } from '../../support/proxy.ts';
import { usualAuthorities } from '../../support/trust.ts';
import type { Download } from './catalog.ts';

const REDIRECTS = [301, 302, 303, 307, 308];
const MOST_REDIRECTS = 10;

/** Puts a released program in `prefix/bin`. Nothing is unpacked or made executable before its checksum matches. */
export async function installDownload({ url, checksumsUrl, program, member }: Download, prefix: string): Promise<void> {
  const fileName = posix.basename(url);
  const expected = checksumFor(fileName, await fetchFrom(checksumsUrl, 60_000, text));
  if (!expected) throw new Error(`${checksumsUrl} has no SHA-256 checksum for ${fileName}`);

  const scratch = join(prefix, 'download');
  const file = join(scratch, fileName);
  await mkdir(scratch, { recursive: true });
  await fetchFrom(url, 15 * 60_000, (response) => pipeline(response, createWriteStream(file)));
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

/** Follows redirects itself, since each hop may need another proxy, or none. */
async function fetchFrom<T>(
  url: string,
  timeoutMs: number,
  read: (response: IncomingMessage) => Promise<T>,
): Promise<T> {
  const signal = AbortSignal.timeout(timeoutMs);
  // A proxy that inspects TLS signs with a company's own CA, which is among the system's.
  const ca = usualAuthorities();
  let proxy: URL | undefined;
  try {
    let hop = new URL(url);
    for (let redirects = 0; redirects <= MOST_REDIRECTS; redirects++) {
      proxy = proxyFor(hop);
      const response = await send(hop, { headers: { 'user-agent': 'shiftboss' }, ca, proxy, signal });
      const { statusCode = 0, headers } = response;
      if (statusCode === 200) return await read(response);
      response.destroy();
      if (!REDIRECTS.includes(statusCode) || !headers.location) throw new Error(`HTTP ${statusCode}`);
      hop = new URL(headers.location, hop);
    }
    throw new Error(`more than ${MOST_REDIRECTS} redirects`);
  } catch (error) {
    const reason = signal.aborted ? `not done within ${timeoutMs / 1000}s` : messageOf(error);
    throw new Error(`cannot download ${url}: ${reason}${viaProxy(proxy)}`, { cause: error });
  }
}

async function sha256Of(file: string): Promise<string> {
  const hash = createHash('sha256');
  await pipeline(createReadStream(file), hash);
  return hash.digest('hex');
}
