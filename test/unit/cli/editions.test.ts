import { execFileSync, spawnSync } from 'node:child_process';
import { mkdtempSync, readdirSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll, beforeAll, expect, test } from 'vitest';
import manifest from '../../../package.json' with { type: 'json' };
import { writeEdition } from '../../../scripts/bundle/editions.ts';
import { packPlugin } from '../../../scripts/bundle/pack-plugin.ts';

const root = mkdtempSync(join(tmpdir(), 'editions-'));
const DIRECTORIES = { image: join(root, 'image'), plugin: join(root, 'lib/node_modules/shiftboss') };
const COMMANDS = { image: join(root, 'image/shiftboss.js'), plugin: join(root, 'bin/kubectl-shiftboss') };
type Edition = keyof typeof COMMANDS;

beforeAll(async () => {
  await writeEdition('image', DIRECTORIES.image);
  // Offline, since the plugin must need no other package.
  const install = ['install', '--global', `--prefix=${root}`, '--offline', '--no-audit', await packPlugin(root)];
  execFileSync('npm', install, { cwd: root, timeout: 120_000 });
}, 180_000);
afterAll(() => rmSync(root, { recursive: true, force: true }));

function run(edition: Edition, ...args: string[]) {
  const { status, stdout, stderr } = spawnSync(COMMANDS[edition], args, { encoding: 'utf8', timeout: 60_000 });
  return { code: status, out: stdout, err: stderr };
}

const read = (edition: Edition, name: string) => readFileSync(join(DIRECTORIES[edition], name), 'utf8');
const listed = (edition: Edition): string[] =>
  JSON.parse(read(edition, 'sbom.cdx.json')).components.map(({ name }: any) => name);

test('the installed plugin works alone, and has its page and the helper of its sandbox', () => {
  expect(run('plugin', '--version').out).toBe(`${manifest.version}\n`);
  expect(run('plugin', 'lint', 'examples/orders.yaml')).toMatchObject({ code: 0 });
  expect(run('plugin', 'replay', '--help').out).toContain('Usage: kubectl shiftboss replay');
  const files = readdirSync(DIRECTORIES.plugin, { recursive: true });
  expect(files).toEqual(expect.arrayContaining(['dashboard/index.html', 'dashboard/main.js', 'sandbox-reaper.js']));
  expect(files).not.toContain('node_modules');
});

test.each([
  ['image', ['dashboard', 'sandbox', 'demo']],
  ['plugin', ['demo']],
] as const)('the %s does not offer what it lacks, and says where to find it', (edition, lacking) => {
  const help = run(edition, '--help').out;
  for (const command of ['dashboard', 'sandbox', 'demo'])
    expect(help.includes(`\n  ${command} `), command).toBe(!lacking.some((name) => name === command));
  for (const command of lacking)
    expect(run(edition, '-n', 'shop', command, '--no-open', '--help')).toMatchObject({
      code: 1,
      err: expect.stringMatching(new RegExp(`^shiftboss: the ${edition} has no ${command}.*\`.* ${command}\``)),
    });
});

test('each SBOM lists what that edition bundles, and no tool', () => {
  expect(listed('image')).toEqual(expect.arrayContaining(['@grpc/grpc-js', '@kubernetes/client-node', 'pino', 'zod']));
  expect(listed('plugin')).toEqual(expect.arrayContaining([...listed('image'), 'preact', 'proper-lockfile']));
  for (const name of ['preact', 'proper-lockfile']) expect(listed('image')).not.toContain(name);
  for (const name of ['vitest', 'esbuild', '@temporalio/worker']) expect(listed('plugin')).not.toContain(name);
});

test.each(['image', 'plugin'] as const)("the %s's notices have the terms of every package in its SBOM", (edition) => {
  const [, ...parts] = read(edition, 'THIRD-PARTY-NOTICES.txt').split(/^={80}\n(.*)\n={80}$/m);
  const headings = parts.filter((_, index) => index % 2 === 0);
  expect(headings.map((heading) => heading.split(' ')[0])).toEqual(listed(edition));
  for (const terms of parts.filter((_, index) => index % 2 === 1)) expect(terms).toMatch(/warrant/i);
  expect(parts.join('')).toContain(readFileSync('node_modules/zod/LICENSE', 'utf8').trim());
});

test('a directory with files in it is refused, since they would be shipped too', async () => {
  await expect(writeEdition('image', DIRECTORIES.image)).rejects.toThrow('is not empty');
});
