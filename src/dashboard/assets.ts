import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { DIST } from '../support/dist.ts';

export interface Asset {
  type: string;
  content: Buffer;
}

const TYPES = {
  'index.html': 'text/html; charset=utf-8',
  'main.js': 'text/javascript; charset=utf-8',
  'main.css': 'text/css; charset=utf-8',
  'icon.svg': 'image/svg+xml',
};

/** The page's files by their paths. They are read once, so no request ever names a file. */
export async function loadAssets(): Promise<Map<string, Asset>> {
  const reading = Object.entries(TYPES).map(async ([name, type]) => {
    const content = await readFile(join(DIST, 'dashboard', name));
    return [`/${name}`, { type, content }] as const;
  });
  return new Map(await Promise.all(reading));
}
