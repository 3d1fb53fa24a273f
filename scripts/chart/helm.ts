import { execFile } from 'node:child_process';
import { devNull } from 'node:os';
import { fileURLToPath } from 'node:url';
import { promisify } from 'node:util';
import type { ProgramName } from '../../src/sandbox/programs/catalog.ts';
import { findPackages } from '../../src/sandbox/programs/find.ts';

export const CHART = fileURLToPath(new URL('../../charts/shiftboss', import.meta.url));

export async function findHelm(): Promise<string> {
  const wanted = { id: 'helm-4', programs: ['helm' as ProgramName], condaSpec: 'kubernetes-helm=4', downloads: [] };
  const { helm } = await findPackages([wanted], { onProgress: console.log });
  if (!helm) throw new Error('cannot find helm: put it on PATH');
  return helm;
}

/** Resolves to standard output. It never reads the user's own kubeconfig. */
export async function helm(args: string[], values?: object, kubeconfig?: string): Promise<string> {
  const running = promisify(execFile)(await findHelm(), values ? [...args, '--values=-'] : args, {
    env: {
      PATH: process.env.PATH,
      HOME: process.env.HOME,
      KUBECONFIG: kubeconfig ?? devNull,
      KUBECACHEDIR: kubeconfig && `${kubeconfig}.cache`,
    },
    timeout: 180_000,
    maxBuffer: 64 * 2 ** 20,
  });
  // It may exit before it reads, and then says why itself.
  running.child.stdin?.on('error', () => {}).end(JSON.stringify(values));
  return (await running).stdout;
}
