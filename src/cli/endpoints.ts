import { once } from 'node:events';
import { createServer, type IncomingMessage, type RequestListener, type Server, STATUS_CODES } from 'node:http';
import { createServer as createSecureServer } from 'node:https';
import type { Registry } from 'prom-client';
import type { ScrapeGuard } from '../metrics/scrape-guard.ts';
import { messageOf } from '../support/errors.ts';
import type { Log } from '../support/log.ts';
import type { BindAddress } from './run-options.ts';

type Reply = { status: number; body?: string; type?: string };

const LIMITS = { requestTimeout: 10_000, headersTimeout: 10_000 };

/** `/healthz` answers while the process does. `/readyz` also needs the caches to be filled. */
export function serveHealth(address: BindAddress, log: Log, isReady: () => boolean): Promise<Server> {
  const statuses: Record<string, () => number> = { '/healthz': () => 200, '/readyz': () => (isReady() ? 200 : 503) };
  const handler = replying(log, async (path) => ({ status: statuses[path]?.() ?? 404 }));
  return listen(createServer(LIMITS, handler), address, '--health-probe-bind-address');
}

/** With a guard it speaks HTTPS, since scrapers then send their tokens. */
export async function serveMetrics(
  address: BindAddress,
  log: Log,
  registry: Registry,
  guard?: ScrapeGuard,
): Promise<Server> {
  const handler = replying(log, async (path, { headers }) => {
    const status = path === '/metrics' ? ((await guard?.admit(headers.authorization)) ?? 200) : 404;
    return status === 200 ? { status, body: await registry.metrics(), type: registry.contentType } : { status };
  });
  const certificate = guard && (await (await import('../metrics/certificate.ts')).selfSignedCertificate());
  const server = certificate
    ? createSecureServer({ ...LIMITS, ...certificate }, handler)
    : createServer(LIMITS, handler);
  return listen(server, address, '--metrics-bind-address');
}

function replying(log: Log, reply: (path: string, request: IncomingMessage) => Promise<Reply>): RequestListener {
  return (request, response) => {
    const send = ({ status, body = `${STATUS_CODES[status]}\n`, type = 'text/plain' }: Reply) =>
      void response.writeHead(status, { 'content-type': type }).end(body);
    reply(request.url?.split('?')[0] ?? '', request).then(send, (error: unknown) => {
      log.warn({ error: messageOf(error) }, 'cannot answer a scrape');
      send({ status: 500 });
    });
  };
}

async function listen(server: Server, address: BindAddress, flag: string): Promise<Server> {
  try {
    await once(server.listen(address), 'listening');
    return server;
  } catch (error) {
    throw new Error(`${messageOf(error)}. Choose another ${flag}, or 0 for none`);
  }
}
