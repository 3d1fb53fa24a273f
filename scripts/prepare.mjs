// Plain JavaScript, because a global install of a fresh clone runs it without having installed the build's tools.
import { spawnSync } from 'node:child_process';
import { existsSync } from 'node:fs';

function npm(...args) {
  const { status } = spawnSync('npm', args, { stdio: 'inherit', timeout: 15 * 60_000 });
  if (status !== 0) process.exit(status ?? 1);
}

if (!existsSync('node_modules/tsx')) npm('ci', '--global=false', '--prefix=.', '--include=dev', '--ignore-scripts');
npm('run', '--silent', 'build');
