// Installs the package as a user would, and runs its demo outside the checkout. The demo starts `shiftboss run`.
// With --git, the last commit is installed from a git URL in place of the tarball.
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

function source(): string[] {
  if (git) {
    const commit = execFileSync('git', ['rev-parse', 'HEAD'], { encoding: 'utf8', timeout: 30_000 }).trim();
    return ['--install-links', `git+${pathToFileURL(checkout).href}#${commit}`];
  }
  run('npm', 'pack', '--loglevel=warn', checkout);
  return readdirSync(directory).map((tarball) => join(directory, tarball));
}

try {
  run(
    'npm',
    'install',
    '--global',
    `--prefix=${directory}`,
    '--prefer-offline',
    '--no-audit',
    '--no-fund',
    ...source(),
  );
  run(join(directory, 'bin', 'kubectl-shiftboss'), '--version');
  run(join(directory, 'bin', 'shiftboss'), 'demo');
} finally {
  rmSync(directory, { recursive: true, force: true });
}
