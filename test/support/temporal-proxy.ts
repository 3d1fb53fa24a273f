import { once } from 'node:events';
import http2 from 'node:http2';
import type { World } from './world.ts';

/** What to do with one call: fail it with a gRPC status, never answer it, or change the message that comes back. */
export type Interference = { code: number; message: string } | 'hang' | { rewrite(response: Buffer): Uint8Array };

/** A loopback proxy in front of the real Temporal server, which notes the calls and can interfere with them. */
export class TemporalProxy {
  address = '';
  /** Without the workers' own calls. */
  readonly calls: { method: string; at: number }[] = [];
  interfere: (
    method: string,
    headers: http2.IncomingHttpHeaders,
    stream: http2.ServerHttp2Stream,
  ) => Interference | undefined = () => undefined;

  static async start(world: World, tls?: http2.SecureServerOptions) {
    const proxy = new TemporalProxy();
    const sessions = new Set<http2.Http2Session>();
    let session: http2.ClientHttp2Session | undefined;
    // The server closes connections that are idle or old.
    const upstream = () => {
      if (!session || session.closed || session.destroyed) {
        session = http2.connect(`http://${world.sandbox.temporalAddress}`).on('error', () => {});
        sessions.add(session);
      }
      return session;
    };
    const server: http2.Http2Server = tls ? http2.createSecureServer(tls) : http2.createServer();
    server.on('session', (session) => sessions.add(session));
    server.on('stream', (stream, headers) => proxy.relay(upstream(), stream, headers));
    await once(server.listen(0, '127.0.0.1'), 'listening');
    proxy.address = `127.0.0.1:${(server.address() as any).port}`;
    world.onStop(() => {
      for (const session of sessions) session.destroy();
      server.close();
    });
    return proxy;
  }

  count(method: string) {
    return this.calls.filter((call) => call.method === method).length;
  }

  private relay(
    upstream: http2.ClientHttp2Session,
    stream: http2.ServerHttp2Stream,
    headers: http2.IncomingHttpHeaders,
  ) {
    stream.on('error', () => {});
    const method = String(headers[':path']).split('/').at(-1)!;
    if (!/^(Poll|Respond|RecordWorker|Shutdown|GetSystemInfo|DescribeNamespace)/.test(method))
      this.calls.push({ method, at: Date.now() });
    const interference = this.interfere(method, headers, stream);
    if (interference === 'hang') return;
    const grpc = { ':status': 200, 'content-type': 'application/grpc' };
    if (interference && 'code' in interference) {
      return stream.respond(
        { ...grpc, 'grpc-status': interference.code, 'grpc-message': encodeURI(interference.message) },
        { endStream: true },
      );
    }

    const call = upstream
      .request({ ...headers, ':scheme': 'http' })
      .on('error', () => stream.close(http2.constants.NGHTTP2_CANCEL));
    stream.on('close', () => call.close(http2.constants.NGHTTP2_CANCEL)).pipe(call);
    const chunks: Buffer[] = [];
    let ending: http2.IncomingHttpHeaders = {};
    // An error comes in the headers, and success in the trailers.
    call.on('response', (received) => (ending = received)).on('trailers', (received) => (ending = received));
    // Real workers compress their calls, and the server answers in kind.
    let encoding: string | undefined;
    call.on('response', (received) => (encoding = received['grpc-encoding'] as string | undefined));
    call.on('data', (chunk) => chunks.push(chunk as Buffer));
    call.on('end', () => {
      if (stream.closed || stream.destroyed) return;
      const body = Buffer.concat(chunks);
      stream.respond({ ...grpc, 'grpc-encoding': encoding }, { waitForTrailers: true });
      stream.on('wantTrailers', () =>
        stream.sendTrailers(Object.fromEntries(Object.entries(ending).filter(([name]) => name.startsWith('grpc-')))),
      );
      stream.end(interference && body.length > 0 ? framed(interference.rewrite(body.subarray(5))) : body);
    });
  }
}

function framed(message: Uint8Array) {
  const header = Buffer.alloc(5);
  header.writeUInt32BE(message.length, 1);
  return Buffer.concat([header, message]);
}
