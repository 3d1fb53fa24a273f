// Installs the package as a user would, and runs its demo outside the checkout. The demo starts `shiftboss run`.
// With --git, the tarball is made from a git URL of the last commit.
import { mkdtempSync, readdirSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { parseArgs } from 'node:util';
import { outputOf, run } from './run-program.ts';

const { git } = parseArgs({ options: { git: { type: 'boolean' } } }).values;
const checkout = process.cwd();
const directory = mkdtempSync(join(tmpdir(), 'shiftboss-package-'));
const gitUrl = () => `git+${pathToFileURL(checkout).href}#${outputOf(['git', 'rev-parse', 'HEAD'])}`;

try {
  const quietly = ['--loglevel=warn', '--prefer-offline', '--no-audit', '--no-fund'];
  run(['npm', 'pack', ...quietly, git ? gitUrl() : checkout], directory);
  const tarballs = readdirSync(directory).map((name) => join(directory, name));
  run(['npm', 'install', '--global', `--prefix=${directory}`, ...quietly, ...tarballs], directory);
  run([join(directory, 'bin', 'kubectl-shiftboss'), '--version'], directory);
  run([join(directory, 'bin', 'shiftboss'), 'demo'], directory);
} finally {
  rmSync(directory, { recursive: true, force: true });
}
