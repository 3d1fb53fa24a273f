import { execFile } from 'node:child_process';
import { once } from 'node:events';
import { mkdtemp, rm, writeFile } from 'node:fs/promises';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { afterAll, beforeAll } from 'vitest';
import { findPrograms } from '../../src/sandbox/sandbox.ts';

/**
 * The real kubectl, for commands that need no cluster. Some builds of it ask a server for its version before any
 * command, so its kubeconfig names one of ours that knows nothing.
 */
export function useLocalKubectl() {
  const server = createServer((_, response) => response.writeHead(404).end());
  let [program, directory] = ['', ''];
  beforeAll(async () => {
    program = (await findPrograms()).kubectl;
    directory = await mkdtemp(join(tmpdir(), 'local-kubectl-'));
    await once(server.listen(0, '127.0.0.1'), 'listening');
    const cluster = { server: `http://127.0.0.1:${(server.address() as AddressInfo).port}` };
    const config = {
      clusters: [{ name: 'none', cluster }],
      contexts: [{ name: 'none', context: { cluster: 'none' } }],
      'current-context': 'none',
    };
    await writeFile(join(directory, 'config'), JSON.stringify(config));
  });
  afterAll(async () => {
    server.close();
    await rm(directory, { recursive: true });
  });
  return async (args: string[], input = '') => {
    const env = { ...process.env, KUBECONFIG: join(directory, 'config'), KUBECACHEDIR: directory, KUBERC: 'off' };
    const running = promisify(execFile)(program, args, { env, maxBuffer: 2 ** 28, timeout: 60_000 });
    running.child.stdin!.end(input || undefined);
    return (await running).stdout;
  };
}
