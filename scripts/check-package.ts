// Installs the package as a user would, and runs its demo outside the checkout. The demo starts `shiftboss run`.
// With --git, the tarball is made from a git URL of the last commit.
import { execFileSync } from 'node:child_process';
import { mkdtempSync, readdirSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { parseArgs } from 'node:util';

const { git } = parseArgs({ options: { git: { type: 'boolean' } } }).values;
const checkout = process.cwd();
const directory = mkdtempSync(join(tmpdir(), 'shiftboss-package-'));
// `npm run` sets these, and they would point the install back at the checkout.
const env = Object.fromEntries(
  Object.entries(process.env).filter(([name]) => !/^npm_(package|lifecycle|config_(local_|global_)?prefix)/.test(name)),
);

function run(program: string, ...args: string[]): void {
  execFileSync(program, args, { cwd: directory, env, stdio: 'inherit', timeout: 10 * 60_000 });
}

function gitUrl(): string {
  const commit = execFileSync('git', ['rev-parse', 'HEAD'], { encoding: 'utf8', timeout: 30_000 }).trim();
  return `git+${pathToFileURL(checkout).href}#${commit}`;
}

try {
  const quietly = ['--loglevel=warn', '--prefer-offline', '--no-audit', '--no-fund'];
  run('npm', 'pack', ...quietly, git ? gitUrl() : checkout);
  const tarballs = readdirSync(directory).map((name) => join(directory, name));
  run('npm', 'install', '--global', `--prefix=${directory}`, ...quietly, ...tarballs);
  run(join(directory, 'bin', 'kubectl-shiftboss'), '--version');
  run(join(directory, 'bin', 'shiftboss'), 'demo');
} finally {
  rmSync(directory, { recursive: true, force: true });
}
