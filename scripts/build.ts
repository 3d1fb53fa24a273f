// Builds dist/ in place, so that programs running from it are not disturbed.
import { createHash } from 'node:crypto';
import { existsSync } from 'node:fs';
import { mkdir, readdir, readFile, rename, rm, stat, utimes, writeFile } from 'node:fs/promises';
import { dirname, join, relative, resolve } from 'node:path';
import { type BuildOptions, build } from 'esbuild';
import { NOTICES_FILE, notices } from './bundle/notices.ts';
import { bundledFiles, packagesOf } from './bundle/packages.ts';
import { PAGE_BUNDLE } from './bundle/page.ts';
import { COMMAND_BUNDLE } from './command-bundle.ts';

const DIST = resolve('dist');
const SUPERSEDED_LIST = join(DIST, '.npmignore');
const WORKFLOWS_BUNDLE = join(DIST, 'example-worker', 'workflows.bundle.js');
const KEEP_SUPERSEDED_MS = 15 * 60_000;

const NODE_BUNDLE = {
  outdir: DIST,
  bundle: true,
  platform: 'node',
  format: 'esm',
  target: 'node20',
  logLevel: 'warning',
  write: false,
} satisfies BuildOptions;

/** The source files that have code in dist/. Each step adds its own. */
const bundled: string[] = [];

const current = [
  ...(await buildExampleWorker()),
  ...(await buildExampleWorkflows()),
  ...(await buildPage()),
  ...(await buildCommand()),
  await writeNotices(),
];
await retireAllBut(new Set([...current, SUPERSEDED_LIST]));

async function buildCommand(): Promise<string[]> {
  const { outputFiles, metafile } = await build({
    ...NODE_BUNDLE,
    ...COMMAND_BUNDLE,
    metafile: true,
    entryPoints: { shiftboss: 'src/cli/main.ts', 'sandbox-reaper': 'src/sandbox/reaper.ts' },
  });
  bundled.push(...bundledFiles(metafile));
  // Entry points go last, so that none ever names a chunk that is not there yet.
  const isEntry = (path: string) => Number(dirname(path) === DIST);
  const ordered = outputFiles.toSorted((a, b) => isEntry(a.path) - isEntry(b.path));
  for (const { path, text } of ordered) await publish(path, text);
  return ordered.map(({ path }) => path);
}

async function buildPage(): Promise<string[]> {
  const { outputFiles, metafile } = await build({
    ...PAGE_BUNDLE,
    outdir: join(DIST, 'dashboard'),
    metafile: true,
    logLevel: 'warning',
    write: false,
  });
  bundled.push(...bundledFiles(metafile));
  for (const { path, text } of outputFiles) await publish(path, text);
  return outputFiles.map(({ path }) => path);
}

async function buildExampleWorker(): Promise<string[]> {
  const { outputFiles } = await build({
    ...NODE_BUNDLE,
    entryPoints: { 'example-worker/worker': 'examples/worker/worker.ts' },
    // The Temporal worker has a native part, which cannot be bundled.
    packages: 'external',
  });
  for (const { path, text } of outputFiles) await publish(path, text);
  return outputFiles.map(({ path }) => path);
}

/** Takes seconds, so it is skipped while a hash of its inputs is unchanged. */
async function buildExampleWorkflows(): Promise<string[]> {
  const workflowsPath = resolve('examples/worker/workflows.ts');
  const path = WORKFLOWS_BUNDLE;
  const { outputFiles } = await build({ ...NODE_BUNDLE, entryPoints: [workflowsPath], packages: 'external' });
  const inputs = createHash('sha256').update(await readFile('package-lock.json'));
  for (const { contents } of outputFiles) inputs.update(contents);
  const stamp = inputs.digest('hex');
  const stampPath = `${path}.inputs`;
  if (existsSync(path) && (await contentOf(stampPath)) === stamp) return [path, stampPath];

  const { bundleWorkflowCode, DefaultLogger } = await import('@temporalio/worker');
  const { code } = await bundleWorkflowCode({ workflowsPath, logger: new DefaultLogger('WARN') });
  await publish(path, code);
  await publish(stampPath, stamp);
  return [path, stampPath];
}

async function writeNotices(): Promise<string> {
  // Temporal bundles the example's workflows with webpack, which has no metafile but quotes each module's path.
  const ofWorkflows = (await readFile(WORKFLOWS_BUNDLE, 'utf8')).match(/(?<=")\.\/node_modules\/[^"]+/g) ?? [];
  const path = join(DIST, NOTICES_FILE);
  await publish(path, notices(packagesOf([...bundled, ...ofWorkflows])));
  return path;
}

/** Replaces a file in one step, so that a reader gets the old content or the new. */
async function publish(path: string, content: string): Promise<void> {
  if ((await contentOf(path)) === content) return;
  await mkdir(dirname(path), { recursive: true });
  const unfinished = `${path}.${process.pid}.tmp`;
  await writeFile(unfinished, content, { mode: content.startsWith('#!') ? 0o755 : 0o644 });
  await rename(unfinished, path);
}

/** A running program may yet import an old chunk. So such files are left out of packages at once, and deleted later. */
async function retireAllBut(keep: Set<string>): Promise<void> {
  const listedBefore = new Set((await contentOf(SUPERSEDED_LIST))?.split('\n'));
  const listed: string[] = [];
  for (const name of await readdir(DIST, { recursive: true })) {
    const path = join(DIST, name);
    // Another build may be renaming or deleting it.
    const entry = await stat(path).catch(() => undefined);
    if (keep.has(path) || !entry?.isFile()) continue;
    const pattern = `/${relative(DIST, path)}`;
    if (listedBefore.has(pattern) && Date.now() - entry.mtimeMs > KEEP_SUPERSEDED_MS) {
      await rm(path, { force: true });
      continue;
    }
    // From here on, its modification time says when it was superseded.
    if (!listedBefore.has(pattern)) await utimes(path, new Date(), new Date()).catch(() => {});
    listed.push(pattern);
  }
  await publish(SUPERSEDED_LIST, listed.sort().join('\n'));
}

function contentOf(path: string): Promise<string | undefined> {
  return readFile(path, 'utf8').catch(() => undefined);
}
