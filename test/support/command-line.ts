import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdirSync, symlinkSync } from 'node:fs';
import { delimiter, dirname, join } from 'node:path';
import { beforeAll, expect } from 'vitest';
import { eventually } from './eventually.ts';
import type { Tenant } from './tenant.ts';
import { SHIFTBOSS, type World } from './world.ts';

export const succeeded = (text: string) => ({ code: 0, out: expect.stringContaining(text) });
export const failed = (text: string) => ({ code: 1, err: expect.stringContaining(text) });

/** Runs programs as a user would, with kubectl and the built plugin on the PATH. */
export function useCommandLine(world: World) {
  const inSandbox = (name: string) => join(world.sandbox.directory, name);

  beforeAll(() => {
    mkdirSync(inSandbox('bin'));
    for (const name of ['shiftboss', 'kubectl-shiftboss']) symlinkSync(SHIFTBOSS[1]!, inSandbox(`bin/${name}`));
    symlinkSync(world.sandbox.programs.kubectl, inSandbox('bin/kubectl'));
  });

  function start([program, ...args]: string[], { env = {}, input = '' } = {}) {
    const PATH = [inSandbox('bin'), dirname(process.execPath), process.env.PATH].join(delimiter);
    const child = spawn(program!, args, {
      env: { PATH, HOME: world.sandbox.directory, KUBECONFIG: world.sandbox.kubeconfig, ...env },
    });
    world.onStop(() => child.kill('SIGKILL'));
    child.stdin.on('error', () => {}).end(input);
    const result = { out: '', err: '', code: undefined as number | undefined };
    child.stdout.setEncoding('utf8').on('data', (text) => (result.out += text));
    child.stderr.setEncoding('utf8').on('data', (text) => (result.err += text));
    const done = once(child, 'close').then(([code]) => Object.assign(result, { code }));
    const says = (text: string) =>
      eventually(
        () => `"${text}" in ${JSON.stringify(result)}`,
        () => (result.out + result.err).includes(text),
      );
    return { child, result, done, says };
  }

  const begin = (tenant: Tenant, ...args: string[]) => start(['shiftboss', ...args, '-n', tenant.namespace]);
  const run = (tenant: Tenant, ...args: string[]) => begin(tenant, ...args).done;
  return { inSandbox, start, begin, run };
}
