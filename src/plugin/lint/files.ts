import { createReadStream } from 'node:fs';

const LARGEST_FILE_MIB = 8;

/** The text of a file, or for `-` of standard input. */
export async function readText(path: string): Promise<string> {
  const chunks: Buffer[] = [];
  let size = 0;
  for await (const chunk of (path === '-' ? process.stdin : createReadStream(path)) as AsyncIterable<Buffer>) {
    size += chunk.length;
    if (size > LARGEST_FILE_MIB * 2 ** 20) throw new Error(`it is larger than ${LARGEST_FILE_MIB} MiB; split it`);
    chunks.push(chunk);
  }
  return decode(Buffer.concat(chunks));
}

/** Windows PowerShell's `>` writes UTF-16. */
export function decode(bytes: Uint8Array): string {
  const mark = Buffer.from(bytes.subarray(0, 2)).toString('hex');
  const encoding = { fffe: 'utf-16le', feff: 'utf-16be' }[mark] ?? 'utf-8';
  try {
    const text = new TextDecoder(encoding, { fatal: true }).decode(bytes);
    if (!text.includes('\0')) return text;
  } catch {
    // The decoder's own message names no fix.
  }
  throw new Error('it is not UTF-8 text, nor UTF-16 with a byte-order mark; save it as UTF-8');
}
