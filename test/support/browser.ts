import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { createInterface } from 'node:readline';
import axe from 'axe-core';
import { chromium, type Page } from 'playwright-core';
import { SHIFTBOSS } from './world.ts';

export function launchBrowser() {
  const directories = process.env.PATH?.split(delimiter) ?? [];
  const candidates = ['chromium', 'google-chrome'].flatMap((name) =>
    directories.map((directory) => join(directory, name)),
  );
  const executablePath = process.env.CHROMIUM ?? candidates.find((path) => existsSync(path));
  if (!executablePath) throw new Error('no browser was found: install Chromium, or name its program in CHROMIUM');
  return chromium.launch({ executablePath });
}

/** Runs `shiftboss dashboard` as a user would. Resolves once it has printed its address. */
export async function runDashboard(
  kubeconfig: string,
  flags: string[] = ['--no-open'],
  env: Record<string, string> = {},
) {
  const [program, ...args] = [...SHIFTBOSS, 'dashboard', ...flags];
  const child = spawn(program!, args, { env: { KUBECONFIG: kubeconfig, ...env }, stdio: ['ignore', 'pipe', 'ignore'] });
  const exited = once(child, 'exit');
  const [url] = await once(createInterface(child.stdout), 'line', { signal: AbortSignal.timeout(60_000) });
  const { origin, hash } = new URL(url);
  return {
    origin,
    token: hash.replace('#token=', ''),
    /** With the token. */
    urlOf: (path: string) => `${origin}${path}${hash}`,
    /** Resolves to the exit code. */
    async stop() {
      child.kill('SIGINT');
      return (await exited)[0];
    },
  };
}

/** What axe finds wrong with the page as it is, at any level of impact. */
export async function accessibilityFaults(page: Page): Promise<string[]> {
  await page.evaluate(axe.source);
  const { violations } = await page.evaluate<axe.AxeResults>('axe.run()');
  return violations.flatMap(({ id, impact, nodes }) =>
    nodes.map(({ html }) => `${impact} ${id}: ${html.slice(0, 200)}`),
  );
}

export const scrollsSideways = (page: Page) =>
  page.evaluate<boolean>('document.documentElement.scrollWidth > innerWidth');
