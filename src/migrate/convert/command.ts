import { realpath, rename, rm, stat, writeFile } from 'node:fs/promises';
import { readText } from '../../plugin/lint/files.ts';
import { describeFinding } from '../../plugin/lint/finding.ts';
import { warn } from '../../plugin/terminal.ts';
import { isJson } from '../../plugin/yaml/line-breaks.ts';
import { withEscapes } from '../../plugin/yaml/write.ts';
import { messageOf, systemCodeOf } from '../../support/errors.ts';
import type { ConvertOptions } from '../options.ts';
import { type Conversion, convertText } from './text.ts';

const FILE_FAULTS: Record<string, string> = { ENOENT: 'no such file', EISDIR: 'it is a directory; name its files' };

/** `shiftboss convert`. After an error in any file, nothing is printed or written. */
export async function convert(paths: string[], options: ConvertOptions): Promise<boolean> {
  checkOptions(paths, options);
  const files = [];
  for (const path of new Set(paths)) files.push({ path, ...(await convertFile(path, options)) });
  for (const { path, findings, moves } of files)
    for (const finding of [...findings, ...moves])
      warn(describeFinding({ ...finding, file: path === '-' ? '<stdin>' : path }));
  if (files.some(({ findings }) => findings.some(({ severity }) => severity === 'error'))) return false;

  const recognised = files.flatMap((file) => file.recognised);
  const missing = options.deployment?.find((name) => !recognised.includes(`Deployment/${name}`));
  if (missing) throw new Error(`--deployment: found no apps/v1 Deployment named ${missing}`);
  if (recognised.length === 0) warn('warning: found nothing to convert; a plain Deployment needs --deployment NAME');

  if (!options.inPlace) process.stdout.write(printed(files.map(({ text }) => text)));
  else for (const { path, text, original } of files) if (text !== original) await replaceFile(path, text);
  return true;
}

function checkOptions(paths: string[], { deployment, connection, temporalNamespace, inPlace }: ConvertOptions): void {
  if (inPlace && paths.includes('-')) throw new Error('--in-place cannot rewrite standard input; name a file');
  if ([connection, temporalNamespace].some((value) => !value !== !deployment))
    throw new Error('--deployment, --connection and --temporal-namespace go together; give all three');
  if (connection && !/^[a-z0-9]([-a-z0-9]*[a-z0-9])?$/.test(connection))
    throw new Error('--connection: write the name of a Connection, in lower-case letters, digits and "-"');
}

async function convertFile(path: string, options: ConvertOptions): Promise<Conversion & { original?: string }> {
  try {
    const original = await readText(path);
    return { original, ...convertText(original, options) };
  } catch (error) {
    const message = FILE_FAULTS[systemCodeOf(error) ?? ''] ?? messageOf(error);
    return { text: '', recognised: [], moves: [], findings: [{ severity: 'error', message }] };
  }
}

function printed(texts: string[]): string {
  const asDocument = (text: string) =>
    `${text.startsWith('---') ? '' : '---\n'}${text}${text.endsWith('\n') ? '' : '\n'}`;
  // Among other documents kubectl reads JSON as YAML, in which some characters must be escaped.
  const asYaml = (text: string) => (isJson(text) ? withEscapes(text) : text);
  const stream = texts.length === 1 ? texts.join('') : texts.map(asYaml).map(asDocument).join('');
  // A pipe gets the exact text. A terminal would act on control characters in a comment.
  return process.stdout.isTTY ? stream.replace(/\r(?!\n)|(?![\r\n\t])[\p{Cc}\p{Bidi_Control}]/gu, '\uFFFD') : stream;
}

/** By a rename, so that a full disk or Ctrl-C leaves the old file whole. */
async function replaceFile(path: string, text: string): Promise<void> {
  const target = await realpath(path);
  const draft = `${target}.${process.pid}.tmp`;
  try {
    await writeFile(draft, text, { mode: (await stat(target)).mode, flag: 'wx' });
    await rename(draft, target);
  } finally {
    await rm(draft, { force: true });
  }
}
