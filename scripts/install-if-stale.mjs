// Plain JavaScript, because it runs before anything that could run TypeScript is installed.
import { spawnSync } from 'node:child_process';
import { createHash } from 'node:crypto';
import { existsSync, readFileSync, writeFileSync } from 'node:fs';

const stamp = 'node_modules/.installed-lock';
const lock = createHash('sha256').update(readFileSync('package-lock.json')).digest('hex');

if (!existsSync(stamp) || readFileSync(stamp, 'utf8') !== lock) {
  const { status } = spawnSync('npm', ['ci', '--include=dev'], { stdio: 'inherit', timeout: 15 * 60_000 });
  if (status !== 0) process.exit(status ?? 1);
  writeFileSync(stamp, lock);
}
