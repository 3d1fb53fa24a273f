import { once } from 'node:events';
import { createServer, type IncomingHttpHeaders } from 'node:http';
import type { AddressInfo } from 'node:net';
import { text } from 'node:stream/consumers';

export interface Received {
  path: string;
  headers: IncomingHttpHeaders;
  body: string;
}

/** The other end of notifications, on loopback. It keeps its port while it is stopped and started. */
export class HttpReceiver {
  readonly received: Received[] = [];
  private port = 0;
  private readonly server = createServer((request, response) => {
    const path = request.url ?? '';
    if (path === '/hangs') return;
    if (path === '/moved') return void response.writeHead(307, { location: '/elsewhere' }).end('a page of its own');
    text(request).then(
      (body) => {
        this.received.push({ path, headers: request.headers, body });
        response.end('ok');
      },
      () => response.destroy(),
    );
  });

  urlOf = (path: string) => `http://127.0.0.1:${this.port}${path}`;
  at = (path: string) => this.received.filter((request) => request.path === path);

  async start() {
    await once(this.server.listen(this.port, '127.0.0.1'), 'listening');
    this.port = (this.server.address() as AddressInfo).port;
  }

  async stop() {
    const closed = once(this.server.close(), 'close');
    this.server.closeAllConnections();
    await closed;
  }
}
