import { once } from 'node:events';
import http, { type IncomingMessage } from 'node:http';
import https from 'node:https';
import net, { type AddressInfo, type Socket } from 'node:net';
import { pipeline } from 'node:stream';

export interface ForwardProxy {
  /** With the user and password, if it wants any. */
  url: string;
  /** As messages name it. */
  name: string;
  /** `CONNECT host:port` or `GET http://…`, for each request that reached it. */
  requests: string[];
  close(): void;
}

export interface ForwardProxyOptions {
  /** `user:password`, percent-encoded. */
  login?: string;
  /** Makes it an `https://` proxy. */
  tls?: { key: string; cert: string };
}

/** A real HTTP proxy on loopback. It knows only the given made-up `host:port`s, each of which is a port on loopback. */
export async function startForwardProxy(
  ports: Record<string, number>,
  { login, tls }: ForwardProxyOptions = {},
): Promise<ForwardProxy> {
  const requests: string[] = [];
  const sockets = new Set<Socket>();
  const refusalOf = (request: IncomingMessage, authority: string) => {
    requests.push(`${request.method} ${request.url}`);
    if (login && request.headers['proxy-authorization'] !== `Basic ${btoa(decodeURIComponent(login))}`) return 407;
    return ports[authority] ? undefined : 403;
  };

  const server = tls ? https.createServer(tls) : http.createServer();
  server.on('connection', (socket: Socket) => sockets.add(socket));
  server.on('request', (request: IncomingMessage, response: http.ServerResponse) => {
    const { hostname, port, pathname, search } = new URL(request.url ?? '');
    const authority = `${hostname}:${port || 80}`;
    const refusal = refusalOf(request, authority);
    if (refusal) return void response.writeHead(refusal).end();
    const { method, headers } = request;
    const onward = http.request({
      host: '127.0.0.1',
      port: ports[authority],
      path: pathname + search,
      method,
      headers,
    });
    onward.on('response', (answer) => answer.pipe(response.writeHead(answer.statusCode ?? 502, answer.headers)));
    request.pipe(onward.on('error', () => response.destroy()));
  });
  server.on('connect', (request: IncomingMessage, client: Socket) => {
    client.on('error', () => {});
    const authority = request.url ?? '';
    const refusal = refusalOf(request, authority);
    if (refusal) return void client.end(`HTTP/1.1 ${refusal} No\r\n\r\n`);
    const onward = net.connect(ports[authority] ?? 0, '127.0.0.1', () => client.write('HTTP/1.1 200 OK\r\n\r\n'));
    pipeline(client, onward, client, () => onward.destroy());
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');

  const [scheme, host] = [tls ? 'https' : 'http', `127.0.0.1:${(server.address() as AddressInfo).port}`];
  return {
    url: `${scheme}://${login ? `${login}@` : ''}${host}`,
    name: `${scheme}://${host}`,
    requests,
    close() {
      server.close();
      for (const socket of sockets) socket.destroy();
    },
  };
}

/** A SOCKS5 proxy on loopback that wants no login, and knows only the given made-up `host:port`s. */
export async function startSocksProxy(ports: Record<string, number>): Promise<ForwardProxy> {
  const requests: string[] = [];
  const sockets = new Set<Socket>();
  const [VERSION, SUCCESS, NOT_ALLOWED] = [5, 0, 2];
  const reply = (code: number) => Buffer.from([VERSION, code, 0, 1, 0, 0, 0, 0, 0, 0]);
  const server = net.createServer((client) => {
    sockets.add(client.on('error', () => {}));
    client.once('data', () => {
      client.write(Buffer.from([VERSION, SUCCESS]));
      client.once('data', (request) => {
        const authority = `${String(request.subarray(5, -2))}:${request.readUInt16BE(request.length - 2)}`;
        requests.push(`CONNECT ${authority}`);
        if (!ports[authority]) return void client.end(reply(NOT_ALLOWED));
        const onward = net.connect(ports[authority], '127.0.0.1', () => client.write(reply(SUCCESS)));
        pipeline(client, onward, client, () => onward.destroy());
      });
    });
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const url = `socks5://127.0.0.1:${(server.address() as AddressInfo).port}`;
  return {
    url,
    name: url,
    requests,
    close() {
      server.close();
      for (const socket of sockets) socket.destroy();
    },
  };
}

/** Replaces whatever proxies the machine that runs the tests has set. */
export const NO_PROXIES = {
  HTTPS_PROXY: '',
  https_proxy: '',
  HTTP_PROXY: '',
  http_proxy: '',
  NO_PROXY: '',
  no_proxy: '',
};
