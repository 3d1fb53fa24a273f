import { once } from 'node:events';
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import type { AddressInfo, Server, Socket } from 'node:net';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { onTestFinished, vi } from 'vitest';
import { type ForwardProxy, NO_PROXIES } from './forward-proxy.ts';

// Each of these is undone when the test that called it ends.

/** Resolves to the port. */
export async function listening(server: Server, host = '127.0.0.1', port = 0): Promise<number> {
  const sockets = new Set<Socket>();
  server.on('connection', (socket) => sockets.add(socket.on('error', () => {})));
  await once(server.listen(port, host), 'listening');
  onTestFinished(() => {
    server.close();
    for (const socket of sockets) socket.destroy();
  });
  return (server.address() as AddressInfo).port;
}

export async function running(starting: Promise<ForwardProxy>): Promise<ForwardProxy> {
  const proxy = await starting;
  onTestFinished(() => proxy.close());
  return proxy;
}

/** Sets these variables, and no other proxy. */
export function useEnvironment(variables: Record<string, string>): void {
  for (const [name, value] of Object.entries({ ...NO_PROXIES, ...variables })) vi.stubEnv(name, value);
  onTestFinished(() => void vi.unstubAllEnvs());
}

export function scratchDirectory(): string {
  const directory = mkdtempSync(join(tmpdir(), 'network-'));
  onTestFinished(() => rmSync(directory, { recursive: true }));
  return directory;
}

export function scratchFile(content: string): string {
  const path = join(scratchDirectory(), 'file');
  writeFileSync(path, content, { mode: 0o700 });
  return path;
}
