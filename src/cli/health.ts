import { once } from 'node:events';
import { createServer, type Server } from 'node:http';
import { messageOf } from '../support/errors.ts';
import type { BindAddress } from './run-options.ts';

/** `/healthz` answers while the process does. `/readyz` also needs the caches to be filled. */
export async function serveHealth(address: BindAddress, isReady: () => boolean): Promise<Server> {
  const server = createServer({ requestTimeout: 5_000 }, (request, response) => {
    const path = request.url?.split('?')[0];
    if (path === '/healthz' || (path === '/readyz' && isReady())) response.end('ok\n');
    else if (path === '/readyz') response.writeHead(503).end('waiting for the API server\n');
    else response.writeHead(404).end('not found\n');
  });
  try {
    await once(server.listen(address), 'listening');
  } catch (error) {
    throw new Error(
      `cannot serve health probes: ${messageOf(error)}. Choose another --health-probe-bind-address, or 0 for none`,
    );
  }
  return server;
}
