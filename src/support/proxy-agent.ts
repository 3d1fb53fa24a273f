import type { AgentOptions, ClientRequest } from 'node:http';
import { Socket } from 'node:net';
import tls from 'node:tls';
import { Agent, type AgentConnectOpts } from 'agent-base';
import { isSocks } from './proxy.ts';
import { openTunnel } from './tunnel.ts';

/**
 * Keeps connections that lead through one proxy. The ready-made agents pass a proxy's refusal off as the server's
 * answer, and cannot share their tunnel with gRPC.
 */
export class ProxyAgent extends Agent {
  constructor(
    private readonly proxy: URL,
    options: AgentOptions,
  ) {
    super(options);
  }

  override async connect(_request: ClientRequest, options: AgentConnectOpts): Promise<Socket> {
    const destination = { host: options.host ?? '', port: options.port };
    try {
      // An HTTP proxy is handed a plain request whole, since most allow tunnels only to port 443.
      if (!options.secureEndpoint) return await openTunnel(this.proxy, isSocks(this.proxy) ? destination : undefined);
      return tls.connect({ ...options, socket: await openTunnel(this.proxy, destination) });
    } catch (error) {
      return new FailedSocket(error as Error);
    }
  }
}

/** Fails the request that is written to it. Node starts the next request in an agent's queue only when a socket closes. */
class FailedSocket extends Socket {
  constructor(private readonly reason: Error) {
    super();
  }

  override _write(): void {
    this.destroy(this.reason);
  }

  override _writev(): void {
    this.destroy(this.reason);
  }
}
