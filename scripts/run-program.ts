import { execFileSync } from 'node:child_process';

const TIMEOUT_MS = 20 * 60_000;

// `npm run` sets these, and they would point a nested npm back at the checkout.
const NPM_CONTEXT = /^npm_(package|lifecycle|config_(local_|global_)?prefix)/;

const environment = () => Object.fromEntries(Object.entries(process.env).filter(([name]) => !NPM_CONTEXT.test(name)));

/** Runs a program to its end, on our own output. Throws if it fails. */
export function run([program = '', ...args]: string[], cwd?: string): void {
  execFileSync(program, args, { cwd, env: environment(), stdio: 'inherit', timeout: TIMEOUT_MS });
}

/** Runs a program to its end, and returns what it printed. Throws if it fails. */
export function outputOf([program = '', ...args]: string[], cwd?: string): string {
  const options = { cwd, env: environment(), timeout: TIMEOUT_MS, maxBuffer: 64 * 2 ** 20 };
  return execFileSync(program, args, { ...options, encoding: 'utf8', stdio: ['ignore', 'pipe', 'inherit'] }).trim();
}
