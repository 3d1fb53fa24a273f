import { readFile, writeFile } from 'node:fs/promises';
import { parseArgs } from 'node:util';

const { check } = parseArgs({ options: { check: { type: 'boolean' } } }).values;

/** Writes a generated file, named from the root of the repository. With --check, only reports drift. */
export async function emit(path: string, content: string): Promise<void> {
  const file = new URL(`../${path}`, import.meta.url);
  if (!check) return writeFile(file, content);
  if (content === (await readFile(file, 'utf8').catch(() => undefined))) return;
  console.error(`${path} is out of date: run \`npm run generate\``);
  process.exitCode = 1;
}
