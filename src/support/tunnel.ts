import { once } from 'node:events';
import http, { type IncomingMessage } from 'node:http';
import net, { isIP, isIPv6, type Socket } from 'node:net';
import { unescape } from 'node:querystring';
import tls from 'node:tls';
import { hostAndPort, isSocks } from './proxy.ts';

export interface Destination {
  host: string;
  port: number;
}

/** Shorter than the deadline of a call, so that the call can say what it waited for. */
const TIMEOUT_MS = 10_000;

/** The header with the user and password of an HTTP proxy's address, if it has any. */
export function proxyAuthorization({ username, password }: URL): Record<string, string> {
  if (!username && !password) return {};
  return { 'proxy-authorization': `Basic ${Buffer.from(unescape(`${username}:${password}`)).toString('base64')}` };
}

/**
 * Resolves to a socket that leads through the proxy to the destination, or to the proxy itself when none is given.
 * `socket` is a TCP connection to the proxy, which need not be open yet. It is closed on failure.
 */
export async function openTunnel(
  proxy: URL,
  destination: Destination | undefined,
  socket: Socket = net.connect(hostAndPort(proxy)),
): Promise<Socket> {
  const timer = setTimeout(
    () => socket.destroy(new Error(`the proxy gave no answer within ${TIMEOUT_MS / 1000}s`)),
    TIMEOUT_MS,
  );
  try {
    if (socket.connecting) await once(socket, 'connect');
    const toProxy = proxy.protocol === 'https:' ? await secured(socket, proxy) : socket;
    if (!destination) return toProxy;
    return await (isSocks(proxy) ? askSocks : askHttp)(toProxy, proxy, destination);
  } catch (error) {
    socket.destroy();
    throw error;
  } finally {
    clearTimeout(timer);
  }
}

async function secured(socket: Socket, proxy: URL): Promise<Socket> {
  const { host } = hostAndPort(proxy);
  const secure = tls.connect({ socket, host, servername: isIP(host) ? undefined : host });
  await once(secure, 'secureConnect');
  return secure;
}

async function askHttp(socket: Socket, proxy: URL, { host, port }: Destination): Promise<Socket> {
  const authority = `${isIPv6(host) ? `[${host}]` : host}:${port}`;
  const request = http.request({
    createConnection: () => socket,
    method: 'CONNECT',
    path: authority,
    headers: { host: authority, connection: 'keep-alive', ...proxyAuthorization(proxy) },
  });
  const [{ statusCode = 0 }, , head] = (await once(request.end(), 'connect')) as [IncomingMessage, Socket, Buffer];
  if (statusCode < 200 || statusCode >= 300)
    throw new Error(`the proxy answered ${statusCode} ${http.STATUS_CODES[statusCode] ?? ''}`.trim());
  // A server that speaks first may have been read together with the proxy's answer.
  if (head.length > 0) socket.unshift(head);
  return socket;
}

async function askSocks(socket: Socket, proxy: URL, destination: Destination): Promise<Socket> {
  const { SocksClient } = await import('socks');
  await SocksClient.createConnection({
    command: 'connect',
    proxy: { ...hostAndPort(proxy), type: 5, userId: unescape(proxy.username), password: unescape(proxy.password) },
    destination,
    existing_socket: socket,
  });
  return socket;
}
